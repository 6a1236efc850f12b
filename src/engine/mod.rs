//! One run of a job: its clock, its operators and their twins, its checkpoints and its schedule.
//!
//! A run is synchronous and knows neither a terminal nor the wall clock. The same job gives the
//! same figures however its steps are spread over real time.

mod actions;
mod arrivals;
mod checkpoints;
mod inputs;
mod judge;
mod lane;
mod queries;
mod recorder;
mod run;
mod savepoint;
mod stage;
mod summary;
mod tiers;

pub(crate) use inputs::Inputs;
pub(crate) use run::{Progress, Run, RunOptions};
pub(crate) use savepoint::Savepoint;
pub(crate) use stage::Sink;
