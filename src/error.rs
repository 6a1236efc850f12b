use std::fmt::Display;

use crate::state::StateError;

/// Why a job could not be read or run. Its message says where, and what to do.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<str>);

impl Error {
    /// An error with this message.
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string().into())
    }

    pub(crate) fn at(place: impl Display, message: impl Display) -> Self {
        // A job that is made of flags alone has no place of its own.
        match place.to_string() {
            place if place.is_empty() => Self::new(message),
            place => Self::new(format!("{place}: {message}")),
        }
    }
}

impl From<StateError> for Error {
    fn from(error: StateError) -> Self {
        Self::new(error)
    }
}

/// A result with shelflife's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Runs code whose panics are caught, and keeps their messages off the screen.
pub(crate) fn without_panic_message<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static IS_EXPECTED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    static HOOK: std::sync::Once = std::sync::Once::new();
    HOOK.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_EXPECTED.get() {
                report(panic);
            }
        }));
    });
    IS_EXPECTED.set(true);
    let outcome = work();
    IS_EXPECTED.set(false);
    outcome
}
