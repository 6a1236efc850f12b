//! The current run, and the commands that replace it with another: replay, fix, rewind, thinning and redeploy.

use std::{sync::Arc, time::Instant};

use super::{
    comparison::Comparison,
    edits::{Edits, starting_tuning},
    flink_reruns::FlinkRerun,
    job_file::JobFile,
    playback::{FRAME_INTERVAL, Playback},
};
use crate::{
    Error, Result,
    engine::{FULL_BATCH, Inputs, Progress, Rerun, Run, RunOptions},
    job::Job,
    model::{Author, Frame, Status, Tuning},
    service::Endpoint,
    settings::Place,
    units::{Millis, Span},
};

const NOT_RECORDED: &str = "the start of the live input is no longer recorded. A larger --record keeps more of it";

/// The run, and the parts that must follow when it is replaced.
pub(super) struct Controller {
    pub run: Run,
    /// What each new run starts with.
    options: RunOptions,
    pub playback: Playback,
    pub comparison: Comparison,
    pub edits: Edits,
    pub file: JobFile,
    flink_rerun: Option<FlinkRerun>,
}

/// Reads a job's input, and shows viewers how far it has got.
pub(super) fn load_inputs(job: &Job, endpoint: &Endpoint) -> Result<Arc<Inputs>> {
    let mut shown = Instant::now();
    let inputs = Inputs::load(job, &mut |rows| {
        if shown.elapsed() >= FRAME_INTERVAL && rows > 0 {
            shown = Instant::now();
            endpoint.change_frame(|frame| {
                frame.status = Status::Loading(rows);
                frame.waiting_for = job.sql.as_ref().map(|_| "Flink is running the SQL".into());
            });
        }
        endpoint.is_running()
    });
    inputs.map(Arc::new)
}

impl Controller {
    pub fn new(run: Run, options: RunOptions, playback: Playback, file: JobFile) -> Self {
        Self {
            run,
            options,
            playback,
            comparison: Comparison::default(),
            edits: Edits::default(),
            file,
            flink_rerun: None,
        }
    }

    /// A frame without findings and checks.
    pub fn frame(&mut self) -> Frame {
        let job = &self.file.job;
        Frame {
            status: self.playback.status.clone(),
            pace: self.playback.pace(),
            baseline: self.comparison.baseline(),
            can_undo: !self.edits.is_empty(),
            is_unsaved: !self.edits.is_empty() && *self.run.tuning() != job.file_tuning,
            file_error: self.file.error.clone(),
            caption: self.playback.captions.shown.clone(),
            waiting_for: self.flink_rerun.as_ref().and_then(|rerun| rerun.progress(&self.run)),
            fix: job.fix.clone().map(|note| (note, job.target.is_fixed)),
            ..self.run.frame()
        }
    }

    /// Plays `run` from its start. The old run becomes the baseline, under this label.
    fn replace_run(&mut self, mut run: Run, label: &str) {
        run.continue_versions(&self.run, Author::Replay);
        self.comparison.on_run_replaced(&mut self.run, &run, label);
        self.run = run;
        self.playback.set_playing(true);
    }

    /// Runs the input again under these settings.
    pub fn replay(&mut self, mut wanted: Tuning) -> Result<String> {
        let job = self.run.job.clone();
        let before = self.run.tuning().clone();
        job.tie_ttls(&before, &mut wanted);
        job.check_tuning(&before, &wanted)?;
        let changes = job.describe_changes(&before, &wanted);
        let changes = if changes.is_empty() { changes } else { format!(" with {changes}") };
        let tuning = starting_tuning(&self.run, &wanted);
        let inputs = Arc::new(self.run.inputs.for_replay(&job, false, &mut |_| false)?);
        if self.run.inputs.is_live() && self.playback.status != Status::Finished && job.sql.is_none() {
            let options = RunOptions { savepoint: None, ..self.options.clone() };
            self.comparison.start_live_replay(Run::start(job, inputs, tuning, &options)?);
            return Ok(format!("Replaying the recording{changes}, drawn behind the live run."));
        }
        self.replace_run(Run::start(job, inputs, tuning, &self.options)?, "earlier run");
        // Captions describe the job's own settings, so a replay under other settings shows none.
        let is_unedited = wanted == before && self.edits.is_empty();
        self.playback.captions.skip_until(if is_unedited { Millis::MIN } else { Millis::MAX });
        if wanted == before {
            return Ok("Replaying, with the earlier run drawn behind.".into());
        }
        self.edits.push(before);
        Ok(format!("Replaying{changes}"))
    }

    /// Replays with the job's `[fix]`, or without it if it is applied.
    pub fn toggle_fix(&mut self, endpoint: &Endpoint) -> Result<String> {
        let Some(note) = self.file.job.fix.clone() else {
            return Err(Error::new("This job has no [fix]. Findings offers fixes of its own."));
        };
        let mut target = self.file.job.target.clone();
        target.is_fixed = !target.is_fixed;
        let job = Arc::new(Job::load(&target)?);
        let run = Run::start(job.clone(), load_inputs(&job, endpoint)?, job.tuning.clone(), &self.options)?;
        // Finish the old run first, so that the baseline covers the whole input.
        while !self.run.inputs.is_live()
            && endpoint.is_running()
            && self.run.advance(Millis::MAX, FULL_BATCH) == Ok(Progress::Event)
        {}
        self.replace_run(run, if target.is_fixed { "unfixed" } else { "fixed" });
        self.playback.captions.skip_until(Millis::MIN);
        self.file.job = job;
        self.edits.clear();
        Ok(if target.is_fixed { format!("Replaying with {note}.") } else { "Replaying without the fix.".into() })
    }

    /// Goes back to a time, by running again from the start with the same actions.
    pub fn rewind(&mut self, time: Millis) -> Result<String> {
        let rerun = self.run.rerun();
        if !rerun.is_exact {
            return Err(Error::new(format!("Cannot rewind: {NOT_RECORDED}.")));
        }
        let time = time.min(self.run.now());
        let mut run = rerun.start()?;
        run.settings.versions = self.run.settings.versions.at_start();
        self.run = run;
        self.playback.seek(time);
        self.edits.clear();
        Ok(format!(
            "Back at {}. Playing on repeats what was done next, unless you do something else.",
            Span::between(self.run.now(), time).rough()
        ))
    }

    pub fn generate_rows(&mut self, endpoint: &Endpoint) -> Result<String> {
        if self.file.job.require_rows().is_ok() {
            return Err(Error::new("Every table has rows already."));
        }
        let mut target = self.file.job.target.clone();
        target.job_flags.push(("generate_rows", "true".into(), Place::named("--generate")));
        let job = Arc::new(Job::load(&target)?);
        self.redeploy(&job, endpoint)?;
        self.playback.fit_pace_to(&self.run);
        self.file.job = job;
        Ok("Running on made-up rows. They show how the states behave, and say nothing of your data.".into())
    }

    pub fn is_waiting_for_flink(&self) -> bool {
        self.flink_rerun.as_ref().is_some_and(|rerun| rerun.progress(&self.run).is_some())
    }

    /// Flink runs SQL under one set of TTLs from its start. So after an edit the run is made again up to where it stood:
    /// at once from the calls that it has, and once more when Flink has run the edit. True if it has been made again.
    pub fn follow_sql_ttls(&mut self) -> Result<bool> {
        let (Some(sql), Some(flink)) = (self.run.job.sql.clone(), self.run.inputs.flink_run()) else {
            return Ok(false);
        };
        let wanted = sql.ttls(&self.run.tuning().states);
        if wanted == flink.ttls {
            self.flink_rerun = None;
        } else if self.flink_rerun.as_ref().is_none_or(|rerun| rerun.ttls != wanted) {
            self.flink_rerun = Some(FlinkRerun::start(&self.run, wanted.clone())?);
        }
        let exact = self.flink_rerun.as_mut().and_then(FlinkRerun::take).transpose();
        let exact = exact.map_err(|error| {
            Error::new(format!("The figures stay estimates, as Flink cannot run the edit: {error}"))
        })?;
        let before = sql.ttls(&self.run.first_tuning().states);
        if exact.is_none() && before == wanted {
            return Ok(false);
        } else if before == flink.ttls && before != wanted {
            self.comparison.on_edit_of_sql(&self.run);
        }
        let inputs = exact.unwrap_or_else(|| self.run.inputs.clone());
        let mut run = Run::start(self.run.job.clone(), inputs, self.run.tuning().clone(), &self.options)?;
        run.settings.versions = self.run.settings.versions.clone();
        run.settings.versions.first_own = run.settings.versions.list.last().map_or(1, |last| last.number);
        self.playback.return_to(std::mem::replace(&mut self.run, run).now());
        Ok(true)
    }

    /// Makes a run that has just outgrown `--memory` again, on fewer keys. False if it has not, or if that cannot be done.
    pub fn thin(&mut self) -> bool {
        let Self { run, file, comparison, options, .. } = self;
        self.playback.recover(|| {
            let rerun = Some(run.rerun()).filter(|rerun| rerun.is_exact && rerun.options.savepoint.is_none())?;
            let job = Job::load(&file.job.thinner_target(options.memory)?).ok()?;
            let job = Some(Arc::new(job)).filter(|job| job.has_shape_of(&file.job) && job.tuning == file.job.tuning)?;
            let (until, versions) = (rerun.until, run.settings.versions.at_start());
            *run = Rerun { job: job.clone(), ..rerun }.start().ok()?;
            run.settings.versions = versions;
            file.job = job;
            *comparison = Comparison::default();
            Some(until)
        })
    }

    /// Follows the job file. If the file is bad, the run goes on under the last good settings.
    pub fn reload(&mut self, endpoint: &Endpoint) -> String {
        let was_broken = self.file.error.take().is_some();
        match Job::load(&self.file.job.target).and_then(|job| self.apply_job(Arc::new(job), endpoint)) {
            Ok(Some(text)) => text,
            Ok(None) if was_broken => "The job file is good again.".into(),
            Ok(None) => String::new(),
            Err(error) => {
                self.file.error = Some(error.to_string());
                String::new()
            }
        }
    }

    /// Says what changed, if anything did.
    fn apply_job(&mut self, job: Arc<Job>, endpoint: &Endpoint) -> Result<Option<String>> {
        let text = if job.has_shape_of(&self.file.job) {
            let tuning = self.file.merge_changes(&job, self.run.tuning())?;
            (tuning != *self.run.tuning()).then(|| self.edits.apply(&mut self.run, tuning, Author::File)).transpose()?
        } else {
            Some(self.redeploy(&job, endpoint)?)
        };
        self.file.job = job;
        Ok(text)
    }

    /// A job whose operators changed goes on from a savepoint. One whose sources changed starts again.
    fn redeploy(&mut self, job: &Arc<Job>, endpoint: &Endpoint) -> Result<String> {
        let keeps_state = job.has_sources_of(&self.file.job) && !self.playback.is_over() && job.sql.is_none();
        let options = RunOptions {
            savepoint: keeps_state.then(|| Arc::new(self.run.savepoint())).or(self.options.savepoint.clone()),
            ..self.options.clone()
        };
        let mut run = Run::start(job.clone(), load_inputs(job, endpoint)?, job.tuning.clone(), &options)?;
        run.continue_versions(&self.run, Author::File);
        self.run = run;
        self.playback.captions.skip_until(self.run.now() - 1);
        self.playback.set_playing(self.playback.status != Status::Paused);
        self.comparison = Comparison::default();
        self.edits.clear();
        let how = if keeps_state { "The changed job goes on from a savepoint" } else { "The changed job starts again" };
        Ok(self.run.summary().warnings.iter().fold(how.to_owned(), |text, warning| format!("{text}; {warning}")))
    }

    /// Writes the job, its input and every action so far to one file.
    pub fn save_run(&self) -> Result<String> {
        let rerun = self.run.rerun();
        let path = self.run.job.fresh_path("run");
        if rerun.options.savepoint.is_some() || rerun.job.snapshot.is_some() || rerun.job.target.is_fixed {
            return Err(Error::new(
                "Not saved: this run starts from a savepoint, a snapshot or a fix, which a saved run does not hold.",
            ));
        }
        // The file may have been edited since this run read it, but only in settings that the saved tuning overrides.
        self.file.job.save_run(&path, &rerun.tuning, rerun.actions, rerun.until)?;
        let caveat = if rerun.is_exact {
            String::new()
        } else {
            format!(" It has the present settings and no edits, since {NOT_RECORDED}.")
        };
        Ok(format!("Saved the run, with its input, to {}.{caveat}", path.display()))
    }
}
