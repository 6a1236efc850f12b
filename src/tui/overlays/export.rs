//! The export: the current settings in Flink's own forms, to be copied.

use crossterm::event::KeyEvent;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

use super::overlay::{Outcome, Overlay, OverlayKind};
use crate::{
    model::{Answer, Dialect, Query},
    tui::{
        context::Context,
        input::Intent,
        widgets::{Footer, popup, wrap},
    },
    units::Named,
};

/// Scrolling stops with this many lines still shown.
const LAST_LINES: usize = 5;

pub(in crate::tui) struct Export {
    /// An index into [`Dialect::NAMES`].
    dialect: usize,
    first_line: usize,
}

impl Export {
    pub fn new(cx: &Context) -> Self {
        let sql = Dialect::NAMES.iter().position(|(_, dialect)| *dialect == Dialect::Sql);
        Self { dialect: sql.filter(|_| cx.frame.summary.sql.is_some()).unwrap_or(0), first_line: 0 }
    }

    fn dialect(&self) -> Dialect {
        Dialect::NAMES[self.dialect].1
    }

    fn change_dialect(&mut self, steps: usize) {
        *self = Self { dialect: (self.dialect + steps) % Dialect::NAMES.len(), first_line: 0 };
    }

    fn text<'a>(&self, cx: &'a Context) -> Option<&'a str> {
        cx.answers.find(|answer| match answer {
            Answer::Export(dialect, text) if *dialect == self.dialect() => Some(text.as_str()),
            _ => None,
        })
    }
}

impl Overlay for Export {
    fn kind(&self) -> OverlayKind {
        OverlayKind::Popup
    }

    fn query(&self, _cx: &Context) -> Option<Query> {
        Some(Query::Export(self.dialect()))
    }

    fn footer(&self, cx: &Context) -> Option<Footer> {
        Some(Footer::bound(
            &cx.keys,
            &[(Intent::NextState, "next form"), (Intent::Down, "scroll")],
            &[(Intent::Open, "copy"), (Intent::Back, "close")],
        ))
    }

    fn on_key(&mut self, key: KeyEvent, cx: &Context) -> Outcome {
        match cx.keys.intent(key) {
            Some(Intent::Quit) => return Outcome::PassOn,
            Some(Intent::Back | Intent::Export) => return Outcome::Close,
            Some(Intent::Open) if let Some(text) = self.text(cx) => {
                let dialect = self.dialect();
                let notice =
                    format!("Sent the {dialect} to the terminal's clipboard. In tmux, that needs set-clipboard on.");
                return Outcome::Copy { text: text.into(), notice };
            }
            Some(Intent::NextState | Intent::CursorRight) => self.change_dialect(1),
            Some(Intent::PreviousState | Intent::CursorLeft) => self.change_dialect(Dialect::NAMES.len() - 1),
            Some(intent) if let Some(rows) = intent.rows_moved() => self.scroll(rows, cx),
            _ => {}
        }
        Outcome::Stay
    }

    fn scroll(&mut self, rows: isize, cx: &Context) {
        let last = self.text(cx).map_or(0, |text| text.lines().count().saturating_sub(LAST_LINES));
        self.first_line = self.first_line.saturating_add_signed(rows).min(last);
    }

    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let theme = &cx.theme;
        let title = "Export · shelflife never changes the job itself";
        let inner = popup(theme, title, area, (area.width.min(130), area.height), buffer);
        let tab = |(name, dialect): &(&str, Dialect)| {
            if *dialect == self.dialect() {
                Span::styled(format!("[{name}]"), theme.selected)
            } else {
                Span::styled(format!(" {name} "), theme.dim)
            }
        };
        let styled = |line: &str| {
            let is_comment = ["//", "#", "--"].iter().any(|mark| line.starts_with(mark));
            let style = if is_comment { theme.warning } else { theme.text };
            wrap(line, inner.width.into()).into_iter().map(move |part| Line::styled(part, style))
        };
        let mut lines = vec![Dialect::NAMES.iter().map(tab).collect(), Line::default()];
        let text = self.text(cx).unwrap_or_default();
        lines.extend(text.lines().skip(self.first_line).flat_map(styled).take(inner.height.into()));
        Paragraph::new(lines).render(inner, buffer);
    }
}
