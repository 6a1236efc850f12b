//! A spool's runs, merged by arrival.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range, os::unix::fs::FileExt};

use super::{Run, Spool, failed, row};
use crate::{
    Result,
    source::{Feed, Record},
    units::Millis,
};

pub(super) const READ_BYTES: usize = 64 << 10;

/// The arrival of a run's next row, and the run. Ties go to the earlier run, which keeps them in file order.
type Turn = (Millis, usize);

struct RunReader {
    /// What is not yet in the buffer, and the head of the current row.
    left: Run,
    buffer: Vec<u8>,
    /// The current row's fields. The rows after it follow, up to `filled`.
    fields: Range<usize>,
    filled: usize,
}

impl RunReader {
    #[cold]
    fn fill(&mut self, wanted: usize) -> Result<()> {
        let Run { file, bytes, .. } = &mut self.left;
        self.buffer.copy_within(self.fields.end..self.filled, 0);
        let (kept, more) =
            (self.filled - self.fields.end, (wanted.max(READ_BYTES) as u64).min(bytes.end - bytes.start));
        (self.fields, self.filled) = (0..0, kept + more as usize);
        self.buffer.resize(self.buffer.len().max(self.filled), 0);
        file.read_exact_at(&mut self.buffer[kept..self.filled], bytes.start).map_err(failed)?;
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
                self.fields = end - self.left.before.read_next(row).len()..end;
                return Ok(Some(self.left.before.arrival));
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
    /// The run whose row is next, and the others.
    leader: Option<usize>,
    waiting: BinaryHeap<Reverse<Turn>>,
}

impl Spool {
    pub fn replay(&self) -> Result<Replay> {
        let reader = |run: &Run| RunReader { left: run.clone(), buffer: Vec::new(), fields: 0..0, filled: 0 };
        let (mut readers, mut waiting) = (self.runs.iter().map(reader).collect::<Vec<_>>(), BinaryHeap::new());
        for (run, reader) in readers.iter_mut().enumerate() {
            waiting.extend(reader.advance()?.map(|arrival| Reverse((arrival, run))));
        }
        Ok(Replay { readers, leader: waiting.pop().map(|Reverse((_, run))| run), waiting })
    }
}

impl Feed for Replay {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(run) = self.leader else { return Ok(false) };
        let reader = &mut self.readers[run];
        reader.left.before.fill_in(&reader.buffer[reader.fields.clone()], record)?;
        let turn = reader.advance()?.map(|arrival| (arrival, run));
        if turn.is_none_or(|turn| self.waiting.peek().is_some_and(|Reverse(rival)| *rival < turn)) {
            self.leader = self.waiting.pop().map(|Reverse((_, run))| run);
            self.waiting.extend(turn.map(Reverse));
        }
        Ok(true)
    }
}
