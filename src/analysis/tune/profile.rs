//! One run in which nothing expires, and what it says of each state under any TTL.

use std::sync::Arc;

use crate::{
    Result,
    analysis::Sweeper,
    engine::{FULL_BATCH, Progress, Run, RunOptions},
    model::{Interval, StateTuning},
    state::{UpdateType, backend::BackendKind},
    units::{Millis, Span},
};

/// How often sizes are looked at. It is prime, so that the looks do not all fall at one hour of the day.
const LOOKS: i64 = 41;
/// A TTL that stamps entries, and never ends.
const FOR_EVER: Span = Span::days(36_500);
/// Between two TTLs that a person would type, the search tries so many steps.
const STEPS_BETWEEN: i32 = 4;

/// The TTLs that a search may try: those that a person would type, and some between.
pub(super) fn ladder(span: Span) -> Arc<[Span]> {
    let top = (span + Span::millis(1)).typed_up();
    let typed: Vec<Span> = Span::typed_ones().take_while(|ttl| *ttl <= top).collect();
    let between = |pair: &[Span]| {
        let (low, ratio) = (pair[0], pair[1].ms() as f64 / pair[0].ms() as f64);
        (0..STEPS_BETWEEN).map(move |step| low.times(ratio.powf(f64::from(step) / f64::from(STEPS_BETWEEN))).rough_up())
    };
    let mut all: Vec<Span> = typed.windows(2).flat_map(between).chain([top]).collect();
    all.dedup();
    all.into()
}

pub(super) struct StateProfile {
    /// For each TTL of the ladder: the events that need an older entry, and the most bytes that are younger.
    pub misses: Vec<u64>,
    pub bytes: Vec<u64>,
    /// The events that read an entry at all.
    pub reads: u64,
    pub longest_wait: Span,
    /// After the cut: the events that looked for an entry and found none.
    pub strangers: u64,
    /// With no TTL, at its peak.
    pub whole_bytes: u64,
    pub whole_entries: u64,
    /// Whether it stopped growing before the cut.
    pub is_bounded: bool,
    pub timers: u64,
}

impl Sweeper<'_> {
    /// `updates` has the update type of each state.
    pub(super) fn profile(&self, ladder: &Arc<[Span]>, updates: &[UpdateType]) -> Result<Vec<StateProfile>> {
        let (job, capture, mut tuning) = (self.job, self.capture(), self.tuning.clone());
        (tuning.backend.config.kind, tuning.backend.checkpoint) = (BackendKind::Heap, Interval::Off);
        let tuned = || (0..job.states.len()).filter(|state| job.states[*state].ttl_matters());
        tuned().for_each(|state| tuning.states[state].ttl = None);
        let inputs = self.inputs.under(job, &tuning, &mut |_| (self.on_progress)(0))?;
        for state in tuned() {
            let (update, clock) = (updates[state], tuning.states[state].clock);
            tuning.states[state] =
                StateTuning { ttl: Some(FOR_EVER), update, clock, in_background: false, ..StateTuning::default() };
        }
        let mut run = Run::start(job.clone(), inputs, tuning, &RunOptions { has_twin: false, ..self.options.clone() })?;
        run.count_read_ages(ladder, capture.cut());
        let (mut bytes, mut at_cut) = (vec![vec![0; ladder.len()]; job.states.len()], None);
        for look in 1..=LOOKS {
            let until = if look == LOOKS { Millis::MAX } else { capture.start + capture.span.ms() / LOOKS * look };
            while run.advance(until, FULL_BATCH)? == Progress::Event {
                self.report_progress(0)?;
            }
            for state in tuned() {
                bytes[state]
                    .iter_mut()
                    .zip(run.bytes_younger_than(state, ladder))
                    .for_each(|(most, now)| *most = now.max(*most));
            }
            at_cut = at_cut.or_else(|| (until >= capture.cut()).then(|| run.summary()));
        }
        let summary = run.summary();
        let profile = |(number, mut bytes): (usize, Vec<u64>)| {
            let (state, up) = (&summary.states[number], |count| job.projection_of_state(&job.states[number]).up(count));
            let ages = run.read_ages(number)?;
            let reads: u64 = ages.counts.iter().sum();
            let older = |older: &mut u64, count: &u64| {
                *older -= count;
                Some(up(*older))
            };
            // An operator that clears keys by timers stamps nothing, so its size is taken to grow evenly with its TTL.
            if job.states[number].sql.as_ref().is_some_and(|sql| sql.is_by_timers) {
                let share = |ttl: &Span| (ttl.ms() as f64 / capture.span.ms().max(1) as f64).min(1.0);
                bytes = ladder.iter().map(|ttl| (state.peak_live_bytes as f64 * share(ttl)) as u64).collect();
            }
            let before = at_cut.as_ref().map_or(0, |summary| summary.states[number].peak_live_entries);
            Some(StateProfile {
                misses: ages.counts.iter().take(ladder.len()).scan(reads, older).collect(),
                bytes,
                reads: up(reads),
                longest_wait: ages.longest,
                strangers: up(ages.found_nothing),
                whole_bytes: state.peak_live_bytes,
                whole_entries: state.peak_live_entries,
                is_bounded: state.peak_live_entries * 10 <= before * 11 + 10,
                timers: summary.operators[job.states[number].operator].timers,
            })
        };
        Ok(bytes.into_iter().enumerate().filter_map(profile).collect())
    }
}
