//! Where events come from: files, generators, pipes, Kafka and call logs.
//!
//! ```text
//! SourceSettings ──Source::open──▶ Source ──load──▶ Loaded ──feed──▶ Feed ──next──▶ Record
//! ```
//!
//! A [`Source`] knows its format and columns. Loading parses a file once into a spool on disk, and each run or
//! replay then takes its own [`Feed`]. A generator makes its events as they are asked for. A live source
//! writes lines to a recording, which its feeds follow.

mod call_log;
mod changelog;
mod context;
mod definition;
mod envelope;
mod feed;
mod file;
mod filter;
mod generator;
mod http;
mod line;
mod live;
mod loaded;
mod location;
mod number;
mod outline;
mod schema;
mod secrets;
mod settings;
mod skips;
mod spool;
mod temporary;
mod time;
mod url;

pub(crate) use call_log::{
    CallDecoder, CallLog, LogLocation, Records, TappedOperator, TappedState, is_call_log, looks_hashed,
};
pub(crate) use context::SourceContext;
pub(crate) use definition::Source;
pub(crate) use envelope::Envelope;
pub(crate) use feed::{Bookmark, Feed, LiveStatus, Progress, Record};
pub(crate) use file::{Copies, StandardInput, cannot_open};
pub(crate) use http::{Client, Trust};
pub(crate) use live::{FilePosition, LiveSource, LiveSources};
pub(crate) use loaded::Loaded;
pub(crate) use location::Location;
pub(crate) use outline::{Connector, Encoding, Field, FieldType, Outline, Payload, TopicOutline, ValueOutline};
pub(crate) use schema::{RequiredFields, Schema};
pub(crate) use settings::SourceSettings;
pub(crate) use skips::Skips;
pub(crate) use spool::RecordWriter;
pub(crate) use time::{ColumnTimes, looks_like_time, parse_instant};
pub(crate) use url::{Url, url_encoded};
