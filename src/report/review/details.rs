//! A review's evidence: each state, the results, a change that flags make, and checkpoints.

use super::{
    Outcome, Review,
    charts::{Figure, before_and_after, over_time},
};
use crate::{
    model::{Sample, StateSummary, Summary},
    report::{Table, damage, document::Block, plot::Stroke, reads, sql, text},
    state::{Kind, Scope, UpdateType, Visibility},
    units::{Share, Size, Span, Unit, date_time, grouped},
};

const EXAMPLES: usize = 6;

type Total<'a> = &'a dyn Fn(&Summary) -> u64;

impl Review<'_> {
    /// What expiry means for a state, in the job's terms.
    fn meaning(&self, number: usize, state: &StateSummary) -> String {
        let tuning = self.outcome.tuning.states[number];
        let Some(ttl) = state.ttl_ms else {
            return match state.scope {
                Scope::Keyed if state.takes_ttl => "has no TTL: a key stays until the job clears it.".into(),
                Scope::Keyed => "is cleared by timers as each window closes, and takes no TTL.".into(),
                _ => "is not keyed, and so can have no TTL.".into(),
            };
        };
        let what = match state.kind {
            Kind::List => "each element",
            Kind::Map => "each entry",
            Kind::Value => "a key's value",
            Kind::Reducing | Kind::Aggregating => "a key's whole total",
        };
        let since =
            if tuning.update == UpdateType::OnReadAndWrite { "read or written" } else { "written; reads do not count" };
        let then = if tuning.visibility == Visibility::NeverReturnExpired {
            "From then on the job finds nothing"
        } else {
            "The job may still be given it until cleanup removes it"
        };
        let cause = self.job.operators[self.job.states[number].operator]
            .declared
            .cause
            .map(|cause| format!(", which shows as {cause}"));
        let clock =
            if state.ages_by_event_time { " It ages by event time, a what-if that is not in Flink." } else { "" };
        format!("keeps {what} for {ttl} after it was last {since}. {then}{}.{clock}", cause.unwrap_or_default())
    }

    pub(super) fn inventory(&self) -> Vec<Block> {
        let (outcome, states) = (self.outcome, &self.outcome.summary.states);
        let meanings =
            states.iter().enumerate().map(|(number, state)| (state.path(), self.meaning(number, state))).collect();
        let mut blocks = vec![
            Block::Heading("State today".into()),
            Block::Table(text::states(&outcome.summary)),
            Block::List(meanings),
        ];
        for (number, state) in states.iter().enumerate() {
            let figures: [&dyn Fn(&Sample) -> u64; 3] = [
                &|sample| sample.states[number].live.entries,
                &|sample| sample.states[number].expired.entries,
                &|sample| sample.states[number].twin.entries,
            ];
            let lines = [
                ("live", Stroke::Main, outcome, figures[0]),
                ("expired, stored", Stroke::Second, outcome, figures[1]),
                ("without TTL", Stroke::Third, outcome, figures[2]),
            ];
            let shown = if state.ttl_ms.is_none() { 1 } else { 2 + usize::from(state.twin_entries.is_some()) };
            let ttl = state.ttl_ms.map_or("no TTL".into(), |ttl| format!("a TTL of {ttl}"));
            blocks.push(over_time(format!("{}: entries, under {ttl}", state.path()), Unit::Count, &lines[..shown]));
        }
        for state in states.iter().filter(|state| !state.tiers.is_empty()) {
            blocks.extend([
                Block::Subheading(format!("Tiers behind {} (a model, not in Flink)", state.path())),
                Block::Table(text::tiers(state)),
            ]);
        }
        blocks
    }

    /// For a call log, in place of the results.
    pub(super) fn reads(&self) -> Vec<Block> {
        let summary = &self.outcome.summary;
        let mut blocks = vec![Block::Heading("Reads".into()), Block::Table(reads::table(summary))];
        blocks.extend(reads::blind_spots(summary).into_iter().map(Block::Paragraph));
        for state in &summary.states {
            let Some(own) = state.reads.as_ref().filter(|own| !own.read_ages.is_empty()) else { continue };
            let row = |(under, count, older): (Span, u64, Share)| {
                vec![under.to_string(), format!("{}{}", summary.about(), grouped(count)), older.to_string()]
            };
            blocks.extend([
                Block::Subheading(format!("{}: reads, by the age of what they need", state.path())),
                Block::Table(Table::new(&["age under", "reads", "older"], 1, reads::ages(own).map(row))),
            ]);
        }
        blocks
    }

    pub(super) fn results(&self) -> Vec<Block> {
        let Outcome { summary, damage: examples, .. } = self.outcome;
        let notes = summary.operators.iter().filter_map(|operator| {
            let all: Vec<String> =
                damage::sentences(summary, operator).into_iter().chain(text::operator_notes(operator)).collect();
            (!all.is_empty()).then(|| (format!("{}:", operator.uid), format!("{}.", all.join("; "))))
        });
        let notes: Vec<_> = notes.collect();
        let table = if summary.sql.is_some() { sql::sinks(summary) } else { text::operators(summary) };
        let mut blocks = vec![Block::Heading("Results today".into()), Block::Table(table)];
        blocks.extend(sql::failure(summary).map(Block::Alarm));
        blocks.extend((!notes.is_empty()).then_some(Block::List(notes)));
        for own in &summary.damage {
            let Some(table) = own.final_table.as_ref().filter(|table| !table.worst.is_empty()) else { continue };
            blocks.extend([
                Block::Subheading(format!("How {} ends, worst first", own.operator)),
                Block::Table(damage::final_rows(table, EXAMPLES)),
            ]);
        }
        if !examples.is_empty() {
            let rows = examples.iter().step_by(examples.len().div_ceil(EXAMPLES)).map(|result| {
                let operator = summary.operators[result.operator].uid.clone();
                let (kind, cause) = (result.kind.to_string(), damage::cause(summary, result));
                vec![date_time(result.time), operator, result.key.clone(), kind, damage::difference(result), cause]
            });
            let table = Table::new(&["time (UTC)", "at", "key", "kind", "twin → job", "cause"], 6, rows);
            blocks
                .extend([Block::Subheading("Some wrong results".into()), Block::Table(table.without_blank_columns())]);
        }
        blocks
    }

    pub(super) fn change(&self) -> Vec<Block> {
        let Some((before, after)) = self.of_file.map(|before| (before, self.outcome)) else { return Vec::new() };
        let wrong_results = self.wrong_results().to_lowercase();
        let wrong = |summary: &Summary| match summary.call_log {
            Some(_) => summary.states.iter().filter_map(|state| state.reads.as_ref()?.misses).sum(),
            None => {
                let outputs = summary.operators.iter().enumerate().filter(|(index, _)| self.job.is_output(*index));
                outputs.filter_map(|(_, operator)| operator.wrong).sum()
            }
        };
        let figures: [(&str, Unit, Total); 5] = [
            (&wrong_results, Unit::Count, &wrong),
            ("peak live entries", Unit::Count, &|summary| {
                summary.states.iter().map(|state| state.peak_live_entries).sum()
            }),
            ("peak stored", Unit::Bytes, &|summary| summary.states.iter().map(|state| state.peak_stored_bytes).sum()),
            ("largest checkpoint", Unit::Bytes, &|summary| {
                summary.checkpoints.iter().map(|checkpoint| checkpoint.full_bytes).max().unwrap_or(0)
            }),
            ("uploaded in all", Unit::Bytes, &|summary| {
                summary.checkpoints.iter().map(|checkpoint| checkpoint.uploaded_bytes).sum()
            }),
        ];
        let rows = figures.map(|(name, unit, figure)| {
            let [old, new] = [before, after].map(|outcome| figure(&outcome.summary));
            let shown = |figure: u64| if unit == Unit::Bytes { Size(figure).to_string() } else { grouped(figure) };
            vec![
                name.into(),
                shown(old),
                shown(new),
                if old > 0 { format!("{:+.0}%", (new as f64 / old as f64 - 1.0) * 100.0) } else { String::new() },
            ]
        });
        let blocks = [
            Block::Heading("Before and after the flags".into()),
            Block::Paragraph(format!(
                "The change: {}. Each is a whole run under its own settings. Elsewhere in this review, today means after.",
                self.job.describe_changes(&before.tuning, &after.tuning)
            )),
            Block::Table(Table::new(&["", "before", "after", "change"], 1, rows)),
        ];
        blocks.into_iter().chain(before_and_after(self.job, [("before", before), ("after", after)])).collect()
    }

    pub(super) fn checkpoints(&self) -> Vec<Block> {
        let outcome = self.outcome;
        let Some(sentence) = text::checkpoints(&outcome.summary) else { return Vec::new() };
        let (full, uploaded) =
            (|sample: &Sample| sample.checkpoint.full_bytes, |sample: &Sample| sample.checkpoint.uploaded_bytes);
        let lines: [(_, _, _, Figure); 2] =
            [("full size", Stroke::Main, outcome, &full), ("uploaded", Stroke::Third, outcome, &uploaded)];
        let shown = 1 + usize::from(outcome.tuning.backend.incremental);
        vec![
            Block::Heading("Checkpoints".into()),
            Block::Paragraph(format!("{sentence}.")),
            over_time("Checkpoint size".into(), Unit::Bytes, &lines[..shown]),
        ]
    }
}
