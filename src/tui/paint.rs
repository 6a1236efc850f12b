//! What every screen gets: a check of the terminal's size, and the ASCII mode.

use ratatui::{
    buffer::Buffer,
    layout::{Rect, Size},
    widgets::{Paragraph, Widget, Wrap},
};

use super::theme::Theme;

const SMALLEST: Size = Size::new(80, 24);

/// Characters that the workbench draws, and the one that replaces them under `--ascii`.
const ASCII: [(&str, char); 17] = [
    ("█▇▆▅▉▊▋▌▍▎▏", '#'),
    ("▄▃▂▁", '_'),
    ("░", ':'),
    ("▒", '%'),
    ("─╌–−", '-'),
    ("│╎┃", '|'),
    ("┌┐└┘├┤┬┴┼╭╮╰╯", '+'),
    ("▸▶→›≥", '>'),
    ("◂←‹≤", '<'),
    ("↑↗", '^'),
    ("↓↘", 'v'),
    ("·…", '.'),
    ("×✕", 'x'),
    ("‖■", '='),
    ("●◆", '*'),
    ("✓", 'v'),
    ("○", 'o'),
];

/// Draws a screen, if there is room for one.
pub(super) fn paint(buffer: &mut Buffer, theme: &Theme, draw: impl FnOnce(Rect, &mut Buffer)) {
    let area = buffer.area;
    buffer.set_style(area, theme.text);
    if area.width < SMALLEST.width || area.height < SMALLEST.height {
        let text = format!(
            "The terminal is {}x{}, and shelflife needs {}x{}. q quits.",
            area.width, area.height, SMALLEST.width, SMALLEST.height
        );
        return Paragraph::new(text).wrap(Wrap { trim: true }).render(area, buffer);
    }
    draw(area, buffer);
    for cell in buffer.content.iter_mut().filter(|_| theme.is_ascii) {
        let symbol = cell.symbol();
        let is_braille = symbol.starts_with(|c| ('\u{2800}'..='\u{28ff}').contains(&c));
        let plain =
            ASCII.iter().find(|(drawn, _)| !symbol.is_ascii() && drawn.contains(symbol)).map(|(_, plain)| *plain);
        if let Some(plain) = plain.or(is_braille.then_some('.')) {
            cell.set_char(plain);
        }
    }
}
