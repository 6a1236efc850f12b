//! The job as Flink SQL: a view for each operator that SQL has, with its TTL where SQL can say it.

use super::{
    exporter::Exporter,
    paste::hint,
    sql_text::{listed, literal, name},
};
use crate::units::option_duration;
use crate::{
    job::{JobState, SQL_TTL},
    model::{Column, StateTuning},
    operator::{GroupFunction, JoinKind, Port, SqlForm, Upstream},
    units::{Named, Span},
};

/// A subquery of the rows that an operator can use.
struct Input {
    text: String,
    /// The quoted names of its key columns.
    key: Vec<String>,
}

/// A query, with the names of its columns.
struct Query {
    text: String,
    columns: Vec<String>,
}

fn number(column: &str) -> String {
    format!("TRY_CAST({column} AS DOUBLE)")
}

impl Exporter<'_> {
    fn ttl(&self, state: usize) -> String {
        option_duration(self.tuning.states[state].ttl_in_effect().unwrap_or_default())
    }

    /// A hint refers to an input by its alias, which is the path of the input's state.
    fn hint(&self, states: impl Iterator<Item = usize>) -> String {
        format!(
            "/*+ STATE_TTL({}) */",
            listed(states.map(|state| format!(
                "{} = '{}'",
                literal(&crate::units::plain_text(&self.job.states[state].path)),
                self.ttl(state)
            )))
        )
    }

    /// The start of the time bucket that a row lies in. Only a source's rows have a time.
    fn bucket_start(&self, port: &Port, size: Span) -> Result<String, &'static str> {
        let Some(source) = port.stream.source else {
            return Err("SQL has no time for the rows of another operator");
        };
        let time = name(
            &self.job.schemas[source].columns
                [self.job.sources[source].outline().time.ok_or("its source has no time")?],
        );
        let count = format!("TRY_CAST({time} AS BIGINT)");
        let text = format!("SUBSTRING(REPLACE({time}, 'T', ' ') || ' 00:00:00' FROM 1 FOR 19)");
        // The size of an epoch time tells seconds from milliseconds, microseconds and nanoseconds.
        let epoch = format!(
            "WHEN {count} < 1E11 THEN {count} * 1000 WHEN {count} < 1E14 THEN {count} \
             WHEN {count} < 1E17 THEN {count} / 1000 WHEN {count} IS NOT NULL THEN {count} / 1000000"
        );
        Ok(format!("CASE {epoch} ELSE UNIX_TIMESTAMP({text}) * 1000 END / {0} * {0}", size.ms()))
    }

    /// A port with a time bucket has `window_start` as its last key column.
    fn input(&self, port: &Port) -> Result<Input, &'static str> {
        let mut key = self.key_columns(port);
        let numbers = port.required.numbers.iter().map(|column| number(&self.column(port, *column)));
        let filter: Vec<String> =
            key.iter().cloned().chain(numbers).map(|value| format!("{value} IS NOT NULL")).collect();
        let mut selected = "*".to_owned();
        if let Some(size) = port.bucket {
            selected += &format!(", {} AS `window_start`", self.bucket_start(port, size)?);
            key.push(name("window_start"));
        }
        let text = format!("(SELECT {selected} FROM {} WHERE {})", name(&port.stream.name), filter.join(" AND "));
        Ok(Input { text, key })
    }

    /// The operator with this index as a query, or else the reason that there is none.
    fn query(&self, index: usize) -> Result<Query, &'static str> {
        let operator = &self.job.operators[index];
        let port = &operator.declared.ports[0];
        let results = &self.job.schemas[operator.output.schema].columns;
        let value = port.required.numbers.first().map(|column| number(&self.column(port, *column))).unwrap_or_default();
        match operator.declared.sql_form.as_ref().ok_or("SQL has no such operator")? {
            SqlForm::Deduplication { keeps_last } => {
                self.ranked(port, if *keeps_last { "PROCTIME() DESC" } else { "PROCTIME() ASC" }, "= 1")
            }
            SqlForm::ChangelogNormalize => Err("Flink adds it by itself"),
            SqlForm::TopN { size, is_ascending } => {
                let order = if *is_ascending { "ASC" } else { "DESC" };
                self.ranked(port, &format!("{value} {order}"), &format!("<= {size}"))
            }
            SqlForm::GroupAggregate(function) => {
                let aggregate = match function {
                    GroupFunction::Count => "COUNT(*)".into(),
                    GroupFunction::Sum => format!("SUM({value})"),
                    GroupFunction::Avg => format!("AVG({value})"),
                };
                Ok(self.grouped(index, self.input(port)?, &aggregate, results.last().map_or("", String::as_str)))
            }
            SqlForm::CountDistinct(column) => {
                let mut input = self.input(port)?;
                let counted = match column {
                    Some(column) => self.column(port, *column),
                    None => format!("CONCAT_WS(',', {})", listed(input.key.drain(..input.key.len() - 1))),
                };
                Ok(self.grouped(index, input, &format!("COUNT(DISTINCT {counted})"), "count"))
            }
            SqlForm::Join { kind, columns } => self.join(index, *kind, columns, results),
            SqlForm::Window => Err("SQL's windows are cleared by timers, and no TTL applies to them"),
        }
    }

    /// The rows whose `ROW_NUMBER()` in this order meets the condition `kept`.
    fn ranked(&self, port: &Port, order: &str, kept: &str) -> Result<Query, &'static str> {
        let Input { text: from, key } = self.input(port)?;
        let columns: Vec<String> =
            self.job.schemas[port.stream.schema].columns.iter().map(|column| name(column)).collect();
        let numbered =
            format!("SELECT *, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {order}) AS `row (number)`", key.join(", "));
        let text =
            format!("SELECT {} FROM (\n  {numbered}\n  FROM {from})\nWHERE `row (number)` {kept}", columns.join(", "));
        Ok(Query { text, columns })
    }

    /// A `GROUP BY` on the input's key, with one aggregate in a column called `result`.
    fn grouped(&self, index: usize, input: Input, aggregate: &str, result: &str) -> Query {
        let state = self.job.states_of(index).start;
        let (alias, key_list) = (name(&self.job.states[state].path), input.key.join(", "));
        let text = format!(
            "SELECT {} {key_list}, {aggregate} AS {}\nFROM {} AS {alias}\nGROUP BY {key_list}",
            self.hint(std::iter::once(state)),
            name(result),
            input.text
        );
        Query { text, columns: input.key.into_iter().chain([name(result)]).collect() }
    }

    fn join(
        &self,
        index: usize,
        kind: JoinKind,
        columns: &[Vec<Column>; 2],
        results: &[String],
    ) -> Result<Query, &'static str> {
        let (job, states) = (self.job, self.job.states_of(index));
        let (mut sides, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for ((port, state), columns) in job.operators[index].declared.ports.iter().zip(states.clone()).zip(columns) {
            let alias = name(&job.states[state].path);
            let input = self.input(port)?;
            values.extend(columns.iter().map(|column| format!("{alias}.{}", self.column(port, *column))));
            keys.push(input.key.iter().map(|column| format!("{alias}.{column}")).collect::<Vec<_>>());
            sides.push(format!("{} AS {alias}", input.text));
        }
        let kind = kind.name().to_uppercase();
        let on: Vec<String> = keys[0].iter().zip(&keys[1]).map(|(left, right)| format!("{left} = {right}")).collect();
        let columns: Vec<String> = results.iter().map(|column| name(column)).collect();
        let selected = listed(values.iter().zip(&columns).map(|(value, column)| format!("{value} AS {column}")));
        Ok(Query {
            text: format!(
                "SELECT {} {selected}\nFROM {}\n{kind} JOIN {}\nON {}",
                self.hint(states.take(2)),
                sides[0],
                sides[1],
                on.join(" AND ")
            ),
            columns,
        })
    }

    /// `table.exec.state.ttl` reaches every state, so it is set only if all have the same TTL, and not where one hint will do.
    /// Adds a note for each setting that SQL cannot express.
    fn job_wide_ttl(&mut self) -> Option<String> {
        let job = self.job;
        let form =
            |state: &JobState| job.operators[state.operator].declared.sql_form.as_ref().filter(|_| state.ttl_matters());
        let in_sql = || (0..job.states.len()).filter(|state| form(&job.states[*state]).is_some());
        let has_ttl = |state: &usize| self.tuning.states[*state].ttl_in_effect().is_some();
        let needs_option =
            |state: &usize| form(&job.states[*state]).is_some_and(SqlForm::ignores_ttl_hint) && has_ttl(state);
        let unhinted: Vec<usize> = in_sql().filter(needs_option).collect();

        let first = in_sql().next().filter(has_ttl).filter(|_| !unhinted.is_empty() || in_sql().count() > 1);
        let shared = first.map(|first| self.ttl(first)).filter(|ttl| in_sql().all(|state| self.ttl(state) == *ttl));
        for state in unhinted.into_iter().filter(|_| shared.is_none()) {
            self.notes.push(format!(
                "{} takes no hint, so its TTL of {} is not set here: {SQL_TTL} would reach other states too. Set it in a compiled plan, by shelflife export THIS.sql --set STATE.ttl=… --to plan.",
                job.states[state].path,
                self.ttl(state)
            ));
        }
        for (state, tuning) in
            self.job.states.iter().zip(&self.tuning.states).filter(|(_, tuning)| tuning.ttl_in_effect().is_some())
        {
            let plain = StateTuning { ttl: tuning.ttl, clock: tuning.clock, ..StateTuning::default() };
            let cleanup = StateTuning { update: plain.update, visibility: plain.visibility, ..*tuning };
            let lost = [
                (tuning.update != plain.update, tuning.update.name()),
                (tuning.visibility != plain.visibility, tuning.visibility.name()),
                (cleanup != plain, "its cleanup settings"),
            ];
            self.notes.extend(
                lost.into_iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, what)| format!("{}: SQL cannot express {what}, and uses Flink's default.", state.path)),
            );
        }
        shared
    }

    /// The lines that hold the TTLs which differ from the job file's, or all of them if none does.
    fn lead(&mut self, option: Option<&String>) {
        let (job, tuning) = (self.job, self.tuning);
        let is_changed = |operator: usize| {
            job.states_of(operator).any(|state| tuning.states[state].ttl != job.file_tuning.states[state].ttl)
        };
        let has_changes = (0..job.operators.len()).any(is_changed);
        let operators = (0..job.operators.len()).filter(|operator| !has_changes || is_changed(*operator));
        let hints = operators.filter_map(|operator| {
            Some(format!("  SELECT {}  in {}", hint(job, tuning, operator)?, job.operators[operator].uid))
        });
        let lines: Vec<String> = option.map(|line| format!("  {line}")).into_iter().chain(hints).collect();
        let title = if has_changes {
            "In your own SQL, these lines change:"
        } else {
            "In your own SQL, these lines set the TTLs:"
        };
        self.notes.splice(..0, (!lines.is_empty()).then(|| title.to_owned()).into_iter().chain(lines));
    }

    pub(super) fn sql(&mut self) -> String {
        let (job, option) = (self.job, self.job_wide_ttl().map(|ttl| format!("SET '{SQL_TTL}' = '{ttl}';")));
        self.lead(option.as_ref());
        let option = option.map(|line| line + "\n").unwrap_or_default();
        let mut parts = vec![format!("{option}SET 'table.local-time-zone' = 'UTC';\n")];
        parts.extend((0..job.sources.len()).map(|source| self.source(source, false)));
        let (mut is_exported, mut inserts) = (Vec::<bool>::new(), String::new());
        for (index, operator) in job.operators[..job.listed_operators()].iter().enumerate() {
            let lacks_input = operator.declared.ports.iter().any(
                |port| matches!(port.stream.from, Upstream::Operator(from) if is_exported.get(from) == Some(&false)),
            );
            let query = if lacks_input { Err("it reads one that is left out") } else { self.query(index) };
            is_exported.push(query.is_ok());
            match query {
                Err(why) => self.notes.push(format!("{} ({}) is left out: {why}.", operator.uid, operator.type_name)),
                Ok(Query { text, columns }) => {
                    let (view, sink) = (name(&operator.uid), name(&format!("{} (results)", operator.uid)));
                    let declared = listed(columns.iter().map(|column| format!("{column} STRING")));
                    let label = literal(&crate::units::plain_text(&operator.uid));
                    parts.push(format!("CREATE TEMPORARY VIEW {view} AS\n{text};\n\nCREATE TEMPORARY TABLE {sink} ({declared})\nWITH ('connector' = 'print', 'print-identifier' = {label});\n"));
                    inserts += &format!(
                        "INSERT INTO {sink} SELECT {} FROM {view};\n",
                        listed(columns.iter().map(|column| format!("CAST({column} AS STRING)")))
                    );
                }
            }
        }
        if !inserts.is_empty() {
            self.notes.push(
                "SQL takes rows in the order that they come, and times as epoch numbers or as ISO 8601 in UTC.".into(),
            );
            parts.push(format!("EXECUTE STATEMENT SET BEGIN\n{inserts}END;\n"));
        }
        parts.join("\n")
    }
}
