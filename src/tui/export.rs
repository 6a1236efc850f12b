//! The present settings in Flink's own forms, to be copied.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

use super::{
    App,
    keys::Intent,
    widgets::{popup, wrap},
};
use crate::{
    model::{Dialect, Notice},
    units::Named,
};

#[derive(Clone, Copy, Default)]
pub(super) struct Export {
    form: usize,
    first_line: usize,
}

impl Export {
    pub fn dialect(self) -> Dialect {
        Dialect::NAMES[self.form % Dialect::NAMES.len()].1
    }

    fn text(self, app: &App) -> Option<&str> {
        app.answers.export.as_ref().filter(|(dialect, _)| *dialect == self.dialect()).map(|(_, text)| text.as_str())
    }

    pub fn draw(self, app: &App, area: Rect, buffer: &mut Buffer) {
        let theme = &app.theme;
        let inner = popup(
            theme,
            "Export · shelflife never changes the job itself",
            area,
            (area.width.min(130), area.height),
            buffer,
        );
        let tab = |(name, dialect): &(&str, Dialect)| {
            if *dialect == self.dialect() {
                Span::styled(format!("[{name}]"), theme.selected)
            } else {
                Span::styled(format!(" {name} "), theme.dim)
            }
        };
        let styled = |line: &str| {
            let style =
                if ["//", "#", "--"].iter().any(|mark| line.starts_with(mark)) { theme.warning } else { theme.text };
            wrap(line, inner.width.into()).into_iter().map(move |part| Line::styled(part, style))
        };
        let lines =
            self.text(app).unwrap_or_default().lines().skip(self.first_line).flat_map(styled).take(inner.height.into());
        Paragraph::new(
            [Dialect::NAMES.iter().map(tab).collect(), Line::default()].into_iter().chain(lines).collect::<Vec<_>>(),
        )
        .render(inner, buffer);
    }
}

impl App {
    pub fn steer_export(&mut self, export: Export, intent: Intent) {
        let text = export.text(self).map(str::to_owned);
        self.export = match (intent, super::intents::rows_moved(intent)) {
            (_, Some(rows)) => Some(Export {
                first_line: export
                    .first_line
                    .saturating_add_signed(rows)
                    .min(text.map_or(0, |text| text.lines().count().saturating_sub(5))),
                ..export
            }),
            (Intent::NextState | Intent::CursorRight, _) => Some(Export { form: export.form + 1, first_line: 0 }),
            (Intent::PreviousState | Intent::CursorLeft, _) => {
                Some(Export { form: export.form + Dialect::NAMES.len() - 1, first_line: 0 })
            }
            (Intent::Open, _) => {
                let told = format!(
                    "Sent the {} to the terminal's clipboard. In tmux, that needs set-clipboard on.",
                    export.dialect()
                );
                (self.notice, self.to_copy) =
                    (text.as_ref().map(|_| Notice { number: 0, text: told, is_error: false }), text);
                Some(export)
            }
            (Intent::Back | Intent::Export, _) => None,
            _ => Some(export),
        };
    }
}
