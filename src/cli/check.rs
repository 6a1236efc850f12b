//! `check`: each job's `[[expect]]` bounds and findings, for CI.

use std::{process::ExitCode, sync::Arc};

use serde::Serialize;

use super::{
    headless::HeadlessJob,
    job_args::JobArgs,
    output::{print, warn},
};
use crate::{
    Result, analysis,
    job::Job,
    model::{Finding, Verdict},
    operator::Registry,
    report::{self, Format, Table, advice, text},
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Job files or sample jobs
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    /// text, json or csv
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    job: JobArgs,
}

#[derive(Serialize)]
struct JobReport {
    target: String,
    passed: bool,
    checks: Vec<Verdict>,
    findings: Vec<Finding>,
}

impl JobReport {
    fn text(&self) -> String {
        let outcome = match (self.checks.len(), self.checks.iter().filter(|check| !check.passed).count()) {
            (0, _) => "no [[expect]] entries".into(),
            (all, 0) => format!("{all} of {all} passed"),
            (all, failed) => format!("{failed} of {all} FAILED"),
        };
        let checks = if self.checks.is_empty() { String::new() } else { advice::verdicts(&self.checks).text() };
        format!(
            "{}{checks}{}",
            report::lines([format!("{}: {outcome}", self.target)]),
            advice::findings_text(&self.findings)
        )
    }
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        // All jobs are read first, so that a mistake in the last is reported before the others are run.
        let mut jobs: Vec<Job> = Vec::new();
        for name in &self.targets {
            let mut target = self.job.target(name, registry)?;
            // SQL jobs share one JVM.
            jobs.first().into_iter().for_each(|first| target.java = first.target.java.clone());
            jobs.push(Job::load(&target)?);
        }
        let mut all = Vec::new();
        for (target, job) in self.targets.iter().zip(jobs) {
            let headless = HeadlessJob::open(Arc::new(job), self.job.run_options()?)?;
            let (mut run, checks) = headless.run_checks()?;
            let summary = analysis::summarize(&mut run);
            warn(text::warnings(&summary));
            all.push(JobReport {
                target: target.clone(),
                passed: checks.iter().all(|check| check.passed),
                checks,
                findings: summary.findings,
            });
        }
        let row = |job: &JobReport, check: &Verdict| {
            vec![job.target.clone(), check.expectation.clone(), check.figure.clone(), check.passed.to_string()]
        };
        let passed = all.iter().all(|job| job.passed);
        print(&match self.format {
            Format::Text => all.iter().map(JobReport::text).collect::<Vec<_>>().join("\n"),
            Format::Json => report::json(&serde_json::json!({ "passed": passed, "jobs": all })),
            Format::Csv => Table::new(
                &["target", "expectation", "figure", "passed"],
                4,
                all.iter().flat_map(|job| job.checks.iter().map(|check| row(job, check))),
            )
            .csv(),
        })?;
        Ok(ExitCode::from(u8::from(!passed)))
    }
}
