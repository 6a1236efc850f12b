//! A file's rows, parsed once and kept on disk in clock order, so that memory does not grow with
//! the input and a replay need not parse again.
//!
//! Rows are sorted a chunk at a time. Chunks that follow on from each other form one run, and
//! reading merges the runs. A file that is in order is thus one run, and is never sorted.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    fs::File,
    io::{self, Write},
    ops::Range,
    os::unix::fs::FileExt,
    sync::Arc,
};

use super::{Feed, Record};
use crate::{
    Error, Result,
    model::{Change, Value},
    state::store::WARMED_TOGETHER,
    units::Millis,
};

const CHUNK_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 64 << 10;
/// Length, arrival, event time, line and kind of change.
const HEAD_BYTES: usize = 4 + 8 + 8 + 8 + 1;
/// A smaller tag is the length of a text.
const PACKED: u8 = 0xff;

pub(super) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "cannot keep the parsed input in {}: {error}; set TMPDIR to a place with room",
        std::env::temp_dir().display()
    ))
}

#[derive(Clone, Default)]
pub(super) struct Spool {
    /// The files have no names, so they are gone when the process is.
    runs: Vec<(Arc<File>, Range<u64>)>,
}

pub(super) struct SpoolWriter {
    spool: Spool,
    file: Arc<File>,
    chunk_bytes: usize,
    chunk: Vec<u8>,
    /// The arrival and extent of each row in the chunk.
    rows: Vec<(Millis, Range<u32>)>,
    /// The last arrival in the last run.
    newest: Millis,
    /// How many rows it has taken, and their least and greatest arrival.
    pub count: u64,
    pub first: Millis,
    pub last: Millis,
}

impl SpoolWriter {
    pub fn new() -> Result<Self> {
        let file = Arc::new(tempfile::tempfile().map_err(failed)?);
        Ok(Self {
            spool: Spool::default(),
            file,
            chunk_bytes: CHUNK_BYTES,
            chunk: Vec::new(),
            rows: Vec::new(),
            newest: Millis::MAX,
            count: 0,
            first: Millis::MAX,
            last: Millis::MIN,
        })
    }

    #[inline]
    pub fn push(&mut self, record: &Record) -> Result<()> {
        let (out, start) = (&mut self.chunk, self.rows.last().map_or(0, |(_, row)| row.end));
        let mut head = [record.event.change as u8; HEAD_BYTES];
        head[4..28].copy_from_slice(
            [record.arrival, record.event.time, record.line as i64].map(i64::to_le_bytes).as_flattened(),
        );
        out.extend_from_slice(&head);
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
        (self.count, self.first, self.last) =
            (self.count + 1, self.first.min(record.arrival), self.last.max(record.arrival));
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
        self.file.write_all(&self.chunk)?;
        let start = self.spool.runs.last().map_or(0, |(_, run)| run.end);
        let end = start + self.chunk.len() as u64;
        match self.spool.runs.last_mut() {
            Some((_, run)) if *first >= self.newest => run.end = end,
            _ => self.spool.runs.push((self.file.clone(), start..end)),
        }
        self.newest = *last;
        self.chunk.clear();
        self.rows.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Spool> {
        self.write_chunk().map_err(failed)?;
        Ok(self.spool)
    }
}

struct RunReader {
    file: Arc<File>,
    left: Range<u64>,
    buffer: Vec<u8>,
    /// The part of the buffer that is still to be taken.
    unread: Range<usize>,
}

impl RunReader {
    #[inline]
    fn number(&self, offset: usize) -> i64 {
        self.buffer[self.unread.start + offset..].first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes))
    }

    #[inline]
    fn row_len(&self) -> usize {
        self.number(0) as u32 as usize
    }

    #[cold]
    fn fill(&mut self, wanted: usize) -> Result<()> {
        self.buffer.copy_within(self.unread.clone(), 0);
        let (kept, more) = (self.unread.len(), (wanted.max(READ_BYTES) as u64).min(self.left.end - self.left.start));
        self.unread = 0..kept + more as usize;
        self.buffer.resize(self.buffer.len().max(self.unread.end), 0);
        self.file.read_exact_at(&mut self.buffer[kept..self.unread.end], self.left.start).map_err(failed)?;
        self.left.start += more;
        Ok(())
    }

    /// The next row's arrival, once all of that row is in the buffer.
    #[inline]
    fn peek(&mut self) -> Result<Option<Millis>> {
        if self.unread.len() < HEAD_BYTES {
            self.fill(HEAD_BYTES)?;
        }
        if self.unread.is_empty() {
            return Ok(None);
        }
        if self.unread.len() < self.row_len() {
            self.fill(self.row_len())?;
        }
        Ok(Some(self.number(4)))
    }

    #[inline]
    fn take(&mut self, record: &mut Record) -> Result<()> {
        (record.arrival, record.event.time, record.line) = (self.number(4), self.number(12), self.number(20) as u64);
        let row = &self.buffer[self.unread.start..][..self.row_len()];
        record.event.change = Change::ALL[usize::from(row[HEAD_BYTES - 1])];
        let (mut rest, fields, mut count) = (&row[HEAD_BYTES..], &mut record.event.fields, 0);
        while let Some(tag) = rest.split_off_first() {
            if count == fields.len() {
                fields.push(Value::Null);
            }
            match *tag {
                PACKED => fields[count] = rmp_serde::from_read(&mut rest).map_err(failed)?,
                len => fields[count]
                    .set_text(str::from_utf8(rest.split_off(..usize::from(len)).unwrap_or_default()).map_err(failed)?),
            }
            count += 1;
        }
        fields.truncate(count);
        self.unread.start += row.len();
        Ok(())
    }
}

pub(super) struct Replay {
    readers: Vec<RunReader>,
    /// Each run's next arrival. Ties go to the earlier run, which keeps them in file order.
    heads: BinaryHeap<Reverse<(Millis, usize)>>,
    batch: Vec<Record>,
    /// The part of the batch that is still to be taken.
    unread: Range<usize>,
}

impl Spool {
    /// Adds the rows that follow this spool's in the input.
    pub fn append(&mut self, later: Self) {
        self.runs.extend(later.runs);
    }

    pub fn replay(&self) -> Result<Replay> {
        let reader = |(file, left): &(Arc<File>, Range<u64>)| RunReader {
            file: file.clone(),
            left: left.clone(),
            buffer: Vec::new(),
            unread: 0..0,
        };
        let (mut readers, mut heads) = (self.runs.iter().map(reader).collect::<Vec<_>>(), BinaryHeap::new());
        for (run, reader) in readers.iter_mut().enumerate() {
            heads.extend(reader.peek()?.map(|arrival| Reverse((arrival, run))));
        }
        Ok(Replay { readers, heads, batch: vec![Record::default(); WARMED_TOGETHER], unread: 0..0 })
    }
}

impl Replay {
    fn read_batch(&mut self) -> Result<()> {
        let mut len = 0;
        while len < self.batch.len()
            && let Some(Reverse((_, run))) = self.heads.pop()
        {
            let (reader, rival) =
                (&mut self.readers[run], self.heads.peek().map_or((Millis::MAX, usize::MAX), |head| head.0));
            loop {
                reader.take(&mut self.batch[len])?;
                len += 1;
                let Some(arrival) = reader.peek()? else { break };
                if len == self.batch.len() || (arrival, run) > rival {
                    self.heads.push(Reverse((arrival, run)));
                    break;
                }
            }
        }
        self.unread = 0..len;
        Ok(())
    }
}

impl Feed for Replay {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if self.unread.is_empty() {
            self.read_batch()?;
        }
        Ok(self.unread.next().map(|index| std::mem::swap(record, &mut self.batch[index])).is_some())
    }

    fn upcoming(&self) -> &[Record] {
        if self.unread.start == 1 { &self.batch[self.unread.clone()] } else { &[] }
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
        let mut replay = writer.finish().unwrap().replay().unwrap();

        records.sort_by_key(|record| record.arrival);
        let mut read = Record::default();
        for record in &records {
            assert!(replay.next(&mut read).unwrap());
            assert_eq!(&read, record);
        }
        assert!(!replay.next(&mut read).unwrap());
    }
}
