//! Results: what was emitted, what was wrong, by how much, and which expiry did it.

use crossterm::event::KeyEvent;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::{Paragraph, Widget},
};

use super::{
    key_filter::{FILTER, KeyFilter},
    key_history::KeyHistoryView,
    panels::{history_chart, series},
    view::{Hints, List, Response, View},
};
use crate::{
    model::{FinalRow, OperatorSummary, Sample, WrongResult},
    report::{damage, estimate, text},
    tui::{
        context::Context,
        input::{Binding, Intent},
        widgets::{Column, Cycle, FixedKeys, Fold, Look, Selection, Table, Unit, panel, paragraphs, placeholder},
    },
    units::grouped,
};

const OPERATOR_COLUMNS: [Column; 8] = [
    Column::words("operator", 0).flexible(10),
    Column::words("type", 4),
    Column::number("emitted", 2),
    Column::number("wrong", 0),
    Column::number("of", 0),
    Column::number("share", 0),
    Column::number("accepted", 1),
    Column::words("", 3).flexible(20),
];
const WRONG_RESULT_COLUMNS: [Column; 5] = [
    Column::number("at", 1),
    Column::words("key", 0).flexible(10),
    Column::words("is", 2),
    Column::words("twin → job", 0).flexible(36),
    Column::words("expired in", 3).flexible(12),
];
const FINAL_COLUMNS: [Column; 3] =
    [Column::words("key", 0).flexible(10), Column::words("ends", 0), Column::words("twin → job", 0).flexible(20)];

const LEAST_CHART: u16 = 7;

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Rate,
    Total,
    FinalTable,
}

#[derive(Default)]
pub(super) struct Results {
    selection: Selection,
    measure: Cycle,
    filter: KeyFilter,
}

fn row<'a>(cx: &Context, operator: &OperatorSummary) -> Vec<Line<'a>> {
    let (style, about) =
        (if operator.wrong > Some(0) { cx.theme.wrong } else { cx.theme.good }, cx.frame.summary.about());
    let accepted = operator.accepted.filter(|accepted| *accepted > 0 || operator.lookback_ms.is_some());
    vec![
        Line::raw(operator.uid.clone()),
        Line::styled(operator.type_name.clone(), cx.theme.dim),
        Line::raw(format!("{about}{}", grouped(operator.emitted))),
        Line::styled(
            operator.wrong.map(|wrong| estimate(wrong, operator.wrong_range, grouped)).unwrap_or_default(),
            style,
        ),
        Line::raw(operator.share_base().map(|all| format!("{about}{}", grouped(all))).unwrap_or_default()),
        Line::styled(text::wrong_share(operator).unwrap_or_default(), style),
        Line::raw(accepted.map(grouped).unwrap_or_default()),
        Line::styled(text::operator_notes(operator).join("; "), cx.theme.dim),
    ]
}

impl Results {
    /// The selected operator's, newest first. A filter looks through all operators, and puts its exact matches first.
    fn wrong_results<'a>(&self, cx: &'a Context) -> Vec<&'a WrongResult> {
        let (operator, wanted) = (cx.selected_operator(), self.filter.text().to_lowercase());
        let keys = |result: &WrongResult| {
            [Some(&result.key), result.expiry.as_ref().map(|expiry| &expiry.key)]
                .map(|key| key.map(|key| key.to_lowercase()))
        };
        let is_shown = |result: &&WrongResult| match wanted.is_empty() {
            true => result.operator == operator,
            false => keys(result).iter().flatten().any(|key| key.contains(&wanted)),
        };
        let mut results: Vec<&WrongResult> = cx.frame.damage.iter().rev().map(AsRef::as_ref).filter(is_shown).collect();
        // The state that has done most comes first.
        let blamed = |result: &WrongResult| {
            result.expiry.as_ref().and_then(|expiry| cx.frame.summary.states[expiry.state].blamed)
        };
        results
            .sort_by_key(|result| (!keys(result).contains(&Some(wanted.clone())), std::cmp::Reverse(blamed(result))));
        results
    }

    fn final_rows<'a>(&self, cx: &'a Context) -> Option<&'a [FinalRow]> {
        let summary = &cx.frame.summary;
        let table = summary.damage_of(&summary.operators[cx.selected_operator()])?.final_table.as_ref()?;
        Some(&table.worst[..]).filter(|rows| !rows.is_empty())
    }

    fn measure(&self, cx: &Context) -> Measure {
        let all = [Measure::Rate, Measure::Total, Measure::FinalTable];
        self.measure.of(&all[..2 + usize::from(self.final_rows(cx).is_some())])
    }

    /// The life of the key whose expiry is to blame, in that state.
    fn life(&self, cx: &Context) -> Option<Response> {
        if let Some(row) = self
            .final_rows(cx)
            .filter(|_| self.measure(cx) == Measure::FinalTable)
            .and_then(|rows| self.selection.of(rows))
        {
            let latest = cx
                .frame
                .damage
                .iter()
                .rfind(|result| result.key == row.key && result.operator == cx.selected_operator());
            return Some(latest.map_or_else(
                || KeyHistoryView::open(&row.key, cx.state),
                |result| KeyHistoryView::open_at(result, cx),
            ));
        }
        let typed =
            Some(self.filter.text()).filter(|key| !key.is_empty()).map(|key| KeyHistoryView::open(key, cx.state));
        self.selection.of(&self.wrong_results(cx)).map(|result| KeyHistoryView::open_at(result, cx)).or(typed)
    }

    fn draw_chart(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let (theme, index) = (&cx.theme, cx.selected_operator());
        let operator = &cx.frame.summary.operators[index];
        let wrong = |sample: &Sample| sample.operators[index].wrong;
        // Missing results count as wrong, so there can be more wrong results than emitted ones.
        let rest = |sample: &Sample| sample.operators[index].emitted.saturating_sub(wrong(sample));
        let all = match operator.wrong {
            Some(_) => vec![
                series(cx, "wrong", Look::Solid, theme.wrong, wrong),
                series(cx, "other results", Look::Shaded, theme.live, rest),
            ],
            None => vec![series(cx, "emitted", Look::Solid, theme.live, rest)],
        };
        let (fold, measure) =
            if self.measure(cx) == Measure::Rate { (Fold::Rate, "as they come") } else { (Fold::Latest, "in total") };
        let inner = panel(theme, &format!("{} · results {measure}", operator.uid), area, buffer);
        history_chart(cx, all, Unit::Count, fold, "wrong", wrong).draw(theme, inner, buffer);
    }

    fn draw_list(&self, cx: &Context, operator: &OperatorSummary, area: Rect, buffer: &mut Buffer) {
        let (theme, summary) = (&cx.theme, &cx.frame.summary);
        if let Some(rows) = self.final_rows(cx).filter(|_| self.measure(cx) == Measure::FinalTable) {
            let row = |row: &FinalRow| {
                vec![
                    Line::raw(row.key.clone()),
                    Line::raw(row.kind.to_string()),
                    Line::styled(row.difference.clone(), theme.wrong),
                ]
            };
            let table = Table {
                columns: &FINAL_COLUMNS,
                rows: rows.iter().map(row).collect(),
                selected: self.selection.row(rows.len()),
            };
            return table.draw(theme, panel(theme, "The final table, worst first", area, buffer), buffer);
        }
        let (results, inner) = (
            self.wrong_results(cx),
            panel(theme, &format!("The latest wrong results{}", self.filter.title()), area, buffer),
        );
        let Some(selected) = self.selection.row(results.len()) else {
            let text = match operator.wrong {
                _ if !self.filter.text().is_empty() => "None of the latest has that key. Enter opens its life anyway.",
                Some(_) => "No result has been wrong.",
                None if summary.sql.is_some() => "Only a run on Flink can count them.",
                None => "The twin is off, so wrong results are not counted.",
            };
            return placeholder(theme, text, inner, buffer);
        };
        let row = |result: &&WrongResult| {
            let state = result
                .expiry
                .as_ref()
                .filter(|_| summary.states.len() > 1)
                .map(|expiry| summary.states[expiry.state].path());
            vec![
                Line::styled(cx.elapsed(result.time), theme.dim),
                Line::raw(result.key.clone()),
                Line::raw(result.kind.to_string()),
                Line::styled(damage::difference(result), theme.wrong),
                Line::styled(state.unwrap_or_default(), theme.dim),
            ]
        };
        let chosen = results[selected];
        let origin = [
            Some(format!("Why: {}.", damage::cause(summary, chosen))),
            chosen.input.as_ref().filter(|_| inner.height > 9).map(|row| format!("At {row}")),
        ];
        let lines = paragraphs(origin.into_iter().flatten().map(|text| (text, theme.text)), inner.width);
        let [why, list] =
            Layout::vertical([Constraint::Length((lines.len() as u16).min(inner.height / 3)), Constraint::Fill(1)])
                .areas(inner);
        Paragraph::new(lines).render(why, buffer);
        Table { columns: &WRONG_RESULT_COLUMNS, rows: results.iter().map(row).collect(), selected: Some(selected) }
            .draw(theme, list, buffer);
    }
}

impl View for Results {
    fn title(&self) -> &'static str {
        "Results"
    }

    fn bindings(&self) -> &'static [Binding] {
        &[FILTER]
    }

    fn hints(&self, cx: &Context) -> Hints {
        let hints = Hints::of(&[Intent::Replay, Intent::Undo, Intent::NextState, FILTER.intent]);
        hints.with(Intent::Measure, if self.final_rows(cx).is_some() { "final table" } else { "measure" }).with_if(
            self.life(cx).is_some(),
            Intent::Open,
            "why",
        )
    }

    fn list(&mut self, cx: &Context) -> Option<List<'_>> {
        let rows = self.final_rows(cx).filter(|_| self.measure(cx) == Measure::FinalTable);
        Some(List {
            len: rows.map_or_else(|| self.wrong_results(cx).len(), <[_]>::len),
            selection: &mut self.selection,
        })
    }

    fn on_show(&mut self, measure: usize) {
        self.measure = Cycle(measure);
        self.filter.stop_typing();
    }

    fn on_intent(&mut self, intent: Intent, cx: &Context) -> Response {
        match intent {
            Intent::Measure => self.measure.advance(),
            Intent::Open if let Some(life) = self.life(cx) => return life,
            _ => return self.filter.on_intent(intent),
        }
        Response::Handled
    }

    fn typing_hints(&self) -> Option<FixedKeys> {
        self.filter.typing_hints()
    }

    fn on_typed(&mut self, key: KeyEvent) {
        self.filter.on_typed(key);
        self.selection = Selection::default();
    }

    fn draw(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let (theme, summary) = (&cx.theme, &cx.frame.summary);
        let operator = &summary.operators[cx.selected_operator()];
        // In SQL only the sinks have results.
        let shown: Vec<_> =
            summary.operators.iter().filter(|each| summary.sql.is_none() || summary.is_sink(each)).collect();
        let sentences = damage::sentences(summary, operator).into_iter().map(|text| (text, theme.text));
        let lines = paragraphs(sentences, area.width.saturating_sub(4));
        let (listed, told) = ((shown.len() as u16 + 1).min(area.height / 4), (lines.len() as u16).min(area.height / 4));
        let rest = area.height.saturating_sub(listed + told + 2);
        // Where both do not fit, the chart is shown for a caption, or once it is asked for.
        let chart = match self.measure(cx) {
            Measure::FinalTable => 0,
            _ if rest / 2 >= LEAST_CHART => rest / 2,
            Measure::Rate if cx.frame.caption.is_none() || !self.filter.text().is_empty() => 0,
            _ => rest,
        };
        let [top, middle, bottom] =
            Layout::vertical([Constraint::Length(listed + told + 2), Constraint::Length(chart), Constraint::Fill(1)])
                .areas(area);
        let (mut columns, mut title) =
            (OPERATOR_COLUMNS, "Results · wrong ones differ from a run that forgets nothing");
        if summary.call_log.is_some() {
            columns[2] = Column::number("reads", 2);
            title = "Results · a log has none, so an event is wrong if one of its reads misses";
        }
        let [table, words] =
            Layout::vertical([Constraint::Length(listed), Constraint::Fill(1)]).areas(panel(theme, title, top, buffer));
        let selected = shown.iter().position(|each| each.uid == operator.uid);
        Table { columns: &columns, rows: shown.iter().map(|each| row(cx, each)).collect(), selected }
            .draw(theme, table, buffer);
        Paragraph::new(lines).render(words, buffer);
        if chart > 0 {
            self.draw_chart(cx, middle, buffer);
        }
        if chart < rest {
            self.draw_list(cx, operator, bottom, buffer);
        }
    }
}
