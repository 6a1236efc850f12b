//! An operator's results in one line of text.

use super::Job;
use crate::model::{Event, Value, row_difference, row_text};

const MOST_RESULTS: usize = 10;
const MOST_CHARACTERS: usize = 400;

impl Job {
    /// Such as `+U customer=17850 count=3`.
    pub fn describe_results(&self, operator: usize, results: &[Event]) -> String {
        let columns = self.schemas[self.operators[operator].output.schema].named_slots();
        let describe = |result: &Event| {
            if let ([state, found], true) = (&result.fields[..], self.operators[operator].declared.emits_reads) {
                return if *found == Value::Null {
                    format!("{state} not read")
                } else {
                    format!("{state} found {found}")
                };
            }
            let fields = columns.iter().map(|(name, column)| format!(" {name}={}", result.get(*column)));
            fields.fold(result.change().symbol().to_owned(), |line, field| line + field.as_str())
        };
        let line = results.iter().take(MOST_RESULTS).map(describe).collect::<Vec<_>>().join(", ");
        if line.is_empty() { "nothing".into() } else { line.chars().take(MOST_CHARACTERS).collect() }
    }

    /// Where the twin and the job each end with a row: the fields that differ, and by how much.
    pub fn describe_change(&self, operator: usize, expected: &[Event], actual: &[Event]) -> Option<String> {
        let columns = self.schemas[self.operators[operator].output.schema].named_slots();
        let is_alike = expected.len().abs_diff(actual.len()) <= 1 && !self.operators[operator].declared.emits_reads;
        let [expected, actual] = [expected, actual].map(|results| {
            let row = results.last().filter(|row| !row.change().is_retraction() && results.len() <= 2 && is_alike)?;
            Some(columns.iter().map(|(name, column)| (*name, row.get(*column))).collect::<Vec<_>>())
        });
        Some(row_difference(&expected?, &actual?).chars().take(MOST_CHARACTERS).collect())
            .filter(|text: &String| !text.is_empty())
    }

    /// The fields of an event that an operator's input has read.
    pub fn describe_input(&self, operator: usize, input: usize, event: &Event) -> String {
        let stream = &self.operators[operator].declared.ports[input].stream;
        let fields = self.schemas[stream.schema]
            .named_slots()
            .into_iter()
            .map(|(name, column)| (name, event.get(column)))
            .collect();
        let change = if stream.has_retractions { format!("{} ", event.change().symbol()) } else { String::new() };
        format!("{}: {change}{}", stream.name, row_text(&fields)).chars().take(MOST_CHARACTERS).collect()
    }

    /// The expected results and the actual ones. Two single results are shown without the fields that they share.
    pub fn describe_difference(&self, operator: usize, expected: &[Event], actual: &[Event]) -> [String; 2] {
        if self.operators[operator].declared.emits_reads {
            let (expected, actual): (Vec<_>, Vec<_>) =
                expected.iter().cloned().zip(actual.iter().cloned()).filter(|(one, other)| one != other).unzip();
            return [expected, actual].map(|reads| self.describe_results(operator, &reads));
        }
        let ([one], [other]) = (expected, actual) else {
            return [expected, actual].map(|results| self.describe_results(operator, results));
        };
        let mut columns = self.schemas[self.operators[operator].output.schema].named_slots();
        columns.retain(|(_, column)| one.get(*column) != other.get(*column));
        [one, other].map(|result| {
            let change = (one.change() != other.change()).then(|| result.change().symbol().to_owned());
            let fields = columns.iter().map(|(name, column)| format!("{name}={}", result.get(*column)));
            change.into_iter().chain(fields).collect::<Vec<_>>().join(" ").chars().take(MOST_CHARACTERS).collect()
        })
    }
}
