//! Where state lives: on the heap or in RocksDB.

mod config;
mod restore;
mod rocks;
mod snapshot;
mod subtask;
mod view;

pub(crate) use config::{BackendConfig, BackendKind};
pub(crate) use restore::{Restore, check_ttl_switch};
pub(crate) use rocks::{
    CompactionStyle, Compression, DiskAction, DiskEvent, DiskWork, FileReport, LEVEL_0_FILES, RocksOptions, SlotMemory,
    SmallFiles, Split, SstFile, Trigger, Wait,
};
pub(crate) use snapshot::SavedBackend;
pub use subtask::Backend;
pub use view::Usage;
