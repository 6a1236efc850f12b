//! The job file of a run: watching it for changes, and saving to it.

use std::{path::PathBuf, sync::Arc};

use crate::{
    Error, Result,
    job::{Job, Tunable},
    model::{Command, Tuning},
    service::Endpoint,
    settings::{Watcher, watch},
};

pub(super) struct JobFile {
    /// The job as it was last read without error. The run's own job differs from it in its tuning at most.
    pub job: Arc<Job>,
    /// Why the file as it is now cannot be used.
    pub error: Option<String>,
    /// Of the job file, and of its SQL.
    watchers: Vec<Watcher>,
}

impl JobFile {
    pub fn open(job: Arc<Job>, endpoint: &mut Endpoint) -> Self {
        let mut file = Self { job, error: None, watchers: Vec::new() };
        file.watch(endpoint);
        file
    }

    /// Sends the service [`Command::Reload`] on each change. A job that came from flags has no file until it is saved.
    fn watch(&mut self, endpoint: &mut Endpoint) {
        self.watchers.clear();
        for path in self.job.target.file().map(PathBuf::from).into_iter().chain(self.job.sql_file()) {
            match watch(&path, endpoint.trigger(Command::Reload)) {
                Ok(watcher) => self.watchers.push(watcher),
                Err(error) => {
                    endpoint.notify(format!("Changes to {} will not be noticed: {error}", path.display()), true)
                }
            }
        }
    }

    pub fn save(&mut self, tuning: &Tuning, endpoint: &mut Endpoint) -> Result<String> {
        if let Some(error) = &self.error {
            return Err(Error::new(format!("Not saved, to keep your other changes. First mend {error}")));
        }
        if self.job.target.is_fixed {
            return Err(Error::new("Not saved: the job's fix is applied. Take that out first."));
        }
        if self.job.target.saved.is_some() {
            return Err(Error::new("A saved run has no job file. Save the run again instead."));
        }
        let target = self.job.save(tuning)?;
        self.job = Arc::new(Job::load(&target)?);
        self.watch(endpoint);
        Ok(format!("Saved to {}", target.file().unwrap_or("".as_ref()).display()))
    }

    /// `current` with only the settings that `edited` changes, so that flags and unsaved edits of others stay in force.
    pub fn merge_changes(&self, edited: &Job, current: &Tuning) -> Result<Tuning> {
        let mut tuning = current.clone();
        for tunable in Tunable::changed(&self.job.file_tuning, &edited.file_tuning) {
            tunable.set(&mut tuning, &tunable.get(&edited.file_tuning)).map_err(Error::new)?;
        }
        Ok(tuning)
    }
}
