//! A finished spool, and the feed that merges its sorted runs.

use std::{cmp::Reverse, collections::BinaryHeap, fs::File, ops::Range, os::unix::fs::FileExt, sync::Arc};

use super::row::{self, Header};
use crate::{
    Result,
    source::{Feed, Record, temporary::storage_error},
    units::Millis,
};

pub(super) const READ_BYTES: usize = 64 << 10;

/// A range of a file whose rows ascend by arrival.
#[derive(Clone)]
pub(super) struct SortedRun {
    pub file: Arc<File>,
    pub bytes: Range<u64>,
    /// The header of the row before the range, since each row is stored as a difference.
    pub header: Header,
}

/// Parsed rows on disk. Clones share the files.
#[derive(Clone)]
pub(in crate::source) struct Spool {
    pub(super) runs: Vec<SortedRun>,
    pub rows: u64,
    /// The earliest arrival.
    pub first: Millis,
    /// The latest arrival.
    pub last: Millis,
    /// The size in bytes of the longest row.
    pub widest_row: usize,
}

/// The arrival of a run's next row, and the run's index. Ties go to the earlier run, which keeps the file's order.
type NextArrival = (Millis, usize);

struct RunReader {
    /// The part of the run that is not yet in the buffer. Its `header` is that of the current row.
    left: SortedRun,
    buffer: Vec<u8>,
    /// The current row's fields. The rows after it follow, up to `filled`.
    fields: Range<usize>,
    filled: usize,
}

impl RunReader {
    /// Drops the rows that have been read from the buffer, and reads at least `wanted` more bytes if the run has them.
    #[cold]
    fn fill(&mut self, wanted: usize) -> Result<()> {
        let SortedRun { file, bytes, .. } = &mut self.left;
        self.buffer.copy_within(self.fields.end..self.filled, 0);
        let kept = self.filled - self.fields.end;
        let more = (wanted.max(READ_BYTES) as u64).min(bytes.end - bytes.start);
        self.fields = 0..0;
        self.filled = kept + more as usize;
        self.buffer.resize(self.buffer.len().max(self.filled), 0);
        file.read_exact_at(&mut self.buffer[kept..self.filled], bytes.start).map_err(storage_error)?;
        bytes.start += more;
        Ok(())
    }

    /// Moves to the next row, and returns its arrival.
    #[inline]
    fn advance(&mut self) -> Result<Option<Millis>> {
        loop {
            let unread = &self.buffer[self.fields.end..self.filled];
            let len = row::len_at(unread).unwrap_or(row::LENGTH_BYTES);
            if let Some(row) = unread.get(..len) {
                let end = self.fields.end + len;
                self.fields = end - self.left.header.read_next(row).len()..end;
                return Ok(Some(self.left.header.arrival));
            }
            if self.left.bytes.is_empty() {
                return Ok(None);
            }
            self.fill(len)?;
        }
    }
}

pub(in crate::source) struct Replay {
    readers: Vec<RunReader>,
    /// The run whose row is next. It stays out of the heap, which a sorted file thus never touches.
    current: Option<usize>,
    /// The other runs that have rows left.
    waiting: BinaryHeap<Reverse<NextArrival>>,
}

impl Spool {
    pub(super) fn empty() -> Self {
        Self { runs: Vec::new(), rows: 0, first: Millis::MAX, last: Millis::MIN, widest_row: 0 }
    }

    /// Adds the rows that follow this spool's in the input.
    pub fn append(&mut self, later: Self) {
        self.runs.extend(later.runs);
        self.rows += later.rows;
        self.first = self.first.min(later.first);
        self.last = self.last.max(later.last);
        self.widest_row = self.widest_row.max(later.widest_row);
    }

    pub fn replay(&self) -> Result<Replay> {
        let reader = |run: &SortedRun| RunReader { left: run.clone(), buffer: Vec::new(), fields: 0..0, filled: 0 };
        let mut readers: Vec<_> = self.runs.iter().map(reader).collect();
        let mut waiting = BinaryHeap::new();
        for (run, reader) in readers.iter_mut().enumerate() {
            waiting.extend(reader.advance()?.map(|arrival| Reverse((arrival, run))));
        }
        Ok(Replay { readers, current: waiting.pop().map(|Reverse((_, run))| run), waiting })
    }
}

impl Replay {
    /// Once it has ended: goes on with the rows that its spool has gained, which must have come in order.
    pub(super) fn go_on_in(&mut self, grown: &Spool) -> Result<()> {
        match (self.readers.first_mut(), grown.runs.first()) {
            (Some(reader), Some(run)) => {
                reader.left.bytes.end = run.bytes.end;
                self.current = reader.advance()?.map(|_| 0);
            }
            _ => *self = grown.replay()?,
        }
        Ok(())
    }
}

impl Feed for Replay {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(run) = self.current else { return Ok(false) };
        let reader = &mut self.readers[run];
        reader.left.header.fill_in(&reader.buffer[reader.fields.clone()], record)?;
        let next = reader.advance()?.map(|arrival| (arrival, run));
        if next.is_none_or(|next| self.waiting.peek().is_some_and(|Reverse(other)| *other < next)) {
            self.current = self.waiting.pop().map(|Reverse((_, run))| run);
            self.waiting.extend(next.map(Reverse));
        }
        Ok(true)
    }
}
