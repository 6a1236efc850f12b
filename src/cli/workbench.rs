use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use super::{job_args::JobArgs, output::tell};
use crate::{
    Error, Result,
    job::Job,
    lab::{Lab, Playback},
    model::Pace,
    operator::Registry,
    tui::{self, Theme},
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// A job file, a sample job's name, a data file, or - for standard input
    target: Option<String>,
    /// Virtual time for each second, such as 2h, or max [default: the whole input in a minute]
    #[arg(long, value_name = "DURATION|max", help_heading = "Workbench")]
    speed: Option<Pace>,
    /// Start paused
    #[arg(long, help_heading = "Workbench")]
    paused: bool,
    /// dark, light, high-contrast, colour-blind, monochrome, or a theme file [default: dark]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Workbench")]
    theme: Option<String>,
    /// Draw with ASCII characters only
    #[arg(long, help_heading = "Workbench")]
    ascii: bool,
    #[command(flatten)]
    job: JobArgs,
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let load = |name: &str| {
            if name == "-" && io::stdout().is_terminal() {
                tell("Reading standard input to its end…");
            }
            Job::load(&self.job.target(name, registry)?)
        };
        let job = self.target.as_deref().map(load).transpose()?;
        let (mut theme, options) = (Theme::choose(self.theme.as_deref())?, self.job.run_options()?);
        theme.is_ascii = self.ascii;
        if !io::stdout().is_terminal() {
            let target = self.target.as_deref().unwrap_or("TARGET");
            return Err(Error::new(format!(
                "the workbench needs a terminal, and standard output is none. For a summary without a screen, use: shelflife run {target}"
            )));
        }
        let playback = Playback { is_paused: self.paused, pace: self.speed };
        let start = |job: Job| Lab::start(job, options.clone(), playback.clone());
        tui::open(theme, job.map(start).transpose()?, |sample| start(load(sample)?))
    }
}
