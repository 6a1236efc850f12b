//! Durations, sizes, shares and counts, as people type and read them.

mod rate;
mod share;
mod size;
mod span;
mod unit;
mod words;

pub(crate) use rate::Rate;
pub(crate) use share::Share;
pub(crate) use size::Size;
pub(crate) use span::Span;
pub(crate) use unit::Unit;
pub(crate) use words::{Named, counted, date_time, grouped, named, nearest_hint, plain_text, same_name, short_count};

/// A reading of a clock: milliseconds since the Unix epoch, as in Flink.
pub type Millis = i64;
