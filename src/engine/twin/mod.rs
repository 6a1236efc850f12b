//! The twin: the job's operators again, on state that never expires. A result that differs from the twin's is wrong.
//!
//! The job runs a batch and logs its results. The twin runs the same batch a little behind it, on another core if
//! the batch is long, and compares each call's results with the logged ones.

mod blame;
mod comparer;
mod comparison;
mod damage_counts;
mod last_results;
mod operators;

pub(super) use comparison::{Comparison, Difference};
pub(super) use damage_counts::DamageCounts;
pub(super) use operators::Twin;
