//! A run that starts from a Flink snapshot's entries.

use super::{Run, lane::Clocks};
use crate::{Result, state::store::SavedState};

impl Run {
    /// The twin starts from them too: what the real job had already forgotten is not known.
    pub(super) fn seed(&mut self) -> Result<()> {
        let (job, inputs) = (self.job.clone(), self.inputs.clone());
        let Some(seed) = &inputs.seed else { return Ok(()) };
        seed.each_row(&job, self.now, &mut |number, key, row| {
            let state = &job.states[number];
            for lane in self.stages[state.operator].lanes_mut().filter(|_| job.projection.takes(&key)) {
                let subtask = lane.subtask_of(lane.keyed(&key));
                let backend = &mut lane.backends[subtask];
                let rows = vec![(backend.layout().row_key(&key), row.clone())];
                let stamped = backend.stores()[state.index].ttl().is_some();
                backend.load(state.index, SavedState { spec: state.spec.clone(), stamped, rows })?;
            }
            Ok(())
        })?;
        for stage in &mut self.stages {
            stage.note_live_peaks(Clocks { now: self.now, watermark: stage.watermark });
        }
        self.collect_disk_events();
        Ok(())
    }
}
