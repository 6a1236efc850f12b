//! The tables' rows, merged by arrival and sent to the twin. The rows of one line are one event.

use std::{os::unix::net::UnixStream, sync::Arc, thread, time::Duration};

use super::{
    connection::{Message, ROWS},
    fields::RowWriter,
    sql_job::SqlJob,
};
use crate::{
    Error, Result, limits,
    source::{Feed, Loaded, Record},
    units::Millis,
};

const MESSAGE_BYTES: usize = 1 << 16;
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// In place of a row's kind, it ends a step's rows.
const NO_MORE_ROWS: u8 = 0xff;

/// As the runner's `Step.Kind`.
#[derive(Clone, Copy)]
enum StepKind {
    Event,
    Preload,
    Time,
    End,
}

struct Head {
    feed: Box<dyn Feed>,
    writer: RowWriter,
    next: Record,
    has_next: bool,
    is_preloaded: bool,
}

impl Head {
    fn advance(&mut self) -> Result<()> {
        self.feed.next(&mut self.next).map(|has_next| self.has_next = has_next)
    }

    fn is_awaited(&self) -> bool {
        !self.has_next && self.feed.live_status().is_some_and(|status| status.is_waiting)
    }
}

pub(super) struct TableFeed {
    job: Arc<SqlJob>,
    heads: Vec<Head>,
    now: Millis,
    out: Vec<u8>,
    /// What has been sent of a live source, which the twin keeps on disk.
    live_bytes: Option<u64>,
}

impl TableFeed {
    pub fn new(job: Arc<SqlJob>, tables: &[Loaded], start: Millis) -> Result<Self> {
        let mut heads = Vec::new();
        for ((table, own), loaded) in job.tables().iter().zip(&job.sources).zip(tables) {
            let is_generated = own.source.flow().is_some();
            let writer = RowWriter::new(table, own.fields.clone(), is_generated, |name| own.source.column_times(name));
            let (feed, is_preloaded) = (loaded.feed()?, own.source.is_preloaded);
            heads.push(Head { feed, writer, next: Record::default(), has_next: false, is_preloaded });
        }
        Ok(Self {
            job,
            heads,
            now: start,
            out: Vec::new(),
            live_bytes: tables.iter().any(Loaded::is_live).then_some(0),
        })
    }

    fn begin(&mut self, kind: StepKind) {
        self.out.push(kind as u8);
        self.out.extend(self.now.to_be_bytes());
    }

    fn write_event(&mut self, table: usize) -> Result<()> {
        let Head { next: Record { line, arrival, .. }, is_preloaded, .. } = self.heads[table];
        self.now = if is_preloaded { self.now } else { self.now.max(arrival) };
        self.begin(if self.job.tables()[table].is_scanned { StepKind::Event } else { StepKind::Preload });
        self.out.extend((table as u16).to_be_bytes().into_iter().chain(line.to_be_bytes()));
        let (head, source) = (&mut self.heads[table], &self.job.sources[table].source);
        // A generator's duplicate has the line of its original, and a later arrival.
        while head.has_next && (head.next.line, head.next.arrival) == (line, arrival) {
            head.writer.write(&head.next, &mut self.out).map_err(|why| Error::at(source.place(line), why))?;
            head.advance()?;
        }
        self.out.push(NO_MORE_ROWS);
        Ok(())
    }

    /// False once the twin no longer listens. It reports why itself.
    fn flush(&mut self, socket: &mut UnixStream) -> Result<bool> {
        self.live_bytes = self.live_bytes.map(|bytes| bytes + self.out.len() as u64);
        if self.live_bytes > Some(limits::SQL_LIVE_ROWS.0) {
            let advice = "capture a range of it, and run that";
            return Err(Error::new(format!(
                "the live input has passed {}, all kept for the twin; {advice}",
                limits::SQL_LIVE_ROWS
            )));
        }
        let is_sent = Message::write(ROWS, &self.out, socket).is_ok();
        self.out.clear();
        Ok(is_sent)
    }

    pub fn send(mut self, socket: &mut UnixStream) -> Result<()> {
        self.heads.iter_mut().try_for_each(Head::advance)?;
        loop {
            let awaited = self.heads.iter().filter(|head| head.is_awaited());
            let quiet_until = awaited.filter_map(|head| head.feed.live_status()?.quiet_until).min();
            let ready = (0..self.heads.len()).filter(|table| self.heads[*table].has_next);
            let arrival = |table: &usize| {
                Some(&self.heads[*table]).filter(|head| !head.is_preloaded).map(|head| head.next.arrival)
            };
            let next = ready.min_by_key(arrival).filter(|table| quiet_until.is_none() || arrival(table) <= quiet_until);
            let is_awaited = self.heads.iter().any(Head::is_awaited);
            match next {
                Some(table) => self.write_event(table)?,
                None if is_awaited => {
                    self.now = self.now.max(quiet_until.unwrap_or(self.now));
                    self.begin(StepKind::Time);
                }
                None => self.begin(StepKind::End),
            }
            if (next.is_none() || self.out.len() >= MESSAGE_BYTES)
                && !(self.flush(socket)? && (next.is_some() || is_awaited))
            {
                return Ok(());
            }
            if next.is_none() {
                thread::sleep(POLL_INTERVAL);
            }
            if is_awaited {
                self.heads.iter_mut().filter(|head| head.is_awaited()).try_for_each(Head::advance)?;
            }
        }
    }
}
