//! What every command without a screen shares: printing, progress, and ending on a signal.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::{
    Error, Result,
    engine::Inputs,
    job::Job,
    units::{counted, plain_text},
};

/// A run shorter than this shows no progress.
const QUIET_FOR: Duration = Duration::from_millis(400);

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub(super) fn print(text: &str) -> Result<ExitCode> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Writes a line to standard error, if there still is one.
pub(super) fn tell(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

pub(super) fn warn(warnings: impl IntoIterator<Item = String>) {
    warnings.into_iter().for_each(|warning| tell(&format!("warning: {}", plain_text(&warning))));
}

/// Holds back the signals that would end the process, so that its temporary folders can be removed first.
pub(super) struct Signals(Arc<AtomicUsize>);

impl Signals {
    pub fn catch() -> Result<Self> {
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_usize(signal, caught.clone(), signal as usize).map_err(Error::new)?;
        }
        Ok(Self(caught))
    }

    /// The status that a shell expects of a process which that signal has ended.
    pub fn exit_code(&self) -> Option<ExitCode> {
        Some(self.0.load(Ordering::Relaxed))
            .filter(|signal| *signal > 0)
            .map(|signal| ExitCode::from(128 + signal as u8))
    }
}

/// A bar on standard error, if that is a terminal and the work takes a while.
pub(super) struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    const STEPS: u64 = 1000;

    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg:<24}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::new(Self::STEPS).with_style(style).with_finish(indicatif::ProgressFinish::AndClear),
            started: Instant::now(),
        }
    }

    pub fn show(&self, done: f64, message: impl FnOnce() -> String) {
        if self.started.elapsed() >= QUIET_FOR {
            self.bar.set_position((done * Self::STEPS as f64) as u64);
            self.bar.set_message(message());
        }
    }

    pub fn load(&self, job: &Job) -> Result<Arc<Inputs>> {
        let mut report = |rows| {
            self.show(0.0, || format!("read {}", counted(rows, "row")));
            true
        };
        Inputs::load(job, &mut report).map(Arc::new)
    }
}
