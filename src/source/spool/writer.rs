//! Writing a spool, sorting each chunk that is out of order.

use std::{fs::File, io::Write, sync::Arc};

use super::{
    replay::{SortedRun, Spool},
    row::{self, Header},
};
use crate::{
    Result,
    source::{
        Record,
        temporary::{storage_error, temporary_file},
    },
    units::Millis,
};

const CHUNK_BYTES: usize = 8 << 20;
/// Rows that need no sorting are written in this many steps per chunk, while they are still in the CPU's cache.
const EARLY_WRITES_PER_CHUNK: usize = 32;

pub(in crate::source) struct SpoolWriter {
    spool: Spool,
    file: Arc<File>,
    chunk_bytes: usize,
    chunk: Vec<u8>,
    /// The header of the last row in the file.
    written: Header,
    /// The header of the last row in the chunk.
    latest: Header,
    /// Whether the chunk's rows ascend, starting no earlier than the last row in the file.
    is_in_order: bool,
}

impl SpoolWriter {
    pub fn new() -> Result<Self> {
        Ok(Self {
            spool: Spool::empty(),
            file: Arc::new(temporary_file()?),
            chunk_bytes: CHUNK_BYTES,
            chunk: Vec::new(),
            written: Header::default(),
            latest: Header::default(),
            is_in_order: true,
        })
    }

    pub fn rows(&self) -> u64 {
        self.spool.rows
    }

    #[inline]
    pub fn latest_arrival(&self) -> Millis {
        self.spool.last
    }

    #[inline]
    pub fn push(&mut self, record: &Record) -> Result<()> {
        let spool = &mut self.spool;
        self.is_in_order &= spool.rows == 0 || record.arrival >= self.latest.arrival;
        let fields = |out: &mut Vec<u8>| row::write_fields(&record.event.fields, out);
        let row_bytes = self.latest.write_next(Header::of(record), &mut self.chunk, fields)?;
        spool.widest_row = spool.widest_row.max(row_bytes);
        spool.rows += 1;
        spool.first = spool.first.min(record.arrival);
        spool.last = spool.last.max(record.arrival);
        let is_full = self.chunk.len() * if self.is_in_order { EARLY_WRITES_PER_CHUNK } else { 1 } >= self.chunk_bytes;
        if is_full { self.write_chunk() } else { Ok(()) }
    }

    /// Returns whether the sorted chunk can extend the last run in the file.
    fn sort_chunk(&mut self) -> Result<bool> {
        let (mut rows, mut header, mut rest) = (Vec::new(), self.written, self.chunk.as_slice());
        while let Some(row) = row::len_at(rest).and_then(|len| rest.split_off(..len)) {
            let fields = header.read_next(row);
            rows.push((header, fields));
        }
        rows.sort_by_key(|(header, _)| header.arrival);
        let extends_run = rows.first().is_some_and(|(first, _)| first.arrival >= self.written.arrival);
        let mut sorted = Vec::with_capacity(self.chunk.len());
        self.latest = self.written;
        for (header, fields) in rows {
            self.latest.write_next(header, &mut sorted, |out| out.write_all(fields).map_err(storage_error))?;
        }
        self.chunk = sorted;
        Ok(extends_run)
    }

    fn write_chunk(&mut self) -> Result<()> {
        if self.chunk.is_empty() {
            return Ok(());
        }
        let extends_run = self.is_in_order || self.sort_chunk()?;
        self.file.write_all(&self.chunk).map_err(storage_error)?;
        let start = self.spool.runs.last().map_or(0, |run| run.bytes.end);
        let end = start + self.chunk.len() as u64;
        match self.spool.runs.last_mut() {
            Some(run) if extends_run => run.bytes.end = end,
            _ => self.spool.runs.push(SortedRun { file: self.file.clone(), bytes: start..end, header: self.written }),
        }
        self.written = self.latest;
        self.is_in_order = true;
        self.chunk.clear();
        Ok(())
    }

    /// The rows so far. More may be pushed.
    pub fn so_far(&mut self) -> Result<Spool> {
        self.write_chunk().map(|()| self.spool.clone())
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
        source::{Feed, spool::replay},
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
