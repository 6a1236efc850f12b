//! The bridge to real Flink: its snapshots, its REST API, and its own forms of the settings.

pub(crate) mod export;

pub(crate) mod import;
pub(crate) mod rest;
pub(crate) mod snapshot;
