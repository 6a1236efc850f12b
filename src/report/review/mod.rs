//! The TTL design review that `shelflife report` writes: first what to decide, then the evidence.

mod charts;
mod decision;
mod details;
mod rollout;

use super::{advice, damage, document::Block, reads, text};
use crate::{
    job::Job,
    model::{Advice, History, Summary, Sweep, Tuning, Verdict, WrongResult},
};

/// One finished run.
pub(crate) struct Outcome {
    pub tuning: Tuning,
    pub summary: Summary,
    pub history: History,
    pub damage: Vec<WrongResult>,
}

pub(crate) struct Review<'a> {
    pub job: &'a Job,
    /// Under today's settings, which include any flags.
    pub outcome: &'a Outcome,
    /// Under the job file's own settings, if flags change them.
    pub of_file: Option<&'a Outcome>,
    pub advice: Option<&'a Advice>,
    /// Under the advice, if that changes anything.
    pub proposed: Option<&'a Outcome>,
    pub sweep: Option<&'a Sweep>,
    pub verdicts: &'a [Verdict],
    pub command: String,
}

const TERMS: [(&str, &str); 6] = [
    ("~", "marks an estimate: from a sample of keys, or from reads and not from a run."),
    ("≤", "marks an upper bound, where a sample found nothing wrong."),
    ("Live", "state is what the job can still read."),
    ("Expired", "state is hidden from the job, but stored until cleanup removes it."),
    ("Peak", "is the most at any moment of the capture."),
    ("→", "leads from a value to the one that takes its place."),
];

impl Review<'_> {
    pub fn blocks(&self) -> Vec<Block> {
        let summary = &self.outcome.summary;
        let mut blocks = vec![
            Block::Title(format!("TTL review: {}", summary.job)),
            self.verdict(),
            Block::Paragraph(format!("{}. {}.", text::heading(summary), text::input(summary))),
        ];
        blocks.extend(self.decision());
        blocks.extend(self.change());
        blocks.extend(self.inventory());
        blocks.extend(if summary.call_log.is_some() { self.reads() } else { self.results() });
        blocks.extend(self.curve().into_iter().chain(self.sweeps()).chain(self.checkpoints()));

        blocks.push(Block::Heading("Findings".into()));
        let findings: Vec<_> = summary
            .findings
            .iter()
            .map(|finding| (format!("{}, {}.", finding.name, finding.subject), advice::finding_text(finding)))
            .collect();
        blocks.push(if findings.is_empty() { Block::Paragraph("None.".into()) } else { Block::List(findings) });
        if !self.verdicts.is_empty() {
            blocks.extend([Block::Heading("Checks".into()), Block::Table(advice::verdicts(self.verdicts))]);
        }
        blocks.extend([
            Block::Heading("Legend".into()),
            Block::Paragraph(if summary.call_log.is_some() { reads::LEGEND } else { damage::LEGEND }.into()),
            Block::List(TERMS.map(|(term, meaning)| (term.into(), meaning.into())).into()),
            Block::Paragraph(format!("Made by shelflife {} with:", env!("CARGO_PKG_VERSION"))),
            Block::Code(vec![self.command.clone()]),
        ]);
        blocks
    }

    /// What counts against a TTL.
    fn wrong_results(&self) -> &'static str {
        if self.job.call_log.is_some() { "Missed reads" } else { "Wrong results" }
    }
}
