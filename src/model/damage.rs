//! How results are wrong, by how much, and which expiry did it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Value;
use crate::units::{Millis, named};

/// The most rows of a final table that are listed.
const WORST_ROWS: usize = 20;

/// The expiry that a wrong result is traced to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expiry {
    /// An index among the job's states.
    pub state: usize,
    pub key: String,
    /// Not known for an entry that expired before a restore.
    pub at_ms: Option<Millis>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum WrongKind {
    /// The twin gave a result, and the job none.
    Missing,
    /// The job gave a result, and the twin none.
    Extra,
    #[default]
    Different,
}

named!(WrongKind { "missing" => Missing, "extra" => Extra, "different" => Different });

impl WrongKind {
    pub const ALL: [Self; 3] = [Self::Missing, Self::Extra, Self::Different];

    pub fn of(has_expected: bool, has_actual: bool) -> Self {
        match (has_expected, has_actual) {
            (true, false) => Self::Missing,
            (false, true) => Self::Extra,
            _ => Self::Different,
        }
    }
}

/// One operator's or sink's wrong results, in more detail than its summary has.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub operator: String,
    /// Whether its results leave the job. Budgets hold for these.
    pub is_output: bool,
    /// The events and timers for which the twin gave a result.
    pub twin_results: u64,
    pub missing: u64,
    pub extra: u64,
    pub different: u64,
    /// By the path of the state whose expiry caused them.
    pub blamed: BTreeMap<String, u64>,
    /// Only for a table, whose rows are updated, and only once the run has ended.
    pub final_table: Option<FinalTable>,
}

/// The rows in which a table ends other than the twin's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FinalTable {
    /// The keys of the twin's table, or without a key its rows.
    pub twin_rows: u64,
    pub missing: u64,
    pub extra: u64,
    pub different: u64,
    /// For each column of numbers that differs: the job's total over all rows, less the twin's.
    pub off_by: BTreeMap<String, f64>,
    /// The largest differences first.
    pub worst: Vec<FinalRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FinalRow {
    pub key: String,
    pub kind: WrongKind,
    /// Such as `total 120 → 30 (−90, −75%)`.
    pub difference: String,
    /// Of the column of numbers that differs most.
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
}

/// A row's fields, each with its column's name.
pub(crate) type NamedFields<'a> = Vec<(&'a str, &'a Value)>;

fn number(value: &Value) -> Option<f64> {
    matches!(value, Value::Int(_) | Value::Float(_)).then(|| value.number()).flatten()
}

/// With its sign, and no more than six digits after the point.
pub(crate) fn signed(number: f64) -> String {
    format!("{:+}", (number * 1e6).round() / 1e6).replace('-', "−")
}

pub(crate) fn row_text(fields: &NamedFields) -> String {
    fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

/// The columns in which two rows differ, each from the expected value to the actual one.
pub(crate) fn row_difference(expected: &NamedFields, actual: &NamedFields) -> String {
    let describe = |((name, expected), (_, actual)): (&(&str, &Value), &(&str, &Value))| {
        let by =
            number(expected).zip(number(actual)).map(|(expected, actual)| match (actual - expected) / expected.abs() {
                share if share.is_finite() && share.abs() >= 0.001 => {
                    format!(" ({}, {}%)", signed(actual - expected), signed((share * 1e3).round() / 10.0))
                }
                _ => format!(" ({})", signed(actual - expected)),
            });
        (expected != actual).then(|| format!("{name} {expected} → {actual}{}", by.unwrap_or_default()))
    };
    expected.iter().zip(actual).filter_map(describe).collect::<Vec<_>>().join(", ")
}

impl FinalTable {
    pub fn wrong(&self) -> u64 {
        self.missing + self.extra + self.different
    }

    /// Counts `copies` of a row that differs. The fields leave out the key's.
    pub fn add(&mut self, key: String, expected: Option<NamedFields>, actual: Option<NamedFields>, copies: u64) {
        let kind = WrongKind::of(expected.is_some(), actual.is_some());
        *[&mut self.missing, &mut self.extra, &mut self.different][kind as usize] += copies;
        let (mut absolute, mut relative) = (None::<f64>, None);
        // Without a key, a column of numbers may be one of ids.
        for (column, (name, _)) in
            expected.iter().chain(&actual).take(1).flatten().enumerate().filter(|_| !key.is_empty())
        {
            let [theirs, ours] = [&expected, &actual].map(|row| row.as_ref().and_then(|row| number(row[column].1)));
            let by = ours.unwrap_or(0.0) - theirs.unwrap_or(0.0);
            if by != 0.0 {
                *self.off_by.entry((*name).into()).or_default() += by;
            }
            if by.abs() > absolute.map_or(0.0, f64::abs) {
                (absolute, relative) =
                    (Some(by), theirs.map(|theirs| by / theirs.abs()).filter(|share| share.is_finite()));
            }
        }
        let size = |absolute: Option<f64>| absolute.map_or(0.0, f64::abs);
        let place = self.worst.partition_point(|row| (-size(row.absolute), &row.key) <= (-size(absolute), &key));
        if place < WORST_ROWS {
            let difference = match (&expected, &actual) {
                (Some(expected), Some(actual)) => row_difference(expected, actual),
                (row, other) => row.iter().chain(other).map(row_text).collect(),
            };
            self.worst.insert(place, FinalRow { key, kind, difference, absolute, relative });
            self.worst.truncate(WORST_ROWS);
        }
    }
}
