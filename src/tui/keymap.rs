//! The keys as this user has them: the table's, with their changes.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::keys::{Intent, bindings};
use crate::{
    Result,
    settings::{Node, Section},
    units::{nearest_hint, same_name},
};

/// As a config file spells each, and as the screen does.
const NAMED_KEYS: [(&str, &str, KeyCode); 15] = [
    ("space", "space", KeyCode::Char(' ')),
    ("up", "↑", KeyCode::Up),
    ("down", "↓", KeyCode::Down),
    ("left", "←", KeyCode::Left),
    ("right", "→", KeyCode::Right),
    ("tab", "Tab", KeyCode::Tab),
    ("shift-tab", "S-Tab", KeyCode::BackTab),
    ("page-up", "PgUp", KeyCode::PageUp),
    ("page-down", "PgDn", KeyCode::PageDown),
    ("home", "Home", KeyCode::Home),
    ("end", "End", KeyCode::End),
    ("enter", "Enter", KeyCode::Enter),
    ("esc", "Esc", KeyCode::Esc),
    ("backspace", "Bksp", KeyCode::Backspace),
    ("delete", "Del", KeyCode::Delete),
];

#[derive(Clone, Copy, PartialEq)]
struct Key {
    code: KeyCode,
    has_control: bool,
}

impl Key {
    fn read(node: &Node) -> Result<Self> {
        let text = node.text()?;
        let (has_control, name) =
            text.to_lowercase().strip_prefix("ctrl-").map_or((false, text.to_owned()), |rest| (true, rest.into()));
        let function = name.strip_prefix(['f', 'F']).and_then(|number| number.parse().ok()).map(KeyCode::F);
        let named = NAMED_KEYS.iter().find(|(known, ..)| same_name(known, &name)).map(|(.., code)| *code);
        match name.parse().ok().map(KeyCode::Char).or(named).or(function) {
            Some(KeyCode::Char(digit)) if digit.is_ascii_digit() => {
                Err(node.error("digits choose a view; pick another key"))
            }
            Some(KeyCode::Char('c')) if has_control => Err(node.error("Ctrl-C always quits; pick another key")),
            Some(code) => Ok(Self { code, has_control }),
            None => Err(node.error(format!(
                "\"{text}\" is no key. Write a character, ctrl-x, f1, or a name; {}",
                nearest_hint(text, NAMED_KEYS.map(|(name, ..)| name))
            ))),
        }
    }

    fn label(self) -> String {
        let name = NAMED_KEYS
            .iter()
            .find(|(.., code)| *code == self.code)
            .map_or_else(|| self.code.to_string(), |(_, label, _)| (*label).into());
        if self.has_control { format!("Ctrl-{}", name.to_uppercase()) } else { name }
    }
}

#[derive(Clone)]
pub(super) struct Keymap(Vec<(Intent, Key)>);

impl Default for Keymap {
    fn default() -> Self {
        Self(
            bindings()
                .flat_map(|binding| {
                    binding.keys.iter().map(|code| (binding.intent, Key { code: *code, has_control: false }))
                })
                .collect(),
        )
    }
}

impl Keymap {
    /// `[keys]`: a key, or a list of them, for each command that is changed.
    pub fn read(section: &Section) -> Result<Self> {
        let (mut map, mut changes) = (Self::default(), Vec::new());
        for (name, node) in section.entries() {
            let intent: Intent = name.parse().map_err(|error| node.error(error))?;
            map.0.retain(|(bound, _)| *bound != intent);
            changes.extend(node.items().iter().map(|key| (intent, key)));
        }
        for (intent, node) in changes {
            let key = Key::read(node)?;
            if let Some((other, _)) = map.0.iter().find(|(other, bound)| *bound == key && *other != intent) {
                return Err(node.error(format!(
                    "{} would be both \"{intent}\" and \"{other}\"; give one of them another key",
                    key.label()
                )));
            }
            map.0.push((intent, key));
        }
        Ok(map)
    }

    pub fn intent(&self, event: KeyEvent) -> Option<Intent> {
        let key = Key { code: event.code, has_control: event.modifiers.contains(KeyModifiers::CONTROL) };
        self.0
            .iter()
            .find(|(_, bound)| *bound == key && !event.modifiers.contains(KeyModifiers::ALT))
            .map(|(intent, _)| *intent)
    }

    pub fn labels(&self, intent: Intent) -> impl Iterator<Item = String> {
        self.0.iter().filter(move |(bound, _)| *bound == intent).map(|(_, key)| key.label())
    }

    /// Its first key, or else how to reach it by name.
    pub fn label(&self, intent: Intent) -> String {
        self.labels(intent).next().unwrap_or_else(|| format!(":{intent}"))
    }
}
