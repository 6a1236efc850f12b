//! A model's or a call log's wrong results in detail: their kinds, the states to blame, and examples.

use std::sync::Arc;

use crate::{
    engine::{
        Run,
        twin::{DamageCounts, Difference},
    },
    model::{Damage, Expiry, WrongKind, WrongResult},
    units::Span,
};

impl Run {
    pub(super) fn damage(&self) -> Vec<Damage> {
        let (Some(twin), None) = (&self.twin, &self.job.sql) else { return self.sql_damage() };
        let damage = |(operator, instance): (usize, &crate::engine::dataflow::Instance)| {
            let (plan, counts) =
                (&self.job.operators[operator], DamageCounts::of(&self.job, operator, &instance.counters));
            let projection = self.job.projection_of(operator);
            let [missing, extra, different] = WrongKind::ALL.map(|kind| projection.up(counts.of_kind(kind)));
            let blamed = self
                .job
                .states
                .iter()
                .enumerate()
                .map(|(number, state)| (state.path.clone(), projection.up(counts.blamed(number))));
            let totals = twin.comparisons[operator]
                .last_results
                .as_ref()
                .filter(|_| self.has_ended() && !projection.is_estimate());
            let column = self.job.schemas[plan.output.schema].columns.last();
            Damage {
                operator: plan.uid.clone(),
                is_output: self.job.is_output(operator),
                twin_results: projection.up(counts.twin_results()),
                missing,
                extra,
                different,
                blamed: blamed.filter(|(_, wrong)| *wrong > 0).collect(),
                final_table: totals
                    .zip(column)
                    .map(|(totals, column)| totals.compare(column, |key| instance.layout().display(key))),
            }
        };
        twin.instances.iter().enumerate().map(damage).collect()
    }

    /// The timers that fired after an entry of this state which they read had expired, and the greatest age that one needed.
    pub fn late_timers(&self, state: usize) -> Option<(u64, Span)> {
        let operator = self.job.states[state].operator;
        let (timers, age) =
            DamageCounts::of(&self.job, operator, &self.twin.as_ref()?.instances[operator].counters).late_timers(state);
        (timers > 0).then(|| (self.job.projection_of(operator).up(timers), age))
    }

    /// The latest of each cause and state, oldest first.
    pub fn wrong_results(&self) -> Vec<Arc<WrongResult>> {
        let (Some(twin), None) = (&self.twin, &self.job.sql) else { return self.sql_wrong_results() };
        let key_text = |operator: usize, key| twin.instances[operator].layout().display(key);
        let mut results = Vec::new();
        for (operator, comparison) in twin.comparisons.iter().enumerate() {
            for ((cause, _), examples) in &comparison.examples {
                for Difference { time, key, expected, actual, expired } in examples {
                    let (kind, difference) = (
                        WrongKind::of(!expected.is_empty(), !actual.is_empty()),
                        self.job.describe_change(operator, expected, actual),
                    );
                    let [expected, actual] = self.job.describe_difference(operator, expected, actual);
                    let expiry = expired.as_ref().map(|expired| Expiry {
                        state: expired.state,
                        key: key_text(self.job.states[expired.state].operator, &expired.key),
                        at_ms: expired.at,
                    });
                    let (time, key, cause) = (*time, key_text(operator, key), *cause);
                    results.push(Arc::new(WrongResult {
                        time,
                        operator,
                        key,
                        cause,
                        expected,
                        actual,
                        kind,
                        difference,
                        input: None,
                        expiry,
                    }));
                }
            }
        }
        results.sort_by_key(|result| result.time);
        results
    }
}
