//! One run of a job: its clock, its operators and their twins, its checkpoints and its schedule.
//!
//! A run is synchronous and knows neither a terminal nor the wall clock. The same job gives the
//! same figures however its steps are spread over real time.

mod actions;
mod arrivals;
mod checkpoints;
mod estimates;
mod flow;
mod inputs;
mod judge;
mod keyed_events;
mod keys;
mod lane;
mod life;
mod queries;
mod recorder;
mod run;
mod savepoint;
mod stage;
mod summary;
mod tiers;

pub(crate) use estimates::WrongByLot;
pub(crate) use inputs::Inputs;
pub(crate) use keys::{KEYS_PER_PAGE, KeyFacts};
pub(crate) use life::Recipe;
pub(crate) use run::{Progress, Run, RunOptions};
pub(crate) use savepoint::Savepoint;
pub(crate) use stage::Sink;
