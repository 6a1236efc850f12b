use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    job_args::JobArgs,
    output::{Progress, Signals, print, tell, warn},
};
use crate::{
    Error, Result,
    engine::{self, Run},
    job::{Job, Moment},
    operator::Registry,
    report::{self, Format, ResultLines},
    units::{Millis, Size, Span, counted},
};

const EVENTS_PER_LOOK: u64 = 1024;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A job file, a sample job's name, a data file, or - for standard input
    target: String,
    /// text, json or csv
    #[arg(long, default_value = "text")]
    format: Format,
    /// Write the operators' results to this file, as JSON Lines
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop at this time, or this long after the start
    #[arg(long, value_name = "WHEN")]
    until: Option<Moment>,
    /// Write a savepoint at the end, for --from-savepoint
    #[arg(long, value_name = "FILE")]
    savepoint: Option<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
}

/// Runs up to a time on the clock, or the end. Returns an exit status if a signal stops it first.
pub(super) fn play(run: &mut Run, limit: Millis, progress: &Progress, signals: &Signals) -> Result<Option<ExitCode>> {
    let start = run.now();
    for step in 0u64.. {
        if step.is_multiple_of(EVENTS_PER_LOOK) {
            if let Some(code) = signals.exit_code() {
                return Ok(Some(code));
            }
            let done = Span::between(start, run.now()).ms() as f64
                / Span::between(start, run.end().min(limit)).ms().max(1) as f64;
            progress.show(done, || counted(run.events(), "event"));
        }
        if run.step(limit)? != engine::Progress::Event {
            break;
        }
    }
    Ok(None)
}

/// Fails before the run if writing would destroy its input, or has nowhere to go.
pub(super) fn check_destination(flag: &str, path: &Path, job: &Job) -> Result<()> {
    if path
        .canonicalize()
        .is_ok_and(|path| job.paths().any(|input| input.canonicalize().is_ok_and(|input| input == path)))
    {
        return Err(Error::at(flag, format!("{} is this job's own input; name another file", path.display())));
    }
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(Error::at(flag, format!("there is no folder {}", folder.display()))),
        None => Ok(()),
    }
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let mut target = self.job.target(&self.target, registry)?;
        target.keeps_all_columns = self.output.is_some();
        let (job, options) = (Arc::new(Job::load(&target)?), self.job.run_options()?);
        for (flag, path) in [("--output", &self.output), ("--savepoint", &self.savepoint)] {
            path.iter().try_for_each(|path| check_destination(flag, path, &job))?;
        }
        let progress = Progress::new();
        let inputs = progress.load(&job)?;
        let limit = self.until.map_or(Millis::MAX, |until| until.on_clock(inputs.start));

        let signals = Signals::catch()?;
        let mut run = Run::start(job.clone(), inputs, job.tuning.clone(), &options)?;
        let lines = self
            .output
            .as_deref()
            .map(|path| ResultLines::create(path, &job))
            .transpose()?
            .map(|lines| Arc::new(Mutex::new(lines)));
        if let Some(lines) = lines.clone() {
            run.sink = Some(Box::new(move |operator, key, result| {
                lines.lock().unwrap_or_else(PoisonError::into_inner).write(operator, key, result)
            }));
        }
        if let Some(code) = play(&mut run, limit, &progress, &signals)? {
            return Ok(code);
        }
        drop(progress);
        lines.iter().try_for_each(|lines| lines.lock().unwrap_or_else(PoisonError::into_inner).flush())?;
        if let Some(path) = &self.savepoint {
            let savepoint = run.savepoint();
            savepoint.write(path)?;
            tell(&format!(
                "Wrote {}. Flink's own savepoint would take {}.",
                path.display(),
                Size(savepoint.canonical_bytes())
            ));
        }

        let summary = run.summary();
        warn(report::text::warnings(&summary));
        print(&match self.format {
            Format::Text => report::text::summary(&summary),
            Format::Json => report::json(&summary),
            Format::Csv => report::summary_csv(&summary),
        })
    }
}
