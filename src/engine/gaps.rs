//! The longest time between one record's arrival and the next's.

use crate::units::{Millis, Span};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Gap {
    pub length: Span,
    pub to: Millis,
    pub source: usize,
    pub line: u64,
}

#[derive(Default)]
pub(super) struct Gaps {
    pub longest: Option<Gap>,
    /// The arrival of the latest record.
    pub latest: Option<Millis>,
}

impl Gaps {
    #[inline]
    pub fn note(&mut self, source: usize, to: Millis, line: impl FnOnce() -> u64) {
        if let Some(length) = self.latest.replace(to).map(|from| Span::between(from, to))
            && self.longest.is_none_or(|longest| length > longest.length)
        {
            self.longest = Some(Gap { length, to, source, line: line() });
        }
    }
}
