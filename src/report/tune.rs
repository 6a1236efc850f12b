//! The advice for a whole job, as tables and text.

use super::{
    Table,
    format::{estimate, lines, money, or_blank},
};
use crate::{
    model::{Advice, AdvisedState, Budget, Measures, OutputCount},
    units::{Share, Size, Span, grouped},
};

pub(crate) fn ttl(ttl: Option<Span>) -> String {
    ttl.map_or_else(|| "none".into(), Span::as_typed)
}

pub(crate) fn goal(advice: &Advice) -> String {
    let each = if advice.counts_misses { "missed reads in each state" } else { "wrong at each output" };
    let wrong = advice.goal.max_wrong.map(|budget| format!("at most {budget} {each}"));
    wrong
        .into_iter()
        .chain(advice.goal.max_size.map(|size| format!("at most {size} of disk and checkpoint")))
        .collect::<Vec<_>>()
        .join(", and ")
}

pub(crate) fn states(advice: &Advice) -> Table {
    let row = |state: &AdvisedState| {
        vec![state.path.clone(), ttl(state.ttl_ms), ttl(state.recommended_ttl_ms), state.why.clone()]
    };
    Table::new(&["state", "today", "proposed", "why"], 4, advice.states.iter().filter(|state| state.is_tuned).map(row))
}

fn wrong(output: &OutputCount) -> String {
    format!(
        "{} of {} ({})",
        estimate(output.wrong, output.wrong_range, grouped),
        grouped(output.at_stake.max(output.wrong)),
        output.share()
    )
}

/// At the output that uses most of it. A sample is judged by the bad end of its range.
fn budget_used(measures: &Measures, budget: Budget) -> Option<String> {
    let worst = OutputCount::worst(&measures.outputs, Some(budget))?;
    Some(match worst.most_wrong() as f64 / budget.most_of(worst.at_stake) {
        _ if worst.most_wrong() == 0 => "0%".into(),
        used if used.is_finite() && used < 10.0 => format!("{:.0}%", used * 100.0),
        _ => "far over".into(),
    })
}

/// Each column is of a real run.
pub(crate) fn comparison(advice: &Advice) -> Option<Table> {
    let both = [advice.today.as_ref()?, advice.proposed.as_ref()?];
    let row = |name: String, figure: &dyn Fn(&Measures) -> String| {
        [name].into_iter().chain(both.map(figure)).chain([String::new()]).collect::<Vec<_>>()
    };
    let size = |name: &str, bytes: fn(&Measures) -> u64| {
        let mut cells = row(name.into(), &|measures| Size(bytes(measures)).to_string());
        let [old, new] = both.map(bytes);
        cells[3] = or_blank(
            (old > 0 && old != new)
                .then(|| format!("{}{}", if new < old { "−" } else { "+" }, Share::of(old.abs_diff(new), old))),
        );
        (old + new > 0).then_some(cells)
    };
    let sizes = [
        size("live state, at its peak", Measures::live_bytes),
        size("stored, at its peak", |measures| measures.disk_bytes),
        size("largest checkpoint", |measures| measures.checkpoint_bytes),
    ];
    let mut rows: Vec<Vec<String>> = sizes.into_iter().flatten().collect();
    for (index, output) in both[0].outputs.iter().enumerate() {
        let name = if advice.counts_misses { "misses in" } else { "wrong at" };
        rows.push(row(format!("{name} {}", output.name), &|measures| wrong(&measures.outputs[index])));
        if both.iter().any(|measures| measures.outputs[index].accepted > 0) {
            rows.push(row(format!("accepted losses at {}", output.name), &|measures| {
                grouped(measures.outputs[index].accepted)
            }));
        }
    }
    let cost = |measures: &Measures| or_blank(measures.cost_per_month.map(|cost| format!("~{}", money(cost))));
    rows.extend(both[0].cost_per_month.map(|_| row("storage a month".into(), &cost)));
    rows.extend(
        advice
            .goal
            .max_wrong
            .map(|budget| row("budget used".into(), &|measures| or_blank(budget_used(measures, budget)))),
    );
    let size_used = |limit: Size| {
        row("size budget used".into(), &|measures| {
            format!("{:.0}%", measures.size().0 as f64 / limit.0.max(1) as f64 * 100.0)
        })
    };
    rows.extend(advice.goal.max_size.map(size_used));
    Some(Table::new(&["", "today", "proposed", "change"], 1, rows).without_blank_columns())
}

pub(crate) fn text(advice: &Advice) -> String {
    let paste = (!advice.paste.is_empty()).then(|| {
        lines(["In Flink:".to_owned()].into_iter().chain(advice.paste.iter().map(|line| format!("  {line}"))))
    });
    let parts = [
        Some(lines([format!("For {}", goal(advice)), advice.headline.clone()])),
        Some(states(advice).text()),
        comparison(advice).map(|table| table.text()),
        Some(lines(advice.notes.iter().cloned())).filter(|notes| !notes.is_empty()),
        paste,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub(crate) fn csv(advice: &Advice) -> String {
    let ms = |ttl: Option<Span>| or_blank(ttl.map(Span::ms));
    let row = |state: &AdvisedState| {
        vec![
            state.operator.clone(),
            state.name.clone(),
            state.recommended_update.to_string(),
            ms(state.ttl_ms),
            ms(state.recommended_ttl_ms),
        ]
    };
    Table::new(
        &["operator", "name", "recommended_update", "ttl_ms", "recommended_ttl_ms"],
        3,
        advice.states.iter().map(row),
    )
    .csv()
}
