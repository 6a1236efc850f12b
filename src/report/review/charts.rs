//! A review's charts: over a run's time, and across TTLs.

use super::{Outcome, Review};
use crate::{
    job::Job,
    model::{Choice, Point, Sample},
    report::{
        Table, advice,
        document::Block,
        plot::{Plot, Stroke},
        tune,
    },
    units::{Size, Span, Unit},
};

pub(super) type Figure<'a> = &'a dyn Fn(&Sample) -> u64;

pub(super) fn over_time(title: String, unit: Unit, lines: &[(&'static str, Stroke, &Outcome, Figure)]) -> Block {
    let summary = &lines[0].2.summary;
    let (start, span) = (summary.start_ms, Span::between(summary.start_ms, summary.clock_ms).ms().max(1));
    let points = |of: &Outcome, figure: Figure| {
        let point = |sample: &Sample| ((sample.time - start) as f64 / span as f64, figure(sample) as f64);
        of.history.samples.iter().map(|sample| point(sample)).collect()
    };
    let step = Span::millis(span / 7).round_up().ms();
    let label = |tick: i64| if tick == 0 { "0".into() } else { Span::millis(tick * step).to_string() };
    Block::Plot(Plot {
        title,
        unit,
        lines: lines.iter().map(|(label, stroke, of, figure)| (*label, *stroke, points(of, figure))).collect(),
        ticks: (0..=span / step).map(|tick| ((tick * step) as f64 / span as f64, label(tick))).collect(),
        marks: Vec::new(),
    })
}

pub(super) fn before_and_after(job: &Job, [(old, before), (new, after)]: [(&'static str, &Outcome); 2]) -> [Block; 2] {
    let live = |sample: &Sample| sample.states.iter().map(|state| state.live.bytes).sum();
    let wrong = |sample: &Sample| {
        let outputs =
            sample.operators.iter().enumerate().filter(|(index, _)| job.call_log.is_some() || job.is_output(*index));
        outputs.map(|(_, operator)| operator.wrong).sum()
    };
    let compare = |title: &str, unit, figure: Figure| {
        over_time(title.into(), unit, &[(old, Stroke::Second, before, figure), (new, Stroke::Main, after, figure)])
    };
    let title = if job.call_log.is_some() { "Events with a miss so far" } else { "Wrong results so far" };
    [compare("Live state over the capture", Unit::Bytes, &live), compare(title, Unit::Count, &wrong)]
}

impl Review<'_> {
    /// The job's size against its wrong results, with a row for each choice of TTLs.
    pub(super) fn curve(&self) -> Vec<Block> {
        let Some(advice) = self.advice.filter(|advice| advice.curve.len() > 1) else { return Vec::new() };
        let tuned = || advice.states.iter().enumerate().filter(|(_, state)| state.is_tuned);
        let mark = |choice: &Choice| match (
            choice.applied_to(&self.outcome.tuning) == self.outcome.tuning,
            choice.is_recommended,
        ) {
            (true, true) => "today, proposed",
            (true, false) => "today",
            (false, true) => "proposed",
            (false, false) => "",
        };
        let row = |choice: &Choice| {
            let about = if choice.is_measured { self.outcome.summary.about() } else { "~" };
            let ttls = tuned().map(|(state, _)| tune::ttl(choice.states[state].0));
            let figures =
                [format!("{about}{}", Size(choice.peak_live_bytes)), format!("{about}{}", choice.wrong_share)];
            [mark(choice).to_owned()].into_iter().chain(ttls).chain(figures).collect()
        };
        let word = if advice.counts_misses { "missed" } else { "wrong" };
        let header: Vec<&str> =
            [""].into_iter().chain(tuned().map(|(_, state)| state.path.as_str())).chain(["peak live", word]).collect();
        let top =
            Unit::Bytes.ceiling(advice.curve.iter().map(|choice| choice.peak_live_bytes as f64).fold(0.0, f64::max));
        let across = |choice: &Choice| choice.peak_live_bytes as f64 / top;
        let points = advice.curve.iter().map(|choice| (across(choice), choice.wrong_share.0 * 1e3)).collect();
        let marked = advice.curve.iter().filter(|choice| !mark(choice).is_empty());
        vec![
            Block::Heading("Other TTLs".into()),
            Block::Plot(Plot {
                title: format!("{} in a thousand, by peak live state", self.wrong_results()),
                unit: Unit::Count,
                lines: vec![(word, Stroke::Alarm, points)],
                ticks: [0.0, 0.25, 0.5, 0.75, 1.0].map(|at| (at, Unit::Bytes.format(top * at))).into(),
                marks: marked.map(|choice| (across(choice), mark(choice).to_owned())).collect(),
            }),
            Block::Table(Table::new(&header, 1, advice.curve.iter().map(row))),
        ]
    }

    pub(super) fn sweeps(&self) -> Vec<Block> {
        let Some(whole) = self.sweep else { return Vec::new() };
        let has_costs = whole.points.iter().any(|point| point.cost.is_some());
        let mut blocks = vec![
            Block::Heading(if has_costs { "Sweep, with costs" } else { "Sweep" }.into()),
            Block::Paragraph(
                "\"gaps under\" is the share of the waits between a key's events that are shorter than the TTL.".into(),
            ),
        ];
        for (index, sweep) in [whole].into_iter().chain(&whole.by_state).enumerate() {
            let (first, last) = (sweep.points[0].ttl_ms, sweep.points[sweep.points.len() - 1].ttl_ms);
            let ratio = |ttl: Span| (ttl.ms() as f64 / first.ms() as f64).ln();
            let across = |ttl: Span| ratio(ttl) / ratio(last).max(1e-9);
            let mut free_from = 0.0;
            let round = sweep.points.iter().map(|point| point.ttl_ms).filter(|ttl| ttl.typed_up() == *ttl);
            let mut ticks: Vec<_> = round.map(|ttl| (across(ttl), ttl.to_string())).collect();
            ticks.retain(|(at, _)| (*at >= free_from).then(|| free_from = at + 0.1).is_some());
            let swept = self.outcome.summary.states.iter().filter(|state| sweep.states.contains(&state.path()));
            let mut today: Vec<Span> =
                swept.filter_map(|state| state.ttl_ms).filter(|ttl| (first..=last).contains(ttl)).collect();
            today.sort();
            today.dedup();
            let plot = |title: &str, unit, label, stroke, figure: fn(&Point) -> u64| {
                let points = sweep.points.iter().map(|point| (across(point.ttl_ms), figure(point) as f64)).collect();
                let marks = today.iter().map(|ttl| (across(*ttl), format!("today, {ttl}"))).collect();
                Block::Plot(Plot {
                    title: title.into(),
                    unit,
                    lines: vec![(label, stroke, points)],
                    ticks: ticks.clone(),
                    marks,
                })
            };
            let mut table = advice::points(sweep);
            for (row, _) in table.rows.iter_mut().zip(&sweep.points).filter(|(_, point)| today.contains(&point.ttl_ms))
            {
                row[0] += " (today)";
            }
            blocks.extend([
                Block::Subheading(advice::sweep_title(sweep, index > 0)),
                plot(
                    &format!("{} by TTL", self.wrong_results()),
                    Unit::Count,
                    sweep.words()[1],
                    Stroke::Alarm,
                    |point| point.wrong,
                ),
                plot("Size by TTL", Unit::Bytes, "peak live bytes", Stroke::Main, |point| point.peak_live_bytes),
                Block::Table(table),
            ]);
        }
        blocks
    }
}
