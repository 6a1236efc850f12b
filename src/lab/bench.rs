//! The engine's thread: it paces a run by the wall clock, and publishes frames of it.

use std::{
    sync::{Arc, atomic::Ordering, mpsc::RecvTimeoutError},
    time::{Duration, Instant},
};

use super::{Channels, Playback, errands::Errand, watch::Watcher};
use crate::{
    Result, analysis,
    engine::{Inputs, KeyFacts, Progress, Run, RunOptions},
    job::Job,
    model::{Action, Command, FindingName, Frame, History, Notice, Pace, Query, Status, Summary, Tuning},
    units::{Millis, Span},
};

const FRAME_INTERVAL: Duration = Duration::from_millis(50);
/// The longest that a command waits while events are run.
const SLICE: Duration = Duration::from_millis(5);
const EVENTS_PER_LOOK_AT_THE_WALL: u32 = 64;
/// After a scan of the keys, this many times as long passes before the next.
const RUNNING_PER_SCANNING: u32 = 40;
const DEFAULT_PLAY_SECONDS: i64 = 60;

pub(super) struct Bench {
    pub run: Run,
    pub options: RunOptions,
    pub channels: Channels,
    pub status: Status,
    pace: Pace,
    /// The wall time up to which playback has been run.
    played_until: Instant,
    pub baseline: Option<Arc<History>>,
    /// The settings before each edit.
    pub undo: Vec<Tuning>,
    /// The job as its file last stood. The run's differs from it at most in its tuning.
    pub on_file: Arc<Job>,
    pub file_error: Option<String>,
    pub watcher: Option<Watcher>,
    notice: Option<Notice>,
    sweep: Option<Errand>,
    explanation: Option<Errand>,
    silenced: Vec<FindingName>,
    /// The last scan of the keys, for findings, and when the next may be made while the run plays.
    facts: (Vec<KeyFacts>, Instant),
}

pub(super) fn loading_frame(job: &Job, rows: u64) -> Frame {
    let config = &job.tuning.backend.config;
    let summary =
        Summary { job: job.name.clone(), backend: config.kind, flink: config.flink.to_string(), ..Summary::default() };
    Frame { status: Status::Loading(rows), summary, ..Frame::default() }
}

impl Channels {
    pub(super) fn load(&self, job: &Job) -> Result<Arc<Inputs>> {
        let mut shown = Instant::now();
        let inputs = Inputs::load(job, &mut |rows| {
            if shown.elapsed() >= FRAME_INTERVAL {
                shown = Instant::now();
                self.frames.send_replace(Arc::new(loading_frame(job, rows)));
            }
            !self.is_stopping.load(Ordering::Relaxed)
        });
        inputs.map(Arc::new)
    }
}

pub(super) fn serve(job: Job, options: RunOptions, playback: Playback, channels: Channels) {
    let job = Arc::new(job);
    let run = match channels.load(&job).and_then(|inputs| Run::start(job.clone(), inputs, job.tuning.clone(), &options))
    {
        Ok(run) => run,
        Err(error) => {
            channels
                .frames
                .send_replace(Arc::new(Frame { status: Status::Failed(error.to_string()), ..loading_frame(&job, 0) }));
            return;
        }
    };
    let minute = Span::millis((Span::between(run.now(), run.end()).ms() / DEFAULT_PLAY_SECONDS).max(1));
    let mut bench = Bench {
        run,
        options,
        channels,
        status: if playback.is_paused { Status::Paused } else { Status::Playing },
        pace: playback.pace.unwrap_or(Pace::PerSecond(minute.rough())),
        played_until: Instant::now(),
        baseline: None,
        undo: Vec::new(),
        on_file: job,
        file_error: None,
        watcher: None,
        notice: None,
        sweep: None,
        explanation: None,
        silenced: Vec::new(),
        facts: (Vec::new(), Instant::now()),
    };
    bench.watch_file();
    bench.work();
}

impl Bench {
    fn work(&mut self) {
        let (mut published, mut has_news, mut is_behind) = (None::<Instant>, true, false);
        while !self.channels.is_stopping.load(Ordering::Relaxed) {
            let is_playing = self.status == Status::Playing;
            if has_news || (is_playing && published.is_none_or(|at| at.elapsed() >= FRAME_INTERVAL)) {
                self.publish();
                published = Some(Instant::now());
            }
            let wait = match (is_playing, is_behind) {
                (true, true) => Duration::ZERO,
                (true, false) => FRAME_INTERVAL,
                (false, _) => Duration::MAX,
            };
            has_news = match self.channels.commands.recv_timeout(wait) {
                Ok(Some(command)) => self.obey(command),
                Err(RecvTimeoutError::Timeout) => false,
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return,
            };
            if !is_playing {
                self.played_until = Instant::now();
            }
            if self.status == Status::Playing {
                is_behind = self.play();
                has_news |= self.status != Status::Playing;
            }
        }
    }

    /// Runs for one slice. True if the run has not caught up with its pace.
    fn play(&mut self) -> bool {
        let started = Instant::now();
        let (limit, gained) = match self.pace {
            Pace::FlatOut => (Millis::MAX, 1),
            Pace::PerSecond(span) => {
                // An engine that falls behind does not race to make it up.
                let elapsed = (started - self.played_until).min(FRAME_INTERVAL * 4);
                let gained = (span.ms() as f64 * elapsed.as_secs_f64()) as i64;
                (self.run.now().saturating_add(gained), gained)
            }
        };
        if gained == 0 && started - self.played_until < FRAME_INTERVAL * 4 {
            return false;
        }
        let (from, limit) = (self.run.now(), limit.max(self.run.now().saturating_add(1)));
        while started.elapsed() < SLICE {
            for _ in 0..EVENTS_PER_LOOK_AT_THE_WALL {
                if self.step(limit) != Some(Progress::Event) {
                    self.played_until = started;
                    return false;
                }
            }
        }
        let done = Span::between(from, self.run.now()).ms() as f64 / Span::between(from, limit).ms() as f64;
        self.played_until =
            started - (started - self.played_until).min(FRAME_INTERVAL * 4).mul_f64(1.0 - done.clamp(0.0, 1.0));
        true
    }

    fn step(&mut self, limit: Millis) -> Option<Progress> {
        let progress = self.run.step(limit);
        match &progress {
            Ok(Progress::Finished) => self.status = Status::Finished,
            Err(error) => self.status = Status::Failed(error.to_string()),
            Ok(_) => {}
        }
        progress.ok()
    }

    /// True if the frame has changed.
    fn obey(&mut self, command: Command) -> bool {
        let is_running = matches!(self.status, Status::Playing | Status::Paused);
        let outcome = match command {
            Command::Ask(query) => match self.answer(query) {
                Ok(()) => return false,
                Err(error) => Err(error),
            },
            Command::Silence(name) => {
                self.silenced.push(name);
                Ok(Some(format!("Silenced {name}, until you quit.")))
            }
            Command::TogglePause | Command::Step if !is_running => Ok(Some("The run is over. r replays it.".into())),
            Command::TogglePause => {
                self.status = if self.status == Status::Playing { Status::Paused } else { Status::Playing };
                Ok(None)
            }
            Command::Step => {
                self.status = Status::Paused;
                self.step(Millis::MAX);
                Ok(None)
            }
            Command::SetPace(pace) => {
                self.pace = pace;
                Ok(None)
            }
            Command::FastForward => self.fast_forward(),
            Command::Act(Action::Retune(tuning)) => self.apply(*tuning).map(Some),
            Command::Act(action) => self.run.act(&action).map(Some),
            Command::Replay(tuning) => self.replay(*tuning).map(Some),
            Command::Undo => self.undo().map(Some),
            Command::Save => self.save().map(Some),
            Command::Reload => Ok(self.reload()),
        };
        match outcome {
            Ok(text) => text.into_iter().for_each(|text| self.notify(text, false)),
            Err(error) => self.notify(error.to_string(), true),
        }
        true
    }

    /// A new errand takes the place of the last of its kind.
    fn answer(&mut self, query: Query) -> Result<()> {
        let answers = self.channels.answers.clone();
        match query {
            Query::Life(key) => {
                self.explanation = Some(Errand::explain(self.run.recipe(), key, answers).map_err(crate::Error::new)?)
            }
            Query::Sweep(request) => {
                let tuning = self.starting_tuning(self.run.tuning());
                self.sweep =
                    Some(Errand::sweep(self.run.recipe(), tuning, request, answers).map_err(crate::Error::new)?);
            }
            query => _ = answers.send(self.run.answer(&query)?),
        }
        Ok(())
    }

    fn fast_forward(&mut self) -> Result<Option<String>> {
        if self.status != Status::Finished {
            self.step(Millis::MAX);
            return Ok(None);
        }
        let longest = self.run.tuning().states.iter().filter_map(|state| state.ttl_in_effect()).max();
        let span =
            Span::millis((longest.unwrap_or(self.run.inputs.span).ms().min(Span::days(3650).ms()) / 4).max(1)).rough();
        let text = self.run.act(&Action::Idle(span))?;
        self.step(Millis::MAX);
        Ok(Some(text))
    }

    pub fn notify(&mut self, text: String, is_error: bool) {
        self.notice = Some(Notice { number: self.notice.as_ref().map_or(1, |last| last.number + 1), text, is_error });
    }

    fn publish(&mut self) {
        let started = Instant::now();
        if started >= self.facts.1 || self.facts.0.len() != self.run.job.states.len() || self.status == Status::Finished
        {
            self.facts = (self.run.key_facts(), Instant::now() + started.elapsed() * RUNNING_PER_SCANNING);
        }
        let mut frame = Frame {
            status: self.status.clone(),
            pace: self.pace,
            baseline: self.baseline.clone(),
            can_undo: !self.undo.is_empty(),
            is_unsaved: !self.undo.is_empty() && *self.run.tuning() != self.on_file.file_tuning,
            file_error: self.file_error.clone(),
            notice: self.notice.clone(),
            ..self.run.frame()
        };
        frame.summary.findings = analysis::findings(&self.run, &frame.summary, &self.facts.0);
        frame
            .summary
            .findings
            .retain(|finding| !self.silenced.contains(&finding.name) && !self.on_file.silenced.contains(&finding.name));
        self.channels.frames.send_replace(Arc::new(frame));
    }
}
