//! What a run on Flink reports beside its counts: examples of wrong results, the final tables, and a failure.

use std::sync::Arc;

use super::{
    messages::{Example, FinalRow, InputRow, Progress},
    sql_job::SqlJob,
};
use crate::model::{Cause, Change, Failure, FinalTable, Value, WrongKind, WrongResult, row_difference, row_text};

/// With more, every other one is dropped.
const MOST_EXAMPLES: usize = 4_000;

pub(crate) struct Outcome {
    /// Oldest first.
    pub examples: Vec<Arc<WrongResult>>,
    /// By sink. They are empty until the input ends.
    pub final_tables: Vec<FinalTable>,
    pub failure: Option<Failure>,
    pub warnings: Vec<String>,
}

fn describe_input(job: &SqlJob, input: Option<InputRow>) -> Option<String> {
    let InputRow { table, line, row } = input?;
    Some(format!("{}: {}", job.sources[table].source.place(line), row_text(&job.tables()[table].named(&row))))
}

impl Outcome {
    pub(super) fn new(job: &SqlJob) -> Self {
        let final_tables = vec![FinalTable::default(); job.sinks().len()];
        Self { examples: Vec::new(), final_tables, failure: None, warnings: Vec::new() }
    }

    pub(super) fn note_progress(&mut self, job: &SqlJob, progress: Progress) {
        self.failure = progress.failure.map(|thrown| Failure {
            time_ms: thrown.time,
            operator: thrown.operator.map_or(thrown.flink_name, |operator| job.names[operator].clone()),
            message: thrown.message,
            input: describe_input(job, thrown.input),
            expiry: thrown.expiry,
        });
        let unlisted = |state| format!("{state} was made after its operator opened, so its size is left out");
        self.warnings = progress.unlisted.iter().map(unlisted).collect();
    }

    pub(super) fn add_example(&mut self, job: &SqlJob, example: Example) {
        let table = &job.sinks()[example.sink];
        let describe = |changes: &[(usize, Vec<Value>)]| {
            let each = changes
                .iter()
                .map(|(kind, row)| format!("{} {}", Change::ALL[*kind].symbol(), row_text(&table.named(row))));
            Some(each.collect::<Vec<_>>().join(", "))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| "nothing".into())
        };
        let (expected, actual) = (describe(&example.expected), describe(&example.actual));
        let last_added = |changes: &[(usize, Vec<Value>)]| {
            changes.iter().rfind(|(kind, _)| !Change::ALL[*kind].is_retraction()).map(|(_, row)| row.clone())
        };
        let rows = last_added(&example.expected).zip(last_added(&example.actual));
        let difference = rows.map(|(theirs, ours)| row_difference(&table.named(&theirs), &table.named(&ours)));
        let first = example.expected.iter().chain(&example.actual).next();
        let key = first.map(|(_, row)| table.split_key(row).0).filter(|key| !key.is_empty());
        if self.examples.len() == MOST_EXAMPLES {
            self.examples = self.examples.iter().step_by(2).cloned().collect();
        }
        self.examples.push(Arc::new(WrongResult {
            time: example.time,
            operator: job.names.len() - job.sinks().len() + example.sink,
            key: key.or(example.expiry.as_ref().map(|expiry| expiry.key.clone())).unwrap_or_default(),
            cause: Cause::ValueForgotten,
            kind: WrongKind::of(!example.expected.is_empty(), !example.actual.is_empty()),
            difference: difference.filter(|text| !text.is_empty()),
            expected,
            actual,
            input: describe_input(job, example.input),
            expiry: example.expiry,
        }));
    }

    pub(super) fn add_final_row(&mut self, job: &SqlJob, FinalRow { sink, expected, actual }: FinalRow) {
        let (table, differing) = (&job.sinks()[sink], &mut self.final_tables[sink]);
        let Some((_, row)) = expected.as_ref().or(actual.as_ref()) else { return };
        let [theirs, ours] = [&expected, &actual].map(|side| side.as_ref().map_or(0, |(count, _)| *count));
        if table.key.is_empty() {
            let copy = |is_there: bool| is_there.then(|| table.named(row));
            differing.add(String::new(), copy(theirs > ours), copy(ours > theirs), theirs.abs_diff(ours));
        } else {
            let [expected, actual] =
                [&expected, &actual].map(|side| side.as_ref().map(|(_, row)| table.split_key(row).1));
            differing.add(table.split_key(row).0, expected, actual, 1);
        }
    }
}
