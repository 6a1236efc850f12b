//! What the user is looking at, and what each key does to it.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
};

use super::{
    Theme, chrome,
    editor::{Editor, Page, Verdict},
    help,
    keys::{self, Intent},
    prompt::Prompt,
    views::View,
    widgets::TimeWindow,
};
use crate::{
    model::{Action, Answer, Command, Files, Frame, Notice, Pace, Preview, Query, Status, Timeline},
    units::Span,
};

/// While the run plays, a view asks its question again after so many frames.
const FRAMES_PER_QUERY: u32 = 5;
const PAGE_ROWS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaving {
    Quit,
    Back,
}

/// The engine's latest answer of each kind.
#[derive(Default)]
pub(super) struct Answers {
    pub preview: Option<Preview>,
    pub timeline: Option<Timeline>,
    pub files: Option<Files>,
}

pub(super) struct App {
    pub theme: Theme,
    pub frame: Arc<Frame>,
    pub answers: Answers,
    pub view: View,
    /// The selected state, which all views share.
    pub state: usize,
    /// The selected row of each view.
    rows: [usize; View::ALL.len()],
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
    asked: Vec<Query>,
    frames_since_asked: u32,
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
            asked: Vec::new(),
            frames_since_asked: 0,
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
        self.frames_since_asked += if frame.status == Status::Playing { 1 } else { FRAMES_PER_QUERY };
        self.frame = frame;
    }

    pub fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Preview(preview) => self.answers.preview = Some(preview),
            Answer::Timeline(timeline) => self.answers.timeline = Some(timeline),
            Answer::Files(files) => self.answers.files = Some(files),
        }
    }

    /// What the keys have asked for, and the questions whose answers are out of date.
    pub fn take_commands(&mut self) -> Vec<Command> {
        let draft = self.editor.as_ref().map(|editor| Query::Preview(Box::new(editor.draft(&self.frame.tuning))));
        let queries: Vec<Query> = self.view.query(self).into_iter().chain(draft).filter(|_| self.has_run()).collect();
        if self.frames_since_asked >= FRAMES_PER_QUERY {
            (self.asked, self.frames_since_asked) = (Vec::new(), 0);
        }
        self.commands.extend(queries.iter().filter(|query| !self.asked.contains(query)).cloned().map(Command::Ask));
        self.asked = queries;
        std::mem::take(&mut self.commands)
    }

    pub fn has_run(&self) -> bool {
        !self.frame.summary.states.is_empty()
    }

    /// The view's selected row, if it has any.
    pub fn row(&self) -> Option<usize> {
        Some(self.rows[self.view as usize].min(self.view.rows(self)?.checked_sub(1)?))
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
        } else if std::mem::take(&mut self.shows_help)
            && matches!(keys::intent(key), None | Some(Intent::Help | Intent::Back | Intent::Open))
            && self.view_of(key).is_none()
        {
        } else if let Some(view) = self.view_of(key) {
            (self.view, self.is_open, self.measure) = (view, false, 0);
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
            Intent::Open => self.is_open = !self.is_open && self.row().is_some(),
            Intent::CursorLeft => self.window.move_cursor(&self.frame, -1),
            Intent::CursorRight => self.window.move_cursor(&self.frame, 1),
            Intent::ZoomIn => self.window.zoom_by(1),
            Intent::ZoomOut => self.window.zoom_by(-1),
            Intent::ZoomReset => self.window = TimeWindow::default(),
            Intent::Measure => self.measure += 1,
        }
    }

    fn complain(&mut self, text: &str) {
        self.notice = Some(Notice { number: 0, text: text.into(), is_error: true });
    }

    /// A view without rows of its own moves through the states.
    fn move_by(&mut self, rows: isize) {
        match self.view.rows(self) {
            Some(_) => self.rows[self.view as usize] = self.row().unwrap_or(0).saturating_add_signed(rows),
            None => self.state = self.state.saturating_add_signed(rows).min(self.frame.summary.states.len() - 1),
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
            self.view.draw(self, view, buffer);
            editor.draw(self, panel, buffer);
        } else {
            self.view.draw(self, body, buffer);
        }
        if let Some(prompt) = &self.prompt {
            prompt.draw(self, body, buffer);
        }
        if self.shows_help {
            help::draw(&self.theme, body, buffer);
        }
    }
}
