//! What the JVM says in JSON while it works.

use serde::Deserialize;

use crate::{
    model::{Expiry, Value},
    units::Millis,
};

#[derive(Deserialize)]
pub(super) struct Id {
    pub id: u64,
}

/// With a `table`, the line is a row's in that table's source. Otherwise it is the script's, or 0.
#[derive(Deserialize)]
pub(super) struct Fault {
    pub message: String,
    pub line: u64,
    pub table: Option<usize>,
}

/// It comes after the records that it covers.
#[derive(Deserialize)]
pub(super) struct Progress {
    pub time: Millis,
    pub events: u64,
    pub failure: Option<Thrown>,
    /// States whose calls are not sent.
    pub unlisted: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct InputRow {
    pub table: usize,
    pub line: u64,
    pub row: Vec<Value>,
}

#[derive(Deserialize)]
pub(super) struct Thrown {
    pub time: Millis,
    pub input: Option<InputRow>,
    pub expiry: Option<Expiry>,
    pub message: String,
    pub operator: Option<usize>,
    pub flink_name: String,
}

/// One event's wrong result. Each change is Flink's number for its kind, and its row.
#[derive(Deserialize)]
pub(super) struct Example {
    pub time: Millis,
    pub input: Option<InputRow>,
    pub expiry: Option<Expiry>,
    pub sink: usize,
    pub expected: Vec<(usize, Vec<Value>)>,
    pub actual: Vec<(usize, Vec<Value>)>,
}

/// A key or row in which a sink's table ends other than the twin's. Each side is a count and a row.
#[derive(Deserialize)]
pub(super) struct FinalRow {
    pub sink: usize,
    pub expected: Option<(u64, Vec<Value>)>,
    pub actual: Option<(u64, Vec<Value>)>,
}
