//! Every key, declared once for dispatch, the footer and the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::views::View;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    TogglePause,
    Step,
    Slower,
    Faster,
    FastForward,
    Replay,
    Edit,
    EditBackend,
    Undo,
    Save,
    SetRate,
    TypeEvent,
    Flush,
    Compact,
    Checkpoint,
    Savepoint,
    Up,
    Down,
    PageUp,
    PageDown,
    NextState,
    PreviousState,
    Open,
    Back,
    CursorLeft,
    CursorRight,
    ZoomIn,
    ZoomOut,
    ZoomReset,
    Measure,
    Filter,
    Silence,
    Help,
    Quit,
}

pub(super) struct Binding {
    pub intent: Intent,
    keys: &'static [KeyCode],
    pub help: &'static str,
    /// Its word in the footer, and the views whose footer has it. None of them means all.
    footer: Option<(&'static str, &'static [View])>,
}

const fn bind(intent: Intent, keys: &'static [KeyCode], help: &'static str) -> Binding {
    Binding { intent, keys, help, footer: None }
}

impl Binding {
    const fn shown(self, word: &'static str, views: &'static [View]) -> Self {
        Self { footer: Some((word, views)), ..self }
    }

    /// The first key, or with `all`, each of them.
    pub fn label(&self, all: bool) -> String {
        let name = |key: &KeyCode| match key {
            KeyCode::Char(' ') => "space".into(),
            KeyCode::Up => "↑".into(),
            KeyCode::Down => "↓".into(),
            KeyCode::Left => "←".into(),
            KeyCode::Right => "→".into(),
            KeyCode::BackTab => "S-Tab".into(),
            KeyCode::PageUp => "PgUp".into(),
            KeyCode::PageDown => "PgDn".into(),
            other => other.to_string(),
        };
        self.keys.iter().take(if all { usize::MAX } else { 1 }).map(name).collect::<Vec<String>>().join(" ")
    }

    pub fn footer_word(&self, view: View) -> Option<&'static str> {
        self.footer.filter(|(_, views)| views.is_empty() || views.contains(&view)).map(|(word, _)| word)
    }
}

use Intent::*;
use KeyCode::Char;
use View::{Checkpoints, Expiry, Findings, Keys, Results, States, Storage, Tune};

/// By group, in the order of the help. The footer takes the first that fit.
pub(super) const BINDINGS: [(&str, &[Binding]); 4] = [
    (
        "Play",
        &[
            bind(TogglePause, &[Char(' ')], "pause or play").shown("pause", &[]),
            bind(Step, &[Char('.')], "run one event").shown("step", &[States]),
            bind(Slower, &[Char('[')], "half the speed").shown("slower", &[States]),
            bind(Faster, &[Char(']')], "twice the speed").shown("faster", &[States]),
            bind(FastForward, &[Char('>')], "skip idle time").shown("skip idle", &[Expiry]),
            bind(Replay, &[Char('r')], "replay from the start").shown("replay", &[Results]),
        ],
    ),
    (
        "Tune",
        &[
            bind(Edit, &[Char('e')], "edit the state's TTL").shown("edit", &[]),
            bind(EditBackend, &[Char('b')], "edit the backend").shown("backend", &[Checkpoints]),
            bind(Undo, &[Char('u')], "undo the last edit").shown("undo", &[States, Expiry, Results, Tune, Findings]),
            bind(Save, &[Char('w')], "save to the job file").shown("save", &[States, Expiry, Results]),
            bind(SetRate, &[Char('g')], "a generator's rate, keys"),
            bind(TypeEvent, &[Char('i')], "type in an event"),
            bind(Silence, &[Char('s')], "silence a finding").shown("silence", &[Findings]),
        ],
    ),
    (
        "Force",
        &[
            bind(Flush, &[Char('F')], "flush the memtables").shown("flush", &[Storage]),
            bind(Compact, &[Char('C')], "compact all files").shown("compact", &[Storage]),
            bind(Checkpoint, &[Char('P')], "take a checkpoint").shown("checkpoint", &[Storage, Checkpoints]),
            bind(Savepoint, &[Char('S')], "savepoint and restore").shown("savepoint", &[Storage, Checkpoints]),
        ],
    ),
    (
        "Look",
        &[
            bind(Up, &[KeyCode::Up, Char('k')], "move up"),
            bind(Down, &[KeyCode::Down, Char('j')], "move down"),
            bind(PageUp, &[KeyCode::PageUp], "a page up"),
            bind(PageDown, &[KeyCode::PageDown], "a page down"),
            bind(NextState, &[KeyCode::Tab], "next state")
                .shown("next state", &[States, Expiry, Storage, Results, Keys, Tune]),
            bind(PreviousState, &[KeyCode::BackTab], "previous state"),
            bind(Open, &[KeyCode::Enter], "open or apply the row").shown("open", &[]),
            bind(Back, &[KeyCode::Esc], "close, or go back").shown("back", &[]),
            bind(CursorLeft, &[KeyCode::Left, Char('h')], "chart cursor back"),
            bind(CursorRight, &[KeyCode::Right, Char('l')], "chart cursor on"),
            bind(ZoomIn, &[Char('+')], "zoom in").shown("zoom", &[States, Checkpoints, Results]),
            bind(ZoomOut, &[Char('-')], "zoom out"),
            bind(ZoomReset, &[Char('=')], "show the whole run"),
            bind(Measure, &[Char('m')], "other measure, order, budget")
                .shown("measure", &[States, Results, Keys, Tune]),
            bind(Filter, &[Char('/')], "filter the keys").shown("filter", &[Keys]),
            bind(Help, &[Char('?')], "this help"),
            bind(Quit, &[Char('q')], "quit (also Ctrl-C)"),
        ],
    ),
];

pub(super) fn bindings() -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().flat_map(|(_, bindings)| *bindings)
}

pub(super) fn is_control(key: KeyEvent, letter: char) -> bool {
    key.code == Char(letter) && key.modifiers.contains(KeyModifiers::CONTROL)
}

pub(super) fn intent(key: KeyEvent) -> Option<Intent> {
    let is_plain = !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
    bindings().find(|binding| is_plain && binding.keys.contains(&key.code)).map(|binding| binding.intent)
}
