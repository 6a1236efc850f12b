//! What a viewer can ask of an engine.

use serde::{Deserialize, Serialize};

use super::{FindingName, KeysPage, KeysQuery, Life, Pace, Sweep, SweepRequest, Tuning};
use crate::{
    state::{
        backend::{FileReport, Split},
        store::Amount,
    },
    units::{Millis, Rate, Span},
};

/// Changes a run. It applies between two events.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    /// A redeploy from a checkpoint: files and timestamps stay.
    Retune(Box<Tuning>),
    Flush,
    Compact,
    Checkpoint,
    /// Takes a canonical savepoint and restores from it.
    Savepoint,
    /// The job is down for so long, then restores and works off its backlog.
    Outage {
        length: Span,
        catch_up: Option<Rate>,
    },
    /// No events come for so long.
    Idle(Span),
    /// A generator's new rate and number of keys.
    Flow {
        source: usize,
        rate: Option<Rate>,
        keys: Option<u64>,
    },
    /// An event that was typed in, with a text for each column that the job reads.
    Inject {
        source: usize,
        fields: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Command {
    TogglePause,
    /// Pauses, and runs one event.
    Step,
    SetPace(Pace),
    /// Skips the wait for the next event. After the last one, lets time pass.
    FastForward,
    Act(Action),
    /// Runs the stream again from its start under these settings.
    Replay(Box<Tuning>),
    Undo,
    /// Writes the settings to the job file.
    Save,
    /// Reads the job file again.
    Reload,
    Silence(FindingName),
    Ask(Query),
}

/// Looks at a run and changes nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Query {
    Preview(Box<Tuning>),
    Timeline {
        state: usize,
        buckets: usize,
    },
    Files {
        state: usize,
    },
    Keys(KeysQuery),
    /// One key's history so far.
    Life(String),
    /// Over the whole input, under the present settings.
    Sweep(SweepRequest),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Preview(Preview),
    Timeline(Timeline),
    Files(Files),
    Keys(KeysPage),
    Life(String, Result<Life, String>),
    /// How many TTLs a sweep has tried so far.
    Swept(usize),
    Sweep(SweepRequest, Result<Box<Sweep>, String>),
}

/// What an edit would do if it were applied now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Preview {
    pub tuning: Box<Tuning>,
    pub states: Vec<Effect>,
    /// Why Flink would fail the restore.
    pub refusal: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub expires: Amount,
    pub revives: Amount,
    /// Given a timestamp, because the TTL is switched on.
    pub stamped: Amount,
    /// Left out of the snapshot by its filter.
    pub dropped: Amount,
}

/// A state's stored entries by when they expire, or expired. Both lists start at `now`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timeline {
    pub state: usize,
    pub now: Millis,
    pub bucket: Span,
    pub ahead: Vec<Amount>,
    /// Its last bucket also holds all that expired earlier.
    pub behind: Vec<Amount>,
    /// How long the oldest stored entry has been expired.
    pub longest_overdue: Option<Span>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Files {
    pub state: usize,
    /// Over all files, listed or not.
    pub split: Split,
    /// Each with its subtask.
    pub files: Vec<(usize, FileReport)>,
}
