//! Sweeps, findings, checks and a key's history, as tables and text.

use super::{
    Table,
    format::{estimate, estimate_sign, lines, money, or_blank},
    tune,
};
use crate::{
    model::{Finding, HistoryKind, KeyHistory, KeyHistoryEntry, Point, Sweep, Verdict},
    units::{Share, Size, Span, counted, date_time, grouped},
};

/// The share of the gaps between a key's events that are under a TTL, if that TTL is the edge of a bucket.
pub(crate) fn gaps_under(sweep: &Sweep, ttl: Span) -> Option<Share> {
    let count = |limit: Span| {
        sweep.gaps.iter().filter(|bucket| bucket.under_ms <= limit).map(|bucket| bucket.gaps).sum::<u64>()
    };
    (ttl.round_up() == ttl && !sweep.gaps.is_empty()).then(|| Share::of(count(ttl), count(Span::millis(i64::MAX))))
}

pub(crate) fn points(sweep: &Sweep) -> Table {
    let row = |point: &Point| {
        let (cost, about) = (point.cost, if point.wrong_range.is_some() { "~" } else { "" });
        vec![
            format!(
                "{}{}",
                point.ttl_ms,
                if Some(point.ttl_ms) == sweep.round_ttl_ms && sweep.advice.is_none() { " *" } else { "" }
            ),
            format!("{about}{}", grouped(point.emitted)),
            estimate(point.wrong, point.wrong_range, grouped),
            format!("{about}{}", grouped(point.at_stake.max(point.wrong))),
            format!("{}{}", estimate_sign(point.wrong, point.wrong_range), point.wrong_share()),
            format!("{about}{}", grouped(point.peak_live_entries)),
            format!("{about}{}", Size(point.peak_live_bytes)),
            or_blank(gaps_under(sweep, point.ttl_ms)),
            or_blank(
                cost.filter(|cost| cost.storage_per_month > 0.0)
                    .map(|cost| format!("~{}", money(cost.storage_per_month))),
            ),
            or_blank(cost.and_then(|cost| cost.replay_ms).map(|span| format!("~{}", span.rough()))),
            or_blank(cost.and_then(|cost| cost.replay_cost).map(|cost| format!("~{}", money(cost)))),
            or_blank(cost.and_then(|cost| cost.can_rebuild).map(|can| if can { "yes" } else { "no" })),
        ]
    };
    let header = [
        "ttl",
        sweep.words()[0],
        sweep.words()[1],
        "of",
        "share",
        "peak live",
        "peak bytes",
        "gaps under",
        "storage/month",
        "replay",
        "replay cost",
        "can rebuild",
    ];
    Table::new(&header, 1, sweep.points.iter().map(row)).without_blank_columns()
}

pub(crate) fn sweep_title(sweep: &Sweep, is_one_of_several: bool) -> String {
    let is_elsewhere =
        sweep.outputs.iter().any(|output| sweep.states.iter().all(|state| !state.starts_with(&format!("{output}/"))));
    let outputs =
        (is_elsewhere && !sweep.counts_misses).then(|| format!(", as seen at {}", sweep.outputs.join(" or ")));
    let states = match (sweep.states.len(), is_one_of_several) {
        (1, false) => sweep.states.join(""),
        (1, true) => format!("{} by itself, with the others as they are", sweep.states.join("")),
        (count, _) => format!("All {count} states at one TTL"),
    };
    states + &*outputs.unwrap_or_default()
}

/// With one answer for several states, the tables come first, and say nothing of their own.
pub(crate) fn sweep_text(sweep: &Sweep) -> String {
    let has_one_answer = sweep.advice.is_some();
    let part = |sweep: &Sweep, is_one_of_several: bool| {
        let headline = [&sweep.headline].into_iter().filter(|_| sweep.settled.is_some() || !is_one_of_several);
        let sentences = headline.chain(&sweep.notes).filter(|_| !has_one_answer);
        let title = lines([sweep_title(sweep, is_one_of_several)]);
        format!("{}\n", format!("{title}{}\n{}", points(sweep).text(), lines(sentences.cloned())).trim_end())
    };
    let tables = [part(sweep, false)].into_iter().chain(sweep.by_state.iter().map(|own| part(own, true)));
    tables.chain(sweep.advice.as_deref().map(tune::text)).collect::<Vec<_>>().join("\n")
}

pub(crate) fn sweep_csv(sweep: &Sweep) -> String {
    let rows = [sweep].into_iter().chain(&sweep.by_state).flat_map(|sweep| {
        sweep.points.iter().map(|point| {
            let figures = [
                point.ttl_ms.ms().unsigned_abs(),
                point.emitted,
                point.wrong,
                point.at_stake,
                point.peak_live_entries,
                point.peak_live_bytes,
            ];
            [sweep.states.join(" ")].into_iter().chain(figures.map(|figure| figure.to_string())).collect()
        })
    });
    Table::new(&["states", "ttl_ms", "emitted", "wrong", "at_stake", "peak_live_entries", "peak_live_bytes"], 1, rows)
        .csv()
}

pub(crate) fn finding_text(finding: &Finding) -> String {
    format!("{}{}", finding.message, finding.fix_text().map(|fix| format!(" Fix: {fix}")).unwrap_or_default())
}

pub(crate) fn findings_text(findings: &[Finding]) -> String {
    lines(findings.iter().map(|finding| format!("[{}] {}: {}", finding.name, finding.subject, finding_text(finding))))
}

pub(crate) fn verdicts(verdicts: &[Verdict]) -> Table {
    let row = |verdict: &Verdict| {
        vec![if verdict.passed { "pass" } else { "FAIL" }.into(), verdict.expectation.clone(), verdict.figure.clone()]
    };
    Table::new(&["check", "expected", "found"], 3, verdicts.iter().map(row))
}

pub(crate) fn key_history_table(history: &KeyHistory, entries: Vec<&KeyHistoryEntry>) -> Table {
    let rows = entries.into_iter().map(|entry| {
        vec![
            date_time(entry.time_ms),
            history.key.clone(),
            entry.subject.clone(),
            entry.what.to_string(),
            entry.detail.clone(),
        ]
    });
    Table::new(&["time (UTC)", "key", "where", "what", "detail"], 5, rows)
}

pub(crate) fn key_history_text(history: &KeyHistory) -> String {
    let mut table = key_history_table(history, history.merged());
    // The heading names the key, so its column is emptied and then dropped.
    for row in &mut table.rows {
        row[1].clear();
    }
    let wrong = history.history.iter().filter(|entry| entry.what == HistoryKind::Wrong).count() as u64;
    let first = history.history.iter().find(|entry| entry.what == HistoryKind::Wrong);
    let first = first.map(|entry| format!(", the first at {}", date_time(entry.time_ms))).unwrap_or_default();
    let wrong = match counted(wrong, "wrong result") {
        wrong if history.has_only_examples => format!("{wrong} among the job's latest; earlier ones show as misses"),
        wrong if history.omitted > 0 => format!("at least {wrong}{first}"),
        wrong => format!("{wrong}{first}"),
    };
    let omitted = (history.omitted > 0).then(|| {
        format!(
            "{} left out. The start is here, and what is near the first wrong result.",
            counted(history.omitted, "line")
        )
    });
    format!(
        "{}\n{}",
        lines([format!("Key {}: {wrong}", history.key)].into_iter().chain(omitted)),
        table.without_blank_columns().text()
    )
}
