//! The loop: move the clock to the next thing that is due, and do it.

use std::{collections::VecDeque, sync::Arc};

use super::{
    Inputs, Savepoint, Sink,
    arrivals::Arrivals,
    checkpoints::Checkpoints,
    lane::Clocks,
    recorder::Recorder,
    stage::{Stage, Step},
};
use crate::{
    Result,
    job::{Job, Knob},
    model::{Happening, Tuning},
    operator::{Input, TimeDomain, Upstream},
    source::{Record, Skips},
    state::backend::SlotMemory,
    units::{Millis, Span},
};

#[derive(Clone)]
pub(crate) struct RunOptions {
    pub has_twin: bool,
    /// The state to start from.
    pub savepoint: Option<Arc<Savepoint>>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { has_twin: true, savepoint: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// An event was processed.
    Event,
    /// The clock has reached the limit, and the next event lies beyond it.
    Waiting,
    Finished,
}

pub(crate) struct Run {
    pub job: Arc<Job>,
    pub inputs: Arc<Inputs>,
    pub(super) tuning: Tuning,
    pub(super) start: Millis,
    pub(super) now: Millis,
    pub(super) arrivals: Arrivals,
    pub(super) stages: Vec<Stage>,
    pub(super) slots: Vec<SlotMemory>,
    pub(super) peak_memory: u64,
    pub(super) checkpoints: Checkpoints,
    pub(super) recorder: Recorder,
    /// The job's schedule that is still to come: when, and which entry.
    pub(super) schedule: VecDeque<(Millis, usize)>,
    /// Settings that the job has changed by itself, each with the value that it had before.
    pub(super) scheduled_changes: Vec<(Knob, String)>,
    pub(super) events: u64,
    /// Rows that some operator could use and another could not.
    pub(super) skips: Skips,
    pub(super) warnings: Vec<String>,
    /// Set once the input has run out: when the idle time after it is over.
    pub(super) ends_at: Option<Millis>,
    pub sink: Option<Sink>,
    record: Record,
}

impl Run {
    pub fn start(job: Arc<Job>, inputs: Arc<Inputs>, tuning: Tuning, options: &RunOptions) -> Result<Self> {
        let start = options.savepoint.as_ref().map_or(inputs.start, |savepoint| savepoint.time);
        let arrivals = Arrivals::new(&job, &inputs)?;
        let slots: Vec<SlotMemory> = (0..job.parallelism).map(|_| SlotMemory::default()).collect();
        let open = |index| {
            Stage::open(
                &job,
                index,
                &tuning,
                options.has_twin,
                &slots,
                Clocks { now: start, watermark: arrivals.watermark(&job.roots_of(index)) },
            )
        };
        let stages = (0..job.operators.len()).map(open).collect::<Result<_>>()?;
        let mut schedule: Vec<(Millis, usize)> =
            job.schedule.iter().map(|entry| entry.at.on_clock(inputs.start)).zip(0..).collect();
        schedule.retain(|(time, _)| options.savepoint.is_none() || *time > start);
        schedule.sort();
        let mut run = Self {
            checkpoints: Checkpoints::new(&tuning.backend, inputs.span),
            recorder: Recorder::new(start, inputs.span + job.idle),
            warnings: job
                .warnings
                .iter()
                .chain(inputs.sources.iter().flat_map(|source| &source.warnings))
                .cloned()
                .collect(),
            job,
            inputs,
            tuning,
            start,
            now: start,
            arrivals,
            stages,
            slots,
            peak_memory: 0,
            schedule: schedule.into(),
            scheduled_changes: Vec::new(),
            events: 0,
            skips: Skips::default(),
            ends_at: None,
            sink: None,
            record: Record::default(),
        };
        if let Some(savepoint) = &options.savepoint {
            run.restore_from(savepoint)?;
        }
        Ok(run)
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    pub fn scheduled_changes(&self) -> &[(Knob, String)] {
        &self.scheduled_changes
    }

    /// When the run is expected to end.
    pub fn end(&self) -> Millis {
        let expected = self.inputs.start.saturating_add((self.inputs.span + self.job.idle + self.arrivals.delay).ms());
        self.ends_at.unwrap_or(expected).max(self.now)
    }

    /// Runs up to and including the next event, but not past `limit` on the clock.
    #[inline]
    pub fn step(&mut self, limit: Millis) -> Result<Progress> {
        loop {
            let next = self.arrivals.peek();
            let time = match next {
                Some((_, time)) => time.max(self.now),
                None => *self.ends_at.get_or_insert(self.now.saturating_add(self.job.idle.ms())),
            };
            let timer =
                self.stages.iter().filter_map(|stage| Some(stage.next_timer(TimeDomain::Processing)?.0.time())).min();
            let entry = self.schedule.front().map(|(time, _)| *time);
            if let Some(due) = timer.into_iter().chain(entry).min().filter(|due| *due <= time.min(limit)) {
                self.move_clock(due);
                if timer == Some(due) { self.flow(None) } else { self.follow_schedule() }?;
                continue;
            }
            self.move_clock(time.min(limit));
            return match next {
                _ if time > limit => Ok(Progress::Waiting),
                Some((source, _)) => self.process_next(source).map(|()| Progress::Event),
                None => Ok(Progress::Finished),
            };
        }
    }

    /// Runs to the end.
    pub fn finish(&mut self) -> Result<()> {
        while self.step(Millis::MAX)? != Progress::Finished {}
        Ok(())
    }

    #[inline]
    pub(super) fn move_clock(&mut self, to: Millis) {
        while self.recorder.next_sample <= to && self.recorder.next_sample < Millis::MAX {
            self.now = self.now.max(self.recorder.next_sample);
            let sample = self.sample();
            self.stages.iter_mut().for_each(Stage::note_stored_peaks);
            self.recorder.push(sample);
        }
        self.now = self.now.max(to);
    }

    /// A backend's clock is otherwise moved only when it gets an event.
    pub(super) fn sync_clocks(&mut self) {
        self.stages.iter_mut().for_each(|stage| stage.advance(self.now));
    }

    #[inline]
    fn process_next(&mut self, source: usize) -> Result<()> {
        if self.checkpoints.is_due(self.now) {
            self.checkpoint()?;
        }
        let mut record = std::mem::take(&mut self.record);
        self.arrivals.take(source, &mut record)?;
        let outcome = self.flow(Some((source, &record)));
        self.record = record;
        outcome
    }

    pub(super) fn checkpoint(&mut self) -> Result<()> {
        self.sync_clocks();
        let checkpoint = self.checkpoints.take(&mut self.stages, &self.tuning.backend, self.now)?;
        self.recorder.note_checkpoint(checkpoint);
        self.collect_disk_events();
        Ok(())
    }

    /// Sends a record, if there is one, through the operators, and fires the timers that are then due.
    #[inline]
    pub(super) fn flow(&mut self, incoming: Option<(usize, &Record)>) -> Result<()> {
        let Self { job, stages, arrivals, skips, sink, .. } = self;
        let step = &mut Step { job, now: self.now, sink };
        let (mut is_taken, mut lack, mut sent) = (false, None, Vec::new());
        incoming.into_iter().for_each(|(source, record)| arrivals.pass(source, record.event.time));
        for (index, blueprint) in job.operators.iter().enumerate() {
            let (upstream, rest) = stages.split_at_mut(index);
            let stage = &mut rest[0];
            stage.begin_step();
            for (input, port) in blueprint.declared.ports.iter().enumerate().map(|(input, port)| (Input(input), port)) {
                let (real, twin, is_tainted) = match (port.stream.from, incoming) {
                    (Upstream::Source(wanted), Some((source, record))) if wanted == source => {
                        let event = std::slice::from_ref(&record.event);
                        (event, event, false)
                    }
                    (Upstream::Source(_), _) => continue,
                    (Upstream::Operator(from), _) => {
                        let from = &upstream[from];
                        (
                            from.acting.outbox.results.as_slice(),
                            from.twin.as_ref().map_or(&[][..], |twin| &twin.outbox.results),
                            from.has_erred,
                        )
                    }
                };
                let control = blueprint.declared.control.as_ref().filter(|control| control.input == input);
                for position in 0..real.len().max(twin.len()) {
                    let events = [real, twin]
                        .map(|events| events.get(position).filter(|event| port.needs.lack(event).is_none()));
                    match (real.get(position), events[0], control) {
                        (Some(event), None, _) => {
                            lack = lack.or_else(|| {
                                port.needs
                                    .lack(event)
                                    .map(|lack| (lack.reason(&job.schemas[port.stream.schema]), lack.found(event)))
                            });
                        }
                        (_, Some(event), Some(control)) => match stage.take_control(step, event)? {
                            Some(ttl) => {
                                is_taken = true;
                                sent.push((job.states_of(index).start + control.state, ttl));
                            }
                            None => {
                                lack = Some((
                                    "no TTL in a control row".into(),
                                    event.get(control.ttl).with_text(str::to_owned),
                                ))
                            }
                        },
                        (_, taken, _) => is_taken |= taken.is_some(),
                    }
                    if control.is_none() && events.iter().any(Option::is_some) {
                        stage.take(step, input, events, is_tainted)?;
                    }
                }
            }
            stage.watermark = stage.watermark.max(arrivals.watermark(&stage.roots));
            stage.fire_timers(step)?;
        }
        self.events += u64::from(incoming.is_some() && (is_taken || lack.is_none()));
        if let Some((reason, found)) = lack {
            skips.count(&reason, || {
                (
                    incoming
                        .map_or_else(|| "a timer".into(), |(source, record)| job.sources[source].place(record.line)),
                    found,
                )
            });
        }
        sent.into_iter().for_each(|(state, ttl)| self.note_sent_ttl(state, ttl));
        self.collect_disk_events();
        Ok(())
    }

    #[inline]
    pub(super) fn collect_disk_events(&mut self) {
        self.peak_memory = self.slots.iter().map(SlotMemory::used).fold(self.peak_memory, u64::max);
        for stage in &mut self.stages {
            for subtask in 0..self.slots.len() {
                for (state, event) in stage.stored_mut().backends[subtask].take_disk_events() {
                    stage.work[state].count(&event);
                    self.recorder
                        .log(self.now, Happening::Disk { state: self.job.states_of(stage.index).start + state, event });
                }
            }
        }
    }

    /// Lets time pass with no events. Those still to come are put off by as much.
    pub(super) fn idle(&mut self, span: Span) {
        self.arrivals.delay = self.arrivals.delay + span;
        self.ends_at = self.ends_at.map(|end| end.max(self.now).saturating_add(span.ms()));
    }
}
