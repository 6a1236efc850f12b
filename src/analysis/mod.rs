//! Advice from runs: which TTL, what it breaks, and what it costs.

mod capture;
mod check;
mod findings;
mod inspection;
mod outputs;
mod sweep;
mod tune;

pub(crate) use check::{alerts, check};
pub(crate) use findings::{findings, of_watched, summarize};
pub(crate) use inspection::InspectedSnapshot;
pub(crate) use sweep::Sweeper;
pub(crate) use tune::figures;
