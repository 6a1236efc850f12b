//! What a sweep is of, and the runs that it makes.

use std::sync::Arc;

use super::by_key_times::Counting;
use crate::{
    Error, Result,
    analysis::capture::Capture,
    engine::{FULL_BATCH, Inputs, Progress, Run, RunOptions},
    job::Job,
    model::{Interval, Summary, Tuning, Value},
    operator::ByKeyTimes,
    state::{
        Kind, TtlClock, UpdateType, Visibility,
        backend::{BackendKind, CompactionStyle},
        encode,
    },
    units::Millis,
};

/// A job under one tuning, to be tried at other TTLs.
pub(crate) struct Sweeper<'a> {
    pub job: &'a Arc<Job>,
    pub inputs: &'a Arc<Inputs>,
    pub tuning: &'a Tuning,
    pub options: &'a RunOptions,
    /// Told how many TTLs have been tried. It cancels the sweep by returning false.
    pub on_progress: &'a (dyn Fn(usize) -> bool + Sync),
}

impl Sweeper<'_> {
    /// Fails if the sweep is cancelled.
    pub(in crate::analysis) fn report_progress(&self, tried: usize) -> Result<()> {
        if (self.on_progress)(tried) { Ok(()) } else { Err(Error::new("the sweep was stopped")) }
    }

    pub(in crate::analysis) fn capture(&self) -> Capture {
        Capture { start: self.inputs.start, span: self.inputs.span }
    }

    /// The same settings on the heap and with no checkpoints, if that gives the same results.
    pub(in crate::analysis) fn quickest(&self, mut tuning: Tuning) -> Tuning {
        if self.why_cleanup_matters().is_none() {
            (tuning.backend.config.kind, tuning.backend.checkpoint) = (BackendKind::Heap, Interval::Off);
        }
        tuning
    }

    /// A run's figures at the capture's cut, and at the end. `tried` gives the progress to report meanwhile. It is one of `at_once`
    /// runs, and fails as out of memory if it takes more than its share.
    pub(in crate::analysis) fn run(
        &self,
        tuning: Tuning,
        at_once: usize,
        tried: &dyn Fn() -> usize,
    ) -> Result<(Summary, Summary)> {
        let inputs = self.inputs.under(self.job, &tuning, &mut |_| (self.on_progress)(tried()))?;
        let mut run = Run::start(self.job.clone(), inputs, tuning, self.options)?;
        let mut play = |limit: Millis| -> Result<Summary> {
            while run.advance(limit, FULL_BATCH)? == Progress::Event {
                self.report_progress(tried())?;
                if at_once > 1 && run.memory() > self.options.memory.0 / at_once as u64 {
                    return Err(Error::out_of_memory("the sweep's runs do not fit in --memory together"));
                }
            }
            Ok(run.summary())
        };
        Ok((play(self.capture().cut())?, play(Millis::MAX)?))
    }

    /// Why this job's results can depend on when cleanup runs. If they cannot, any backend gives the same.
    pub(super) fn why_cleanup_matters(&self) -> Option<&'static str> {
        let (job, config) = (self.job, &self.tuning.backend.config);
        let has_collections = |operator: usize| {
            job.states[job.states_of(operator)].iter().any(|state| matches!(state.spec.kind, Kind::List | Kind::Map))
        };
        let mut operators = 0..job.operators.len();
        if self.tuning.states.iter().any(|state| state.visibility != Visibility::NeverReturnExpired) {
            Some("expired entries can be returned")
        } else if config.kind == BackendKind::RocksDb && config.rocks.style == CompactionStyle::Fifo {
            Some("FIFO compaction deletes live entries")
        } else if job.schedule.iter().any(|entry| !entry.settings.is_empty())
            || job.operators.iter().any(|plan| plan.declared.control.is_some())
        {
            Some("a change of TTL can revive entries")
        } else if operators.clone().any(|index| job.operators[index].declared.cause.is_none() && has_collections(index))
        {
            Some("its own logic can see expired entries")
        } else if job.operators.iter().any(|plan| plan.lookback.is_some()) && operators.any(has_collections) {
            Some("a lookback is judged by what was removed")
        } else {
            None
        }
    }

    /// How the job's figures follow from its keys' times alone, if it is one operator that declares so, and nothing but its
    /// events and its TTL bears on that operator's state.
    pub(super) fn by_key_times(&self) -> Option<Counting> {
        let job = self.job;
        let ([plan], [state], [tuning]) = (&job.operators[..], &job.states[..], &self.tuning.states[..]) else {
            return None;
        };
        let starts_empty = self.options.savepoint.is_none() && job.snapshot.is_none();
        let is_plain = plan.lookback.is_none()
            && state.lookback.is_none()
            && state.tiers.is_empty()
            && job.schedule.is_empty()
            && starts_empty
            && tuning.update != UpdateType::Disabled
            && tuning.clock == TtlClock::Processing
            && self.why_cleanup_matters().is_none();
        let pattern = plan.declared.by_key_times.filter(|_| is_plain)?;
        // A packed number's length depends on its size, which for the times of this century is the same.
        let time_bytes = |time: Millis| encode(&Value::Int(time)).ok().map(|payload| payload.as_slice().len());
        let (start, span) = (self.inputs.start, self.inputs.span.ms());
        let value_bytes = match pattern {
            ByKeyTimes::First => 1,
            ByKeyTimes::Count => size_of::<i64>(),
            ByKeyTimes::PreviousTime => time_bytes(start.saturating_sub(span).max(0))
                .filter(|bytes| Some(*bytes) == time_bytes(start.saturating_add(span)))?,
        };
        Some(Counting {
            pattern,
            sends_update_before: plan.sends_update_before,
            refreshes: pattern != ByKeyTimes::First || tuning.update == UpdateType::OnReadAndWrite,
            // Key group, namespace, timestamp and value.
            overhead: if job.key_groups <= 128 { 1 } else { 2 }
                + 1
                + 8
                + state.spec.value_bytes.max(value_bytes) as u64,
        })
    }
}
