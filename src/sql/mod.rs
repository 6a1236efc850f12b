//! A SQL job on Flink's own planner and operators, in a child JVM. docs/sql.md is its manual.
//!
//! ```text
//! text ──Script──▶ steps ──Planner──▶ Plan: tables, operators, states, and the TTLs that can be set
//! tables' rows ──SqlInput──▶ the twin, once ──FlinkRun──▶ state calls and results under some TTLs, for the engine
//! ```

mod connection;
mod export;
mod fields;
mod hints;
mod input;
mod jvm;
mod messages;
mod names;
mod outcome;
mod plan;
mod planner;
mod recordings;
mod run;
mod script;
mod secrets;
mod sql_job;
mod table_feed;
mod tokens;
mod variables;

pub(crate) use export::Exported;
pub(crate) use input::SqlInput;
pub(crate) use jvm::JavaOptions;

pub(crate) use plan::{Changes, Table};
pub(crate) use planner::Planner;
pub(crate) use run::FlinkRun;
pub(crate) use script::{SQL_TTL, Script};
pub(crate) use sql_job::{SqlJob, TableSource};
