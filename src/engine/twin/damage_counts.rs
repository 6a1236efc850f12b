//! What the twin counts of an operator's wrong results beyond their number. The counts lie after the operator's own, so a
//! checkpoint keeps them.

use crate::{job::Job, model::WrongKind, operator::Counters, units::Span};

// `--state-dir` stores them by position.
const TWIN_RESULTS: usize = 0;
const KINDS: usize = 1;
const BY_STATE: usize = 4;
/// For each of the job's states: results blamed on it, timers that found it expired, and the greatest age that one needed.
const PER_STATE: usize = 3;

fn start(job: &Job, operator: usize) -> usize {
    let declared = &job.operators[operator].declared;
    declared.counters.len() + declared.unnamed_counts
}

pub(super) fn make_room(job: &Job, operator: usize, twin: &mut Counters) {
    twin.counts.resize(start(job, operator) + BY_STATE + PER_STATE * job.states.len(), 0);
}

pub(crate) struct DamageCounts<T>(T);

impl<'a> DamageCounts<&'a mut [u64]> {
    #[inline]
    pub(super) fn to_add_to(job: &Job, operator: usize, twin: &'a mut Counters) -> Self {
        Self(&mut twin.counts[start(job, operator)..])
    }

    #[inline]
    pub(super) fn add_twin_result(&mut self, weight: u64) {
        self.0[TWIN_RESULTS] += weight;
    }

    pub(super) fn add_wrong(&mut self, kind: WrongKind, state: Option<usize>, weight: u64) {
        self.0[KINDS + kind as usize] += weight;
        state.into_iter().for_each(|state| self.0[BY_STATE + PER_STATE * state] += weight);
    }

    pub(super) fn add_late_timer(&mut self, state: usize, age: Span, weight: u64) {
        let own = &mut self.0[BY_STATE + PER_STATE * state..];
        (own[1], own[2]) = (own[1] + weight, own[2].max(age.ms().unsigned_abs()));
    }
}

impl<'a> DamageCounts<&'a [u64]> {
    pub fn of(job: &Job, operator: usize, twin: &'a Counters) -> Self {
        Self(&twin.counts[start(job, operator)..])
    }

    pub fn twin_results(&self) -> u64 {
        self.0[TWIN_RESULTS]
    }

    pub fn of_kind(&self, kind: WrongKind) -> u64 {
        self.0[KINDS + kind as usize]
    }

    pub fn blamed(&self, state: usize) -> u64 {
        self.0[BY_STATE + PER_STATE * state]
    }

    pub fn late_timers(&self, state: usize) -> (u64, Span) {
        let own = &self.0[BY_STATE + PER_STATE * state..];
        (own[1], Span::millis(own[2].cast_signed()))
    }
}
