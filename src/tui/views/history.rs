//! History: each version of the settings, and what going back to one cannot undo.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::{Paragraph, Widget},
};

use super::elapsed;
use crate::{
    model::{Author, Version},
    tui::{
        App,
        keys::Intent,
        widgets::{Column, Table, panel, paragraphs},
    },
    units::{counted, date_time},
};

const COLUMNS: [Column; 5] = [
    Column::number("version", 0),
    Column::number("at", 0),
    Column::words("time (UTC)", 1),
    Column::words("by", 0),
    Column::words("change", 0).flexible(30),
];

/// The newest is listed first.
pub(super) fn selected(app: &App) -> Option<&Version> {
    app.frame.versions.iter().rev().nth(app.row()?)
}

fn change(version: &Version) -> String {
    if version.changes.is_empty() {
        if version.origin == Author::Start { "the job's own settings" } else { "the same settings" }.into()
    } else {
        version.changes.clone()
    }
}

fn consequences(app: &App, version: &Version) -> String {
    let later = || app.frame.versions.iter().filter(|later| later.number > version.number);
    let Some(next) = later().next() else { return "These are the settings now.".into() };
    // A replay starts its counts again.
    let since = later().rfind(|later| later.origin == Author::Replay).unwrap_or(next);
    let (lost, wrong) = app.frame.summary.losses();
    format!(
        "{} rolls back to these settings, as one more redeploy. It cannot bring back the {} removed since, nor take back the {} given since. Expired entries that are still stored revive under a longer TTL.",
        app.keys.label(Intent::Open),
        counted(lost.saturating_sub(since.lost_entries), "expired entry"),
        counted(wrong.saturating_sub(since.wrong), "wrong result")
    )
}

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, Some(version)) = (&app.theme, selected(app)) else { return };
    let lines = paragraphs(
        [(change(version), theme.mark), (consequences(app, version), theme.text)],
        area.width.saturating_sub(4),
    );
    let [top, bottom] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length((lines.len().max(4) as u16 + 2).min(area.height / 2)),
    ])
    .areas(area);
    let row = |version: &Version| {
        [
            version.number.to_string(),
            elapsed(app, version.time_ms),
            date_time(version.time_ms),
            version.origin.to_string(),
            change(version),
        ]
        .map(Line::raw)
        .into()
    };
    Table { columns: &COLUMNS, rows: app.frame.versions.iter().rev().map(row).collect(), selected: app.row() }.draw(
        theme,
        panel(theme, "Versions of the settings", top, buffer),
        buffer,
    );
    Paragraph::new(lines).render(panel(theme, &format!("Version {}", version.number), bottom, buffer), buffer);
}
