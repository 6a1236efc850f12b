//! Every key, declared once for dispatch, the footer, the help and the palette.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::views::View;
use crate::{model::Subject, units::named};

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
    Fix,
    Export,
    Pin,
    Rewind,
    SaveRun,
    First,
    Last,
    Palette,
    Help,
    Quit,
}

named!(Intent {
    "pause" => TogglePause, "step" => Step, "slower" => Slower, "faster" => Faster, "skip-idle" => FastForward, "replay" => Replay,
    "edit" => Edit, "edit-backend" => EditBackend, "undo" => Undo, "save" => Save, "set-rate" => SetRate, "type-event" => TypeEvent,
    "flush" => Flush, "compact" => Compact, "checkpoint" => Checkpoint, "savepoint" => Savepoint, "up" => Up, "down" => Down,
    "page-up" => PageUp, "page-down" => PageDown, "next-state" => NextState, "previous-state" => PreviousState, "open" => Open,
    "back" => Back, "cursor-back" => CursorLeft, "cursor-on" => CursorRight, "zoom-in" => ZoomIn, "zoom-out" => ZoomOut,
    "zoom-reset" => ZoomReset, "measure" => Measure, "filter" => Filter, "silence" => Silence, "fix" => Fix, "export" => Export,
    "pin" => Pin, "rewind" => Rewind, "save-run" => SaveRun, "first" => First, "last" => Last, "palette" => Palette, "help" => Help,
    "quit" => Quit,
});

impl Intent {
    pub fn applies_to(self, subject: &Subject) -> bool {
        let is_looking = BINDINGS[BINDINGS.len() - 1].1.iter().any(|binding| binding.intent == self);
        match subject {
            Subject::Run => true,
            Subject::Program => is_looking,
            Subject::Snapshot(_) => is_looking || matches!(self, Edit | Slower | Faster),
            Subject::Cluster(_) => is_looking && !matches!(self, NextState | PreviousState | Filter | Open),
        }
    }
}

pub(super) struct Binding {
    pub intent: Intent,
    pub keys: &'static [KeyCode],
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

    pub fn help_for(&self, subject: &Subject) -> &'static str {
        match (self.intent, subject) {
            (Slower, Subject::Snapshot(_)) => "assume a shorter TTL",
            (Faster, Subject::Snapshot(_)) => "assume a longer TTL",
            _ => self.help,
        }
    }

    pub fn footer_word(&self, view: View) -> Option<&'static str> {
        self.footer.filter(|(_, views)| views.is_empty() || views.contains(&view)).map(|(word, _)| word)
    }
}

use Intent::*;
use KeyCode::Char;
use View::{Ages, Checkpoints, Cluster, Compare, Expiry, Findings, History, Keys, Results, States, Storage, Tune};

/// By group, in the order of the help. The footer takes the first that fit.
pub(super) const BINDINGS: [(&str, &[Binding]); 4] = [
    (
        "Play",
        &[
            bind(TogglePause, &[Char(' ')], "pause or play").shown("pause", &[]),
            bind(Fix, &[Char('f')], "replay with the job's fix").shown("fix", &[]),
            bind(Rewind, &[Char('R')], "rewind to the chart cursor").shown("rewind", &[]),
            bind(Step, &[Char('.')], "run one event").shown("step", &[States]),
            bind(Slower, &[Char('[')], "half the speed").shown("slower", &[States, Ages, Expiry, Storage, Findings]),
            bind(Faster, &[Char(']')], "twice the speed").shown("faster", &[States, Ages, Expiry, Storage, Findings]),
            bind(FastForward, &[Char('>')], "skip idle time").shown("skip idle", &[Expiry]),
            bind(Replay, &[Char('r')], "replay from the start").shown("replay", &[Results, Compare]),
            bind(Pin, &[Char('p')], "pin this run, to compare").shown("pin", &[Compare]),
            bind(SaveRun, &[Char('W')], "save the run to a file").shown("save run", &[History]),
        ],
    ),
    (
        "Tune",
        &[
            bind(Edit, &[Char('e')], "edit the state's TTL").shown("edit", &[]),
            bind(EditBackend, &[Char('b')], "edit the backend").shown("backend", &[Checkpoints]),
            bind(Undo, &[Char('u')], "undo the last edit")
                .shown("undo", &[States, Expiry, Results, Tune, Findings, History]),
            bind(Save, &[Char('w')], "save to the job file").shown("save", &[States, Expiry, Results]),
            bind(Export, &[Char('x')], "export as Java, SQL, …").shown("export", &[States, Tune, History]),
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
            bind(First, &[KeyCode::Home], "the first row"),
            bind(Last, &[KeyCode::End], "the last row"),
            bind(NextState, &[KeyCode::Tab], "next state")
                .shown("next state", &[States, Expiry, Storage, Results, Keys, Tune, Compare]),
            bind(PreviousState, &[KeyCode::BackTab], "previous state"),
            bind(Open, &[KeyCode::Enter], "open or apply the row").shown("open", &[]),
            bind(Back, &[KeyCode::Esc], "close, or go back").shown("back", &[]),
            bind(CursorLeft, &[KeyCode::Left, Char('h')], "chart cursor back"),
            bind(CursorRight, &[KeyCode::Right, Char('l')], "chart cursor on"),
            bind(ZoomIn, &[Char('+')], "zoom in").shown("zoom", &[States, Checkpoints, Results, Ages, Cluster]),
            bind(ZoomOut, &[Char('-')], "zoom out"),
            bind(ZoomReset, &[Char('=')], "show the whole run"),
            bind(Measure, &[Char('m')], "other measure, order, budget")
                .shown("measure", &[States, Results, Keys, Tune, Ages, Cluster, Compare]),
            bind(Filter, &[Char('/')], "filter the keys").shown("filter", &[Keys]),
            bind(Palette, &[Char(':')], "any command, by name"),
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
