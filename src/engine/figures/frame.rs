//! The parts of a viewer's frame that the run knows.

use std::sync::Arc;

use crate::{
    engine::Run,
    model::{Frame, SourceInfo},
    source::Source,
};

/// How many of the latest checkpoints and windows a frame carries.
const LATEST: usize = 100;

impl Run {
    pub fn frame(&mut self) -> Frame {
        let mut latest = self.dataflow.sample(&self.job, &self.recorder, self.clock.now);
        self.twin.iter_mut().for_each(|twin| twin.add_to(&self.job, &mut latest));
        let mut history = self.recorder.history.clone();
        history.samples.push(Arc::new(latest));
        let summary = self.summary_of_latest(LATEST);
        let source = |(index, source): (usize, &Source)| SourceInfo {
            name: source.name.clone(),
            columns: self.job.schemas[index].named_slots().into_iter().map(|(name, _)| name.into()).collect(),
            flow: self.arrivals.feed(index).map_or(source.flow(), |feed| feed.flow()),
        };
        let health: Vec<_> =
            (0..self.job.sources.len()).filter_map(|source| self.arrivals.feed(source)?.health()).collect();

        Frame {
            lag: health.iter().map(|(lag, _)| *lag).max(),
            problem: health.into_iter().find_map(|(_, problem)| problem),
            versions: self.settings.versions.list.clone(),
            sources: self.job.sources.iter().enumerate().map(source).collect(),
            featured: self.job.captions.iter().flat_map(|caption| caption.featured(&summary)).collect(),
            summary,
            tuning: self.tuning().clone(),
            end_ms: self.end(),
            history,
            activity: self.recorder.activity.iter().cloned().collect(),
            damage: self.wrong_results(),
            ..Frame::default()
        }
    }
}
