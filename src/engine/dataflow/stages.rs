//! The job's operators, run over a batch.

use std::hint::cold_path;

use super::{
    instance::{Call, Deployment, Instance},
    result_log::{CallOrder, LoggedCall, ResultLog},
    router::{Operators, Router, Skipped},
    stage::Stage,
};
use crate::{
    Result,
    engine::input::{Arrival, Batch, Step},
    job::Job,
    model::{ActivityKind, Event, Recorder, Tuning},
    operator::TimeDomain,
    source::Skips,
    state::{
        Key,
        backend::{Restore, SlotMemory},
    },
    units::{Millis, Span},
};

/// Takes each result as it is given, with its operator's index and its key.
pub(crate) type Sink = Box<dyn FnMut(usize, &Key, &Event) -> Result<()> + Send>;

/// Takes the log of the last few steps.
pub(crate) type LogReader<'a> = &'a mut dyn FnMut(ResultLog) -> Result<()>;

pub(crate) struct Dataflow {
    /// By operator.
    pub stages: Vec<Stage>,
    /// Only in a run with a twin.
    log: Option<ResultLog>,
    /// RocksDB's memory in each task slot, which the operators share.
    pub slots: Vec<SlotMemory>,
    pub peak_slot_memory: u64,
    /// Events from the sources, but for those that were skipped by every operator.
    pub events: u64,
    /// Rows that got past their source, and that an operator then could not use.
    pub skips: Skips,
    /// TTLs from control streams that the run has yet to record, each with the job's index of its state.
    pub sent_ttls: Vec<(usize, Span)>,
    pub sink: Option<Sink>,
}

impl Dataflow {
    /// `watermarks` are by operator.
    pub fn open(job: &Job, tuning: &Tuning, now: Millis, watermarks: impl Iterator<Item = Millis>) -> Result<Self> {
        let slots: Vec<SlotMemory> = (0..job.parallelism).map(|_| SlotMemory::default()).collect();
        let open =
            |(operator, watermark)| Stage::open(Deployment { job, tuning, slots: &slots, now }, operator, watermark);
        Ok(Self {
            stages: watermarks.enumerate().map(open).collect::<Result<_>>()?,
            log: None,
            slots,
            peak_slot_memory: 0,
            events: 0,
            skips: Skips::default(),
            sent_ttls: Vec::new(),
            sink: None,
        })
    }

    /// Runs a batch, with the timers and the charts' samples that come due between its events. With a `reader`, every
    /// call is logged for it. The router is left with the results of the last step.
    pub fn run(
        &mut self,
        router: &mut Router,
        batch: &Batch,
        recorder: &mut Recorder,
        mut reader: Option<LogReader>,
    ) -> Result<()> {
        let is_on_disk = self.stages[0].stored().backends[0].has_database();
        self.log = reader.is_some().then(ResultLog::default);
        let mut next = 0;
        while next < batch.len() {
            let (index, mut step) = (next, batch.step(next));
            let timers_at = router.next_timer.filter(|due| *due <= step.now).map(|due| due.max(router.now));
            if let Some(now) = timers_at {
                cold_path();
                step = Step::for_timers(now);
            } else {
                router.prefetch(batch, index, self);
                next += 1;
            }
            if recorder.next_sample <= step.now {
                let samples = self.record_samples(router.job, recorder, step.now);
                self.log.iter_mut().for_each(|log| log.samples.extend_from_slice(&samples));
            }
            router.route(&step, self)?;
            self.events += u64::from(step.event.is_some());
            if router.skipped.is_some() {
                self.count_skip(router, &step);
            }
            if is_on_disk {
                self.collect_disk_events(router.job, recorder, step.now);
            }
            if let (Some(log), Some(reader)) = (&mut self.log, &mut reader) {
                log.end_step(router.job, index, timers_at, &mut router.results, next == batch.len());
                log.indexes.end = next;
                if log.is_full(batch.len()) {
                    reader(log.take())?;
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn count_skip(&mut self, router: &mut Router, step: &Step) {
        let Some(Skipped { reason, found }) = router.skipped.take() else { return };
        self.events -= u64::from(step.event.is_some() && !router.is_used);
        let place = |(source, arrival): (usize, &Arrival)| router.job.sources[source].place(arrival.record.line);
        self.skips.count(&reason, || (step.event.map_or_else(|| "a timer".into(), place), found));
    }

    pub fn next_processing_timer(&self) -> Option<Millis> {
        let of_stage = |stage: &Stage| stage.instances().filter_map(Instance::next_processing_timer).min();
        self.stages.iter().filter_map(of_stage).min()
    }

    /// Restarts every operator from a snapshot of itself, under these settings.
    pub fn restore(&mut self, job: &Job, from: Restore, tuning: &Tuning) -> Result<()> {
        self.stages
            .iter_mut()
            .flat_map(Stage::instances_mut)
            .try_for_each(|instance| instance.restore(job, from, tuning))
    }

    /// What RocksDB's write buffers take in the fullest slot.
    pub fn slot_memory(&self) -> u64 {
        self.slots.iter().map(SlotMemory::used).max().unwrap_or(0)
    }

    /// Counts and logs RocksDB's flushes and compactions since the last call, and notes its memory.
    pub fn collect_disk_events(&mut self, job: &Job, recorder: &mut Recorder, now: Millis) {
        self.peak_slot_memory = self.peak_slot_memory.max(self.slot_memory());
        for (operator, stage) in self.stages.iter_mut().enumerate() {
            for subtask in 0..job.parallelism {
                for (state, event) in stage.stored_mut().backends[subtask].take_disk_events() {
                    stage.disk_work[state].count(&event);
                    recorder.log(now, ActivityKind::Disk { state: job.states_of(operator).start + state, event });
                }
            }
        }
    }
}

impl Operators for Dataflow {
    #[inline]
    fn instance(&mut self, operator: usize) -> &mut Instance {
        &mut self.stages[operator].instance
    }

    #[inline(always)]
    fn call(&mut self, job: &Job, call: &Call, results: &mut Vec<Event>) -> Result<()> {
        let (stage, start) = (&mut self.stages[call.operator], results.len());
        let cause = stage.call(job, call, results)?;
        let results = &results[start..];
        if let Some(sink) = &mut self.sink {
            results.iter().try_for_each(|result| sink(call.operator, call.key.key, result))?;
        }
        if let Some(log) = &mut self.log {
            let cause = cause.or_else(|| stage.cause_in_state(call.subtask));
            let losses = stage.take_losses(job, call, &mut log.losses);
            if !results.is_empty() || cause.is_some() || stage.logs_every_call || call.event().is_none() {
                let logged = log.calls.last().map_or(0, |last| last.results.end);
                log.calls.push(LoggedCall {
                    operator: call.operator as u16,
                    order: CallOrder::of(call, &job.operators[call.operator]),
                    results: logged..logged + results.len() as u32,
                    cause,
                    has_lost_state: stage.logs_every_call && stage.has_lost_state(),
                    losses,
                });
            }
        }
        Ok(())
    }

    fn take_ttl(&mut self, job: &Job, operator: usize, ttl: Span, now: Millis, event_time: Millis) -> Result<()> {
        let control = &job.operators[operator].declared.control;
        self.sent_ttls.extend(control.as_ref().map(|control| (job.states_of(operator).start + control.state, ttl)));
        self.stages[operator].sync_clocks(now);
        self.stages[operator].instances_mut().try_for_each(|instance| instance.take_ttl(job, ttl, event_time))
    }

    #[inline]
    fn end_operator(&mut self, _: &Job, operator: usize, now: Millis, _: &mut Vec<Event>) -> Result<()> {
        let stage = &mut self.stages[operator];
        // The first tier follows the calls of the whole. A timer that it alone has set is dropped when it is due.
        if let Some(tiers) = &mut stage.tiers {
            cold_path();
            while tiers.first.timers.pop_due(TimeDomain::Processing, now).is_some() {}
            while tiers.first.timers.pop_due(TimeDomain::Event, stage.instance.watermark).is_some() {}
        }
        Ok(())
    }
}
