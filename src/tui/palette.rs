//! Any command or view, found by typing part of what it does.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::{buffer::Buffer, layout::Rect, text::Line};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::{
    App,
    keys::bindings,
    mouse::Button,
    views::View,
    widgets::{Column, Table, placeholder, popup},
};

#[derive(Default)]
pub(super) struct Palette {
    typed: Input,
    selected: usize,
}

impl Palette {
    /// Each match with its name, what it does, and its key. Those whose name matches come first.
    fn matches(&self, app: &App) -> Vec<(Button, [String; 3])> {
        let commands = bindings().filter(|binding| binding.intent.applies_to(&app.frame.subject));
        let commands = commands.map(|binding| {
            (
                Button::Hint(binding.intent),
                [
                    binding.intent.to_string(),
                    binding.help.into(),
                    app.keys.labels(binding.intent).next().unwrap_or_default(),
                ],
            )
        });
        let views = View::all(&app.frame).iter().zip(1..).map(|(view, digit)| {
            (Button::Tab(*view), [view.title().to_lowercase(), "show this view".into(), (digit % 10).to_string()])
        });
        let typed = self.typed.value().trim().to_lowercase();
        let fits = |[name, help, _]: &[String; 3]| {
            typed.split_whitespace().all(|word| name.contains(word) || help.to_lowercase().contains(word))
        };
        let mut matches: Vec<_> = commands.chain(views).filter(|(_, texts)| fits(texts)).collect();
        matches.sort_by_key(|(_, [name, ..])| (*name != typed, !name.starts_with(&typed)));
        matches
    }

    pub fn draw(&self, app: &App, area: Rect, buffer: &mut Buffer) {
        let (theme, matches) = (&app.theme, self.matches(app));
        let inner = popup(theme, &format!(": {}_", self.typed.value()), area, (62, 14), buffer);
        if matches.is_empty() {
            return placeholder(theme, "No command has that in it.", inner, buffer);
        }
        let rows = matches
            .into_iter()
            .map(|(_, [name, help, key])| {
                vec![Line::raw(name), Line::styled(help, theme.dim), Line::styled(key, theme.key)]
            })
            .collect();
        Table {
            columns: &[Column::words("command", 0), Column::words("", 0).flexible(10), Column::words("key", 0)],
            rows,
            selected: Some(self.selected),
        }
        .draw(theme, inner, buffer);
    }
}

impl App {
    pub fn type_in_palette(&mut self, mut palette: Palette, key: KeyEvent) {
        let matches = palette.matches(self);
        match (key.code, matches.get(palette.selected)) {
            (KeyCode::Enter, Some((Button::Tab(view), _))) => return self.switch_to(*view),
            (KeyCode::Enter, Some((Button::Hint(intent), _))) => return self.follow(*intent),
            (KeyCode::Esc | KeyCode::Enter, _) => return,
            (KeyCode::Up, _) => palette.selected = palette.selected.saturating_sub(1),
            (KeyCode::Down, _) => palette.selected = (palette.selected + 1).min(matches.len().saturating_sub(1)),
            _ => (palette.selected, _) = (0, palette.typed.handle_event(&Event::Key(key))),
        }
        self.palette = Some(palette);
    }
}
