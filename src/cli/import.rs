//! `import`: job settings from Flink code, SQL or configuration.

use std::{io::IsTerminal, path::PathBuf, process::ExitCode};

use super::output::{eprint_line, print, warn};
use crate::{
    Error, Result, flink::import::Import, job::Target, operator::Registry, settings::read_text, source::cannot_open,
    sql::JavaOptions, units::plain_text,
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Java, Scala, Python, SQL, a compiled plan or Flink's YAML, or - for standard input
    file: PathBuf,
    /// Print this job file with the settings in it, and not the settings alone
    #[arg(long, value_name = "JOB_FILE")]
    into: Option<String>,
    /// The folder that holds your Flink's lib/, whose planner is asked about SQL [default: FLINK_HOME, or else an installed PyFlink]
    #[arg(long, value_name = "FOLDER")]
    flink_home: Option<PathBuf>,
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let path = if self.file.as_os_str() == "-" { "/dev/stdin".as_ref() } else { self.file.as_path() };
        let source = read_text(path).map_err(|error| Error::new(cannot_open(path, &error)))?;
        let mut java = JavaOptions::default();
        java.flink_home.clone_from(&self.flink_home);
        let mut import = Import::read(&self.file, &source, &java)?;
        let text = match &self.into {
            Some(name) => {
                let mut target = Target::named(name)?;
                target.registry = registry.clone();
                import.merged_into(target)?
            }
            None => import.fragment(),
        };
        let status = print(&text)?;
        // A fragment ends with the same list, which a terminal need not show twice.
        if self.into.is_some() || !std::io::stdout().is_terminal() {
            warn(import.notes());
        }
        if let Some(line) = import.passed_over().filter(|_| self.into.is_some()) {
            eprint_line(&plain_text(&line));
        }
        Ok(status)
    }
}
