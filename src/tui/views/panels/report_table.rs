//! A table whose titles and cells are those of a text report.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use crate::tui::{
    theme::Theme,
    widgets::{Column, Table},
};

/// The first `text_columns` hold text, and the rest numbers. Where room is short, the last columns go first.
pub(in crate::tui::views) fn draw_report_table(
    theme: &Theme,
    titles: &[&'static str],
    text_columns: usize,
    rows: Vec<Vec<String>>,
    selected: usize,
    area: Rect,
    buffer: &mut Buffer,
) {
    let column = |(index, title): (usize, &&'static str)| match index {
        0 => Column::words(title, 0).flexible(18),
        _ if index < text_columns => Column::words(title, if *title == "kind" { 5 } else { 0 }),
        _ if ["size", "dropped", "grown"].contains(title) => Column::number(title, 1),
        _ if ["share", "expired", "a day"].contains(title) => Column::number(title, 2),
        _ => Column::number(title, index as u8),
    };
    let columns: Vec<Column> = titles.iter().enumerate().map(column).collect();
    let rows = rows.into_iter().map(|row| row.into_iter().map(Line::raw).collect()).collect();
    Table { columns: &columns, rows, selected: Some(selected) }.draw(theme, area, buffer);
}
