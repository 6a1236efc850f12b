//! What each command does, whether a key, the mouse or the palette gave it.

use std::sync::Arc;

use super::{
    App,
    app::Leaving,
    editor::{Editor, Page},
    export::Export,
    help::MOST_SCROLLED,
    keys::Intent,
    palette::Palette,
    prompt::Prompt,
    views::{Opening, View},
    widgets::TimeWindow,
};
use crate::{
    model::{Action, Command, Pace},
    units::Span,
};

const PAGE_ROWS: isize = 10;

pub(super) fn rows_moved(intent: Intent) -> Option<isize> {
    Some(match intent {
        Intent::Up => -1,
        Intent::Down => 1,
        Intent::PageUp => -PAGE_ROWS,
        Intent::PageDown => PAGE_ROWS,
        Intent::First => isize::MIN,
        Intent::Last => isize::MAX,
        _ => return None,
    })
}

impl App {
    pub fn follow(&mut self, intent: Intent) {
        if let Some(scrolled) = self.help.take() {
            self.help = rows_moved(intent).map(|rows| scrolled.saturating_add_signed(rows).min(MOST_SCROLLED));
            if self.help.is_some() || matches!(intent, Intent::Help | Intent::Back | Intent::Open) {
                return;
            }
        }
        match intent {
            Intent::Quit => self.leaving = Some(Leaving::Quit),
            _ if let Some(export) = self.export => self.steer_export(export, intent),
            _ if !intent.applies_to(&self.frame.subject) => {}
            Intent::Help => self.help = Some(0),
            Intent::Palette => self.palette = Some(Palette::default()),
            Intent::Back if self.opened_key.is_some() => self.opened_key = None,
            Intent::Back if self.view == View::Keys && !self.filter.value().is_empty() => self.filter.reset(),
            Intent::Back if self.is_open => self.is_open = false,
            Intent::Back if self.window.cursor.is_some() => self.window.cursor = None,
            Intent::Back => self.leaving = self.has_gallery.then_some(Leaving::Back),
            Intent::TogglePause => self.commands.push(Command::TogglePause),
            _ if !self.has_run() => {}

            Intent::Step => self.commands.push(Command::Step),
            Intent::Edit | Intent::Slower | Intent::Faster
                if !self.is_of_a_run() && !self.frame.summary.states[self.state].takes_ttl =>
            {
                self.complain("This state has no TTL, so its entries have no timestamps to judge one by.");
            }
            Intent::Edit if !self.is_of_a_run() => self.editor = Some(Editor::new(self.state, Page::TtlAlone, false)),
            Intent::Slower | Intent::Faster if !self.is_of_a_run() => self.slide_ttl(intent == Intent::Faster),
            Intent::Fix => self.commands.push(Command::Fix),
            Intent::Pin => self.commands.push(Command::Pin),
            Intent::SaveRun => self.commands.push(Command::SaveRun),
            Intent::Export => self.export = Some(Export::default()),
            Intent::Rewind => match self.window.cursor.take() {
                Some(time) => self.commands.push(Command::Rewind(time)),
                None => self.complain(format!(
                    "First move the chart cursor back, with {}.",
                    self.keys.label(Intent::CursorLeft)
                )),
            },
            Intent::Slower | Intent::Faster => self.change_pace(intent == Intent::Faster),
            Intent::FastForward => self.commands.push(Command::FastForward),
            Intent::Replay => self.commands.push(Command::Replay(Box::new(self.frame.tuning.clone()))),
            Intent::Undo => self.commands.push(Command::Undo),
            Intent::Save => self.commands.push(Command::Save),
            Intent::Flush => self.commands.push(Command::Act(Action::Flush)),
            Intent::Compact => self.commands.push(Command::Act(Action::Compact)),
            Intent::Checkpoint => self.commands.push(Command::Act(Action::Checkpoint)),
            Intent::Savepoint => self.commands.push(Command::Act(Action::Savepoint)),

            Intent::Edit if !self.frame.summary.states[self.state].takes_ttl => {
                self.complain(
                    "No TTL applies to this state: Flink clears windows by timers, and only keyed state has a TTL.",
                );
            }
            Intent::Edit => self.editor = Some(Editor::new(self.state, Page::State, true)),
            Intent::EditBackend => {
                self.editor =
                    Some(Editor::new(self.state, Page::Backend, self.frame.summary.states[self.state].takes_ttl))
            }
            Intent::SetRate => match Prompt::flow(&self.frame) {
                Some(prompt) => self.prompt = Some(prompt),
                None => self.complain("This job has no generator."),
            },
            Intent::TypeEvent => self.prompt = Prompt::event(&self.frame),

            Intent::Up | Intent::Down | Intent::PageUp | Intent::PageDown | Intent::First | Intent::Last => {
                self.move_by(rows_moved(intent).unwrap_or(0))
            }
            Intent::NextState => self.state = (self.state + 1) % self.frame.summary.states.len(),
            Intent::PreviousState => {
                self.state = self.state.checked_sub(1).unwrap_or(self.frame.summary.states.len() - 1)
            }
            Intent::Open => self.open(),
            Intent::Filter => (self.view, self.opened_key, self.is_filtering) = (View::Keys, None, true),
            Intent::Silence => {
                let selected =
                    self.row().filter(|_| self.view == View::Findings).map(|row| self.frame.summary.findings[row].name);
                self.commands.extend(selected.map(Command::Silence));
            }
            Intent::CursorLeft => self.window.move_cursor(&self.frame, -1),
            Intent::CursorRight => self.window.move_cursor(&self.frame, 1),
            Intent::ZoomIn => self.window.zoom_by(1),
            Intent::ZoomOut => self.window.zoom_by(-1),
            Intent::ZoomReset => self.window = TimeWindow::default(),
            Intent::Measure => self.measure += 1,
        }
    }

    fn open(&mut self) {
        match self.opened_key.is_none().then(|| self.view.opening(self)).flatten() {
            Some(Opening::Detail) => self.is_open = !self.is_open,
            Some(Opening::Key(key)) => {
                self.answers.forget_life();
                (self.opened_key, self.rows[View::COUNT]) = (Some(key), usize::MAX);
            }
            Some(Opening::RollBack(number)) => {
                self.commands.push(Command::Rollback(number));
                self.rows[View::History as usize] = 0;
            }
            Some(Opening::Apply(tuning)) => self.commands.push(Command::Act(Action::Retune(tuning))),
            None => {}
        }
    }

    /// A view without rows of its own moves through the states.
    pub fn move_by(&mut self, rows: isize) {
        match self.list() {
            (list, Some(_)) => self.rows[list] = self.row().unwrap_or(0).saturating_add_signed(rows),
            (_, None) => self.state = self.state.saturating_add_signed(rows).min(self.frame.summary.states.len() - 1),
        }
    }

    /// One step faster than the whole run in a second is flat out.
    fn change_pace(&mut self, is_faster: bool) {
        let whole = Span::between(self.frame.summary.start_ms, self.frame.end_ms).max(Span::millis(1));
        let pace = match (self.frame.pace, is_faster) {
            (Pace::FlatOut, true) => return,
            (Pace::FlatOut, false) => Pace::PerSecond(self.pace.unwrap_or(whole.rough())),
            (Pace::PerSecond(span), true) if span + span > whole => {
                self.pace = Some(span);
                Pace::FlatOut
            }
            (Pace::PerSecond(span), true) => Pace::PerSecond((span + span).rough()),
            (Pace::PerSecond(span), false) => Pace::PerSecond(Span::millis((span.ms() / 2).max(5)).rough()),
        };
        // So that a second press before the next frame builds on the first.
        Arc::make_mut(&mut self.frame).pace = pace;
        self.commands.push(Command::SetPace(pace));
    }

    /// Of a snapshot: the next round TTL is assumed at once.
    fn slide_ttl(&mut self, is_longer: bool) {
        let (mut tuning, summary) = (self.frame.tuning.clone(), &self.frame.summary);
        let round = |ttl: Span| {
            if is_longer {
                Span::round_ones().find(|round| *round > ttl)
            } else {
                Span::round_ones().take_while(|round| *round < ttl).last()
            }
        };
        let first = Span::millis(Span::between(summary.start_ms, summary.clock_ms).ms() / 3).round_up();
        let ttl = &mut tuning.states[self.state].ttl;
        *ttl = Some(ttl.map_or(first, |ttl| round(ttl).unwrap_or(ttl)));
        Arc::make_mut(&mut self.frame).tuning = tuning.clone();
        self.commands.push(Command::Act(Action::Retune(Box::new(tuning))));
    }
}
