//! A planned SQL job, with a source for each of its tables.

use super::{
    names::{graph, state_label},
    plan::{Plan, Table},
    planner::Planner,
    script::JOB_WIDE,
};
use crate::{
    Error, Result,
    model::{Column, NodeKind, PlanNode, SqlState, StateTuning},
    source::{Schema, Source, TappedOperator, TappedState},
    units::Span,
};

/// Where a table's rows come from.
pub(crate) struct TableSource {
    pub source: Source,
    pub schema: Schema,
    /// For each of the table's columns, the field of an event that has it, if any does.
    pub fields: Vec<Option<Column>>,
    /// For the Plan view, such as `orders.csv, timed by placed`.
    pub origin: String,
}

pub(crate) struct SqlJob {
    pub planner: Planner,
    pub(super) plan: Plan,
    /// By table. It is empty if no table has rows.
    pub sources: Vec<TableSource>,
    pub graph: Vec<PlanNode>,
    /// Of each operator that keeps state, and then of each sink.
    pub names: Vec<String>,
    /// In the order of their operators.
    pub states: Vec<SqlState>,
}

impl SqlJob {
    /// Its tables have no sources yet.
    pub fn plan(planner: Planner) -> Result<Self> {
        let plan = planner.plan()?;
        let (graph, names) = graph(&plan, &planner.script);
        let mut states = Vec::new();
        for (operator, name) in plan.operators.iter().zip(&names) {
            let all: Vec<&str> = operator.states.iter().map(|state| state.name.as_str()).collect();
            let is_compiled = planner.script.jobs[operator.plan].is_compiled;
            states.extend(operator.states.iter().map(|state| SqlState {
                label: state_label(name, &all, &state.name),
                setting: state.setting,
                is_hinted: !is_compiled
                    && state.setting.is_some_and(|setting| plan.settings[setting].ttl_ms != JOB_WIDE),
                is_by_timers: state.is_by_timers,
            }));
        }
        Ok(Self { planner, plan, sources: Vec::new(), graph, names, states })
    }

    pub fn set_sources(&mut self, sources: Vec<TableSource>) {
        for (table, source) in self.plan.tables.iter().zip(&sources) {
            let nodes = self.graph.iter_mut().filter(|node| node.kind == NodeKind::Table && node.name == table.name);
            nodes.for_each(|node| node.sql.clone_from(&source.origin));
        }
        self.sources = sources;
    }

    pub fn tables(&self) -> &[Table] {
        &self.plan.tables
    }

    pub fn sinks(&self) -> &[Table] {
        &self.plan.sinks
    }

    /// Such as `2.3.0`.
    pub fn flink(&self) -> &str {
        &self.plan.flink
    }

    /// Each setting's TTL as the script has it. Zero is none.
    pub fn written_ttls(&self) -> Vec<Span> {
        let jobs = &self.planner.script.jobs;
        self.plan
            .settings
            .iter()
            .map(|setting| if setting.ttl_ms == JOB_WIDE { jobs[setting.plan].ttl } else { setting.ttl_ms })
            .collect()
    }

    /// Each setting's TTL under these settings of the job's states. One that governs no state stays as it was written.
    pub fn ttls(&self, tunings: &[StateTuning]) -> Vec<Span> {
        let mut ttls = self.written_ttls();
        for (state, tuning) in self.states.iter().zip(tunings) {
            state.setting.into_iter().for_each(|setting| ttls[setting] = tuning.ttl.unwrap_or_default());
        }
        ttls
    }

    /// The operators that keep state, each state with the TTL that the script gives it.
    pub fn operators(&self) -> Vec<TappedOperator> {
        let written = self.written_ttls();
        let tapped = |state: &super::plan::State| {
            let ttl = state.setting.map_or(state.fixed_ttl_ms, |setting| written[setting]);
            let tuning = StateTuning { ttl: Some(ttl).filter(|ttl| *ttl > Span::ZERO), ..StateTuning::default() };
            TappedState { name: state.name.clone(), kind: state.kind, is_namespaced: state.is_namespaced, tuning }
        };
        let operators = self.plan.operators.iter().zip(&self.names);
        operators
            .map(|(operator, name)| TappedOperator::named(name, operator.states.iter().map(tapped).collect()))
            .collect()
    }

    /// Whether no state stands between the tables and an operator, so that its input is the same under any TTL.
    pub fn reads_only_tables(&self, operator: usize) -> bool {
        let node = self.graph.iter().find(|node| node.kind == NodeKind::Operator && node.name == self.names[operator]);
        node.is_some_and(|node| node.inputs.iter().all(|input| self.graph[*input].kind == NodeKind::Table))
    }

    /// For each operator that keeps state and each of its inputs: the tables whose rows reach it.
    pub fn input_tables(&self) -> impl Iterator<Item = (&PlanNode, Vec<Vec<String>>)> {
        let nodes = self
            .names
            .iter()
            .filter_map(|name| self.graph.iter().find(|node| node.kind == NodeKind::Operator && node.name == *name));
        nodes.zip(&self.plan.operators).map(|(node, operator)| {
            let compiled = &self.plan.plans[operator.plan];
            (node, compiled.inputs(operator.node).map(|input| self.plan.tables_into(compiled, input)).collect())
        })
    }

    pub(super) fn is_deterministic(&self) -> bool {
        self.planner.script.non_deterministic.is_empty() && self.plan.non_deterministic.is_empty()
    }

    /// What is left out or assumed.
    pub fn warnings(&self) -> Vec<String> {
        let script = &self.planner.script;
        let built_in = script.non_deterministic.iter().map(|(name, line)| format!("{name} (line {line})"));
        let varying: Vec<String> = built_in.chain(self.plan.non_deterministic.iter().cloned()).collect();
        let varying = (!varying.is_empty()).then(|| {
            let how = "Flink's own functions follow the virtual clock and a fixed seed here, and a difference from the \
                       twin counts as wrong only if an expiry leads to it";
            Error::at(script.place_of(0), format!("the SQL is not deterministic, by {}. {how}", varying.join(", ")))
                .to_string()
        });
        let unknown = self.plan.tables.iter().filter(|table| table.is_scanned).filter_map(|table| {
            Some(format!(
                "{}: the connector \"{}\" is not known here, and is taken to give only inserts; if it gives updates, add \
                 'changelog-mode' = 'I,UB,UA,D' or 'I,UA,D' to {}",
                script.place_of_table(&table.name),
                table.unknown_connector.as_ref()?,
                table.name
            ))
        });
        script.warnings.iter().cloned().chain(varying).chain(unknown).collect()
    }

    /// Whether the two were planned from the same text.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.planner.script.filled == other.planner.script.filled && self.sources.len() == other.sources.len()
    }
}
