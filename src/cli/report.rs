//! `report`: a TTL design review, as HTML or Markdown.

use std::{env, path::PathBuf, process::ExitCode, sync::Arc};

use super::{
    destinations::check_destinations,
    headless::HeadlessJob,
    job_args::JobArgs,
    output::{eprint_line, warn},
    sweep::SweepArgs,
};
use crate::{
    Error, Result, analysis,
    engine::Run,
    job::Job,
    model::{Budget, Goal, SweepRequest, Tuning},
    operator::Registry,
    report::{
        Outcome, Review,
        document::{self, Block},
        text,
    },
    stored::replace_file,
    units::Share,
};

#[derive(clap::Args)]
#[command(
    after_help = "The proposal is that of `tune`, by default for --max-wrong 1%. --ttls or --state adds a sweep.\n\
    Flags that change a job file's settings are reviewed as a change, before and after."
)]
pub(super) struct Arguments {
    /// A job file, a SQL file, a sample job's name, a data file, a call log, a saved run, kafka://HOST:PORT/TOPIC, or - for standard input
    target: String,
    /// The file to write, ending in .html or .md
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    sweep: SweepArgs,
    #[command(flatten)]
    job: JobArgs,
}

fn outcome(run: &mut Run, tuning: &Tuning) -> Outcome {
    let frame = run.frame();
    let damage = frame.damage.iter().map(|damage| (**damage).clone()).collect();
    Outcome { tuning: tuning.clone(), summary: analysis::summarize(run), history: frame.history, damage }
}

/// As it was typed, but for what may be a secret: a variable's value, and an address's user and options.
fn command(arguments: impl Iterator<Item = String>) -> String {
    let mut is_variable = false;
    let shown = arguments.map(|word| {
        let follows_flag = std::mem::replace(&mut is_variable, word == "--var");
        let (flag, rest) = word.strip_prefix("--var=").map_or(("", &*word), |rest| ("--var=", rest));
        let word = match (rest.split_once('='), word.split_once("://")) {
            (Some((name, _)), _) if follows_flag || !flag.is_empty() => format!("{flag}{name}=..."),
            (_, Some((scheme, address))) => {
                let place = address.rsplit('@').next().unwrap_or_default();
                format!("{scheme}://{}", place.split('?').next().unwrap_or_default())
            }
            _ => word.clone(),
        };
        shlex::try_quote(&word).unwrap_or_default().into_owned()
    });
    ["shelflife".to_owned()].into_iter().chain(shown).collect::<Vec<_>>().join(" ")
}

/// The page, and the warnings of the job's run.
fn review(
    headless: &HeadlessJob,
    goal: Goal,
    request: Option<&SweepRequest>,
    render: fn(&[Block]) -> String,
) -> Result<(String, Vec<String>)> {
    let job = &*headless.job;
    let (mut run, verdicts) = headless.run_checks()?;
    let current = outcome(&mut run, &job.tuning);
    drop(run);
    let can_tune = headless.has_twin() && job.states.iter().any(|state| state.ttl_matters());
    let advice = can_tune.then(|| headless.tune(goal)).transpose()?;
    let sweep = request.filter(|_| can_tune).map(|request| headless.sweep(request)).transpose()?;
    let run_under = |tuning: Tuning| headless.run_to_end(&tuning).map(|mut run| outcome(&mut run, &tuning));
    let differs = |tuning: &Tuning| *tuning != job.tuning;
    let proposed =
        advice.as_ref().map(|advice| advice.applied_to(&job.tuning)).filter(differs).map(run_under).transpose()?;
    let of_file = Some(job.file_tuning.clone()).filter(|tuning| !job.target.is_data() && differs(tuning));
    let of_file = of_file.map(run_under).transpose()?;
    let review = Review {
        job,
        outcome: &current,
        of_file: of_file.as_ref(),
        advice: advice.as_ref(),
        proposed: proposed.as_ref(),
        sweep: sweep.as_ref(),
        verdicts: &verdicts,
        command: command(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned())),
    };
    Ok((render(&review.blocks()), text::warnings(&current.summary)))
}

impl Arguments {
    pub fn execute(self, registry: &Registry) -> Result<ExitCode> {
        let render =
            match self.output.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
                Some("html" | "htm") => document::html,
                Some("md" | "markdown") => document::markdown,
                _ => return Err(Error::at("--output", "a report's name ends in .html or .md")),
            };
        let job = Arc::new(Job::load(&self.job.target(&self.target, registry)?)?);
        check_destinations(&[("--output", Some(&self.output))], &job, self.job.from_savepoint.as_deref())?;
        let SweepRequest { mut ttls, states, max_wrong, max_size } = self.sweep.request(&job)?;
        let goal = Goal { max_wrong: max_wrong.or(max_size.is_none().then_some(Budget::Share(Share(0.01)))), max_size };
        let asks_for_sweep = !ttls.is_empty() || !states.is_empty();
        if !ttls.is_empty() {
            ttls.extend(job.tuning.states.iter().filter_map(|state| state.ttl_in_effect()));
        }
        // With no budget, a sweep gives no second answer.
        let request = asks_for_sweep.then_some(SweepRequest { ttls, states, max_wrong: None, max_size: None });
        let mut headless = HeadlessJob::open(job, self.job.run_options()?)?;
        let (page, warnings) = headless.thinning(|headless| review(headless, goal, request.as_ref(), render))?;
        replace_file(&self.output, |file| file.write_all(page.as_bytes()))?;
        warn(warnings);
        eprint_line(&format!("Wrote {}", self.output.display()));
        Ok(ExitCode::SUCCESS)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_command_is_quoted_and_holds_no_secret() {
        let words = [
            "report",
            "my job.sql",
            "--var",
            "PASS=hunter2",
            "--var=KEY=hunter2",
            "kafka://me:hunter2@host:9092/t?a=hunter2",
        ];
        assert_eq!(
            super::command(words.into_iter().map(String::from)),
            "shelflife report 'my job.sql' --var 'PASS=...' '--var=KEY=...' kafka://host:9092/t"
        );
    }
}
