//! What another reader would need to know of a source.

use std::path::PathBuf;

#[derive(Clone)]
pub(crate) enum Carrier {
    /// One file, or their folder.
    Files(PathBuf),
    Kafka {
        brokers: String,
        topic: String,
    },
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Payload {
    /// With its separator.
    Csv(u8),
    Json,
    Debezium,
    /// A format with a schema of its own, by Flink's name for it.
    Typed(&'static str),
}

pub(crate) struct Outline {
    pub carrier: Carrier,
    pub payload: Payload,
    /// The column of event times.
    pub time: Option<usize>,
    pub missing: Vec<String>,
}
