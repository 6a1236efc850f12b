//! A file's rows, parsed once and kept on disk in clock order, so that memory does not grow with
//! the input and a replay need not parse again.
//!
//! Rows are sorted a chunk at a time. Chunks that follow on from each other form one run, and
//! reading merges the runs. A file that is in order is thus one run, and is never sorted.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, binary_heap::PeekMut},
    fs::File,
    io::{self, Write},
    ops::Range,
    os::unix::fs::FileExt,
    sync::Arc,
};

use compact_str::CompactString;

use super::{Feed, Record};
use crate::{
    Error, Result,
    model::{Change, Value},
    units::Millis,
};

const CHUNK_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 64 << 10;
/// Length, arrival, event time, line and kind of change.
const HEAD_BYTES: usize = 4 + 8 + 8 + 8 + 1;
/// A smaller tag is the length of a text.
const PACKED: u8 = 0xff;

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "cannot keep the parsed input in {}: {error}; set TMPDIR to a place with room",
        std::env::temp_dir().display()
    ))
}

pub(super) struct Spool {
    /// It has no name, so it is gone when the process is.
    file: File,
    runs: Vec<Range<u64>>,
}

pub(super) struct SpoolWriter {
    spool: Spool,
    chunk_bytes: usize,
    chunk: Vec<u8>,
    /// The arrival and extent of each row in the chunk.
    rows: Vec<(Millis, Range<u32>)>,
    /// The last arrival in the last run.
    newest: Millis,
}

impl SpoolWriter {
    pub fn new() -> Result<Self> {
        let spool = Spool { file: tempfile::tempfile().map_err(failed)?, runs: Vec::new() };
        Ok(Self { spool, chunk_bytes: CHUNK_BYTES, chunk: Vec::new(), rows: Vec::new(), newest: Millis::MAX })
    }

    pub fn push(&mut self, record: &Record) -> Result<()> {
        let (out, start) = (&mut self.chunk, self.rows.last().map_or(0, |(_, row)| row.end));
        out.extend_from_slice(&[0; 4]);
        for number in [record.arrival, record.event.time, record.line as i64] {
            out.extend_from_slice(&number.to_le_bytes());
        }
        out.push(record.event.change as u8);
        for field in &record.event.fields {
            match field {
                Value::Text(text) if text.len() < usize::from(PACKED) => {
                    out.push(text.len() as u8);
                    out.extend_from_slice(text.as_bytes());
                }
                other => {
                    out.push(PACKED);
                    rmp_serde::encode::write(out, other).map_err(failed)?;
                }
            }
        }
        let end = out.len() as u32;
        out[start as usize..][..4].copy_from_slice(&(end - start).to_le_bytes());
        self.rows.push((record.arrival, start..end));
        if self.chunk.len() >= self.chunk_bytes { self.write_chunk().map_err(failed) } else { Ok(()) }
    }

    fn write_chunk(&mut self) -> io::Result<()> {
        if !self.rows.is_sorted_by_key(|(arrival, _)| *arrival) {
            self.rows.sort_by_key(|(arrival, _)| *arrival);
            let mut sorted = Vec::with_capacity(self.chunk.len());
            self.rows
                .iter()
                .for_each(|(_, row)| sorted.extend_from_slice(&self.chunk[row.start as usize..row.end as usize]));
            self.chunk = sorted;
        }
        let (Some((first, _)), Some((last, _))) = (self.rows.first(), self.rows.last()) else { return Ok(()) };
        self.spool.file.write_all(&self.chunk)?;
        let start = self.spool.runs.last().map_or(0, |run| run.end);
        let end = start + self.chunk.len() as u64;
        match self.spool.runs.last_mut() {
            Some(run) if *first >= self.newest => run.end = end,
            _ => self.spool.runs.push(start..end),
        }
        self.newest = *last;
        self.chunk.clear();
        self.rows.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Arc<Spool>> {
        self.write_chunk().map_err(failed)?;
        Ok(Arc::new(self.spool))
    }
}

struct RunReader {
    left: Range<u64>,
    buffer: Vec<u8>,
    at: usize,
}

impl RunReader {
    fn number(&self, offset: usize) -> i64 {
        self.buffer[self.at + offset..].first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes))
    }

    fn row_len(&self) -> usize {
        self.number(0) as u32 as usize
    }

    fn fill(&mut self, file: &File, wanted: usize) -> io::Result<()> {
        if self.buffer.len() - self.at < wanted {
            self.buffer.drain(..std::mem::take(&mut self.at));
            let (kept, more) =
                (self.buffer.len(), (wanted.max(READ_BYTES) as u64).min(self.left.end - self.left.start));
            self.buffer.resize(kept + more as usize, 0);
            file.read_exact_at(&mut self.buffer[kept..], self.left.start)?;
            self.left.start += more;
        }
        Ok(())
    }

    /// The next row's arrival, once all of that row is in the buffer.
    fn peek(&mut self, file: &File) -> io::Result<Option<Millis>> {
        self.fill(file, HEAD_BYTES)?;
        if self.at == self.buffer.len() {
            return Ok(None);
        }
        self.fill(file, self.row_len())?;
        Ok(Some(self.number(4)))
    }

    fn take(&mut self, record: &mut Record) -> Result<()> {
        (record.arrival, record.event.time, record.line) = (self.number(4), self.number(12), self.number(20) as u64);
        let row = &self.buffer[self.at..self.at + self.row_len()];
        record.event.change = Change::ALL[usize::from(row[HEAD_BYTES - 1])];
        record.event.fields.clear();
        let mut rest = &row[HEAD_BYTES..];
        while let Some(tag) = rest.split_off_first() {
            record.event.fields.push(match *tag {
                PACKED => rmp_serde::from_read(&mut rest).map_err(failed)?,
                len => Value::Text(
                    CompactString::from_utf8(rest.split_off(..usize::from(len)).unwrap_or_default()).map_err(failed)?,
                ),
            });
        }
        self.at += row.len();
        Ok(())
    }
}

pub(super) struct Replay {
    spool: Arc<Spool>,
    readers: Vec<RunReader>,
    /// Each run's next arrival. Ties go to the earlier run, which keeps them in file order.
    heads: Option<BinaryHeap<Reverse<(Millis, usize)>>>,
}

impl Spool {
    pub fn replay(self: &Arc<Self>) -> Replay {
        let readers = self.runs.iter().map(|run| RunReader { left: run.clone(), buffer: Vec::new(), at: 0 }).collect();
        Replay { spool: self.clone(), readers, heads: None }
    }
}

impl Feed for Replay {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let file = &self.spool.file;
        let heads = match &mut self.heads {
            Some(heads) => heads,
            None => {
                let mut heads = BinaryHeap::new();
                for (run, reader) in self.readers.iter_mut().enumerate() {
                    heads.extend(reader.peek(file).map_err(failed)?.map(|arrival| Reverse((arrival, run))));
                }
                self.heads.insert(heads)
            }
        };
        let Some(mut head) = heads.peek_mut() else { return Ok(false) };
        let reader = &mut self.readers[head.0.1];
        reader.take(record)?;
        match reader.peek(file).map_err(failed)? {
            Some(arrival) => head.0.0 = arrival,
            None => _ = PeekMut::pop(head),
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_in_clock_order_with_ties_in_file_order() {
        let mut writer = SpoolWriter { chunk_bytes: 2_000, ..SpoolWriter::new().unwrap() };
        let mut records: Vec<Record> = (0..3_000)
            .map(|line| {
                let mut record = Record { arrival: line as i64 * 7919 % 101 - 50, line, ..Record::default() };
                let long = Value::from("é".repeat(if line == 9 { READ_BYTES } else { line as usize % 200 }).as_str());
                record.event.fields.extend([long, Value::Null, Value::Float(0.5)]);
                record
            })
            .collect();
        records.iter().for_each(|record| writer.push(record).unwrap());
        let mut replay = writer.finish().unwrap().replay();

        records.sort_by_key(|record| record.arrival);
        let mut read = Record::default();
        for record in &records {
            assert!(replay.next(&mut read).unwrap());
            assert_eq!(&read, record);
        }
        assert!(!replay.next(&mut read).unwrap());
    }
}
