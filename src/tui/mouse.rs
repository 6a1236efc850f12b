//! The mouse. All that it does, a key does too.

use std::ops::Range;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};

use super::{App, keys::Intent, views::View};

#[derive(Clone, Copy)]
pub(super) enum Button {
    Tab(View),
    Hint(Intent),
}

/// The selected row of the last table on the screen, and the rows of its panel.
#[derive(Clone)]
pub(super) struct Marker {
    row: u16,
    rows: Range<u16>,
}

/// What the last drawing put where.
#[derive(Default)]
pub(super) struct Places {
    pub buttons: Vec<(Rect, Button)>,
    pub marker: Option<Marker>,
}

impl Marker {
    pub fn find(buffer: &Buffer) -> Option<Self> {
        let is = |x: u16, y: u16, symbol: &str| buffer.cell((x, y)).is_some_and(|cell| cell.symbol() == symbol);
        let row = (0..buffer.area.height).rfind(|y| is(2, *y, "▸"))?;
        let (top, bottom) = ((0..row).rfind(|y| is(0, *y, "╭"))?, (row..buffer.area.height).find(|y| is(0, *y, "╰"))?);
        Some(Self { row, rows: top + 2..bottom })
    }

    pub fn rows_to(&self, click: Position) -> Option<isize> {
        self.rows.contains(&click.y).then(|| click.y as isize - self.row as isize)
    }
}

impl App {
    pub fn on_scroll(&mut self, rows: isize) {
        if self.editor.is_none() && self.prompt.is_none() && self.palette.is_none() {
            self.follow(if rows < 0 { Intent::Up } else { Intent::Down });
        }
    }

    /// A click on the selected row opens it.
    pub fn on_click(&mut self, at: Position) {
        if self.editor.is_some()
            || self.prompt.is_some()
            || self.palette.is_some()
            || self.export.is_some()
            || self.help.take().is_some()
        {
            return;
        }
        let places = self.places.take();
        match (
            places.buttons.iter().find(|(area, _)| area.contains(at)),
            places.marker.and_then(|marker| marker.rows_to(at)),
        ) {
            (Some((_, Button::Tab(view))), _) => self.switch_to(*view),
            (Some((_, Button::Hint(intent))), _) => self.follow(*intent),
            (None, Some(0)) => self.follow(Intent::Open),
            (None, Some(rows)) if self.has_run() => self.move_by(rows),
            _ => {}
        }
    }
}
