//! The terminal, which is put back as it was on exit, error, signal and panic.

use std::{io, mem::ManuallyDrop, process::ExitCode};

use crossterm::event::{Event, EventStream, KeyEvent, KeyEventKind};
use futures_util::StreamExt;
use ratatui::{DefaultTerminal, buffer::Buffer, layout::Rect};
use tokio::signal::unix::{self, SignalKind};

use super::{Theme, chrome};
use crate::{Error, Result};

pub(super) enum Signal {
    Key(KeyEvent),
    Redraw,
    Ended(ExitCode),
}

pub(super) struct Screen {
    /// Its own `drop` prints, and so panics, once the terminal has hung up.
    terminal: ManuallyDrop<DefaultTerminal>,
    events: EventStream,
    signals: Vec<(SignalKind, unix::Signal)>,
}

fn failed(error: io::Error) -> Error {
    Error::new(format!("cannot use the terminal: {error}. For a summary without a screen, use shelflife run"))
}

fn show_cursor() {
    _ = crossterm::execute!(io::stdout(), crossterm::cursor::Show);
}

impl Screen {
    pub fn open() -> Result<Self> {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()];
        let signals =
            kinds.into_iter().map(|kind| Ok((kind, unix::signal(kind)?))).collect::<io::Result<_>>().map_err(failed)?;
        // ratatui's own panic hook leaves raw mode and the alternate screen, then calls this one.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            show_cursor();
            report(panic);
        }));
        let terminal = ratatui::try_init().inspect_err(|_| _ = ratatui::try_restore()).map_err(failed)?;
        Ok(Self { terminal: ManuallyDrop::new(terminal), events: EventStream::new(), signals })
    }

    pub fn draw(&mut self, theme: &Theme, draw: impl FnOnce(Rect, &mut Buffer)) -> Result<()> {
        self.terminal.draw(|frame| chrome::paint(frame.buffer_mut(), theme, draw)).map(drop).map_err(failed)
    }

    pub async fn next(&mut self) -> Result<Signal> {
        let signals = self
            .signals
            .iter_mut()
            .map(|(kind, signal)| Box::pin(async { signal.recv().await.map(|()| kind.as_raw_value()) }));
        tokio::select! {
            biased;
            (signal, ..) = futures_util::future::select_all(signals) => Ok(Signal::Ended(ExitCode::from(128 + signal.unwrap_or(0) as u8))),
            event = self.events.next() => Ok(match event.transpose().map_err(failed)? {
                Some(Event::Key(key)) if key.kind != KeyEventKind::Release => Signal::Key(key),
                Some(_) => Signal::Redraw,
                None => Signal::Ended(ExitCode::SUCCESS),
            }),
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = ratatui::try_restore();
        show_cursor();
    }
}
