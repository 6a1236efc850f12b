//! A spool that is read while it is written, in order of arrival.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{
    SpoolWriter,
    replay::{Replay, Spool},
};
use crate::{
    Error, Result,
    source::{Bookmark, Feed, LiveStatus, Record, Skips},
    units::Millis,
};

struct Published {
    spool: Spool,
    /// No later record arrives before this.
    until: Millis,
    /// Set once nothing more will come.
    end: Option<Result<()>>,
}

#[derive(Clone)]
pub(in crate::source) struct GrowingSpool(Arc<Mutex<Published>>);

/// The writing end.
pub(crate) struct RecordWriter {
    writer: SpoolWriter,
    pub(in crate::source) shared: GrowingSpool,
}

impl RecordWriter {
    pub fn new() -> Result<Self> {
        let published = Published { spool: Spool::empty(), until: Millis::MIN, end: None };
        Ok(Self { writer: SpoolWriter::new()?, shared: GrowingSpool(Arc::new(Mutex::new(published))) })
    }

    pub fn push(&mut self, record: &Record) -> Result<()> {
        self.writer.push(record)
    }

    /// Lets readers have what has been pushed.
    pub fn publish(&mut self, until: Millis) -> Result<()> {
        let spool = self.writer.so_far()?;
        *self.shared.published() = Published { spool, until, end: None };
        Ok(())
    }

    /// Readers get the error after the last record.
    pub fn end(&mut self, outcome: Result<()>) {
        self.shared.published().end = Some(outcome);
    }
}

impl GrowingSpool {
    fn published(&self) -> MutexGuard<'_, Published> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What it holds now, and up to when.
    pub fn so_far(&self) -> (Spool, Millis) {
        let published = self.published();
        (published.spool.clone(), published.until)
    }

    pub fn feed(&self) -> Result<GrowingFeed> {
        let (spool, until) = self.so_far();
        Ok(GrowingFeed {
            shared: self.clone(),
            replay: spool.replay()?,
            until,
            is_waiting: false,
            nothing: Default::default(),
        })
    }
}

pub(in crate::source) struct GrowingFeed {
    shared: GrowingSpool,
    replay: Replay,
    until: Millis,
    is_waiting: bool,
    nothing: (Bookmark, Skips),
}

impl Feed for GrowingFeed {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        self.is_waiting = false;
        if self.replay.next(record)? {
            return Ok(true);
        }
        let published = self.shared.published();
        self.replay.go_on_in(&published.spool)?;
        self.until = published.until;
        if self.replay.next(record)? {
            return Ok(true);
        }
        self.is_waiting = published.end.is_none();
        published.end.as_ref().map_or(Ok(false), |end| end.as_ref().map(|()| false).map_err(Error::clone))
    }

    fn live_status(&self) -> Option<LiveStatus<'_>> {
        let (bookmark, skips) = (&self.nothing.0, &self.nothing.1);
        let quiet_until = self.is_waiting.then_some(self.until);
        Some(LiveStatus { id: 0, is_waiting: self.is_waiting, quiet_until, bookmark, skips, filtered: 0 })
    }
}
