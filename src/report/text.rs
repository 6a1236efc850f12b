//! The summary for people: its sentences and tables.

use super::{
    Table,
    advice::findings_text,
    damage,
    format::{estimate, estimate_sign, lines, money, or_blank},
    reads, sql,
};
use crate::{
    model::{OperatorSummary, Skip, StateSummary, Summary},
    state::Scope,
    units::{Size, Span, counted, date_time, grouped},
};

const WORST_SHOWN: usize = 5;

pub(crate) fn heading(summary: &Summary) -> String {
    let checkpoints = summary
        .checkpoint_interval_ms
        .map_or_else(|| "no checkpoints".into(), |interval| format!("a checkpoint every {}", interval.rough()));
    format!("{} · {} · Flink {} · {checkpoints}", summary.job, summary.backend, summary.flink)
}

pub(crate) fn input(summary: &Summary) -> String {
    let span = Span::between(summary.start_ms, summary.clock_ms).rough();
    let mut text =
        format!("{} over {span}, from {} UTC", counted(summary.events, "event"), date_time(summary.start_ms));
    for (rows, reason) in
        [(summary.skipped, "skipped"), (summary.filtered, "filtered out")].into_iter().filter(|(rows, _)| *rows > 0)
    {
        text.push_str(&format!("; {} {reason}", counted(rows, "row")));
    }
    if let Some(origin) = reads::origin(summary) {
        text.push_str(&format!(", in {origin}"));
    }
    if summary.projected_by > 1.0 {
        text.push_str(&format!(
            "; figures are estimates, for {} times the keys that were run",
            (summary.projected_by * 100.0).round() / 100.0
        ));
    }
    text
}

pub(crate) fn skip_warnings(skips: &[Skip]) -> impl Iterator<Item = String> {
    skips
        .iter()
        .map(|skip| format!("skipped {} with {}, the first at {}", counted(skip.rows, "row"), skip.reason, skip.first))
}

/// The warnings to print on standard error.
pub(crate) fn warnings(summary: &Summary) -> Vec<String> {
    skip_warnings(&summary.skips).chain(summary.warnings.iter().cloned()).collect()
}

pub(crate) fn ttl(state: &StateSummary) -> String {
    match state.ttl_ms {
        Some(ttl) if state.ages_by_event_time => format!("{ttl}*"),
        Some(ttl) => ttl.to_string(),
        None if state.takes_ttl => "off".into(),
        None if state.scope == Scope::Keyed => "timers".into(),
        None => "none".into(),
    }
}

/// Where a SQL state's TTL comes from.
pub(crate) fn ttl_origin(state: &StateSummary) -> &'static str {
    match &state.sql {
        Some(sql) if sql.setting.is_none() => "Timers or the rows themselves clear it, and no TTL applies.",
        Some(sql) if sql.is_by_timers => {
            "The operator clears a key that has been idle for 1 to 1.5 times table.exec.state.ttl."
        }
        Some(sql) if sql.is_hinted => "The SQL gives it a TTL by a STATE_TTL hint.",
        Some(_) => "The SQL gives it table.exec.state.ttl.",
        None => "",
    }
}

pub(crate) const EVENT_TIME_NOTE: &str = "* by event time: a what-if, not in Flink";

pub(crate) fn kind(state: &StateSummary) -> String {
    if state.scope == Scope::Keyed { state.kind.to_string() } else { state.scope.to_string() }
}

pub(crate) fn wrong_share(operator: &OperatorSummary) -> Option<String> {
    Some(format!("{}{}", estimate_sign(operator.wrong?, operator.wrong_range), operator.wrong_share()?))
}

pub(crate) fn operators(summary: &Summary) -> Table {
    let row = |operator: &OperatorSummary| {
        let accepted = operator.accepted.filter(|accepted| *accepted > 0 || operator.lookback_ms.is_some());
        let figures = [
            Some(format!("{}{}", summary.about(), grouped(operator.emitted))),
            operator.wrong.map(|wrong| estimate(wrong, operator.wrong_range, grouped)),
            operator.share_base().map(|all| format!("{}{}", summary.about(), grouped(all))),
            wrong_share(operator),
            accepted.map(grouped),
        ];
        [operator.uid.clone(), operator.type_name.clone()].into_iter().chain(figures.map(or_blank)).collect()
    };
    Table::new(
        &["operator", "type", "emitted", "wrong", "of", "share", "accepted"],
        2,
        summary.operators.iter().map(row),
    )
    .without_blank_columns()
}

pub(crate) fn states(summary: &Summary) -> Table {
    let row = |state: &StateSummary| {
        let about = |count: u64| format!("{}{}", summary.about(), grouped(count));
        let counts = [
            about(state.live_entries),
            about(state.expired_entries),
            estimate(state.peak_live_entries, state.peak_live_range, grouped),
        ];
        let sizes = [
            estimate(state.stored_bytes, state.stored_range, |bytes| Size(bytes).to_string()),
            or_blank(state.twin_entries.map(about)),
            or_blank(state.blamed.filter(|wrong| *wrong > 0 && summary.states.len() > 1).map(about)),
        ];
        [state.path(), kind(state), ttl(state)].into_iter().chain(counts).chain(sizes).collect()
    };
    Table::new(
        &["state", "kind", "ttl", "live", "expired", "peak live", "stored", "without TTL", "blamed"],
        3,
        summary.states.iter().map(row),
    )
    .without_blank_columns()
}

pub(crate) fn tiers(state: &StateSummary) -> Table {
    let rows = state.tiers.iter().map(|tier| {
        let held = tier.retention_ms.map(|_| Size(tier.bytes));
        let waited = Some(tier.waited_ms.rough()).filter(|waited| *waited > Span::ZERO);
        vec![
            tier.name.clone(),
            or_blank(tier.retention_ms),
            grouped(tier.hits),
            or_blank(held),
            or_blank(waited),
            or_blank(tier.cost_per_month.map(money)),
        ]
    });
    Table::new(&["tier", "keeps", "reads", "holds", "waited", "cost/month"], 2, rows).without_blank_columns()
}

/// An operator's counters, worst window and pending timers, each as a phrase.
pub(crate) fn operator_notes(operator: &OperatorSummary) -> Vec<String> {
    let mut notes: Vec<String> = operator
        .counters
        .iter()
        .filter(|(name, count)| **count > 0 || *name == "misses")
        .map(|(name, count)| format!("{} {}", grouped(*count), name.replace('_', " ")))
        .collect();
    if let Some((window, difference)) = operator.worst_window() {
        let twin = grouped(window.twin_count.unwrap_or(0));
        notes.push(format!(
            "worst window {:+.1}%: {} for {twin}, from {}",
            difference * 100.0,
            grouped(window.count),
            date_time(window.start_ms)
        ));
    }
    notes.extend((operator.timers > 0).then(|| format!("{} still waiting", counted(operator.timers, "timer"))));
    notes
}

/// An operator's wrong results by cause, and its notes, on one line.
pub(crate) fn operator_details(operator: &OperatorSummary) -> String {
    let causes = operator.wrong_by_cause.iter().map(|(cause, count)| format!("{} × {cause}", grouped(*count)));
    causes.chain(operator_notes(operator)).collect::<Vec<_>>().join("; ")
}

pub(crate) fn checkpoints(summary: &Summary) -> Option<String> {
    let last = summary.checkpoints.last()?;
    Some(format!(
        "{}. The last: {} in full, {} uploaded in ~{}, {} retained",
        counted(summary.checkpoints.len() as u64, "checkpoint"),
        Size(last.full_bytes),
        Size(last.uploaded_bytes),
        last.estimated_duration_ms.rough(),
        Size(last.retained_bytes),
    ))
}

pub(crate) fn summary(summary: &Summary) -> String {
    let notes = summary.operators.iter().flat_map(|operator| {
        let details = Some(operator_details(operator)).filter(|details| !details.is_empty());
        damage::sentences(summary, operator)
            .into_iter()
            .chain(details)
            .map(|text| format!("  {}: {text}", operator.uid))
    });
    let is_wrong = summary.operators.iter().any(|operator| operator.wrong > Some(0));
    let notes = lines(notes.chain(is_wrong.then(|| format!("  {}", damage::LEGEND))));
    let skew = summary.states.iter().filter_map(|state| {
        let sizes: Vec<String> =
            state.subtask_stored_bytes.iter().take(16).map(|bytes| Size(*bytes).to_string()).collect();
        Some(format!(
            "  {} by subtask: {}; the largest is {:.2} times the mean",
            state.path(),
            sizes.join(", "),
            state.skew()?
        ))
    });
    let what_if = summary.states.iter().any(|state| state.ages_by_event_time).then(|| format!("  {EVENT_TIME_NOTE}"));
    if let Some(own) = summary.sql.as_ref().filter(|sql| !sql.has_data) {
        let row = |state: &StateSummary| vec![state.path(), kind(state), ttl(state), ttl_origin(state).into()];
        let states = Table::new(&["state", "kind", "ttl", ""], 4, summary.states.iter().map(row));
        return [
            lines([format!("{} · Flink {} · no rows", summary.job, summary.flink)]),
            sql::plan(own).text(),
            states.text(),
        ]
        .join("\n");
    }
    let mut parts = vec![
        lines([heading(summary), input(summary)]),
        match (&summary.call_log, &summary.sql) {
            (Some(_), _) => reads::table(summary).text() + lines([reads::LEGEND.into()]).as_str(),
            (_, Some(own)) => {
                format!(
                    "{}\n{}{notes}{}",
                    sql::plan(own).text(),
                    sql::sinks(summary).text(),
                    lines(sql::failure(summary))
                )
            }
            _ => operators(summary).text() + notes.as_str(),
        },
        states(summary).text() + lines(skew.chain(what_if)).as_str(),
    ];
    for (damage, table) in summary.damage.iter().filter_map(|damage| Some((damage, damage.final_table.as_ref()?))) {
        let title = lines([format!("How {} ends, worst first", damage.operator)]);
        parts.extend((!table.worst.is_empty()).then(|| title + &*damage::final_rows(table, WORST_SHOWN).text()));
    }
    for state in summary.states.iter().filter(|state| !state.tiers.is_empty()) {
        parts.push(
            lines([format!("Tiers behind {} (a model, not in Flink)", state.path())]) + tiers(state).text().as_str(),
        );
    }
    parts.extend(checkpoints(summary).map(|text| lines([text])));
    parts.extend(Some(lines(reads::blind_spots(summary))).filter(|text| !text.is_empty()));
    parts.extend(Some(findings_text(&summary.findings)).filter(|text| !text.is_empty()));
    parts.join("\n")
}
