//! Job settings from what people have: code, SQL, a compiled plan, or Flink's configuration.
//!
//! A reader reports what it finds through [`Import::set`] and [`Import::option`]. A value that it cannot work out goes
//! to [`Import::unresolved`] or [`Import::unresolved_option`], and whatever else it leaves out to [`Import::note`].

mod code;
mod config;
mod duration;
mod fragment;
mod matching;
mod memory;
mod merge;
mod merge_sql;
mod options;
mod plan;
mod planner;
mod sql;
mod taken;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    path::Path,
};

use taken::{SqlOperator, SqlTtl, Subject, TakenOption, TakenState};

use crate::{
    Error, Result,
    job::Tunable,
    limits,
    model::{StateTuning, Tuning},
    sql::JavaOptions,
    state::FlinkVersion,
};

const MOST_NOTES: usize = 1_000;

#[derive(Default)]
pub(crate) struct Import {
    label: String,
    /// `table.exec.state.ttl`, as it was last set.
    job_wide: Option<SqlTtl>,
    /// The values that it had for the SQL statements that keep state.
    statement_ttls: Vec<Option<SqlTtl>>,
    /// Whether SQL that could not be read may set a TTL.
    has_unread_ttl: bool,
    session: sql::Session,
    operators: Vec<SqlOperator>,
    states: Vec<TakenState>,
    options: Vec<TakenOption>,
    /// The options that change which operators a SQL statement has.
    planning: BTreeMap<String, String>,
    release: Option<FlinkVersion>,
    /// The names of the options that change no figure here. Their values may be secret, and are never kept.
    other_options: BTreeSet<String>,
    /// Whether the input is a cluster's configuration, which is where a backend is usually named.
    is_configuration: bool,
    /// Each with its line.
    notes: Vec<(usize, String)>,
}

/// Whether a line starts as a SQL statement does.
fn is_sql(source: &str) -> bool {
    let mut first_words = source.lines().filter_map(|line| line.split_whitespace().next());
    first_words.any(|word| ["SET", "SELECT", "CREATE", "INSERT"].iter().any(|start| start.eq_ignore_ascii_case(word)))
}

impl Import {
    /// `java` leads to a Flink whose planner is asked about SQL, if there is one.
    pub fn read(path: &Path, source: &str, java: &JavaOptions) -> Result<Self> {
        let mut import = Self { label: path.display().to_string(), ..Self::default() };
        let (extension, lower) =
            (path.extension().unwrap_or_default().to_string_lossy().to_lowercase(), source.to_lowercase());
        let failed = |error: &dyn Display| Error::at(path.display(), error);
        let is_script = extension == "sql";
        match extension.as_str() {
            _ if let Some(language) = code::language_of(&extension) => {
                import.code(source, language).map_err(|error| failed(&error))?
            }
            "sql" => import.sql_script(source),
            _ if source.trim_start().starts_with('{') && lower.contains("\"nodes\"") => {
                import.plan(source).map_err(|error| failed(&error))?
            }
            "yaml" | "yml" => import.configuration(source).map_err(|error| failed(&error))?,
            _ if let Some((code, language)) = code::code_in(source) => {
                import.code(&code, language).map_err(|error| failed(&error))?
            }
            _ if is_sql(source) => import.sql_script(source),
            _ => import.configuration(source).map_err(|error| failed(&error))?,
        }
        import.settle_sql();
        if is_script {
            import.ask_planner(path, source, java);
        }
        import.settle_options();
        if import.is_empty() {
            return Err(failed(
                &"it holds no StateTtlConfig, STATE_TTL hint, compiled plan's state, or option about state",
            ));
        }
        Ok(import)
    }

    fn is_empty(&self) -> bool {
        let has_settings = self.job_wide.is_some() || self.release.is_some() || !self.options.is_empty();
        !has_settings && self.states.is_empty() && self.operators.is_empty() && self.notes.is_empty()
    }

    /// What was seen and not taken, or not as it is written: in the order of the lines, and then of the whole file.
    pub fn notes(&self) -> Vec<String> {
        let mut notes: Vec<&(usize, String)> = self.notes.iter().collect();
        notes.sort_by_key(|(line, _)| (*line == 0, *line));
        let placed = |(line, text): &(usize, String)| match line {
            0 => format!("{}: {text}", self.label),
            _ => format!("{}:{line}: {text}", self.label),
        };
        notes.into_iter().map(placed).collect()
    }

    /// A line that names the options that were passed over, if there are any.
    pub fn passed_over(&self) -> Option<String> {
        let names: Vec<&str> = self.other_options.iter().map(String::as_str).collect();
        (!names.is_empty()).then(|| format!("{}: options that are not modelled: {}", self.label, names.join(", ")))
    }

    /// Adds to the list that ends the import. Line 0 is the whole file.
    fn note(&mut self, line: usize, text: impl Display) {
        let note = (line, text.to_string());
        if self.notes.len() == MOST_NOTES {
            self.notes.push((0, format!("there is more, but this list ends at {MOST_NOTES}")));
        } else if self.notes.len() < MOST_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Gives it a uid that no other has.
    fn add_operator(&mut self, mut operator: SqlOperator) {
        if self.operators.len() == limits::STATES {
            return self.note(0, format!("only the first {} operators are taken", limits::STATES));
        }
        let stem = operator.uid.clone();
        for number in 2.. {
            if self.operators.iter().all(|other| other.uid != operator.uid) {
                break;
            }
            operator.uid = format!("{stem}-{number}");
        }
        self.operators.push(operator);
    }

    /// A state's TTL is a gap until it is set.
    fn state(&mut self, subject: &Subject) -> Option<&mut TakenState> {
        if let Some(place) = self.states.iter().position(|state| state.subject == *subject) {
            return self.states.get_mut(place);
        }
        if self.states.len() == limits::STATES {
            self.note(0, format!("only the first {} states are taken", limits::STATES));
            return None;
        }
        let gaps = vec!["ttl".into()];
        self.states.push(TakenState { subject: subject.clone(), tuning: StateTuning::default(), gaps });
        self.states.last_mut()
    }

    /// Takes one of a state's settings, by its name in a job file. A value that is not valid leaves a gap.
    fn set(&mut self, line: usize, subject: &Subject, name: &str, text: &str) {
        let Some(state) = self.state(subject) else { return };
        let mut tuning = Tuning { states: vec![state.tuning], ..Tuning::default() };
        match Tunable::named(Some(0), name).map_or(Ok(()), |tunable| tunable.set(&mut tuning, text)) {
            Ok(()) => {
                state.tuning = tuning.states[0];
                state.gaps.retain(|gap| gap != name);
            }
            Err(error) => self.unresolved(line, subject, name, format!("{name}: {error}")),
        }
    }

    /// Leaves a gap for one of a state's settings, such as `ttl`, and notes why.
    fn unresolved(&mut self, line: usize, subject: &Subject, name: &str, why: impl Display) {
        if let Some(state) = self.state(subject).filter(|state| state.gaps.iter().all(|gap| gap != name)) {
            state.gaps.push(name.into());
        }
        self.note(line, why);
    }
}
