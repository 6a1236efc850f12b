//! The keys of a state, a page at a time, and the history of one key.

use serde::{Deserialize, Serialize};

use crate::{
    state::store::Amount,
    units::{Millis, Span, named},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum KeyOrder {
    #[default]
    Size,
    Heat,
    Expiry,
}
named!(KeyOrder { "size" => Size, "heat" => Heat, "expiry" => Expiry });

pub(crate) const KEYS_PER_PAGE: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeysQuery {
    pub state: usize,
    /// Keeps the keys that contain this text, in any letter case.
    pub filter: String,
    pub order: KeyOrder,
    pub offset: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeysPage {
    pub query: KeysQuery,
    /// How many rows pass the filter.
    pub total: usize,
    pub rows: Vec<KeyRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyRow {
    pub key: String,
    pub value: String,
    pub stored: Amount,
    pub expired_entries: u64,
    /// How many events have accessed the key.
    pub heat: u32,
    /// The time since its newest timestamp.
    pub age: Span,
    /// The time until its next entry expires; negative once all have. `None` without a TTL.
    pub left_ms: Option<Millis>,
}

/// One key's history. This is the JSON that `explain` prints.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyHistory {
    pub key: String,
    pub start_ms: Millis,
    pub end_ms: Millis,
    /// Entries that were dropped to keep the list bounded. Its start is kept, and what is near the first wrong result.
    pub omitted: u64,
    pub history: Vec<KeyHistoryEntry>,
    /// The rows and timers that the operators got, and the timers that they set, each with the index in `history` that it precedes.
    #[serde(default)]
    pub calls: Vec<(usize, KeyHistoryEntry)>,
    /// Whether it is of a run of this key alone, which cannot tell when cleanup removes an entry.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    /// Whether its wrong results are only those among a SQL job's examples.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_only_examples: bool,
}

impl KeyHistory {
    /// Its history and its calls, in their order.
    pub fn merged(&self) -> Vec<&KeyHistoryEntry> {
        let calls = self.calls.iter().map(|(before, entry)| ((*before, false), entry));
        let mut all: Vec<_> =
            calls.chain(self.history.iter().enumerate().map(|(index, entry)| ((index, true), entry))).collect();
        all.sort_by_key(|(place, _)| *place);
        all.into_iter().map(|(_, entry)| entry).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyHistoryEntry {
    pub time_ms: Millis,
    /// `operator/state`, or for a result the operator.
    pub subject: String,
    pub what: HistoryKind,
    pub detail: String,
    /// The key's live and expired entries in that state afterwards.
    pub stored: Option<[u64; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum HistoryKind {
    Written,
    Read,
    Refreshed,
    Missed,
    Expired,
    Revived,
    Removed,
    Emitted,
    Wrong,
    Accepted,
    Input,
    Timer,
}

named!(HistoryKind {
    "written" => Written, "read" => Read, "refreshed" => Refreshed, "missed" => Missed, "expired" => Expired,
    "revived" => Revived, "removed" => Removed, "emitted" => Emitted, "wrong" => Wrong, "accepted" => Accepted,
    "input" => Input,
    "timer" => Timer,
});
