//! What a viewer is sent. Every list in it is bounded.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Cause, CheckpointSummary, Summary, Tuning};
use crate::{
    state::{backend::DiskEvent, store::Amount},
    units::{Millis, Rate, Span},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Status {
    #[default]
    Starting,
    /// So many rows read so far.
    Loading(u64),
    Playing,
    Paused,
    Finished,
    Failed(String),
}

/// How fast the virtual clock moves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pace {
    /// So much for each second of the wall clock.
    PerSecond(Span),
    #[default]
    FlatOut,
}

impl std::str::FromStr for Pace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim_end_matches("/s").parse() {
            _ if text.eq_ignore_ascii_case("max") => Ok(Self::FlatOut),
            Ok(Span::ZERO) => Err("a speed must be above 0; to start paused, use --paused".into()),
            span => span.map(Self::PerSecond),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub status: Status,
    pub pace: Pace,
    /// With only the latest checkpoints and windows.
    pub summary: Summary,
    pub tuning: Tuning,
    /// When the input ends, by the virtual clock.
    pub end_ms: Millis,
    pub history: History,
    /// The run before a replay, to be drawn behind this one.
    pub baseline: Option<Arc<History>>,
    /// The latest, oldest first.
    pub activity: Vec<Arc<Activity>>,
    pub damage: Vec<Arc<Damage>>,
    pub sources: Vec<SourceInfo>,
    pub can_undo: bool,
    /// Whether the settings differ from the job file's.
    pub is_unsaved: bool,
    /// Why the job file on disk is not in use.
    pub file_error: Option<String>,
    pub notice: Option<Notice>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceInfo {
    pub name: String,
    /// The columns that the job reads.
    pub columns: Vec<String>,
    /// A generator's rate and number of keys.
    pub flow: Option<(Rate, u64)>,
}

/// The outcome of the last command. The number tells a repeat from a new one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub number: u64,
    pub text: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    pub samples: Vec<Arc<Sample>>,
    pub marks: Vec<Mark>,
}

/// A change, to be marked on the charts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub time: Millis,
    pub label: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub time: Millis,
    pub states: Vec<StatePoint>,
    pub operators: Vec<OperatorPoint>,
    /// The latest checkpoint, but with the largest upload since the sample before.
    pub checkpoint: CheckpointSummary,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StatePoint {
    pub live: Amount,
    pub expired: Amount,
    pub twin: Amount,
    pub stored_bytes: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OperatorPoint {
    pub emitted: u64,
    pub wrong: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Activity {
    pub time: Millis,
    pub what: Happening,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Happening {
    Disk { state: usize, event: DiskEvent },
    Note(String),
}

/// One wrong result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub time: Millis,
    pub operator: usize,
    pub key: String,
    pub cause: Cause,
    pub expected: String,
    pub actual: String,
}
