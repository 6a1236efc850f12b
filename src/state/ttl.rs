//! Flink's `StateTtlConfig`.
//!
//! Only an entry's timestamp is stored, never its deadline. It is expired once
//! `timestamp + ttl <= now`, and expiry itself removes nothing:
//!
//! ```text
//! written at 0, ttl 10:   0 ━━━━━━━━━ 9 │ 10 ┄┄┄┄┄┄┄┄┄┄┄┄┄┄ ✕
//!                            live         expired, stored   read or cleaned up
//! ```

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Result, StateError};
use crate::units::{Millis, Span, named};

pub(crate) const ZERO_TTL: &str =
    "a TTL must be at least 1ms: Flink's API rejects 0, and Flink SQL reads it as \"keep for ever\"";

/// Which accesses restart an entry's TTL.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpdateType {
    /// The same as no TTL: no timestamp is stored.
    Disabled,
    /// Writes.
    #[default]
    OnCreateAndWrite,
    /// Writes and reads. A read then costs a write.
    OnReadAndWrite,
}
named!(UpdateType { "OnCreateAndWrite" => OnCreateAndWrite, "OnReadAndWrite" => OnReadAndWrite, "Disabled" => Disabled });

/// What a read does with an entry that has expired but is still stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Deletes it and finds nothing.
    #[default]
    NeverReturnExpired,
    /// Deletes it and returns it this once, so results depend on when cleanup ran.
    ReturnExpiredIfNotCleanedUp,
}
named!(Visibility { "NeverReturnExpired" => NeverReturnExpired, "ReturnExpiredIfNotCleanedUp" => ReturnExpiredIfNotCleanedUp });

/// The clock that entries age by. Flink has processing time only.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TtlClock {
    #[default]
    Processing,
    Watermark,
}
named!(TtlClock { "processing" => Processing, "event" => Watermark });

/// The heap backend's background cleanup.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct IncrementalCleanup {
    /// About how many entries each state access checks.
    pub size: u32,
    /// Whether every record also runs a step, whether or not it touches this state.
    pub every_record: bool,
}

impl Default for IncrementalCleanup {
    fn default() -> Self {
        Self { size: 5, every_record: false }
    }
}

/// The RocksDB backend's background cleanup.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompactionFilterCleanup {
    /// How often the filter rereads the clock. It starts no compaction.
    pub query_time_after_entries: u64,
    /// Kept, but without effect: Flink never hands it to the database.
    pub periodic_compaction: Duration,
}

impl Default for CompactionFilterCleanup {
    fn default() -> Self {
        Self { query_time_after_entries: 1000, periodic_compaction: Span::days(30).duration() }
    }
}

/// How long a state's entries live, and how they are cleaned up.
///
/// ```
/// use std::time::Duration;
/// use shelflife::state::{TtlConfig, UpdateType};
///
/// let config = TtlConfig::builder(Duration::from_secs(60))
///     .update_type(UpdateType::OnReadAndWrite)
///     .cleanup_incrementally(10, true)
///     .disable_cleanup_in_background()
///     .build()?;
///
/// // A strategy that was named stays on; the other default is dropped.
/// assert_eq!(config.incremental_cleanup().unwrap().size, 10);
/// assert_eq!(config.compaction_filter_cleanup(), None);
/// # Ok::<(), shelflife::state::StateError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TtlConfig {
    pub(crate) ttl: Span,
    pub(crate) update_type: UpdateType,
    pub(crate) visibility: Visibility,
    pub(crate) clock: TtlClock,
    pub(crate) full_snapshot: bool,
    pub(crate) incremental: Option<IncrementalCleanup>,
    pub(crate) compaction_filter: Option<CompactionFilterCleanup>,
}

impl TtlConfig {
    /// Starts from Flink's defaults. `ttl` is cut to whole milliseconds.
    pub fn builder(ttl: Duration) -> TtlConfigBuilder {
        let config = Self {
            ttl: ttl.into(),
            update_type: UpdateType::default(),
            visibility: Visibility::default(),
            clock: TtlClock::default(),
            full_snapshot: false,
            incremental: None,
            compaction_filter: None,
        };
        TtlConfigBuilder { config, in_background: true }
    }

    /// How long an entry lives after its timestamp.
    pub fn ttl(&self) -> Duration {
        self.ttl.duration()
    }

    /// Which accesses restart the TTL.
    pub fn update_type(&self) -> UpdateType {
        self.update_type
    }

    /// Whether a read may return an expired entry.
    pub fn visibility(&self) -> Visibility {
        self.visibility
    }

    /// Whether heap checkpoints and canonical savepoints leave expired entries out.
    pub fn cleans_full_snapshots(&self) -> bool {
        self.full_snapshot
    }

    /// The heap backend's cleanup, if it is on.
    pub fn incremental_cleanup(&self) -> Option<IncrementalCleanup> {
        self.incremental
    }

    /// The RocksDB backend's cleanup, if it is on.
    pub fn compaction_filter_cleanup(&self) -> Option<CompactionFilterCleanup> {
        self.compaction_filter
    }

    /// The newest timestamp that is expired at `now`.
    pub(crate) fn cutoff(&self, now: Millis) -> Millis {
        now.saturating_sub(self.ttl.ms())
    }
}

/// Builds a [`TtlConfig`], with the options of Flink's own builder.
#[derive(Debug, Clone)]
#[must_use]
pub struct TtlConfigBuilder {
    config: TtlConfig,
    in_background: bool,
}

impl TtlConfigBuilder {
    /// Sets which accesses restart the TTL.
    pub fn update_type(mut self, update_type: UpdateType) -> Self {
        self.config.update_type = update_type;
        self
    }

    /// Sets whether a read may return an expired entry.
    pub fn visibility(mut self, visibility: Visibility) -> Self {
        self.config.visibility = visibility;
        self
    }

    /// Leaves expired entries out of heap checkpoints and canonical savepoints.
    /// RocksDB checkpoints, even full ones, are never filtered.
    pub fn cleanup_full_snapshot(mut self) -> Self {
        self.config.full_snapshot = true;
        self
    }

    /// Sets the heap backend's cleanup: see [`IncrementalCleanup`].
    pub fn cleanup_incrementally(mut self, size: u32, every_record: bool) -> Self {
        self.config.incremental = Some(IncrementalCleanup { size, every_record });
        self
    }

    /// Sets the RocksDB backend's cleanup: see [`CompactionFilterCleanup`].
    pub fn cleanup_in_rocksdb_compact_filter(
        mut self,
        query_time_after_entries: u64,
        periodic_compaction: Duration,
    ) -> Self {
        self.config.compaction_filter = Some(CompactionFilterCleanup { query_time_after_entries, periodic_compaction });
        self
    }

    /// Drops the two background strategies, except one that is named explicitly.
    pub fn disable_cleanup_in_background(mut self) -> Self {
        self.in_background = false;
        self
    }

    /// Fails, as Flink does, on a TTL under a millisecond or a cleanup size of 0.
    pub fn build(self) -> Result<TtlConfig> {
        let mut config = self.config;
        if config.ttl == Span::ZERO {
            return Err(StateError::new(ZERO_TTL));
        }
        if config.incremental.is_some_and(|cleanup| cleanup.size == 0) {
            return Err(StateError::new("the size of incremental cleanup must be at least 1"));
        }
        if self.in_background {
            config.incremental.get_or_insert_default();
            config.compaction_filter.get_or_insert_default();
        }
        Ok(config)
    }
}
