//! Reading the log that the tap writes of a real job's state calls. docs/call-log.md has its format.
//!
//! ```text
//! files ──Index──▶ attempts, each cut where a restore took over ──LogFeed──▶ one operator's records, by time
//! ```

mod attempt;
mod blocks;
mod feed;
mod files;
mod index;
mod keys;
mod log;
mod records;
mod stream;
mod usual_calls;

pub(super) use feed::LogFeed;
pub(crate) use files::{LogLocation, is_call_log};
pub(crate) use keys::looks_hashed;
pub(crate) use log::{CallLog, TappedOperator, TappedState};
pub(crate) use records::Records;
pub(crate) use stream::CallDecoder;
