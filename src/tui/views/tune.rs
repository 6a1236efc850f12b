//! Tune: a TTL for every state, and the job's curve of size against wrong results.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span as Text},
    widgets::{Paragraph, Widget},
};

use super::view::{Hints, List, Response, View};
use crate::{
    model::{Action, Advice, AdvisedState, Answer, Budget, Choice, Command, Goal, Query},
    report::tune,
    tui::{
        context::Context,
        input::Intent,
        widgets::{Column, Cycle, Selection, Table, bar, panel, paragraphs, placeholder},
    },
    units::{Share, Size},
};

/// Shares of wrong results, in the order that the measure key cycles through.
const BUDGETS: [f64; 5] = [0.01, 0.05, 0.1, 0.0, 0.001];
const STATE_COLUMNS: [Column; 4] = [
    Column::words("state", 0).flexible(16),
    Column::words("now", 0),
    Column::words("chosen", 0),
    Column::words("", 1).flexible(16),
];
const BAR_RANK: u8 = 2;

#[derive(Default)]
pub(super) struct Tune {
    /// `None` until it is moved, so that it stays on the recommendation.
    selection: Option<Selection>,
    budget: Cycle,
}

impl Tune {
    fn goal(&self) -> Goal {
        Goal { max_wrong: Some(Budget::Share(Share(self.budget.of(&BUDGETS)))), max_size: None }
    }

    fn advice<'a>(&self, cx: &'a Context) -> Option<Result<&'a Advice, &'a String>> {
        cx.answers.find(|answer| match answer {
            Answer::Advice(goal, advice) if *goal == self.goal() => Some(advice.as_deref()),
            _ => None,
        })
    }

    fn curve<'a>(&self, cx: &'a Context) -> &'a [Choice] {
        self.advice(cx).and_then(Result::ok).map_or(&[], |advice| &advice.curve)
    }

    fn selection(&self, curve: &[Choice]) -> Selection {
        self.selection.unwrap_or(Selection::at(curve.iter().position(|choice| choice.is_recommended).unwrap_or(0)))
    }

    fn draw_curve(&self, cx: &Context, advice: &Advice, area: Rect, buffer: &mut Buffer) {
        let (theme, curve) = (&cx.theme, &advice.curve);
        let word = if advice.proposed.is_some() { cx.word_for_wrong() } else { "missed" };
        let inner = panel(theme, &format!("Live state against the share {word} · ~ is estimated"), area, buffer);
        let width = (usize::from(inner.width).saturating_sub(56) / 2).clamp(6, 40);
        let (most_bytes, permille) = (curve.iter().map(|choice| choice.peak_live_bytes).max(), |choice: &Choice| {
            (choice.wrong_share.0 * 1e3).ceil() as u64
        });
        let row = |choice: &Choice| {
            let about = if choice.is_measured { cx.frame.summary.about() } else { "~" };
            let mark = match choice.applied_to(&cx.frame.tuning) == cx.frame.tuning {
                true => Text::styled(if choice.is_recommended { "✓ now" } else { "now" }, theme.mark),
                false => Text::styled(if choice.is_recommended { "✓" } else { "" }, theme.good),
            };
            let tuned = choice.states.iter().zip(&advice.states).filter(|(_, state)| state.is_tuned);
            vec![
                Line::raw(format!("{about}{}", Size(choice.peak_live_bytes))),
                bar(choice.peak_live_bytes, most_bytes.unwrap_or(0), width, theme.live),
                Line::raw(format!("{about}{}", choice.wrong_share)),
                bar(permille(choice), curve.iter().map(permille).max().unwrap_or(0), width, theme.wrong),
                Line::from(mark),
                Line::raw(tuned.map(|((ttl, _), _)| tune::ttl(*ttl)).collect::<Vec<_>>().join(" · ")),
            ]
        };
        let columns = [
            Column::number("live peak", 0),
            Column::words("", BAR_RANK),
            Column::number(word, 0),
            Column::words("", BAR_RANK),
            Column::words("", 0),
            Column::words("TTLs", 0).flexible(16),
        ];
        let selected = self.selection(curve).row(curve.len());
        Table { columns: &columns, rows: curve.iter().map(row).collect(), selected }.draw(theme, inner, buffer);
    }
}

fn runs_so_far(cx: &Context) -> usize {
    cx.answers.find(|answer| if let Answer::Swept(runs) = answer { Some(*runs) } else { None }).unwrap_or(0)
}

impl View for Tune {
    fn title(&self) -> &'static str {
        "Tune"
    }

    fn hints(&self, cx: &Context) -> Hints {
        let hints = Hints::of(&[Intent::Replay, Intent::Undo, Intent::Export]).with(Intent::Measure, "budget");
        hints.with_if(!self.curve(cx).is_empty(), Intent::Open, "apply")
    }

    fn query(&self, _cx: &Context) -> Option<Query> {
        Some(Query::Advice(self.goal()))
    }

    fn list(&mut self, cx: &Context) -> Option<List<'_>> {
        let curve = self.curve(cx);
        let start = self.selection(curve);
        (!curve.is_empty()).then(|| List { len: curve.len(), selection: self.selection.insert(start) })
    }

    fn on_show(&mut self, measure: usize) {
        *self = Self { selection: None, budget: Cycle(measure) };
    }

    fn on_intent(&mut self, intent: Intent, cx: &Context) -> Response {
        match intent {
            Intent::Measure => {
                self.budget.advance();
                self.selection = None;
                Response::Handled
            }
            Intent::Open if let Some(choice) = self.selection(self.curve(cx)).of(self.curve(cx)) => {
                Response::Send(Command::Act(Action::Retune(Box::new(choice.applied_to(&cx.frame.tuning)))))
            }
            _ => Response::Ignored,
        }
    }

    fn draw(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let (theme, budget) = (&cx.theme, self.goal().max_wrong.unwrap_or(Budget::Count(0)));
        let each = if cx.frame.summary.call_log.is_some() { "missed in each state" } else { "wrong at each output" };
        let title = format!("The least state for at most {budget} {each}");
        let advice = match self.advice(cx) {
            Some(Ok(advice)) => advice,
            Some(Err(error)) => return placeholder(theme, error, panel(theme, &title, area, buffer), buffer),
            None => {
                return placeholder(
                    theme,
                    "Reading every state's calls, in one run…",
                    panel(theme, &title, area, buffer),
                    buffer,
                );
            }
        };
        let chosen = self.selection(&advice.curve).of(&advice.curve);
        let row = |(index, state): (usize, &AdvisedState)| {
            let (ttl, update) =
                chosen.map_or((state.recommended_ttl_ms, state.recommended_update), |choice| choice.states[index]);
            let why = match chosen {
                Some(choice) if choice.is_recommended => state.why.clone(),
                _ if update != state.update => format!("with {update}"),
                _ => String::new(),
            };
            let now = tune::ttl(cx.frame.tuning.states[index].ttl_in_effect());
            vec![
                Line::raw(state.path.clone()),
                Line::raw(now),
                Line::styled(tune::ttl(ttl), theme.title),
                Line::styled(why, theme.dim),
            ]
        };
        let rows: Vec<_> = advice.states.iter().enumerate().filter(|(_, state)| state.is_tuned).map(row).collect();
        let progress =
            advice.proposed.is_none().then(|| (format!("Run {} of about 10…", runs_so_far(cx).max(1)), theme.text));
        let headline = (advice.headline.clone(), if advice.settled { theme.good } else { theme.warning });
        let notes = advice.notes.iter().filter(|_| area.height > 30).map(|note| (note.clone(), theme.dim));
        let lines = paragraphs([headline].into_iter().chain(progress).chain(notes), area.width.saturating_sub(4));
        let text = (lines.len() as u16).min(area.height / 3);
        let [top, bottom] = Layout::vertical([
            Constraint::Length((text + rows.len() as u16 + 3).min(area.height * 2 / 3)),
            Constraint::Fill(1),
        ])
        .areas(area);
        let [words, states] =
            Layout::vertical([Constraint::Length(text), Constraint::Fill(1)]).areas(panel(theme, &title, top, buffer));
        Paragraph::new(lines).render(words, buffer);
        Table { columns: &STATE_COLUMNS, rows, selected: None }.draw(theme, states, buffer);
        self.draw_curve(cx, advice, bottom, buffer);
    }
}
