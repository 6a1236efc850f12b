//! The states of a Flink snapshot, and the selected one's entries by age.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    widgets::{Paragraph, Widget},
};

use super::{draw_cells, series};
use crate::{
    model::{Sample, StatePoint, Subject},
    report::flink::{STATE_COLUMNS, state_cells},
    state::store::Amount,
    tui::{
        App,
        widgets::{Chart, Fold, Look, Unit, panel, paragraphs, placeholder},
    },
    units::Size,
};

pub(super) fn draw_chart(app: &App, in_bytes: bool, area: Rect, buffer: &mut Buffer) {
    let (theme, frame, state) = (&app.theme, &app.frame, &app.frame.summary.states[app.state]);
    let inner = panel(
        theme,
        &format!("{} · {} by their timestamp", state.path(), if in_bytes { "bytes" } else { "entries" }),
        area,
        buffer,
    );
    if !state.takes_ttl {
        return placeholder(theme, "This state has no TTL, so its entries have no timestamps.", inner, buffer);
    }
    let of = |part: fn(&StatePoint) -> Amount| {
        move |sample: &Sample| {
            Some(part(&sample.states[app.state]))
                .map_or(0, |amount| if in_bytes { amount.bytes } else { amount.entries })
        }
    };
    let mut all = vec![series(
        app,
        if state.ttl_ms.is_some() { "kept" } else { "stored" },
        Look::Solid,
        theme.live,
        of(|point| point.live),
    )];
    all.extend(state.ttl_ms.map(|ttl| {
        series(app, &format!("dropped by a TTL of {ttl}"), Look::Shaded, theme.expired, of(|point| point.expired))
    }));
    let (unit, reading) =
        (if in_bytes { Unit::Bytes } else { Unit::Count }, app.window.cursor.map(|cursor| (cursor, true)));
    Chart {
        series: all,
        unit,
        fold: Fold::Rate,
        range: app.window.range(frame),
        origin: (frame.summary.clock_ms, "now"),
        marks: &[],
        least_top: 0.0,
        reading,
    }
    .draw(theme, inner, buffer);
}

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, Subject::Snapshot(found)) = (&app.theme, &app.frame.subject) else { return };
    let others: Vec<String> = found
        .other_states
        .iter()
        .map(|state| format!("{}/{} {}", state.operator, state.name, Size(state.bytes)))
        .collect();
    let others = (!others.is_empty() && area.height > 30)
        .then(|| format!("Timers, and state that is not keyed: {}.", others.join(", ")));
    let notes = paragraphs(
        found.notes.iter().cloned().chain(others).map(|note| (note, theme.dim)),
        area.width.saturating_sub(2),
    );
    let heights = [
        Constraint::Length((found.states.len() as u16 + 3).min(area.height * 2 / 5)),
        Constraint::Fill(1),
        Constraint::Length((notes.len() as u16).min(area.height / 5)),
    ];
    let [list, chart, bottom] = Layout::vertical(heights).areas(area);
    let rows = found.states.iter().map(|state| state_cells(state, found.now_ms)).collect();
    draw_cells(app, &STATE_COLUMNS, 3, rows, app.state, panel(theme, "Keyed state", list, buffer), buffer);
    draw_chart(app, app.measure % 2 == 1, chart, buffer);
    Paragraph::new(notes).render(Rect { x: bottom.x + 1, width: bottom.width.saturating_sub(1), ..bottom }, buffer);
}
