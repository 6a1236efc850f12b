//! Findings about state that is larger than it need be.

use super::{
    growth,
    subject::{FEW_ENTRIES, Raised, Subject, set_backend},
};
use crate::{
    analysis::capture::{Capture, not_settled},
    model::{Action, Interval},
    state::{
        FlinkVersion, Kind, UpdateType,
        backend::{BackendKind, CompactionStyle},
    },
    units::{Share, Size, Span, counted, grouped},
};

/// Less than this is not worth a finding, where it comes of a setting that the job left open.
const FEW_BYTES: u64 = 1 << 20;

pub(super) fn no_ttl(subject: &Subject) -> Raised {
    (subject.declared.takes_ttl && subject.figures.ttl_ms.is_none() && !subject.has_timer_for_each_key()).then(|| {
        let floor = subject.run.job.least_ttl(subject.number).max(subject.operator().declared.horizon.unwrap_or_default());
        let about = subject.summary.about();
        let held = format!("{about}{} in {about}{}", counted(subject.figures.live_entries, "entry"), Size(subject.figures.stored_bytes));
        let has_need = subject.declared.lookback.or(subject.operator().declared.horizon).is_some();
        (format!("There is no TTL, so every key stays until the job clears it: {held} so far. `shelflife tune` finds one, or says that none is needed."), has_need.then(|| subject.set("ttl", floor)).into_iter().collect())
    })
}

/// The expired share of the stored entries, if it is most of them now and was over the last fifth of the run.
fn expired_share(subject: &Subject, backend: BackendKind) -> Option<String> {
    let (figures, end) = (subject.figures, subject.elapsed().ms());
    let [live, expired] = [
        subject.mean(end - end / 5, end, |point| point.live.entries),
        subject.mean(end - end / 5, end, |point| point.expired.entries),
    ];
    let is_most = figures.expired_entries >= FEW_ENTRIES.max(figures.live_entries) && expired >= live;
    let share = Share::of(figures.expired_entries, figures.expired_entries + figures.live_entries);
    (is_most && subject.summary.backend == backend).then(|| {
        format!(
            "{share} of the stored entries are expired: {}, in {}.",
            grouped(figures.expired_entries),
            Size(figures.expired_bytes)
        )
    })
}

pub(super) fn mostly_expired(subject: &Subject) -> Raised {
    let (share, config) = (expired_share(subject, BackendKind::RocksDb)?, subject.tuning.config()?);
    let (figures, backend) = (subject.figures, &subject.run.tuning().backend.config);
    let interval = subject.summary.checkpoint_interval_ms;
    let end = subject.elapsed().ms();
    let is_idle =
        figures.live_entries == 0 && subject.mean(end - end / 20, end, |point| point.live.entries) == Some(0.0);
    let (holder, fix) = if config.compaction_filter_cleanup().is_none() {
        (
            "The compaction filter is off, so only a read removes them.".into(),
            vec![subject.set("cleanup_in_background", true)],
        )
    } else if figures.ghost_entries * 2 > figures.expired_entries {
        (
            "Most are ghost map entries from a filtered savepoint, which only the job can remove.".into(),
            vec![subject.set("cleanup_full_snapshot", false)],
        )
    } else if matches!(backend.rocks.style, CompactionStyle::Fifo | CompactionStyle::None) {
        (
            format!("The compaction style {} never rewrites a file.", backend.rocks.style),
            vec![set_backend("state.backend.rocksdb.compaction.style", "LEVEL")],
        )
    } else if is_idle {
        ("The state gets no writes, so nothing is flushed and no compaction starts.".into(), Vec::new())
    } else if interval.is_none_or(|interval| interval.ms() * 3 > config.ttl.ms())
        && figures.levels.iter().all(|level| level.level <= 1)
    {
        let pace = match (subject.run.tuning().backend.checkpoint, interval.map(Span::rough)) {
            (_, None) => "there are no checkpoints to flush".into(),
            (Interval::Auto, _) if figures.expired_bytes < FEW_BYTES => return None,
            (Interval::Auto, Some(interval)) => format!("with no checkpoint interval set, this run took {interval}"),
            (_, Some(interval)) => format!("checkpoints flush only every {interval}"),
        };
        (
            format!("Compaction waits for four flushes, and {pace}."),
            vec![set_backend("checkpoint", Span::millis(config.ttl.ms() / 8).max(Span::seconds(10)).rough())],
        )
    } else {
        let period = backend.rocks.periodic_compaction;
        let can_help = backend.flink >= FlinkVersion::V2_1 && (period > config.ttl || period == Span::ZERO);
        let fix = can_help.then(|| {
            set_backend(
                "state.backend.rocksdb.compaction.filter.periodic-compaction-time",
                config.ttl.max(Span::minutes(1)),
            )
        });
        (
            "They lie in files that little new data overlaps, which wait for periodic compaction.".into(),
            fix.into_iter().collect(),
        )
    };
    Some((format!("{share} {holder}"), fix))
}

pub(super) fn cleanup_behind(subject: &Subject) -> Raised {
    let (share, counts) = (expired_share(subject, BackendKind::Heap)?, subject.figures.entries);
    let Some(cleanup) = subject.tuning.config()?.incremental_cleanup() else {
        return Some((
            format!("{share} Incremental cleanup is off, so only a read removes them."),
            vec![subject.set("cleanup_in_background", true)],
        ));
    };
    let message = format!(
        "{share} Cleanup runs only on access; it has checked {} and removed {}.",
        counted(counts.checked_by_cleanup, "key"),
        grouped(counts.removed_by_cleanup)
    );
    let fix = (cleanup.size < 1000).then(|| {
        [
            subject.set("cleanup_size", cleanup.size.saturating_mul(10).max(50)),
            subject.set("cleanup_every_record", true),
        ]
    });
    Some((message, fix.into_iter().flatten().collect()))
}

/// Reads are meant to keep a row that is looked up, and a collection whole, so long as entries do not pile up in it.
pub(super) fn never_expires(subject: &Subject) -> Raised {
    let (kept, figures) = (subject.facts.long_kept, subject.figures);
    let (why, fix) = match figures.kind {
        Kind::Reducing | Kind::Aggregating => {
            ("Each add restarts the TTL of the whole total, so it is no sliding window", Vec::new())
        }
        Kind::List | Kind::Map if !growth::is_steady(subject) => return None,
        _ => (
            "Under OnReadAndWrite each read restarts the TTL",
            // Unless a lookback accepts it, losing these entries would make results wrong.
            subject
                .declared
                .lookback
                .map(|_| subject.set("update", UpdateType::OnCreateAndWrite))
                .into_iter()
                .collect(),
        ),
    };
    let share = Share::of(kept.bytes.min(figures.live_bytes), figures.live_bytes);
    (share.0 >= 0.2 && subject.operator().declared.miss_counter.is_none()).then(|| {
        let keys = counted(kept.entries, "key");
        (format!("{keys} kept for five TTLs or more without a break, with {share} of the live bytes. {why}."), fix)
    })
}

pub(super) fn far_too_long(subject: &Subject) -> Raised {
    let (ttl, mut longest) =
        (subject.figures.ttl_ms?, subject.facts.longest_reuse.filter(|longest| *longest > Span::ZERO)?);
    if !subject.operator().declared.has_independent_states {
        // A shorter TTL for one state alone would make them expire apart.
        longest = subject.operator_facts.iter().filter_map(|facts| facts.longest_reuse).max()?;
    }
    let needed = subject.run.job.least_ttl(subject.number).max(subject.operator().declared.horizon.unwrap_or_default());
    let enough = (longest + longest).round_up().max(needed);
    // A short run could not have shown a longer wait, and a cache hides it.
    let is_sure = longest.ms() <= subject.elapsed().ms() / 5 && !subject.operator().declared.has_rank_cache;
    // While a model has wrong results, its operators' reads are not those of a job that works.
    let is_right = subject.wrong() == 0 && (subject.summary.call_log.is_some() || subject.summary.losses().1 == 0);
    (enough.ms() <= ttl.ms() / 3 && is_sure && is_right).then(|| {
        let message = format!(
            "No entry was read later than {} after its timestamp, in a run of {}, and the TTL is {ttl}.",
            longest.rough(),
            subject.elapsed().rough()
        );
        // No TTL is cut on what is only "at least".
        let capture = Capture { start: subject.summary.start_ms, span: subject.elapsed() };
        let doubts = [capture.is_shorter_than(Some(ttl)), capture.lacks_weekend()].into_iter().flatten();
        let doubts: Vec<_> = doubts.chain(capture.may_lack_returns(subject.new_entries(capture.cut()), 0.0)).collect();
        match doubts.is_empty() || needed > subject.run.job.out_of_orderness(subject.declared.operator) {
            true => (message, vec![subject.set("ttl", enough)]),
            false => (format!("{message} {enough} may do. {}", not_settled(&doubts)), Vec::new()),
        }
    })
}

pub(super) fn without_effect(subject: &Subject) -> Raised {
    let (tuning, backend) = (subject.tuning, &subject.run.tuning().backend);
    let (config, is_heap) = (tuning.config()?, backend.config.kind == BackendKind::Heap);
    let is_first = subject.summary.states.iter().position(|state| state.ttl_ms.is_some()) == Some(subject.number);
    let takes_savepoints = subject.run.job.schedule.iter().any(|entry| entry.actions.contains(&Action::Savepoint));
    let usual = crate::state::backend::RocksOptions::default();
    let candidates = [
        (
            !is_heap && config.incremental_cleanup().is_some_and(|cleanup| cleanup != Default::default()),
            "RocksDB ignores incremental cleanup",
            vec![subject.set("cleanup_size", "default"), subject.set("cleanup_every_record", false)],
        ),
        (
            !is_heap && tuning.full_snapshot && !takes_savepoints,
            "full-snapshot cleanup shrinks no RocksDB checkpoint, only canonical savepoints",
            vec![subject.set("cleanup_full_snapshot", false)],
        ),
        (
            is_heap && tuning.filter_entries.is_some_and(|entries| entries != 1000),
            "heap has no compaction filter",
            vec![subject.set("filter_query_time_after", "default")],
        ),
        (
            tuning.filter_period.is_some(),
            "Flink never passes the filter's period to RocksDB",
            vec![subject.set("filter_periodic_compaction", "default")],
        ),
        (
            is_first && is_heap && backend.incremental,
            "heap checkpoints are never incremental",
            vec![set_backend("incremental", false)],
        ),
        (
            is_first
                && backend.config.rocks.periodic_compaction != usual.periodic_compaction
                && (is_heap || backend.config.flink < FlinkVersion::V2_1),
            "the periodic compaction option works only on RocksDB, from Flink 2.1",
            vec![set_backend(
                "state.backend.rocksdb.compaction.filter.periodic-compaction-time",
                usual.periodic_compaction,
            )],
        ),
    ];
    let (reasons, fixes): (Vec<_>, Vec<_>) =
        candidates.into_iter().filter(|(applies, ..)| *applies).map(|(_, reason, fix)| (reason, fix)).unzip();
    (!reasons.is_empty()).then(|| (format!("A setting does nothing here: {}.", reasons.join("; ")), fixes.concat()))
}
