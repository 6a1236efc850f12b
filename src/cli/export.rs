//! `export`: a job's settings in one of Flink's forms.

use std::process::ExitCode;

use super::{
    job_args::JobArgs,
    output::{print, warn},
};
use crate::{Result, flink::export::export, job::Job, model::Dialect, operator::Registry};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A job file, a sample job's name, a data file or a call log
    target: String,
    /// java, python, sql, conf, sample-sql, or for a SQL job plan
    #[arg(long, value_name = "FORM")]
    to: Dialect,
    #[command(flatten)]
    job: JobArgs,
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let job = Job::load(&self.job.target(&self.target, registry)?)?;
        let exported = export(&job, &job.tuning, self.to)?;
        // An export needs no rows.
        warn(job.warnings.iter().filter(|_| job.require_rows().is_ok()).cloned().chain(exported.warnings));
        print(&exported.text)
    }
}
