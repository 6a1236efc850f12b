//! What surrounds every view: header, tabs, messages and footer.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span as Text},
    widgets::{Paragraph, Widget, Wrap},
};

use super::{
    App, Theme,
    keys::{self, Intent},
    views::{Opening, View},
    widgets::{clip, wrap},
};
use crate::{
    model::{Frame, Pace, Status},
    units::{Span, counted, short_count},
};

const LEAST_SIZE: (u16, u16) = (80, 24);
const MOST_MESSAGE_LINES: usize = 4;

const ASCII: [(&str, char); 16] = [
    ("█▇▆▅▉▊▋▌▍▎▏", '#'),
    ("▄▃▂▁", '_'),
    ("░", ':'),
    ("▒", '%'),
    ("─╌–−", '-'),
    ("│╎", '|'),
    ("┌┐└┘├┤┬┴┼╭╮╰╯", '+'),
    ("▸▶→", '>'),
    ("◂←", '<'),
    ("↑↗", '^'),
    ("↓↘", 'v'),
    ("·…", '.'),
    ("×✕", 'x'),
    ("‖■", '='),
    ("●◆", '*'),
    ("✓", 'v'),
];

/// Draws a screen, if there is room for one.
pub(super) fn paint(buffer: &mut Buffer, theme: &Theme, draw: impl FnOnce(Rect, &mut Buffer)) {
    let area = buffer.area;
    buffer.set_style(area, theme.text);
    if area.width < LEAST_SIZE.0 || area.height < LEAST_SIZE.1 {
        let text = format!(
            "The terminal is {}x{}, and shelflife needs {}x{}. q quits.",
            area.width, area.height, LEAST_SIZE.0, LEAST_SIZE.1
        );
        return Paragraph::new(text).wrap(Wrap { trim: true }).render(area, buffer);
    }
    draw(area, buffer);
    for cell in buffer.content.iter_mut().filter(|_| theme.is_ascii) {
        let symbol = cell.symbol();
        let is_braille = symbol.starts_with(|c| ('\u{2800}'..='\u{28ff}').contains(&c));
        let plain =
            ASCII.iter().find(|(drawn, _)| !symbol.is_ascii() && drawn.contains(symbol)).map(|(_, plain)| *plain);
        plain.or(is_braille.then_some('.')).into_iter().for_each(|plain| _ = cell.set_char(plain));
    }
}

/// Returns the area that is left for the view.
pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) -> Rect {
    let messages = messages(app, area.width.into());
    let heights = [1, 1, area.height - 3 - messages.len() as u16, messages.len() as u16, 1];
    let [top, tabs, body, below, bottom] = Layout::vertical(heights.map(Constraint::Length)).areas(area);
    draw_header(app, top, buffer);
    tab_line(app, area.width.into()).render(tabs, buffer);
    Paragraph::new(messages).render(below, buffer);
    footer(app, area.width.into()).render(bottom, buffer);
    body
}

fn playback(frame: &Frame) -> String {
    let summary = &frame.summary;
    let (elapsed, whole) = (
        Span::between(summary.start_ms, summary.clock_ms).rough(),
        Span::between(summary.start_ms, frame.end_ms).rough(),
    );
    let pace = match frame.pace {
        Pace::PerSecond(span) => format!("{span}/s"),
        Pace::FlatOut => "flat out".into(),
    };
    let events = format!("{} event{}", short_count(summary.events), if summary.events == 1 { "" } else { "s" });
    match &frame.status {
        Status::Starting | Status::Loading(_) => "loading".into(),
        Status::Playing => format!("▶ {elapsed} of {whole} · {pace} · {events}"),
        Status::Paused => format!("‖ paused {elapsed} of {whole} · {pace} · {events}"),
        Status::Finished => format!("■ finished {whole} · {events}"),
        Status::Failed(_) => format!("✕ failed at {elapsed} · {events}"),
    }
}

fn draw_header(app: &App, area: Rect, buffer: &mut Buffer) {
    let (summary, theme) = (&app.frame.summary, &app.theme);
    let right = Line::styled(
        format!("{} ", playback(&app.frame)),
        if app.frame.status == Status::Playing { theme.text } else { theme.warning },
    );
    let mut room = usize::from(area.width).saturating_sub(right.width() + 2);
    let name = format!(
        "{}{}",
        clip(&summary.job, room.saturating_sub(12).max(8)),
        if app.frame.is_unsaved { "*" } else { "" }
    );
    let mut left = Line::from(Text::styled(format!(" {name}"), theme.title));
    room = room.saturating_sub(left.width() - 1);
    let checkpoint = summary.checkpoint_interval_ms.map(|interval| format!("checkpoint {}", interval.rough()));
    let skipped = (summary.skipped > 0).then(|| format!("{} skipped", short_count(summary.skipped)));
    for fact in
        [summary.backend.to_string(), format!("Flink {}", summary.flink)].into_iter().chain(checkpoint).chain(skipped)
    {
        let Some(rest) = room.checked_sub(fact.len() + 3) else { break };
        left.push_span(Text::styled(format!(" · {fact}"), theme.dim));
        room = rest;
    }
    left.render(area, buffer);
    right.right_aligned().render(area, buffer);
}

fn tab_line(app: &App, width: usize) -> Line<'static> {
    let titles = View::ALL.map(|view| format!("{} {}", view as usize + 1, view.title(&app.frame)));
    let is_roomy = titles.iter().map(|title| title.len() + 2).sum::<usize>() <= width;
    let tabs = View::ALL.iter().zip(titles).flat_map(|(view, title)| {
        let is_shown = *view == app.view;
        let style = if is_shown { app.theme.selected } else { app.theme.dim };
        if is_roomy {
            [Text::styled(format!(" {title} "), style), Text::raw("")]
        } else {
            [Text::styled(title, style), Text::raw(" ")]
        }
    });
    tabs.collect()
}

fn messages(app: &App, width: usize) -> Vec<Line<'static>> {
    let (frame, theme) = (&app.frame, &app.theme);
    let failure =
        if let Status::Failed(error) = &frame.status { Some((format!("✕ {error}"), theme.error)) } else { None };
    let file =
        frame.file_error.as_ref().map(|error| (format!("✕ {error}. Running on the last good settings."), theme.error));
    let notice = app.notice.as_ref().map(|notice| {
        if notice.is_error { (format!("✕ {}", notice.text), theme.error) } else { (notice.text.clone(), theme.good) }
    });
    let lines = |(text, style): (String, Style)| {
        wrap(&text, width - 2).into_iter().map(move |line| Line::styled(format!(" {line}"), style))
    };
    [notice, failure, file].into_iter().flatten().flat_map(lines).take(MOST_MESSAGE_LINES).collect()
}

/// As many hints as fit before the last ones, which are always there.
pub(super) fn hints(
    theme: &Theme,
    width: usize,
    optional: Vec<(String, &str)>,
    last: &[(&str, &str)],
) -> Line<'static> {
    let length = |key: &str, word: &str| key.chars().count() + word.len() + 3;
    let mut room = width + 1 - last.iter().map(|(key, word)| length(key, word)).sum::<usize>();
    let fitting = optional
        .into_iter()
        .filter(|(key, word)| room.checked_sub(length(key, word)).map(|rest| room = rest).is_some());
    let all = fitting.chain(last.iter().map(|(key, word)| ((*key).into(), *word)));
    all.flat_map(|(key, word)| {
        [Text::styled(format!(" {key}"), theme.key), Text::styled(format!(" {word} "), theme.dim)]
    })
    .collect()
}

fn footer(app: &App, width: usize) -> Line<'static> {
    if app.editor.is_some() {
        let optional =
            [("↑↓", "setting"), ("←→", "change"), ("Tab", "state/backend")].map(|(key, word)| (key.into(), word));
        return hints(
            &app.theme,
            width,
            optional.into(),
            &[("Enter", "apply"), ("Ctrl-R", "replay"), ("Esc", "cancel")],
        );
    }
    if app.is_filtering {
        return hints(&app.theme, width, Vec::new(), &[("Enter", "keep the filter"), ("Esc", "clear it")]);
    }
    if app.prompt.is_some() {
        return hints(
            &app.theme,
            width,
            vec![("↑↓".into(), "field"), ("Tab".into(), "next source")],
            &[("Enter", "send"), ("Esc", "cancel")],
        );
    }
    let (frame, is_over) = (&app.frame, !matches!(app.frame.status, Status::Playing | Status::Paused));
    let word = |binding: &keys::Binding| match binding.intent {
        _ if !app.has_run() => None,
        Intent::TogglePause | Intent::Step | Intent::Slower | Intent::Faster if is_over => None,
        Intent::TogglePause if frame.status == Status::Paused => Some("play"),
        Intent::Step if frame.status == Status::Playing => None,
        Intent::Slower | Intent::Faster if frame.status == Status::Paused => None,
        Intent::Replay if is_over => Some("replay"),
        Intent::Undo if !frame.can_undo => None,
        Intent::NextState if frame.summary.states.len() == 1 => None,
        Intent::Back => (app.opened_key.is_some() || app.is_open).then_some("back"),
        Intent::Open | Intent::Measure | Intent::Filter if app.opened_key.is_some() => None,
        Intent::Open => {
            app.view.opening(app).map(|opening| if matches!(opening, Opening::Apply(_)) { "apply" } else { "open" })
        }
        Intent::Measure if app.view == View::Keys => Some("order"),
        Intent::Measure if app.view == View::Tune => Some("budget"),
        _ => binding.footer_word(app.view),
    };
    let optional = keys::bindings().filter_map(|binding| Some((binding.label(false), word(binding)?))).collect();
    hints(&app.theme, width, optional, &[("?", "help"), ("q", "quit")])
}

pub(super) fn draw_loading(app: &App, area: Rect, buffer: &mut Buffer) {
    let text = match app.frame.status {
        Status::Loading(rows @ 1..) => format!("Reading the input: {} so far…", counted(rows, "row")),
        _ => "Reading the input…".into(),
    };
    Line::styled(text, app.theme.dim).centered().render(area.centered_vertically(Constraint::Length(1)), buffer);
}
