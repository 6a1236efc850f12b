//! Flink's TTL rules for reads and writes, written once for every backend.
//!
//! | A read finds | It returns | and the cell is |
//! |---|---|---|
//! | a live cell | the value | restamped, under OnReadAndWrite |
//! | an expired one, NeverReturnExpired | nothing | deleted |
//! | an expired one, ReturnExpiredIfNotCleanedUp | the value, this once | deleted |
//!
//! Each call makes the same table accesses as Flink's heap state, since those drive the table's
//! rehashing, and the same writes as its RocksDB state, since they fill the memtable.

use smallvec::SmallVec;

use super::{Accounting, Cell, CellEvent, Removal, Row, Store, journal::Operation, table::NodeId};
use crate::{
    state::{
        Kind, Payload, Result, StateCall, UpdateType, Visibility, Visit,
        call::{Fold, PayloadPairs, Payloads},
        key::Address,
    },
    units::{Millis, Span},
};

/// Takes each value that a read finds, after its map key. The map key is empty outside maps.
type Reader<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<Visit>;

/// What a read does with the cell it finds.
#[derive(Clone, Copy, PartialEq)]
enum ReadOutcome {
    /// Returns it.
    Live,
    /// Returns it and restarts its TTL.
    Refresh,
    /// Returns it although it has expired.
    Stale,
    /// Treats it as absent, since it has expired.
    Hidden,
}

impl ReadOutcome {
    fn is_expired(self) -> bool {
        matches!(self, Self::Stale | Self::Hidden)
    }
}

/// What a TTL config makes of a live cell and of an expired one.
#[derive(Clone, Copy)]
struct ReadRule {
    live: ReadOutcome,
    expired: ReadOutcome,
    now: Millis,
}

impl ReadRule {
    /// Decides what a read does with a cell, and counts the read.
    #[inline]
    fn apply(self, accounting: &mut Accounting, row_key: &[u8], map_key: &[u8], cell: &Cell) -> ReadOutcome {
        let read = if accounting.is_expired(cell.stamp) { self.expired } else { self.live };
        if read != ReadOutcome::Hidden && !accounting.event.has_written {
            accounting.event.found = accounting.event.found.max(Some(cell.stamp));
            accounting.event.oldest = Some(accounting.event.oldest.map_or(cell.stamp, |oldest| oldest.min(cell.stamp)));
            accounting.longest_reuse = accounting.longest_reuse.max(Some(Span::between(cell.stamp, self.now)));
            let cell_event = match read {
                ReadOutcome::Refresh => CellEvent::Refreshed,
                ReadOutcome::Stale => CellEvent::ServedStale,
                _ => CellEvent::Read,
            };
            accounting.note(row_key, map_key, Some(cell), cell_event);
        }
        accounting.event.was_served_stale |= read == ReadOutcome::Stale;
        accounting.counts.served_stale += u64::from(read == ReadOutcome::Stale);
        read
    }
}

/// One call on one state, under the current key.
pub(in crate::state) struct Access<'a> {
    pub store: &'a mut Store,
    pub at: &'a Address,
    pub event_time: Millis,
}

impl Access<'_> {
    /// Returns whether the call found a value. Each caller names one variant, so inlining leaves just that arm.
    #[inline(always)]
    pub fn perform(self, call: StateCall, mut reader: impl FnMut(&[u8], &[u8]) -> Result<Visit>) -> Result<bool> {
        let found_nothing = |()| false;
        match call {
            StateCall::Get => self.read(reader),
            StateCall::Update(payload) => self.write(payload).map(found_nothing),
            StateCall::Fold(fold) => self.fold(fold),
            StateCall::GetList => self.read_list(&mut reader),
            StateCall::AddToList(payloads) => self.append(payloads).map(found_nothing),
            StateCall::UpdateList(payloads) => self.replace_list(payloads).map(found_nothing),
            StateCall::GetEntry(map_key) => self.read_entry(map_key, &mut reader),
            StateCall::PutEntries(entries) => self.write_entries(entries).map(found_nothing),
            StateCall::RemoveEntry(map_key) => self.remove_entry(map_key).map(found_nothing),
            StateCall::HasEntries => self.has_entries(),
            StateCall::VisitEntries => self.visit_entries(&mut reader),
            StateCall::Clear => self.clear().map(found_nothing),
        }
    }

    fn rule(&self) -> ReadRule {
        let refreshes = self.store.ttl.is_some_and(|ttl| ttl.update_type == UpdateType::OnReadAndWrite);
        let returns_expired =
            self.store.ttl.is_some_and(|ttl| ttl.visibility == Visibility::ReturnExpiredIfNotCleanedUp);
        ReadRule {
            now: self.store.now,
            live: if refreshes { ReadOutcome::Refresh } else { ReadOutcome::Live },
            expired: if returns_expired { ReadOutcome::Stale } else { ReadOutcome::Hidden },
        }
    }

    fn new_cell(&mut self, map_key: &[u8], payload: Payload) -> Cell {
        let cell = Cell { stamp: self.store.now, written: self.event_time, payload };
        self.store.accounting.add_cell(&self.at.bytes, map_key, &cell);
        self.store.accounting.note(&self.at.bytes, map_key, Some(&cell), CellEvent::Written);
        self.store.accounting.counts.written += 1;
        self.store.accounting.event.has_written = true;
        cell
    }

    /// Runs the cleanup step that precedes an access, then looks the row up.
    #[inline(always)]
    fn begin(&mut self) -> Result<Option<NodeId>> {
        self.store.clean_incrementally()?;
        let found = self.store.table.find(self.at);
        let is_first_access = !std::mem::replace(&mut self.store.accounting.event.has_accessed, true);
        if is_first_access && let Some(id) = found {
            let node = self.store.table.node_mut(id);
            node.accesses = node.accesses.saturating_add(1);
        }
        Ok(found)
    }

    #[inline(always)]
    fn begin_read(&mut self) -> Result<Option<NodeId>> {
        self.store.accounting.event.has_read = true;
        let found = self.begin()?;
        if found.is_none() {
            self.store.accounting.note(&self.at.bytes, &[], None, CellEvent::Missed);
        }
        Ok(found)
    }

    /// The row of a list or map, inserted if absent. Flink's heap state then accesses the table a second time.
    fn find_or_insert(&mut self, found: Option<NodeId>, empty: Row) -> NodeId {
        let id = found.unwrap_or_else(|| {
            self.store.table.touch(self.at.group);
            self.store.table.insert(self.at, empty, self.store.now)
        });
        self.store.table.set_oldest(id, self.store.table.oldest(id).min(self.store.now));
        id
    }

    /// Deletes a row that was found earlier. RocksDB takes a tombstone even if there was none.
    fn delete(&mut self, found: Option<NodeId>, why: Removal) {
        let Store { table, accounting, .. } = self.store;
        table.touch(self.at.group);
        if accounting.format.kind != Kind::Map {
            accounting.log(Operation::Delete, &self.at.bytes, &[], &[]);
        }
        let Some(mut node) = found.map(|id| table.unlink(self.at.group, id)) else { return };
        if accounting.format.kind == Kind::Map {
            node.row.cells().for_each(|(map_key, _)| accounting.log(Operation::Delete, &node.key, map_key, &[]));
        }
        accounting.prune(&node.key, &mut node.row, why, |_, _| true);
    }

    fn clear(mut self) -> Result<()> {
        self.delete(self.store.table.peek(self.at), Removal::Job);
        // Of the five kinds, only Value state cleans on `clear`, and it does so afterwards.
        if self.store.spec.kind == Kind::Value { self.store.clean_incrementally() } else { Ok(()) }
    }

    #[inline(always)]
    fn read(mut self, reader: impl FnOnce(&[u8], &[u8]) -> Result<Visit>) -> Result<bool> {
        let Some(id) = self.begin_read()? else { return Ok(false) };
        let rule = self.rule();
        let Store { table, accounting, now, .. } = self.store;
        let Row::Single(cell) = &mut table.node_mut(id).row else { return Ok(false) };
        let read = rule.apply(accounting, &self.at.bytes, &[], cell);
        let found = if read == ReadOutcome::Hidden { Ok(false) } else { reader(&[], &cell.payload).map(|_| true) };
        if read == ReadOutcome::Refresh {
            accounting.refresh(&self.at.bytes, &[], cell, *now);
            accounting.log_put(&self.at.bytes, &[], cell);
            table.set_oldest(id, *now);
            table.touch(self.at.group);
        } else if read.is_expired() {
            self.delete(Some(id), Removal::Read);
        }
        found
    }

    fn write(mut self, payload: Payload) -> Result<()> {
        let found = self.begin()?;
        self.overwrite(found, payload);
        Ok(())
    }

    fn overwrite(&mut self, found: Option<NodeId>, payload: Payload) {
        let cell = self.new_cell(&[], payload);
        let Store { table, accounting, now, .. } = self.store;
        accounting.log_put(&self.at.bytes, &[], &cell);
        let Some(id) = found else {
            table.insert(self.at, Row::Single(cell), *now);
            return;
        };
        if let Row::Single(old) = std::mem::replace(&mut table.node_mut(id).row, Row::Single(cell)) {
            accounting.remove_cell(&self.at.bytes, &[], &old, Removal::Overwrite);
            if accounting.is_expired(old.stamp) {
                table.node_mut(id).reset_age(*now);
            }
        }
        table.set_oldest(id, *now);
    }

    /// An `add` to Reducing or Aggregating state. A stale cell is used as if it were live.
    fn fold(mut self, fold: Fold) -> Result<bool> {
        let found = self.begin_read()?;
        let rule = self.rule();
        let Store { table, accounting, .. } = self.store;
        let mut stored = None;
        if let Some(Row::Single(cell)) = found.map(|id| &table.node(id).row) {
            let read = ReadRule { live: ReadOutcome::Live, ..rule }.apply(accounting, &self.at.bytes, &[], cell);
            accounting.counts.revived += u64::from(read == ReadOutcome::Stale);
            match read {
                ReadOutcome::Hidden => accounting.note_loss(&self.at.bytes, cell),
                _ => stored = Some(cell.payload.as_slice()),
            }
        }
        let has_found = stored.is_some();
        let payload = fold(stored)?;
        self.overwrite(found, payload);
        Ok(has_found)
    }

    /// While one element is live, a read removes nothing unless it refreshes.
    fn read_list(mut self, reader: Reader) -> Result<bool> {
        let found = self.begin_read()?;
        let rule = self.rule();
        let Store { table, accounting, now, .. } = self.store;
        let key = &self.at.bytes;
        let mut has_found = false;
        let mut any_live = false;
        if let Some(id) = found
            && let Row::List(cells) = &mut table.node_mut(id).row
        {
            for cell in cells.iter() {
                let read = rule.apply(accounting, key, &[], cell);
                any_live |= !read.is_expired();
                match read {
                    ReadOutcome::Hidden => accounting.note_loss(key, cell),
                    _ => {
                        reader(&[], &cell.payload)?;
                        has_found = true;
                    }
                }
            }
            if any_live && rule.live == ReadOutcome::Refresh {
                accounting.edit_list(key, cells, |accounting, cells| {
                    let cutoff = accounting.by_timestamp.cutoff();
                    cells
                        .extract_if(.., |cell| cell.stamp <= cutoff)
                        .for_each(|cell| accounting.remove_cell(key, &[], &cell, Removal::Read));
                    cells.iter_mut().for_each(|cell| accounting.refresh(key, &[], cell, *now));
                });
                accounting.log(Operation::Put, key, &[], cells);
                table.set_oldest(id, *now);
                table.touch(self.at.group);
            }
        }
        if !any_live && self.store.ttl.is_some() {
            self.delete(found, Removal::Read);
        }
        Ok(has_found)
    }

    fn append(mut self, payloads: Payloads) -> Result<()> {
        if payloads.is_empty() {
            return self.store.clean_incrementally();
        }
        let found = self.begin()?;
        let id = self.find_or_insert(found, Row::EMPTY_LIST);
        self.extend_list(id, payloads, Operation::Merge);
        Ok(())
    }

    fn replace_list(mut self, payloads: Payloads) -> Result<()> {
        if payloads.is_empty() {
            self.store.clean_incrementally()?;
            self.delete(self.store.table.peek(self.at), Removal::Job);
            return Ok(());
        }
        let found = self.begin()?;
        let Store { table, accounting, now, .. } = self.store;
        let id = found.unwrap_or_else(|| table.insert(self.at, Row::EMPTY_LIST, *now));
        accounting.prune(&self.at.bytes, &mut table.node_mut(id).row, Removal::Overwrite, |_, _| true);
        table.set_oldest(id, *now);
        self.extend_list(id, payloads, Operation::Put);
        Ok(())
    }

    fn extend_list(&mut self, id: NodeId, payloads: Payloads, operation: Operation) {
        let added: SmallVec<[Cell; 1]> = payloads.into_iter().map(|payload| self.new_cell(&[], payload)).collect();
        let Store { table, accounting, .. } = self.store;
        accounting.log(operation, &self.at.bytes, &[], &added);
        if let Row::List(cells) = &mut table.node_mut(id).row {
            accounting.edit_list(&self.at.bytes, cells, |_, cells| cells.extend(added));
        }
    }

    fn read_entry(mut self, map_key: &[u8], reader: Reader) -> Result<bool> {
        let Some(id) = self.begin_read()? else { return Ok(false) };
        let rule = self.rule();
        let Store { table, accounting, now, .. } = self.store;
        let Row::Map(entries) = &mut table.node_mut(id).row else { return Ok(false) };
        let Some(cell) = entries.get_mut(map_key).filter(|cell| !cell.is_ghost()) else { return Ok(false) };
        let read = rule.apply(accounting, &self.at.bytes, map_key, cell);
        let found = if read == ReadOutcome::Hidden { Ok(false) } else { reader(map_key, &cell.payload).map(|_| true) };
        if read == ReadOutcome::Refresh {
            accounting.refresh(&self.at.bytes, map_key, cell, *now);
            accounting.log_put(&self.at.bytes, map_key, cell);
            table.touch(self.at.group);
        } else if read.is_expired() {
            table.touch(self.at.group);
            self.delete_entry(Some(id), map_key, Removal::Read);
        }
        found
    }

    fn write_entries(mut self, written: PayloadPairs) -> Result<()> {
        let found = self.begin()?;
        let id = self.find_or_insert(found, Row::EMPTY_MAP);
        for (map_key, payload) in written {
            let cell = self.new_cell(&map_key, payload);
            let Store { table, accounting, .. } = self.store;
            accounting.log_put(&self.at.bytes, &map_key, &cell);
            if let Row::Map(entries) = &mut table.node_mut(id).row
                && let Some(old) = entries.insert(map_key.clone(), cell)
            {
                accounting.remove_cell(&self.at.bytes, &map_key, &old, Removal::Overwrite);
            }
        }
        Ok(())
    }

    fn remove_entry(mut self, map_key: &[u8]) -> Result<()> {
        let found = self.begin()?;
        self.delete_entry(found, map_key, Removal::Job);
        Ok(())
    }

    fn delete_entry(&mut self, found: Option<NodeId>, map_key: &[u8], why: Removal) {
        let Store { table, accounting, .. } = self.store;
        accounting.log(Operation::Delete, &self.at.bytes, map_key, &[]);
        let Some(Row::Map(entries)) = found.map(|id| &mut table.node_mut(id).row) else { return };
        if let Some(cell) = entries.remove(map_key) {
            accounting.remove_cell(&self.at.bytes, map_key, &cell, why);
        }
        if entries.is_empty() {
            self.delete(found, why);
        }
    }

    fn has_entries(mut self) -> Result<bool> {
        Ok(self.begin()?.is_some_and(|id| !self.store.table.node(id).row.is_empty()))
    }

    fn visit_entries(mut self, reader: Reader) -> Result<bool> {
        let Some(id) = self.begin_read()? else { return Ok(false) };
        let rule = self.rule();
        let Store { table, accounting, now, on_heap, .. } = self.store;
        let key = &self.at.bytes;
        let Row::Map(entries) = &mut table.node_mut(id).row else { return Ok(false) };
        let mut removed = Vec::new();
        let mut has_found = false;
        let mut outcome = Ok(Visit::Next);
        for (map_key, cell) in entries.iter_mut().filter(|(_, cell)| !cell.is_ghost()) {
            let read = rule.apply(accounting, key, map_key, cell);
            if read == ReadOutcome::Refresh {
                accounting.refresh(key, map_key, cell, *now);
                accounting.log_put(key, map_key, cell);
            }
            has_found |= read != ReadOutcome::Hidden;
            outcome = if read == ReadOutcome::Hidden { Ok(Visit::Next) } else { reader(map_key, &cell.payload) };
            if read.is_expired() || outcome == Ok(Visit::Remove) {
                accounting.log(Operation::Delete, key, map_key, &[]);
                accounting.remove_cell(
                    key,
                    map_key,
                    cell,
                    if read.is_expired() { Removal::Read } else { Removal::Job },
                );
                removed.push(map_key.clone());
            }
            if matches!(outcome, Ok(Visit::Stop) | Err(_)) {
                break;
            }
        }
        removed.iter().for_each(|map_key| _ = entries.remove(map_key));
        // On heap an iterator leaves an emptied map in the table, where it still slows cleanup.
        if entries.is_empty() && !*on_heap {
            table.unlink(self.at.group, id);
        }
        outcome.map(|_| has_found)
    }
}
