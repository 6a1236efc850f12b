//! What a job does with one event.
//!
//! An operator keeps nothing in itself: the engine calls the same value for every subtask
//! and for the twin. `examples/custom_operator.rs` adds one of its own.

mod aggregate;
mod builtin;
mod context;
mod control;
mod declared;
mod handles;
mod interface;
mod normalize;
mod plan;
mod rank_cache;
mod registry;
mod replay;
mod settings;
#[cfg_attr(not(feature = "rhai"), expect(dead_code, reason = "some fields are read only by the script operator"))]
mod setup;
mod sink;
mod sql_form;
mod streams;
mod timers;

pub use context::Context;
pub(crate) use context::Counters;
pub(crate) use declared::{ByKeyTimes, DeclaredState, Port};
pub use handles::{Counter, Input};
pub use interface::Operator;
pub(crate) use plan::{OperatorPlan, OperatorSpec};
pub(crate) use rank_cache::RankCache;
pub use registry::Build;
pub(crate) use registry::{OperatorType, Registry};
pub(crate) use replay::{ReadCounts, count_misses, is_of_timer, replayed_emitted};
pub(crate) use settings::{CommonSettings, StateDeclaration};
pub use setup::Setup;
pub(crate) use sink::{SinkCounts, SinkStep};
pub(crate) use sql_form::{GroupFunction, JoinKind, SqlForm};
pub(crate) use streams::{RowProperties, Stream, Streams, Upstream};
pub use timers::{TimeDomain, Timer};
pub(crate) use timers::{Timers, WaitingTimer};

pub use crate::model::{Change, Column, Event, Value};
