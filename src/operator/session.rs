//! `session`: a key's events, split wherever `gap` passes without one.
//!
//! It keeps its open sessions in one Value, as a process function would. A timer outlives its key's
//! state, so a TTL under the gap loses a session's start, or all of it.

use super::{Change, Context, Counter, Event, Operator, Setup, TimeDomain, Timer, setup::IgnoredRetractions};
use crate::{
    Result,
    model::Cause,
    state::{ValueState, ValueStateDescriptor},
    units::{Millis, Span},
};

/// First event, last event, and how many. There are several only while the watermark trails.
type Session = (Millis, Millis, i64);

struct Sessions {
    open: ValueState<Vec<Session>>,
    gap: Span,
    too_late: Counter,
    ignored: IgnoredRetractions,
}

pub(super) fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let input = setup.input("source")?;
    let gap = setup.span("gap")?.unwrap_or(Span::minutes(30));
    setup.keyed_results(["first", "last", "events"], Cause::SessionSplit);
    setup.declared.horizon = Some(gap);
    let open = setup.state(ValueStateDescriptor::new("session"));
    Ok(Box::new(Sessions {
        open,
        gap,
        too_late: setup.counter("late_events_dropped"),
        ignored: setup.ignored_retractions(input),
    }))
}

impl Sessions {
    fn timer(&self, (_, last, _): Session) -> Timer {
        Timer::new(TimeDomain::Event, last + self.gap.ms() - 1)
    }
}

impl Operator for Sessions {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        if self.ignored.takes(event, context) {
            return Ok(());
        }
        let mut open = self.open.value(context.state())?.unwrap_or_default();
        let (time, gap) = (event.time(), self.gap.ms());
        let mut merged = (time, time, 1);
        for near in open.extract_if(.., |(first, last, _)| time - *last < gap && *first - time < gap) {
            context.delete_timer(self.timer(near));
            merged = (merged.0.min(near.0), merged.1.max(near.1), merged.2 + near.2);
        }
        if self.timer(merged).time() <= context.watermark() {
            context.count(self.too_late);
            return Ok(());
        }
        context.set_timer(self.timer(merged));
        open.push(merged);
        Ok(self.open.update(context.state(), &open)?)
    }

    fn on_timer(&self, timer: Timer, context: &mut Context) -> Result<()> {
        let mut open = self.open.value(context.state())?.unwrap_or_default();
        let Some(index) = open.iter().position(|session| self.timer(*session) == timer) else { return Ok(()) };
        let (first, last, events) = open.remove(index);
        context.emit_keyed(Change::Insert, [first, last, events].map(Into::into));
        Ok(if open.is_empty() { self.open.clear(context.state()) } else { self.open.update(context.state(), &open) }?)
    }
}
