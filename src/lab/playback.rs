//! Pacing a run by the wall clock, and stopping it at its captions.

use std::time::{Duration, Instant};

use super::bench::{Bench, FRAME_INTERVAL};
use crate::{
    Result,
    engine::{Progress, Run},
    model::{Action, Author, Pace, Status},
    units::{Millis, Span},
};

/// The longest that a command waits while events are run.
const SLICE: Duration = Duration::from_millis(5);
const EVENTS_PER_LOOK_AT_THE_WALL: u32 = 64;
const PLAY_SECONDS: i64 = 60;
/// A job with a fix is played twice.
const TOUR_SECONDS: i64 = 12;

/// How playback starts.
#[derive(Clone, Default)]
pub(crate) struct Playback {
    pub is_paused: bool,
    /// `None` plays a finite stream in about a minute.
    pub pace: Option<Pace>,
    pub shows_captions: bool,
}

pub(super) fn usual_pace(run: &Run) -> Pace {
    let seconds = if run.job.captions.is_empty() { PLAY_SECONDS } else { TOUR_SECONDS };
    if run.inputs.is_live() {
        Pace::FlatOut
    } else {
        Pace::PerSecond(Span::millis((Span::between(run.now(), run.end()).ms() / seconds).max(1)).rough())
    }
}

/// Runs for one slice. It gives `Event` if there are more to run.
pub(super) fn slice(mut advance: impl FnMut() -> Result<Progress>) -> Result<Progress> {
    let started = Instant::now();
    while started.elapsed() < SLICE {
        for _ in 0..EVENTS_PER_LOOK_AT_THE_WALL {
            if let progress @ (Progress::Waiting | Progress::Finished) = advance()? {
                return Ok(progress);
            }
        }
    }
    Ok(Progress::Event)
}

impl Bench {
    /// The next caption's time and index.
    fn next_caption(&self) -> Option<(Millis, usize)> {
        let captions = self
            .on_file
            .captions
            .iter()
            .enumerate()
            .filter(|(_, caption)| self.shows_captions && caption.is_of_fixed == self.on_file.target.is_fixed);
        let timed = captions
            .map(|(index, caption)| (caption.at.map_or(Millis::MAX, |at| at.on_clock(self.run.inputs.start)), index));
        timed.filter(|next| *next > self.captioned).min()
    }

    /// Those up to this time are not shown.
    pub(super) fn skip_captions(&mut self, until: Millis) {
        (self.captioned, self.caption) = ((until, usize::MAX), None);
    }

    /// True if the run has not caught up with its pace.
    pub(super) fn play(&mut self) -> Result<bool> {
        let started = Instant::now();
        if let Some(place) = self.heading_for {
            let progress = slice(|| self.run.advance_to(place))?;
            if progress != Progress::Event {
                (self.heading_for, self.status) =
                    (None, if progress == Progress::Finished { Status::Finished } else { Status::Paused });
            }
            return Ok(true);
        }
        // An engine that falls behind does not race to make it up.
        let (from, owed) = (self.run.now(), (started - self.played_until).min(FRAME_INTERVAL * 4));
        let gained = if let Pace::PerSecond(span) = self.pace {
            (span.ms() as f64 * owed.as_secs_f64()) as i64
        } else {
            Millis::MAX
        };
        if gained == 0 && owed < FRAME_INTERVAL * 4 {
            return Ok(false);
        }
        let limit = if gained == Millis::MAX { gained } else { from.saturating_add(gained.max(1)) };
        let progress = self.run_until(limit, |run, limit| slice(|| run.advance(limit)))?;
        let done = if progress == Progress::Event {
            Span::between(from, self.run.now()).ms() as f64 / gained.max(1) as f64
        } else {
            1.0
        };
        self.played_until = started - owed.mul_f64(1.0 - done.clamp(0.0, 1.0));
        Ok(progress == Progress::Event)
    }

    fn run_until(&mut self, limit: Millis, run: impl FnOnce(&mut Run, Millis) -> Result<Progress>) -> Result<Progress> {
        let next = self.next_caption();
        let progress = run(&mut self.run, next.map_or(limit, |(time, _)| time.min(limit)))?;
        self.caption = None;
        if let Some(reached) = next.filter(|(time, _)| {
            progress == Progress::Finished || (progress == Progress::Waiting && self.run.now() >= *time)
        }) {
            (self.captioned, self.status) = (reached, Status::Paused);
            self.caption = Some(self.on_file.captions[reached.1].shown(&self.run.summary()));
        }
        if progress == Progress::Finished && self.next_caption().is_none() {
            self.status = Status::Finished;
        }
        Ok(progress)
    }

    /// Runs one event.
    pub(super) fn step(&mut self) {
        if let Err(error) = self.run_until(Millis::MAX, Run::advance) {
            self.status = Status::Failed(error.to_string());
        }
    }

    pub(super) fn fast_forward(&mut self) -> Result<String> {
        let longest = self.run.tuning().states.iter().filter_map(|state| state.ttl_in_effect()).max();
        let span =
            Span::millis((longest.unwrap_or(self.run.inputs.span).ms().min(Span::days(3650).ms()) / 4).max(1)).rough();
        let text =
            (self.status == Status::Finished).then(|| self.run.act(&Action::Idle(span), Author::Editor)).transpose()?;
        self.step();
        Ok(text.unwrap_or_default())
    }
}
