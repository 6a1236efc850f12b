//! Running a job without a screen, with a progress bar.

use std::sync::Arc;

use super::{progress::ProgressBar, signals::Signals};
use crate::{
    Error, Result,
    analysis::{self, Sweeper},
    engine::{FULL_BATCH, Inputs, Progress, Rerun, Run, RunOptions},
    job::Job,
    model::{Advice, Goal, KeyHistory, Sweep, SweepRequest, Tuning, Verdict},
    report::text,
    units::{Millis, Span, counted},
};

/// A job with its input loaded, from which any number of runs can be started.
pub(super) struct HeadlessJob {
    pub job: Arc<Job>,
    pub inputs: Arc<Inputs>,
    options: RunOptions,
}

impl HeadlessJob {
    pub fn open(job: Arc<Job>, options: RunOptions) -> Result<Self> {
        job.require_rows()?;
        Self::open_with_any_rows(job, options)
    }

    /// A SQL job may have none, and then only lists its states.
    pub fn open_with_any_rows(job: Arc<Job>, options: RunOptions) -> Result<Self> {
        Signals::catch()?;
        let bar = ProgressBar::new();
        let inputs = Inputs::load(&job, &mut |rows| bar.show(0.0, || format!("read {}", counted(rows, "row"))))?;
        Ok(Self { job, inputs: Arc::new(inputs), options: RunOptions { has_viewers: false, ..options } })
    }

    /// Does some work, and again on ever fewer keys while it outgrows `--memory`. Only this may hold the job.
    pub fn thinning<T>(&mut self, work: impl Fn(&Self) -> Result<T>) -> Result<T> {
        loop {
            match work(self) {
                Err(error)
                    if error.is_out_of_memory
                        && self.options.savepoint.is_none()
                        && Arc::get_mut(&mut self.job).is_some_and(|job| job.thin(self.options.memory)) => {}
                outcome => return outcome,
            }
        }
    }

    pub fn has_twin(&self) -> bool {
        self.options.has_twin
    }

    /// Warnings about the job and its input, for commands that print no run's summary, which would have them.
    pub fn input_warnings(&self) -> Vec<String> {
        text::skip_warnings(&self.inputs.skips())
            .chain(self.job.warnings.iter().chain(self.inputs.warnings()).cloned())
            .chain(self.job.log_warnings())
            .collect()
    }

    pub fn start(&self, tuning: &Tuning) -> Result<Run> {
        let bar = ProgressBar::new();
        let inputs = self.inputs.under(&self.job, tuning, &mut |events| bar.show(0.0, || counted(events, "event")))?;
        let mut rerun = Rerun::whole(self.job.clone(), inputs, self.options.clone());
        // A saved run's actions are repeated only under the settings that it was saved with.
        rerun.actions.retain(|_| *tuning == self.job.file_tuning);
        Rerun { tuning: tuning.clone(), ..rerun }.start()
    }

    /// Runs up to a time on the clock, or to the end.
    pub fn play(run: &mut Run, limit: Millis) -> Result<()> {
        let bar = ProgressBar::new();
        let start = run.now();
        while run.advance(limit, FULL_BATCH)? == Progress::Event {
            let done = Span::between(start, run.now()).ms() as f64
                / Span::between(start, run.end().min(limit)).ms().max(1) as f64;
            if !bar.show(done, || counted(run.events(), "event")) {
                return Err(Error::new("stopped"));
            }
        }
        Ok(())
    }

    pub fn run_to_end(&self, tuning: &Tuning) -> Result<Run> {
        let mut run = self.start(tuning)?;
        Self::play(&mut run, Millis::MAX).map(|()| run)
    }

    /// Returns the finished run and a verdict on each expectation. Those about the job's fix take a second run.
    pub fn run_checks(&self) -> Result<(Run, Vec<Verdict>)> {
        let mut run = self.start(&self.job.tuning)?;
        let is_fixed = self.job.target.is_fixed;
        let mut verdicts = analysis::check(&mut run, is_fixed, Self::play)?;
        if !is_fixed && self.job.expectations.iter().any(|expectation| expectation.is_of_fixed) {
            let mut target = self.job.target.clone();
            target.is_fixed = true;
            verdicts.extend(Self::open(Arc::new(Job::load(&target)?), self.options.clone())?.run_checks()?.1);
        }
        Ok((run, verdicts))
    }

    fn with_sweeper<T>(&self, work: impl FnOnce(&Sweeper) -> Result<T>) -> Result<T> {
        let bar = ProgressBar::new();
        // The number of runs that a search will make is not known, so the bar approaches its end but never reaches it.
        let on_progress = |runs: usize| bar.show(runs as f64 / (runs + 10) as f64, || counted(runs as u64, "run"));
        work(&Sweeper {
            job: &self.job,
            inputs: &self.inputs,
            tuning: &self.job.tuning,
            options: &self.options,
            on_progress: &on_progress,
        })
    }

    pub fn sweep(&self, request: &SweepRequest) -> Result<Sweep> {
        self.with_sweeper(|sweeper| sweeper.sweep(request))
    }

    pub fn tune(&self, goal: Goal) -> Result<Advice> {
        self.with_sweeper(|sweeper| sweeper.tune(goal, &|_| {}))
    }

    pub fn explain(&self, key: &str) -> Result<KeyHistory> {
        let bar = ProgressBar::new();
        Rerun::whole(self.job.clone(), self.inputs.clone(), self.options.clone())
            .explain(key, &|done| bar.show(done, String::new))
    }
}
