//! A file's rows, parsed once and kept on disk in clock order, so that memory does not grow with
//! the input and a replay need not parse again.
//!
//! Rows are sorted a chunk at a time. Chunks that follow on from each other form one run, and
//! reading merges the runs. A file that is in order is thus one run, and is never sorted.

mod replay;
mod row;

use std::{fs::File, io::Write, ops::Range, sync::Arc};

use row::Head;

use super::Record;
use crate::{Error, Result, units::Millis};

const CHUNK_BYTES: usize = 8 << 20;
/// Rows that are in order go out after this share of a chunk, while they are in the processor's cache.
const EARLY_WRITES_PER_CHUNK: usize = 32;

pub(super) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "cannot keep the parsed input in {}: {error}; set TMPDIR to a place with room",
        std::env::temp_dir().display()
    ))
}

#[derive(Clone)]
struct Run {
    /// It has no name, so it is gone when the process is.
    file: Arc<File>,
    bytes: Range<u64>,
    /// The row that its first is written against.
    before: Head,
}

#[derive(Clone, Default)]
pub(super) struct Spool {
    runs: Vec<Run>,
    /// The bytes of its longest row.
    pub widest: usize,
}

impl Spool {
    /// Adds the rows that follow this spool's in the input.
    pub fn append(&mut self, later: Self) {
        self.runs.extend(later.runs);
        self.widest = self.widest.max(later.widest);
    }
}

pub(super) struct SpoolWriter {
    spool: Spool,
    file: Arc<File>,
    chunk_bytes: usize,
    chunk: Vec<u8>,
    /// The last row in the file, and the last in the chunk.
    written: Head,
    latest: Head,
    /// Whether the chunk's rows ascend, and follow on from those in the file.
    is_in_order: bool,
    /// How many rows it has taken, and their least and greatest arrival.
    pub count: u64,
    pub first: Millis,
    pub last: Millis,
}

impl SpoolWriter {
    pub fn new() -> Result<Self> {
        Ok(Self {
            spool: Spool::default(),
            file: Arc::new(tempfile::tempfile().map_err(failed)?),
            chunk_bytes: CHUNK_BYTES,
            chunk: Vec::new(),
            written: Head::default(),
            latest: Head::default(),
            is_in_order: true,
            count: 0,
            first: Millis::MAX,
            last: Millis::MIN,
        })
    }

    #[inline]
    pub fn push(&mut self, record: &Record) -> Result<()> {
        self.is_in_order &= self.count == 0 || record.arrival >= self.latest.arrival;
        let fields = |out: &mut Vec<u8>| row::write_fields(&record.event.fields, out);
        self.spool.widest = self.spool.widest.max(self.latest.write_next(Head::of(record), &mut self.chunk, fields)?);
        (self.count, self.first, self.last) =
            (self.count + 1, self.first.min(record.arrival), self.last.max(record.arrival));
        let is_full = self.chunk.len() * if self.is_in_order { EARLY_WRITES_PER_CHUNK } else { 1 } >= self.chunk_bytes;
        if is_full { self.write_chunk() } else { Ok(()) }
    }

    /// Returns whether it then follows on from the rows in the file.
    fn sort_chunk(&mut self) -> Result<bool> {
        let (mut rows, mut head, mut rest) = (Vec::new(), self.written, self.chunk.as_slice());
        while let Some(row) = row::len_at(rest).and_then(|len| rest.split_off(..len)) {
            let fields = head.read_next(row);
            rows.push((head, fields));
        }
        rows.sort_by_key(|(head, _)| head.arrival);
        let follows_on = rows.first().is_some_and(|(first, _)| first.arrival >= self.written.arrival);
        let mut sorted = Vec::with_capacity(self.chunk.len());
        self.latest = self.written;
        for (head, fields) in rows {
            self.latest.write_next(head, &mut sorted, |out| out.write_all(fields).map_err(failed))?;
        }
        self.chunk = sorted;
        Ok(follows_on)
    }

    fn write_chunk(&mut self) -> Result<()> {
        let follows_on = self.is_in_order || self.sort_chunk()?;
        self.file.write_all(&self.chunk).map_err(failed)?;
        let start = self.spool.runs.last().map_or(0, |run| run.bytes.end);
        let end = start + self.chunk.len() as u64;
        match self.spool.runs.last_mut() {
            Some(run) if follows_on => run.bytes.end = end,
            _ => self.spool.runs.push(Run { file: self.file.clone(), bytes: start..end, before: self.written }),
        }
        (self.written, self.is_in_order) = (self.latest, true);
        self.chunk.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Spool> {
        self.write_chunk()?;
        Ok(self.spool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{Change, Value},
        source::Feed,
    };

    #[test]
    fn rows_come_back_in_clock_order_with_ties_in_file_order() {
        let orders: [fn(i64) -> Millis; 5] = [
            |line| line * 7919 % 101 - 50,
            |line| line / 3 - 500,
            |line| -line,
            |line| line % 700,
            |line| [Millis::MIN, Millis::MAX, 0][line as usize % 3],
        ];
        for arrival in orders {
            let mut writer = SpoolWriter { chunk_bytes: 8_000, ..SpoolWriter::new().unwrap() };
            let record = |line: usize| {
                let mut record = Record { arrival: arrival(line as i64), line: line as u64, ..Record::default() };
                let long = Value::from("é".repeat(if line == 9 { replay::READ_BYTES } else { line % 200 }).as_str());
                (record.event.time, record.event.change) = (arrival(line as i64 + 1), Change::ALL[line % 4]);
                record.event.fields.extend([long, Value::Null, Value::Float(0.5)]);
                record
            };
            let mut records: Vec<Record> = (0..3_000).map(record).collect();
            records.iter().for_each(|record| writer.push(record).unwrap());
            let spool = writer.finish().unwrap();
            assert_eq!(spool.runs.len() == 1, records.is_sorted_by_key(|record| record.arrival));
            records.sort_by_key(|record| record.arrival);
            let (mut replay, mut read) = (spool.replay().unwrap(), Record::default());
            for record in &records {
                assert!(replay.next(&mut read).unwrap());
                assert_eq!(&read, record);
            }
            assert!(!replay.next(&mut read).unwrap());
        }
    }
}
