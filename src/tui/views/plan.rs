//! Plan: a SQL job as a graph, with each state's TTL, size and wrong results.

use crossterm::event::KeyCode;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span as Text},
    widgets::{Paragraph, Widget},
};

use super::{
    panels::{Measure, draw_state_chart},
    view::{Hints, Response, View},
};
use crate::{
    model::{Command, Frame, NodeKind, PlanNode, SqlSummary, StateSummary},
    report::{reads, sql, text},
    tui::{
        context::Context,
        input::{Binding, Intent, Section},
        widgets::{Column, Table, panel, paragraphs},
    },
    units::{Size, grouped, short_count},
};

const COLUMNS: [Column; 7] = [
    Column::words("", 0).flexible(30),
    Column::words("ttl", 0),
    Column::number("live", 3),
    Column::number("size", 0),
    Column::number("misses", 2),
    Column::number("wrong", 0),
    Column::words("", 4).flexible(24),
];
const GENERATE: Binding =
    Binding::of_view(Section::Look, "generate", &[KeyCode::Char('G')], "make up rows for the SQL's tables");
/// A chart needs so many lines.
const CHART_HEIGHT: u16 = 8;

#[derive(Default)]
pub(super) struct Plan;

fn state_cells<'a>(cx: &Context, sql: &SqlSummary, state: &StateSummary) -> [Line<'a>; 5] {
    let (theme, about) = (&cx.theme, cx.frame.summary.about());
    let count = |count: u64| format!("{about}{}", short_count(count));
    let misses = state.reads.as_ref().filter(|own| own.misses > Some(0)).and_then(reads::misses);
    let figures = [
        Line::styled(count(state.live_entries), theme.live),
        Line::raw(format!("{about}{}", Size(state.live_bytes))),
        Line::raw(misses.unwrap_or_default()),
        Line::styled(state.blamed.filter(|wrong| *wrong > 0).map(grouped).unwrap_or_default(), theme.wrong),
    ];
    let [live, size, misses, wrong] = if sql.has_data { figures } else { Default::default() };
    [Line::raw(text::ttl(state)), live, size, misses, wrong]
}

fn sink_cells<'a>(cx: &Context, node: &PlanNode) -> ([Line<'a>; 5], String) {
    let mut cells: [Line; 5] = Default::default();
    let summary = &cx.frame.summary;
    let Some(sink) = summary.sinks.iter().find(|sink| sink.table == node.name && summary.events > 0) else {
        return (cells, String::new());
    };
    cells[4] = Line::styled(grouped(sink.wrong), if sink.wrong > 0 { cx.theme.wrong } else { cx.theme.good });
    (cells, format!("{} changes, {} rows", grouped(sink.emitted), grouped(sink.rows)))
}

/// The rows, and which of them is the selected state's.
fn rows<'a>(cx: &Context, sql: &SqlSummary) -> (Vec<Vec<Line<'a>>>, usize) {
    let (theme, graph) = (&cx.theme, sql::graph(&sql.plan));
    let width = graph.iter().map(|row| row.drawing.chars().count()).max().unwrap_or(0);
    let (mut rows, mut selected) = (Vec::new(), 0);
    for row in graph {
        let node = &sql.plan[row.node];
        let is_its = |(_, state): &(usize, &StateSummary)| {
            state.operator == node.name && node.kind == NodeKind::Operator && !row.is_repeated
        };
        let states: Vec<_> = cx.frame.summary.states.iter().enumerate().filter(is_its).collect();
        let mut add = |drawing: &str, name: Text<'a>, cells: [Line<'a>; 5], detail: String, state: Option<usize>| {
            selected = if state == Some(cx.state) { rows.len() } else { selected };
            let first = Line::from(vec![Text::styled(format!("{drawing:width$} "), theme.dim), name]);
            rows.push([first].into_iter().chain(cells).chain([Line::styled(detail, theme.dim)]).collect());
        };
        let name = Text::styled(node.name.clone(), if node.kind == NodeKind::Table { theme.text } else { theme.title });
        match states[..] {
            [(index, only)] => add(&row.drawing, name, state_cells(cx, sql, only), sql::cause(node), Some(index)),
            _ if node.kind == NodeKind::Sink => {
                let (cells, detail) = sink_cells(cx, node);
                add(&row.drawing, name, cells, detail, None);
            }
            _ => {
                add(&row.drawing, name, Default::default(), sql::cause(node), None);
                let lanes = "│ ".repeat(row.drawing.matches('│').count()) + "│";
                for (index, state) in states {
                    let own = format!("  {}", state.path().trim_start_matches(&*node.name).trim_start_matches(", "));
                    add(&lanes, Text::raw(own), state_cells(cx, sql, state), String::new(), Some(index));
                }
            }
        }
    }
    (rows, selected)
}

fn has_no_data(cx: &Context) -> bool {
    cx.frame.summary.sql.as_ref().is_some_and(|sql| !sql.has_data)
}

impl View for Plan {
    fn title(&self) -> &'static str {
        "Plan"
    }

    fn suits(&self, frame: &Frame) -> bool {
        frame.summary.sql.is_some()
    }

    fn bindings(&self) -> &'static [Binding] {
        &[GENERATE]
    }

    fn hints(&self, cx: &Context) -> Hints {
        Hints::of(&[Intent::Undo, Intent::Save, Intent::Export, Intent::NextState]).with_if(
            has_no_data(cx),
            GENERATE.intent,
            "make up rows",
        )
    }

    fn on_intent(&mut self, intent: Intent, _cx: &Context) -> Response {
        if intent == GENERATE.intent { Response::Send(Command::GenerateRows) } else { Response::Ignored }
    }

    fn draw(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let (theme, summary, state) = (&cx.theme, &cx.frame.summary, cx.selected_state());
        let Some(sql) = &summary.sql else { return };
        let node = sql.plan.iter().find(|node| node.kind == NodeKind::Operator && node.name == state.operator);
        let flink_name = node.and_then(|node| node.flink_name.as_deref()).unwrap_or_default();
        let mut texts = vec![
            (node.map(sql::cause).unwrap_or_default(), theme.text),
            (
                format!(
                    "Flink's {flink_name} keeps this {} state as {}. {}",
                    state.kind,
                    state.name,
                    text::ttl_origin(state)
                ),
                theme.dim,
            ),
        ];
        let offer = format!("Or press {} to run it on made-up rows.", cx.keys.label(GENERATE.intent));
        texts.extend(summary.warnings.iter().map(|warning| (warning.clone(), theme.warning)));
        texts.extend(has_no_data(cx).then_some((offer, theme.good)));
        let (lines, (rows, selected)) = (paragraphs(texts, area.width.saturating_sub(4)), rows(cx, sql));
        let about = (lines.len() as u16 + 2).min(area.height / 2);
        let spare = area.height.saturating_sub(about + rows.len() as u16 + 3);
        let chart = if spare >= CHART_HEIGHT && sql.has_data { spare } else { 0 };
        let [top, middle, bottom] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(about), Constraint::Length(chart)]).areas(area);
        let inner =
            panel(theme, "Plan · ○ table  ● keeps state  ■ sink · wrong results are those at the sinks", top, buffer);
        Table { columns: &COLUMNS, rows, selected: Some(selected) }.draw(theme, inner, buffer);
        Paragraph::new(lines).render(panel(theme, &state.path(), middle, buffer), buffer);
        if chart > 0 {
            draw_state_chart(cx, Measure::ALL[0], bottom, buffer);
        }
    }
}
