//! Tests of the real binary. They are modules of one program, so that RocksDB is linked once.
#![allow(clippy::unwrap_used)]

mod advice;
mod bad_input;
mod blame;
mod call_logs;
mod changelog_files;
mod changes;
mod checks;
mod destinations;
mod dumps;
mod engine;
mod exports;
mod false_alarms;
mod features;
mod fidelity;
mod files;
mod findings;
mod flink;
mod follow;
mod import_code;
mod import_code_random;
mod import_config;
mod import_sql;
mod imports;
mod jobs;
#[cfg(feature = "kafka")]
mod kafka;
mod limits;
mod live;
#[cfg(feature = "kafka")]
mod manual;
mod memory;
mod mini_cluster;
mod operators;
mod package;
mod real_data;
mod replays;
mod reports;
mod savepoints;
mod serve;
mod signals;
mod sink_files;
mod snapshots;
mod sql;
mod sql_on_flink;
mod stored;
mod support;
mod sweeps;
mod tap;
mod terminal;
mod top;
mod tour;
mod upserts;
mod watch;
mod watch_requests;
mod workbench;
