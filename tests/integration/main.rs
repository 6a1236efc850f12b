//! Tests of the real binary. They are modules of one program, so that RocksDB is linked once.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod changes;
mod checks;
mod files;
mod findings;
mod flink;
mod jobs;
mod operators;
mod real_data;
mod reports;
mod savepoints;
mod support;
mod sweeps;
mod terminal;
mod workbench;
