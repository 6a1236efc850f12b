//! The lines between the view and the footer: notices, errors, alerts and captions.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::Style,
    text::Line,
    widgets::Widget,
};

use crate::{
    model::{Notice, Status},
    report::sql,
    tui::{context::Context, input::Intent, widgets::wrap},
    units::counted,
};

const MOST_LINES: usize = 5;
const CAPTION_MARK: &str = "┃ ";

pub(in crate::tui) fn messages(
    notice: Option<&Notice>,
    shows_caption: bool,
    width: u16,
    cx: &Context,
) -> Vec<Line<'static>> {
    let frame = &cx.frame;
    let theme = &cx.theme;
    let mut lines = Vec::new();
    let mut add = |mark: &str, text: &str, style: Style| {
        let wrapped = wrap(text, usize::from(width) - 2 - mark.chars().count());
        lines.extend(wrapped.into_iter().map(|line| Line::styled(format!(" {mark}{line}"), style)));
    };
    match notice {
        Some(Notice { text, is_error: true, .. }) => add("", &format!("✕ {text}"), theme.error),
        Some(Notice { text, .. }) => add("", text, theme.good),
        None => {}
    }
    // An edit changes nothing that has happened already.
    let is_edited_at_end =
        frame.versions.last().is_some_and(|last| last.time_ms == frame.summary.clock_ms && last.number > 1);
    if is_edited_at_end
        && frame.status == Status::Finished
        && frame.summary.sql.is_none()
        && notice.is_none_or(|notice| !notice.is_error)
    {
        add(
            "",
            &format!("The run is over, so {} replays it under the new settings.", cx.keys.label(Intent::Replay)),
            theme.warning,
        );
    }
    if let Status::Failed(why) = &frame.status {
        add("", &format!("✕ {why}"), theme.error);
    }
    if let Some(work) = frame.waiting_for.as_ref().filter(|_| cx.is_loaded()) {
        add("", &format!("… {work}"), theme.warning);
    }
    if let Some(failure) = sql::failure(&frame.summary).filter(|_| frame.caption.is_none()) {
        add("", &format!("✕ {failure}"), theme.error);
    }
    if let Some(problem) = &frame.problem {
        add("", &format!("✕ {problem}"), theme.error);
    }
    if let Some(why) = &frame.file_error {
        add("", &format!("✕ {why}. Running on the last good settings."), theme.error);
    }
    let failed: Vec<_> = frame.checks.iter().filter(|check| !check.passed).collect();
    if let Some(check) = failed.first().filter(|_| frame.caption.is_none()) {
        let more = if failed.len() > 1 { format!(", and {} more", failed.len() - 1) } else { String::new() };
        add("", &format!("! Alert: expected {}, found {}{more}", check.expectation, check.figure), theme.warning);
    }
    if let Some(caption) = frame.caption.as_ref().filter(|_| shows_caption) {
        add(CAPTION_MARK, &caption.text, theme.title);
        if let (Some((note, false)), Status::Finished) = (&frame.fix, &frame.status) {
            add(CAPTION_MARK, &format!("{} replays it with the fix: {note}.", cx.keys.label(Intent::Fix)), theme.good);
        }
    }
    lines.truncate(MOST_LINES);
    lines
}

/// Stands in for the view until the input is read.
pub(in crate::tui) fn draw_loading(cx: &Context, area: Rect, buffer: &mut Buffer) {
    let text = match cx.frame.status {
        Status::Failed(_) => String::new(),
        Status::Loading(rows @ 1..) if let Some(work) = &cx.frame.waiting_for => {
            format!("{work}: {} so far…", counted(rows, "row"))
        }
        _ if let Some(work) = &cx.frame.waiting_for => format!("{work}…"),
        Status::Starting => "Waiting for the first rows…".into(),
        Status::Loading(rows @ 1..) => format!("Reading the input: {} so far…", counted(rows, "row")),
        _ => "Reading the input…".into(),
    };
    Line::styled(text, cx.theme.dim).centered().render(area.centered_vertically(Constraint::Length(1)), buffer);
}
