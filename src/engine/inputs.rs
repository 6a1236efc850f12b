use crate::{
    Result,
    job::Job,
    model::Skip,
    operator::Upstream,
    source::{Loaded, Needs, Progress},
    units::{Millis, Span},
};

/// A job's sources, read once for any number of runs.
pub(crate) struct Inputs {
    pub(super) sources: Vec<Loaded>,
    pub start: Millis,
    /// How long the input lasts by the job's clock.
    pub span: Span,
    /// A generator's share is an estimate.
    pub rows: u64,
}

impl Inputs {
    pub fn load(job: &Job, progress: Progress) -> Result<Self> {
        let mut sources: Vec<Loaded> = Vec::new();
        let mut rows = 0;
        for (index, source) in job.sources.iter().enumerate() {
            let ports = job.operators.iter().flat_map(|operator| &operator.declared.ports);
            let readers: Vec<&Needs> =
                ports.filter(|port| port.stream.from == Upstream::Source(index)).map(|port| &port.needs).collect();
            let loaded = source.load(&job.schemas[index], &readers, &mut |read| progress(rows + read))?;
            rows += loaded.rows;
            sources.push(loaded);
        }
        let timed =
            || sources.iter().zip(&job.sources).filter(|(_, source)| !source.is_preloaded).map(|(loaded, _)| loaded);
        let start = timed().map(|loaded| loaded.first).min().unwrap_or_default();
        let span = match job.backfill {
            Some(rate) => Span::millis((timed().map(|loaded| loaded.rows).sum::<u64>() as f64 / rate.per_ms) as i64),
            None => Span::between(start, timed().map(|loaded| loaded.last).max().unwrap_or_default()),
        };
        Ok(Self { sources, start, span, rows })
    }

    pub fn skips(&self) -> Vec<Skip> {
        self.sources.iter().flat_map(|source| source.skips.0.clone()).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.sources.iter().flat_map(|source| &source.warnings)
    }
}
