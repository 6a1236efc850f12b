//! The cells of one state, beneath the typed API and above any backend.
//!
//! Heap, RocksDB and twin all keep their cells in this store. On the heap it is the backend. On RocksDB
//! it is an index that answers reads: every write also goes to the database through a journal, and
//! what a compaction removes there is removed here.

mod accounting;
mod ages;
mod amount;
mod cell;
mod counts;
mod entries;
mod format;
mod incremental;
mod journal;
mod row;
mod rules;
mod snapshot;
mod state;
mod table;
mod timestamps;
mod watch;

pub(crate) use accounting::Accounting;
pub(crate) use ages::Needed;
pub(crate) use amount::Amount;
pub(crate) use cell::Cell;
pub(crate) use counts::{EntryCounts, Removal};
pub(crate) use entries::Entries;
pub(crate) use format::STAMP_LEN;
pub(crate) use format::{Format, noise};
pub(crate) use journal::{Journal, Operation};
pub(crate) use row::Row;
pub(in crate::state) use rules::Access;
pub(crate) use snapshot::{SavedState, SnapshotForm};
pub(crate) use state::{Store, in_effect};
pub(crate) use table::{Node, PREFETCH_STRIDE, Upcoming};
pub(crate) use watch::{CellEvent, WatchedEvent};
