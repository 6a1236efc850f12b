//! A job: its sources, operators and settings, read from a job file and flags, and checked.
//!
//! ```text
//! Target ──▶ tree of Nodes ──▶ JobFile ──▶ Job
//!            flags and [fix]   typed       sources opened, operators built,
//!            laid over it      settings    names resolved
//! ```

mod assignment;
mod call_log;
mod caption;
mod costs;
mod describe;
mod edits;
mod expect;
mod fields;
mod file;
mod fix;
mod graph;
mod json_schema;
mod load;
mod migration;
mod operator_settings;
mod options;
mod plan;
mod presets;
mod rocksdb_options;
mod samples;
mod save;
mod schedule;
mod source_table;
mod sql;
mod sql_settings;
mod sql_tables;
mod states;
mod target;
mod thinning;
mod tunable;
mod tuning_settings;

pub(crate) use crate::sql::SQL_TTL;
pub(crate) use assignment::{Assignment, Owner};
pub(crate) use caption::Caption;
pub(crate) use expect::{Bound, Expectation};
pub(crate) use fields::parse_ttl;
pub(crate) use json_schema::json_schema;
pub(crate) use options::{caveats, is_option, is_predefined, set_option, unknown_option};
pub(crate) use plan::Job;
pub(crate) use rocksdb_options::{LEVELS, PERIODIC_COMPACTION};
pub(crate) use samples::{SAMPLES, about};
pub(crate) use schedule::{Moment, Scheduled};
pub(crate) use states::{JobState, Tier};
pub(crate) use target::Target;
pub(crate) use tunable::Tunable;
