//! The start of a review: the verdict on today's settings, the proposal, and what it rests on.

use super::{Review, charts::before_and_after, rollout::risks};
use crate::{
    analysis::figures,
    model::{Advice, Measures},
    report::{document::Block, text, tune},
    units::{Share, Size},
};

/// A proposal that saves less than this is not worth a word in the verdict.
const WORTH_SAVING: f64 = 0.1;

fn verdict(advice: &Advice, today: &Measures, proposed: &Measures) -> Block {
    let (figures, live) = (figures(today, advice.goal, advice.counts_misses), today.live_bytes());
    let over = advice.goal.max_wrong.filter(|budget| !today.outputs.iter().all(|output| output.fits(*budget)));
    let is_unproved = |budget| today.outputs.iter().all(|output| output.fits(budget) || output.is_upper_bound());
    let has_ttl = advice.states.iter().any(|state| state.ttl_ms.is_some());
    let subject = if has_ttl { "Today's settings are" } else { "Today no state has a TTL, which is" };
    match (over, advice.goal.max_size.filter(|limit| today.size() > *limit)) {
        _ if today.fails => Block::Alarm(format!("Under today's settings the job fails on this input: {figures}.")),
        (Some(budget), _) if is_unproved(budget) => {
            Block::Alarm(format!("The sample is too small to judge today's settings: {figures}."))
        }
        (Some(budget), _) => Block::Alarm(format!("{subject} over the budget: {figures}, where {budget} is allowed.")),
        (None, Some(limit)) => Block::Alarm(format!(
            "{subject} over the budget: the state takes {}, where {limit} is allowed.",
            today.size()
        )),
        (None, None) => {
            let saving = Share::of(live.saturating_sub(proposed.live_bytes()), live);
            let spare = (saving.0 >= WORTH_SAVING).then(|| format!(" The proposal keeps {saving} less."));
            let caveat = if advice.doubts.is_empty() { "" } else { " on this capture" };
            Block::Verdict(format!(
                "{subject} within the budget{caveat}: {figures}, in {} of live state.{}",
                Size(live),
                spare.unwrap_or_default()
            ))
        }
    }
}

impl Review<'_> {
    pub(super) fn verdict(&self) -> Block {
        match self.advice.and_then(|advice| Some((advice, advice.today.as_ref()?, advice.proposed.as_ref()?))) {
            Some((advice, today, proposed)) => verdict(advice, today, proposed),
            None if self.job.states.iter().any(|state| state.ttl_matters()) => {
                Block::Paragraph("There is no verdict, since --no-twin counts no wrong results.".into())
            }
            None => Block::Verdict("No TTL applies to this job's state.".into()),
        }
    }

    fn limits(&self) -> Vec<Block> {
        let summary = &self.outcome.summary;
        let origin = match (&summary.call_log, &summary.sql) {
            (Some(_), _) => "The figures come from the job's own state calls, replayed.",
            (_, Some(_)) => {
                "Results come from Flink's own planner and operators, run on the capture. Sizes come from a replay of their state calls."
            }
            _ => "The figures come from shelflife's model of the job, not from the job itself.",
        };
        let doubts = self.advice.iter().flat_map(|advice| &advice.doubts).map(|doubt| {
            let cure = doubt.needs_capture_ms.map(|span| format!(" A capture of {span} could settle that."));
            ("Not settled:".to_owned(), format!("{}.{}", doubt.why, cure.unwrap_or_default()))
        });
        let settled = self.advice.filter(|advice| advice.settled).map(|_| {
            (
                "Settled:".to_owned(),
                "the capture is long enough for the proposal. It cannot show a habit that is rarer than it is long."
                    .to_owned(),
            )
        });
        let warnings = text::warnings(summary).into_iter().map(|warning| ("Note:".to_owned(), format!("{warning}.")));
        let items: Vec<_> = doubts.chain(settled).chain(warnings).collect();
        let blocks = [Block::Heading("The capture's limits".into()), Block::Paragraph(origin.into())];
        blocks.into_iter().chain((!items.is_empty()).then_some(Block::List(items))).collect()
    }

    pub(super) fn decision(&self) -> Vec<Block> {
        let Some(advice) = self.advice else { return self.limits() };
        let mut blocks = vec![
            Block::Heading("Today and the proposal".into()),
            Block::Paragraph(advice.headline.clone()),
            Block::Table(tune::states(advice)),
        ];
        blocks.extend(tune::comparison(advice).map(Block::Table));
        let charts = |proposed| before_and_after(self.job, [("today", self.outcome), ("proposed", proposed)]);
        blocks.extend(self.proposed.into_iter().flat_map(charts));
        blocks.extend(advice.notes.iter().cloned().map(Block::Paragraph));
        blocks.extend([
            Block::Heading("The budget".into()),
            Block::Paragraph(format!(
                "It allows {}. Today and the proposal are each measured by a whole run.",
                tune::goal(advice)
            )),
        ]);
        blocks.extend(self.limits());
        if let Some(proposed) = self.proposed {
            blocks.extend([
                Block::Heading("Risks of the rollout".into()),
                Block::List(risks(self.job, self.outcome, proposed)),
                Block::Heading("Config to paste".into()),
                Block::Code(advice.paste.clone()),
            ]);
        }
        blocks
    }
}
