//! What Flink answered for the sample jobs, so that they play without Java. scripts/record-sql-samples renews them.

use std::{fs, io::Read, path::PathBuf};

use include_dir::{Dir, include_dir};
use twox_hash::XxHash3_64;

use super::{connection::Message, script::Script};
use crate::{Error, Result};

static RECORDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-jobs/recorded-sql");

#[derive(Clone)]
pub(super) struct Recordings {
    /// What starts their names: the sample's, and a hash of its statements. `None` for any other job.
    prefix: Option<String>,
    record_to: Option<PathBuf>,
}

impl Recordings {
    pub fn new(sample: Option<&str>, script: &Script, record_to: Option<PathBuf>) -> Self {
        let hash = XxHash3_64::oneshot(script.filled.as_bytes()) as u32;
        Self { prefix: sample.map(|sample| format!("{sample}-{hash:08x}")), record_to }
    }

    fn name(&self, request: &str) -> Option<String> {
        self.prefix.as_ref().map(|prefix| format!("{prefix}-{request}.zst"))
    }

    pub fn is_recording(&self) -> bool {
        self.record_to.is_some()
    }

    /// The messages that answered a request.
    pub fn find(&self, request: &str) -> Option<Box<dyn Read + Send>> {
        let file = RECORDED.get_file(self.name(request)?).filter(|_| !self.is_recording())?;
        Some(Box::new(zstd::Decoder::new(file.contents()).ok()?))
    }

    /// Does nothing unless it is recording.
    pub fn keep(&self, request: &str, messages: &[Message]) -> Result<()> {
        let Some((folder, name)) = self.record_to.as_ref().zip(self.name(request)) else { return Ok(()) };
        let mut bytes = Vec::new();
        messages.iter().try_for_each(|message| Message::write(message.tag, &message.bytes, &mut bytes))?;
        zstd::encode_all(&bytes[..], 19).and_then(|packed| fs::write(folder.join(name), packed)).map_err(Error::new)
    }
}
