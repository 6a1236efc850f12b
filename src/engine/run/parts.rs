//! What a run is made of.

use std::{collections::VecDeque, sync::Arc};

use super::{
    action_log::ActionLog, checkpoints::Checkpoints, clock::Clock, memory_checks::MemoryChecks, settings::Settings,
};
use crate::{
    Error, Result,
    engine::{
        dataflow::{Dataflow, Routes, Sink},
        input::{Arrivals, Batch, Gaps, Inputs},
        twin::Twin,
    },
    job::{Job, JobState},
    model::{Action, ActivityKind, History, Recorder, Tuning, TwinCounts},
    operator::SinkCounts,
    source::Skips,
    state_figures::StoredState,
    stored::{PendingEntry, Savepoint},
    units::{Millis, Size, Span},
};

/// The least time that a live run's history is spaced for.
const LIVE_HISTORY: Span = Span::minutes(4);

#[derive(Clone)]
pub(crate) struct RunOptions {
    pub has_twin: bool,
    /// The state to start from.
    pub savepoint: Option<Arc<Savepoint>>,
    /// For the state, timers, memtables and twin together.
    pub memory: Size,
    /// Whether a viewer may act on the run.
    pub has_viewers: bool,
    /// Whether the twin traces wrong results to their states, and compares final tables.
    pub explains: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { has_twin: true, savepoint: None, memory: Size::mib(4096), has_viewers: true, explains: true }
    }
}

pub(crate) struct Run {
    pub job: Arc<Job>,
    pub inputs: Arc<Inputs>,
    pub settings: Settings,
    pub(in crate::engine) options: RunOptions,
    pub(in crate::engine) clock: Clock,
    pub(in crate::engine) arrivals: Arrivals,
    /// The latest, kept for its buffers.
    pub(super) batch: Batch,
    pub(super) routes: Routes,
    pub(super) memory_checks: MemoryChecks,
    pub(in crate::engine) dataflow: Dataflow,
    pub(in crate::engine) twin: Option<Twin>,
    pub(in crate::engine) checkpoints: Checkpoints,
    /// The entries of the job's schedule that are still to come, the earliest first.
    pub(in crate::engine) schedule: VecDeque<PendingEntry>,
    pub(in crate::engine) actions: ActionLog,
    pub(in crate::engine) recorder: Recorder,
    pub(in crate::engine) warnings: Vec<String>,
}

impl Run {
    /// A run with empty state. [`Run::start`] also loads the state that it starts from.
    pub(in crate::engine) fn open(
        job: Arc<Job>,
        inputs: Arc<Inputs>,
        tuning: Tuning,
        options: &RunOptions,
    ) -> Result<Self> {
        if options.savepoint.is_some() && job.sql.is_some() {
            return Err(Error::new("Flink runs a SQL job from empty state, so it cannot start from a savepoint "));
        }
        let start = options.savepoint.as_ref().map_or(inputs.start, |savepoint| savepoint.time);
        let may_change_flow = options.has_viewers
            || options.savepoint.is_some()
            || job.target.saved.is_some()
            || job.schedule.iter().flat_map(|entry| &entry.actions).any(|action| matches!(action, Action::Flow { .. }));
        let arrivals = Arrivals::new(&job, &inputs, may_change_flow)?;
        let mut dataflow = Dataflow::open(&job, &tuning, start, arrivals.watermarks())?;
        let times = job.schedule.iter().map(|entry| entry.at.on_clock(inputs.start));
        let mut schedule: Vec<_> = times.enumerate().map(|(entry, time)| PendingEntry { time, entry }).collect();
        schedule.retain(|pending| options.savepoint.is_none() || pending.time > start);
        schedule.sort_by_key(|pending| pending.time);
        let history = (inputs.span + job.idle).max(if inputs.is_live() { LIVE_HISTORY } else { Span::ZERO });
        Ok(Self {
            options: options.clone(),
            clock: Clock { start, now: start, ends_at: None },
            arrivals,
            batch: Batch::new(job.operators.len()),
            twin: options.has_twin.then(|| Twin::open(&job, &mut dataflow, start, options.explains)).transpose()?,
            routes: Routes::of(&job),
            memory_checks: MemoryChecks::default(),
            dataflow,
            checkpoints: Checkpoints::new(&tuning.backend, inputs.auto_checkpoint()),
            schedule: schedule.into(),
            settings: Settings::new(start, tuning),
            actions: ActionLog::default(),
            recorder: Recorder::new(start, history),
            warnings: job.warnings.iter().chain(inputs.warnings()).cloned().collect(),
            job,
            inputs,
        })
    }

    pub fn now(&self) -> Millis {
        self.clock.now
    }

    /// When the run is expected to end.
    pub fn end(&self) -> Millis {
        let length = self.inputs.span + self.job.idle + self.arrivals.delay;
        self.clock.expected_end((!self.inputs.is_live()).then(|| self.inputs.start.saturating_add(length.ms())))
    }

    pub fn events(&self) -> u64 {
        let first_sink = self.job.operators.iter().position(|plan| plan.declared.is_sink);
        first_sink
            .map_or(self.dataflow.events, |sink| SinkCounts::of(&self.dataflow.stages[sink].instance.counters).events())
    }

    /// Whether it has taken all its input.
    pub fn has_ended(&self) -> bool {
        self.clock.ends_at.is_some()
    }

    /// The settings that it started with.
    pub fn first_tuning(&self) -> &Tuning {
        &self.settings.first
    }

    pub fn tuning(&self) -> &Tuning {
        &self.settings.current
    }

    pub fn history(&self) -> &History {
        &self.recorder.history
    }

    pub fn gaps(&self) -> &Gaps {
        &self.arrivals.gaps
    }

    /// When the last checkpoint was taken.
    pub fn checkpointed_at(&self) -> Option<Millis> {
        self.checkpoints.last_at
    }

    pub fn set_sink(&mut self, sink: Sink) {
        self.dataflow.sink = Some(sink);
    }

    pub(in crate::engine) fn stored(&self, state: &JobState) -> StoredState<'_> {
        self.dataflow.stored(&self.job, state)
    }

    pub(in crate::engine) fn twin_counts(&self, operator: usize) -> Option<&TwinCounts> {
        Some(&self.twin.as_ref()?.comparisons[operator].counts)
    }

    /// Brings every backend to the run's time. Call it before reading or saving state.
    pub(in crate::engine) fn sync_clocks(&mut self) {
        self.dataflow.stages.iter_mut().for_each(|stage| stage.sync_clocks(self.clock.now));
        for instance in self.twin.iter_mut().flat_map(|twin| &mut twin.instances) {
            instance.advance_clocks(self.clock.now, instance.watermark);
        }
    }

    /// Rows that a live source or an operator has skipped. Those skipped while a file was loaded are with the inputs.
    pub(in crate::engine) fn skips_while_running(&self) -> Skips {
        let mut skips = self.dataflow.skips.clone();
        self.arrivals.live_statuses().for_each(|status| skips.append(status.skips.clone()));
        skips
    }

    /// Adds a line to the activity log.
    pub(in crate::engine) fn note(&mut self, text: String) {
        self.recorder.log(self.clock.now, ActivityKind::Note(text));
    }

    pub(in crate::engine) fn collect_disk_events(&mut self) {
        self.dataflow.collect_disk_events(&self.job, &mut self.recorder, self.clock.now);
    }
}
