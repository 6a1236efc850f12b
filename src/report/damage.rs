//! Wrong results in words: their kinds, what a share is of, which state did it, and how a table ends.

use super::Table;
use crate::{
    model::{Damage, FinalTable, OperatorSummary, Summary, WrongKind, WrongResult, signed},
    units::{Share, counted, date_time, grouped},
};

pub(crate) const LEGEND: &str = "A result is wrong if it differs from the twin's, a run that forgets nothing. Its share is of the \
    events that rest on earlier state, or in SQL of those that change the sink.";

/// Such as `1,794 missing, 12 different`.
pub(crate) fn kinds(damage: &Damage) -> String {
    let counts = [damage.missing, damage.extra, damage.different]
        .into_iter()
        .zip(WrongKind::ALL)
        .filter(|(count, _)| *count > 0);
    counts.map(|(count, kind)| format!("{} {kind}", grouped(count))).collect::<Vec<_>>().join(", ")
}

/// Such as `23.1% of the twin's 13,303 results`. It can be over 100%, where results are extra.
pub(crate) fn of_twin(operator: &OperatorSummary, damage: &Damage) -> Option<String> {
    let wrong =
        operator.wrong.filter(|_| damage.missing + damage.extra + damage.different > 0 && damage.twin_results > 0)?;
    let share = if wrong > damage.twin_results {
        format!("{:.1} times", wrong as f64 / damage.twin_results as f64)
    } else {
        format!("{} of", Share::of(wrong, damage.twin_results))
    };
    Some(format!("{share} the twin's {}", counted(damage.twin_results, "result")))
}

/// Most first, such as `3,069 on fraud/last-country`.
pub(crate) fn blame(damage: &Damage) -> Option<String> {
    let mut blamed: Vec<_> = damage.blamed.iter().collect();
    blamed.sort_by_key(|(_, wrong)| std::cmp::Reverse(**wrong));
    let each: Vec<String> = blamed.iter().map(|(state, wrong)| format!("{} on {state}", grouped(**wrong))).collect();
    (!each.is_empty()).then(|| format!("blamed: {}", each.join("; ")))
}

pub(crate) fn final_table(table: &FinalTable) -> Option<String> {
    let is_keyed = table.worst.first().map(|row| !row.key.is_empty())?;
    let counts =
        [table.missing, table.extra, table.different].into_iter().zip(WrongKind::ALL).filter(|(count, _)| *count > 0);
    let kinds: Vec<String> = counts.map(|(count, kind)| format!("{} {kind}", grouped(count))).collect();
    let off: String = table
        .off_by
        .iter()
        .take(3)
        .map(|(column, by)| format!("; {column} is off by {} in all", signed(*by)))
        .collect();
    let of = counted(table.twin_rows, if is_keyed { "key" } else { "row" });
    Some(format!(
        "the final table has {} wrong against the twin's {of} ({}){off}",
        grouped(table.wrong()),
        kinds.join(", ")
    ))
}

/// Worst first.
pub(crate) fn final_rows(table: &FinalTable, most: usize) -> Table {
    let rows =
        table.worst.iter().take(most).map(|row| vec![row.key.clone(), row.kind.to_string(), row.difference.clone()]);
    Table::new(&["key", "ends", "twin → job"], 3, rows).without_blank_columns()
}

/// What the job gave in place of what the twin did.
pub(crate) fn difference(result: &WrongResult) -> String {
    match (&result.difference, result.kind) {
        (Some(difference), _) => difference.clone(),
        (None, WrongKind::Missing) => result.expected.clone(),
        (None, WrongKind::Extra) => result.actual.clone(),
        (None, WrongKind::Different) => format!("{} → {}", result.expected, result.actual),
    }
}

/// Such as `key 17 expired in paid/left at 2026-03-02 09:00:00`.
pub(crate) fn cause(summary: &Summary, result: &WrongResult) -> String {
    let Some(expiry) = &result.expiry else {
        return if summary.sql.is_some() { "no expiry was traced to it".into() } else { result.cause.to_string() };
    };
    let state = summary.states[expiry.state].path();
    expiry.at_ms.map_or_else(
        || format!("an expiry in {state}"),
        |at| format!("key {} expired in {state} at {}", expiry.key, date_time(at)),
    )
}

/// A sentence or two on each operator that has wrong results.
pub(crate) fn sentences(summary: &Summary, operator: &OperatorSummary) -> Vec<String> {
    let Some(damage) =
        summary.damage_of(operator).filter(|damage| damage.missing + damage.extra + damage.different > 0)
    else {
        return Vec::new();
    };
    let size = [kinds(damage)].into_iter().chain(of_twin(operator, damage)).collect::<Vec<_>>().join(": ");
    let blame = blame(damage).filter(|_| summary.states.len() > 1);
    [size].into_iter().chain(blame).chain(damage.final_table.as_ref().and_then(final_table)).collect()
}
