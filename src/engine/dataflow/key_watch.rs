//! What an operator does with one watched key, for that key's history.

use std::collections::VecDeque;

use super::instance::{Call, Instance, Trigger};
use crate::{
    model::{Cause, Event},
    operator::Timer,
    state::{Key, store::WatchedEvent},
    units::Millis,
};

/// A history keeps, for each operator, its first notes, those before the first wrong result, and so many in all.
const FIRST_NOTES: usize = 500;
const NOTES_BEFORE_WRONG: usize = 1_500;
const MOST_NOTES: usize = 8_000;

pub(crate) enum Seen {
    /// On the input with this index.
    Input(usize, Event),
    TimerFired(Timer),
    /// Set, or with false deleted.
    Timer(Timer, bool),
    /// In the operator's state of this index.
    State(usize, WatchedEvent),
    Results(Vec<Event>),
    /// What the twin gave instead, and the cause, unless a lookback accepts the difference.
    Difference(Vec<Event>, Option<Cause>),
}

pub(crate) struct Note {
    /// How many calls the job's operator had had. It orders the twin's notes among the job's.
    call: u64,
    pub time: Millis,
    pub seen: Seen,
}

pub(crate) struct KeyWatch {
    /// It may be just the first fields of the operator's key.
    key: Key,
    /// The calls of the job's operator so far, for any key.
    pub calls: u64,
    pub notes: VecDeque<Note>,
    pub omitted: u64,
    /// Whether the run is of this key alone, so that calls for any other are left out.
    pub is_alone: bool,
}

impl KeyWatch {
    pub fn new(key: Key, is_alone: bool) -> Self {
        Self { key, calls: 0, notes: VecDeque::new(), omitted: 0, is_alone }
    }

    pub fn covers(&self, key: &Key) -> bool {
        key.bytes().starts_with(self.key.bytes())
    }

    pub fn note(&mut self, time: Millis, seen: Seen) {
        self.notes.push_back(Note { call: self.calls, time, seen });
    }

    /// False if the call is to be left out.
    #[inline(never)]
    pub(super) fn begin_call(&mut self, instance: &mut Instance, call: &Call) -> bool {
        self.calls += 1;
        let is_watched = self.covers(call.key.key);
        if is_watched {
            instance.backends[call.subtask].advance_clocks(call.now, call.watermark);
            self.note_state_events(instance);
            instance.timer_notes = Some(Vec::new());
            self.note(
                call.now,
                match call.trigger {
                    Trigger::Event { input, event, .. } => Seen::Input(input.0, event.clone()),
                    Trigger::Timer(timer) => Seen::TimerFired(timer),
                },
            );
        }
        is_watched || !self.is_alone
    }

    #[inline(never)]
    pub(super) fn note_call(&mut self, instance: &mut Instance, key: &Key, now: Millis, results: &[Event]) {
        if self.covers(key) {
            self.note_state_events(instance);
            instance
                .timer_notes
                .take()
                .into_iter()
                .flatten()
                .for_each(|(timer, is_set)| self.note(now, Seen::Timer(timer, is_set)));
            if !results.is_empty() {
                self.note(now, Seen::Results(results.to_vec()));
            }
        }
    }

    fn note_state_events(&mut self, instance: &mut Instance) {
        for backend in &mut instance.backends {
            for (state, store) in backend.stores_mut().iter_mut().enumerate() {
                for event in store.accounting.watch.iter_mut().flat_map(|watch| watch.events.drain(..)) {
                    self.note(event.time, Seen::State(state, event));
                }
            }
        }
    }

    /// Between two batches: takes the twin's notes, and drops what a history has no room for.
    pub fn merge(&mut self, twin: Option<&mut Self>) {
        if let Some(twin) = twin.filter(|twin| !twin.notes.is_empty()) {
            self.notes.append(&mut twin.notes);
            self.notes.make_contiguous().sort_by_key(|note| note.call);
        }
        let first_wrong = self.notes.iter().position(|note| matches!(note.seen, Seen::Difference(_, Some(_))));
        let kept_from = first_wrong.unwrap_or(self.notes.len()).saturating_sub(NOTES_BEFORE_WRONG);
        let between = if kept_from > FIRST_NOTES { self.notes.drain(FIRST_NOTES..kept_from).len() } else { 0 };
        self.omitted += (between + self.notes.drain(self.notes.len().min(MOST_NOTES)..).len()) as u64;
    }

    /// Adds what has happened to the key's state since its last call.
    pub fn finish(&mut self, instance: &mut Instance) {
        self.calls += 1;
        self.note_state_events(instance);
    }
}
