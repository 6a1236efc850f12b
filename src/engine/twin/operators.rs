//! The twin's operators, run over a batch behind the job's.

use std::{sync::mpsc::sync_channel, thread};

use super::{
    blame::Tracer, comparer::Comparer, comparison::Comparison, damage_counts::make_room, last_results::LastResults,
};
use crate::{
    Error, Result,
    engine::{
        dataflow::{Dataflow, Deployment, Instance, ResultLog, Role, Router},
        input::{Batch, Step},
    },
    job::{Job, JobState},
    limits,
    model::{Blame, Recorder, Sample},
    operator::{Port, SqlForm, Upstream},
    state::{
        Scope,
        store::{Amount, Store},
    },
    units::Millis,
};

/// A shorter batch does not repay the start of a thread.
const LEAST_STEPS_FOR_THREAD: usize = 512;
/// How many logs the job may get ahead by.
const LOGS_IN_FLIGHT: usize = 8;

/// Aligned, because another core writes it while the job runs.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Twin {
    /// Both by operator.
    pub instances: Vec<Instance>,
    pub comparisons: Vec<Comparison>,
    /// The job's samples of this batch. The first `sampled` have been given the twin's figures.
    samples: Vec<Sample>,
    sampled: usize,
}

impl Twin {
    /// Without `explains`, it only counts wrong results, and does not say which state caused them or how a table ends.
    pub fn open(job: &Job, dataflow: &mut Dataflow, now: Millis, explains: bool) -> Result<Self> {
        let mut twin = Self::default();
        let deployment = Deployment { job, tuning: &job.tuning, slots: &dataflow.slots, now };
        for (operator, (plan, stage)) in job.operators.iter().zip(&mut dataflow.stages).enumerate() {
            twin.instances.push(Instance::open(deployment, operator, Role::Twin, stage.instance.watermark)?);
            let inherits = |port: &Port| matches!(port.stream.from, Upstream::Operator(from) if from < operator && twin.comparisons[from].blame.is_some());
            let has_lookback = plan.lookback.is_some() || plan.declared.ports.iter().any(inherits);
            (stage.has_lookback, stage.logs_every_call) = (has_lookback, stage.logs_every_call || has_lookback);
            if has_lookback || explains {
                stage.track_losses();
            }
            make_room(job, operator, &mut twin.instances[operator].counters);
            let suspects: Vec<usize> = (0..job.states.len())
                .filter(|state| job.states[*state].ttl_matters() && job.reaches(*state, operator))
                .collect();
            let own = job.states_of(operator).filter(|state| suspects.contains(state)).count();
            let sole_state = suspects.first().copied().filter(|_| suspects.len() == 1);
            let gives_totals =
                matches!(plan.declared.sql_form, Some(SqlForm::GroupAggregate(_))) && job.is_output(operator);
            twin.comparisons.push(Comparison {
                blame: has_lookback.then(Blame::default),
                tracer: Tracer::new(
                    job.states_of(operator),
                    explains && (own > 1 || plan.declared.reads_operator()),
                    sole_state,
                ),
                is_read: job.sql.is_none() && !job.is_output(operator),
                last_results: (explains && gives_totals).then(LastResults::default),
                ..Comparison::default()
            });
        }
        Ok(twin)
    }

    /// Runs a batch on the job's operators and on these, and compares their results. `router` is the job's.
    pub fn run_with(
        &mut self,
        dataflow: &mut Dataflow,
        router: &mut Router,
        batch: &Batch,
        recorder: &mut Recorder,
    ) -> Result<()> {
        for (comparison, stage) in self.comparisons.iter_mut().zip(&dataflow.stages) {
            comparison.has_lost_state = stage.has_lost_state();
        }
        self.run_behind(dataflow, router, batch, recorder)?;
        self.sampled = 0;
        self.samples.drain(..).for_each(|sample| recorder.replace(sample));
        Ok(())
    }

    fn run_behind(
        &mut self,
        dataflow: &mut Dataflow,
        router: &mut Router,
        batch: &Batch,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let (job, routes) = (router.job, router.routes);
        if batch.len() < LEAST_STEPS_FOR_THREAD {
            let mut own = Router::new(job, routes);
            return dataflow.run(router, batch, recorder, Some(&mut |log| self.follow(&mut own, batch, &log)));
        }
        thread::scope(|scope| {
            let (sender, logs) = sync_channel(LOGS_IN_FLIGHT);
            let follow = move || {
                let mut own = Router::new(job, routes);
                logs.iter().try_for_each(|log| self.follow(&mut own, batch, &log))
            };
            let twin = thread::Builder::new().name("twin".into()).stack_size(limits::STACK_BYTES);
            let twin = twin.spawn_scoped(scope, follow).map_err(Error::new)?;
            let mut send = move |log| sender.send(log).map_err(Error::new);
            let outcome = dataflow.run(router, batch, recorder, Some(&mut send));
            drop(send);
            // The twin is behind the job, so if both fail, its error is the earlier one.
            twin.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome)
        })
    }

    /// Runs the steps of a log.
    fn follow(&mut self, router: &mut Router, batch: &Batch, log: &ResultLog) -> Result<()> {
        let Self { instances, comparisons, samples, sampled } = self;
        samples.extend_from_slice(&log.samples);
        let mut comparer = Comparer {
            now: router.now,
            instances,
            comparisons,
            logged_calls: &[],
            compared: 0,
            logged_results: &log.results,
            wrong_operators: Vec::new(),
            has_differed: true,
        };
        let mut losses = log.losses.iter().peekable();
        let (mut logged_steps, mut calls_start, mut next) = (log.steps.iter().peekable(), 0, log.indexes.start);
        while next < log.indexes.end || logged_steps.peek().is_some() {
            let (index, mut step) = (next, batch.step(next));
            // A processing-time timer of either side gets a step before the event.
            let logged_timers =
                logged_steps.peek().filter(|logged| logged.index as usize == index).and_then(|logged| logged.timers_at);
            let own_timers = router.next_timer.filter(|due| *due <= step.now).map(|due| due.max(router.now));
            let timers_at = [logged_timers, own_timers].into_iter().flatten().min();
            if let Some(now) = timers_at {
                step = Step::for_timers(now);
            } else {
                router.prefetch(batch, index, &mut comparer);
                next += 1;
            }
            while let Some(sample) = samples.get_mut(*sampled).filter(|sample| sample.time <= step.now) {
                add_figures(router.job, comparer.instances, comparer.comparisons, sample);
                *sampled += 1;
            }
            let logged = logged_steps.next_if(|logged| logged.index as usize == index && logged.timers_at == timers_at);
            let calls_end = logged.map_or(calls_start, |logged| logged.calls_end as usize);
            while let Some(loss) = losses.next_if(|loss| loss.step <= 2 * index as u32 + u32::from(timers_at.is_none()))
            {
                comparer.comparisons[usize::from(loss.operator)].note_loss(loss);
            }
            comparer.begin_step(step.now, &log.calls[calls_start..calls_end]);
            router.route(&step, &mut comparer)?;
            calls_start = calls_end;
        }
        losses.for_each(|loss| comparer.comparisons[usize::from(loss.operator)].note_loss(loss));
        Ok(())
    }

    /// Adds its figures to a sample of the job.
    pub fn add_to(&mut self, job: &Job, sample: &mut Sample) {
        add_figures(job, &mut self.instances, &self.comparisons, sample);
    }

    pub fn size_of(&self, state: &JobState) -> Amount {
        size_of(state, &self.instances, &self.comparisons)
    }

    pub fn next_processing_timer(&self) -> Option<Millis> {
        self.instances.iter().filter_map(Instance::next_processing_timer).min()
    }

    /// Forgets half of the keys that it follows.
    pub fn halve(&mut self) {
        for (instance, comparison) in self.instances.iter_mut().zip(&mut self.comparisons) {
            comparison.halve();
            instance.backends.iter_mut().for_each(|backend| backend.keep_keys(|key| comparison.follows(key)));
            instance.timers.keep_keys(|key| comparison.follows(key));
        }
    }
}

/// What a state would hold without a TTL, for all the keys that the job runs.
fn size_of(state: &JobState, instances: &[Instance], comparisons: &[Comparison]) -> Amount {
    let weight = if state.spec.scope == Scope::Keyed { comparisons[state.operator].weight() } else { 1 };
    let Amount { entries, bytes } = instances[state.operator].sum(state.index, Store::live);
    Amount { entries: entries * weight, bytes: bytes * weight }
}

#[cold]
fn add_figures(job: &Job, instances: &mut [Instance], comparisons: &[Comparison], sample: &mut Sample) {
    instances.iter_mut().for_each(|instance| instance.advance_clocks(sample.time, instance.watermark));
    for (state, point) in job.states.iter().zip(&mut sample.states) {
        point.twin = size_of(state, instances, comparisons).projected(job.projection_of_state(state));
    }
    for (operator, point) in sample.operators.iter_mut().enumerate().filter(|_| job.sql.is_none()) {
        point.wrong = job.projection_of(operator).up(comparisons[operator].counts.wrong);
    }
}
