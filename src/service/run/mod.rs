//! A run as a service: played against the wall clock, and edited and replayed while it plays.
//!
//! `worker` is the thread's loop. It hands each command to the `controller`, which owns the run. Each other file is
//! a part of one of those two, and knows neither.

mod background;
mod captions;
mod comparison;
mod controller;
mod edits;
mod findings;
mod flink_reruns;
mod job_file;
mod playback;
mod state_folder;
mod worker;

pub(crate) use playback::PlaybackOptions;
pub(crate) use state_folder::StateFolder;
pub(crate) use worker::{RunSetup, start_run};
