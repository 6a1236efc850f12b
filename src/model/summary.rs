//! A run's figures. This is the JSON that `run` prints, so its field names are fixed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CallLogSummary, Damage, Finding, NodeKind, Reads, SinkSummary, SqlState, SqlSummary};
use crate::{
    state::{
        Kind, Scope,
        backend::{BackendKind, DiskWork},
        store::EntryCounts,
    },
    units::{Millis, Share, Span, named},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub job: String,
    pub backend: BackendKind,
    pub flink: String,
    pub start_ms: Millis,
    pub clock_ms: Millis,
    pub events: u64,
    pub skipped: u64,
    pub skips: Vec<Skip>,
    /// Rows that a source's filter left out.
    pub filtered: u64,
    /// The factor by which the figures are scaled up from the keys that were run. Above 1 they are estimates.
    pub projected_by: f64,
    pub operators: Vec<OperatorSummary>,
    pub states: Vec<StateSummary>,
    pub checkpoint_interval_ms: Option<Span>,
    pub checkpoints: Vec<CheckpointSummary>,
    /// The memtables of the fullest slot, where managed memory bounds them.
    pub managed_memory: Option<ManagedMemory>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    /// Scheduled redeploys whose restore Flink would have refused.
    pub failed_restores: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_log: Option<CallLogSummary>,
    /// For each operator or sink whose results are compared with the twin's.
    #[serde(default)]
    pub damage: Vec<Damage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sinks: Vec<SinkSummary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql: Option<SqlSummary>,
}

impl Summary {
    /// The prefix for a figure: `~` if figures are scaled up from fewer keys, or stand in for a run on Flink.
    pub fn about(&self) -> &'static str {
        if self.projected_by > 1.0 || self.sql.as_ref().is_some_and(|sql| sql.is_estimate) { "~" } else { "" }
    }

    /// Expired entries that were removed, and wrong results, over the whole job.
    pub fn losses(&self) -> (u64, u64) {
        (
            self.states.iter().map(|state| state.entries.lost()).sum(),
            self.operators.iter().filter_map(|operator| operator.wrong).sum(),
        )
    }

    pub fn is_sink(&self, operator: &OperatorSummary) -> bool {
        self.sql.iter().flat_map(|sql| &sql.plan).any(|node| node.kind == NodeKind::Sink && node.name == operator.uid)
    }

    pub fn damage_of(&self, operator: &OperatorSummary) -> Option<&Damage> {
        self.damage.iter().find(|damage| damage.operator == operator.uid)
    }

    pub fn operator_of(&self, state: &StateSummary) -> Option<&OperatorSummary> {
        self.operators.iter().find(|operator| operator.uid == state.operator)
    }
}

/// Rows that were skipped for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Skip {
    pub reason: String,
    pub rows: u64,
    /// The file and line of the first such row.
    pub first: String,
}

/// Why a result differs from the twin's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    DuplicateLetThrough,
    TotalReset,
    MatchMissed,
    SessionSplit,
    RetractionDropped,
    PartialCollection,
    StaleValueServed,
    EntryRevived,
    ValueForgotten,
    WrongUpstream,
}
named!(Cause {
    "a duplicate let through" => DuplicateLetThrough, "a total reset" => TotalReset, "a match missed" => MatchMissed,
    "a session split" => SessionSplit, "a retraction dropped" => RetractionDropped, "a partial list or map" => PartialCollection,
    "a stale value served" => StaleValueServed, "an entry revived" => EntryRevived, "a value forgotten" => ValueForgotten,
    "a wrong result upstream" => WrongUpstream,
});

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OperatorSummary {
    pub uid: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub events: u64,
    pub emitted: u64,
    /// `None` without the twin.
    pub wrong: Option<u64>,
    /// The range of `wrong`, if that is an estimate.
    pub wrong_range: Option<[u64; 2]>,
    pub accepted: Option<u64>,
    /// Events and timer firings for which the twin found state: those that a TTL could get wrong.
    pub at_stake: Option<u64>,
    pub wrong_by_cause: BTreeMap<Cause, u64>,
    pub lookback_ms: Option<Span>,
    /// Timers still waiting, such as those of open windows.
    pub timers: u64,
    pub windows: Vec<WindowCount>,
    /// The operator's own counts, such as `hits` and `misses`.
    #[serde(flatten)]
    pub counters: BTreeMap<String, u64>,
}

impl OperatorSummary {
    /// What its share of wrong results is of.
    pub fn share_base(&self) -> Option<u64> {
        Some(self.at_stake?.max(self.wrong?))
    }

    pub fn wrong_share(&self) -> Option<Share> {
        Some(Share::of(self.wrong?, self.share_base()?))
    }

    /// The window whose count is furthest from the twin's.
    pub fn worst_window(&self) -> Option<(&WindowCount, f64)> {
        let differences = self.windows.iter().filter_map(|window| Some((window, window.relative_difference?)));
        differences.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WindowCount {
    pub start_ms: Millis,
    pub count: u64,
    pub twin_count: Option<u64>,
    pub relative_difference: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StateSummary {
    pub operator: String,
    pub name: String,
    pub kind: Kind,
    pub scope: Scope,
    /// False for window contents that timers clear, and for state that is not keyed.
    pub takes_ttl: bool,
    pub ttl_ms: Option<Span>,
    /// Whether the TTL follows event time, which Flink does not offer.
    pub ages_by_event_time: bool,
    pub live_entries: u64,
    pub live_bytes: u64,
    pub expired_entries: u64,
    pub expired_bytes: u64,
    /// Map entries with a null value and no timestamp. They are counted in `expired_entries` too.
    pub ghost_entries: u64,
    pub peak_live_entries: u64,
    pub peak_live_bytes: u64,
    pub stored_bytes: u64,
    pub peak_stored_bytes: u64,
    /// The ranges of `peak_live_entries` and `stored_bytes`, if those are estimates.
    pub peak_live_range: Option<[u64; 2]>,
    pub stored_range: Option<[u64; 2]>,
    pub memtable_bytes: u64,
    /// What the twin holds: the state without a TTL.
    pub twin_entries: Option<u64>,
    pub twin_bytes: Option<u64>,
    pub entries: EntryCounts,
    pub disk: DiskWork,
    pub levels: Vec<Level>,
    pub subtask_stored_bytes: Vec<u64>,
    pub tiers: Vec<TierSummary>,
    /// The wrong results at the job's outputs that are traced to its expiry. `None` without the twin.
    #[serde(default)]
    pub blamed: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql: Option<SqlState>,
    /// Of a call log or SQL only.
    #[serde(flatten)]
    pub reads: Option<Reads>,
}

impl StateSummary {
    pub fn path(&self) -> String {
        self.sql.as_ref().map_or_else(|| format!("{}/{}", self.operator, self.name), |sql| sql.label.clone())
    }

    /// The largest subtask's size divided by the mean.
    pub fn skew(&self) -> Option<f64> {
        let largest = *self.subtask_stored_bytes.iter().max()?;
        (self.subtask_stored_bytes.len() > 1 && largest > 0).then(|| {
            largest as f64 * self.subtask_stored_bytes.len() as f64
                / self.subtask_stored_bytes.iter().sum::<u64>() as f64
        })
    }
}

/// One level of RocksDB's LSM tree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Level {
    pub level: u8,
    pub files: u64,
    pub bytes: u64,
    pub target_bytes: Option<u64>,
}

/// One tier of modelled storage, which is not in Flink. The first tier is the state itself, and the last row is the misses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TierSummary {
    pub name: String,
    pub retention_ms: Option<Span>,
    pub hits: u64,
    pub bytes: u64,
    /// All the time that reads spent waiting for this tier.
    pub waited_ms: Span,
    pub cost_per_month: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckpointSummary {
    pub time_ms: Millis,
    /// The size of the SST files, after pending compactions have finished.
    pub sst_bytes: u64,
    pub full_bytes: u64,
    pub uploaded_bytes: u64,
    /// Held by all retained checkpoints together.
    pub retained_bytes: u64,
    pub estimated_duration_ms: Span,
    pub estimated_recovery_ms: Span,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ManagedMemory {
    pub used_bytes: u64,
    pub peak_bytes: u64,
    pub budget_bytes: u64,
}
