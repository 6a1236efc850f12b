//! States: a row for each descriptor, and the selected one over time.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
};

use super::{activity, history_chart, series};
use crate::{
    model::{Sample, StatePoint, StateSummary},
    report::text,
    state::store::Amount,
    tui::{
        App,
        keys::Intent,
        widgets::{Column, Fold, Look, Table, Unit, panel},
    },
    units::{Size, short_count},
};

const COLUMNS: [Column; 12] = [
    Column::words("state", 0).flexible(14),
    Column::words("kind", 4),
    Column::words("ttl", 0),
    Column::words("update", 7),
    Column::number("live", 0),
    Column::number("expired", 1),
    Column::number("no TTL", 5),
    Column::number("peak", 6),
    Column::number("live size", 8),
    Column::number("stored", 2),
    Column::words("", 3),
    Column::number("skew", 5),
];

/// Whether the live entries are rising, falling or level over the last tenth of the run so far.
fn trend(app: &App, state: usize) -> &'static str {
    let samples = &app.frame.history.samples;
    let live = |index: usize| samples.get(index).map_or(0.0, |sample| sample.states[state].live.entries as f64);
    match live(samples.len().saturating_sub(1)) / live(samples.len() * 9 / 10).max(1.0) {
        0.0 => "→",
        1.03.. => "↗",
        ..0.97 => "↘",
        _ => "→",
    }
}

fn row<'a>(app: &App, index: usize, state: &StateSummary) -> Vec<Line<'a>> {
    let theme = &app.theme;
    let (has_ttl, about) = (state.ttl_ms.is_some(), app.frame.summary.about());
    let (count, size) = (|count| format!("{about}{}", short_count(count)), |bytes| format!("{about}{}", Size(bytes)));
    vec![
        Line::raw(state.path()),
        Line::styled(text::kind(state), theme.dim),
        Line::raw(text::ttl(state)),
        Line::styled(
            if has_ttl { app.frame.tuning.states[index].update.to_string() } else { String::new() },
            theme.dim,
        ),
        Line::styled(count(state.live_entries), theme.live),
        Line::styled(if has_ttl { count(state.expired_entries) } else { "–".into() }, theme.expired),
        Line::styled(state.twin_entries.map(count).unwrap_or_default(), theme.without_ttl),
        Line::raw(count(state.peak_live_entries)),
        Line::raw(size(state.live_bytes)),
        Line::raw(size(state.stored_bytes)),
        Line::raw(trend(app, index)),
        Line::raw(state.skew().map(|skew| format!("{skew:.2}×")).unwrap_or_default()),
    ]
}

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, states) = (&app.theme, &app.frame.summary.states);
    let listed = (states.len() as u16 + 3).min(area.height / 3 + 1);
    let feed = match area.height - listed {
        ..20 => 0,
        spare => (spare / 4).min(10),
    };
    let [list, middle, bottom] =
        Layout::vertical([Constraint::Length(listed), Constraint::Fill(1), Constraint::Length(feed)]).areas(area);
    let past =
        app.window.cursor.and_then(|cursor| app.frame.history.samples.iter().rfind(|sample| sample.time <= cursor));
    let shown = |(index, state): (usize, &StateSummary)| match past.map(|sample| sample.states[index]) {
        Some(StatePoint { live, expired, twin, stored_bytes }) => {
            let (twin_entries, subtask_stored_bytes) = (state.twin_entries.map(|_| twin.entries), Vec::new());
            let then = StateSummary {
                live_entries: live.entries,
                live_bytes: live.bytes,
                expired_entries: expired.entries,
                stored_bytes,
                twin_entries,
                subtask_stored_bytes,
                ..state.clone()
            };
            // Its settings, peak and trend are known only as they are now.
            let is_recorded = |column: usize| !matches!(column, 2 | 3 | 7 | 10);
            row(app, index, &then)
                .into_iter()
                .enumerate()
                .map(|(column, cell)| if is_recorded(column) { cell } else { Line::default() })
                .collect()
        }
        None => row(app, index, state),
    };
    let rows = states.iter().enumerate().map(shown).collect();
    let title = if let Some(sample) = past {
        let rewind = app.is_of_a_run().then(|| format!(" · {} goes on from here", app.keys.label(Intent::Rewind)));
        format!("States at {}{}", super::elapsed(app, sample.time), rewind.unwrap_or_default())
    } else if states.iter().any(|state| state.ages_by_event_time) {
        format!("States · {}", text::EVENT_TIME_NOTE)
    } else {
        "States".into()
    };
    Table { columns: &COLUMNS, rows, selected: Some(app.state) }.draw(
        theme,
        panel(theme, &title, list, buffer),
        buffer,
    );
    draw_chart(app, app.measure % 3, middle, buffer);
    if feed > 0 {
        activity::draw(app, None, bottom, buffer);
    }
}

/// Measure 0 is entries, 1 their bytes, and 2 what the backend stores.
pub(super) fn draw_chart(app: &App, measure: usize, area: Rect, buffer: &mut Buffer) {
    let (theme, state) = (&app.theme, &app.frame.summary.states[app.state]);
    let inner = panel(
        theme,
        &format!("{} · {}", state.path(), ["entries", "bytes, uncompressed", "stored bytes"][measure]),
        area,
        buffer,
    );
    let of = |part: fn(&StatePoint) -> Amount| {
        move |sample: &Sample| {
            Some(part(&sample.states[app.state]))
                .map_or(0, |amount| if measure == 0 { amount.entries } else { amount.bytes })
        }
    };
    let stored = |sample: &Sample| sample.states[app.state].stored_bytes;
    let chart = if measure == 2 {
        history_chart(
            app,
            vec![series(app, "stored", Look::Solid, theme.live, stored)],
            Unit::Bytes,
            Fold::Latest,
            "",
            stored,
        )
    } else {
        let mut all = vec![
            series(app, "live", Look::Solid, theme.live, of(|point| point.live)),
            series(app, "expired, stored", Look::Shaded, theme.expired, of(|point| point.expired)),
        ];
        all.extend(
            state
                .twin_entries
                .map(|_| series(app, "without TTL", Look::Dotted, theme.without_ttl, of(|point| point.twin))),
        );
        history_chart(
            app,
            all,
            if measure == 0 { Unit::Count } else { Unit::Bytes },
            Fold::Latest,
            "",
            of(|point| point.live),
        )
    };
    chart.draw(theme, inner, buffer);
}
