//! What a live source has sent, on disk, for the run and for any replay of it.
//!
//! Past the budget the oldest segment goes, once it has been read. Until then the source is made to
//! wait, so nothing is ever dropped unread.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write},
    os::unix::fs::FileExt,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use crate::{
    Error, Result,
    source::{Copies, spool::failed},
    units::{Millis, Size, wall_clock},
};

const SEGMENTS: u64 = 16;
const READ_BYTES: u64 = 128 << 10;
const HEAD_BYTES: usize = 256 << 10;
/// The longest that a thread waits before it looks whether it is still wanted.
pub(super) const PATIENCE: Duration = Duration::from_millis(50);
/// Length, whether it is broken, number, time and mark.
const FRAME_BYTES: usize = 4 + 1 + 4 * 8;

#[derive(Clone, Default)]
pub(in crate::source) struct Line {
    pub text: Vec<u8>,
    /// Then its text is the reason.
    pub is_broken: bool,
    pub number: u64,
    pub received: Millis,
    /// A file or partition, and the offset in it after this line.
    pub mark: [u64; 2],
}

#[derive(Default)]
pub(super) struct Tape {
    /// Each file, with how much of it is written. A reader holds the file that it is in.
    segments: VecDeque<(Arc<File>, u64)>,
    pub dropped: u64,
    /// How many segments some reader has finished.
    passed: u64,
    pub lines: u64,
    /// No later line will have been received before this.
    promised: Millis,
    /// The first lines, by which the format is judged.
    pub head: Vec<u8>,
    pub has_whole_head: bool,
    pub first_fault: Option<String>,
    /// While a backlog is read, the clock follows it and not the wall.
    pub is_behind: bool,
    pub problem: Option<String>,
    pub end: Option<Result<()>>,
}

pub(in crate::source) struct Recording {
    tape: Mutex<Tape>,
    changed: Condvar,
    budget: Size,
    /// Tells it from the recording of another process.
    pub id: Millis,
}

#[derive(Clone, Default)]
pub(super) struct Cursor {
    segment: u64,
    offset: u64,
    file: Option<Arc<File>>,
}

pub(super) enum Next {
    Lines(Vec<Line>),
    /// Nothing has come up to this time.
    Quiet(Millis),
    End,
}

fn decode(mut bytes: &[u8], lines: &mut Vec<Line>) -> usize {
    let whole = bytes.len();
    while let Some(([a, b, c, d, is_broken, numbers @ ..], rest)) = bytes.split_first_chunk::<FRAME_BYTES>()
        && let Some((text, rest)) = rest.split_at_checked(u32::from_le_bytes([*a, *b, *c, *d]) as usize)
    {
        let number = |index: usize| u64::from_le_bytes(numbers.as_chunks().0[index]);
        lines.push(Line {
            text: text.into(),
            is_broken: *is_broken != 0,
            number: number(0),
            received: number(1) as Millis,
            mark: [number(2), number(3)],
        });
        bytes = rest;
    }
    whole - bytes.len()
}

impl Recording {
    pub(super) fn new(budget: Size) -> Self {
        Self { tape: Mutex::default(), changed: Condvar::new(), budget, id: wall_clock() }
    }

    /// One that has ended, from what [`Self::copies`] gave.
    pub(super) fn restored(copies: &Copies) -> io::Result<Self> {
        let mut tape = Tape { end: Some(Ok(())), has_whole_head: true, ..Tape::default() };
        for (index, (_, file)) in copies.iter().enumerate() {
            if index == 0 {
                tape.head
                    .resize((file.metadata()?.len() as usize).min(2 * HEAD_BYTES + crate::limits::ROW.0 as usize), 0);
                file.read_exact_at(&mut tape.head, 0)?;
            } else {
                tape.segments.push_back((file.clone(), file.metadata()?.len()));
            }
        }
        Ok(Self { tape: Mutex::new(tape), ..Self::new(Size(u64::MAX)) })
    }

    /// Its head, then its segments.
    pub fn copies(&self) -> Result<Copies> {
        let (tape, mut head) = (self.tape(), tempfile::tempfile().map_err(failed)?);
        head.write_all(&tape.head).map_err(failed)?;
        Ok([Arc::new(head)]
            .into_iter()
            .chain(tape.segments.iter().map(|(file, _)| file.clone()))
            .map(|file| (String::new(), file))
            .collect())
    }

    pub(super) fn tape(&self) -> MutexGuard<'_, Tape> {
        self.tape.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn wait(&self) {
        drop(self.changed.wait_timeout(self.tape(), PATIENCE));
    }

    pub(super) fn finish(&self, outcome: Result<()>) {
        self.tape().end = Some(outcome);
        self.changed.notify_all();
    }

    /// Takes the lines, or returns false if there is no room for them yet.
    pub(super) fn append(&self, lines: &mut Vec<Line>) -> Result<bool> {
        let mut tape = self.tape();
        if tape.segments.back().is_none_or(|(_, len)| *len >= self.budget.0 / SEGMENTS) {
            if tape.segments.len() as u64 >= SEGMENTS {
                if tape.passed <= tape.dropped || Arc::strong_count(&tape.segments[0].0) > 1 {
                    tape.is_behind = true;
                    return Ok(false);
                }
                tape.segments.pop_front();
                tape.dropped += 1;
            }
            tape.segments.push_back((Arc::new(tempfile::tempfile().map_err(failed)?), 0));
        }
        let mut bytes = Vec::new();
        for Line { text, is_broken, received, mark, .. } in lines.drain(..) {
            (tape.lines, tape.promised) = (tape.lines + 1, tape.promised.max(received));
            bytes.extend((text.len() as u32).to_le_bytes().into_iter().chain([is_broken.into()]));
            bytes.extend_from_slice(
                [tape.lines, tape.promised as u64, mark[0], mark[1]].map(u64::to_le_bytes).as_flattened(),
            );
            bytes.extend_from_slice(&text);
            if is_broken {
                tape.first_fault.get_or_insert_with(|| String::from_utf8_lossy(&text).into());
            } else if !tape.has_whole_head {
                tape.head.extend(text.into_iter().chain(*b"\n"));
                tape.has_whole_head = tape.head.len() >= HEAD_BYTES;
            }
        }
        if let Some((file, len)) = tape.segments.back_mut() {
            file.write_all_at(&bytes, *len).map_err(failed)?;
            *len += bytes.len() as u64;
        }
        self.changed.notify_all();
        Ok(true)
    }

    /// A new cursor starts at the oldest line that is kept.
    pub(super) fn read(&self, cursor: &mut Cursor) -> Result<Next> {
        let mut tape = self.tape();
        cursor.segment = cursor.segment.max(tape.dropped);
        let (file, len) = loop {
            let index = (cursor.segment - tape.dropped) as usize;
            cursor.file = tape.segments.get(index).map(|(file, _)| file.clone());
            match tape.segments.get(index) {
                Some((file, len)) if cursor.offset < *len => break (file.clone(), len - cursor.offset),
                _ if index + 1 < tape.segments.len() => {
                    (cursor.segment, cursor.offset) = (cursor.segment + 1, 0);
                    tape.passed = tape.passed.max(cursor.segment);
                    self.changed.notify_all();
                }
                _ if let Some(end) = &tape.end => return end.clone().map(|()| Next::End),
                _ => {
                    tape.promised = tape.promised.max(if tape.is_behind { 0 } else { wall_clock() });
                    return Ok(Next::Quiet(tape.promised));
                }
            }
        };
        drop(tape);
        let mut lines = Vec::new();
        for wanted in [READ_BYTES, 2 * crate::limits::ROW.0] {
            let mut bytes = vec![0; wanted.min(len) as usize];
            file.read_exact_at(&mut bytes, cursor.offset).map_err(failed)?;
            cursor.offset += decode(&bytes, &mut lines) as u64;
            if !lines.is_empty() {
                return Ok(Next::Lines(lines));
            }
        }
        // A saved run may have caught the last line half written.
        cursor.offset += len;
        if self.tape().end.is_some() {
            self.read(cursor)
        } else {
            Err(Error::new("the recording of a live source is damaged"))
        }
    }
}
