//! The workbench: it draws frames and sends commands, and knows nothing else of the engine.

mod answers;
mod app;
mod chrome;
mod editor;
mod gallery;
mod help;
mod keys;
mod prompt;
mod terminal;
mod theme;
mod views;
mod widgets;

use std::process::ExitCode;

use app::App;
use gallery::Gallery;
use terminal::{Screen, Signal};
pub(crate) use theme::Theme;

use crate::{Error, Result, lab::Lab, model::Status};

/// Opens the workbench on a lab, or else lets the user pick a sample job for `start`.
pub(crate) fn open(theme: Theme, lab: Option<Lab>, start: impl Fn(&str) -> Result<Lab>) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::new)?;
    // Declared before the screen, so that the terminal is back before the engine is waited for.
    let mut lab = lab;
    runtime.block_on(async {
        let mut screen = Screen::open()?;
        if let Some(lab) = &mut lab {
            return attend(&mut screen, lab, App::new(theme, false)).await.map(Option::unwrap_or_default);
        }
        let mut gallery = Gallery::default();
        loop {
            screen.draw(&theme, |area, buffer| gallery.draw(area, buffer, &theme))?;
            let sample = match screen.next().await? {
                Signal::Ended(code) => return Ok(code),
                Signal::Key(key) if Gallery::is_quit(key) => return Ok(ExitCode::SUCCESS),
                Signal::Key(key) => gallery.on_key(key),
                Signal::Redraw => None,
            };
            if let Some(sample) = sample
                && let Some(code) =
                    attend(&mut screen, lab.insert(start(sample)?), App::new(theme.clone(), true)).await?
            {
                return Ok(code);
            }
            lab = None;
        }
    })
}

/// Shows a lab until the user leaves. `None` is back to the gallery.
async fn attend(screen: &mut Screen, lab: &mut Lab, mut app: App) -> Result<Option<ExitCode>> {
    loop {
        app.show(lab.frames.borrow_and_update().clone());
        app.take_commands().into_iter().for_each(|command| lab.send(command));
        screen.draw(&app.theme, |area, buffer| app.draw(area, buffer))?;
        let failure = if let Status::Failed(error) = &app.frame.status { Some(Error::new(error)) } else { None };
        tokio::select! {
            // Keys come first, however fast frames do.
            biased;
            signal = screen.next() => match signal? {
                Signal::Ended(code) => return Ok(Some(code)),
                Signal::Key(key) => app.on_key(key),
                Signal::Redraw => {}
            },
            changed = lab.frames.changed() => {
                if changed.is_err() {
                    return Err(failure.unwrap_or_else(|| Error::new("the engine stopped unexpectedly")));
                }
            }
            Some(answer) = lab.answers.recv() => app.answers.take(answer),
        }
        match app.leaving {
            Some(app::Leaving::Quit) => return failure.map_or(Ok(Some(ExitCode::SUCCESS)), Err),
            Some(app::Leaving::Back) => return Ok(None),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests;
