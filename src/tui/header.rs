//! The top two lines: what is shown and how it stands, and the tabs.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span as Text},
    widgets::Widget,
};

use super::{App, mouse::Button, views::View, widgets::clip};
use crate::{
    model::{Frame, Pace, Status, Subject},
    units::{Size, Span, date_time, short_count},
};

/// Milliseconds would only flicker.
fn to_seconds(span: Span) -> String {
    Span::seconds(span.ms() / 1000).rough().to_string()
}

fn standing(frame: &Frame) -> String {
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
        (Subject::Snapshot(_), _) => format!("as of {}", date_time(summary.clock_ms)),
        (Subject::Cluster(watched), _) => format!("{} · watched for {elapsed}", watched.status),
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

/// The most telling first.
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

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (frame, theme) = (&app.frame, &app.theme);
    let is_halted = matches!(frame.subject, Subject::Run) && frame.status != Status::Playing;
    let right = Line::from(Text::styled(
        format!("{} ", clip(&standing(frame), 66)),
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

/// Where they do not all fit, they scroll to keep the chosen one in sight.
pub(super) fn draw_tabs(app: &App, area: Rect, buffer: &mut Buffer) {
    let (views, findings) = (View::all(&app.frame), app.frame.summary.findings.len());
    let title = |(view, digit): (&View, usize)| {
        format!(
            "{} {}{}",
            digit % 10,
            view.title(),
            if *view == View::Findings && findings > 0 { format!("({findings})") } else { String::new() }
        )
    };
    let mut titles: Vec<String> = views.iter().zip(1..).map(title).collect();
    let gap = u16::from(titles.iter().map(|title| title.len() + 2).sum::<usize>() > area.width.into());
    titles.iter_mut().filter(|_| gap == 0).for_each(|title| *title = format!(" {title} "));
    let chosen = views.iter().position(|view| *view == app.view).unwrap_or(0);
    let in_sight = if views[chosen] == View::Findings || views.len() == chosen + 1 { titles.len() } else { chosen + 1 };
    let fits = |first: &usize| {
        titles[*first..in_sight].iter().map(|title| title.len() as u16 + gap).sum::<u16>() + 2 * gap <= area.width
    };
    let (first, mut x) = ((0..chosen).find(fits).unwrap_or(chosen), area.x);
    if first > 0 {
        x = buffer.set_stringn(x, area.y, "‹ ", 2, app.theme.key).0;
    }
    for (view, title) in views.iter().zip(&titles).skip(first) {
        let place = Rect { x, width: title.len() as u16, ..area };
        if place.right() > area.right() - u16::from(Some(view) != views.last()) {
            return buffer.set_string(area.right() - 1, area.y, "›", app.theme.key);
        }
        buffer.set_string(x, area.y, title, if *view == app.view { app.theme.selected } else { app.theme.dim });
        app.places.borrow_mut().buttons.push((place, Button::Tab(*view)));
        x = place.right() + gap;
    }
}
