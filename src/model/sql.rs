//! What a SQL job adds to a run's figures. They are part of the JSON that `run` prints.

use serde::{Deserialize, Serialize};

use super::Expiry;
use crate::units::Millis;

/// One table that the job writes, against the twin's. While figures are estimates, it has none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SinkSummary {
    pub table: String,
    /// Changes that reached it.
    pub emitted: u64,
    /// Events whose net change to the table differs from the twin's.
    pub wrong: u64,
    pub rows: u64,
    /// The size of the symmetric difference with the twin's table, so a wrong value counts twice.
    pub wrong_rows: u64,
    /// Where the SQL is not deterministic: differences that no expiry leads to. They are not in `wrong`.
    pub not_by_ttl: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SqlSummary {
    /// Each comes after its inputs.
    pub plan: Vec<PlanNode>,
    /// Whether the TTLs are other than Flink last ran with, so that the figures are a replay's.
    pub is_estimate: bool,
    /// False if no table has rows.
    pub has_data: bool,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NodeKind {
    Table,
    Operator,
    Sink,
}

/// A table that is read, an operator that keeps state, or a sink.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanNode {
    /// For an operator or a sink, its uid.
    pub name: String,
    pub kind: NodeKind,
    /// Flink's name for an operator, such as `GroupAggregate`.
    pub flink_name: Option<String>,
    pub inputs: Vec<usize>,
    /// The SQL that causes it, as the planner has it, or where a table's rows come from.
    pub sql: String,
    pub line: Option<usize>,
}

/// What the plan says of one state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SqlState {
    /// Such as `join orders–payments, left`.
    pub label: String,
    /// Which of the plan's TTLs governs it. States with the same have one TTL.
    pub setting: Option<usize>,
    /// Whether a `STATE_TTL` hint sets that, and not `table.exec.state.ttl`.
    pub is_hinted: bool,
    /// Whether its operator applies the TTL by timers, so that only a run on Flink can show what another would do.
    pub is_by_timers: bool,
}

/// An operator has thrown. On a cluster the job would restart, and throw again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub time_ms: Millis,
    pub operator: String,
    pub message: String,
    /// The row at which it threw, and its place.
    pub input: Option<String>,
    pub expiry: Option<Expiry>,
}
