//! The terminal, which is put back as it was on exit, error, signal and panic.

use std::{io, mem::ManuallyDrop, process::ExitCode, sync::Arc};

use crossterm::event::{
    DisableMouseCapture, EnableMouseCapture, Event, EventStream, KeyEvent, KeyEventKind, MouseButton, MouseEventKind,
};
use futures_util::StreamExt;
use ratatui::{
    DefaultTerminal,
    buffer::Buffer,
    layout::{Position, Rect},
};
use tokio::{
    signal::unix::{self, SignalKind},
    sync::Notify,
};

use super::{Preferences, Theme, chrome};
use crate::{
    Error, Result,
    settings::{Watcher, watch},
};

pub(super) enum Signal {
    Key(KeyEvent),
    /// Rows, down from 0.
    Scroll(isize),
    Click(Position),
    /// The theme's file was saved, and this is why it cannot be used.
    BadTheme(Error),
    Redraw,
    Ended(ExitCode),
}

pub(super) struct Screen {
    /// Its own `drop` prints, and so panics, once the terminal has hung up.
    terminal: ManuallyDrop<DefaultTerminal>,
    events: EventStream,
    signals: Vec<(SignalKind, unix::Signal)>,
    pub theme: Theme,
    theme_saved: Arc<Notify>,
    _theme_watcher: Option<Watcher>,
}

fn failed(error: io::Error) -> Error {
    Error::new(format!("cannot use the terminal: {error}. For a summary without a screen, use shelflife run"))
}

fn give_back_cursor_and_mouse() {
    _ = crossterm::execute!(io::stdout(), crossterm::cursor::Show, DisableMouseCapture);
}

impl Screen {
    pub fn open(preferences: &Preferences) -> Result<Self> {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()];
        let signals =
            kinds.into_iter().map(|kind| Ok((kind, unix::signal(kind)?))).collect::<io::Result<_>>().map_err(failed)?;
        // ratatui's own panic hook leaves raw mode and the alternate screen, then calls this one.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back_cursor_and_mouse();
            report(panic);
        }));
        let terminal = ratatui::try_init().inspect_err(|_| _ = ratatui::try_restore()).map_err(failed)?;
        if preferences.has_mouse {
            _ = crossterm::execute!(io::stdout(), EnableMouseCapture);
        }
        let (theme, theme_saved) = (preferences.theme.clone(), Arc::new(Notify::new()));
        let notify = theme_saved.clone();
        let _theme_watcher = theme.path.as_ref().and_then(|path| watch(path, move || notify.notify_one()).ok());
        Ok(Self {
            terminal: ManuallyDrop::new(terminal),
            events: EventStream::new(),
            signals,
            theme,
            theme_saved,
            _theme_watcher,
        })
    }

    /// By the terminal's own clipboard sequence, which works over SSH.
    pub fn copy(text: &str) -> Result<()> {
        crossterm::execute!(io::stdout(), crossterm::clipboard::CopyToClipboard::to_clipboard_from(text))
            .map_err(failed)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&Theme, Rect, &mut Buffer)) -> Result<()> {
        self.terminal
            .draw(|frame| {
                chrome::paint(frame.buffer_mut(), &self.theme, |area, buffer| draw(&self.theme, area, buffer))
            })
            .map(drop)
            .map_err(failed)
    }

    pub async fn next(&mut self) -> Result<Signal> {
        loop {
            let signals = self
                .signals
                .iter_mut()
                .map(|(kind, signal)| Box::pin(async { signal.recv().await.map(|()| kind.as_raw_value()) }));
            let event = tokio::select! {
                biased;
                (signal, ..) = futures_util::future::select_all(signals) => return Ok(Signal::Ended(ExitCode::from(128 + signal.unwrap_or(0) as u8))),
                () = self.theme_saved.notified() => None,
                event = self.events.next() => Some(event.transpose().map_err(failed)?),
            };
            return Ok(match event {
                None => self.reload_theme().map_or_else(Signal::BadTheme, |()| Signal::Redraw),
                Some(Some(Event::Key(key))) if key.kind != KeyEventKind::Release => Signal::Key(key),
                Some(Some(Event::Mouse(mouse))) => match mouse.kind {
                    MouseEventKind::ScrollUp => Signal::Scroll(-1),
                    MouseEventKind::ScrollDown => Signal::Scroll(1),
                    MouseEventKind::Down(MouseButton::Left) => Signal::Click(Position::new(mouse.column, mouse.row)),
                    _ => continue,
                },
                Some(Some(_)) => Signal::Redraw,
                Some(None) => Signal::Ended(ExitCode::SUCCESS),
            });
        }
    }

    fn reload_theme(&mut self) -> Result<()> {
        let read = self.theme.path.as_deref().map(Theme::read).transpose()?;
        read.into_iter().for_each(|theme| self.theme = Theme { is_ascii: self.theme.is_ascii, ..theme });
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = ratatui::try_restore();
        give_back_cursor_and_mouse();
    }
}
