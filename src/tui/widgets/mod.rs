//! The parts that views are made of.

mod chart;
mod table;
mod text;
mod time_window;

pub(super) use crate::units::Unit;
pub(super) use chart::{Chart, Fold, Look, Series};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::Style,
    text::{Line, Span},
    widgets::{Block, BorderType, Clear, Padding, Paragraph, Widget},
};
pub(super) use table::{Column, Table};
pub(super) use text::{clip, wrap};
pub(super) use time_window::TimeWindow;

use super::Theme;

/// Draws a titled box, and returns its inside.
pub(super) fn panel(theme: &Theme, title: &str, area: Rect, buffer: &mut Buffer) -> Rect {
    let title = Span::styled(format!(" {} ", clip(title, usize::from(area.width).saturating_sub(4))), theme.title);
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(theme.border)
        .title(title)
        .padding(Padding::horizontal(1));
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

/// The same, over the middle of what is there.
pub(super) fn popup(theme: &Theme, title: &str, area: Rect, (width, height): (u16, u16), buffer: &mut Buffer) -> Rect {
    let area = area.centered(Constraint::Length(width), Constraint::Length(height));
    Clear.render(area, buffer);
    buffer.set_style(area, theme.text);
    panel(theme, title, area, buffer)
}

/// Texts, each wrapped on lines of its own.
pub(super) fn paragraphs(texts: impl IntoIterator<Item = (String, Style)>, width: u16) -> Vec<Line<'static>> {
    texts
        .into_iter()
        .flat_map(|(text, style)| wrap(&text, width.into()).into_iter().map(move |line| Line::styled(line, style)))
        .collect()
}

/// A popup that is as tall as its text.
pub(super) fn text_popup(theme: &Theme, title: &str, texts: Vec<(String, Style)>, area: Rect, buffer: &mut Buffer) {
    let width = area.width.saturating_sub(4).min(90);
    let lines = paragraphs(texts, width.saturating_sub(4));
    let inner = popup(theme, title, area, (width, lines.len() as u16 + 2), buffer);
    Paragraph::new(lines).render(inner, buffer);
}

/// What a panel says when it has nothing to show.
pub(super) fn placeholder(theme: &Theme, text: &str, area: Rect, buffer: &mut Buffer) {
    let lines = paragraphs([(text.into(), theme.dim)], area.width.min(70));
    let area = area.centered_vertically(Constraint::Length(lines.len() as u16));
    Paragraph::new(lines).centered().render(area, buffer);
}

/// A bar of this width, shared among parts that each have their own character.
pub(super) fn stacked_bar(parts: &[(u64, char, Style)], width: usize) -> Line<'static> {
    let total = parts.iter().map(|(amount, ..)| *amount).sum::<u64>().max(1);
    let (mut sum, mut drawn) = (0, 0);
    let spans = parts.iter().map(|(amount, glyph, style)| {
        sum += amount;
        let end = (sum as f64 / total as f64 * width as f64).round() as usize;
        Span::styled(glyph.to_string().repeat(end - std::mem::replace(&mut drawn, end)), *style)
    });
    spans.collect()
}

/// Items side by side, on as many lines as they need.
pub(super) fn flow(items: impl IntoIterator<Item = Line<'static>>, width: u16) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.width() + 2 + item.width() <= width.into()) {
            Some(line) => line.extend([Span::raw("  ")].into_iter().chain(item.spans)),
            None => lines.push(item),
        }
    }
    lines
}

/// A legend's entry.
pub(super) fn keyed(theme: &Theme, glyph: impl ToString, style: Style, label: &str, value: String) -> Line<'static> {
    Line::from(vec![
        Span::styled(glyph.to_string(), style),
        Span::styled(format!(" {label} "), theme.dim),
        Span::raw(value),
    ])
}
