//! What an operator declares about itself. The rest of the program goes by this, never by the name of its type.

use std::path::PathBuf;

use super::{Column, Counter, Input, RowProperties, SqlForm, Stream, Upstream};
use crate::{
    model::{Cause, OperatorSummary, SqlState},
    source::RequiredFields,
    state::{MapState, StateSpec},
    units::Span,
};

/// One input of an operator: the stream that it reads, and how that is keyed.
pub(crate) struct Port {
    pub stream: Stream,
    pub required: RequiredFields,
    /// If set, the start of the event's time bucket is one more field of its key.
    pub bucket: Option<Span>,
    /// Every subtask gets every row.
    pub is_broadcast: bool,
}

impl Port {
    pub fn key_fields(&self) -> usize {
        self.required.key.len() + usize::from(self.bucket.is_some())
    }
}

pub(crate) struct DeclaredState {
    pub spec: StateSpec,
    pub takes_ttl: bool,
    /// The operator has no use for it on this input. It takes settings, which change nothing.
    pub is_unused: bool,
    pub sql: Option<SqlState>,
}

/// A broadcast input whose rows give one of the operator's states a new TTL.
pub(crate) struct Control {
    pub input: Input,
    pub ttl: Column,
    /// The index of the state whose TTL is set.
    pub state: usize,
    /// The TTLs that were sent, in milliseconds, by state.
    pub rules: MapState<String, i64>,
}

/// An operator's inputs, states and properties, collected while it is built.
#[derive(Default)]
pub(crate) struct Declared {
    pub ports: Vec<Port>,
    pub states: Vec<DeclaredState>,
    /// Whether its states are those that the job file lists, each with a `kind`.
    pub takes_states_from_job: bool,
    /// Whether its states are meant to have different TTLs, as the sides of a join are.
    pub has_independent_states: bool,
    /// The name of each [`Counter`].
    pub counters: Vec<String>,
    /// Counts lookups that found nothing. The twin's count tells how many of them expiry caused.
    pub miss_counter: Option<Counter>,
    /// Counts the times that one state referred to rows that another no longer had.
    pub lost_rows_counter: Option<Counter>,
    /// Counts the times that Flink's operator would have thrown.
    pub failure_counter: Option<Counter>,
    /// Whether it reads its state through a cache, so that the age of what it reads is not that of what it needs.
    pub has_rank_cache: bool,
    /// The index of its results' schema.
    pub output: Option<usize>,
    pub result_properties: RowProperties,
    /// Whether its results may retract earlier ones, even if its input is insert-only.
    pub emits_retractions: bool,
    /// What losing state usually does to its results.
    pub cause: Option<Cause>,
    /// A window's length plus its lateness, or a session's gap: state is needed at least this long.
    pub horizon: Option<Span>,
    pub horizon_is_gap: bool,
    pub control: Option<Control>,
    /// Set if its figures depend only on when each key came, so that a sweep can count them without running it.
    pub by_key_times: Option<ByKeyTimes>,
    /// Whether it stands for a tapped operator: its results are its reads, each a state's name and the entries found.
    pub emits_reads: bool,
    /// Whether it stands for a SQL job's sink, whose wrong results Flink has counted.
    pub is_sink: bool,
    /// How many counts it keeps after those of its counters. They are not reported by name.
    pub unnamed_counts: usize,
    /// `None` if Flink SQL has no such operator.
    pub sql_form: Option<SqlForm>,
    /// How it differs from Flink SQL's with these settings and inputs. Each is a warning.
    pub unlike_flink: Vec<&'static str>,
    /// The file that its script was read from. A saved run holds the script itself.
    pub script_file: Option<PathBuf>,
}

impl Declared {
    /// Whether a control stream sets the TTL of the state with this index.
    pub fn is_controlled(&self, state: usize) -> bool {
        self.control.as_ref().is_some_and(|control| control.state == state)
    }

    /// What one of its counters has counted. Zero if it has no such counter.
    pub fn counted(&self, counter: Option<Counter>, figures: &OperatorSummary) -> u64 {
        counter.and_then(|counter| figures.counters.get(&self.counters[counter.0])).copied().unwrap_or(0)
    }

    /// Whether any of its inputs is another operator's results.
    pub fn reads_operator(&self) -> bool {
        self.ports.iter().any(|port| matches!(port.stream.from, Upstream::Operator(_)))
    }
}

/// An operator with one entry for each key, whose results follow from whether that entry is live.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ByKeyTimes {
    /// It gives a result exactly when its key has no live entry, and only then writes one, of one byte.
    First,
    /// Each event gives one result with the time of the one before, and writes its own.
    PreviousTime,
    /// Each event revises a count of eight bytes, which is wrong for good once it has restarted.
    Count,
}
