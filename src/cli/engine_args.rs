//! The flags that the workbench and `serve` share.

use std::path::PathBuf;

use super::{job_args::JobArgs, signals::Signals};
use crate::{
    Result,
    job::{Job, Target},
    link::Metrics,
    model::Pace,
    operator::Registry,
    service::{self, PlaybackOptions, RunSetup, Service, StateFolder},
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct EngineArgs {
    /// Virtual time for each second, such as 2h, or max [default: in the workbench, the whole input in a minute]
    #[arg(long, value_name = "DURATION|max", help_heading = "Engine")]
    pub speed: Option<Pace>,
    /// Start paused
    #[arg(long, help_heading = "Engine")]
    paused: bool,
    /// Keep checkpoints in this folder, and resume from the last
    #[arg(long, value_name = "FOLDER", help_heading = "Engine")]
    state_dir: Option<PathBuf>,
    /// Serve Prometheus metrics. A port alone is on loopback
    #[arg(long, value_name = "[HOST:]PORT", help_heading = "Engine")]
    metrics: Option<String>,
    #[command(flatten)]
    pub job: JobArgs,
}

impl EngineArgs {
    pub fn target(&self, name: &str, registry: &Registry) -> Result<Target> {
        let mut target = self.job.target(name, registry)?;
        target.live_sources.follows = true;
        Ok(target)
    }

    pub fn setup(&self, target: Target, shows_captions: bool) -> Result<RunSetup> {
        // Both may take a while, so they are read once the screen is up.
        let job = (!target.is_live()? && !target.is_sql()).then(|| Job::load(&target)).transpose()?;
        let playback = PlaybackOptions { is_paused: self.paused, pace: self.speed, shows_captions };
        Ok(RunSetup {
            job,
            target,
            options: self.job.run_options()?,
            playback,
            folder: self.state_dir.as_deref().map(StateFolder::open).transpose()?,
        })
    }

    pub fn metrics(&self) -> Result<Option<Metrics>> {
        self.metrics.as_deref().map(Metrics::bind).transpose()
    }
}

pub(super) fn start(setup: RunSetup, metrics: Option<&Metrics>) -> Result<Service> {
    if setup.folder.is_some() {
        Signals::allow_last_checkpoint();
    }
    let service = service::start_run(setup)?;
    if let Some(metrics) = metrics {
        metrics.serve(&service.client);
    }
    Ok(service)
}
