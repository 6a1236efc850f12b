//! What an operator can reach while it is called.

use std::collections::BTreeMap;

use super::{Change, Counter, Event, Input, RankCache, Timer, Timers, Value};
use crate::{
    model::{Cause, Fields},
    state::{Backend, Key, Window},
    units::Millis,
};

/// Only the latest windows' counts are kept.
const WINDOWS_KEPT: usize = 10_000;

/// What an operator's own code has counted.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Counters {
    /// By [`Counter`].
    pub counts: Vec<u64>,
    /// Distinct keys by the start of their window.
    pub windows: BTreeMap<Millis, u64>,
}

/// What an operator can reach during one call: its state, timers, both clocks, and `emit`.
pub struct Context<'a> {
    pub(crate) backend: &'a mut Backend,
    pub(crate) rank_cache: &'a mut RankCache,
    pub(crate) timers: &'a mut Timers,
    pub(crate) counters: &'a mut Counters,
    pub(crate) results: &'a mut Vec<Event>,
    /// Set by an operator that knows why this call's results may be wrong.
    pub(crate) cause: Option<Cause>,
    pub(crate) key: &'a Key,
    pub(crate) input: Input,
    /// The time of the event or timer, which its results inherit.
    pub(crate) time: Millis,
    pub(crate) watermark: Millis,
    /// Flink leaves `-U` out where nothing downstream needs it.
    pub(crate) sends_update_before: bool,
    pub(crate) is_twin: bool,
    /// For a watched key: each timer that this call sets, or with false deletes.
    pub(crate) timer_notes: &'a mut Option<Vec<(Timer, bool)>>,
}

impl Context<'_> {
    /// The backend to pass to the handles from [`Setup::state`](super::Setup::state).
    pub fn state(&mut self) -> &mut Backend {
        self.backend
    }

    /// Which input the event came from.
    pub fn input(&self) -> Input {
        self.input
    }

    /// The fields of the current key, as text.
    pub fn key(&self) -> impl Iterator<Item = Value> + use<> {
        self.key.texts().map(Value::Text).collect::<Fields>().into_iter()
    }

    /// The job's clock, which TTLs follow.
    pub fn processing_time(&self) -> Millis {
        self.backend.now()
    }

    /// No event at or before this time is expected any more.
    pub fn watermark(&self) -> Millis {
        self.watermark
    }

    /// Sets a timer for the current key.
    pub fn set_timer(&mut self, timer: Timer) {
        self.timer_notes.iter_mut().for_each(|notes| notes.push((timer, true)));
        self.timers.set((timer, self.key.clone()));
    }

    /// Deletes a timer of the current key, if it is set.
    pub fn delete_timer(&mut self, timer: Timer) {
        self.timer_notes.iter_mut().for_each(|notes| notes.push((timer, false)));
        self.timers.delete(&(timer, self.key.clone()));
    }

    /// Gives a result, with a field for each of the operator's columns.
    #[inline]
    pub fn emit(&mut self, change: Change, fields: impl IntoIterator<Item = Value>) {
        if change != Change::UpdateBefore || self.sends_update_before {
            let result = self.results.push_mut(Event { time: self.time, change, fields: Fields::new() });
            fields.into_iter().for_each(|field| result.fields.push(field));
        }
    }

    /// Adds one to a count that is reported with the operator.
    pub fn count(&mut self, counter: Counter) {
        self.counters.counts[counter.0] += 1;
    }

    /// Gives a result that starts with the key's fields.
    pub(super) fn emit_keyed(&mut self, change: Change, fields: impl IntoIterator<Item = Value>) {
        self.emit(change, self.key.texts().map(Value::Text).chain(fields));
    }

    /// Gives a key's new result in place of its old one. Either may be absent.
    pub(super) fn emit_revision<F: IntoIterator<Item = Value>>(&mut self, old: Option<F>, new: Option<F>) {
        let (takes_back, puts) = match (&old, &new) {
            (Some(_), Some(_)) => (Change::UpdateBefore, Change::UpdateAfter),
            _ => (Change::Delete, Change::Insert),
        };
        old.into_iter().for_each(|fields| self.emit_keyed(takes_back, fields));
        new.into_iter().for_each(|fields| self.emit_keyed(puts, fields));
    }

    /// Counts a retraction that found its state gone.
    pub(super) fn drop_retraction(&mut self, counter: Counter) {
        self.count(counter);
        self.cause = Some(Cause::RetractionDropped);
    }

    pub(super) fn enter_window(&mut self, window: Window) {
        self.backend.set_namespace(self.key, &window.into());
    }

    pub(super) fn count_in_window(&mut self, start: Millis) {
        *self.counters.windows.entry(start).or_default() += 1;
        if self.counters.windows.len() > WINDOWS_KEPT {
            self.counters.windows.pop_first();
        }
    }
}
