//! `tune`: one TTL for each of a job's states, chosen together and proved by a run.

use std::{process::ExitCode, sync::Arc};

use super::{
    headless::HeadlessJob,
    job_args::JobArgs,
    output::{eprint_line, print, warn},
};
use crate::{
    Error, Result,
    job::Job,
    model::{Budget, Goal},
    operator::Registry,
    report::{self, Format, tune},
    units::Size,
};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("budget").required(true).multiple(true)))]
#[command(after_help = "Exit status: 0 done, 1 no TTLs fit the budgets, 2 bad usage or input.")]
pub(super) struct Arguments {
    /// A job file, a SQL file, a sample job's name, a data file or a call log
    target: String,
    /// Find the least state with no more wrong results than this at any output
    #[arg(long, value_name = "SHARE|COUNT", group = "budget")]
    max_wrong: Option<Budget>,
    /// Find the fewest wrong results with no more disk and checkpoint than this
    #[arg(long, value_name = "SIZE", group = "budget")]
    max_size: Option<Size>,
    /// Save the TTLs to the job file, or to a new one in the current folder
    #[arg(long)]
    write: bool,
    /// text, json or csv
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    job: JobArgs,
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let job = Arc::new(Job::load(&self.job.target(&self.target, registry)?)?);
        if self.write && (job.target.is_fixed || job.target.saved.is_some()) {
            return Err(Error::at("--write", "a fix or a saved run has no job file of its own to save to"));
        }
        let mut headless = HeadlessJob::open(job, self.job.run_options()?)?;
        let advice =
            headless.thinning(|headless| headless.tune(Goal { max_wrong: self.max_wrong, max_size: self.max_size }))?;
        warn(headless.input_warnings());
        print(&match self.format {
            Format::Text => tune::text(&advice),
            Format::Json => report::json(&advice),
            Format::Csv => tune::csv(&advice),
        })?;
        if self.write && advice.fits {
            let saved = headless.job.save(&advice.applied_to(&headless.job.tuning))?;
            eprint_line(&format!("Wrote {}", saved.file().unwrap_or("".as_ref()).display()));
        } else if self.write {
            eprint_line("Nothing was written, since no TTLs fit.");
        }
        Ok(ExitCode::from(u8::from(!advice.fits)))
    }
}
