//! A workbench for tuning state TTL as Apache Flink defines it.
//!
//! The library has four public parts:
//!
//! - [`state`]: Flink's five kinds of keyed state with its TTL rules, on heap or real RocksDB.
//! - [`operator`]: the trait that every operator implements, built in or your own.
//! - [`Observer`]: opens your own program's state to `shelflife attach`.
//! - [`Cli`]: the program itself, to which you can add operators.

// Each module imports only those above it.
mod units;

mod limits;

mod leftovers;

#[deny(clippy::disallowed_methods)]
pub mod state;

mod error;

mod script;

mod settings;

mod model;

mod source;

#[deny(clippy::disallowed_methods)]
pub mod operator;

mod stored;

mod sampling;

mod state_figures;

mod java;

mod sql;

mod job;

mod flink;

#[deny(clippy::disallowed_methods)]
mod engine;

mod analysis;

mod report;

mod service;

mod link;

mod tui;

mod cli;

pub use cli::Cli;
pub use error::{Error, Result};
pub use link::Observer;
