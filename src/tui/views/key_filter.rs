//! The text after `/`, by which a view picks keys.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::view::Response;
use crate::tui::{
    input::{Binding, Intent, Section},
    widgets::FixedKeys,
};

pub(super) const FILTER: Binding =
    Binding::of_view(Section::Look, "filter", &[KeyCode::Char('/')], "filter the keys").opening_its_view();

#[derive(Default)]
pub(super) struct KeyFilter {
    input: Input,
    is_typing: bool,
}

impl KeyFilter {
    pub fn text(&self) -> &str {
        self.input.value().trim()
    }

    /// What it adds to a panel's title.
    pub fn title(&self) -> String {
        match (self.is_typing, self.input.value()) {
            (false, "") => String::new(),
            (is_typing, text) => format!(" · /{text}{}", if is_typing { "_" } else { "" }),
        }
    }

    pub fn stop_typing(&mut self) {
        self.is_typing = false;
    }

    pub fn on_intent(&mut self, intent: Intent) -> Response {
        match intent {
            Intent::Back if !self.input.value().is_empty() => self.input.reset(),
            _ if intent == FILTER.intent => self.is_typing = true,
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    pub fn typing_hints(&self) -> Option<FixedKeys> {
        self.is_typing.then_some(&[("Enter", "keep the filter"), ("Esc", "clear it")])
    }

    pub fn on_typed(&mut self, key: KeyEvent) {
        self.is_typing = !matches!(key.code, KeyCode::Esc | KeyCode::Enter | KeyCode::Down);
        if key.code == KeyCode::Esc {
            self.input.reset();
        }
        self.input.handle_event(&Event::Key(key));
    }
}
