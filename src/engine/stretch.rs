//! Many events in one go. Between two things that are due, a job of one source and one operator
//! needs none of the questions that [`Run::step`] asks before each event.

use super::{Progress, Run, memory::EVENTS_PER_CHECK, stage::Step};
use crate::{Result, operator::Input, units::Millis};

impl Run {
    /// The same as calling [`Self::advance`] so many times, or until it gives no event.
    pub fn advance_by(&mut self, events: u64, limit: Millis) -> Result<Progress> {
        let last = self.taken + events;
        let has_stretches = matches!(&self.stages[..], [only] if only.is_keyed_ahead == [true]);
        while self.taken < last {
            if has_stretches && self.to_redo.is_empty() {
                self.stretch(last - 1, limit)?;
            }
            match self.advance(limit)? {
                Progress::Event => {}
                other => return Ok(other),
            }
        }
        Ok(Progress::Event)
    }

    /// Runs events until `last` are taken, or until anything else might be due.
    fn stretch(&mut self, last: u64, limit: Millis) -> Result<()> {
        let last = last.min((self.taken + 1).next_multiple_of(EVENTS_PER_CHECK) - 1);
        let due = [self.checkpoints.next_due(), self.schedule.front().map(|(time, _)| *time)];
        let due = due.into_iter().flatten().fold(self.recorder.next_sample.min(limit.saturating_add(1)), Millis::min);
        while self.taken < last
            && !self.stages[0].has_timers()
            && let Some(time) = self.arrivals.peek_keyed().map(|time| time.max(self.now)).filter(|time| *time < due)
        {
            self.now = time;
            let latest = self.take_next(0)?;
            let (stage, event) = (&mut self.stages[0], &latest.record.event);
            let step = &mut Step { job: &self.job, now: time, sink: &mut self.sink };
            stage.begin_step();
            if let Some(key) = latest.key() {
                stage.take_keyed(step, Input(0), event, key)?;
            }
            self.arrivals.pass(0, event.time);
            stage.end_step(step, self.arrivals.watermark(&[0]))?;
            (self.events, self.latest) = (self.events + 1, Some(latest));
            self.collect_disk_events();
        }
        Ok(())
    }
}
