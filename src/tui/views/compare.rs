//! Compare: this run beside the pinned or earlier one, at the latest time that both have reached.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
};

use super::{
    panels::Measure,
    view::{Hints, Response, View},
};
use crate::{
    job::Tunable,
    model::{Baseline, Featured, Figure, History, Sample, StatePoint},
    tui::{
        context::Context,
        input::Intent,
        widgets::{Chart, Column, Cycle, Fold, Look, Readout, Series, Table, panel, placeholder},
    },
    units::{Size, Unit, grouped},
};

#[derive(Default)]
pub(super) struct Compare {
    measure: Cycle,
}

/// A row of the table: one figure of both runs, and the difference.
fn figure_row<'a>(name: &str, theirs: u64, ours: u64, show: impl Fn(u64) -> String) -> Vec<Line<'a>> {
    let difference = if ours == theirs {
        "the same".into()
    } else {
        let percent =
            (theirs > 0).then(|| format!(" ({:+.0}%)", (ours as f64 / theirs as f64 - 1.0) * 100.0).replace('-', "−"));
        format!(
            "{}{}{}",
            if ours < theirs { "−" } else { "+" },
            show(ours.abs_diff(theirs)),
            percent.unwrap_or_default()
        )
    };
    [name.into(), show(theirs), show(ours), difference].map(Line::raw).into()
}

fn featured_row<'a>(cx: &Context, theirs: &Featured, ours: &Featured) -> Vec<Line<'a>> {
    let (figure, about) = (ours.figure, cx.frame.summary.about());
    let show = |value: f64| format!("{about}{}", figure.format(value));
    let difference = match ours.value - theirs.value {
        0.0 => "the same".into(),
        change => format!("{}{}", if change < 0.0 { "−" } else { "+" }, show(change.abs())),
    };
    let cells = [figure.to_string().replace('_', " "), show(theirs.value), show(ours.value), difference];
    cells.map(|text| Line::styled(text, cx.theme.good)).into()
}

/// Of the selected state's operator, or in SQL of the sinks.
fn wrong(cx: &Context, sample: &Sample) -> u64 {
    let summary = &cx.frame.summary;

    let is_counted = |index: usize| {
        if summary.sql.is_some() { summary.is_sink(&summary.operators[index]) } else { index == cx.selected_operator() }
    };
    sample
        .operators
        .iter()
        .enumerate()
        .filter(|(index, _)| is_counted(*index))
        .map(|(_, operator)| operator.wrong)
        .sum()
}

/// The figures that the job is about, the settings that differ, and then the other figures.
fn rows<'a>(cx: &Context, other: &Baseline, theirs: &Sample, ours: &Sample) -> Vec<Vec<Line<'a>>> {
    let state = cx.state;
    let operator = cx.selected_operator();
    let about = cx.frame.summary.about();
    let count = |name, of: &dyn Fn(&Sample) -> u64| {
        figure_row(name, of(theirs), of(ours), |count| format!("{about}{}", grouped(count)))
    };
    let size = |name, of: &dyn Fn(&Sample) -> u64| {
        figure_row(name, of(theirs), of(ours), |bytes| format!("{about}{}", Size(bytes)))
    };
    let figures = [
        (Figure::Wrong, count("wrong results", &|sample| wrong(cx, sample))),
        (Figure::Live, count("live entries", &|sample| sample.states[state].live.entries)),
        (Figure::Expired, count("expired, stored", &|sample| sample.states[state].expired.entries)),
        (Figure::Stored, size("stored", &|sample| sample.states[state].stored_bytes)),
        (Figure::Checkpoint, size("checkpoint", &|sample| sample.checkpoint.full_bytes)),
        (Figure::Uploaded, size("uploaded", &|sample| sample.checkpoint.uploaded_bytes)),
        (Figure::Emitted, count("emitted", &|sample| sample.operators[operator].emitted)),
    ];
    // They are known only for the end of each run.
    let is_last =
        |history: &History, sample: &Sample| history.samples.last().is_some_and(|last| last.time == sample.time);
    let at_ends = is_last(&other.history, theirs) && is_last(&cx.frame.history, ours);
    let featured: Vec<_> =
        other.featured.iter().zip(&cx.frame.featured).filter(|(a, b)| at_ends && a.figure == b.figure).collect();
    let figures = figures.into_iter().filter(|(figure, _)| featured.iter().all(|(shown, _)| shown.figure != *figure));
    let changed = Tunable::changed(&other.tuning, &cx.frame.tuning)
        .into_iter()
        .filter(|tunable| !matches!(tunable, Tunable::State(index, _) if *index != state));
    let settings = changed.take(4).map(|tunable| {
        [tunable.label().into(), tunable.get(&other.tuning), tunable.get(&cx.frame.tuning), String::new()]
            .map(|text| Line::styled(text, cx.theme.mark))
            .into()
    });
    featured
        .iter()
        .map(|(theirs, ours)| featured_row(cx, theirs, ours))
        .chain(settings)
        .chain(figures.map(|(_, row)| row))
        .collect()
}

/// The selected state's areas in one run's chart, or with no measure the wrong results so far.
fn areas(cx: &Context, history: &History, measure: Option<Measure>) -> Vec<Series> {
    let Some(measure) = measure else {
        let points = history.samples.iter().map(|sample| (sample.time, wrong(cx, sample) as f64)).collect();
        return vec![Series { label: "wrong so far".into(), look: Look::Solid, style: cx.theme.wrong, points }];
    };
    let series = |label: &str, look, style, figure: &dyn Fn(StatePoint) -> u64| Series {
        label: label.into(),
        look,
        style,
        points: history.samples.iter().map(|sample| (sample.time, figure(sample.states[cx.state]) as f64)).collect(),
    };
    if measure == Measure::Stored {
        return vec![series("stored", Look::Solid, cx.theme.live, &|point| point.stored_bytes)];
    }
    vec![
        series("live", Look::Solid, cx.theme.live, &|point| measure.of(point.live)),
        series("expired", Look::Shaded, cx.theme.expired, &|point| measure.of(point.expired)),
    ]
}

/// The greatest height of areas that are stacked.
fn peak(areas: &[Series]) -> f64 {
    let height = |index: usize| areas.iter().map(|area| area.points[index].1).sum();
    (0..areas[0].points.len()).map(height).fold(0.0, f64::max)
}

impl View for Compare {
    fn title(&self) -> &'static str {
        "Compare"
    }

    fn hints(&self, _cx: &Context) -> Hints {
        Hints::of(&[Intent::Replay, Intent::Pin, Intent::NextState, Intent::Measure])
    }

    fn on_show(&mut self, measure: usize) {
        self.measure = Cycle(measure);
    }

    fn on_intent(&mut self, intent: Intent, _cx: &Context) -> Response {
        match intent {
            Intent::Measure => self.measure.advance(),
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn draw(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let theme = &cx.theme;
        let frame = &cx.frame;
        let histories = frame.baseline.as_deref().map(|other| [&other.history, &frame.history]);
        let reached = histories
            .iter()
            .flatten()
            .filter_map(|history| Some(history.samples.last()?.time))
            .chain(cx.window.cursor)
            .min();
        let at = |history: &'_ History| {
            history.samples.iter().rfind(|sample| Some(sample.time) <= reached).or(history.samples.first()).cloned()
        };
        let (Some(other), Some(histories), Some([Some(theirs), Some(ours)])) =
            (frame.baseline.as_deref(), histories, histories.map(|histories| histories.map(at)))
        else {
            let advice = format!(
                "{} pins this run. Then edit the settings with {}, and replay them with Ctrl-R: both are shown here.",
                cx.keys.label(Intent::Pin),
                cx.keys.label(Intent::Edit)
            );
            return placeholder(theme, &advice, panel(theme, "Compare", area, buffer), buffer);
        };
        let rows = rows(cx, other, &theirs, &ours);
        let time = reached.unwrap_or_default();
        let [charts, figures] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length((rows.len() as u16 + 3).min(area.height / 2))])
                .areas(area);
        let title = format!(
            "{} at {} · A: {} · B: this run",
            frame.summary.states[cx.state].path(),
            cx.elapsed(time),
            other.label
        );
        let columns = [
            Column::words("", 0),
            Column::number("A", 0).flexible(10),
            Column::number("B", 0).flexible(10),
            Column::number("difference", 0),
        ];
        Table { columns: &columns, rows, selected: None }.draw(theme, panel(theme, &title, figures, buffer), buffer);

        let measure = self.measure.of(&[Some(Measure::Entries), Some(Measure::Bytes), Some(Measure::Stored), None]);
        let areas = histories.map(|history| areas(cx, history, measure));
        let min_top = peak(&areas[0]).max(peak(&areas[1]));
        let fix = frame.fix.as_ref().filter(|(_, is_applied)| *is_applied);
        let titles = [format!("A: {}", other.label), format!("B: {}", fix.map_or("this run", |(note, _)| note))];
        let halves: [Rect; 2] = Layout::horizontal([Constraint::Fill(1); 2]).areas(charts);
        for ((series, title), half) in areas.into_iter().zip(titles).zip(halves) {
            let chart = Chart {
                series,
                unit: measure.map_or(Unit::Count, Measure::unit),
                fold: Fold::Latest,
                range: cx.window.range(frame),
                origin: (frame.summary.start_ms, "0"),
                marks: &[],
                min_top,
                readout: cx.window.cursor.map(|_| Readout::Cursor(time)),
            };
            chart.draw(theme, panel(theme, &title, half, buffer), buffer);
        }
    }
}
