//! The bottom line: the keys that do something now.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
    widgets::Widget,
};

use super::{
    App, Theme,
    keymap::Keymap,
    keys::{Binding, Intent, bindings},
    mouse::Button,
    views::{Opening, View},
};
use crate::model::{Status, Subject};

/// A key, its word, and what a click on it does.
type Hint = (String, &'static str, Option<Intent>);

fn width((key, word, _): &Hint) -> u16 {
    (key.chars().count() + word.len() + 3) as u16
}

/// As many as fit before the last ones, which are always there.
fn fitting(optional: Vec<Hint>, last: Vec<Hint>, columns: u16) -> Vec<Hint> {
    let mut room = (columns + 1).saturating_sub(last.iter().map(width).sum());
    optional
        .into_iter()
        .filter(|hint| room.checked_sub(width(hint)).map(|rest| room = rest).is_some())
        .chain(last)
        .collect()
}

fn line(theme: &Theme, hints: &[Hint]) -> Line<'static> {
    hints
        .iter()
        .flat_map(|(key, word, _)| {
            [Span::styled(format!(" {key}"), theme.key), Span::styled(format!(" {word} "), theme.dim)]
        })
        .collect()
}

fn bound(keys: &Keymap, intent: Intent, word: &'static str) -> Hint {
    (keys.label(intent), word, Some(intent))
}

pub(super) fn of_menu(theme: &Theme, keys: &Keymap, columns: u16, word: &'static str) -> Line<'static> {
    let moves = (format!("{}{}", keys.label(Intent::Up), keys.label(Intent::Down)), "choose", None);
    line(
        theme,
        &fitting(vec![moves], vec![bound(keys, Intent::Open, word), bound(keys, Intent::Quit, "quit")], columns),
    )
}

fn word(app: &App, binding: &Binding) -> Option<&'static str> {
    let (frame, is_snapshot) = (&app.frame, matches!(app.frame.subject, Subject::Snapshot(_)));
    let is_over = !matches!(frame.status, Status::Playing | Status::Paused);
    match binding.intent {
        intent if !app.has_run() || !intent.applies_to(&frame.subject) => None,
        Intent::Slower if is_snapshot => Some("shorter TTL"),
        Intent::Faster if is_snapshot => Some("longer TTL"),
        Intent::TogglePause | Intent::Step | Intent::Slower | Intent::Faster if is_over => None,
        Intent::TogglePause if frame.status == Status::Paused => {
            Some(if frame.caption.is_some() { "go on" } else { "play" })
        }
        Intent::Step if frame.status == Status::Playing || frame.caption.is_some() => None,
        Intent::Slower | Intent::Faster
            if frame.status == Status::Paused || frame.lag.is_some() || app.view != View::States =>
        {
            None
        }
        Intent::Fix => frame.fix.as_ref().map(|(_, is_applied)| if *is_applied { "unfix" } else { "fix" }),
        Intent::Rewind => app.window.cursor.map(|_| "rewind to here"),
        Intent::Replay if is_over => Some("replay"),
        Intent::Undo if !frame.can_undo => None,
        Intent::NextState if frame.summary.states.len() == 1 => None,
        Intent::Back if app.opened_key.is_some() || app.is_open => Some("back"),
        Intent::Back => (app.has_gallery && is_over).then_some("samples"),
        Intent::Open | Intent::Measure | Intent::Filter if app.opened_key.is_some() => None,
        Intent::Open => app.view.opening(app).map(|opening| match opening {
            Opening::Apply(_) => "apply",
            Opening::RollBack(_) => "roll back",
            Opening::Detail | Opening::Key(_) => "open",
        }),
        Intent::Measure if app.view == View::Keys => Some("order"),
        Intent::Measure if app.view == View::Tune => Some("budget"),
        _ => binding.footer_word(app.view),
    }
}

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let fixed = |hints: &[(&str, &'static str)]| -> Vec<Hint> {
        hints.iter().map(|(key, word)| ((*key).into(), *word, None)).collect()
    };
    let own = |hints: &[(Intent, &'static str)]| -> Vec<Hint> {
        hints.iter().map(|(intent, word)| bound(&app.keys, *intent, word)).collect()
    };
    let (optional, last) = match () {
        () if app.editor.is_some() && !matches!(app.frame.subject, Subject::Run) => {
            (fixed(&[("←→", "change")]), fixed(&[("Enter", "assume it"), ("Esc", "cancel")]))
        }
        () if app.editor.is_some() => (
            fixed(&[("↑↓", "setting"), ("←→", "change"), ("Tab", "state/backend")]),
            fixed(&[("Enter", "apply"), ("Ctrl-R", "replay"), ("Esc", "cancel")]),
        ),
        () if app.is_filtering => (Vec::new(), fixed(&[("Enter", "keep the filter"), ("Esc", "clear it")])),
        () if app.prompt.is_some() => {
            (fixed(&[("↑↓", "field"), ("Tab", "next source")]), fixed(&[("Enter", "send"), ("Esc", "cancel")]))
        }
        () if app.palette.is_some() => (fixed(&[("↑↓", "choose")]), fixed(&[("Enter", "do it"), ("Esc", "cancel")])),
        () if app.export.is_some() => (
            own(&[(Intent::NextState, "next form"), (Intent::Down, "scroll")]),
            own(&[(Intent::Open, "copy"), (Intent::Back, "close")]),
        ),
        () => (
            bindings().filter_map(|binding| Some(bound(&app.keys, binding.intent, word(app, binding)?))).collect(),
            own(&[(Intent::Help, "help"), (Intent::Quit, "quit")]),
        ),
    };
    let (hints, mut x) = (fitting(optional, last, area.width), area.x);
    for hint in &hints {
        app.places
            .borrow_mut()
            .buttons
            .extend(hint.2.map(|intent| (Rect { x, width: width(hint), ..area }, Button::Hint(intent))));
        x += width(hint);
    }
    line(&app.theme, &hints).render(area, buffer);
}
