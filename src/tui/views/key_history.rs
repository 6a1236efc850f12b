//! One key's history: its timeline in one state, and a list of all that happened to it.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span as Text},
    widgets::{Paragraph, Widget},
};

use super::view::{List, Response, View};
use crate::{
    model::{Answer, HistoryKind, KeyHistory, KeyHistoryEntry, Query, StateSummary, WrongResult},
    tui::{
        context::Context,
        input::Intent,
        widgets::{Column, Selection, Table, flow, legend_entry, panel, placeholder},
    },
    units::{Millis, Span},
};

const COLUMNS: [Column; 3] = [Column::number("at", 0), Column::words("what", 0), Column::words("", 0).flexible(20)];

/// Opened from a wrong result or a stored key. It has no tab.
pub(super) struct KeyHistoryView {
    key: String,
    state: usize,
    /// The time of the expiry or the wrong result that it was opened for.
    wrong_at: Option<Millis>,
    /// `None` until it is moved, so that it starts where things went wrong.
    selection: Option<Selection>,
}

impl KeyHistoryView {
    pub fn open(key: &str, state: usize) -> Response {
        Response::Open(Box::new(Self { key: key.into(), state, wrong_at: None, selection: None }))
    }

    /// In the state that is to blame, and for the key that expired there.
    pub fn open_at(result: &WrongResult, cx: &Context) -> Response {
        let summary = &cx.frame.summary;
        let own = summary.states.iter().position(|state| state.operator == summary.operators[result.operator].uid);
        let (key, state) =
            result.expiry.as_ref().map_or((&result.key, own.unwrap_or(cx.state)), |expiry| (&expiry.key, expiry.state));
        let at = result.expiry.as_ref().and_then(|expiry| expiry.at_ms).unwrap_or(result.time);
        Response::Open(Box::new(Self { key: key.clone(), state, wrong_at: Some(at), selection: None }))
    }

    fn state<'a>(&self, cx: &'a Context) -> &'a StateSummary {
        cx.frame.summary.states.get(self.state).unwrap_or(cx.selected_state())
    }

    /// At the expiry before the wrong result that it was opened for, or else before the first. With none, at the end.
    fn selection(&self, entries: &[&KeyHistoryEntry]) -> Selection {
        let first_wrong = entries.iter().position(|entry| entry.what == HistoryKind::Wrong);
        let until = self.wrong_at.or(first_wrong.map(|index| entries[index].time_ms));
        let expiry =
            entries.iter().rposition(|entry| entry.what == HistoryKind::Expired && Some(entry.time_ms) <= until);
        self.selection.unwrap_or(Selection::at(expiry.or(first_wrong).unwrap_or(usize::MAX)))
    }

    fn history<'a>(&self, cx: &'a Context) -> Option<Result<&'a KeyHistory, &'a String>> {
        cx.answers.find(|answer| match answer {
            Answer::KeyHistory(key, history) if *key == self.key => Some(history.as_ref()),
            _ => None,
        })
    }

    /// What happened to the key in the state and its operator.
    fn entries<'a>(&self, cx: &'a Context) -> Vec<&'a KeyHistoryEntry> {
        let state = self.state(cx);
        let all = self.history(cx).into_iter().flatten().flat_map(KeyHistory::merged);
        all.filter(|entry| entry.subject == state.path() || entry.subject == state.operator).collect()
    }
}

/// A row of events over a row of what was stored, from the key's first event to the clock.
fn timeline(
    cx: &Context,
    history: &KeyHistory,
    entries: &[&KeyHistoryEntry],
    selected: usize,
    width: usize,
) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    let start = entries[0].time_ms;
    // The timeline of a removed key ends soon after its last event, or all events would crowd at the left edge.
    let is_gone = entries.iter().rev().find_map(|entry| entry.stored) == Some([0, 0]);
    let last = entries[entries.len() - 1].time_ms;
    let end = if is_gone { history.end_ms.min(last + (last - start) / 10) } else { history.end_ms };
    let column = |time: i64| {
        (((time - start) as f64 / Span::between(start, end).ms().max(1) as f64 * width as f64) as usize).min(width - 1)
    };
    let mut events = vec![(0, Text::raw(" ")); width];
    let mut stored = vec![Text::styled("·", theme.border); width];
    for entry in entries {
        let (rank, glyph, style) = match entry.what {
            HistoryKind::Wrong => (4, "✕", theme.wrong),
            HistoryKind::Written => (3, "●", theme.live),
            HistoryKind::Removed => (2, "×", theme.tombstones),
            HistoryKind::Read | HistoryKind::Refreshed => (1, "◆", theme.without_ttl),
            _ => (0, " ", theme.text),
        };
        let at = column(entry.time_ms);
        if rank > events[at].0 {
            events[at] = (rank, Text::styled(glyph, style));
        }
        match entry.stored {
            Some([1..=u64::MAX, _]) => stored[at..].fill(Text::styled("█", theme.live)),
            Some([0, 1..=u64::MAX]) => stored[at..].fill(Text::styled("░", theme.expired)),
            Some(_) => stored[at + 1..].fill(Text::styled("·", theme.border)),
            None => {}
        }
    }
    let from = cx.elapsed(start);
    let to = cx.elapsed(end);
    let pointer = format!("{:>1$}", "↑", column(entries[selected].time_ms) + 1);
    let mut lines =
        vec![events.into_iter().map(|(_, glyph)| glyph).collect(), stored.into(), Line::styled(pointer, theme.title)];
    lines.insert(0, Line::styled(format!("{from}{to:>0$}", width.saturating_sub(from.len())), theme.dim));
    let legend = [
        ("█", theme.live, "live"),
        ("░", theme.expired, "expired"),
        ("●", theme.live, "written"),
        ("◆", theme.without_ttl, "read"),
        ("×", theme.tombstones, "removed"),
        ("✕", theme.wrong, "wrong"),
    ];
    lines.extend(flow(
        legend.map(|(glyph, style, label)| legend_entry(theme, glyph, style, label, String::new())),
        width as u16,
    ));
    lines
}

impl View for KeyHistoryView {
    fn title(&self) -> &'static str {
        "Key history"
    }

    fn query(&self, cx: &Context) -> Option<Query> {
        let operator =
            cx.frame.summary.operators.iter().position(|operator| operator.uid == self.state(cx).operator)?;
        Some(Query::KeyHistoryIn(operator, self.key.clone()))
    }

    fn on_intent(&mut self, intent: Intent, cx: &Context) -> Response {
        let states = cx.frame.summary.states.len();
        let step = match intent {
            Intent::NextState => 1,
            Intent::PreviousState => states - 1,
            _ => return Response::Ignored,
        };
        (self.state, self.selection) = ((self.state + step) % states, None);
        Response::Handled
    }

    fn list(&mut self, cx: &Context) -> Option<List<'_>> {
        let entries = self.entries(cx);
        let start = self.selection(&entries);
        (!entries.is_empty()).then(|| List { len: entries.len(), selection: self.selection.insert(start) })
    }

    fn draw(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let theme = &cx.theme;
        let entries = self.entries(cx);
        let is_partial = self.history(cx).is_some_and(|history| history.is_ok_and(|history| history.is_partial));
        let partial = if is_partial { " · cleanup is still to be added" } else { "" };
        let inner =
            panel(theme, &format!("The life of {} in {}{partial}", self.key, self.state(cx).path()), area, buffer);
        let (history, selected) = match (self.history(cx), self.selection(&entries).row(entries.len())) {
            (Some(Ok(history)), Some(selected)) => (history, selected),
            (Some(Ok(_)), None) => return placeholder(theme, "This state has never seen that key.", inner, buffer),
            (Some(Err(error)), _) => return placeholder(theme, error, inner, buffer),
            (None, _) => return placeholder(theme, "Running again to watch this key…", inner, buffer),
        };
        let lines = timeline(cx, history, &entries, selected, usize::from(inner.width).max(1));
        let [top, list] =
            Layout::vertical([Constraint::Length(lines.len() as u16 + 1), Constraint::Fill(1)]).areas(inner);
        Paragraph::new(lines).render(top, buffer);
        let row = |entry: &&KeyHistoryEntry| {
            let style = match entry.what {
                HistoryKind::Wrong => theme.wrong,
                HistoryKind::Written | HistoryKind::Revived => theme.live,
                HistoryKind::Expired | HistoryKind::Removed => theme.expired,
                HistoryKind::Input | HistoryKind::Timer => theme.title,
                _ => theme.text,
            };
            vec![
                Line::styled(cx.elapsed(entry.time_ms), theme.dim),
                Line::styled(entry.what.to_string(), style),
                Line::raw(entry.detail.clone()),
            ]
        };
        Table { columns: &COLUMNS, rows: entries.iter().map(row).collect(), selected: Some(selected) }
            .draw(theme, list, buffer);
    }
}
