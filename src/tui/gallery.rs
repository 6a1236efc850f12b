//! The choice of sample jobs, when no target is named.

use crossterm::event::KeyEvent;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::{Paragraph, Widget},
};

use super::{
    Theme, chrome,
    keys::{self, Intent},
    widgets::{Column, Table, panel},
};
use crate::job::{SAMPLES, description};

#[derive(Default)]
pub(super) struct Gallery {
    selected: usize,
}

impl Gallery {
    pub fn is_quit(key: KeyEvent) -> bool {
        keys::is_control(key, 'c') || keys::intent(key) == Some(Intent::Quit)
    }

    /// The sample to open, if the key chose one.
    pub fn on_key(&mut self, key: KeyEvent) -> Option<&'static str> {
        match keys::intent(key)? {
            Intent::Up => self.selected = self.selected.saturating_sub(1),
            Intent::Down => self.selected = (self.selected + 1).min(SAMPLES.len() - 1),
            Intent::Open => return Some(SAMPLES[self.selected].0),
            _ => {}
        }
        None
    }

    pub fn draw(&self, area: Rect, buffer: &mut Buffer, theme: &Theme) {
        let [top, list, bottom] =
            Layout::vertical([Constraint::Length(4), Constraint::Fill(1), Constraint::Length(1)]).areas(area);
        let introduction = vec![
            Line::styled(" shelflife", theme.title),
            Line::raw(" Tune Flink's state TTL on a virtual clock and a real RocksDB. Pick a sample,"),
            Line::raw(" or open your own data: shelflife orders.csv --key customer_id --ttl 30d"),
        ];
        Paragraph::new(introduction).render(top, buffer);
        let rows = SAMPLES.iter().map(|(name, text)| vec![Line::raw(*name), Line::raw(description(text))]).collect();
        let columns = [Column::words("sample", 0), Column::words("shows", 0).flexible(20)];
        Table { columns: &columns, rows, selected: Some(self.selected) }.draw(
            theme,
            panel(theme, "Sample jobs", list, buffer),
            buffer,
        );
        chrome::hints(theme, area.width.into(), vec![("↑↓".into(), "choose")], &[("Enter", "open"), ("q", "quit")])
            .render(bottom, buffer);
    }
}
