//! The limits beyond which input is refused. docs/limits.md lists them.

use crate::units::{Rate, Size};

pub(crate) const ROW: Size = Size::mib(4);
pub(crate) const KEY: Size = Size::kib(64);
pub(crate) const JOB_FILE: Size = Size::mib(1);
pub(crate) const VALUE_BYTES: Size = Size::mib(16);
/// One value in a snapshot, or one block of an SST file.
pub(crate) const SNAPSHOT_RECORD: Size = Size::mib(256);
/// One block of a call log, compressed or not.
pub(crate) const CALL_BLOCK: Size = Size::mib(16);
/// One reply from Flink's REST API or a schema registry.
pub(crate) const REPLY: Size = Size::mib(32);
/// The words and signs of one SQL query. Its syntax tree can be half as deep, and is dropped by recursion.
pub(crate) const SQL_TOKENS: usize = 50_000;
pub(crate) const SQL_NESTING: usize = 64;
/// What a live source may send a SQL job. The twin keeps it all on disk, for runs under other TTLs.
pub(crate) const SQL_LIVE_ROWS: Size = Size::mib(4096);
pub(crate) const YAML_NESTING: usize = 64;
/// The schemas that one in a registry refers to, directly or not.
#[cfg(feature = "kafka")]
pub(crate) const SCHEMA_REFERENCES: usize = 256;
pub(crate) const COLUMNS: usize = 20_000;
pub(crate) const STATES: usize = 128;
/// Operators times parallelism. Each subtask has a backend of its own.
pub(crate) const SUBTASKS: usize = 256;
pub(crate) const WINDOWS_PER_EVENT: i64 = 1_440;
pub(crate) const EVENTS_PER_SECOND: f64 = Rate::MAX_PER_SECOND;
pub(crate) const SCRIPT_OPERATIONS: u64 = 1_000_000;
/// Levels of syntax in code that is imported. Each `+` between the strings of a long query is one.
pub(crate) const CODE_NESTING: usize = 2_000;
/// Expressions that an import works out. A function counts each time that it is called.
pub(crate) const CODE_STEPS: usize = 5_000_000;
/// For a thread that runs operators: scripts recurse, and RocksDB is called from it.
pub(crate) const STACK_BYTES: usize = 16 << 20;
