//! A job that is ready to run. The engine, export and edits all work from this.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Caption, Expectation, JobState, Scheduled, Target, costs::Costs, file::JobFile, graph::split_key_warnings,
    states::states_named, target::Origin,
};
use crate::{
    model::{Action, FindingName, Tuning},
    operator::{OperatorPlan, Port, Upstream},
    sampling::Projection,
    source::{CallLog, Location, Schema, Source},
    sql::SqlJob,
    state::Scope,
    units::{Rate, Span},
};

pub(crate) struct Job {
    pub name: String,
    pub target: Target,
    pub sources: Vec<Source>,
    /// The log that it replays, whose operators have the same indexes as its own.
    pub call_log: Option<Arc<CallLog>>,
    /// The SQL that Flink runs for it. Its operators are those that keep state, and then the sinks.
    pub sql: Option<Arc<SqlJob>>,
    /// A source's schema has the source's index.
    pub schemas: Vec<Schema>,
    /// Those of the job file, each after those that it reads, and then the normalization of each upsert source.
    pub operators: Vec<OperatorPlan>,
    /// The position of each operator that is in the job file.
    pub(super) positions: Vec<usize>,
    /// In the order of their operators.
    pub states: Vec<JobState>,
    pub tuning: Tuning,
    /// The tuning as the job file has it, before the flags are applied.
    pub file_tuning: Tuning,
    pub parallelism: usize,
    pub key_groups: u16,
    /// The input is worked through at this rate, whatever its own times are.
    pub backfill: Option<Rate>,
    /// Time that passes after the last event.
    pub idle: Span,
    pub schedule: Vec<Scheduled>,
    /// Whether a restore may leave state behind that no operator takes.
    pub allows_non_restored_state: bool,
    /// A Flink snapshot that the state starts from.
    pub snapshot: Option<PathBuf>,
    pub projection: Projection,
    pub costs: Costs,
    pub expectations: Vec<Expectation>,
    pub captions: Vec<Caption>,
    /// What its `[fix]` does.
    pub fix: Option<String>,
    pub silenced: Vec<FindingName>,
    pub warnings: Vec<String>,
    /// The settings that it was made from.
    pub(super) file: JobFile,
}

impl Job {
    /// Every file that the job is read from, but for a Flink snapshot's.
    pub fn paths(&self) -> Vec<PathBuf> {
        let own = match &self.target.origin {
            Origin::File(path) | Origin::Saved(path) => Some(path.as_path()),
            _ => None,
        };
        let scripts = self.operators.iter().filter_map(|operator| operator.declared.script_file.as_deref());
        let locations = self.file.input.source.items().iter().filter_map(|table| table.settings.location());
        let of_kafka = locations.flat_map(Location::kafka_files).map(|name| self.target.folder().join(name));
        let tables = self.sql.iter().flat_map(|sql| &sql.sources).map(|table| &table.source);
        let of_sources = self.sources.iter().chain(tables).flat_map(Source::paths);
        own.into_iter()
            .chain(scripts)
            .chain(of_sources)
            .map(Path::to_owned)
            .chain(of_kafka)
            .chain(self.sql_file())
            .collect()
    }

    pub fn sql_file(&self) -> Option<PathBuf> {
        self.file.input.sql.path(self.target.folder())
    }

    /// Whether an operator's results leave the job.
    pub fn is_output(&self, operator: usize) -> bool {
        let is_read = |port: &Port| port.stream.from == Upstream::Operator(operator);
        match self.sql {
            Some(_) => self.operators[operator].declared.is_sink,
            None => !self.operators.iter().flat_map(|other| &other.declared.ports).any(is_read),
        }
    }

    /// Whether the job file chooses a backend, and does not just leave the default.
    pub fn names_backend(&self) -> bool {
        self.file.backend.as_ref().is_some_and(|backend| backend.names_type())
    }

    /// Whether the two differ at most in what can be tuned.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.file.has_shape_of(&other.file) && self.has_tapped_operators_of(other)
    }

    /// Whether the two get the same events.
    pub fn has_sources_of(&self, other: &Self) -> bool {
        self.file.input == other.file.input && self.has_tapped_operators_of(other)
    }

    /// A log that grows may have gained operators or states, and a SQL file may have been edited.
    fn has_tapped_operators_of(&self, other: &Self) -> bool {
        self.sql.iter().zip(&other.sql).all(|(own, other)| own.is_same_as(other))
            && self.call_log.as_ref().map(|log| &log.operators) == other.call_log.as_ref().map(|log| &log.operators)
    }

    /// What has been left out of its call log so far.
    pub fn log_warnings(&self) -> Vec<String> {
        self.call_log.as_ref().map(|log| log.warnings()).unwrap_or_default()
    }

    /// The indexes of the states that `operator/state`, or either part alone, names.
    pub fn states_named(&self, path: &str) -> Result<Vec<usize>, String> {
        states_named(&self.states, path)
    }

    /// State that is not keyed is whole even in a sample.
    pub fn projection_of_state(&self, state: &JobState) -> Projection {
        if state.spec.scope == Scope::Keyed { self.projection_of(state.operator) } else { Projection::NONE }
    }

    /// How many operators the job file lists. The rest are normalizations, or a SQL job's sinks.
    #[inline]
    pub fn listed_operators(&self) -> usize {
        self.positions.len()
    }

    /// The indexes of the operators, each after those that it reads.
    #[inline]
    pub fn run_order(&self) -> impl Iterator<Item = usize> + use<> {
        (self.listed_operators()..self.operators.len()).chain(0..self.listed_operators())
    }

    /// The operator that normalizes a source, if that is an upsert stream.
    pub fn normalization_of(&self, source: usize) -> Option<usize> {
        self.operators.iter().position(|operator| operator.output.source == Some(source))
    }

    /// A normalization runs on every key, so that its readers can sample by keys of their own.
    pub fn projection_of(&self, operator: usize) -> Projection {
        let sample = if operator < self.listed_operators() { self.projection.sample } else { Projection::NONE.sample };
        Projection { sample, ..self.projection }
    }

    /// What RocksDB's sizes shrink by. One subtask of a replay may stand for several of the tapped job's.
    pub fn backend_projection(&self, operator: usize) -> Projection {
        let subtasks = self.call_log.as_ref().map_or(1.0, |log| f64::from(log.parallelism) / self.parallelism as f64);
        Projection { scale: self.projection.scale / subtasks, ..self.projection_of(operator) }
    }

    /// The indexes of an operator's states.
    pub fn states_of(&self, operator: usize) -> Range<usize> {
        let first = self.states.partition_point(|state| state.operator < operator);
        first..first + self.operators[operator].declared.states.len()
    }

    /// The greatest out-of-orderness among the operator's sources.
    pub fn out_of_orderness(&self, operator: usize) -> Span {
        self.roots_of(operator)
            .into_iter()
            .map(|source| self.sources[source].out_of_orderness)
            .max()
            .unwrap_or_default()
    }

    /// A state's lookback plus out-of-orderness: no shorter TTL is ever advised.
    pub fn least_ttl(&self, state: usize) -> Span {
        self.states[state].lookback.unwrap_or_default() + self.out_of_orderness(self.states[state].operator)
    }

    /// Whether a state's TTL can change an operator's results.
    pub fn reaches(&self, state: usize, operator: usize) -> bool {
        let (own, mut waiting, mut seen) =
            (self.states[state].operator, vec![operator], vec![false; self.operators.len()]);
        while let Some(next) = waiting.pop().filter(|_| !seen[own]) {
            if !std::mem::replace(&mut seen[next], true) {
                let inputs = self.operators[next].declared.ports.iter().map(|port| port.stream.from);
                waiting.extend(
                    inputs.filter_map(|from| if let Upstream::Operator(from) = from { Some(from) } else { None }),
                );
            }
        }
        seen[own] || self.sql.is_some()
    }

    /// Whether an operator regroups the results of a sample, and so has only a part of each of its own keys' rows.
    pub fn sample_splits_keys(&self) -> bool {
        self.projection.sample.0 < 1.0 && !split_key_warnings(&self.operators, &self.schemas).is_empty()
    }

    /// The most that the schedule's outages and idle times can add to a run.
    pub fn scheduled_delay(&self) -> Span {
        let delay = |action: &Action| match action {
            Action::Outage { length, .. } | Action::Idle(length) => *length,
            _ => Span::ZERO,
        };
        self.schedule.iter().flat_map(|entry| &entry.actions).map(delay).fold(self.idle, |sum, delay| sum + delay)
    }

    /// The sources that an operator's events come from, directly or not.
    pub fn roots_of(&self, operator: usize) -> Vec<usize> {
        let mut reached = vec![false; operator + 1];
        let mut roots = Vec::new();
        reached[operator] = true;
        for index in (0..=operator).rev() {
            for port in self.operators[index].declared.ports.iter().filter(|port| !port.is_broadcast) {
                match (port.stream.source, port.stream.from) {
                    (Some(source), _) if reached[index] && !roots.contains(&source) => roots.push(source),
                    (None, Upstream::Operator(upstream)) => reached[upstream] |= reached[index],
                    _ => {}
                }
            }
        }
        roots
    }
}
