//! The job's operators with their state, and each event's way through them.

mod instance;
mod key_watch;
mod read_ages;
mod result_log;
mod router;
mod sample;
mod snapshot;
mod stage;
mod stages;
mod tiers;

pub(super) use instance::{Call, Deployment, Instance, Role, Trigger};
pub(super) use key_watch::{KeyWatch, Seen};
pub(super) use read_ages::ReadAges;
pub(super) use result_log::{CallOrder, LoggedCall, LoggedLoss, ResultLog};
pub(super) use router::{Operators, Router, Routes};
pub(super) use stage::Stage;
pub(super) use stages::{Dataflow, Sink};
