//! A viewer's queries that a run can answer as it stands.

use crate::{
    Error, Result,
    engine::Run,
    flink::export::export,
    job::JobState,
    model::{Answer, Effect, Preview, Query, StateTuning, Tuning},
    state::{
        backend::Restore,
        store::{Amount, Store},
    },
    state_figures::files,
    units::Millis,
};

impl Run {
    /// Fails on a query that needs runs of its own.
    pub fn answer(&mut self, query: &Query) -> Result<Answer> {
        self.sync_clocks();
        let job = self.job.clone();
        let state = |number: usize| job.states.get(number).ok_or_else(|| Error::new("there is no such state"));
        Ok(match query {
            Query::Preview(tuning) => Answer::Preview(self.preview(tuning)),
            Query::Timeline { state: number, buckets } => {
                Answer::Timeline(self.stored(state(*number)?).timeline(*number, *buckets))
            }
            Query::Keys(query) => Answer::Keys(self.stored(state(query.state)?).keys_page(query)),
            Query::Files { state: number } => {
                let state = state(*number)?;
                Answer::Files(files(
                    &mut self.dataflow.stages[state.operator].stored_mut().backends,
                    state.index,
                    *number,
                )?)
            }
            Query::Export(dialect) => Answer::Export(
                *dialect,
                export(&job, self.tuning(), *dialect).map_or_else(|error| error.to_string(), |exported| exported.text),
            ),
            Query::KeyHistory(_) | Query::KeyHistoryIn(..) | Query::Advice(_) | Query::Sweep(_) | Query::Summary => {
                return Err(Error::new("a run cannot answer this by itself"));
            }
        })
    }

    /// What a restore under other settings would do to each state now.
    fn preview(&self, tuning: &Tuning) -> Preview {
        let effect = |(state, settings): (&JobState, &StateTuning)| {
            let stored = self.stored(state);
            let is_filtered = stored.backends[0].restore_filters(state.index, &tuning.backend.config);
            let new = settings.config();
            let crossing = |store: &Store, expires: bool| {
                let Some(old) = store.ttl().map(|old| old.cutoff(store.now())) else { return Amount::default() };
                let new = new.map_or(Millis::MIN, |new| new.cutoff(store.now()));
                if expires { store.stamped_between(old, new) } else { store.stamped_between(new, old) }
            };
            let sum = |amount: &dyn Fn(&Store) -> Amount| stored.sum(amount).projected(stored.projection);
            Effect {
                expires: sum(&|store| crossing(store, true)),
                revives: sum(&|store| if is_filtered { Amount::default() } else { crossing(store, false) }),
                stamped: sum(&|store| {
                    if store.ttl().is_none() && new.is_some() { store.live() } else { Amount::default() }
                }),
                dropped: sum(&|store| if is_filtered { store.expired() } else { Amount::default() }),
            }
        };
        Preview {
            tuning: Box::new(tuning.clone()),
            states: self.job.states.iter().zip(&tuning.states).map(effect).collect(),
            refusal: self.check_redeploy(Restore::Checkpoint, tuning).err().map(|error| error.to_string()),
        }
    }
}
