//! A running Flink job: its checkpoints as a whole and by vertex, and RocksDB's sizes by state.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    widgets::{Paragraph, Widget},
};

use super::draw_cells;
use crate::{
    model::{Part, PartKind, Reading, Subject, Watched},
    report::flink::{PART_COLUMNS, part_cells},
    tui::{
        App,
        widgets::{Chart, Fold, Look, Series, Unit, panel, paragraphs, placeholder},
    },
};

pub(super) fn parts(app: &App) -> &[Part] {
    if let Subject::Cluster(watched) = &app.frame.subject { &watched.parts } else { &[] }
}

fn draw_chart(app: &App, watched: &Watched, part: &Part, area: Rect, buffer: &mut Buffer) {
    let (theme, frame) = (&app.theme, &app.frame);
    let series = |label: &str, look, style, figure: fn(&Reading) -> Option<u64>| Series {
        label: label.into(),
        look,
        style,
        points: part.readings.iter().filter_map(|reading| Some((reading.time_ms, figure(reading)? as f64))).collect(),
    };
    let (title, unit, mut all) = match (part.kind, app.measure.is_multiple_of(2)) {
        (PartKind::State, true) => (
            "size",
            Unit::Bytes,
            vec![
                series("SST files", Look::Solid, theme.live, |reading| reading.full_bytes),
                series("data, expired or not", Look::Dotted, theme.without_ttl, |reading| reading.data_bytes),
            ],
        ),
        (PartKind::State, false) => (
            "keys, as RocksDB estimates them",
            Unit::Count,
            vec![series("keys", Look::Solid, theme.live, |reading| reading.keys)],
        ),
        (_, true) => (
            "checkpoint size",
            Unit::Bytes,
            vec![
                series("uploaded", Look::Solid, theme.live, |reading| reading.uploaded_bytes),
                series("reused", Look::Shaded, theme.without_ttl, |reading| {
                    Some(reading.full_bytes?.saturating_sub(reading.uploaded_bytes?))
                }),
            ],
        ),
        (_, false) => (
            "checkpoint duration in ms",
            Unit::Count,
            vec![series("duration", Look::Solid, theme.live, |reading| Some(reading.duration_ms?.ms().unsigned_abs()))],
        ),
    };
    if part.kind == PartKind::Job && unit == Unit::Bytes && !watched.prediction.is_empty() {
        all.push(Series {
            label: "predicted".into(),
            look: Look::Dashed,
            style: theme.earlier,
            points: watched.prediction.iter().map(|(time, bytes)| (*time, *bytes as f64)).collect(),
        });
    }
    let reading = Some(app.window.cursor.map_or((frame.summary.clock_ms, false), |cursor| (cursor, true)));
    let chart = Chart {
        series: all,
        unit,
        fold: Fold::Latest,
        range: app.window.range(frame),
        origin: (frame.summary.start_ms, "0"),
        marks: &watched.restarts,
        least_top: 0.0,
        reading,
    };
    chart.draw(theme, panel(theme, &format!("{} · {title}", part.name), area, buffer), buffer);
}

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, Subject::Cluster(watched)) = (&app.theme, &app.frame.subject) else { return };
    let Some(selected) = app.row() else {
        return placeholder(theme, &watched.notes.join(" "), panel(theme, "Checkpoints", area, buffer), buffer);
    };
    let notes = paragraphs(watched.notes.iter().map(|note| (format!(" {note}"), theme.dim)), area.width);
    let heights = [
        Constraint::Length((watched.parts.len() as u16 + 3).min(area.height * 2 / 5)),
        Constraint::Fill(1),
        Constraint::Length((notes.len() as u16).min(area.height / 5)),
    ];
    let [list, chart, bottom] = Layout::vertical(heights).areas(area);
    draw_cells(
        app,
        &PART_COLUMNS,
        2,
        watched.parts.iter().map(part_cells).collect(),
        selected,
        panel(theme, "The job, its vertices and its states", list, buffer),
        buffer,
    );
    draw_chart(app, watched, &watched.parts[selected], chart, buffer);
    Paragraph::new(notes).render(bottom, buffer);
}
