//! After an edit of a SQL job's TTLs, Flink runs it again on a thread of its own, while viewers see the replay's estimate.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread::{self, JoinHandle},
};

use crate::{
    Error, Result,
    engine::{Inputs, Run},
    units::{Share, Span},
};

/// Dropping it cancels the run.
pub(super) struct FlinkRerun {
    /// By setting.
    pub ttls: Vec<Span>,
    is_wanted: Arc<AtomicBool>,
    events: Arc<AtomicU64>,
    thread: Option<JoinHandle<Result<Arc<Inputs>>>>,
}

impl FlinkRerun {
    pub fn start(run: &Run, ttls: Vec<Span>) -> Result<Self> {
        let (is_wanted, events) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicU64::new(0)));
        let (job, inputs, tuning) = (run.job.clone(), run.inputs.clone(), run.tuning().clone());
        let (goes_on, so_far) = (is_wanted.clone(), events.clone());
        let work = move || {
            inputs.under(&job, &tuning, &mut |events| {
                so_far.store(events, Ordering::Relaxed);
                goes_on.load(Ordering::Relaxed)
            })
        };
        Ok(Self { ttls, is_wanted, events, thread: Some(thread::Builder::new().spawn(work).map_err(Error::new)?) })
    }

    /// Its outcome, once.
    pub fn take(&mut self) -> Option<Result<Arc<Inputs>>> {
        let finished = self.thread.take_if(|thread| thread.is_finished())?;
        Some(finished.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// What viewers are waiting for, while it runs.
    pub fn progress(&self, run: &Run) -> Option<String> {
        let (events, rows) = (self.events.load(Ordering::Relaxed), run.inputs.table_rows());
        let done =
            (events > 0 && rows > 0).then(|| format!(" ({:.0}%)", Share::of(events, rows.max(events)).0 * 100.0));
        self.thread
            .as_ref()
            .map(|_| format!("Flink is running the edit{}; ~ marks an estimate", done.unwrap_or_default()))
    }
}

impl Drop for FlinkRerun {
    fn drop(&mut self) {
        self.is_wanted.store(false, Ordering::Relaxed);
    }
}
