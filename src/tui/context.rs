//! What every view and overlay may read.

use std::sync::Arc;

use super::{answers::Answers, input::Keymap, theme::Theme, widgets::TimeWindow};
use crate::{
    model::{Frame, StateSummary, Subject},
    units::{Millis, Span},
};

/// Views and overlays get only a shared reference to it, and return what they want changed.
pub(super) struct Context {
    pub theme: Theme,
    pub keys: Keymap,
    pub frame: Arc<Frame>,
    pub answers: Answers,
    /// The index of the selected state, which stays the same from view to view.
    pub state: usize,
    /// The zoom and cursor, which all charts share.
    pub window: TimeWindow,
}

impl Context {
    pub fn new(theme: Theme, keys: Keymap) -> Self {
        Self {
            theme,
            keys,
            frame: Arc::default(),
            answers: Answers::default(),
            state: 0,
            window: TimeWindow::default(),
        }
    }

    /// False while the input is being read. No view is drawn or asked anything until it is true.
    pub fn is_loaded(&self) -> bool {
        !self.frame.summary.states.is_empty() || matches!(self.frame.subject, Subject::Cluster(_))
    }

    pub fn is_run(&self) -> bool {
        matches!(self.frame.subject, Subject::Run)
    }

    /// What a TTL does to the results that count against it, or to the reads of a call log.
    pub fn word_for_wrong(&self) -> &'static str {
        if self.frame.summary.call_log.is_some() { "missed" } else { "wrong" }
    }

    pub fn is_snapshot(&self) -> bool {
        matches!(self.frame.subject, Subject::Snapshot(_))
    }

    /// Panics for a watched cluster, whose frames have no states.
    pub fn selected_state(&self) -> &StateSummary {
        &self.frame.summary.states[self.state]
    }

    /// The index of the operator that owns the selected state.
    pub fn selected_operator(&self) -> usize {
        let (summary, state) = (&self.frame.summary, self.selected_state());
        // In SQL only sinks have results, so it is the one that the state does most to.
        let sink = summary
            .damage
            .iter()
            .rev()
            .filter(|_| summary.sql.is_some())
            .max_by_key(|damage| damage.blamed.get(&state.path()));
        let first_sink = summary.operators.iter().find(|operator| summary.is_sink(operator)).map(|sink| &sink.uid);
        let uid = sink.map(|sink| &sink.operator).or(first_sink).unwrap_or(&state.operator);
        self.frame.summary.operators.iter().position(|operator| operator.uid == *uid).unwrap_or(0)
    }

    /// A time as the screen shows it: from the start of the run.
    pub fn elapsed(&self, time: Millis) -> String {
        Span::between(self.frame.summary.start_ms, time).rough().to_string()
    }
}
