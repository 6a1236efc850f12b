//! The loop of a run's thread: it takes commands, plays the run, and publishes frames of it.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use super::{
    background::BackgroundQueries,
    controller::{Controller, load_inputs},
    edits::starting_tuning,
    findings::Findings,
    job_file::JobFile,
    playback::{FRAME_INTERVAL, Playback, PlaybackOptions},
    state_folder::StateFolder,
};
use crate::{
    Error, Result, analysis,
    engine::{Rerun, RunOptions},
    job::{Job, Target},
    model::{Action, Answer, Author, Command, Frame, Query, Status, Summary},
    service::{Endpoint, ReplySender, Request, Service},
    source::Source,
};

/// While a live source is quiet, only the clock moves, so fewer frames are needed.
const QUIET_FRAME_INTERVAL: Duration = Duration::from_secs(1);

/// What to run, and how.
pub(crate) struct RunSetup {
    pub target: Target,
    /// The job, if it has been read already. A live job is read on the run's thread, as that waits for its first rows.
    pub job: Option<Job>,
    pub options: RunOptions,
    pub playback: PlaybackOptions,
    pub folder: Option<StateFolder>,
}

/// Returns at once; the input is read on the run's thread.
pub(crate) fn start_run(setup: RunSetup) -> Result<Service> {
    let config = setup.job.as_ref().map(|job| job.tuning.backend.config.clone()).unwrap_or_default();
    let summary = Summary {
        job: setup.job.as_ref().map_or_else(|| setup.target.stem(), |job| job.name.clone()),
        backend: config.kind,
        flink: config.flink.to_string(),
        projected_by: 1.0,
        ..Summary::default()
    };
    let status = if setup.job.is_some() { Status::Loading(0) } else { Status::Starting };
    let waiting_for = setup.target.is_sql().then(|| "Flink is planning the SQL".into());
    Service::spawn(Frame { status, summary, waiting_for, ..Frame::default() }, |endpoint| {
        let is_stopping = endpoint.is_stopping.clone();
        match Worker::open(setup, endpoint) {
            Ok(mut worker) => worker.run_until_stopped(),
            // Loading was cancelled.
            Err(_) if is_stopping.load(Ordering::Relaxed) => Ok(()),
            Err(error) => Err(error),
        }
    })
}

struct Worker {
    controller: Controller,
    endpoint: Endpoint,
    folder: Option<StateFolder>,
    resumed: Option<String>,
    /// Those that viewers have been shown.
    reading_warnings: Vec<String>,
    background: BackgroundQueries,
    findings: Findings,
    /// When the last frame was published, and how many events the run had by then.
    published_at: Instant,
    published_events: u64,
}

impl Worker {
    fn open(setup: RunSetup, mut endpoint: Endpoint) -> Result<Self> {
        let RunSetup { mut target, job, options, playback, folder } = setup;
        let checkpoint = folder.as_ref().map(StateFolder::read).transpose()?.flatten();
        target.live_sources.is_stopping = endpoint.is_stopping.clone();
        if let Some(checkpoint) = &checkpoint {
            checkpoint.position_sources(&mut target.live_sources);
        }
        let job = Arc::new(job.map_or_else(|| Job::load(&target), Ok)?);
        if job.states.is_empty() {
            return Err(Error::new(
                "This SQL keeps no state, so no TTL applies to it. `shelflife run` gives its results.",
            ));
        } else if job.sql.is_some() && folder.is_some() {
            return Err(Error::at(
                "--state-dir",
                "Flink runs a SQL job from empty state, so it cannot go on after a restart",
            ));
        }
        let inputs = load_inputs(&job, &endpoint)?;
        // A saved run opens where it was saved.
        let seek_target = job.saved_progress().map(|(_, until)| until).filter(|_| checkpoint.is_none());
        let (run, resumed) = match checkpoint {
            Some(checkpoint) => {
                checkpoint.resume(job.clone(), inputs, &options).map(|(run, text)| (run, Some(text)))?
            }
            None => (Rerun::whole(job.clone(), inputs, options.clone()).start()?, None),
        };
        if let Some(text) = &resumed {
            endpoint.notify(text.clone(), false);
        }
        let playback = Playback::new(&playback, &run, seek_target);
        Ok(Self {
            controller: Controller::new(run, options, playback, JobFile::open(job, &mut endpoint)),
            endpoint,
            folder,
            resumed,
            reading_warnings: Vec::new(),
            background: BackgroundQueries::default(),
            findings: Findings::new(),
            published_at: Instant::now(),
            published_events: 0,
        })
    }

    fn run_until_stopped(&mut self) -> Result<()> {
        let mut must_publish = true;
        // Whether the run or its live replay has more events due.
        let mut is_behind = false;
        while self.endpoint.is_running() {
            if must_publish || self.is_frame_due(is_behind) {
                self.publish();
            }
            let old_status = self.controller.playback.status.clone();
            let old_versions = self.controller.run.settings.versions.list.clone();
            let timeout = match old_status {
                _ if is_behind => Duration::ZERO,
                Status::Playing => FRAME_INTERVAL,
                _ if self.controller.is_waiting_for_flink() => FRAME_INTERVAL,
                _ => Duration::MAX,
            };
            must_publish = self.endpoint.next_request(timeout).is_some_and(|request| self.handle(request));
            must_publish |= self.controller.follow_sql_ttls().unwrap_or_else(|error| {
                self.endpoint.notify(error.to_string(), true);
                true
            });
            if old_status != Status::Playing {
                self.controller.playback.reset_wall_clock();
            }
            let was_behind = std::mem::replace(&mut is_behind, self.play());

            let Controller { run, playback, .. } = &self.controller;
            must_publish |= playback.status != old_status || (was_behind && !is_behind && !playback.is_playing());
            let is_retuned = !Arc::ptr_eq(&old_versions, &run.settings.versions.list);
            let has_just_finished = playback.status == Status::Finished && old_status != Status::Finished;
            if is_retuned || has_just_finished || self.folder.as_ref().is_some_and(|folder| folder.is_due(run)) {
                self.write_checkpoint()?;
            }
        }
        self.write_checkpoint()
    }

    /// Gives the live replay and the run a time slice each. Returns true if either has more events due.
    fn play(&mut self) -> bool {
        let Controller { run, playback, comparison, file, .. } = &mut self.controller;
        let is_replay_behind = comparison.advance_live_replay(run.now()).unwrap_or_else(|error| {
            self.endpoint.notify(format!("The replay has failed: {error}"), true);
            false
        });
        let is_behind = playback.play(run, &file.job) || is_replay_behind;
        // A checkpoint does not say which keys it holds.
        let is_thinned = self.folder.is_none() && self.controller.thin();
        if is_thinned {
            let text = "The state has outgrown --memory, so the run is made again on a sample of the keys.";
            self.endpoint.notify(text.into(), false);
        }
        is_behind || is_thinned
    }

    /// Writes to `--state-dir`. A failed run is not written, as it may have stopped in the middle of an event.
    fn write_checkpoint(&mut self) -> Result<()> {
        let Controller { run, playback, file, .. } = &mut self.controller;
        match &mut self.folder {
            Some(folder) if !matches!(playback.status, Status::Failed(_)) => folder.write(run, &file.job.tuning),
            _ => Ok(()),
        }
    }

    /// Carries out a command. Returns true if viewers need a new frame.
    fn handle(&mut self, Request { command, reply }: Request) -> bool {
        let Controller { run, playback, comparison, edits, file, .. } = &mut self.controller;
        let outcome = match command {
            Command::Ask(query) => match self.answer(query, &reply) {
                Ok(()) => return false,
                Err(error) => Err(error),
            },
            Command::Silence(name) => {
                self.findings.silence(name);
                Ok(format!("Silenced {name}, until the engine ends."))
            }
            Command::TogglePause | Command::Step if playback.is_over() => {
                Ok("The run is over. Replay or rewind it to see it again.".into())
            }
            Command::TogglePause => {
                playback.set_playing(!playback.is_playing());
                Ok(String::new())
            }
            Command::Step => {
                playback.step(run, &file.job);
                Ok(String::new())
            }
            Command::SetPace(pace) => {
                playback.set_pace(pace);
                Ok(String::new())
            }
            Command::FastForward => playback.fast_forward(run, &file.job),
            Command::Act(Action::Retune(tuning)) => edits.apply(run, *tuning, Author::Editor),
            Command::Act(action) => run.act(&action, Author::Editor),
            // The change is on disk before `shelflife set` reports it.
            Command::Set { target, settings } => {
                edits.set(run, &target, &settings).and_then(|text| self.write_checkpoint().map(|()| text))
            }
            Command::Rollback(number) => edits.roll_back(run, number),
            Command::Undo => edits.undo(run),
            Command::Save => file.save(&starting_tuning(run, run.tuning()), &mut self.endpoint),
            Command::Pin => Ok(comparison.toggle_pin(run)),
            Command::GenerateRows => self.controller.generate_rows(&self.endpoint),
            Command::Reload => Ok(self.controller.reload(&self.endpoint)),
            Command::Replay(tuning) => self.controller.replay(*tuning),
            Command::Rewind(time) => self.controller.rewind(time),
            Command::Fix => self.controller.toggle_fix(&self.endpoint),
            Command::SaveRun => self.controller.save_run(),
        };
        self.endpoint.respond(&reply, outcome);
        true
    }

    fn answer(&mut self, query: Query, reply: &ReplySender) -> Result<()> {
        let Controller { run, file, .. } = &mut self.controller;
        match query {
            Query::KeyHistory(_) | Query::KeyHistoryIn(..) | Query::Sweep(_) | Query::Advice(_) => {
                self.background.start(query, run, reply)?
            }
            Query::Summary => {
                let mut summary = analysis::summarize(run);
                self.findings.remove_silenced(&mut summary, &file.job);
                _ = reply.send(Answer::Summary(Box::new(summary)));
            }
            query => _ = reply.send(run.answer(&query)?),
        }
        Ok(())
    }

    fn is_frame_due(&self, is_behind: bool) -> bool {
        let Controller { run, playback, .. } = &self.controller;
        let is_quiet = run.inputs.is_live() && run.events() == self.published_events && !is_behind;
        let interval = if is_quiet { QUIET_FRAME_INTERVAL } else { FRAME_INTERVAL };
        (playback.is_playing() || is_behind || self.controller.is_waiting_for_flink())
            && self.published_at.elapsed() >= interval
    }

    /// The workbench lists no warnings, so one about rows that may be lost comes as a notice.
    fn notify_of_reading_warnings(&mut self) {
        let warnings: Vec<String> = self.controller.run.job.sources.iter().flat_map(Source::reading_warnings).collect();
        if let Some(new) = warnings.iter().find(|warning| !self.reading_warnings.contains(warning)) {
            self.endpoint.notify(new.clone(), true);
        }
        self.reading_warnings = warnings;
    }

    fn publish(&mut self) {
        self.notify_of_reading_warnings();
        let is_finished = self.controller.playback.status == Status::Finished;
        self.findings.scan_keys_if_due(&mut self.controller.run, is_finished);
        self.background.prune();
        let mut frame = Frame { resumed: self.resumed.clone(), ..self.controller.frame() };
        let Controller { run, file, .. } = &self.controller;
        self.findings.add_to(&mut frame.summary, run, &file.job);
        frame.checks = analysis::alerts(run, &frame.summary);
        self.endpoint.publish(frame);
        self.published_at = Instant::now();
        self.published_events = run.events();
    }
}
