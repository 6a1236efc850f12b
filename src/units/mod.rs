//! Durations, sizes, shares and counts, as people type and read them.

mod flink_duration;
mod rate;
mod share;
mod size;
mod span;
mod unit;
mod words;

pub(crate) use flink_duration::{in_one_unit, option_duration, parse_flink_duration, with_unit};
pub(crate) use rate::Rate;
pub(crate) use share::Share;
pub(crate) use size::Size;
pub(crate) use span::Span;
pub(crate) use unit::Unit;
pub(crate) use words::{
    Named, counted, date_time, folded, grouped, json_text, named, nearest_hint, plain_text, same_name, short_count,
};

/// The real time, for live sources and displays. A run uses only its virtual clock.
pub(crate) fn wall_clock() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

/// A reading of a clock: milliseconds since the Unix epoch, as in Flink.
pub type Millis = i64;
