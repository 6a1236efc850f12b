//! The ages at which one state's entries are read, in a run in which none expires. They give its misses under any TTL.

use std::sync::Arc;

use crate::{
    state::store::Store,
    units::{Millis, Span},
};

#[derive(Clone)]
pub(crate) struct ReadAges {
    /// Ascending.
    edges: Arc<[Span]>,
    /// When the last part of the input starts.
    cut: Millis,
    /// For each edge: the events that needed an entry whose age is under it, and not under the edge before.
    pub counts: Vec<u64>,
    pub longest: Span,
    /// In the last part: the events that looked for an entry and found none.
    pub found_nothing: u64,
}

impl ReadAges {
    pub fn new(edges: Arc<[Span]>, cut: Millis) -> Self {
        Self { counts: vec![0; edges.len() + 1], edges, cut, longest: Span::ZERO, found_nothing: 0 }
    }

    /// Takes what the last call has read.
    pub(super) fn note(&mut self, store: &Store) {
        match store.accounting.event.oldest.map(|stamp| Span::between(stamp, store.now())) {
            Some(age) => {
                self.counts[self.edges.partition_point(|edge| *edge <= age)] += 1;
                self.longest = self.longest.max(age);
            }
            None => self.found_nothing += u64::from(store.accounting.event.has_read && store.now() >= self.cut),
        }
    }
}
