//! `explain`: one key's history.

use std::{process::ExitCode, sync::Arc};

use super::{
    headless::HeadlessJob,
    job_args::JobArgs,
    output::{print, warn},
};
use crate::{
    Error, Result,
    job::Job,
    operator::Registry,
    report::{self, Format, advice},
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A job file, a sample job's name, a data file, a call log, a saved run, kafka://HOST:PORT/TOPIC, or - for standard input
    target: String,
    /// The key, with commas between its fields if it has several
    #[arg(long = "for", value_name = "KEY", allow_hyphen_values = true)]
    wanted: String,
    /// text, json or csv
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    job: JobArgs,
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let job = Arc::new(Job::load(&self.job.target(&self.target, registry)?)?);
        let headless = HeadlessJob::open(job, self.job.run_options()?)?;
        let history = headless.explain(&self.wanted)?;
        if history.history.is_empty() {
            let is_tapped_in_part = headless.job.call_log.as_ref().is_some_and(|log| log.sample().0 < 1.0);
            let place = if headless.job.projection.sample.0 < 1.0 || is_tapped_in_part { "sample" } else { "capture" };
            return Err(Error::at(
                "--for",
                format!(
                    "the key \"{}\" is not in this {place}; keys are compared as text, letter for letter",
                    self.wanted
                ),
            ));
        }
        warn(headless.input_warnings());
        print(&match self.format {
            Format::Text => advice::key_history_text(&history),
            Format::Json => report::json(&history),
            Format::Csv => advice::key_history_table(&history, history.history.iter().collect()).csv(),
        })
    }
}
