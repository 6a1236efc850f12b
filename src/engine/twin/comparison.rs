//! The count of one operator's results that differ from its twin's.
//!
//! A result that differs is wrong, unless a `lookback` accepts it. For that, each key remembers the
//! newest write that it has lost. While that write is within the lookback of the current event, the
//! business still needed it; once it is older, so is all that the key has lost.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;

use super::{
    blame::{Expired, Tracer},
    last_results::LastResults,
};

use crate::{
    engine::dataflow::{KeyWatch, LoggedCall, LoggedLoss, Seen},
    model::{Blame, Cause, Event, TwinCounts},
    state::Key,
    units::{Millis, Span},
};

const EXAMPLES_PER_CAUSE: usize = 40;

/// One call's results, where they differ.
pub(crate) struct Difference {
    pub time: Millis,
    pub key: Key,
    pub expected: SmallVec<[Event; 1]>,
    pub actual: SmallVec<[Event; 1]>,
    pub expired: Option<Expired>,
}

/// Aligned, because another core writes it while the job runs.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Comparison {
    pub counts: TwinCounts,
    /// The latest wrong results of each cause and state.
    pub examples: BTreeMap<(Cause, Option<usize>), VecDeque<Difference>>,
    pub tracer: Tracer,
    /// Whether another operator reads its results.
    pub(super) is_read: bool,
    /// Only of an output that gives totals, and only while it is known for every key from the start.
    pub last_results: Option<LastResults>,
    /// Kept only at or downstream of an operator with a lookback.
    pub blame: Option<Blame>,
    /// To save memory, the twin follows one key in two to this power.
    pub halvings: u32,
    pub key_watch: Option<KeyWatch>,
    /// Whether any of the job's entries in this operator had expired by the last call that was compared.
    pub(super) has_lost_state: bool,
}

#[inline]
fn is_followed(key: &Key, halvings: u32) -> bool {
    halvings == 0 || is_hash_followed(key.sample_hash(), halvings)
}

#[inline]
fn is_hash_followed(hash: u64, halvings: u32) -> bool {
    // `--sample` goes by the hash's high bits and the buckets by its low byte, so these bits are independent of both.
    (hash >> 8).trailing_zeros() >= halvings
}

impl Comparison {
    /// How many keys each followed key stands for.
    #[inline]
    pub fn weight(&self) -> u64 {
        1 << self.halvings
    }

    #[inline]
    pub(super) fn follows(&self, key: &Key) -> bool {
        is_followed(key, self.halvings)
            && self.key_watch.as_ref().is_none_or(|watch| !watch.is_alone || watch.covers(key))
    }

    #[inline]
    pub(super) fn note_loss(&mut self, loss: &LoggedLoss) {
        if is_hash_followed(loss.key_hash, self.halvings) {
            self.tracer.note_loss(loss);
        }
    }

    pub(super) fn halve(&mut self) {
        self.halvings += 1;
        self.tracer.keep_keys(|hash| is_hash_followed(hash, self.halvings));
        self.last_results = None;
        if let Some(blame) = &mut self.blame {
            blame.lost.retain(|key, _| is_followed(key, self.halvings));
            blame.tainted.retain(|key| is_followed(key, self.halvings));
            blame.lost.shrink_to_fit();
            blame.tainted.shrink_to_fit();
        }
    }

    /// About how much of the process's memory it takes, with room for its tables to double.
    pub fn memory(&self) -> u64 {
        let keys = self.blame.as_ref().map_or(0, |blame| blame.lost.len() + blame.tainted.len());
        (keys * 3 * size_of::<(Key, Millis)>()
            + self.tracer.memory()
            + self.last_results.as_ref().map_or(0, LastResults::memory)) as u64
    }

    /// Takes what one of the job's calls says of its state.
    #[inline]
    pub(super) fn note_job_call(&mut self, call: &LoggedCall) {
        self.has_lost_state = call.has_lost_state;
        if let Some(watch) = &mut self.key_watch {
            watch.calls += 1;
        }
        let Some(blame) = &mut self.blame else { return };
        for (key, written) in call.losses.iter().filter(|(key, _)| is_followed(key, self.halvings)) {
            let newest = blame.lost.entry(key.clone()).or_insert(*written);
            *newest = (*newest).max(*written);
        }
    }

    /// Marks keys that a wrong result from upstream has reached. No lookback accepts their differences.
    pub(super) fn taint<'a>(&mut self, keys: impl Iterator<Item = &'a Key>) {
        if let Some(blame) = &mut self.blame {
            blame.tainted.extend(keys.cloned());
        }
    }

    /// Counts a difference as accepted or as wrong. True if it is wrong.
    pub(super) fn count(&mut self, difference: Difference, cause: Cause, lookback: Option<Span>) -> bool {
        let Difference { time, key, expected, actual, expired } = &difference;
        let event_time = actual.iter().chain(expected).next().map_or(*time, Event::time);
        let is_past_lookback =
            |written: &Millis| lookback.is_some_and(|span| Span::between(*written, event_time) >= span);
        let accepts = |blame: &Blame| !blame.tainted.contains(key) && blame.lost.get(key).is_none_or(is_past_lookback);
        let (is_accepted, weight) = (self.blame.as_ref().is_some_and(accepts), self.weight());
        if let Some(watch) = self.key_watch.as_mut().filter(|watch| watch.covers(key)) {
            watch.note(*time, Seen::Difference(expected.to_vec(), (!is_accepted).then_some(cause)));
        }
        if is_accepted {
            self.counts.accepted += weight;
            return false;
        }
        self.counts.wrong += weight;
        self.counts.wrong_by_bucket.add(key.sample_hash() as u8, weight);
        *self.counts.wrong_by_cause.entry(cause).or_default() += weight;
        let examples = self.examples.entry((cause, expired.as_ref().map(|expired| expired.state))).or_default();
        if examples.len() == EXAMPLES_PER_CAUSE {
            examples.pop_front();
        }
        examples.push_back(difference);
        true
    }
}
