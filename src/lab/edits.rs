//! Edits to a run: from now, by replay, by undo, and through its job file.

use std::sync::Arc;

use super::{bench::Bench, watch::watch};
use crate::{
    Error, Result,
    engine::{Run, RunOptions},
    job::{Job, Knob},
    model::{Action, Command, Status, Tuning},
};

const MOST_UNDONE: usize = 1000;

impl Bench {
    fn remember(&mut self, tuning: Tuning) {
        self.undo.push(tuning);
        self.undo.drain(..self.undo.len().saturating_sub(MOST_UNDONE));
    }

    pub(super) fn apply(&mut self, tuning: Tuning) -> Result<String> {
        let before = self.run.tuning().clone();
        if tuning == before {
            return Ok("Nothing was changed.".into());
        }
        let changes = self.run.act(&Action::Retune(Box::new(tuning)))?;
        self.remember(before);
        Ok(format!("Applied: {changes}"))
    }

    /// One more edit, which brings back nothing that was removed.
    pub(super) fn undo(&mut self) -> Result<String> {
        let tuning = self.undo.last().cloned().ok_or_else(|| Error::new("There is no edit to undo."))?;
        let changes = self.run.act(&Action::Retune(Box::new(tuning)))?;
        self.undo.pop();
        Ok(format!("Undone: {changes}. What was removed stays removed."))
    }

    /// The settings to start with, given those wanted now: what the schedule or a control stream
    /// has changed since the start is left for it to change again.
    pub(super) fn starting_tuning(&self, wanted: &Tuning) -> Tuning {
        let mut tuning = wanted.clone();
        for (knob, text) in
            self.run.scheduled_changes().iter().filter(|(knob, _)| knob.get(wanted) == knob.get(self.run.tuning()))
        {
            _ = knob.set(&mut tuning, text);
        }
        tuning
    }

    pub(super) fn replay(&mut self, wanted: Tuning) -> Result<String> {
        let before = self.run.tuning().clone();
        if wanted.states.len() != before.states.len() {
            return Err(Error::new("these settings are for another job"));
        }
        let run =
            Run::start(self.run.job.clone(), self.run.inputs.clone(), self.starting_tuning(&wanted), &self.options)?;
        self.baseline = Some(Arc::new(std::mem::replace(&mut self.run, run).frame().history));
        self.status = Status::Playing;
        if wanted == before {
            return Ok("Replaying, with the earlier run drawn behind.".into());
        }
        let changes = self.run.job.describe_changes(&before, &wanted);
        self.remember(before);
        Ok(format!("Replaying with {changes}"))
    }

    pub(super) fn save(&mut self) -> Result<String> {
        if let Some(error) = &self.file_error {
            return Err(Error::new(format!("Not saved, to keep your other changes. First mend {error}")));
        }
        let target = self.on_file.save(&self.starting_tuning(self.run.tuning()))?;
        self.on_file = Arc::new(Job::load(&target)?);
        self.watch_file();
        Ok(format!("Saved to {}", target.file().unwrap_or("".as_ref()).display()))
    }

    pub(super) fn watch_file(&mut self) {
        let Some(file) = self.on_file.target.file().filter(|_| self.watcher.is_none()) else { return };
        let commands = self.channels.own_commands.clone();
        match watch(file, move || _ = commands.send(Some(Command::Reload))) {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(error) => self.notify(format!("Changes to {} will not be noticed: {error}", file.display()), true),
        }
    }

    /// Follows the job file. If it cannot, the run goes on under the last good settings.
    pub(super) fn reload(&mut self) -> Option<String> {
        let was_broken = self.file_error.take().is_some();
        match Job::load(&self.on_file.target).and_then(|job| self.adopt(Arc::new(job))) {
            Ok(text) => text.or_else(|| was_broken.then(|| "The job file is good again.".into())),
            Err(error) => {
                self.file_error = Some(error.to_string());
                None
            }
        }
    }

    fn adopt(&mut self, job: Arc<Job>) -> Result<Option<String>> {
        let text = if job.has_shape_of(&self.on_file) {
            // Only what the file changed, so that flags and unsaved edits of other settings stand.
            let mut tuning = self.run.tuning().clone();
            let changed = Knob::changed(&self.on_file.file_tuning, &job.file_tuning);
            changed
                .into_iter()
                .try_for_each(|knob| knob.set(&mut tuning, &knob.get(&job.file_tuning)))
                .map_err(Error::new)?;
            (tuning != *self.run.tuning()).then(|| self.apply(tuning)).transpose()?
        } else {
            Some(self.redeploy(&job)?)
        };
        self.on_file = job;
        Ok(text)
    }

    /// Other operators go on from a savepoint. Other sources start again.
    fn redeploy(&mut self, job: &Arc<Job>) -> Result<String> {
        let goes_on = job.has_sources_of(&self.on_file) && matches!(self.status, Status::Playing | Status::Paused);
        let options = RunOptions {
            savepoint: goes_on.then(|| Arc::new(self.run.savepoint())).or(self.options.savepoint.clone()),
            ..self.options.clone()
        };
        self.run = Run::start(job.clone(), self.channels.load(job)?, job.tuning.clone(), &options)?;
        (self.baseline, self.undo) = (None, Vec::new());
        if self.status != Status::Paused {
            self.status = Status::Playing;
        }
        let how = if goes_on { "The changed job goes on from a savepoint" } else { "The changed job starts again" };
        Ok(self.run.summary().warnings.iter().fold(how.to_owned(), |text, warning| format!("{text}; {warning}")))
    }
}
