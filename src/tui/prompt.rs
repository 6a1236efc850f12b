//! Small forms about a source: a generator's rate and keys, or one event typed in.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::{
    App,
    editor::Verdict,
    widgets::{clip, popup, wrap},
};
use crate::model::{Action, Command, Frame};

const WIDTH: u16 = 60;
const ROWS: usize = 10;

pub(super) struct Prompt {
    source: usize,
    is_event: bool,
    /// Each field's name, what it stands at if left empty, and what is typed.
    fields: Vec<(String, String, Input)>,
    selected: usize,
    error: Option<String>,
}

impl Prompt {
    pub fn flow(frame: &Frame) -> Option<Self> {
        Self::open(frame, false, 0)
    }

    pub fn event(frame: &Frame) -> Option<Self> {
        Self::open(frame, true, 0)
    }

    /// For the first source that suits, from this one on.
    fn open(frame: &Frame, is_event: bool, from: usize) -> Option<Self> {
        let count = frame.sources.len();
        (from..from + count).map(|source| source % count).find_map(|source| {
            let info = &frame.sources[source];
            let fields: Vec<(String, String)> = match info.flow {
                _ if is_event => info.columns.iter().map(|name| (name.clone(), String::new())).collect(),
                flow => {
                    flow.map(|(rate, keys)| vec![("rate".into(), rate.to_string()), ("keys".into(), keys.to_string())])?
                }
            };
            let fields: Vec<_> = fields.into_iter().map(|(name, usual)| (name, usual, Input::default())).collect();
            (!fields.is_empty()).then_some(Self { source, is_event, fields, selected: 0, error: None })
        })
    }

    fn action(&self) -> Result<Action, String> {
        let texts: Vec<String> = self.fields.iter().map(|(_, _, input)| input.value().trim().to_owned()).collect();
        if self.is_event {
            return Ok(Action::Inject { source: self.source, fields: texts });
        }
        let given = |index: usize| Some(&texts[index]).filter(|text| !text.is_empty());
        let keys = given(1).map(|text| {
            text.parse().ok().filter(|keys| *keys > 0).ok_or_else(|| format!("\"{text}\" is not a number of keys"))
        });
        Ok(Action::Flow {
            source: self.source,
            rate: given(0).map(|text| text.parse()).transpose()?,
            keys: keys.transpose()?,
        })
    }

    pub fn on_key(&mut self, key: KeyEvent, frame: &Frame) -> Verdict {
        self.error = None;
        match key.code {
            KeyCode::Esc => return Verdict::Cancelled,
            KeyCode::Enter => match self.action() {
                Ok(action) => return Verdict::Done(Command::Act(action)),
                Err(error) => self.error = Some(error),
            },
            KeyCode::Up => self.selected = self.selected.saturating_sub(1),
            KeyCode::Down => self.selected = (self.selected + 1).min(self.fields.len() - 1),
            KeyCode::Tab => Self::open(frame, self.is_event, self.source + 1).into_iter().for_each(|next| *self = next),
            _ => _ = self.fields[self.selected].2.handle_event(&Event::Key(key)),
        }
        Verdict::Editing
    }

    pub fn draw(&self, app: &App, area: Rect, buffer: &mut Buffer) {
        let theme = &app.theme;
        let name = app.frame.sources.get(self.source).map_or("", |source| &source.name);
        let title = if self.is_event { format!("One event into {name}, now") } else { format!("The flow of {name}") };
        let field = |(index, (name, usual, input)): (usize, &(String, String, Input))| {
            let is_selected = index == self.selected;
            let typed = format!("{}{}", clip(input.value(), 34), if is_selected { "_" } else { "" });
            let usual =
                if input.value().is_empty() && !usual.is_empty() { format!(" now {usual}") } else { String::new() };
            Line::from(vec![
                Span::raw(format!("{:<18} ", clip(name, 18))),
                Span::styled(typed, if is_selected { theme.selected } else { theme.text }),
                Span::styled(usual, theme.dim),
            ])
        };
        let fields =
            self.fields.iter().enumerate().skip((self.selected + 1).saturating_sub(ROWS)).take(ROWS).map(field);
        let error = self
            .error
            .iter()
            .flat_map(|error| wrap(&format!("✕ {error}"), usize::from(WIDTH) - 4))
            .map(|line| Line::styled(line, theme.error));
        let lines: Vec<Line> = fields.chain(error).collect();
        let inner = popup(theme, &title, area, (WIDTH, lines.len() as u16 + 2), buffer);
        Paragraph::new(lines).render(inner, buffer);
    }
}
