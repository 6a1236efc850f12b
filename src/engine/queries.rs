//! Questions about a run. They read beneath the TTL layer, so asking changes nothing.

use super::Run;
use crate::{
    Error, Result,
    job::JobState,
    model::{Answer, Effect, Files, Preview, Query, Timeline, Tuning},
    state::{
        backend::Restore,
        store::{Amount, Store},
    },
    units::{Millis, Span},
};

const MOST_FILES: usize = 500;
const MOST_BUCKETS: usize = 500;

impl Run {
    /// Those that need runs of their own are not for it to answer.
    pub fn answer(&mut self, query: &Query) -> Result<Answer> {
        self.sync_clocks();
        let job = self.job.clone();
        let state = |number: usize| job.states.get(number).ok_or_else(|| Error::new("there is no such state"));
        Ok(match query {
            Query::Preview(tuning) => Answer::Preview(self.preview(tuning)),
            Query::Timeline { state: number, buckets } => Answer::Timeline(Timeline {
                state: *number,
                ..self.timeline(state(*number)?, (*buckets).clamp(1, MOST_BUCKETS))
            }),
            Query::Keys(query) => Answer::Keys(self.keys_page(state(query.state)?, query)),
            Query::Life(_) | Query::Sweep(_) => return Err(Error::new("a run cannot answer this by itself")),
            Query::Files { state: number } => Answer::Files(Files { state: *number, ..self.files(state(*number)?)? }),
        })
    }

    fn preview(&self, tuning: &Tuning) -> Preview {
        let effect = |(state, settings): (&JobState, &crate::model::StateTuning)| {
            let lane = self.stages[state.operator].stored();
            let is_filtered = lane.backends[0].restore_filters(state.index, &tuning.backend.config);
            let new = settings.config();
            let crossing = |store: &Store, expires: bool| {
                let Some(old) = store.ttl().map(|old| old.cutoff(store.now())) else { return Amount::default() };
                let new = new.map_or(Millis::MIN, |new| new.cutoff(store.now()));
                if expires { store.stamped_between(old, new) } else { store.stamped_between(new, old) }
            };
            let sum =
                |amount: &dyn Fn(&Store) -> Amount| lane.sum(state.index, amount).projected(self.projection_of(state));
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

    fn timeline(&self, state: &JobState, buckets: usize) -> Timeline {
        let lane = self.stages[state.operator].stored();
        let Some((ttl, now)) = lane.stores(state.index).find_map(|store| Some((store.ttl()?, store.now()))) else {
            return Timeline::default();
        };
        let (cutoff, width) = (ttl.cutoff(now), (ttl.ttl.ms() - 1) / buckets as i64 + 1);
        let edge = |index: i64| cutoff.saturating_add(width.saturating_mul(index));
        let between = |after, until| {
            lane.sum(state.index, |store| store.stamped_between(after, until)).projected(self.job.projection)
        };
        let last = buckets as i64 - 1;
        Timeline {
            state: 0,
            now,
            bucket: Span::millis(width),
            ahead: (0..=last).map(|index| between(edge(index), edge(index + 1))).collect(),
            behind: (0..=last)
                .map(|index| between(if index == last { Millis::MIN } else { edge(-index - 1) }, edge(-index)))
                .collect(),
            longest_overdue: lane
                .stores(state.index)
                .filter_map(Store::oldest_stamp)
                .min()
                .filter(|oldest| *oldest <= cutoff)
                .map(|oldest| Span::between(oldest, cutoff)),
        }
    }

    fn files(&mut self, state: &JobState) -> Result<Files> {
        let mut answer = Files::default();
        for (subtask, backend) in self.stages[state.operator].stored_mut().backends.iter_mut().enumerate() {
            for file in backend.describe_files(state.index)? {
                answer.split += file.split;
                answer.files.push((subtask, file));
            }
        }
        answer.files.sort_by_key(|(subtask, file)| (file.level, *subtask));
        answer.files.truncate(MOST_FILES);
        Ok(answer)
    }
}
