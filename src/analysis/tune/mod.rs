//! `tune`: one TTL for each state, chosen together, with the budget held at each of the job's outputs.
//!
//! ```text
//! profile    one run with no expiry gives each state's size and misses under every TTL
//! search     a model of those picks TTLs; a run measures them, and its blame corrects the model
//! margin     the answer is lengthened and rounded, and a run on the real backend confirms it
//! doubts     what the capture cannot tell, and a test of the first part's answer on the rest
//! ```

mod choose;
mod cures;
mod knobs;
mod model;
mod profile;
mod search;
mod trial;
mod wording;

pub(crate) use wording::figures;
