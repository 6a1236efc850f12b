//! Flink's options, wherever they are set: in a configuration, in SQL or in code.

use std::fmt::Display;

use super::{
    Import, MOST_NOTES,
    duration::is_refused,
    memory::{self, MANAGED_SIZE},
    sql::PLANNING,
    taken::{SqlTtl, TakenOption},
};
use crate::units::with_unit;
use crate::{
    job::{SQL_TTL, is_option, is_predefined, set_option, unknown_option},
    limits,
    model::BackendTuning,
    units::{Size, Span},
};

pub(super) const BACKEND: &str = "state.backend.type";
pub(super) const ROCKSDB: &str = "state.backend.rocksdb.";
pub(super) const PARALLELISM: &str = "parallelism.default";
pub(super) const SLOTS: &str = "taskmanager.numberOfTaskSlots";
const CHECKPOINTS: &str = "execution.checkpointing.interval";
const SQL_PARALLELISM: &str = "table.exec.resource.default-parallelism";

/// The options that a job file has at its top, with their names there.
pub(super) const TOP_LEVEL: [(&str, &str); 2] =
    [(PARALLELISM, "parallelism"), ("pipeline.max-parallelism", "max_parallelism")];

/// Each option that gives way to another if both are set, in whichever order.
const OVERRIDDEN_BY: [(&str, &str); 4] = [
    ("state.backend", BACKEND),
    ("state.backend.incremental", "execution.checkpointing.incremental"),
    ("state.checkpoints.num-retained", "execution.checkpointing.num-retained"),
    (PARALLELISM, SQL_PARALLELISM),
];

/// An unknown option that starts with one of these is likely to be misspelt.
const ABOUT_STATE: [&str; 4] = [ROCKSDB, "state.ttl", "sql.state", "table.exec.state"];

fn is_backend(name: &str) -> bool {
    [BACKEND, "state.backend"].contains(&name)
}

fn is_duration(name: &str) -> bool {
    ["ttl", "interval", "-time"].iter().any(|end| name.ends_with(end))
}

fn is_parallelism(name: &str) -> bool {
    name == SQL_PARALLELISM || TOP_LEVEL.iter().any(|(option, _)| *option == name)
}

/// A backend's short name, for its factory's class or for a name from before Flink 1.13.
fn backend_name(text: &str) -> &str {
    match text.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        "filesystem" | "jobmanager" | "hashmapstatebackendfactory" | "fsstatebackendfactory" => "hashmap",
        "embeddedrocksdbstatebackendfactory" | "rocksdbstatebackendfactory" => "rocksdb",
        _ => text,
    }
}

/// Whether a value may be quoted in a message. One that has run into the next option could hold a secret.
pub(super) fn is_quotable(text: &str) -> bool {
    text.len() <= 60 && !text.contains([':', '=', '\n'])
}

/// Whether this has the shape of an option's name, and so is no stray part of a value.
fn is_option_name(name: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let has_group = name.split_once('.').is_some_and(|(group, _)| !group.contains(char::is_uppercase));
    has_group && name.len() <= 120 && name.split('.').all(is_part)
}

/// What an option means here.
enum Verdict {
    Taken,
    /// With the reason.
    WithoutEffect(String),
    Invalid(String),
    Unknown,
}

fn judge(name: &str, text: &str) -> Verdict {
    let checked = if name == SQL_TTL {
        text.parse::<Span>().map(drop)
    } else if is_parallelism(name) {
        let count = text.parse::<u16>().ok().filter(|count| *count > 0);
        count.map(drop).ok_or_else(|| format!("\"{text}\" is not a number from 1 to 32768"))
    } else if let Some(checked) = memory::check(name, text) {
        checked
    } else if !is_option(name) {
        return Verdict::Unknown;
    } else {
        return match set_option(&mut BackendTuning::default(), name, text) {
            Ok(None) => Verdict::Taken,
            Ok(Some(warning)) => Verdict::WithoutEffect(warning),
            Err(error) => Verdict::Invalid(error),
        };
    };
    checked.map_or_else(|error| Verdict::Invalid(format!("{name}: {error}")), |()| Verdict::Taken)
}

fn has_wrong_case(name: &str) -> bool {
    let spelling = if name.eq_ignore_ascii_case(SLOTS) { SLOTS.into() } else { name.to_lowercase() };
    name != spelling && !matches!(judge(&spelling, ""), Verdict::Unknown)
}

impl Import {
    /// Takes an option whose value is as the user wrote it for Flink, which is stricter about durations.
    pub(super) fn written_option(&mut self, line: usize, name: &str, text: &str) {
        let is_taken = matches!(judge(name, text), Verdict::Taken);
        if is_duration(name) && is_taken && is_refused(text) {
            self.note(line, format!("Flink refuses this {name}, which is taken as meant: write one whole number and one unit, such as 90 min"));
        }
        self.option(line, name, text);
    }

    /// SQL's `RESET`, of one option or of all.
    pub(super) fn reset(&mut self, name: Option<&str>) {
        let is_reset = |option: &str| name.is_none_or(|name| name == option);
        self.job_wide = self.job_wide.filter(|_| !is_reset(SQL_TTL));
        let removed: Vec<TakenOption> = self.options.extract_if(.., |option| is_reset(&option.name)).collect();
        for option in removed {
            self.note(option.line, format!("{} is left out: it is reset before the last statement", option.name));
        }
        self.planning.retain(|option, _| !is_reset(option));
    }

    /// The version of Flink that the input is for.
    pub(super) fn release(&mut self, line: usize, text: &str) {
        match text.parse() {
            Ok(release) => self.release = Some(release),
            Err(error) if is_quotable(text) => self.note(line, error),
            Err(_) => self.note(line, "this version of Flink cannot be read"),
        }
    }

    /// Takes one of Flink's options. A value that is not valid leaves a gap.
    pub(super) fn option(&mut self, line: usize, name: &str, text: &str) {
        if name == "state.ttl" {
            self.note(line, format!("Flink has no option state.ttl. It is taken as meant; the form that works, for SQL only, is {SQL_TTL}"));
            return self.option(line, SQL_TTL, text);
        }
        if PLANNING.contains(&name) {
            self.planning.insert(name.into(), text.trim().into());
        }
        if name == MANAGED_SIZE && text.parse() == Ok(Size(0)) {
            return self.note(line, "the task manager has no managed memory, which only RocksDB would need");
        }
        if has_wrong_case(name) {
            return self.note(line, format!("Flink ignores {name}: in an option's name, letter case matters"));
        }
        let text = match text.trim() {
            // Flink has no checkpoints at an interval of 0.
            text if name == CHECKPOINTS && with_unit(text).parse() == Ok(Span::ZERO) => "off".into(),
            "-1" if is_parallelism(name) => return self.options.retain(|option| option.name != name),
            text if is_backend(name) => backend_name(text).to_owned(),
            text if is_duration(name) => with_unit(text),
            text => text.to_owned(),
        };
        match judge(name, &text) {
            Verdict::Taken if name == SQL_TTL => self.job_wide = text.parse().ok().map(SqlTtl::of),
            Verdict::Taken => self.keep_option(line, name, Some(text)),
            Verdict::WithoutEffect(why) if name.ends_with("filter.enabled") && text.eq_ignore_ascii_case("false") => {
                self.note(line, format!("{why}. The form that turns it off is disableCleanupInBackground()"));
            }
            Verdict::WithoutEffect(why) => self.note(line, why),
            Verdict::Invalid(_) if text.contains("${") || text.contains("{{") => {
                self.unresolved_option(line, name, format!("the value of {name} is filled in from outside this file"));
            }
            Verdict::Invalid(error) if is_quotable(&text) => self.unresolved_option(line, name, error),
            Verdict::Invalid(_) => self.unresolved_option(line, name, format!("the value of {name} cannot be read")),
            Verdict::Unknown if !is_option_name(name) => {}
            Verdict::Unknown
                if self.notes.len() < MOST_NOTES && ABOUT_STATE.iter().any(|start| name.starts_with(start)) =>
            {
                self.note(line, unknown_option(name));
            }
            Verdict::Unknown => drop(self.other_options.insert(name.into())),
        }
    }

    /// Leaves a gap for an option, and notes why. `table.exec.state.ttl` is the job-wide TTL.
    /// An option that is not modelled is only listed.
    pub(super) fn unresolved_option(&mut self, line: usize, name: &str, why: impl Display) {
        match judge(name, "") {
            _ if name == SQL_TTL => self.job_wide = Some(SqlTtl::Unresolved),
            Verdict::Taken | Verdict::Invalid(_) => self.keep_option(line, name, None),
            Verdict::WithoutEffect(_) | Verdict::Unknown => return self.option(line, name, ""),
        }
        self.note(line, why);
    }

    fn keep_option(&mut self, line: usize, name: &str, text: Option<String>) {
        if let Some(earlier) = self.remove_option(name).filter(|earlier| earlier.text != text) {
            self.note(earlier.line, format!("this value of {name} gives way to the one in line {line}"));
        }
        self.options.push(TakenOption { line, name: name.into(), text });
    }

    fn remove_option(&mut self, name: &str) -> Option<TakenOption> {
        let place = self.options.iter().position(|option| option.name == name)?;
        Some(self.options.remove(place))
    }

    pub(super) fn taken_option(&self, name: &str) -> Option<&TakenOption> {
        self.options.iter().find(|option| option.name == name)
    }

    pub(super) fn names_backend(&self) -> bool {
        self.options.iter().any(|option| is_backend(&option.name))
    }

    pub(super) fn has_rocksdb_options(&self) -> bool {
        self.options.iter().any(|option| option.name.starts_with(ROCKSDB) || option.name.ends_with(".incremental"))
    }

    /// Works out what depends on several options, once all are read.
    pub(super) fn settle_options(&mut self) {
        for (weaker, stronger) in OVERRIDDEN_BY {
            let Some(text) = self.taken_option(stronger).map(|option| option.text.clone()) else { continue };
            if let Some(option) = self.remove_option(weaker).filter(|option| option.text != text) {
                self.note(option.line, format!("{weaker} gives way to {stronger}"));
            }
        }
        if let Some(option) = self.remove_option(SQL_PARALLELISM) {
            self.options.push(TakenOption { name: PARALLELISM.into(), ..option });
        }
        if let Some(TakenOption { line, text: Some(text), .. }) = self.taken_option(PARALLELISM)
            && text.parse().is_ok_and(|count: usize| count > limits::SUBTASKS)
        {
            self.note(*line, format!("a run here has at most {} subtasks, so lower the parallelism", limits::SUBTASKS));
        }
        self.settle_memory();
        self.options.sort_by_key(|option| !is_predefined(&option.name));
    }

    /// Puts the managed memory in place of the options that Flink derives it from.
    fn settle_memory(&mut self) {
        let given: Vec<TakenOption> = self.options.extract_if(.., |option| memory::is_input(&option.name)).collect();
        let Some(first) = given.first().filter(|_| self.taken_option(MANAGED_SIZE).is_none()) else {
            return self.other_options.extend(given.into_iter().map(|option| option.name));
        };
        match memory::managed(&given) {
            Ok(size) => self.option(first.line, MANAGED_SIZE, &size.setting()),
            Err(memory::Unknown::NoTotal(why)) => self.note(first.line, why),
            Err(memory::Unknown::Gap(why)) => self.unresolved_option(first.line, MANAGED_SIZE, why),
        }
    }
}
