//! Findings from the calls of a tapped job.

use super::subject::{FEW_ENTRIES, Raised, Subject};
use crate::{
    model::Reads,
    units::{Share, Size, counted, grouped},
};

/// A figure from a sample has `~` before it.
fn about(subject: &Subject, count: u64, noun: &str) -> String {
    format!("{}{}", subject.summary.about(), counted(count, noun))
}

pub(super) fn missed_reads(subject: &Subject) -> Raised {
    let (reads, ttl) = (subject.figures.reads.as_ref()?, subject.figures.ttl_ms?);
    let Reads { misses: Some(misses @ 1..), safe_ttl_ms: Some(safe), .. } = *reads else { return None };
    // The business has said which losses it accepts.
    if subject.declared.lookback.is_some_and(|lookback| ttl >= lookback) || safe <= ttl {
        return None;
    }
    // In SQL it is known whether a miss has spoilt any result.
    let blamed = subject.figures.blamed.filter(|_| subject.declared.sql.is_some());
    if blamed == Some(0) {
        return None;
    }
    let what = match reads.observed_misses.filter(|_| reads.logged_ttl_ms == Some(ttl) && !reads.misses_estimated) {
        Some(observed) => format!("The job's TTL of {ttl} has made {} miss", about(subject, observed, "read")),
        None => format!("A TTL of {ttl} makes ~{} miss", counted(misses, "read")),
    };
    let share = reads
        .reads_at_stake
        .map(|at_stake| format!(", {} of those that had something to find", Share::of(misses, at_stake)));
    let message = format!(
        "{what}{}{}. The longest wait here is {}. If forgetting is what the TTL is for, silence this.",
        share.unwrap_or_default(),
        blamed.map(|wrong| format!(", which gave {}", counted(wrong, "wrong result"))).unwrap_or_default(),
        safe.rough()
    );
    Some((message, vec![subject.set("ttl", safe.round_up())]))
}

pub(super) fn never_read(subject: &Subject) -> Raised {
    let (figures, reads) = (subject.figures, subject.figures.reads.as_ref()?);
    // A window's contents are read when it closes, which may be after the log's end.
    (reads.lookups == 0 && figures.entries.written >= FEW_ENTRIES && figures.takes_ttl).then(|| {
        let message = format!(
            "It took {} and no read in {}, and holds {}{}. Unless a rare event or a late timer reads it, remove it from the job.",
            about(subject, figures.entries.written, "write"),
            subject.elapsed().rough(),
            subject.summary.about(),
            Size(figures.live_bytes)
        );
        (message, Vec::new())
    })
}

/// A TTL beside timers costs a timestamp in each entry, and can take state from a timer that still needs it.
pub(super) fn cleared_by_timers(subject: &Subject) -> Raised {
    let (figures, cleared) = (subject.figures, subject.cleared_by_timers()?);
    let advice = match figures.ttl_ms {
        Some(ttl) => format!("Its TTL of {ttl} is only a safety net, and must outlast the timers"),
        None => "It needs no TTL while every key gets a timer".into(),
    };
    figures.takes_ttl.then(|| {
        let left = format!("{}{}", subject.summary.about(), grouped(figures.twin_entries.unwrap_or(0)));
        (format!("Timers have cleared {}, and left {left}. {advice}.", about(subject, cleared, "entry")), Vec::new())
    })
}
