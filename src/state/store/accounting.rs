//! One state's counts and sizes. Every cell that is added or removed is reported here.

use super::{
    Amount, Cell, EntryCounts, Format, Removal, Row,
    journal::{Journal, Operation},
    timestamps::TimestampCounts,
    watch::{CellEvent, Watch},
};
use crate::{
    state::{Bytes, Kind},
    units::{Millis, Span},
};

/// A cell that the job would still have had without a TTL.
pub(crate) struct Loss {
    pub row_key: Bytes,
    pub written: Millis,
    pub stamp: Millis,
}

/// What one event's calls did and found in a state.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct EventAccess {
    pub has_accessed: bool,
    pub has_read: bool,
    /// The newest timestamp among the cells that it read and an earlier event wrote.
    pub found: Option<Millis>,
    /// The oldest of those.
    pub oldest: Option<Millis>,
    pub was_served_stale: bool,
    pub has_written: bool,
}

pub(crate) struct Accounting {
    pub format: Format,
    pub(super) by_timestamp: TimestampCounts,
    pub counts: EntryCounts,
    /// The size of map keys and values, without the row keys that RocksDB repeats.
    pub(super) value_bytes: u64,
    pub(super) ghosts: u64,
    /// Reset at the start of each event.
    pub event: EventAccess,
    /// On RocksDB only.
    pub journal: Option<Journal>,
    /// Recorded only while this is `Some`. The engine drains it.
    pub losses: Option<Vec<Loss>>,
    pub watch: Option<Box<Watch>>,
    /// The greatest age at which a cell was still read.
    pub longest_reuse: Option<Span>,
}

impl Accounting {
    pub(super) fn new(format: Format) -> Self {
        let by_timestamp = TimestampCounts::new(format.stamped);
        Self {
            format,
            by_timestamp,
            counts: EntryCounts::default(),
            value_bytes: 0,
            ghosts: 0,
            event: EventAccess::default(),
            journal: None,
            losses: None,
            watch: None,
            longest_reuse: None,
        }
    }

    #[inline]
    pub fn begin_event(&mut self) {
        self.event = EventAccess::default();
    }

    #[inline]
    pub fn is_expired(&self, stamp: Millis) -> bool {
        self.format.stamped && stamp <= self.by_timestamp.cutoff()
    }

    fn value_len(&self, map_key: &[u8], cell: &Cell) -> u64 {
        (map_key.len() + self.format.len_of(cell)) as u64
    }

    /// A list's key is stored once, so its elements carry only a separator: see [`Self::list_key`].
    fn cell_size(&self, row_key: &[u8], map_key: &[u8], cell: &Cell) -> Amount {
        let key = if self.format.kind == Kind::List { 1 } else { row_key.len() as u64 };
        Amount { entries: 1, bytes: key + self.value_len(map_key, cell) }
    }

    pub(super) fn add_cell(&mut self, row_key: &[u8], map_key: &[u8], cell: &Cell) {
        let amount = self.cell_size(row_key, map_key, cell);
        let value = self.value_len(map_key, cell);
        self.by_timestamp.add(cell.stamp, amount);
        self.value_bytes += value;
        self.ghosts += u64::from(cell.is_ghost());
    }

    pub(super) fn remove_cell(&mut self, row_key: &[u8], map_key: &[u8], cell: &Cell, why: Removal) {
        let amount = self.cell_size(row_key, map_key, cell);
        let value = self.value_len(map_key, cell);
        self.by_timestamp.remove(cell.stamp, amount);
        self.value_bytes -= value;
        if cell.is_ghost() {
            self.ghosts -= 1;
        } else {
            self.count_removal(row_key, map_key, cell, why);
        }
    }

    pub(super) fn count_removal(&mut self, row_key: &[u8], map_key: &[u8], cell: &Cell, why: Removal) {
        self.note(row_key, map_key, Some(cell), CellEvent::Removed(why));
        *match why {
            Removal::Job | Removal::Overwrite if !self.is_expired(cell.stamp) => return,
            Removal::Job | Removal::Overwrite => &mut self.counts.replaced,
            Removal::Read => &mut self.counts.removed_on_read,
            Removal::IncrementalCleanup => &mut self.counts.removed_by_cleanup,
            Removal::CompactionFilter => &mut self.counts.removed_by_compaction,
            Removal::SnapshotFilter => &mut self.counts.removed_by_snapshot,
            Removal::FileDropped => &mut self.counts.lost_with_files,
        } += 1;
        if !matches!(why, Removal::Job | Removal::Overwrite) {
            self.note_loss(row_key, cell);
        }
    }

    /// Tells the watch, if there is one.
    #[inline]
    pub(super) fn note(&mut self, row_key: &[u8], map_key: &[u8], cell: Option<&Cell>, cell_event: CellEvent) {
        let is_expired = cell.is_some_and(|cell| self.is_expired(cell.stamp));
        if let Some(watch) = &mut self.watch {
            watch.note(row_key, map_key, cell, cell_event, is_expired);
        }
    }

    pub(super) fn note_loss(&mut self, row_key: &[u8], cell: &Cell) {
        if let Some(losses) = &mut self.losses {
            losses.push(Loss { row_key: row_key.into(), written: cell.written, stamp: cell.stamp });
        }
    }

    /// Gives a live cell a new timestamp.
    pub(super) fn refresh(&mut self, row_key: &[u8], map_key: &[u8], cell: &mut Cell, now: Millis) {
        let amount = self.cell_size(row_key, map_key, cell);
        self.by_timestamp.remove(cell.stamp, amount);
        self.by_timestamp.add(now, amount);
        cell.stamp = now;
        self.counts.refreshed += 1;
    }

    /// The size of a list's key, less one because the last element has no separator. It is counted under the
    /// timestamp of that element, which expires last.
    fn list_key(row_key: &[u8]) -> Amount {
        Amount { entries: 0, bytes: row_key.len() as u64 - 1 }
    }

    /// Runs a change to a list's elements, and keeps its key counted with the last of them.
    pub(super) fn edit_list(
        &mut self,
        row_key: &[u8],
        cells: &mut Vec<Cell>,
        edit: impl FnOnce(&mut Self, &mut Vec<Cell>),
    ) {
        if let Some(last) = cells.last() {
            self.by_timestamp.remove(last.stamp, Self::list_key(row_key));
        }
        edit(self, cells);
        if let Some(last) = cells.last() {
            self.by_timestamp.add(last.stamp, Self::list_key(row_key));
        }
    }

    pub(super) fn row_size(&self, row_key: &[u8], row: &Row) -> Amount {
        let cells: Amount = row.cells().map(|(map_key, cell)| self.cell_size(row_key, map_key, cell)).sum();
        if matches!(row, Row::List(_)) { cells + Self::list_key(row_key) } else { cells }
    }

    pub(super) fn add_row(&mut self, row_key: &[u8], row: &Row) {
        row.cells().for_each(|(map_key, cell)| self.add_cell(row_key, map_key, cell));
        if let Row::List(cells) = row
            && let Some(last) = cells.last()
        {
            self.by_timestamp.add(last.stamp, Self::list_key(row_key));
        }
    }

    /// Removes the cells of a row that `should_remove` picks. True if none is left.
    pub(super) fn prune(
        &mut self,
        row_key: &[u8],
        row: &mut Row,
        why: Removal,
        mut should_remove: impl FnMut(&[u8], &Cell) -> bool,
    ) -> bool {
        let mut keep = |accounting: &mut Self, map_key: &[u8], cell: &Cell| {
            let is_removed = should_remove(map_key, cell);
            if is_removed {
                accounting.remove_cell(row_key, map_key, cell, why);
            }
            !is_removed
        };
        match row {
            Row::Single(cell) => return !keep(self, &[], cell),
            Row::List(cells) => {
                self.edit_list(row_key, cells, |accounting, cells| cells.retain(|cell| keep(accounting, &[], cell)))
            }
            Row::Map(entries) => entries.retain(|map_key, cell| keep(self, map_key, cell)),
        }
        row.is_empty()
    }

    /// Adds a write to the journal for RocksDB, if there is one.
    #[inline]
    pub(super) fn log(&mut self, operation: Operation, row_key: &[u8], map_key: &[u8], cells: &[Cell]) {
        if let Some(journal) = &mut self.journal {
            journal.record(operation, [row_key, map_key], cells, self.format);
        }
    }

    #[inline]
    pub(super) fn log_put(&mut self, row_key: &[u8], map_key: &[u8], cell: &Cell) {
        self.log(Operation::Put, row_key, map_key, std::slice::from_ref(cell));
    }
}
