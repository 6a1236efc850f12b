//! CSV as people save it: any of four separators, perhaps under a title, perhaps with no header.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
};

use csv::ByteRecord;

use super::{
    Next, Row, Rows,
    bytes::{Part, Slice, Text},
    plain_csv::PlainLines,
};
use crate::{Error, Result, limits, model::Value, source::time, units::same_name};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
const ROWS_TO_JUDGE_BY: usize = 100;
const TOO_WIDE: Next = Next::Broken("more fields than the header has");

#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub separator: u8,
    /// Records before the first row of data.
    pub skipped: usize,
    pub columns: Vec<String>,
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(64 << 10)
        .from_reader(text)
}

fn filled(record: &ByteRecord) -> usize {
    record.iter().filter(|field| !field.trim_ascii().is_empty()).count()
}

/// The most common number of fields in a row, and how many rows have it.
fn usual_width(records: &[ByteRecord]) -> (usize, usize) {
    let mut widths = HashMap::new();
    records.iter().filter(|record| filled(record) > 0).for_each(|record| *widths.entry(record.len()).or_insert(0) += 1);
    widths.into_iter().max_by_key(|(width, rows)| (*rows, *width)).unwrap_or_default()
}

impl Layout {
    /// `named` are columns that the job asks for, which mark the header for certain.
    pub fn detect(
        part: &Part,
        head: &[u8],
        separator: Option<u8>,
        has_header: Option<bool>,
        named: &[String],
    ) -> Result<Self> {
        let split = |separator: u8| -> (u8, Vec<ByteRecord>) {
            (separator, reader(head, separator).into_byte_records().flatten().take(ROWS_TO_JUDGE_BY).collect())
        };
        // A separator is the one that splits most rows alike. Decimal commas do not reach the header.
        let candidates = SEPARATORS.into_iter().rev().filter(|candidate| separator.is_none() || *candidate == b',');
        let score = |(_, records): &(u8, Vec<ByteRecord>)| match usual_width(records) {
            (0..=1, _) => (0, 0),
            (width, rows) => (rows, width),
        };
        let (separator, records) =
            candidates.map(|candidate| split(separator.unwrap_or(candidate))).max_by_key(score).unwrap_or_default();
        let (width, _) = usual_width(&records);
        if width > limits::COLUMNS {
            return Err(part.error(format!("it has more than {} columns", limits::COLUMNS)));
        }

        let texts = |record: &ByteRecord| -> Vec<String> {
            record.iter().map(|field| unquoted(&String::from_utf8_lossy(field)).to_owned()).collect()
        };
        let names_one = |record: &ByteRecord| {
            texts(record)
                .iter()
                .any(|text| text.parse::<usize>().is_err() && named.iter().any(|name| same_name(name, text)))
        };
        let is_wide = |record: &ByteRecord| filled(record) * 2 > width;
        let holds_time = |record: &ByteRecord| texts(record).iter().any(|text| time::looks_like_time(text));
        let by_name = records.iter().position(|record| is_wide(record) && names_one(record));
        let by_shape = || {
            let is_row = |record: &ByteRecord| record.len() == width && is_wide(record);
            let first_data = records.iter().position(|record| is_row(record) && holds_time(record));
            let above = records[..first_data.unwrap_or(0)]
                .iter()
                .rposition(|record| is_wide(record) && texts(record).iter().all(|text| text.parse::<f64>().is_err()));
            above.or(first_data).or_else(|| records.iter().position(is_wide))
        };
        let first = by_name.or_else(by_shape).ok_or_else(|| part.error("it holds no rows"))?;
        let is_data = by_name.is_none()
            && (holds_time(&records[first]) || texts(&records[first]).iter().any(|text| text.parse::<f64>().is_ok()));
        if !has_header.unwrap_or(!is_data) {
            return Ok(Self {
                separator,
                skipped: first,
                columns: (1..=width).map(|number| number.to_string()).collect(),
            });
        }
        let mut columns = texts(&records[first]);
        while columns.last().is_some_and(String::is_empty) {
            columns.pop();
        }
        let numbered = |(index, name): (usize, String)| if name.is_empty() { (index + 1).to_string() } else { name };
        Ok(Self { separator, skipped: first + 1, columns: columns.into_iter().enumerate().map(numbered).collect() })
    }
}

/// A quote after a space does not open a quoted field, but was meant to.
#[inline]
fn unquoted(field: &str) -> &str {
    if let [first, .., last] = field.as_bytes()
        && first.is_ascii_graphic()
        && last.is_ascii_graphic()
    {
        return field;
    }
    let trimmed = field.trim();
    let is_padded = field.starts_with(' ');
    trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|_| is_padded).unwrap_or(trimmed)
}

/// The text after the plain lines.
struct Remainder {
    /// What they had read and left.
    unread: Cursor<Vec<u8>>,
    text: Text,
    /// The bytes that it gave last, and how many it has given in all.
    latest: Vec<u8>,
    given: u64,
}

impl Read for Remainder {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.unread.by_ref().chain(&mut self.text).read(buffer)?;
        if read > 0 {
            buffer[..read].clone_into(&mut self.latest);
            self.given += read as u64;
        }
        Ok(read)
    }
}

pub(super) struct CsvRows {
    label: String,
    /// They give the rows for as long as they last. The reader then takes over what they had left.
    plain: Option<PlainLines>,
    reader: csv::Reader<Remainder>,
    record: ByteRecord,
    layout: Layout,
    /// Where each wanted column is in this file.
    wanted: Vec<usize>,
    lines_before: u64,
}

impl CsvRows {
    pub fn open(part: &Part, slice: &Slice, layout: Layout, wanted: Vec<usize>) -> Result<Self> {
        let text = part.open(slice)?;
        let layout = Layout { skipped: if slice.bytes.start == 0 { layout.skipped } else { 0 }, ..layout };

        Ok(Self {
            label: part.label.clone(),
            plain: Some(PlainLines::default()),
            reader: reader(
                Remainder { unread: Cursor::default(), text, latest: Vec::new(), given: 0 },
                layout.separator,
            ),
            record: ByteRecord::new(),
            layout,
            wanted,
            lines_before: slice.lines_before,
        })
    }

    /// The reader dates a record from before the line breaks that it skipped, so count back from its end.
    #[inline]
    fn line(&self) -> u64 {
        let (start, end) = (self.record.position().map_or(1, csv::Position::line), self.reader.position());
        let Remainder { latest, given, .. } = self.reader.get_ref();
        // It stops at a carriage return, and skips the line feed after that with the next record.
        let has_line_feed = latest.iter().nth_back((given - end.byte()) as usize) == Some(&b'\n');
        let last = end.line() - u64::from(has_line_feed);
        let within = if last > start { memchr::memchr_iter(b'\n', self.record.as_slice()).count() as u64 } else { 0 };
        self.lines_before + last.saturating_sub(within).max(start)
    }

    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::at(format!("{}:{}", self.label, self.line()), message)
    }
}

#[inline(always)]
fn set_field(value: &mut Value, field: &str) {
    match unquoted(field) {
        "" => *value = Value::Null,
        text => value.set_text(text),
    }
}

impl Rows for CsvRows {
    fn next(&mut self, row: &mut Row) -> Result<Next> {
        if row.values.len() != self.wanted.len() {
            row.values.resize(self.wanted.len(), Value::Null);
        }
        let Some(plain) = &mut self.plain else { return self.parse_next(row) };
        let Remainder { unread, text, .. } = self.reader.get_mut();
        let failed = |error, line: u64| Error::at(format!("{}:{}", self.label, self.lines_before + line), error);
        while plain.advance(text, self.layout.separator).map_err(|error| failed(error, plain.count + 1))? {
            let is_filled = |index| !plain.field(index).trim_ascii().is_empty();
            if self.layout.skipped > 0 {
                self.layout.skipped -= usize::from(!plain.is_empty());
                continue;
            }
            self.wanted.iter().zip(&mut row.values).for_each(|(index, value)| set_field(value, plain.field(*index)));
            if row.values.iter().any(|value| matches!(value, Value::Text(_))) || (0..plain.width()).any(is_filled) {
                row.line = self.lines_before + plain.count;
                return Ok(if (self.layout.columns.len()..plain.width()).any(is_filled) {
                    TOO_WIDE
                } else {
                    Next::Row
                });
            }
        }
        (*unread, text.has_ended) = (Cursor::new(std::mem::take(&mut plain.rest)), false);
        self.lines_before += plain.count;
        self.plain = None;
        self.parse_next(row)
    }
}

impl CsvRows {
    #[inline(never)]
    fn parse_next(&mut self, row: &mut Row) -> Result<Next> {
        loop {
            if !self.reader.read_byte_record(&mut self.record).map_err(|error| self.error(error))? {
                return Ok(Next::End);
            }
            self.reader.get_ref().text.row.set(0);
            if self.layout.skipped > 0 {
                self.layout.skipped -= 1;
            } else if !self.record.as_slice().trim_ascii().is_empty() {
                break;
            }
        }
        row.line = self.line();
        let (record, width) = (&self.record, self.layout.columns.len());
        if record.len() > width && record.iter().skip(width).any(|field| !field.trim_ascii().is_empty()) {
            return Ok(TOO_WIDE);
        }
        let is_rows =
            |field: &[u8]| field.split(|byte| *byte == b'\n').skip(1).any(|line| line.contains(&self.layout.separator));
        if self.reader.get_ref().text.has_ended && record.iter().next_back().is_some_and(is_rows) {
            return Err(self
                .error("a quote here is never closed, so it would swallow the rest of the file; close or double it"));
        }
        for (index, value) in self.wanted.iter().zip(&mut row.values) {
            let field = record.get(*index).unwrap_or_default();
            let text = str::from_utf8(field).map_err(|_| {
                self.error("this is not UTF-8; name the file's encoding, as in --encoding windows-1252")
            })?;
            set_field(value, text);
        }
        Ok(Next::Row)
    }
}
