//! The top line: the job's name and facts on the left, and its status on the right.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span as Text},
    widgets::Widget,
};

use crate::{
    model::{Frame, Pace, Status, Subject},
    tui::{context::Context, widgets::clip},
    units::{Size, Span, date_time, short_count},
};

/// Leaves out milliseconds, which would only flicker.
fn to_seconds(span: Span) -> String {
    Span::seconds(span.ms() / 1000).rough().to_string()
}

fn status_text(frame: &Frame) -> String {
    let summary = &frame.summary;
    let [elapsed, whole] =
        [summary.clock_ms, frame.end_ms].map(|time| to_seconds(Span::between(summary.start_ms, time)));
    let pace = match frame.pace {
        Pace::PerSecond(span) => format!("{span}/s"),
        Pace::FlatOut => "flat out".into(),
    };
    let place = frame
        .lag
        .map_or_else(|| format!("{elapsed} of {whole} · {pace}"), |lag| format!("{elapsed} · lag {}", to_seconds(lag)));
    let events = format!("{} event{}", short_count(summary.events), if summary.events == 1 { "" } else { "s" });
    let skipped =
        if summary.skipped > 0 { format!(" · {} skipped", short_count(summary.skipped)) } else { String::new() };
    match (&frame.subject, &frame.status) {
        _ if frame.is_disconnected => format!("✕ disconnected at {elapsed} · {events}"),
        (Subject::Snapshot(_), _) => format!("as of {}", date_time(summary.clock_ms)),
        (Subject::Cluster(watched), _) => format!("{} · watched for {elapsed}", watched.status),
        (_, Status::Starting) if frame.waiting_for.is_some() => "planning".into(),
        (_, Status::Starting | Status::Loading(_)) => frame.status.word().into(),
        (Subject::Program, _) => format!("▶ {elapsed} by its clock"),
        (_, Status::Playing) => {
            format!("▶ {}{place} · {events}{skipped}", if frame.lag.is_some() { "live " } else { "" })
        }
        (_, Status::Paused) => format!("‖ paused {place} · {events}{skipped}"),
        (_, Status::Finished) => format!("■ finished {whole} · {events}{skipped}"),
        (_, Status::Failed(_)) => format!("✕ failed at {elapsed} · {events}"),
    }
}

/// The most important come first, as the last are left out when room is short.
fn facts(frame: &Frame) -> Vec<String> {
    let summary = &frame.summary;
    match &frame.subject {
        Subject::Snapshot(found) => vec!["Flink snapshot".into(), Size(found.size_bytes).to_string()],
        Subject::Cluster(_) => vec![format!("Flink {}", summary.flink), "read only".into()],
        Subject::Program => vec![summary.backend.to_string(), "embedded".into()],
        Subject::Run if summary.states.is_empty() => Vec::new(),
        Subject::Run => {
            let checkpoint = summary.checkpoint_interval_ms.map(|interval| format!("checkpoint {}", interval.rough()));
            let fixed = frame.fix.as_ref().filter(|(_, is_applied)| *is_applied).map(|_| "fixed".into());
            fixed
                .into_iter()
                .chain([summary.backend.to_string(), format!("Flink {}", summary.flink)])
                .chain(checkpoint)
                .collect()
        }
    }
}

pub(in crate::tui) fn draw_header(cx: &Context, area: Rect, buffer: &mut Buffer) {
    let frame = &cx.frame;
    let theme = &cx.theme;
    let is_halted = frame.is_disconnected || (matches!(frame.subject, Subject::Run) && frame.status != Status::Playing);
    let right = Line::from(Text::styled(
        format!("{} ", clip(&status_text(frame), 66)),
        if is_halted { theme.warning } else { theme.text },
    ));
    let mut room = usize::from(area.width).saturating_sub(right.width() + 2);
    let name =
        format!(" {}{}", clip(&frame.summary.job, room.saturating_sub(2)), if frame.is_unsaved { "*" } else { "" });
    let mut left = Line::from(Text::styled(name, theme.title));
    room = room.saturating_sub(left.width() - 1);
    for fact in facts(frame) {
        let Some(rest) = room.checked_sub(fact.len() + 3) else { break };
        left.push_span(Text::styled(format!(" · {}", clip(&fact, room)), theme.dim));
        room = rest;
    }
    left.render(area, buffer);
    right.right_aligned().render(area, buffer);
}
