//! The operator that stands for one of a tapped job's: it makes the state calls that the log has.
//!
//! The log holds no results. So it emits, for each read, how many entries that found. Where the twin found more, the
//! read has missed.

mod calls;
mod counts;
mod payload;
mod plan;

pub(crate) use calls::is_of_timer;
pub(crate) use counts::{ReadCounts, count_misses, replayed_emitted};
