//! A sweep: the same input run at many TTLs, to find the shortest that is good enough.

use serde::{Deserialize, Serialize};

use super::{Advice, Budget, is_upper_bound};
use crate::units::{Share, Size, Span};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SweepRequest {
    /// The states that are all set to each TTL. If empty, every state that can have a TTL.
    pub states: Vec<usize>,
    /// If empty, a range is chosen from the data.
    pub ttls: Vec<Span>,
    pub max_wrong: Option<Budget>,
    pub max_size: Option<Size>,
}

/// The JSON that `sweep` prints, so its field names are fixed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sweep {
    pub states: Vec<String>,
    pub points: Vec<Point>,
    pub recommended_ttl_ms: Option<Span>,
    /// The same, rounded up to what a person would type.
    #[serde(default)]
    pub round_ttl_ms: Option<Span>,
    /// False if a longer input would probably need a longer TTL. `None` if no budget was given.
    pub settled: Option<bool>,
    pub headline: String,
    pub notes: Vec<String>,
    pub confirmed: Option<Confirmed>,
    pub gaps: Vec<GapBucket>,
    /// A sweep of each state alone, while the others keep the job's settings.
    pub by_state: Vec<Sweep>,
    /// The outputs that the swept states reach. Each point has the figures of the worst.
    #[serde(default)]
    pub outputs: Vec<String>,
    /// For several states and a budget: the one answer, whose TTLs `by_state` repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Box<Advice>>,
    /// For a call log, which shows no results, `emitted` counts the swept states' reads and `wrong` their misses.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_misses: bool,
}

impl Sweep {
    /// What its points count as `emitted` and as `wrong`.
    pub fn words(&self) -> [&'static str; 2] {
        if self.counts_misses { ["reads", "missed"] } else { ["emitted", "wrong"] }
    }
}

/// The outcome at one TTL.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point {
    pub ttl_ms: Span,
    pub emitted: u64,
    pub wrong: u64,
    pub at_stake: u64,
    pub peak_live_entries: u64,
    pub peak_live_bytes: u64,
    /// The range of `wrong`, if the figures are estimates.
    pub wrong_range: Option<[u64; 2]>,
    pub cost: Option<Cost>,
}

impl Point {
    /// The bad end of the range of `wrong`.
    pub fn most_wrong(&self) -> u64 {
        self.wrong_range.map_or(self.wrong, |[_, high]| high)
    }

    pub fn is_upper_bound(&self) -> bool {
        is_upper_bound(self.wrong, self.wrong_range)
    }

    pub fn wrong_share(&self) -> Share {
        Share::of(self.wrong, self.at_stake.max(self.wrong))
    }
}

/// Estimated costs, at the job file's prices.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cost {
    /// Disk, retained checkpoints and tiers.
    pub storage_per_month: f64,
    /// The time to rebuild the state after losing it, by replaying one TTL of input.
    pub replay_ms: Option<Span>,
    pub replay_cost: Option<f64>,
    /// Whether the sources' `retention` covers that replay. `None` if they do not set it.
    pub can_rebuild: Option<bool>,
}

/// The figures of a full run at one TTL, on the job's own backend. Each size is the run's peak.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confirmed {
    pub ttl_ms: Span,
    pub wrong: u64,
    /// On heap, the stored bytes.
    pub disk_bytes: u64,
    pub checkpoint_bytes: u64,
    pub retained_bytes: u64,
}

/// Gaps between a key's consecutive events that are shorter than `under_ms`, and not in the previous bucket.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct GapBucket {
    pub under_ms: Span,
    pub gaps: u64,
}
