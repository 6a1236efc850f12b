//! One point of a run's charts, read from counts that are kept as it goes.

use super::{Dataflow, Stage};
use crate::{
    job::{Job, JobState},
    model::{OperatorPoint, Recorder, Sample},
    operator::{SinkCounts, replayed_emitted},
    state_figures::StoredState,
    units::Millis,
};

impl Dataflow {
    pub fn stored(&self, job: &Job, state: &JobState) -> StoredState<'_> {
        let backends = &self.stages[state.operator].stored().backends;
        StoredState { backends, index: state.index, projection: job.projection_of_state(state) }
    }

    /// The twin's figures are left for it to add.
    pub fn sample(&mut self, job: &Job, recorder: &Recorder, time: Millis) -> Sample {
        self.stages.iter_mut().for_each(|stage| stage.sync_clocks(time));
        let point = |(operator, stage): (usize, &Stage)| {
            let (counters, up) = (&stage.instance.counters, |count| job.projection_of(operator).up(count));
            match job.sql {
                None => OperatorPoint { emitted: up(stage.emitted), wrong: 0 },
                Some(_) if job.is_output(operator) => OperatorPoint {
                    emitted: up(SinkCounts::of(counters).at_stake()),
                    wrong: up(SinkCounts::of(counters).wrong()),
                },
                Some(_) => OperatorPoint { emitted: up(replayed_emitted(counters)), wrong: 0 },
            }
        };
        Sample {
            time,
            states: job.states.iter().map(|state| self.stored(job, state).projected_point()).collect(),
            operators: self.stages.iter().enumerate().map(point).collect(),
            checkpoint: recorder.checkpoint,
        }
    }

    /// Records the samples that are due by `now`, and returns them.
    #[cold]
    pub fn record_samples(&mut self, job: &Job, recorder: &mut Recorder, now: Millis) -> Vec<Sample> {
        let mut samples = Vec::new();
        while recorder.next_sample <= now && recorder.next_sample < Millis::MAX {
            let sample = self.sample(job, recorder, recorder.next_sample);
            self.stages.iter_mut().for_each(|stage| stage.raise_stored_peaks());
            recorder.push(sample.clone());
            samples.push(sample);
        }
        samples
    }
}
