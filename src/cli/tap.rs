//! `tap`: the jar that logs a real job's state calls.

use std::{path::PathBuf, process::ExitCode};

use super::{output::print, signals::Signals};
use crate::{
    Result,
    java::{FlinkHome, tap_jar},
    report::lines,
    stored::replace_file,
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The jar to write
    #[arg(short, long, value_name = "FILE.jar", default_value = "shelflife-tap.jar")]
    output: PathBuf,
    /// The folder that holds your Flink's lib/ [default: FLINK_HOME, or else an installed PyFlink]
    #[arg(long, value_name = "FOLDER")]
    flink_home: Option<PathBuf>,
}

const STEPS: &str = "
1. Copy it into lib/ on the JobManager, each TaskManager and the client, and restart them.
2. Add this to the job's configuration:

state.backend.type: shelflife.Tap
shelflife.tap.backend: hashmap    # what state.backend.type was, such as rocksdb
shelflife.tap.dir: file:///tmp/shelflife-log    # any path that Flink can write; one for each job

3. Let the job run, and open the log:

shelflife /tmp/shelflife-log

It logs the state calls of 1% of the keys (shelflife.tap.sample), with each key as a salted hash and no values.
Whoever has the log can test a guess at a key, unless you set shelflife.tap.secret.
";

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        Signals::catch()?;
        let flink = FlinkHome::find(self.flink_home.as_deref())?;
        let jar = tap_jar(&flink)?;
        replace_file(&self.output, |file| file.write_all(&jar))?;
        print(&(lines([format!("Wrote {}, for Flink {}.", self.output.display(), flink.version)]) + STEPS))
    }
}
