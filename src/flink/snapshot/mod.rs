//! Flink's savepoints and checkpoints, read without a JVM. Files are only ever opened for reading,
//! and are streamed: memory does not grow with a snapshot's size.

mod ages;
mod bytes;
mod canonical;
mod census;
mod database;
mod header;
mod manifest;
mod metadata;
mod seed;
mod shape;
mod table;

pub(crate) use census::{Census, NeededFile, StateCensus};
use database::Database;
use header::Header;
use metadata::{Form, Keyed};
pub(crate) use metadata::{Snapshot, operator_id};
pub(crate) use seed::Seed;

use crate::Result;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// A value, or part of a list, that a read would find.
    Current,
    Overwritten,
    Tombstone,
}

/// Those of one key follow each other. A list in RocksDB can have several that are current.
struct Record<'a> {
    state: usize,
    key: &'a [u8],
    value: &'a [u8],
    fate: Fate,
    /// Its index among the database's tables.
    file: Option<usize>,
}

type Visit<'a> = &'a mut dyn FnMut(Record) -> Result<()>;

/// One subtask's keyed state, with its header read.
struct Opened<'a> {
    keyed: &'a Keyed,
    header: Header,
    database: Option<Database<'a>>,
}

impl Keyed {
    /// `None` for the heap backend's own layout.
    fn open(&self, key_groups: u32) -> Result<Option<Opened<'_>>> {
        let (header, files) = match &self.form {
            Form::Canonical { offsets, data } => {
                (Header::read(data, canonical::header_len(offsets, data), key_groups)?, None)
            }
            Form::RocksDb { header, files } => (Header::read(header, header.len, key_groups)?, Some(files)),
            Form::Heap { .. } => return Ok(None),
        };
        Ok(Some(Opened {
            keyed: self,
            database: files.map(|files| Database::open(files, &header)).transpose()?,
            header,
        }))
    }
}

impl Opened<'_> {
    fn scan(&self, visit: Visit) -> Result<()> {
        match (&self.database, &self.keyed.form) {
            (Some(database), _) => database.scan(&self.header, &self.keyed.groups, visit),
            (None, Form::Canonical { offsets, data }) => canonical::scan(offsets, data, &self.header, visit),
            (None, _) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
