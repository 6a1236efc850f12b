//! Tracing one operator's differences to the expiry that caused them.
//!
//! The job reports each entry that it loses. A difference is blamed on one that the twin has just read, or else on
//! what last made this key differ: such a read, or a wrong result from upstream.

use std::ops::Range;

use foldhash::HashMap;

use crate::{
    engine::dataflow::LoggedLoss,
    state::{Key, Kind, store::Store},
    units::Millis,
};

/// An entry that the job lost.
#[derive(Clone, PartialEq)]
pub(crate) struct Expired {
    /// An index among the job's states.
    pub state: usize,
    pub key: Key,
    /// Not known for one that expired before a restore.
    pub at: Option<Millis>,
}

#[derive(Clone, Copy)]
struct Lost {
    stamp: Millis,
    at: Millis,
    /// Whether the twin has read it since.
    is_read: bool,
}

#[derive(Default)]
pub(crate) struct Tracer {
    /// The index of the operator's first state among the job's.
    first_state: usize,
    /// By state, and by the hash of a key: its latest loss.
    lost: Vec<HashMap<u64, Lost>>,
    marks: HashMap<u64, Expired>,
    /// With one state and no operator upstream, any difference is that state's, so reads need not be followed.
    follows_reads: bool,
    /// The only state that could make it differ, if there is just one.
    sole_state: Option<usize>,
    /// In this step, for each call that differed: where its results start in the job and in the twin, and why.
    causes: Vec<([usize; 2], Expired)>,
}

impl Tracer {
    pub fn new(states: Range<usize>, follows_reads: bool, sole_state: Option<usize>) -> Self {
        let lost = states.clone().map(|_| HashMap::default()).collect();
        Self { first_state: states.start, lost, follows_reads, sole_state, ..Self::default() }
    }

    #[inline]
    pub(super) fn note_loss(&mut self, loss: &LoggedLoss) {
        let new = Lost { stamp: loss.stamp, at: loss.at, is_read: false };
        let known = self.lost[usize::from(loss.state)].entry(loss.key_hash).or_insert(new);
        *known = if new.stamp > known.stamp { new } else { *known };
    }

    /// The lost entry that the twin's last call has read, if any. `must_look` is for a call whose reads count anyway.
    #[inline]
    pub(super) fn follow_reads(&mut self, key: &Key, stores: &[Store], must_look: bool) -> Option<Expired> {
        if self.follows_reads || must_look { self.look(key, stores) } else { None }
    }

    fn look(&mut self, key: &Key, stores: &[Store]) -> Option<Expired> {
        let (hash, mut found) = (key.sample_hash(), None);
        for (state, (store, lost)) in stores.iter().zip(&mut self.lost).enumerate() {
            let Some(oldest) = store.accounting.event.oldest.filter(|_| !lost.is_empty()) else { continue };
            let Some(loss) = lost.get_mut(&hash).filter(|loss| oldest <= loss.stamp) else { continue };
            found = found.max(Some((!std::mem::replace(&mut loss.is_read, true), loss.at, state)));
            // The job may write such a value again, and then has it. A collection lacks its lost entries for good.
            if !matches!(store.spec.kind, Kind::List | Kind::Map) && self.follows_reads {
                lost.remove(&hash);
            }
        }
        let (_, at, state) = found?;
        let expired = Expired { state: self.first_state + state, key: key.clone(), at: Some(at) };
        if self.follows_reads {
            self.mark(key, &expired);
        }
        Some(expired)
    }

    pub(super) fn mark(&mut self, key: &Key, expired: &Expired) {
        self.marks.insert(key.sample_hash(), expired.clone());
    }

    /// Whether the key differs by a total that this operator lost, and so for good.
    pub(super) fn has_lost_total(&self, key: &Key, stores: &[Store]) -> bool {
        let store =
            self.marks.get(&key.sample_hash()).and_then(|mark| stores.get(mark.state.checked_sub(self.first_state)?));
        store.is_some_and(|store| matches!(store.spec.kind, Kind::Reducing | Kind::Aggregating))
    }

    /// Why a key's results differ.
    pub(super) fn cause_of(&self, key: &Key) -> Option<Expired> {
        let hash = key.sample_hash();
        let own = || {
            let losses = self.lost.iter().enumerate().filter_map(|(state, lost)| Some((lost.get(&hash)?.at, state)));
            losses.max().map(|(at, state)| Expired { state: self.first_state + state, key: key.clone(), at: Some(at) })
        };
        let by_elimination = || self.sole_state.map(|state| Expired { state, key: key.clone(), at: None });
        self.marks.get(&hash).cloned().or_else(own).or_else(by_elimination)
    }

    #[inline]
    pub(super) fn begin_step(&mut self) {
        self.causes.clear();
    }

    pub(super) fn note_difference(&mut self, starts: [usize; 2], expired: Expired) {
        self.causes.push((starts, expired));
    }

    /// Why the job's result at this position in the step is not the twin's. After a difference, later ones shift.
    pub(super) fn cause_at(&self, position: usize) -> Option<Expired> {
        let nearest = self.causes.iter().rfind(|(starts, _)| starts.iter().any(|start| *start <= position));
        nearest.or(self.causes.first()).map(|(_, expired)| expired.clone())
    }

    pub(super) fn keep_keys(&mut self, keeps: impl Fn(u64) -> bool) {
        for lost in &mut self.lost {
            lost.retain(|hash, _| keeps(*hash));
            lost.shrink_to_fit();
        }
        self.marks.retain(|hash, _| keeps(*hash));
        self.marks.shrink_to_fit();
    }

    /// With room for its tables to double.
    pub(super) fn memory(&self) -> usize {
        let losses: usize = self.lost.iter().map(HashMap::len).sum();
        2 * (losses * size_of::<(u64, Lost)>() + self.marks.len() * size_of::<(u64, Expired)>())
    }
}
