//! `run`: a job without a screen, and its summary.

use std::{
    path::PathBuf,
    process::ExitCode,
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    destinations::check_destinations,
    headless::HeadlessJob,
    job_args::JobArgs,
    output::{eprint_line, print, warn},
};
use crate::{
    Result, analysis,
    engine::Run,
    job::{Job, Moment},
    operator::Registry,
    report::{self, Format, ResultLines},
    units::{Millis, Size},
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A job file, a sample job's name, a data file, a call log, a saved run, kafka://HOST:PORT/TOPIC, or - for standard input
    target: String,
    /// text, json or csv
    #[arg(long, default_value = "text")]
    format: Format,
    /// Write the operators' results to this file, as JSON Lines
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write a savepoint at the end, for --from-savepoint
    #[arg(long, value_name = "FILE")]
    savepoint: Option<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
}

impl Arguments {
    fn play(&self, headless: &HeadlessJob, limit: Millis) -> Result<Run> {
        let mut run = headless.start(&headless.job.tuning)?;
        let lines = self
            .output
            .as_deref()
            .map(|path| ResultLines::create(path, &headless.job))
            .transpose()?
            .map(|lines| Arc::new(Mutex::new(lines)));
        if let Some(lines) = lines.clone() {
            run.set_sink(Box::new(move |operator, key, result| {
                lines.lock().unwrap_or_else(PoisonError::into_inner).write(operator, key, result)
            }));
        }
        HeadlessJob::play(&mut run, limit)?;
        lines.iter().try_for_each(|lines| lines.lock().unwrap_or_else(PoisonError::into_inner).flush())?;
        if let Some(path) = &self.savepoint {
            let savepoint = run.savepoint();
            let size = Size(savepoint.canonical_bytes());
            savepoint.write(path)?;
            eprint_line(&format!("Wrote {}. Flink's own savepoint would take {size}.", path.display()));
        }
        Ok(run)
    }

    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let mut target = self.job.target_allowing_until(&self.target, registry)?;
        let until = self
            .job
            .live
            .until
            .as_ref()
            .filter(|_| target.reads_kafka() == Ok(false))
            .map(|text| text.parse::<Moment>());
        let until = until.transpose().map_err(|error| crate::Error::at("--until", error))?;
        target.keeps_all_columns = self.output.is_some();
        let job = Arc::new(Job::load(&target)?);
        if job.sql.is_some() && self.savepoint.is_some() {
            return Err(crate::Error::at(
                "--savepoint",
                "a SQL job always starts from empty state, so none is written",
            ));
        }
        let options = self.job.run_options()?;
        let outputs = [("--output", self.output.as_deref()), ("--savepoint", self.savepoint.as_deref())];
        check_destinations(&outputs, &job, self.job.from_savepoint.as_deref())?;
        let mut headless = HeadlessJob::open_with_any_rows(job, options)?;
        let limit = until.map_or(Millis::MAX, |until| until.on_clock(headless.inputs.start));
        // A file of results or state must have every key that was asked for.
        let mut run = if self.output.is_some() || self.savepoint.is_some() {
            self.play(&headless, limit)?
        } else {
            headless.thinning(|headless| self.play(headless, limit))?
        };

        let summary = analysis::summarize(&mut run);
        warn(report::text::warnings(&summary));
        print(&match self.format {
            Format::Text => report::text::summary(&summary),
            Format::Json => report::json(&summary),
            Format::Csv => report::summary_csv(&summary),
        })
    }
}
