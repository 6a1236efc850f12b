//! What can be done to a run between two events, by a viewer or by the schedule.

use super::Run;
use crate::{
    Error, Result,
    engine::dataflow::Stage,
    model::{Action, Author, Event, LoggedAction, RunPosition, Tuning, Value, Version},
    operator::Upstream,
    state::{
        Backend,
        backend::{BackendKind, Restore},
        store::{SnapshotForm, Store},
    },
    units::{Rate, Size, Span, counted, grouped},
};

/// What an action is measured by, over all states.
#[derive(Clone, Copy)]
struct Footprint {
    stored: Size,
    expired_entries: u64,
}

impl Run {
    /// Returns what it did, which is also logged. A refusal changes nothing.
    /// After a rewind, it takes the place of what was done next the first time.
    pub fn act(&mut self, action: &Action, author: Author) -> Result<String> {
        self.perform_and_log(action, author).inspect(|_| self.actions.to_redo.clear())
    }

    pub(super) fn perform_and_log(&mut self, action: &Action, author: Author) -> Result<String> {
        let place = RunPosition { taken: self.arrivals.taken, time: self.clock.now };
        self.perform(action, author)
            .inspect(|_| self.actions.done.push(LoggedAction { place, action: action.clone(), author }))
    }

    pub(super) fn perform(&mut self, action: &Action, author: Author) -> Result<String> {
        if self.job.sql.is_some() && matches!(action, Action::Outage { .. }) {
            return Err(Error::new("Flink runs a SQL job with no outage"));
        }
        self.sync_clocks();
        let before = self.footprint();
        let (chart_mark, text) = match action {
            Action::Retune(tuning) => {
                self.redeploy(Restore::Checkpoint, tuning)?;
                let changes = self.change_settings(Tuning::clone(tuning), author);
                (Some(changes.clone()), changes)
            }
            Action::Flush => {
                self.on_each_database(Backend::flush)?;
                (None, format!("forced flush: {}", self.freed_since(before)))
            }
            Action::Compact => {
                self.on_each_database(Backend::compact)?;
                (Some("compaction".into()), format!("forced compaction: {}", self.freed_since(before)))
            }
            Action::Checkpoint => {
                self.checkpoint()?;
                let full = self.checkpoints.taken.back().map_or(0, |checkpoint| checkpoint.full_bytes);
                (None, format!("checkpoint of {}: {}", Size(full), self.freed_since(before)))
            }
            Action::Savepoint => {
                let size =
                    Size(self.projected_sum(|_, stage| stage.stored().save(SnapshotForm::Canonical).canonical_bytes()));
                self.redeploy(Restore::Savepoint, &self.tuning().clone())?;
                (Some("savepoint".into()), format!("restored a savepoint of {size}: {}", self.freed_since(before)))
            }
            Action::Outage { length, catch_up } => {
                self.recorder.mark(self.clock.now, format!("outage of {length}"));
                self.checkpoint()?;
                self.move_clock(self.clock.now.saturating_add(length.ms()));
                self.sync_clocks();
                self.dataflow.restore(&self.job, Restore::Checkpoint, &self.settings.current)?;
                self.arrivals.catch_up(self.clock.now, *catch_up);
                let expired = self.footprint().expired_entries.saturating_sub(before.expired_entries);
                (None, format!("restored after an outage of {length}, in which {} expired", counted(expired, "entry")))
            }
            Action::Idle(span) => {
                self.idle(*span);
                (None, format!("no events for {}", span.rough()))
            }
            Action::Flow { source, rate, keys } => {
                // One that came over the socket has not been checked against the limits.
                rate.map(|rate| (rate.per_ms * 1000.0).to_string().parse::<Rate>()).transpose().map_err(Error::new)?;
                let flow = self.arrivals.set_flow(*source, *rate, *keys);
                let (rate, keys) = flow.ok_or_else(|| Error::new("only a generator's rate and keys can be changed"))?;
                let name = &self.job.sources[*source].name;
                (Some(format!("rate {rate}")), format!("{name}: {rate} over {}", counted(keys, "key")))
            }
            Action::Inject { source, fields } => (None, self.inject(*source, fields)?),
        };
        self.collect_disk_events();
        if let Some(label) = chart_mark {
            self.recorder.mark(self.clock.now, label);
        }
        self.note(text.clone());
        Ok(text)
    }

    fn on_each_database(&mut self, work: fn(&mut Backend) -> Result<(), crate::state::StateError>) -> Result<()> {
        if self.tuning().backend.config.kind == BackendKind::Heap {
            return Err(Error::new("the heap backend has nothing to flush or compact"));
        }
        Ok(self.dataflow.stages.iter_mut().flat_map(|stage| &mut stage.stored_mut().backends).try_for_each(work)?)
    }

    /// Fails where a job file could not hold these settings, or Flink could not restore under them.
    pub(in crate::engine) fn check_redeploy(&self, from: Restore, tuning: &Tuning) -> Result<()> {
        self.job.check_tuning(self.tuning(), tuning)?;
        self.dataflow.stages.iter().try_for_each(|stage| stage.stored().check_restore(&self.job, from, tuning))
    }

    /// The twin forgets nothing under any settings, so it is left as it is.
    fn redeploy(&mut self, from: Restore, tuning: &Tuning) -> Result<()> {
        self.check_redeploy(from, tuning)?;
        self.dataflow.restore(&self.job, from, tuning)?;
        self.checkpoints.redeploy(&tuning.backend, self.inputs.auto_checkpoint());
        Ok(())
    }

    /// Records settings that have just come into effect. Returns what differs, in words.
    pub(super) fn change_settings(&mut self, tuning: Tuning, author: Author) -> String {
        let changes = self.job.describe_changes(self.tuning(), &tuning);
        self.settings.change(tuning, author);
        self.add_version(author, changes.clone());
        changes
    }

    fn add_version(&mut self, origin: Author, changes: String) {
        let lost = |store: &Store| store.accounting.counts.lost();
        let lost_entries = self.projected_sum(|_, stage| stage.stored().all_stores().map(lost).sum());
        let wrong = self.projected_sum(|operator, _| self.twin_counts(operator).map_or(0, |counts| counts.wrong));
        let time_ms = self.clock.now;
        self.settings.add_version(|number| Version { number, time_ms, origin, changes, lost_entries, wrong });
    }

    /// Goes on with the version numbers of the run that this one replaces.
    pub fn continue_versions(&mut self, earlier: &Self, origin: Author) {
        let is_alike =
            earlier.job.states.iter().map(|state| &state.path).eq(self.job.states.iter().map(|state| &state.path));
        let changes =
            if is_alike { self.job.describe_changes(earlier.tuning(), self.tuning()) } else { "other states".into() };
        self.settings.versions = earlier.settings.versions.clone();
        self.add_version(origin, changes);
        let versions = &mut self.settings.versions;
        versions.first_own = versions.list.last().map_or(1, |last| last.number);
    }

    /// Lets time pass with no events. Those still to come are put off by as much.
    fn idle(&mut self, span: Span) {
        self.arrivals.delay = self.arrivals.delay + span;
        self.clock.ends_at = self.clock.ends_at.map(|end| end.max(self.clock.now).saturating_add(span.ms()));
    }

    fn footprint(&self) -> Footprint {
        let bytes = |_, stage: &Stage| (0..stage.peaks.len()).map(|state| stage.stored().stored_bytes(state)).sum();
        let expired = |_, stage: &Stage| stage.stored().all_stores().map(|store| store.expired().entries).sum();
        Footprint { stored: Size(self.projected_sum(bytes)), expired_entries: self.projected_sum(expired) }
    }

    /// A figure of each operator, scaled to all keys and added up.
    fn projected_sum(&self, figure: impl Fn(usize, &Stage) -> u64) -> u64 {
        let stages = self.dataflow.stages.iter().enumerate();
        stages.map(|(operator, stage)| self.job.projection_of(operator).up(figure(operator, stage))).sum()
    }

    fn freed_since(&self, before: Footprint) -> String {
        let now = self.footprint();
        let gone = before.expired_entries.saturating_sub(now.expired_entries);
        format!("{} expired gone, stored {} → {}", grouped(gone), before.stored, now.stored)
    }

    /// Runs an event that was typed in, with a text for each column that the job reads.
    fn inject(&mut self, source: usize, texts: &[String]) -> Result<String> {
        if source >= self.job.sources.len() {
            return Err(Error::new("there is no such source"));
        }
        if self.job.sql.is_some() {
            return Err(Error::new("Flink has run this input already; add the row to its table's file"));
        } else if self.job.call_log.is_some() {
            return Err(Error::new("a call log does not say what the job would do with a new event"));
        }
        let schema = &self.job.schemas[source];
        let mut event =
            Event { time: self.clock.now, fields: vec![Value::Null; schema.slots.len()].into(), ..Event::default() };
        for ((_, column), text) in
            schema.named_slots().into_iter().zip(texts).filter(|(_, text)| !text.trim().is_empty())
        {
            event.fields[column.0] = text.trim().into();
        }
        let ports = self.job.operators.iter().flat_map(|operator| &operator.declared.ports);
        let mut readers = ports.filter(|port| port.stream.from == Upstream::Source(source));
        if let Some(why) = readers.find_map(|port| port.required.why_unusable(&event)) {
            return Err(Error::new(format!("the event has {}", why.reason(schema))));
        }
        self.arrivals.single_step(&mut self.batch, self.clock.now, Some((source, event)));
        let results = self.run_batch()?;
        let results = results.iter().enumerate().map(|(operator, results)| {
            format!("{}: {}", self.job.operators[operator].uid, self.job.describe_results(operator, results))
        });
        Ok(format!("typed event gave {}", results.collect::<Vec<_>>().join("; ")))
    }
}
