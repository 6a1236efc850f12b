//! What is read from real Flink. `inspect` and `watch` print these as JSON, so their field names are fixed.

use serde::{Deserialize, Serialize};

use super::{Finding, Mark};
use crate::{
    state::{
        Kind,
        backend::{FileReport, Split},
    },
    units::{Millis, Share, Span, named},
};

/// The contents of a savepoint or checkpoint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inspection {
    pub path: String,
    pub checkpoint_id: u64,
    pub size_bytes: u64,
    /// The time that ages are counted to.
    pub now_ms: Option<Millis>,
    /// Keyed state that the job declared.
    pub states: Vec<InspectedState>,
    /// Timers, and state that is not keyed.
    pub other_states: Vec<OtherState>,
    /// What `size_bytes` is made of. They add up to it.
    #[serde(default)]
    pub parts: Vec<SnapshotPart>,
    /// The time since an earlier snapshot, if one was given and that is known.
    #[serde(default)]
    pub apart_ms: Option<Span>,
    pub findings: Vec<Finding>,
    /// What is assumed, estimated or not read.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct InspectedState {
    /// Its uid, or else its name, or else the start of its id.
    pub operator: String,
    pub operator_id: String,
    pub operator_uid: Option<String>,
    pub name: String,
    pub kind: Kind,
    pub ttl: bool,
    pub keys: u64,
    pub entries: u64,
    /// Uncompressed keys and values.
    pub bytes: u64,
    /// Whether `keys`, `entries` and `bytes` are estimates: scaled up from one subtask, or of an unknown serializer.
    pub estimated: bool,
    pub oldest_ms: Option<Millis>,
    pub newest_ms: Option<Millis>,
    pub ghost_entries: u64,
    /// The TTL that the user asked about. The `expired_` fields say what it would drop.
    pub ttl_ms: Option<Span>,
    pub expired_entries: Option<u64>,
    pub expired_bytes: Option<u64>,
    pub expired_estimated: bool,
    pub ages: Vec<AgeBucket>,
    pub largest_keys: Vec<LargestKey>,
    pub subtask_bytes: Vec<u64>,
    /// The largest subtask's size divided by the mean.
    pub skew: Option<f64>,
    pub split: Option<Split>,
    pub files: Vec<InspectedFile>,
    /// Growth since an earlier snapshot, if one was given.
    pub grown_entries: Option<i64>,
    pub grown_bytes: Option<i64>,
    #[serde(default)]
    pub grown_bytes_per_day: Option<i64>,
    /// Of the bytes of all state in the snapshot.
    #[serde(default)]
    pub share: Share,
}

impl InspectedState {
    pub fn path(&self) -> String {
        format!("{}/{}", self.operator, self.name)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SnapshotPart {
    pub name: String,
    /// Negative for what compression saves.
    pub bytes: i64,
}

/// Entries younger than `under_ms` that are not in the previous bucket.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct AgeBucket {
    pub under_ms: Span,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LargestKey {
    pub key: String,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct InspectedFile {
    pub subtask: usize,
    #[serde(flatten)]
    pub report: FileReport,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct OtherState {
    pub operator: String,
    pub name: String,
    pub kind: String,
    pub entries: Option<u64>,
    pub bytes: u64,
}

/// A running Flink job.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Watched {
    pub job: String,
    pub job_id: String,
    pub flink: String,
    pub status: String,
    pub started_ms: Millis,
    pub parts: Vec<Part>,
    pub restarts: Vec<Mark>,
    /// The full checkpoint sizes that a job file predicts, timed from the job's first known start.
    pub prediction: Vec<(Millis, u64)>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PartKind {
    Job,
    /// A chain of operators.
    Vertex,
    /// From RocksDB's metrics.
    State,
}
named!(PartKind { "job" => Job, "vertex" => Vertex, "state" => State });

/// The job, a vertex or a state, with its sizes over time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub kind: PartKind,
    pub name: String,
    pub readings: Vec<Reading>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub time_ms: Millis,
    /// A checkpoint's full size, or a state's SST files.
    pub full_bytes: Option<u64>,
    pub uploaded_bytes: Option<u64>,
    pub duration_ms: Option<Span>,
    /// RocksDB's estimates, which include expired entries.
    pub keys: Option<u64>,
    pub data_bytes: Option<u64>,
    pub memtable_bytes: Option<u64>,
}

/// One observation of a watched job.
pub(crate) enum HistoryEntry {
    Reading(PartKind, String, Reading),
    /// The job was submitted, or restored from a checkpoint.
    Start(Millis),
}

/// The forms in which settings can be exported to Flink.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Dialect {
    Java,
    Python,
    Sql,
    Conf,
    SampleSql,
    /// The compiled plan of a SQL job.
    Plan,
}
named!(Dialect { "java" => Java, "python" => Python, "sql" => Sql, "conf" => Conf, "sample-sql" => SampleSql, "plan" => Plan });
