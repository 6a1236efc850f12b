//! One subtask's RocksDB: its tables merged by key, so that each record's fate is known.

use std::{
    cmp::{Ordering, Reverse},
    collections::{BinaryHeap, binary_heap::PeekMut},
    ops::Range,
};

use super::{
    Fate, Record, Visit,
    bytes::Extent,
    header::Header,
    manifest,
    table::{RangeDeletion, Table},
};
use crate::{
    Result,
    state::backend::{RocksOptions, SstFile},
};

const PUT: u8 = 1;
const MERGE: u8 = 2;

pub(super) struct Database<'a> {
    pub options: RocksOptions,
    pub tables: Vec<Listed<'a>>,
}

pub(super) struct Listed<'a> {
    pub state: usize,
    /// Its range of keys holds only the first.
    pub file: SstFile,
    extent: &'a Extent,
    deletions: Vec<RangeDeletion>,
}

/// An open table, ordered so that a heap gives the least key first, and of that the newest record.
struct Head<'a>(usize, Box<Table<'a>>);

impl Ord for Head<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let ((key, version), (other_key, other_version)) = (self.1.key(), other.1.key());
        other_key.cmp(key).then(version.cmp(&other_version))
    }
}

impl PartialOrd for Head<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head<'_> {}

impl<'a> Database<'a> {
    pub fn open(files: &'a [(String, Extent)], header: &Header) -> Result<Self> {
        let small = |start: &str| {
            let found = files.iter().find(|(name, _)| name.starts_with(start));
            found.map_or(Ok(Vec::new()), |(_, extent)| extent.first(extent.len))
        };
        let (levels, mut tables) = (manifest::levels(&small("MANIFEST")?), Vec::new());
        for (name, extent) in files {
            let Some(number) = name.strip_suffix(".sst").map(|number| number.parse().unwrap_or(0)) else { continue };
            let mut table = Table::open(extent)?;
            let family = String::from_utf8_lossy(table.property("column.family.name")).into_owned();
            let state = header.states.iter().position(|state| state.name == family);
            let state = state.ok_or_else(|| {
                extent.damaged(0, format!("it belongs to \"{family}\", which is no state of this operator"))
            })?;
            let first = if table.advance()? { table.key().0.to_vec() } else { Vec::new() };
            let file = SstFile {
                number,
                level: levels.get(&number).copied().unwrap_or(0),
                bytes: extent.len,
                records: table.number("num.entries"),
                tombstones: table.number("deleted.keys"),
                created: table.time("file.creation.time").max(table.time("creation.time")),
                oldest_ancestor: table.time("creation.time"),
                keys: first.clone()..=first,
            };
            tables.push(Listed { state, file, extent, deletions: table.deletions });
        }
        Ok(Self { options: manifest::options(&String::from_utf8_lossy(&small("OPTIONS")?)), tables })
    }

    pub fn scan(&self, header: &Header, groups: &Range<u32>, visit: Visit) -> Result<()> {
        (0..header.states.len()).try_for_each(|state| self.scan_state(state, header.prefix, groups, visit))
    }

    /// A table is opened only once its first key is reached, so memory follows the levels and not the files.
    fn scan_state(&self, state: usize, prefix: usize, groups: &Range<u32>, visit: Visit) -> Result<()> {
        let mut waiting: Vec<(usize, &Listed)> =
            self.tables.iter().enumerate().filter(|(_, table)| table.state == state).collect();
        waiting.sort_by_key(|(_, table)| Reverse(table.file.keys.start()));
        let deletions: Vec<&RangeDeletion> = waiting.iter().flat_map(|(_, table)| &table.deletions).collect();
        let (mut heads, mut last_key, mut is_settled) = (BinaryHeap::<Head>::new(), Vec::new(), false);
        loop {
            while let Some((index, listed)) = waiting
                .pop_if(|(_, next)| heads.peek().is_none_or(|head| next.file.keys.start().as_slice() <= head.1.key().0))
            {
                let mut table = Box::new(Table::open(listed.extent)?);
                if table.advance()? {
                    heads.push(Head(index, table));
                }
            }
            let Some(mut head) = heads.peek_mut() else { return Ok(()) };
            let (key, version) = head.1.key();
            if key != last_key {
                key.clone_into(&mut last_key);
                is_settled = false;
            }
            let group = key.iter().take(prefix).fold(0, |group, byte| group << 8 | u32::from(*byte));
            let is_deleted = |range: &&RangeDeletion| version >> 8 < range.sequence && range.keys.contains(&last_key);
            let fate = match version as u8 {
                PUT | MERGE if is_settled || !groups.contains(&group) || deletions.iter().any(is_deleted) => {
                    Fate::Overwritten
                }
                PUT | MERGE => Fate::Current,
                _ => Fate::Tombstone,
            };
            is_settled |= version as u8 != MERGE;
            visit(Record { state, key, value: head.1.value(), fate, file: Some(head.0) })?;
            if !head.1.advance()? {
                PeekMut::pop(head);
            }
        }
    }
}
