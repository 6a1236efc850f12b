//! The figures of a SQL job that Flink has measured: those of its sinks, and which state is to blame.

use std::sync::Arc;

use crate::{
    engine::Run,
    model::{Damage, OperatorSummary, SinkSummary, SqlSummary, WrongKind, WrongResult},
    operator::{SinkCounts, replayed_emitted},
};

/// Of each state that is blamed, in a frame.
const EXAMPLES_PER_STATE: usize = 40;

impl Run {
    /// Whether its TTLs are not those that Flink ran with, or have not always been.
    pub fn is_sql_estimate(&self) -> bool {
        let Some((sql, flink)) = self.job.sql.as_ref().zip(self.inputs.flink_run()) else { return false };
        let mut versions = self.settings.versions.list.iter().zip(&self.settings.versions.tunings);
        let is_own = |number| number >= self.settings.versions.first_own;
        sql.ttls(&self.settings.first.states) != flink.ttls
            || versions.any(|(version, tuning)| is_own(version.number) && sql.ttls(&tuning.states) != flink.ttls)
    }

    /// Each sink's index among the operators, and its counts.
    fn sink_counts(&self) -> impl Iterator<Item = (usize, SinkCounts<'_>)> {
        let sinks = (0..self.job.operators.len()).filter(|operator| self.job.operators[*operator].declared.is_sink);
        sinks.map(|operator| (operator, SinkCounts::of(&self.dataflow.stages[operator].instance.counters)))
    }

    pub(super) fn sql_summary(&self) -> Option<SqlSummary> {
        let (sql, flink, is_estimate) = (self.job.sql.as_ref()?, self.inputs.flink_run()?, self.is_sql_estimate());
        let failure = flink.outcome().failure.clone().filter(|failure| failure.time_ms <= self.now() && !is_estimate);
        Some(SqlSummary { plan: sql.graph.clone(), is_estimate, has_data: !sql.sources.is_empty(), failure })
    }

    pub(super) fn sink_summaries(&self) -> Vec<SinkSummary> {
        let summary = |(operator, counts): (usize, SinkCounts)| {
            let ((rows, wrong_rows), up) = (counts.rows(), |count| self.job.projection_of(operator).up(count));
            SinkSummary {
                table: self.job.operators[operator].uid.clone(),
                emitted: up(counts.emitted()),
                wrong: up(counts.wrong()),
                rows: up(rows),
                wrong_rows: up(wrong_rows),
                not_by_ttl: up(counts.not_by_ttl()),
            }
        };
        self.sink_counts().filter(|_| !self.is_sql_estimate()).map(summary).collect()
    }

    /// Only a sink has wrong results.
    pub(super) fn sql_operator_summary(&self, operator: usize) -> OperatorSummary {
        let (plan, instance) = (&self.job.operators[operator], &self.dataflow.stages[operator].instance);
        let mut summary =
            OperatorSummary { uid: plan.uid.clone(), type_name: plan.type_name.into(), ..Default::default() };
        (summary.events, summary.emitted) = (instance.events, replayed_emitted(&instance.counters));
        if plan.declared.is_sink {
            let (counts, is_exact) = (SinkCounts::of(&instance.counters), !self.is_sql_estimate());
            (summary.events, summary.emitted) = (counts.emitted(), counts.emitted());
            summary.wrong = is_exact.then(|| self.job.projection_of(operator).up(counts.wrong()));
            summary.at_stake = is_exact.then(|| counts.at_stake());
        }
        summary.project(self.job.projection_of(operator));
        summary
    }

    pub(super) fn sql_damage(&self) -> Vec<Damage> {
        let Some(flink) = self.inputs.flink_run().filter(|_| !self.is_sql_estimate()) else { return Vec::new() };
        let damage = |(sink, (operator, counts)): (usize, (usize, SinkCounts))| {
            let up = |count| self.job.projection_of(operator).up(count);
            let [missing, extra, different] = WrongKind::ALL.map(|kind| up(counts.of_kind(kind)));
            let blamed = self.job.states.iter().zip(counts.blamed()).filter(|(_, wrong)| **wrong > 0);
            let mut table = flink.outcome().final_tables[sink].clone();
            table.twin_rows = (counts.rows().0 + table.missing).saturating_sub(table.extra);
            Damage {
                operator: self.job.operators[operator].uid.clone(),
                is_output: true,
                twin_results: up(counts.twin_results()),
                missing,
                extra,
                different,
                blamed: blamed.map(|(state, wrong)| (state.path.clone(), up(*wrong))).collect(),
                final_table: self.has_ended().then_some(table),
            }
        };
        self.sink_counts().enumerate().map(damage).collect()
    }

    /// The latest for each state that is blamed, oldest first.
    pub(super) fn sql_wrong_results(&self) -> Vec<Arc<WrongResult>> {
        let Some(flink) = self.inputs.flink_run().filter(|_| !self.is_sql_estimate()) else { return Vec::new() };
        let (outcome, mut kept) = (flink.outcome(), vec![0; self.job.states.len() + 1]);
        let has_room = |result: &&Arc<WrongResult>| {
            let count = &mut kept[result.expiry.as_ref().map_or(0, |expiry| expiry.state + 1)];
            *count += 1;
            *count <= EXAMPLES_PER_STATE
        };
        let so_far = &outcome.examples[..outcome.examples.partition_point(|result| result.time <= self.now())];
        let mut latest: Vec<_> = so_far.iter().rev().filter(has_room).cloned().collect();
        latest.reverse();
        latest
    }
}
