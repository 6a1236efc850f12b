//! A row's fields as the JVM reads them, each checked against its column's type.

use bigdecimal::BigDecimal;
use twox_hash::XxHash3_64;

use super::plan::{Changes, Table, TableColumn, TypeRoot};
use crate::{
    model::{Change, Column, Value},
    source::{ColumnTimes, Record},
    units::{Millis, Span},
};

/// A made-up column has so many values, so that the keys of one table meet those of another.
const GENERATED_VALUES: u64 = 500;
const LONGEST_QUOTED: usize = 60;

pub(super) struct RowWriter {
    table: Table,
    fields: Vec<Option<Column>>,
    /// Whether a column that the source lacks is made up.
    is_generated: bool,
    times: Vec<ColumnTimes>,
}

fn put_text(text: &str, out: &mut Vec<u8>) {
    out.extend((text.len() as u32).to_be_bytes());
    out.extend(text.as_bytes());
}

fn whole_number(value: &Value) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        Value::Text(text) if let Ok(number) = text.trim().parse() => Some(number),
        other => {
            other.number().filter(|number| number.fract() == 0.0 && number.abs() < 9e15).map(|number| number as i64)
        }
    }
}

fn boolean(value: &Value) -> Option<i64> {
    match value.to_string().trim().to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" => Some(1),
        "false" | "f" | "no" | "n" | "0" => Some(0),
        _ => None,
    }
}

fn time_of_day(value: &Value) -> Option<i64> {
    let since_midnight =
        |time: jiff::civil::Time| time.duration_since(jiff::civil::Time::midnight()).as_millis() as i64;
    let of_number = whole_number(value).filter(|ms| (0..Span::days(1).ms()).contains(ms));
    of_number.or_else(|| value.with_text(|text| text.trim().parse().ok().map(since_midnight)))
}

/// `None` if the value does not fit.
fn put(column: &TableColumn, times: &mut ColumnTimes, value: &Value, out: &mut Vec<u8>) -> Option<()> {
    let within = |bits: u32| whole_number(value).filter(|number| matches!(number >> (bits - 1), 0 | -1));
    let number = match column.root {
        TypeRoot::Boolean => boolean(value)?,
        TypeRoot::Tinyint => within(8)?,
        TypeRoot::Smallint => within(16)?,
        TypeRoot::Integer => within(32)?,
        TypeRoot::Bigint => whole_number(value)?,
        TypeRoot::Double => {
            value.number().or_else(|| value.with_text(|text| text.parse().ok()))?.to_bits().cast_signed()
        }
        TypeRoot::Date => within(22).or_else(|| Some(times.read(value)?.0.div_euclid(Span::days(1).ms())))?,
        TypeRoot::Time => time_of_day(value)?,
        TypeRoot::Timestamp => {
            let (millis, nanos) = times.read(value)?;
            out.extend(millis.to_be_bytes());
            out.extend(nanos.to_be_bytes());
            return Some(());
        }
        TypeRoot::Decimal => {
            let exact: BigDecimal = value.with_text(|text| text.trim().parse().ok())?;
            let whole_digits = exact.digits() as i64 - exact.fractional_digit_count();
            let fits = whole_digits <= column.whole_digits || value.number() == Some(0.0);
            return (fits && exact.fractional_digit_count() < 1_000).then(|| put_text(&exact.to_string(), out));
        }
        TypeRoot::Varchar => return value.with_text(|text| Some(()).map(|()| put_text(text, out))),
        // A CSV file holds a nested value as the text of its JSON.
        TypeRoot::Other if let Value::Text(text) = value => {
            return serde_json::from_str::<Value>(text).ok().map(|_| put_text(text, out));
        }
        TypeRoot::Varbinary | TypeRoot::Other => {
            return serde_json::to_string(value).ok().map(|json| put_text(&json, out));
        }
    };
    out.extend(number.to_be_bytes());
    Some(())
}

impl RowWriter {
    pub fn new(
        table: &Table,
        fields: Vec<Option<Column>>,
        is_generated: bool,
        times: impl Fn(&str) -> ColumnTimes,
    ) -> Self {
        let times = table.columns.iter().map(|column| times(&column.name)).collect();
        Self { table: table.clone(), fields, is_generated, times }
    }

    /// A primary key is new in each row, unless a later row may replace an earlier one.
    fn generated(&self, index: usize, line: u64, time: Millis) -> Value {
        let (table, column) = (&self.table, &self.table.columns[index]);
        let seed = XxHash3_64::oneshot_with_seed(line, format!("{}.{}", table.name, column.name).as_bytes());
        let is_unique = table.key.first() == Some(&index) && table.changes != Changes::Upsert;
        let number = if is_unique { line } else { seed % GENERATED_VALUES + 1 };
        match column.root {
            TypeRoot::Timestamp | TypeRoot::Date => Value::Int(time),
            TypeRoot::Boolean => Value::Bool(seed.is_multiple_of(2)),
            TypeRoot::Tinyint => Value::Int((number % 100).cast_signed()),
            TypeRoot::Decimal => Value::Int((number % 10u64.pow(column.whole_digits.clamp(0, 9) as u32)).cast_signed()),
            TypeRoot::Varchar => Value::Text(format!("v{number}").into()),
            TypeRoot::Varbinary | TypeRoot::Other => Value::Null,
            _ => Value::Int(number.cast_signed()),
        }
    }

    /// Appends Flink's number for the row's kind, and its fields. The error says which field does not fit.
    pub fn write(&mut self, record: &Record, out: &mut Vec<u8>) -> Result<(), String> {
        let (event, name) = (&record.event, &self.table.name);
        let change = match (self.table.changes, event.change()) {
            (Changes::Upsert, Change::UpdateBefore) => return Ok(()),
            // As upsert-kafka's own format gives it.
            (Changes::Upsert, Change::UpdateAfter) => Change::Insert,
            (Changes::Append, change) if change != Change::Insert && self.table.is_scanned => {
                return Err(format!(
                    "this updates or deletes a row, but the connector and format of {name} give only inserts"
                ));
            }
            (_, change) => change,
        };
        let is_tombstone = self.table.changes == Changes::Upsert && change == Change::Delete;
        out.push(change as u8);
        for (index, column) in self.table.columns.iter().enumerate() {
            let made_up;
            let value = match self.fields[index].map(|field| event.get(field)) {
                _ if is_tombstone && column.metadata.is_none() && !self.table.key.contains(&index) => {
                    out.push(0);
                    continue;
                }
                None if self.is_generated => {
                    made_up = self.generated(index, record.line, event.time());
                    &made_up
                }
                None | Some(Value::Null) if column.metadata.is_some() && column.root == TypeRoot::Timestamp => {
                    out.push(1);
                    out.extend(record.arrival.to_be_bytes().into_iter().chain([0; 4]));
                    continue;
                }
                value => value.unwrap_or(&Value::Null),
            };
            out.push(u8::from(*value != Value::Null));
            if *value == Value::Null && !column.is_nullable && column.metadata.is_none() {
                return Err(format!("\"{}\" has no value, but it is NOT NULL or a primary key in {name}", column.name));
            } else if *value != Value::Null && put(column, &mut self.times[index], value, out).is_none() {
                let quoted: String = value.to_string().chars().take(LONGEST_QUOTED).collect();
                return Err(format!(
                    "\"{}\" is {} in {name}, which \"{quoted}\" does not fit",
                    column.name, column.sql_type
                ));
            }
        }
        Ok(())
    }
}
