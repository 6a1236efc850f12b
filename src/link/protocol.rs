//! The socket's messages, a line of JSON each. docs/staging.md describes them.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Answer, Command, Frame, Summary, Verdict, Version},
    units::{Size, Span},
};

pub(super) const VERSION: u64 = 1;
pub(super) const LONGEST_ASK: Size = Size::mib(1);
pub(super) const LONGEST_REPLY: Size = Size::mib(128);

/// Each side's first line.
#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub shelflife: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "lowercase")]
pub(crate) enum Ask {
    Status,
    Set {
        target: String,
        settings: BTreeMap<String, String>,
    },
    Stop,
    /// Starts the frames.
    Watch,
    Command {
        command: Command,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reply {
    Status(Box<Standing>),
    Done(String),
    Error(String),
    Frame(Box<Update>),
    Answer(Answer),
}

/// What `run` prints, and how the engine stands.
#[derive(Serialize, Deserialize)]
pub(crate) struct Standing {
    pub status: String,
    pub lag_ms: Option<Span>,
    pub problem: Option<String>,
    pub checks: Vec<Verdict>,
    pub versions: Vec<Version>,
    #[serde(flatten)]
    pub summary: Summary,
}

/// A frame without the bulky parts that the one before it had too.
#[derive(Serialize, Deserialize)]
pub(crate) struct Update {
    kept_samples: usize,
    keeps_baseline: bool,
    keeps_versions: bool,
    frame: Frame,
}

impl Update {
    pub(super) fn between(sent: &Frame, next: &Frame) -> Self {
        let kept_samples = sent
            .history
            .samples
            .iter()
            .zip(&next.history.samples)
            .take_while(|(old, new)| Arc::ptr_eq(old, new))
            .count();
        let keeps_baseline =
            sent.baseline.as_ref().zip(next.baseline.as_ref()).is_some_and(|(old, new)| Arc::ptr_eq(old, new));
        let (keeps_versions, mut frame) = (Arc::ptr_eq(&sent.versions, &next.versions), next.clone());
        frame.history.samples.drain(..kept_samples);
        frame.baseline.take_if(|_| keeps_baseline);
        if keeps_versions {
            frame.versions = Arc::default();
        }
        Self { kept_samples, keeps_baseline, keeps_versions, frame }
    }

    pub(super) fn onto(self, last: &Frame) -> Frame {
        let mut frame = self.frame;
        frame.history.samples.splice(..0, last.history.samples.iter().take(self.kept_samples).cloned());
        frame.baseline = if self.keeps_baseline { last.baseline.clone() } else { frame.baseline };
        frame.versions = if self.keeps_versions { last.versions.clone() } else { frame.versions };
        frame
    }
}

pub(super) fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}
