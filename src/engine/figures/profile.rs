//! What one run without expiry says of each state under any TTL.

use std::sync::Arc;

use crate::{
    engine::{Run, dataflow::ReadAges},
    units::{Millis, Span},
};

impl Run {
    /// From now on, counts each state's reads by these ages. `cut` is when the last part of the input starts.
    pub fn count_read_ages(&mut self, edges: &Arc<[Span]>, cut: Millis) {
        for stage in &mut self.dataflow.stages {
            stage.read_ages = Some(vec![ReadAges::new(edges.clone(), cut); stage.peaks.len()]);
        }
    }

    pub fn read_ages(&self, state: usize) -> Option<&ReadAges> {
        let state = &self.job.states[state];
        self.dataflow.stages[state.operator].read_ages.as_ref().map(|all| &all[state.index])
    }

    /// For each of these ascending ages, the bytes of a state's entries that are younger.
    pub fn bytes_younger_than(&mut self, state: usize, ages: &[Span]) -> Vec<u64> {
        self.sync_clocks();
        let (stored, mut younger, mut bytes) = (self.stored(&self.job.states[state]), Span::ZERO, 0);
        let add = |age: &Span| {
            let from = std::mem::replace(&mut younger, *age);
            bytes += stored.sum(|store| store.stamped_between(store.now() - age.ms(), store.now() - from.ms())).bytes;
            stored.projection.up(bytes)
        };
        ages.iter().map(add).collect()
    }
}
