//! What the user is looking at, and what each key does to it.

use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::{
    Theme,
    answers::Answers,
    chrome,
    editor::{Editor, Page, Verdict},
    help,
    keys::{self, Intent},
    prompt::Prompt,
    views::{Opening, View, life},
    widgets::TimeWindow,
};
use crate::{
    model::{Action, Command, Frame, Notice, Pace, Query},
    units::Span,
};

const PAGE_ROWS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaving {
    Quit,
    Back,
}

pub(super) struct App {
    pub theme: Theme,
    pub frame: Arc<Frame>,
    pub answers: Answers,
    pub view: View,
    /// The selected state, which all views share.
    pub state: usize,
    /// The selected row of each view, and last that of a key's life.
    rows: [usize; View::ALL.len() + 1],
    /// The key whose life is shown in place of the view.
    pub opened_key: Option<String>,
    pub filter: Input,
    pub is_filtering: bool,
    /// Whether the selected row is opened.
    pub is_open: bool,
    pub window: TimeWindow,
    /// Which of a view's measures its chart shows.
    pub measure: usize,
    pub editor: Option<Editor>,
    pub prompt: Option<Prompt>,
    pub shows_help: bool,
    /// Shown until the next key.
    pub notice: Option<Notice>,
    pub leaving: Option<Leaving>,
    has_gallery: bool,
    /// The last pace before flat out, to come back to.
    pace: Option<Span>,
    commands: Vec<Command>,
}

impl App {
    pub fn new(theme: Theme, has_gallery: bool) -> Self {
        Self {
            theme,
            frame: Arc::default(),
            answers: Answers::default(),
            view: View::States,
            state: 0,
            rows: Default::default(),
            opened_key: None,
            filter: Input::default(),
            is_filtering: false,
            is_open: false,
            window: TimeWindow::default(),
            measure: 0,
            editor: None,
            prompt: None,
            shows_help: false,
            notice: None,
            leaving: None,
            has_gallery,
            pace: None,
            commands: Vec::new(),
        }
    }

    pub fn show(&mut self, frame: Arc<Frame>) {
        if Arc::ptr_eq(&frame, &self.frame) {
            return;
        }
        if frame.notice != self.frame.notice {
            self.notice = frame.notice.clone();
        }
        if frame.tuning.states.len() != self.frame.tuning.states.len() {
            (self.editor, self.prompt, self.state) = (None, None, 0);
        }
        self.answers.follow(&self.frame, &frame);
        self.frame = frame;
    }

    /// What the keys have asked for, and the questions whose answers are out of date.
    pub fn take_commands(&mut self) -> Vec<Command> {
        let draft = self.editor.as_ref().map(|editor| Query::Preview(Box::new(editor.draft(&self.frame.tuning))));
        let shown = self.opened_key.clone().map(Query::Life).or_else(|| self.view.query(self));
        let wanted: Vec<Query> = shown.into_iter().chain(draft).filter(|_| self.has_run()).collect();
        self.commands.extend(self.answers.outdated(wanted).into_iter().map(Command::Ask));
        std::mem::take(&mut self.commands)
    }

    pub fn has_run(&self) -> bool {
        !self.frame.summary.states.is_empty()
    }

    /// The view's selected row, if it has any.
    pub fn row(&self) -> Option<usize> {
        let (list, rows) = self.list();
        Some(self.rows[list].min(rows?.checked_sub(1)?))
    }

    /// Which list is shown, and its length, unless it is that of the states.
    fn list(&self) -> (usize, Option<usize>) {
        if self.opened_key.is_some() {
            (View::ALL.len(), Some(life::entries(self).len()))
        } else {
            (self.view as usize, self.view.rows(self))
        }
    }

    pub fn on_key(&mut self, key: KeyEvent) {
        self.notice = None;
        if keys::is_control(key, 'c') {
            self.leaving = Some(Leaving::Quit);
        } else if let Some(editor) = &mut self.editor {
            let verdict = editor.on_key(key, &self.frame.tuning);
            self.editor.take_if(|_| verdict != Verdict::Editing);
            self.commands.extend(verdict.into_command());
        } else if let Some(prompt) = &mut self.prompt {
            let verdict = prompt.on_key(key, &self.frame);
            self.prompt.take_if(|_| verdict != Verdict::Editing);
            self.commands.extend(verdict.into_command());
        } else if self.is_filtering {
            self.type_filter(key);
        } else if std::mem::take(&mut self.shows_help)
            && matches!(keys::intent(key), None | Some(Intent::Help | Intent::Back | Intent::Open))
            && self.view_of(key).is_none()
        {
        } else if let Some(view) = self.view_of(key) {
            (self.view, self.is_open, self.opened_key, self.measure) = (view, false, None, 0);
        } else if let Some(intent) = keys::intent(key) {
            self.follow(intent);
        }
    }

    fn view_of(&self, key: KeyEvent) -> Option<View> {
        let KeyCode::Char(digit) = key.code else { return None };
        View::ALL.get((digit.to_digit(10)? as usize).checked_sub(1)?).copied()
    }

    fn follow(&mut self, intent: Intent) {
        match intent {
            Intent::Quit => self.leaving = Some(Leaving::Quit),
            Intent::Help => self.shows_help = true,
            Intent::Back if self.opened_key.is_some() => self.opened_key = None,
            Intent::Back if self.view == View::Keys && !self.filter.value().is_empty() => self.filter.reset(),
            Intent::Back if self.is_open => self.is_open = false,
            Intent::Back if self.window.cursor.is_some() => self.window.cursor = None,
            Intent::Back => self.leaving = self.has_gallery.then_some(Leaving::Back),
            Intent::TogglePause => self.commands.push(Command::TogglePause),
            _ if !self.has_run() => {}

            Intent::Step => self.commands.push(Command::Step),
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

            Intent::Up => self.move_by(-1),
            Intent::Down => self.move_by(1),
            Intent::PageUp => self.move_by(-(PAGE_ROWS as isize)),
            Intent::PageDown => self.move_by(PAGE_ROWS as isize),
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
                (self.opened_key, self.rows[View::ALL.len()]) = (Some(key), usize::MAX);
            }
            Some(Opening::Apply(tuning)) => self.commands.push(Command::Act(Action::Retune(tuning))),
            None => {}
        }
    }

    fn type_filter(&mut self, key: KeyEvent) {
        self.is_filtering = !matches!(key.code, KeyCode::Esc | KeyCode::Enter | KeyCode::Down);
        if key.code == KeyCode::Esc {
            self.filter.reset();
        }
        self.filter.handle_event(&Event::Key(key));
        self.rows[View::Keys as usize] = 0;
    }

    fn draw_view(&self, area: Rect, buffer: &mut Buffer) {
        match &self.opened_key {
            Some(key) => life::draw(self, key, area, buffer),
            None => self.view.draw(self, area, buffer),
        }
    }

    fn complain(&mut self, text: &str) {
        self.notice = Some(Notice { number: 0, text: text.into(), is_error: true });
    }

    /// A view without rows of its own moves through the states.
    fn move_by(&mut self, rows: isize) {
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

    pub fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let body = chrome::draw(self, area, buffer);
        if !self.has_run() {
            chrome::draw_loading(self, body, buffer);
        } else if let Some(editor) = &self.editor {
            let [view, panel] =
                Layout::horizontal([Constraint::Fill(1), Constraint::Length(if area.width < 120 { 38 } else { 50 })])
                    .areas(body);
            self.draw_view(view, buffer);
            editor.draw(self, panel, buffer);
        } else {
            self.draw_view(body, buffer);
        }
        if let Some(prompt) = &self.prompt {
            prompt.draw(self, body, buffer);
        }
        if self.shows_help {
            help::draw(&self.theme, body, buffer);
        }
    }
}
