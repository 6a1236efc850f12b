//! Pacing a run by the wall clock, and pausing it at its captions.

use std::time::{Duration, Instant};

use super::captions::Captions;
use crate::{
    Error, Result,
    engine::{Progress, Run},
    job::Job,
    model::{Action, Author, Pace, RunPosition, Status},
    units::{Millis, Span},
};

pub(super) const FRAME_INTERVAL: Duration = Duration::from_millis(50);
/// The longest that a command waits while events are run.
const TIME_SLICE: Duration = Duration::from_millis(5);
/// Few enough that a batch of a slow operator fits in a time slice.
const EVENTS_PER_BATCH: usize = 128;
/// A run that falls further behind its pace than this does not race to make up the rest.
const LONGEST_CATCH_UP: Duration = FRAME_INTERVAL.saturating_mul(4);
/// How long a finite input plays by default.
const PLAY_SECONDS: i64 = 60;
/// The same for a job with captions, which is usually played a second time with its fix.
const TOUR_SECONDS: i64 = 12;

/// How playback starts.
#[derive(Clone, Default)]
pub(crate) struct PlaybackOptions {
    pub is_paused: bool,
    /// `None` plays a finite stream in about a minute.
    pub pace: Option<Pace>,
    pub shows_captions: bool,
}

/// Whether a run is playing, how fast, and up to where.
pub(super) struct Playback {
    pub status: Status,
    pace: Pace,
    /// The wall time up to which the run has kept its pace.
    played_until: Instant,
    /// After a rewind, the run goes at full speed to this position and pauses there.
    seek_target: Option<RunPosition>,
    /// Whether it plays on from that position instead.
    plays_after_seek: bool,
    /// Set when the run fails for lack of memory, to the status that it had.
    before_out_of_memory: Option<Status>,
    pub captions: Captions,
}

fn default_pace(run: &Run) -> Pace {
    let seconds = if run.job.captions.is_empty() { PLAY_SECONDS } else { TOUR_SECONDS };
    if run.inputs.is_live() {
        Pace::FlatOut
    } else {
        Pace::PerSecond(Span::millis((Span::between(run.now(), run.end()).ms() / seconds).max(1)).rough())
    }
}

/// Runs events for one time slice. Returns [`Progress::Event`] if there are more to run.
pub(super) fn run_time_slice(mut advance: impl FnMut(usize) -> Result<Progress>) -> Result<Progress> {
    let started = Instant::now();
    while started.elapsed() < TIME_SLICE {
        if let progress @ (Progress::Waiting | Progress::Finished) = advance(EVENTS_PER_BATCH)? {
            return Ok(progress);
        }
    }
    Ok(Progress::Event)
}

impl Playback {
    pub fn new(options: &PlaybackOptions, run: &Run, seek_target: Option<RunPosition>) -> Self {
        Self {
            status: if options.is_paused && seek_target.is_none() { Status::Paused } else { Status::Playing },
            pace: options.pace.unwrap_or_else(|| default_pace(run)),
            played_until: Instant::now(),
            seek_target,
            plays_after_seek: false,
            before_out_of_memory: None,
            captions: Captions::new(options.shows_captions, seek_target.map_or(run.now() - 1, |target| target.time)),
        }
    }

    pub fn is_playing(&self) -> bool {
        self.status == Status::Playing
    }

    /// Whether the run has finished or failed.
    pub fn is_over(&self) -> bool {
        !matches!(self.status, Status::Playing | Status::Paused)
    }

    pub fn pace(&self) -> Pace {
        if self.seek_target.is_some() { Pace::FlatOut } else { self.pace }
    }

    pub fn set_pace(&mut self, pace: Pace) {
        self.pace = pace;
    }

    /// Plays or pauses, and abandons any seek.
    pub fn set_playing(&mut self, is_playing: bool) {
        self.status = if is_playing { Status::Playing } else { Status::Paused };
        self.seek_target = None;
    }

    /// Runs to this time at full speed, without captions, and pauses there.
    pub fn seek(&mut self, time: Millis) {
        self.status = Status::Playing;
        self.seek_target = Some(RunPosition { taken: u64::MAX, time });
        self.plays_after_seek = false;
        self.captions.skip_until(time);
    }

    /// For a run that starts again in place of one which stood at this time: it goes there at full speed, and on as that would.
    pub fn return_to(&mut self, time: Millis) {
        if self.seek_target.is_none() {
            let time = if self.is_over() { Millis::MAX } else { time };
            (self.seek_target, self.plays_after_seek) =
                (Some(RunPosition { taken: u64::MAX, time }), self.is_playing());
        }
        self.status = Status::Playing;
        self.captions.skip_until(Millis::MAX);
    }

    pub fn fit_pace_to(&mut self, run: &Run) {
        if self.pace != Pace::FlatOut {
            self.pace = default_pace(run);
        }
    }

    /// If the run has just failed for lack of memory, `restart` may replace it, and return where it stood. The new run
    /// goes there at full speed, and on as the old one would have.
    pub fn recover(&mut self, restart: impl FnOnce() -> Option<RunPosition>) -> bool {
        let Some(status) = self.before_out_of_memory.take() else { return false };
        let Some(position) = restart() else { return false };
        if self.seek_target.is_none() {
            (self.seek_target, self.plays_after_seek) = (Some(position), status == Status::Playing);
        }
        self.status = Status::Playing;
        true
    }

    fn fail(&mut self, error: Error) {
        let status = std::mem::replace(&mut self.status, Status::Failed(error.to_string()));
        self.before_out_of_memory = error.is_out_of_memory.then_some(status);
    }

    /// Keeps the run from making up for the time that it spent paused.
    pub fn reset_wall_clock(&mut self) {
        self.played_until = Instant::now();
    }

    /// Runs the events that are due, for at most one time slice. Returns true if more are due.
    ///
    /// Captions are taken from `job`, which is newer than the run's own once the job file has been edited.
    pub fn play(&mut self, run: &mut Run, job: &Job) -> bool {
        let is_behind = match self.seek_target {
            _ if !self.is_playing() => Ok(false),
            Some(target) => self.play_to(run, target).map(|()| true),
            None => self.play_at_pace(run, job),
        };
        is_behind.unwrap_or_else(|error| {
            self.fail(error);
            false
        })
    }

    fn play_to(&mut self, run: &mut Run, target: RunPosition) -> Result<()> {
        let progress = run_time_slice(|events| run.advance_to(target, events))?;
        if progress != Progress::Event {
            self.seek_target = None;
            self.status = match progress {
                Progress::Finished => Status::Finished,
                _ if self.plays_after_seek => Status::Playing,
                _ => Status::Paused,
            };
        }
        Ok(())
    }

    fn play_at_pace(&mut self, run: &mut Run, job: &Job) -> Result<bool> {
        let started = Instant::now();
        let from = run.now();
        let wall_time_due = (started - self.played_until).min(LONGEST_CATCH_UP);
        let virtual_time_due = match self.pace {
            Pace::PerSecond(span) => (span.ms() as f64 * wall_time_due.as_secs_f64()) as i64,
            Pace::FlatOut => Millis::MAX,
        };
        if virtual_time_due == 0 && wall_time_due < LONGEST_CATCH_UP {
            return Ok(false);
        }
        let limit =
            if virtual_time_due == Millis::MAX { Millis::MAX } else { from.saturating_add(virtual_time_due.max(1)) };
        let progress =
            self.run_to_caption(run, job, limit, |run, limit| run_time_slice(|events| run.advance(limit, events)))?;
        let share_done = if progress == Progress::Event {
            Span::between(from, run.now()).ms() as f64 / virtual_time_due.max(1) as f64
        } else {
            1.0
        };
        self.played_until = started - wall_time_due.mul_f64(1.0 - share_done.clamp(0.0, 1.0));
        Ok(progress == Progress::Event)
    }

    /// Calls `advance` with the earlier of `limit` and the next caption's time, and pauses if it reaches that caption.
    fn run_to_caption(
        &mut self,
        run: &mut Run,
        job: &Job,
        limit: Millis,
        advance: impl FnOnce(&mut Run, Millis) -> Result<Progress>,
    ) -> Result<Progress> {
        let next = self.captions.next(job, run);
        let progress = advance(run, next.map_or(limit, |cue| cue.time.min(limit)))?;
        self.captions.shown = None;
        if let Some(cue) = next
            && (progress == Progress::Finished || (progress == Progress::Waiting && run.now() >= cue.time))
        {
            self.status = Status::Paused;
            self.captions.show(cue, job, run);
        }
        if progress == Progress::Finished && self.captions.next(job, run).is_none() {
            self.status = Status::Finished;
        }
        Ok(progress)
    }

    /// Pauses, and runs one event.
    pub fn step(&mut self, run: &mut Run, job: &Job) {
        self.status = Status::Paused;
        self.run_one_event(run, job);
    }

    /// Skips the wait for the next event. After the last event, lets a quarter of the longest TTL pass.
    pub fn fast_forward(&mut self, run: &mut Run, job: &Job) -> Result<String> {
        let mut text = String::new();
        if self.status == Status::Finished {
            let longest = run.tuning().states.iter().filter_map(|state| state.ttl_in_effect()).max();
            let longest = longest.unwrap_or(run.inputs.span).min(Span::days(3650));
            text = run.act(&Action::Idle(Span::millis((longest.ms() / 4).max(1)).rough()), Author::Editor)?;
        }
        self.run_one_event(run, job);
        Ok(text)
    }

    fn run_one_event(&mut self, run: &mut Run, job: &Job) {
        if let Err(error) = self.run_to_caption(run, job, Millis::MAX, |run, limit| run.advance(limit, 1)) {
            self.fail(error);
        }
    }
}
