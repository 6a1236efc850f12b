//! A job file as a tree that remembers where each value came from, so that any error has a place.

mod node;
mod section;
mod watch;

pub(crate) use node::{Data, Node, Patch, Place, Step};
pub(crate) use section::{Asked, Section, survey};
pub(crate) use watch::{Watcher, watch};

/// The text of a job file, script or theme.
pub(crate) fn read_text(path: &std::path::Path) -> std::io::Result<String> {
    use std::io::Read;

    let limit = crate::limits::JOB_FILE;
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytes::new(std::fs::File::open(path)?).take(limit.0 + 1).read_to_string(&mut text)?;
    if text.len() as u64 > limit.0 {
        return Err(std::io::Error::other(format!("it is over the limit of {limit}")));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
