//! One answer for a whole job: a TTL for each state, or none. It is the JSON that `tune` prints, so its field names are fixed.

use serde::{Deserialize, Serialize};

use super::{Budget, Tuning, is_upper_bound};
use crate::{
    state::UpdateType,
    units::{Share, Size, Span, grouped},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Goal {
    /// At each of the job's outputs.
    pub max_wrong: Option<Budget>,
    /// Of the disk, and of a checkpoint.
    pub max_size: Option<Size>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Advice {
    /// Each of the job's states, in its order.
    pub states: Vec<AdvisedState>,
    /// Under the proposal, at the output that uses most of its budget.
    pub wrong: u64,
    pub peak_live_bytes: u64,
    /// False if the capture cannot tell, or nothing fits.
    pub settled: bool,
    /// Whether the proposal is within the budgets.
    pub fits: bool,
    pub headline: String,
    /// What the capture cannot tell.
    pub doubts: Vec<Doubt>,
    pub notes: Vec<String>,
    pub goal: Goal,
    /// For a call log, which shows no results, each state's misses stand for an output's wrong results.
    pub counts_misses: bool,
    /// Each of a real run. Both are `None` in a first estimate.
    pub today: Option<Measures>,
    pub proposed: Option<Measures>,
    /// The job's size against its wrong results, smallest first.
    pub curve: Vec<Choice>,
    /// What to change in the job.
    pub paste: Vec<String>,
    pub runs: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct AdvisedState {
    pub operator: String,
    pub name: String,
    /// As it is shown.
    pub path: String,
    /// Whether a TTL on it can change anything.
    pub is_tuned: bool,
    /// Today's.
    pub ttl_ms: Option<Span>,
    pub recommended_ttl_ms: Option<Span>,
    /// What was found to be just within the budget, before the margin and rounding.
    pub least_ttl_ms: Option<Span>,
    pub update: UpdateType,
    pub recommended_update: UpdateType,
    /// Its margin, or why it has no TTL or keeps today's.
    pub why: String,
}

/// A reason why an answer is not settled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Doubt {
    pub why: String,
    /// The length of a capture that could settle it.
    pub needs_capture_ms: Option<Span>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measures {
    pub outputs: Vec<OutputCount>,
    /// By state.
    pub peak_live_bytes: Vec<u64>,
    /// On the heap, the stored bytes.
    pub disk_bytes: u64,
    pub checkpoint_bytes: u64,
    /// Of the disk and retained checkpoints, if the job gives their prices.
    pub cost_per_month: Option<f64>,
    /// Whether Flink would throw, and the job fail.
    pub fails: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OutputCount {
    pub name: String,
    pub emitted: u64,
    pub wrong: u64,
    /// If `wrong` is an estimate.
    pub wrong_range: Option<[u64; 2]>,
    /// What a share is of.
    pub at_stake: u64,
    /// Differences that a lookback accepts.
    pub accepted: u64,
}

impl OutputCount {
    /// The bad end of its range.
    pub fn most_wrong(&self) -> u64 {
        self.wrong_range.map_or(self.wrong, |[_, high]| high)
    }

    pub fn is_upper_bound(&self) -> bool {
        is_upper_bound(self.wrong, self.wrong_range)
    }

    pub fn share(&self) -> Share {
        Share::of(self.wrong, self.at_stake.max(self.wrong))
    }

    pub fn fits(&self, budget: Budget) -> bool {
        budget.allows(self.most_wrong(), self.at_stake)
    }

    /// Such as `12 of 1,490 wrong (0.8%)`, with a range for a sample.
    pub fn describe(&self, word: &str) -> String {
        let share = |wrong: u64| Share::of(wrong, self.at_stake.max(wrong));
        let (wrong, share) = match self.wrong_range {
            _ if self.is_upper_bound() => (format!("at most {}", grouped(self.wrong)), self.share().to_string()),
            Some([low, high]) if low < high => {
                (format!("{} to {}", grouped(low), grouped(high)), format!("{} to {}", share(low), share(high)))
            }
            range => {
                (format!("{}{}", if range.is_some() { "~" } else { "" }, grouped(self.wrong)), self.share().to_string())
            }
        };
        format!("{wrong} of {} {word} ({share})", grouped(self.at_stake.max(self.wrong)))
    }

    /// The one that is furthest over this budget, or nearest to it.
    pub fn worst(outputs: &[Self], budget: Option<Budget>) -> Option<&Self> {
        let measure = |output: &Self| match budget {
            Some(Budget::Count(_)) => output.most_wrong() as f64,
            _ => output.most_wrong() as f64 / output.at_stake.max(output.most_wrong()).max(1) as f64,
        };
        outputs.iter().max_by(|a, b| measure(a).total_cmp(&measure(b)).then(a.at_stake.cmp(&b.at_stake)))
    }
}

impl Measures {
    pub fn size(&self) -> Size {
        Size(self.disk_bytes.max(self.checkpoint_bytes))
    }

    pub fn live_bytes(&self) -> u64 {
        self.peak_live_bytes.iter().sum()
    }
}

/// One point of a job's curve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Choice {
    /// By state.
    pub states: Vec<(Option<Span>, UpdateType)>,
    pub peak_live_bytes: u64,
    /// At the worst output.
    pub wrong_share: Share,
    /// If not, its figures are estimates from the states' reads.
    pub is_measured: bool,
    pub is_recommended: bool,
}

impl Choice {
    pub fn applied_to(&self, tuning: &Tuning) -> Tuning {
        let mut tuning = tuning.clone();
        tuning.states.iter_mut().zip(&self.states).for_each(|(state, own)| (state.ttl, state.update) = *own);
        tuning
    }
}

impl Advice {
    pub fn applied_to(&self, tuning: &Tuning) -> Tuning {
        let mut tuning = tuning.clone();
        for (state, advised) in tuning.states.iter_mut().zip(&self.states).filter(|(_, advised)| advised.is_tuned) {
            (state.ttl, state.update) = (advised.recommended_ttl_ms, advised.recommended_update);
        }
        tuning
    }

    /// What counts against its budget.
    pub fn noun(&self) -> &'static str {
        if self.counts_misses { "missed read" } else { "wrong result" }
    }
}
