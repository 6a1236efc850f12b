//! The baseline: another run of the same input, which viewers draw behind the current one.

use std::sync::Arc;

use super::playback::run_time_slice;
use crate::{
    Result,
    engine::{Progress, Run},
    model::{Baseline, Frame},
    units::Millis,
};

#[derive(Default)]
pub(super) struct Comparison {
    baseline: Option<Arc<Baseline>>,
    /// A pinned baseline stays when the run is replayed.
    is_pinned: bool,
    /// A live run cannot be replaced by its replay, so the replay runs beside it and supplies the baseline.
    live_replay: Option<Run>,
}

fn baseline_of(run: &mut Run, label: &str) -> Arc<Baseline> {
    let Frame { tuning, history, featured, .. } = run.frame();
    Arc::new(Baseline { label: label.into(), tuning, history, featured })
}

impl Comparison {
    pub fn baseline(&mut self) -> Option<Arc<Baseline>> {
        if let Some(replay) = &mut self.live_replay {
            self.baseline = Some(baseline_of(replay, "replay"));
        }
        self.baseline.clone()
    }

    /// Makes the replaced run the baseline, unless one is pinned. Runs of different shapes are not compared.
    pub fn on_run_replaced(&mut self, old: &mut Run, new: &Run, label: &str) {
        let is_comparable =
            new.job.states.len() == old.job.states.len() && new.job.operators.len() == old.job.operators.len();
        self.is_pinned &= is_comparable;
        if !self.is_pinned {
            self.baseline = is_comparable.then(|| baseline_of(old, label));
        }
        self.live_replay = None;
    }

    /// Makes a SQL job's run the baseline as it was before the edit that it has just had, unless one is pinned.
    pub fn on_edit_of_sql(&mut self, run: &Run) {
        if !self.is_pinned {
            let (tuning, history) = (run.first_tuning().clone(), run.history().clone());
            self.baseline =
                Some(Arc::new(Baseline { label: "before the edit".into(), tuning, history, featured: Vec::new() }));
        }
    }

    pub fn start_live_replay(&mut self, replay: Run) {
        self.live_replay = Some(replay);
        self.is_pinned = false;
    }

    /// Runs the live replay towards `now` for one time slice. Returns true if it is still behind.
    pub fn advance_live_replay(&mut self, now: Millis) -> Result<bool> {
        let Some(replay) = &mut self.live_replay else { return Ok(false) };
        let progress = run_time_slice(|events| replay.advance(now, events)).inspect_err(|_| self.live_replay = None)?;
        Ok(progress == Progress::Event)
    }

    /// Pins the run so far as the baseline, or drops a pinned baseline or a live replay.
    pub fn toggle_pin(&mut self, run: &mut Run) -> String {
        if self.is_pinned || self.live_replay.is_some() {
            *self = Self::default();
            return "Nothing is pinned now.".into();
        }
        self.is_pinned = true;
        self.baseline = Some(baseline_of(run, "pinned"));
        "Pinned. Replay other settings, and Compare sets them side by side.".into()
    }
}
