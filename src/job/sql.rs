//! A job that is SQL: Flink runs it, and the engine replays each operator's state calls and counts each sink's results.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Job, Target,
    call_log::{replayed_operators, set_release},
    file::JobFile,
    options::{is_option, set_option},
    sql_tables::open_tables,
    states::tie_ttls,
    target::Origin,
};
use crate::{
    Error, Result,
    model::{BackendTuning, LogClock, StateTuning, Tuning},
    operator::{OperatorPlan, Streams},
    settings::{Place, read_text},
    source::{Source, cannot_open},
    sql::{Planner, SQL_TTL, Script, SqlJob},
};

pub(super) const ONLY_TTL: &str = "in SQL only a state's TTL can be set. Flink fixes the rest: OnCreateAndWrite, \
    NeverReturnExpired and the default cleanup";

/// Plans the SQL that the job file names, if it names any, and opens its tables.
pub(super) fn open(file: &JobFile, target: &Target, warnings: &mut Vec<String>) -> Result<Option<Arc<SqlJob>>> {
    let settings = &file.input.sql;
    let Some(written) = settings.sql.text() else {
        let why = "it is for a SQL job";
        return settings
            .jars
            .refuse(why)
            .and(settings.variables.refuse(why))
            .and(settings.tables.refuse(why))
            .map(|()| None);
    };
    let why = "Flink runs a SQL job once, from empty state and under one set of TTLs";
    file.input.call_log.refuse("a job is SQL or a call log, not both")?;
    file.input.backfill.refuse(why).and(file.run.snapshot.refuse(why)).and(file.run.schedule.refuse(why))?;
    let path = settings.path(target.folder());
    let (place, text) = match &path {
        Some(path) => {
            let text = read_text(path).map_err(|error| settings.sql.error(cannot_open(path, &error)))?;
            (Place::named(&path.display().to_string()), text)
        }
        // TOML drops the line break after the quotes that open a text of several lines.
        None => (settings.sql.place().below(usize::from(written.contains('\n'))), written.into()),
    };
    let folder = path.as_ref().and_then(|path| path.parent()).unwrap_or(target.folder());
    let variables = settings.variables.entries().iter().map(|(name, value)| (name.clone(), value.or(String::new())));
    let script = Script::parse(place, folder, &text, variables.collect::<BTreeMap<_, _>>())?;
    let mut java = target.java.clone();
    for name in settings.jars.names() {
        let jar = target.folder().join(name);
        java.jars.push(jar.canonicalize().map_err(|error| settings.jars.error(cannot_open(&jar, &error)))?);
    }
    let sample = if let Origin::Sample(name, _) = target.origin { Some(name) } else { None };
    let has_own_input = target.source_flags.is_empty() && target.table_flags.is_empty();
    let mut job = SqlJob::plan(Planner::new(script, java, sample.filter(|_| has_own_input)))?;
    warnings.extend(job.warnings());
    let sources = open_tables(&job, settings, folder, target, warnings)?;
    job.set_sources(sources);
    Ok(Some(Arc::new(job)))
}

/// Sets the backend as the script's `SET`s have it. Returns a warning for each that cannot be followed.
pub(super) fn deploy_like(sql: &SqlJob, backend: &mut BackendTuning) -> Vec<String> {
    let mut warnings = Vec::from_iter(set_release(sql.flink(), backend));
    for (name, text) in sql.planner.script.options.iter().filter(|(name, _)| is_option(name) && *name != SQL_TTL) {
        let error = set_option(backend, name, text).err();
        warnings.extend(error.map(|_| format!("the job's option {name} = {text} is not modelled")));
    }
    warnings
}

pub(super) fn sources(sql: &SqlJob, streams: &mut Streams) -> Vec<Source> {
    let open = |name: &String| {
        let (source, schema) = Source::of_flink(name);
        streams.add_source(&source.name, schema, &[]);
        source
    };
    sql.names.iter().map(open).collect()
}

/// Those that keep state, each with the position of its table in the job file.
pub(super) fn operators(sql: &SqlJob, file: &JobFile, streams: &mut Streams) -> Result<Vec<(usize, OperatorPlan)>> {
    for table in file.operator.items() {
        table.known.common.lookback.refuse("SQL's results are judged at its sinks")?;
    }
    let mut operators = replayed_operators(&sql.operators(), LogClock::Processing, "the plan", file, streams)?;
    let declared = operators.iter_mut().flat_map(|(_, operator)| &mut operator.declared.states);
    for (declared, state) in declared.zip(&sql.states) {
        (declared.takes_ttl, declared.sql) = (state.setting.is_some(), Some(state.clone()));
    }
    Ok(operators)
}

pub(super) fn add_sinks(sql: &SqlJob, operators: &mut Vec<OperatorPlan>, streams: &mut Streams) {
    for table in sql.sinks() {
        let (index, columns) = (operators.len(), table.physical().map(|column| column.name.clone()).collect());
        operators.push(OperatorPlan::sink(&sql.names[index], columns, index, sql.states.len(), streams));
    }
}

impl Job {
    /// After an edit of a SQL job: gives each state that shares a TTL with a changed one its new TTL too.
    pub fn tie_ttls(&self, old: &Tuning, new: &mut Tuning) {
        tie_ttls(&self.states, &old.states, &mut new.states);
    }

    /// Fails if a SQL job's state has a setting that SQL cannot give it.
    pub(super) fn check_sql_tuning(&self, tuning: &Tuning) -> Result<()> {
        let is_plain = |state: &StateTuning| *state == StateTuning { ttl: state.ttl, ..StateTuning::default() };
        if self.sql.is_none() || tuning.states.iter().all(is_plain) { Ok(()) } else { Err(Error::new(ONLY_TTL)) }
    }

    /// Fails for SQL whose tables have no rows, as nothing can be measured of it.
    pub fn require_rows(&self) -> Result<()> {
        let has_none = self.sql.as_ref().is_some_and(|sql| sql.sources.is_empty());
        self.warnings
            .iter()
            .rfind(|warning| has_none && warning.contains("--generate"))
            .map_or(Ok(()), |why| Err(Error::new(why)))
    }
}
