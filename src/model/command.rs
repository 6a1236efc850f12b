//! What a viewer can ask of an engine.

use serde::{Deserialize, Serialize};

use super::{
    Advice, Author, Dialect, FindingName, Goal, KeyHistory, KeysPage, KeysQuery, Pace, Summary, Sweep, SweepRequest,
    Tuning,
};
use crate::{
    state::{
        backend::{FileReport, Split},
        store::Amount,
    },
    units::{Millis, Rate, Span},
};

/// A change to a run, applied between two events and logged for replays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    /// Redeploys from a checkpoint with new settings. SST files and timestamps are kept.
    Retune(Box<Tuning>),
    Flush,
    Compact,
    Checkpoint,
    /// Takes a canonical savepoint and restores from it.
    Savepoint,
    /// The job is down for `length`. It then restores, and processes its backlog at the rate `catch_up`.
    Outage {
        length: Span,
        catch_up: Option<Rate>,
    },
    /// No events arrive for this long.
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

/// A moment between two events.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RunPosition {
    /// Records taken from the sources so far.
    pub taken: u64,
    pub time: Millis,
}

/// An action and when it was applied, so that a replay can repeat it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LoggedAction {
    pub place: RunPosition,
    pub action: Action,
    pub author: Author,
}

/// A request from a viewer. These cross the socket, so their serialized names are part of its protocol.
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
    /// Changes settings, named as in a job file. `target` is a path that selects states, or `backend`.
    Set {
        target: String,
        settings: Vec<(String, String)>,
    },
    /// Returns to the settings of this version.
    Rollback(u64),
    /// Goes back to this time, by running again.
    Rewind(Millis),
    /// Keeps the run so far as the baseline for comparisons, or releases the baseline.
    Pin,
    /// Replays with the job's `[fix]`, or again without.
    Fix,
    /// Writes the job, its input and its logged actions to one file.
    SaveRun,
    /// Writes the settings to the job file.
    Save,
    /// Reads the job file again.
    Reload,
    /// Starts again with made-up rows for each SQL table that has none.
    GenerateRows,
    Silence(FindingName),
    Ask(Query),
}

/// A question about a run. Answering it never changes the run.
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
    #[serde(rename = "Life")]
    KeyHistory(String),
    /// Sweeps the whole input, under the present settings.
    Sweep(SweepRequest),
    /// Tunes the whole job, from the present settings. A first estimate is answered before the advice itself.
    Advice(Goal),
    /// The same as `KeyHistory`, but a first answer comes quickly, from a run of that key alone in this operator.
    KeyHistoryIn(usize, String),
    Export(Dialect),
    /// The full summary. A frame's has only the latest checkpoints.
    Summary,
}

/// The reply to a [`Query`] or to another [`Command`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Preview(Preview),
    Timeline(Timeline),
    Files(Files),
    Keys(KeysPage),
    #[serde(rename = "Life")]
    KeyHistory(String, Result<KeyHistory, String>),
    /// How many runs a sweep or a tuning has made so far.
    Swept(usize),
    Sweep(SweepRequest, Result<Box<Sweep>, String>),
    Advice(Goal, Result<Box<Advice>, String>),
    Export(Dialect, String),
    Summary(Box<Summary>),
    /// The outcome of a command that is not a query.
    Done(Result<String, String>),
}

/// What an edit would do if it were applied now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Preview {
    pub tuning: Box<Tuning>,
    pub states: Vec<Effect>,
    /// Why Flink would fail the restore.
    pub refusal: Option<String>,
}

/// What an edit would do to the entries of one state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub expires: Amount,
    pub revives: Amount,
    /// Entries that would get a timestamp, because the TTL is switched on.
    pub stamped: Amount,
    /// Expired entries that full-snapshot cleanup would drop.
    pub dropped: Amount,
}

/// A state's stored entries by when they expire, or expired. Both lists start at `now`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timeline {
    pub state: usize,
    pub now: Millis,
    pub bucket: Span,
    /// Entries that are still live.
    pub ahead: Vec<Amount>,
    /// Entries that have expired. The last bucket also holds all that expired earlier.
    pub behind: Vec<Amount>,
    /// How long the oldest stored entry has been expired.
    pub longest_overdue: Option<Span>,
}

/// A state's SST files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Files {
    pub state: usize,
    /// The total over all files, including any that `files` omits.
    pub split: Split,
    /// Each file, with the index of its subtask.
    pub files: Vec<(usize, FileReport)>,
}
