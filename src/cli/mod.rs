//! The command line: a file for each command.

mod capture;
mod check;
mod destinations;
mod engine_args;
mod explain;
mod export;
mod flags;
mod headless;
mod import;
mod init;
mod inspect;
mod job_args;
mod live_args;
mod output;
mod progress;
mod remote;
mod report;
mod run;
mod samples;
mod screen_args;
mod script;
mod serve;
mod signals;
mod sweep;
mod tap;
mod tune;
mod watch;
mod workbench;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::signals::Signals;
use crate::{
    Result,
    operator::{Build, Registry},
    units::plain_text,
};

const EXAMPLES: &str = "\
Examples:
  shelflife                       choose a sample job
  shelflife orders.csv --key customer_id --time time --ttl 30d
  shelflife job.sql --time created
  shelflife tune job.toml --max-wrong 1%
  shelflife run job.toml --format json
  shelflife tap -o shelflife-tap.jar    then, once your job has run with it: shelflife LOG-FOLDER

shelflife runs your SQL on a local Flink, a model of your job, or its state calls. It never changes the job itself.
Exit status: 0 done, 1 a check failed, 2 bad usage or input.";

/// A workbench for tuning state TTL as Apache Flink defines it.
#[derive(Parser)]
#[command(name = "shelflife", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    workbench: workbench::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Run a job without a screen, and print a summary
    Run(run::Arguments),
    /// Choose a TTL for each state, with the budget held at every output
    Tune(tune::Arguments),
    /// Plot size against wrong results for many TTLs, and recommend one
    Sweep(sweep::Arguments),
    /// Show one key's history: writes, reads, expiry, removal and wrong results
    Explain(explain::Arguments),
    /// Test each job's `[[expect]]` entries, and print its findings
    Check(check::Arguments),
    /// Write a TTL design review, as HTML or Markdown
    Report(report::Arguments),
    /// Run a state script, and print each line with its result
    Script(script::Arguments),
    /// Run an engine without a screen, for viewers to attach to
    Serve(serve::Arguments),
    /// Open the workbench on a served engine
    Attach(remote::Attach),
    /// Print a served engine's summary
    Status(remote::Status),
    /// Change a served engine's settings, such as: set dedup/seen ttl=6h
    Set(remote::Set),
    /// End a served engine
    Stop(remote::Socket),
    /// Save a range of a live source to a file
    Capture(capture::Arguments),
    /// Build the jar that logs a real Flink job's state calls, with no change to its code
    Tap(tap::Arguments),
    /// Look into a real Flink savepoint or checkpoint
    Inspect(inspect::Arguments),
    /// Chart a running Flink job's checkpoints and state
    Watch(watch::Arguments),
    /// Print a job's settings as Java, Python, SQL or Flink's configuration
    Export(export::Arguments),
    /// Turn Flink code, SQL or configuration into job settings
    Import(import::Arguments),
    /// Show what is detected in a data file, and write a job file for it
    Init(init::Arguments),
    /// List the sample jobs, or print one
    Samples(samples::Arguments),
    /// Print the job file's JSON Schema
    Schema,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

/// The `shelflife` program, to which a binary of your own can add operator types.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     shelflife::Cli::new().run()
/// }
/// ```
#[derive(Default)]
pub struct Cli {
    registry: Registry,
}

impl Cli {
    /// The program with its built-in operators.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an operator type that job files and `--operator` can name. It replaces any other of that name.
    #[must_use]
    pub fn with_operator(mut self, type_name: &'static str, build: Build) -> Self {
        self.registry.add(type_name, build);
        self
    }

    /// Reads the process's arguments and does what they say.
    pub fn run(self) -> ExitCode {
        let outcome = Signals::enforce().and_then(|()| self.dispatch(Arguments::parse()));
        Signals::caught().map_or(outcome, Ok).unwrap_or_else(|error| {
            let lines: Vec<_> = error.to_string().lines().map(|line| plain_text(line).into_owned()).collect();
            output::eprint_line(&format!("error: {}", lines.join("\n")));
            ExitCode::from(2)
        })
    }

    fn dispatch(self, arguments: Arguments) -> Result<ExitCode> {
        match arguments.command {
            None => arguments.workbench.execute(&self.registry),
            Some(Command::Run(arguments)) => arguments.execute(&self.registry),
            Some(Command::Tune(arguments)) => arguments.execute(&self.registry),
            Some(Command::Sweep(arguments)) => arguments.execute(&self.registry),
            Some(Command::Explain(arguments)) => arguments.execute(&self.registry),
            Some(Command::Check(arguments)) => arguments.execute(&self.registry),
            Some(Command::Report(arguments)) => arguments.execute(&self.registry),
            Some(Command::Script(arguments)) => arguments.execute(),
            Some(Command::Serve(arguments)) => arguments.execute(&self.registry),
            Some(Command::Attach(arguments)) => arguments.execute(),
            Some(Command::Status(arguments)) => arguments.execute(),
            Some(Command::Set(arguments)) => arguments.execute(),
            Some(Command::Stop(socket)) => socket.stop(),
            Some(Command::Capture(arguments)) => arguments.execute(),
            Some(Command::Tap(arguments)) => arguments.execute(),
            Some(Command::Inspect(arguments)) => arguments.execute(),
            Some(Command::Watch(arguments)) => arguments.execute(&self.registry),
            Some(Command::Export(arguments)) => arguments.execute(&self.registry),
            Some(Command::Import(arguments)) => arguments.execute(&self.registry),
            Some(Command::Init(arguments)) => arguments.execute(&self.registry),
            Some(Command::Samples(arguments)) => arguments.execute(),
            Some(Command::Schema) => output::print(&crate::report::json(&crate::job::json_schema(&self.registry)?)),
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "shelflife", &mut script);
                output::print(&String::from_utf8_lossy(&script))
            }
            Some(Command::Man) => {
                let mut page = Vec::new();
                clap_mangen::Man::new(Arguments::command()).render(&mut page).map_err(crate::Error::new)?;
                output::print(&String::from_utf8_lossy(&page))
            }
        }
    }
}
