//! What surrounds every view: its frame of header, messages and footer.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::Line,
    widgets::{Paragraph, Widget, Wrap},
};

use super::{App, Theme, footer, header, keys::Intent, widgets::wrap};
use crate::{model::Status, units::counted};

const LEAST_SIZE: (u16, u16) = (80, 24);
const MOST_MESSAGE_LINES: usize = 5;

const ASCII: [(&str, char); 16] = [
    ("█▇▆▅▉▊▋▌▍▎▏", '#'),
    ("▄▃▂▁", '_'),
    ("░", ':'),
    ("▒", '%'),
    ("─╌–−", '-'),
    ("│╎┃", '|'),
    ("┌┐└┘├┤┬┴┼╭╮╰╯", '+'),
    ("▸▶→›", '>'),
    ("◂←‹", '<'),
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
    header::draw(app, top, buffer);
    header::draw_tabs(app, tabs, buffer);
    Paragraph::new(messages).render(below, buffer);
    footer::draw(app, bottom, buffer);
    body
}

fn messages(app: &App, width: usize) -> Vec<Line<'static>> {
    let (frame, theme) = (&app.frame, &app.theme);
    let error = |text: &String| (format!("✕ {text}"), theme.error);
    let failure = if let Status::Failed(why) = &frame.status { Some(error(why)) } else { None };
    let file = frame.file_error.as_ref().map(|why| error(&format!("{why}. Running on the last good settings.")));
    let notice = app
        .notice
        .as_ref()
        .map(|notice| if notice.is_error { error(&notice.text) } else { (notice.text.clone(), theme.good) });
    let missed: Vec<_> = frame.checks.iter().filter(|check| !check.passed).collect();
    let alert = missed.first().filter(|_| frame.caption.is_none()).map(|check| {
        let more = if missed.len() > 1 { format!(", and {} more", missed.len() - 1) } else { String::new() };
        (format!("! Alert: expected {}, found {}{more}", check.expectation, check.figure), theme.warning)
    });
    let lines = |mark: &'static str| {
        move |(text, style): (String, Style)| {
            wrap(&text, width - 2 - mark.chars().count())
                .into_iter()
                .map(move |line| Line::styled(format!(" {mark}{line}"), style))
        }
    };
    let fix = frame.fix.as_ref().filter(|(_, is_applied)| !is_applied && frame.status == Status::Finished);
    let fix =
        fix.map(|(note, _)| (format!("{} replays it with the fix: {note}.", app.keys.label(Intent::Fix)), theme.good));
    let caption = frame
        .caption
        .as_ref()
        .filter(|_| app.editor.is_none())
        .map(|caption| [(caption.text.clone(), theme.title)].into_iter().chain(fix));
    let plain =
        [notice, failure, frame.problem.as_ref().map(error), file, alert].into_iter().flatten().flat_map(lines(""));
    plain.chain(caption.into_iter().flatten().flat_map(lines("┃ "))).take(MOST_MESSAGE_LINES).collect()
}

pub(super) fn draw_loading(app: &App, area: Rect, buffer: &mut Buffer) {
    let text = match app.frame.status {
        Status::Starting => "Waiting for the first rows…".into(),
        Status::Loading(rows @ 1..) => format!("Reading the input: {} so far…", counted(rows, "row")),
        _ => "Reading the input…".into(),
    };
    Line::styled(text, app.theme.dim).centered().render(area.centered_vertically(Constraint::Length(1)), buffer);
}
