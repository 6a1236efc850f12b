//! Findings about settings that make results wrong.

use super::subject::{Raised, Subject, set_backend};
use crate::{
    state::{
        Visibility,
        backend::{BackendKind, CompactionStyle},
    },
    units::{Span, counted, grouped},
};

fn so_far(subject: &Subject) -> String {
    subject.summary.operators[subject.declared.operator]
        .wrong
        .map(|wrong| format!(" This run has {}.", counted(wrong, "wrong result")))
        .unwrap_or_default()
}

/// The TTL is under `needed` plus the sources' out-of-orderness.
fn too_short(subject: &Subject, needed: Span, what: &str) -> Raised {
    let (ttl, disorder) = (subject.figures.ttl_ms?, subject.run.job.out_of_orderness(subject.declared.operator));
    let reach = subject.declared.tiers.last().map_or(ttl, |tier| tier.retention.max(ttl));
    (reach < needed + disorder).then(|| {
        let more = if disorder > Span::ZERO { format!(" plus {disorder} of out-of-orderness") } else { String::new() };
        (
            format!("The TTL of {ttl} is under the {needed} {what}{more}.{}", so_far(subject)),
            vec![subject.set("ttl", needed + disorder)],
        )
    })
}

pub(super) fn under_lookback(subject: &Subject) -> Raised {
    too_short(subject, subject.declared.lookback?, "lookback")
}

pub(super) fn under_window(subject: &Subject) -> Raised {
    let what = if subject.operator().declared.horizon_is_gap { "gap" } else { "of its window and lateness" };
    too_short(subject, subject.operator().declared.horizon?, what)
}

/// For a window or a session, the finding about those says it.
pub(super) fn timer_outlives(subject: &Subject) -> Raised {
    let (ttl, (timers, age)) = (subject.figures.ttl_ms?, subject.run.late_timers(subject.number)?);
    (under_window(subject).is_none() && age >= ttl).then(|| {
        let timers = format!("{}{}", subject.summary.about(), counted(timers, "timer"));
        let message = format!(
            "{timers} fired after an entry that it reads had expired. A TTL does not wait for timers: this one is {ttl}, and they \
             read entries of up to {}.",
            age.rough_up()
        );
        (message, vec![subject.set("ttl", (age + Span::millis(1)).typed_up().as_typed())])
    })
}

pub(super) fn depends_on_cleanup(subject: &Subject) -> Raised {
    let (config, counts) = (&subject.run.tuning().backend.config, subject.figures.entries);
    if config.kind == BackendKind::RocksDb && config.rocks.style == CompactionStyle::Fifo && subject.declared.takes_ttl
    {
        let lost = counted(counts.lost_with_files, "entry");
        let message = format!(
            "FIFO compaction deletes whole files after 30 days or past 1 GiB, whatever the TTL. It has taken {lost} so far."
        );
        return Some((message, vec![set_backend("state.backend.rocksdb.compaction.style", "LEVEL")]));
    }
    (subject.figures.ttl_ms.is_some() && subject.tuning.visibility == Visibility::ReturnExpiredIfNotCleanedUp).then(|| {
        let stale = counted(counts.served_stale, "stale value");
        let message = format!("An expired entry is returned until cleanup reaches it, so results change with the backend, the checkpoint interval and luck. This run served {stale}.");
        (message, vec![subject.set("visibility", Visibility::NeverReturnExpired)])
    })
}

/// A join's sides are meant to have TTLs of their own.
pub(super) fn siblings_apart(subject: &Subject) -> Raised {
    let (job, operator) = (&subject.run.job, subject.declared.operator);
    let siblings: Vec<usize> = job.states_of(operator).filter(|state| job.states[*state].ttl_matters()).collect();
    if siblings.first() != Some(&subject.number) || subject.operator().declared.has_independent_states {
        return None;
    }
    let ttl = |state: &usize| subject.summary.states[*state].ttl_ms;
    let describe = |state: &usize| {
        format!(
            "{} {}",
            job.states[*state].spec.name,
            ttl(state).map_or_else(|| "for ever".into(), |ttl| ttl.to_string())
        )
    };
    if siblings.iter().any(|state| ttl(state) != subject.figures.ttl_ms) {
        let longest = siblings.iter().filter_map(ttl).max()?;
        let fix = siblings.iter().filter(|state| ttl(state) != Some(longest)).map(|state| crate::model::Remedy {
            state: Some(job.states[*state].path.clone()),
            ..subject.set("ttl", longest)
        });
        let kept: Vec<String> = siblings.iter().map(describe).collect();
        return Some((
            format!(
                "One operator keeps {}, so a key can have one without the other.{}",
                kept.join(" and "),
                so_far(subject)
            ),
            fix.collect(),
        ));
    }
    let declared = &subject.operator().declared;
    let count =
        |counter| Some(declared.counted(counter, &subject.summary.operators[operator])).filter(|count| *count > 0);
    let fails = count(declared.failure_counter)
        .map(|count| format!(" At {} of them Flink throws, and the job fails.", grouped(count)));
    let message = format!(
        "Every row keeps the ranks alive, but not the rows that they name: {} missed rows.{} Only a TTL longer than any row stays ranked avoids it.",
        counted(count(declared.lost_rows_counter)?, "lookup"),
        fails.unwrap_or_default()
    );
    Some((message, Vec::new()))
}
