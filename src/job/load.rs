//! From a job file's settings to a job that can run: opens the sources, builds the operators, and resolves names.

use super::{
    Assignment, Job, Target, call_log,
    file::{JobFile, RunSettings},
    graph::{add_normalizations, build_operators, split_key_warnings},
    is_predefined,
    source_table::SourceTable,
    sql,
    states::{assign, resolve_state, resolve_states, tie_ttls},
};
use crate::{
    Result, limits,
    model::{BackendTuning, StateTuning, Tuning},
    operator::{OperatorPlan, Streams},
    sampling::Projection,
    source::Source,
    state::backend::RocksOptions,
};

fn open_sources(file: &JobFile, target: &Target, streams: &mut Streams) -> Result<Vec<Source>> {
    let column_hints: Vec<String> = file.operator.items().iter().flat_map(|operator| operator.column_hints()).collect();
    let mut sources: Vec<Source> = Vec::new();
    for (index, SourceTable { settings, normalize }) in file.input.source.items().iter().enumerate() {
        let (source, schema) = Source::open(settings, index, &target.source_context(index, column_hints.clone()))?;
        if sources.iter().any(|other| other.name == source.name) {
            return Err(settings.common.name.error(format!("two sources are called \"{}\"; rename one", source.name)));
        }
        if source.primary_key().is_empty() {
            normalize.refuse("it goes with changelog = \"upsert\"")?;
        }
        streams.add_source(&source.name, schema, source.primary_key());
        sources.push(source);
    }
    if sources.iter().all(|source| source.is_preloaded) {
        return Err(file.input.source.error(
            "the job needs a source that is not preloaded; add one such as\n  [[source]]\n  file = \"orders.csv\"",
        ));
    }
    Ok(sources)
}

/// The parallelism and the number of key groups.
fn resolve_parallelism(run: &RunSettings, operators: usize, tapped_groups: Option<u16>) -> Result<(usize, u16)> {
    let parallelism = run.parallelism.or(1);
    if !(1..=limits::SUBTASKS).contains(&(usize::from(parallelism) * operators)) {
        return Err(run
            .parallelism
            .error(format!("operators times parallelism must be from 1 to {}", limits::SUBTASKS)));
    }
    // Flink's default: one and a half times the parallelism, rounded up to a power of two, and at least 128.
    let usual = (parallelism + parallelism / 2).next_power_of_two().max(128);
    let key_groups = run.max_parallelism.or(tapped_groups.map_or(usual, |groups| groups.max(parallelism)));
    if !(parallelism..=32_768).contains(&key_groups) {
        return Err(run.max_parallelism.error("max_parallelism must be from the parallelism to 32768"));
    }
    Ok((parallelism.into(), key_groups))
}

/// RocksDB's options when a flag gives the predefined ones, which lie under those that the file sets one by one.
fn rocks_over(predefined: &Assignment, file: &JobFile) -> Result<RocksOptions> {
    let mut backend = BackendTuning::default();
    let own = file.backend.as_ref().into_iter().flat_map(|settings| settings.own_options());
    for option in [predefined].into_iter().chain(own) {
        option.apply(&mut backend, std::iter::empty())?;
    }
    Ok(backend.config.rocks)
}

impl Job {
    /// Reads the job, and no more of its data than each file's head.
    pub fn load(target: &Target) -> Result<Self> {
        let file = target.job_file()?;
        let mut file_tuning = Tuning::default();
        let mut job_wide = StateTuning::default();
        let log = call_log::open(&file, target)?;
        let mut warnings =
            log.as_ref().map(|log| call_log::deploy_like(log, &mut file_tuning.backend)).unwrap_or_default();
        let mut of_sql = Vec::new();
        let sql = sql::open(&file, target, &mut of_sql)?;
        warnings.extend(sql.iter().flat_map(|sql| sql::deploy_like(sql, &mut file_tuning.backend)));
        let tapped = log.as_ref().map(|log| log.operators.clone()).or(sql.as_ref().map(|sql| sql.operators()));
        if let Some(backend) = file.backend.as_ref() {
            warnings.extend(backend.apply(&mut file_tuning.backend, &mut job_wide)?);
        }
        let (sql_ttl, job_wide) = (job_wide.ttl, file.ttl.over(job_wide)?);

        let mut streams = Streams::default();
        let sources = match (&log, &sql) {
            (Some(log), _) => call_log::sources(log, &mut streams),
            (_, Some(sql)) => sql::sources(sql, &mut streams),
            _ => open_sources(&file, target, &mut streams)?,
        };
        warnings.extend(sources.iter().flat_map(Source::warnings).cloned());
        let tables = file.operator.items();
        if tables.is_empty() && tapped.is_none() {
            return Err(file.operator.error(
                "the job needs an operator; add one such as\n  [[operator]]\n  type = \"dedup\"\n  key = \"customer_id\"",
            ));
        }
        let count = tapped.as_ref().map_or(tables.len(), |tapped| tapped.len().max(1));
        let (parallelism, key_groups) = resolve_parallelism(&file.run, count, log.as_ref().map(|log| log.key_groups))?;
        let built = match (&log, &sql) {
            (Some(log), _) => {
                call_log::replayed_operators(&log.operators, log.clock(), "the log", &file, &mut streams)?
            }
            (_, Some(sql)) => sql::operators(sql, &file, &mut streams)?,
            _ => build_operators(tables, &target.registry, target.folder(), &mut streams)?,
        };
        let (positions, mut operators): (Vec<usize>, Vec<OperatorPlan>) = built.into_iter().unzip();
        add_normalizations(&mut operators, &sources, &streams);

        sql.iter().for_each(|sql| sql::add_sinks(sql, &mut operators, &mut streams));
        let (mut states, mut untied) = (Vec::new(), Vec::new());
        for (index, (position, operator)) in positions.iter().zip(&operators).enumerate() {
            let settings = tables.get(*position).map(|table| (&table.known.ttl, &table.known.state));
            let inherited = |state: usize| match (&tapped, &operator.declared.states[state].sql) {
                (Some(tapped), Some(sql)) if sql.is_hinted || sql.setting.is_none() => {
                    Ok(tapped[index].states[state].tuning)
                }
                (Some(tapped), _) => {
                    let logged = tapped[index].states[state].tuning;
                    file.ttl.over(StateTuning { ttl: sql_ttl.or(logged.ttl), ..logged })
                }
                (None, _) => Ok(job_wide),
            };
            untied.extend((0..operator.declared.states.len()).flat_map(inherited));
            for (state, tuning) in resolve_states(index, operator, settings, inherited)? {
                states.push(state);
                file_tuning.states.push(tuning);
            }
            warnings.extend(operator.declared.unlike_flink.iter().map(|how| format!("{}: {how}", operator.uid)));
            if target.keeps_all_columns {
                // A source reads only the columns that have been asked for.
                streams.schemas[operator.output.schema].all();
            }
        }
        for (index, operator) in operators.iter().enumerate() {
            let Some(source) = operator.output.source else { continue };
            let settings = file.input.source.items()[source].normalize.as_ref();
            let (state, tuning) = resolve_state(index, operator, 0, settings, job_wide)?;
            states.push(state);
            file_tuning.states.push(tuning);
        }
        // An operator has a lookback if any of its states has.
        states.iter().for_each(|state| {
            operators[state.operator].lookback = operators[state.operator].lookback.max(state.lookback)
        });
        tie_ttls(&states, &untied, &mut file_tuning.states);
        warnings.extend(of_sql);
        if !(usize::from(sql.is_none())..=limits::STATES).contains(&states.len()) {
            return Err(file.operator.error(format!(
                "a job must have from 1 to {} states; a script declares each as [operator.state.NAME]",
                limits::STATES
            )));
        }

        let mut tuning = file_tuning.clone();
        let (predefined, flags): (Vec<_>, Vec<_>) =
            target.tuning_flags.iter().partition(|flag| is_predefined(&flag.name));
        if let Some(predefined) = predefined.last() {
            tuning.backend.config.rocks = rocks_over(predefined, &file)?;
        }
        for flag in flags {
            warnings.extend(assign(&states, &mut tuning, flag)?);
        }
        for (state, state_tuning) in states.iter().zip(&tuning.states) {
            if operators[state.operator].declared.is_controlled(state.index) && state_tuning.ttl_in_effect().is_none() {
                let ttl_from = &tables[positions[state.operator]].known.common.ttl_from;
                return Err(ttl_from.error("ttl_from changes a TTL, so give the state a ttl to start with"));
            }
        }

        let mut schedule = Vec::new();
        for entry in file.run.schedule.items() {
            schedule.push(entry.resolve(&sources, &states, &tuning)?);
        }
        let mut expectations = Vec::new();
        for table in file.expect.items() {
            expectations.extend(table.resolve(&operators, &states, &tuning)?);
        }
        let mut projection = Projection::new(&file.input.sample, &file.input.scale)?;
        projection.scale /= log.as_ref().map_or(1.0, |log| log.sample().0);
        if projection.sample.0 < 1.0 || target.thinning.is_some() {
            warnings.extend(split_key_warnings(&operators, &streams.schemas));
        }
        let mut job = Self {
            name: file.name.get().or(log.as_ref().map(|log| log.job_name().into())).unwrap_or_else(|| target.stem()),
            target: target.clone(),
            backfill: file.input.backfill.get(),
            idle: file.run.idle.get().unwrap_or_default(),
            allows_non_restored_state: file.run.allow_non_restored_state.or(false),
            snapshot: file.run.snapshot.text().map(|path| target.folder().join(path)),
            projection,
            costs: file.run.costs.as_ref().map(|costs| costs.resolve()).transpose()?.unwrap_or_default(),
            captions: file.caption.items().iter().map(|caption| caption.resolve(&states)).collect::<Result<_>>()?,
            fix: file.fix.as_ref().and_then(|fix| fix.note.get()),
            silenced: file.silence.get().map(|names| names.0).unwrap_or_default(),
            sources,
            call_log: log,
            sql,
            schemas: streams.schemas,
            operators,
            positions,
            states,
            tuning,
            file_tuning,
            parallelism,
            key_groups,
            schedule,
            expectations,
            warnings,
            file,
        };
        job.check_sql_tuning(&job.tuning)?;
        job.apply_thinning();
        Ok(job)
    }
}
