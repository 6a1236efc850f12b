//! Where a TTL is not the cure, and what is.

use super::{
    knobs::{Knob, Setting, is_regular_join},
    profile::StateProfile,
};
use crate::{
    job::Job,
    units::{Size, Span},
};

/// An entry of this size is likely to hold more than its operator needs.
const LARGE_ENTRY: Size = Size::kib(1);

/// An interval join takes only inserts.
fn has_only_inserts(job: &Job, operator: usize) -> bool {
    match &job.sql {
        Some(sql) => {
            sql.reads_only_tables(operator)
                && sql.tables().iter().all(|table| table.changes == crate::sql::Changes::Append)
        }
        None => job.operators[operator].declared.ports.iter().all(|port| !port.stream.has_retractions),
    }
}

pub(super) fn cures(job: &Job, knobs: &[Knob], settings: &[Setting], profiles: &[StateProfile]) -> Vec<String> {
    let (mut cures, whole) = (Vec::new(), profiles.iter().map(|state| state.whole_bytes).sum::<u64>());
    let is_much = |profile: &StateProfile| profile.whole_bytes * 4 >= whole.max(1);
    for (knob, (ttl, _)) in knobs.iter().zip(settings) {
        let (state, profile) = (&job.states[knob.states[0]], &profiles[knob.states[0]]);
        let entry = Size(profile.whole_bytes / profile.whole_entries.max(1));
        if entry >= LARGE_ENTRY && is_much(profile) {
            cures.push(format!(
                "An entry of {} takes {entry}. A smaller row, with only the fields that are read, loses no result.",
                state.path
            ));
        }
        if profile.timers > profile.whole_entries.max(1) / 2 && knob.is_bounded {
            cures.push(format!(
                "Timers clear {}, so a TTL is only a safety net there, and must outlast them.",
                state.path
            ));
        } else if ttl.is_none() && !knob.is_bounded && job.sql.is_none() && !is_regular_join(job, state.operator) {
            cures.push(format!(
                "{} keeps growing. Clear a key when its work is done, or by a timer at a time that its events give.",
                state.path
            ));
        }
    }
    for operator in
        (0..job.operators.len()).filter(|operator| is_regular_join(job, *operator) && has_only_inserts(job, *operator))
    {
        let sides = || knobs.iter().zip(settings).filter(|(knob, _)| job.states[knob.states[0]].operator == operator);
        let wait = sides().map(|(knob, _)| knob.longest_wait).max().filter(|wait| *wait > Span::ZERO);
        if let Some(wait) = wait.filter(|_| sides().all(|(_, (ttl, _))| ttl.is_some())) {
            cures.push(format!(
                "The rows of {} meet within {}. An interval join would drop them by event time, with no TTL, also in a backfill or after an outage.",
                job.operators[operator].uid,
                wait.rough_up()
            ));
        }
    }
    let untimed = job.states.iter().zip(profiles).filter(|(state, profile)| !state.takes_ttl && is_much(profile));
    cures.extend(untimed.map(|(state, profile)| {
        format!(
            "No TTL applies to {}, which holds up to {}. Only the job itself can keep less there.",
            state.path,
            Size(profile.whole_bytes)
        )
    }));
    cures
}
