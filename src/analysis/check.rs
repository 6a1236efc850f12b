//! A job's `[[expect]]` entries against a run of it.

use crate::{
    Result,
    engine::Run,
    job::{Bound, Expectation},
    model::{Budget, Sample, Summary, Verdict},
    units::{Millis, Share, Size, Span, grouped},
};

/// The figure and whether it is within its bound; or why there is none, which fails.
type Measured = Result<(String, bool), &'static str>;

const NO_CHECKPOINTS: &str = "no checkpoint was taken";

struct Scope<'a> {
    run: &'a Run,
    summary: &'a Summary,
    subject: Option<&'a str>,
    states: Vec<usize>,
}

impl Scope<'_> {
    fn operators(&self) -> impl Iterator<Item = &crate::model::OperatorSummary> {
        let job = &self.run.job;
        let is_in = |index: usize| match job.sql {
            Some(_) => {
                job.is_output(index)
                    && (!self.states.is_empty() || self.subject.is_none_or(|sink| sink == job.operators[index].uid))
            }
            None => self.subject.is_none() || self.states.iter().any(|state| job.states[*state].operator == index),
        };
        self.summary.operators.iter().enumerate().filter(move |(index, _)| is_in(*index)).map(|(_, operator)| operator)
    }

    fn wrong(&self, passes: impl Fn(u64, u64) -> bool) -> Measured {
        let wrong = self.operators().map(|operator| operator.wrong).sum::<Option<u64>>().ok_or("the twin is off")?;
        // In SQL, an operator or a state answers for the sinks' wrong results that are blamed on it.
        let is_of_states = self.summary.sql.is_some() && self.subject.is_some() && !self.states.is_empty();
        let wrong = if is_of_states {
            self.states.iter().filter_map(|state| self.summary.states[*state].blamed).sum()
        } else {
            wrong
        };
        let at_stake = self.operators().filter_map(|operator| operator.at_stake).sum::<u64>().max(wrong);
        Ok((
            format!("{} of {} ({})", grouped(wrong), grouped(at_stake), Share::of(wrong, at_stake)),
            passes(wrong, at_stake),
        ))
    }

    fn growth(&self, limit: Share, over: Span) -> Measured {
        let then = self.summary.clock_ms.saturating_sub(over.ms());
        let bytes = |sample: &Sample| self.states.iter().map(|state| sample.states[*state].live.bytes).sum::<u64>();
        let before = self.run.history().samples.iter().rfind(|sample| sample.time <= then).map(|sample| bytes(sample));
        let before = before.filter(|bytes| *bytes > 0).ok_or("the run is too short, or its state was still empty")?;
        let now: u64 = self.states.iter().map(|state| self.summary.states[*state].live_bytes).sum();
        let growth = now as f64 / before as f64 - 1.0;
        Ok((format!("{:+.1}% ({} to {})", growth * 100.0, Size(before), Size(now)), growth <= limit.0))
    }

    fn measure(&self, bound: &Bound) -> (String, Measured) {
        let (summary, percent) = (self.summary, |share: &Share| Budget::Share(*share));
        let size = |bytes: u64, limit: Size| (Size(bytes).to_string(), bytes <= limit.0);
        let is_about = |subject: &str| {
            self.subject.is_none()
                || self.states.iter().any(|state| {
                    [&summary.states[*state].path(), &summary.states[*state].operator]
                        .iter()
                        .any(|name| *name == subject)
                })
        };
        let raised =
            || summary.findings.iter().filter(|finding| is_about(&finding.subject)).map(|finding| finding.name);
        match bound {
            Bound::AtLeast(figure, limit) | Bound::AtMost(figure, limit) => {
                let is_least = matches!(bound, Bound::AtLeast(..));
                let measured = figure
                    .read(summary, &self.states)
                    .map(|(value, text)| (text, if is_least { value >= *limit } else { value <= *limit }));
                (
                    format!("{figure} at {} {}", if is_least { "least" } else { "most" }, figure.format(*limit)),
                    measured.ok_or("it needs the twin, a checkpoint or a window"),
                )
            }
            Bound::MaxWrong(budget) => {
                (format!("wrong at most {budget}"), self.wrong(|wrong, at_stake| budget.allows(wrong, at_stake)))
            }
            Bound::MinWrong(budget) => {
                (format!("wrong at least {budget}"), self.wrong(|wrong, at_stake| !budget.allows(wrong + 1, at_stake)))
            }
            Bound::MaxWindowDifference(limit) => {
                let worst = self
                    .operators()
                    .filter_map(|operator| operator.worst_window())
                    .map(|(_, difference)| difference.abs())
                    .reduce(f64::max);
                let measured = worst
                    .map(|worst| (Share(worst).to_string(), worst <= limit.0))
                    .ok_or("it needs a distinct operator, and the twin");
                (format!("each window within {}", percent(limit)), measured)
            }
            Bound::MaxSize(limit) => (
                format!("stored at most {limit}"),
                Ok(size(self.states.iter().map(|state| summary.states[*state].peak_stored_bytes).sum(), *limit)),
            ),
            Bound::MaxGrowth(limit, over) => {
                (format!("growth at most {} in {over}", percent(limit)), self.growth(*limit, *over))
            }
            Bound::MaxManagedMemory(limit) => {
                let used = summary.managed_memory.map(|memory| Share::of(memory.peak_bytes, memory.budget_bytes));
                (
                    format!("managed memory at most {}", percent(limit)),
                    used.map(|used| (used.to_string(), used <= *limit)).ok_or("it needs RocksDB with managed memory"),
                )
            }
            Bound::MaxCheckpointSize(limit) => {
                let largest = summary.checkpoints.iter().map(|checkpoint| checkpoint.full_bytes).max();
                (format!("checkpoints at most {limit}"), largest.map(|bytes| size(bytes, *limit)).ok_or(NO_CHECKPOINTS))
            }
            Bound::MaxCheckpointDuration(limit) => {
                let mut durations: Vec<Span> =
                    summary.checkpoints.iter().map(|checkpoint| checkpoint.estimated_duration_ms).collect();
                durations.sort();
                let percentile = durations.get((durations.len() * 95).div_ceil(100).saturating_sub(1));
                (
                    format!("95% of checkpoints within {limit}"),
                    percentile.map(|span| (format!("~{}", span.rough()), span <= limit)).ok_or(NO_CHECKPOINTS),
                )
            }
            Bound::NoFindings(names) => {
                let list = |names: Vec<_>| names.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                let found = list(raised().filter(|name| names.is_empty() || names.contains(name)).collect());
                (
                    format!("no finding {}", list(names.clone())).trim().into(),
                    Ok(if found.is_empty() { ("none".into(), true) } else { (found, false) }),
                )
            }
            Bound::Finding(name) => (
                format!("the finding {name}"),
                Ok(if raised().any(|raised| raised == *name) {
                    ("raised".into(), true)
                } else {
                    ("not raised".into(), false)
                }),
            ),
        }
    }
}

/// With whether it could be measured at all.
fn verdict(run: &Run, summary: &Summary, expectation: &Expectation) -> (Verdict, bool) {
    let Expectation { subject, bound, at, is_of_fixed } = expectation;
    let states = subject
        .as_ref()
        .map(|subject| run.job.states_named(subject).unwrap_or_default())
        .unwrap_or_else(|| (0..summary.states.len()).collect());
    let (expected, measured) = Scope { run, summary, subject: subject.as_deref(), states }.measure(bound);
    let when = at.map(|_| format!("at {}", Span::between(summary.start_ms, summary.clock_ms).rough()));
    let scope: Vec<String> =
        [is_of_fixed.then(|| "fixed".into()), when, subject.clone()].into_iter().flatten().collect();
    let (is_measured, (figure, passed)) =
        (measured.is_ok(), measured.unwrap_or_else(|why| (format!("cannot tell: {why}"), false)));
    (
        Verdict {
            expectation: if scope.is_empty() { expected } else { format!("{}: {expected}", scope.join(", ")) },
            figure,
            passed,
        },
        is_measured,
    )
}

/// Plays a run to its end, and tests on the way those expectations that are of the fixed job, or the others.
pub(crate) fn check(
    run: &mut Run,
    is_of_fixed: bool,
    mut play: impl FnMut(&mut Run, Millis) -> Result<()>,
) -> Result<Vec<Verdict>> {
    let (job, mut verdicts) = (run.job.clone(), Vec::new());
    let time = |expectation: &Expectation| expectation.at.map_or(Millis::MAX, |at| at.on_clock(run.inputs.start));
    let mut due: Vec<_> =
        job.expectations.iter().filter(|each| each.is_of_fixed == is_of_fixed).map(|each| (time(each), each)).collect();
    due.sort_by_key(|(time, _)| *time);
    for group in due.chunk_by(|a, b| a.0 == b.0) {
        play(run, group[0].0)?;
        let summary = super::summarize(run);
        verdicts.extend(group.iter().map(|(_, expectation)| verdict(run, &summary, expectation).0));
    }
    play(run, Millis::MAX).map(|()| verdicts)
}

/// The upper bounds that hold at any time, as far as they can be measured yet.
pub(crate) fn alerts(run: &Run, summary: &Summary) -> Vec<Verdict> {
    let is_alert = |each: &&Expectation| {
        each.at.is_none()
            && each.is_of_fixed == run.job.target.is_fixed
            && !matches!(each.bound, Bound::MinWrong(_) | Bound::Finding(_) | Bound::AtLeast(..))
    };
    let verdicts = run.job.expectations.iter().filter(is_alert).map(|expectation| verdict(run, summary, expectation));
    verdicts.filter_map(|(verdict, is_measured)| is_measured.then_some(verdict)).collect()
}
