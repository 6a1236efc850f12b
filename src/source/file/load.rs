//! Turning a file's rows into records: times read, bad rows counted, the rest spooled.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    thread,
};

use super::{FileSource, Next, Order, Piece, Row};
use crate::{
    Error, Result,
    model::Value,
    source::{
        Content, Loaded, Needs, Progress, Record, Schema, Skips,
        changelog::Changelog,
        filter::Filter,
        number::{plain_number, shows_decimal_comma},
        spool::{Spool, SpoolWriter},
        time::{TimeFormat, TimeReader, Unread},
    },
    units::Millis,
};

const ROWS_TO_JUDGE_BY: usize = 1_000;
const ROWS_PER_REPORT: u64 = 8_192;

/// A column of times.
#[derive(Clone)]
struct Clock {
    origin: usize,
    /// Its place in a [`Row`].
    index: usize,
    reader: TimeReader,
    reason: String,
}

/// What is settled before the first row is read.
struct Reading<'a> {
    schema: &'a Schema,
    readers: &'a [&'a Needs],
    filter: &'a Filter,
    changelog: &'a Changelog,
    wanted: &'a [usize],
    clocks: Vec<Clock>,
    /// Each field of numbers, and whether it has decimal commas.
    numbers: Vec<(usize, bool)>,
}

/// What one thread has read.
struct Share {
    spool: Spool,
    rows: u64,
    first: Millis,
    last: Millis,
    skips: Skips,
    filtered: u64,
}

impl Share {
    fn then(mut self, later: Self) -> Self {
        self.spool.append(later.spool);
        self.skips.append(later.skips);
        let (first, last) = (self.first.min(later.first), self.last.max(later.last));
        Self { rows: self.rows + later.rows, first, last, filtered: self.filtered + later.filtered, ..self }
    }
}

impl FileSource {
    pub(in crate::source) fn load(
        &self,
        schema: &Schema,
        readers: &[&Needs],
        filter: &Filter,
        changelog: &Changelog,
        progress: Progress,
    ) -> Result<Loaded> {
        let arrival = self.arrival.filter(|arrival| Some(*arrival) != self.time);
        let wanted: Vec<usize> = schema.slots.iter().map(|slot| slot.origin).chain(self.time).chain(arrival).collect();
        let sample = self.first_rows(schema, &wanted, ROWS_TO_JUDGE_BY);
        let mut warnings = Vec::new();
        let clocks: Vec<Clock> = (schema.slots.len()..wanted.len())
            .map(|index| self.clock(schema, wanted[index], index, &sample, &mut warnings))
            .collect();
        let decimal_comma = |index: usize| {
            let texts = sample
                .iter()
                .filter_map(|row| if let Value::Text(text) = &row[index] { Some(text.as_str()) } else { None });
            shows_decimal_comma(texts).unwrap_or(self.decimal_comma)
        };
        let numbers: Vec<(usize, bool)> = (0..schema.slots.len())
            .filter(|index| schema.slots[*index].is_number)
            .map(|index| (index, decimal_comma(index)))
            .collect();

        let (read, is_stopped) = (AtomicU64::new(0), AtomicBool::new(false));
        let reading = Reading { schema, readers, filter, changelog, wanted: &wanted, clocks, numbers };
        let shares = self.shares();
        let Share { spool, rows, first, last, skips, filtered } = thread::scope(|scope| {
            let report = || read.fetch_add(ROWS_PER_REPORT, Ordering::Relaxed) + ROWS_PER_REPORT;
            let (reading, is_stopped) = (&reading, &is_stopped);
            let second = shares.get(1).map(|pieces| {
                scope.spawn(move || {
                    self.load_share(pieces, reading, &mut || report() > 0 && !is_stopped.load(Ordering::Relaxed))
                })
            });
            let first = self.load_share(&shares[0], reading, &mut || progress(report()));
            is_stopped.store(first.is_err(), Ordering::Relaxed);
            let second = second.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            second.into_iter().try_fold(first?, |first, second| second.map(|second| first.then(second)))
        })?;

        if rows == 0 {
            return Err(Error::at(
                &schema.label,
                match skips.0.first() {
                    Some(skip) => {
                        format!("every row was skipped. The first reason: {}, at {}", skip.reason, skip.first)
                    }
                    None if filtered > 0 => "no row passes the filter".into(),
                    None => "it has a header but no rows".into(),
                },
            ));
        }
        Ok(Loaded {
            content: Content::Spool(spool),
            changelog: changelog.clone(),
            rows,
            first,
            last,
            skips,
            filtered,
            warnings,
        })
    }

    fn load_share(&self, pieces: &[Piece], reading: &Reading, go_on: &mut dyn FnMut() -> bool) -> Result<Share> {
        let Reading { schema, readers, filter, changelog, wanted, numbers, .. } = reading;
        let (mut spool, mut clocks) = (SpoolWriter::new()?, reading.clocks.clone());
        let (mut skips, mut record) = (Skips::default(), Record::default());
        let (mut read, mut rows, mut filtered, mut first, mut last) = (0, 0, 0, Millis::MAX, Millis::MIN);
        self.each_row(pieces, schema, wanted, |row, next| {
            read += 1;
            if read % ROWS_PER_REPORT == 0 && !go_on() {
                return Err(Error::new("stopped while reading the input"));
            }
            let line = row.line;
            let mut skip = |reason: &str, found: &dyn Fn() -> String| {
                skips.count(reason, || (self.place(line), found()));
                Ok(true)
            };
            if let Next::Broken(reason) = next {
                return skip(reason, &String::new);
            }
            let mut times = [0; 2];
            for (clock, time) in clocks.iter_mut().zip(&mut times) {
                match self.read_time(clock, schema, row)? {
                    Some(read) => *time = read,
                    None => return skip(&clock.reason, &|| row.values[clock.index].with_text(str::to_owned)),
                }
            }
            (record.line, record.event.time, record.arrival) = (line, times[0], times[clocks.len().max(1) - 1]);
            self.take_fields(row, schema.slots.len(), numbers, &mut record);
            if let Err(found) = changelog.mark(&mut record.event) {
                return skip("no +I, -U, +U or -D in the change column", &|| found.clone());
            }
            if !(filter.passes(&record.event) || (changelog.is_upsert() && record.event.change.is_retraction())) {
                filtered += 1;
                return Ok(true);
            }
            if let Some(lack) = readers.first().and_then(|needs| needs.lack(&record.event))
                && !changelog.is_upsert()
                && readers.iter().all(|needs| needs.lack(&record.event).is_some())
            {
                return skip(&lack.reason(schema), &|| lack.found(&record.event));
            }
            if self.order == Order::File {
                record.arrival = record.arrival.max(last);
            }
            (rows, first, last) = (rows + 1, first.min(record.arrival), last.max(record.arrival));
            spool.push(&record).map(|()| true)
        })?;
        Ok(Share { spool: spool.finish()?, rows, first, last, skips, filtered })
    }

    fn clock(
        &self,
        schema: &Schema,
        origin: usize,
        index: usize,
        sample: &[Vec<Value>],
        warnings: &mut Vec<String>,
    ) -> Clock {
        let name = &schema.columns[origin];
        let guessed = TimeReader::guess_number_format(name, sample.iter().map(|row| &row[index]));
        // With two columns, a setting about dates is not meant for one of numbers.
        let is_about_dates = matches!(self.time_format, Some(TimeFormat::DayFirst | TimeFormat::MonthFirst));
        let guessed = guessed.filter(|_| self.time_format.is_none() || is_about_dates);
        if let Some((format, true)) = &guessed {
            let unit = if *format == TimeFormat::Serial { "a spreadsheet's days" } else { "milliseconds" };
            warnings.push(format!(
                "{}: \"{name}\" holds small numbers, read as {unit}; say otherwise with --time-format s",
                schema.label
            ));
        }
        let reader = TimeReader {
            format: guessed.map(|(format, _)| format).or_else(|| self.time_format.clone()),
            zone: self.zone.clone(),
        };
        Clock { origin, index, reader, reason: format!("no time in \"{name}\"") }
    }

    #[inline]
    fn read_time(&self, clock: &mut Clock, schema: &Schema, row: &Row) -> Result<Option<Millis>> {
        let value = &row.values[clock.index];
        match clock.reader.read(value) {
            Err(Unread::Ambiguous) => {
                clock.reader.format = Some(self.find_order(clock, schema)?.ok_or_else(|| {
                    let advice = "add --time-format day-first or --time-format month-first";
                    Error::at(
                        self.place(row.line),
                        format!(
                            "no date in the file shows whether \"{value}\" has its day or its month first; {advice}"
                        ),
                    )
                })?);
                Ok(clock.reader.read(value).ok())
            }
            time => Ok(time.ok()),
        }
    }

    /// Looks through the whole file for a date that can be only one way round.
    fn find_order(&self, clock: &Clock, schema: &Schema) -> Result<Option<TimeFormat>> {
        let mut order = None;
        self.each_row(&self.whole(), schema, &[clock.origin], |row, next| {
            order = row
                .values
                .first()
                .filter(|_| matches!(next, Next::Row))
                .and_then(|value| clock.reader.order_shown_by(value));
            Ok(order.is_none())
        })?;
        Ok(order)
    }

    #[inline]
    fn take_fields(&self, row: &mut Row, count: usize, numbers: &[(usize, bool)], record: &mut Record) {
        let fields = &mut record.event.fields;
        record.event.change = row.change;
        fields.resize(count, Value::Null);
        fields.swap_with_slice(&mut row.values[..count]);
        for field in fields.iter_mut().filter(|_| !self.missing.is_empty()) {
            if field.with_text(|text| self.missing.iter().any(|missing| missing == text)) {
                *field = Value::Null;
            }
        }
        for (index, decimal_comma) in numbers {
            if let Value::Text(text) = &mut fields[*index]
                && let Some(plain) = plain_number(text, *decimal_comma)
            {
                *text = plain.into();
            }
        }
    }
}
