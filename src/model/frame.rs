//! The frame: everything that a viewer needs to draw the screen. Every list in it is bounded.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Activity, Cause, Expiry, Figure, History, Inspection, Summary, Tuning, Verdict, Version, Watched, WrongKind,
};
use crate::units::{Millis, Rate, Span};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Status {
    /// Waiting for a live source's first rows.
    #[default]
    Starting,
    /// Parsing the input. The field is the number of rows read so far.
    Loading(u64),
    Playing,
    Paused,
    Finished,
    Failed(String),
}

impl Status {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Starting => "waiting",
            Self::Loading(_) => "loading",
            Self::Playing => "running",
            Self::Paused => "paused",
            Self::Finished => "finished",
            Self::Failed(_) => "failed",
        }
    }
}

/// How fast the virtual clock moves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pace {
    /// This much virtual time for each second of the wall clock.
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

/// What a frame describes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) enum Subject {
    #[default]
    Run,
    /// A program that embeds the state library.
    Program,
    Snapshot(Arc<Inspection>),
    Cluster(Arc<Watched>),
}

/// Another run of the same stream, to be drawn behind this one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// Such as `earlier run`.
    pub label: String,
    pub tuning: Tuning,
    pub history: History,
    /// At its end.
    #[serde(default)]
    pub featured: Vec<Featured>,
}

/// A figure that the caption of a job's fix names, and so one that the job is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Featured {
    pub figure: Figure,
    pub value: f64,
}

/// A `[[caption]]`, with its figures filled in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShownCaption {
    pub text: String,
    pub view: Option<String>,
    pub state: Option<usize>,
    pub measure: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub subject: Subject,
    pub status: Status,
    pub pace: Pace,
    /// Has only the latest checkpoints and windows.
    pub summary: Summary,
    pub tuning: Tuning,
    /// When the input ends, by the virtual clock.
    pub end_ms: Millis,
    pub history: History,
    pub baseline: Option<Arc<Baseline>>,
    /// The latest changes of the settings, oldest first.
    pub versions: Arc<Vec<Version>>,
    /// How far the run trails its live sources, if it has any.
    pub lag: Option<Span>,
    /// The job's `[[expect]]` bounds that can be measured so far.
    pub checks: Vec<Verdict>,
    pub caption: Option<ShownCaption>,
    #[serde(default)]
    pub featured: Vec<Featured>,
    /// What the job's `[fix]` does, and whether it is applied.
    pub fix: Option<(String, bool)>,
    /// Why a source or the engine cannot be reached.
    pub problem: Option<String>,
    /// The latest lines of the activity log, oldest first.
    pub activity: Vec<Arc<Activity>>,
    /// The latest wrong results.
    pub damage: Vec<Arc<WrongResult>>,
    pub sources: Vec<SourceInfo>,
    pub can_undo: bool,
    /// Whether the settings differ from the job file's.
    pub is_unsaved: bool,
    /// Why the job file on disk is not in use.
    pub file_error: Option<String>,
    pub notice: Option<Notice>,
    /// Which checkpoint the engine went on from, and what its settings overrode.
    pub resumed: Option<String>,
    /// What Flink is doing for a SQL job, while viewers wait for it.
    #[serde(default)]
    pub waiting_for: Option<String>,
    /// Set by a viewer whose engine has gone away. The figures are then the last that it sent.
    #[serde(skip)]
    pub is_disconnected: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceInfo {
    pub name: String,
    /// The columns that the job reads.
    pub columns: Vec<String>,
    /// A generator's rate and number of keys.
    pub flow: Option<(Rate, u64)>,
}

/// The outcome of the last command. `number` rises with each, so that a viewer notices a repeated text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub number: u64,
    pub text: String,
    pub is_error: bool,
}

/// One wrong result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WrongResult {
    pub time: Millis,
    pub operator: usize,
    pub key: String,
    pub cause: Cause,
    pub expected: String,
    pub actual: String,
    #[serde(default)]
    pub kind: WrongKind,
    /// Where both gave a row: the fields that differ, and by how much.
    #[serde(default)]
    pub difference: Option<String>,
    /// The row that it came of, where that is known.
    #[serde(default)]
    pub input: Option<String>,
    #[serde(default)]
    pub expiry: Option<Expiry>,
}
