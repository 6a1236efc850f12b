//! A job's sources, read once for any number of runs.

use std::sync::Arc;

use crate::{
    Result,
    flink::snapshot::Seed,
    job::Job,
    model::{Skip, Tuning},
    operator::Upstream,
    source::{Loaded, Progress, RequiredFields},
    sql::{FlinkRun, SqlInput},
    units::{Millis, Span},
};

const CHECKPOINTS_PER_SPAN: i64 = 200;

pub(crate) struct Inputs {
    pub(in crate::engine) sources: Vec<Loaded>,
    /// The entries of the Flink snapshot that the state starts from.
    pub(in crate::engine) seed: Option<Arc<Seed>>,
    pub start: Millis,
    /// How long the input lasts by the job's clock.
    pub span: Span,
    /// An estimate, if a source is a generator.
    pub rows: u64,
    /// Of a SQL job: its tables, and the run on Flink that the sources are.
    pub(super) flink: Option<(Arc<SqlInput>, Arc<FlinkRun>)>,
}

impl Inputs {
    pub(super) fn load_sources(job: &Job, progress: Progress) -> Result<Self> {
        if let Some(sql) = &job.sql {
            let tables = Arc::new(SqlInput::load(sql.clone(), job.target.keeps_all_columns, progress)?);
            return Self::on_flink(job, tables, sql.ttls(&job.tuning.states), progress);
        }
        let mut sources: Vec<Loaded> = Vec::new();
        let mut rows = 0;
        for (index, source) in job.sources.iter().enumerate() {
            let ports = job.operators.iter().flat_map(|operator| &operator.declared.ports);
            let readers: Vec<&RequiredFields> =
                ports.filter(|port| port.stream.from == Upstream::Source(index)).map(|port| &port.required).collect();
            let loaded = source.load(&job.schemas[index], &readers, &mut |read| progress(rows + read))?;
            rows += loaded.rows;
            sources.push(loaded);
        }
        Ok(Self::of(job, sources, None))
    }

    /// The same, with each live source cut to what its recording still holds. With `is_frozen`, it also ends now.
    pub fn for_replay(&self, job: &Job, is_frozen: bool, progress: Progress) -> Result<Self> {
        let sources =
            self.sources.iter().map(|source| source.for_replay(is_frozen, progress)).collect::<Result<_>>()?;
        let mut flink = self.flink.clone();
        if let Some((tables, _)) = flink.as_mut().filter(|(tables, _)| is_frozen && tables.is_live()) {
            *tables = Arc::new(tables.frozen(progress)?);
        }
        Ok(Self { flink, ..Self::of(job, sources, self.seed.clone()) })
    }

    fn on_flink(job: &Job, tables: Arc<SqlInput>, ttls: Vec<Span>, progress: Progress) -> Result<Self> {
        let run = Arc::new(tables.run(ttls, progress)?);
        Ok(Self { flink: Some((tables, run.clone())), ..Self::of(job, run.streams.clone(), None) })
    }

    /// The input of an exact run under these settings. Only a SQL job's depends on them, and Flink runs it again.
    pub fn under(self: &Arc<Self>, job: &Job, tuning: &Tuning, progress: Progress) -> Result<Arc<Self>> {
        match (job.sql.as_ref().map(|sql| sql.ttls(&tuning.states)), &self.flink) {
            (Some(ttls), Some((tables, run))) if ttls != run.ttls => {
                Self::on_flink(job, tables.clone(), ttls, progress).map(Arc::new)
            }
            _ => Ok(self.clone()),
        }
    }

    pub fn flink_run(&self) -> Option<&FlinkRun> {
        self.flink.as_ref().map(|(_, run)| &**run)
    }

    /// What the user's own rows were read into. For SQL those are its tables.
    pub(in crate::engine) fn tables(&self) -> &[Loaded] {
        self.flink.as_ref().map_or(&self.sources, |(input, _)| &input.tables)
    }

    pub fn table_rows(&self) -> u64 {
        self.tables().iter().map(|table| table.rows).sum()
    }

    pub fn is_live(&self) -> bool {
        self.sources.iter().any(Loaded::is_live)
    }

    /// The interval of `checkpoint = "auto"`.
    pub(in crate::engine) fn auto_checkpoint(&self) -> Span {
        let least = if self.is_live() { Span::minutes(1) } else { Span::millis(1) };
        Span::millis(self.span.ms() / CHECKPOINTS_PER_SPAN).max(least)
    }

    fn of(job: &Job, sources: Vec<Loaded>, seed: Option<Arc<Seed>>) -> Self {
        let rows = sources.iter().map(|source| source.rows).sum();
        let timed =
            || sources.iter().zip(&job.sources).filter(|(_, source)| !source.is_preloaded).map(|(loaded, _)| loaded);
        let start = timed().map(|loaded| loaded.first).min().unwrap_or_default();
        let span = match job.backfill {
            Some(rate) => Span::millis((timed().map(|loaded| loaded.rows).sum::<u64>() as f64 / rate.per_ms) as i64),
            None => Span::between(start, timed().map(|loaded| loaded.last).max().unwrap_or_default()),
        };
        Self { sources, seed, start, span, rows, flink: None }
    }

    pub fn skips(&self) -> Vec<Skip> {
        self.tables().iter().flat_map(|source| source.skips.0.clone()).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.tables().iter().flat_map(|source| &source.warnings).chain(self.seed.iter().flat_map(|seed| &seed.warnings))
    }
}
