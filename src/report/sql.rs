//! A SQL job's plan and sinks, as text and tables.

use super::Table;
use crate::{
    model::{NodeKind, PlanNode, SqlSummary, Summary},
    units::{date_time, grouped},
};

/// One row of the graph.
pub(crate) struct GraphRow {
    /// Its lines and its mark, such as `│ ○`.
    pub drawing: String,
    pub node: usize,
    /// Whether the node has been drawn above, as it feeds several others.
    pub is_repeated: bool,
}

fn draw(plan: &[PlanNode], node: usize, lane: usize, rows: &mut Vec<GraphRow>) {
    let is_repeated = plan[node].kind == NodeKind::Operator && rows.iter().any(|row| row.node == node);
    let inputs = if is_repeated { &[][..] } else { &plan[node].inputs };
    inputs.iter().enumerate().for_each(|(place, input)| draw(plan, *input, lane + place, rows));
    let mark = match plan[node].kind {
        _ if is_repeated => '↑',
        NodeKind::Table => '○',
        NodeKind::Operator => '●',
        NodeKind::Sink => '■',
    };
    let merged = if inputs.len() > 1 { "─┴".repeat(inputs.len() - 2) + "─╯" } else { String::new() };
    rows.push(GraphRow { drawing: format!("{}{mark}{merged}", "│ ".repeat(lane)), node, is_repeated });
}

/// Rows flow downwards. A node's first input is straight above it, and the others join from the right.
pub(crate) fn graph(plan: &[PlanNode]) -> Vec<GraphRow> {
    let mut rows = Vec::new();
    (0..plan.len()).filter(|node| plan[*node].kind == NodeKind::Sink).for_each(|sink| draw(plan, sink, 0, &mut rows));
    rows
}

pub(crate) fn cause(node: &PlanNode) -> String {
    node.line.filter(|_| node.kind == NodeKind::Operator).map(|line| format!("line {line}: ")).unwrap_or_default()
        + &*node.sql
}

pub(crate) fn plan(sql: &SqlSummary) -> Table {
    let rows = graph(&sql.plan);
    let width = rows.iter().map(|row| row.drawing.chars().count()).max().unwrap_or(0);
    let row = |row: &GraphRow| {
        let node = &sql.plan[row.node];
        let detail = if row.is_repeated || node.kind == NodeKind::Sink { String::new() } else { cause(node) };
        vec![format!("{:width$} {}", row.drawing, node.name), detail]
    };
    Table::new(&["plan", ""], 2, rows.iter().map(row))
}

pub(crate) fn sinks(summary: &Summary) -> Table {
    let row = |sink: &crate::model::SinkSummary| {
        let figures = summary.operators.iter().find(|operator| operator.uid == sink.table && operator.wrong.is_some());
        let count = |count: u64| format!("{}{}", summary.about(), grouped(count));
        vec![
            sink.table.clone(),
            count(sink.emitted),
            count(sink.wrong),
            figures.and_then(|figures| figures.at_stake).map(count).unwrap_or_default(),
            figures.and_then(|figures| figures.wrong_share()).map(|share| share.to_string()).unwrap_or_default(),
            count(sink.rows),
            count(sink.wrong_rows),
            Some(sink.not_by_ttl).filter(|count| *count > 0).map(count).unwrap_or_default(),
        ]
    };
    let header = ["sink", "emitted", "wrong", "of", "share", "rows", "wrong rows", "not by a TTL"];
    Table::new(&header, 1, summary.sinks.iter().map(row)).without_blank_columns()
}

pub(crate) fn failure(summary: &Summary) -> Option<String> {
    let failure = summary.sql.as_ref()?.failure.as_ref()?;
    let cause = failure
        .expiry
        .as_ref()
        .map(|expiry| format!(" The key {} had expired in {}.", expiry.key, summary.states[expiry.state].path()));
    Some(format!(
        "The job fails at {} UTC{}: {} throws \"{}\".{} Flink would restart and fail again, so every later result is missing.",
        date_time(failure.time_ms),
        failure.input.as_ref().map(|input| format!(", on {input}")).unwrap_or_default(),
        failure.operator,
        failure.message,
        cause.unwrap_or_default()
    ))
}
