//! A run's figures, read from counts that are kept as it goes.

use std::collections::BTreeMap;

use crate::{
    engine::Run,
    job::caveats,
    model::{Damage, ManagedMemory, OperatorSummary, StateSummary, Summary, WindowCount},
    operator::Counter,
    sampling::estimate_weighted,
    state::{backend::BackendKind, store::Store},
    units::Millis,
};

impl Run {
    pub fn summary(&mut self) -> Summary {
        self.summary_of_latest(usize::MAX)
    }

    /// With only so many checkpoints and windows.
    pub(super) fn summary_of_latest(&mut self, latest: usize) -> Summary {
        self.sync_clocks();
        let (projection, tuning) = (self.job.projection, &self.tuning().backend);
        let skips = [self.inputs.skips(), self.skips_while_running().0].concat();
        let filtered = self.inputs.tables().iter().map(|source| source.filtered);
        let budget = tuning.config.rocks.write_buffer_budget().filter(|_| tuning.config.kind == BackendKind::RocksDb);
        let reading_warnings = self.job.sources.iter().flat_map(|source| source.reading_warnings());
        let warnings = self.warnings.iter().cloned().chain(reading_warnings).chain(self.job.log_warnings());
        let of_flink = self.inputs.flink_run().map(|flink| flink.outcome().warnings.clone()).unwrap_or_default();
        let damage = self.damage();
        Summary {
            job: self.job.name.clone(),
            backend: tuning.config.kind,
            flink: tuning.config.flink.to_string(),
            start_ms: self.clock.start,
            clock_ms: self.clock.now,
            events: self.events(),
            skipped: skips.iter().map(|skip| skip.rows).sum(),
            skips,
            projected_by: projection.factor(),
            filtered: filtered.chain(self.arrivals.live_statuses().map(|status| status.filtered)).sum(),
            failed_restores: self.settings.failed_restores,
            operators: (0..self.job.operators.len()).map(|operator| self.operator_summary(operator, latest)).collect(),
            states: (0..self.job.states.len()).map(|state| self.state_summary(state, &damage)).collect(),
            checkpoint_interval_ms: self.checkpoints.interval,
            checkpoints: self.checkpoints.latest(latest),
            managed_memory: budget.map(|budget_bytes| ManagedMemory {
                used_bytes: projection.up(self.dataflow.slot_memory()),
                peak_bytes: projection.up(self.dataflow.peak_slot_memory),
                budget_bytes,
            }),
            findings: Vec::new(),
            warnings: warnings.chain(of_flink).chain(caveats(tuning)).chain(self.twin_warning()).collect(),
            call_log: self.call_log_summary(),
            damage,
            sinks: self.sink_summaries(),
            sql: self.sql_summary(),
        }
    }

    fn operator_summary(&self, operator: usize, latest: usize) -> OperatorSummary {
        if self.job.sql.is_some() {
            return self.sql_operator_summary(operator);
        }
        let (plan, stage) = (&self.job.operators[operator], &self.dataflow.stages[operator]);
        let (compared, projection) = (self.twin_counts(operator), self.job.projection_of(operator));
        let weight = self.twin.as_ref().map_or(1, |twin| twin.comparisons[operator].weight());
        // The counts of a twin that follows few keys cannot be set against the whole.
        let whole_twin = self.twin.as_ref().filter(|_| weight == 1);
        let (own, twin) = (&stage.instance.counters, whole_twin.map(|twin| &twin.instances[operator].counters));
        let mut counters: BTreeMap<String, u64> =
            plan.declared.counters.iter().cloned().zip(own.counts.iter().copied()).collect();
        // What the twin missed too was never in this capture.
        if let (Some(Counter(index)), Some(twin)) = (plan.declared.miss_counter, twin) {
            counters.insert("misses_by_expiry".into(), own.counts[index].saturating_sub(twin.counts[index]));
            counters.insert("misses_not_in_capture".into(), twin.counts[index]);
        }
        let window = |(start, count): (&Millis, &u64)| {
            let twin_count = twin.map(|twin| twin.windows.get(start).copied().unwrap_or(0));
            let relative_difference =
                twin_count.filter(|twin| *twin > 0).map(|twin| (*count as f64 - twin as f64) / twin as f64);
            WindowCount { start_ms: *start, count: *count, twin_count, relative_difference }
        };
        // A call log's operators do not feed each other, so only its own TTLs can make one miss.
        let has_ttl = (self.job.states.iter().zip(&self.tuning().states))
            .filter(|(state, _)| self.job.call_log.is_none() || state.operator == operator)
            .any(|(_, settings)| settings.ttl_in_effect().is_some());
        let wrong = compared.map(|counts| estimate_weighted(&counts.wrong_by_bucket, projection, has_ttl, weight));
        // After a miss, the replay of a call log guesses what the job does.
        let guessed = |(figure, range): (u64, Option<_>)| {
            (figure, range.or((figure > 0 && self.is_guessed(operator, own)).then_some([figure; 2])))
        };
        let wrong = wrong.map(guessed);
        let mut summary = OperatorSummary {
            uid: plan.uid.clone(),
            type_name: plan.type_name.into(),
            events: stage.instance.events,
            emitted: stage.emitted,
            wrong: wrong.map(|(figure, _)| figure),
            wrong_range: wrong.and_then(|(_, range)| range),
            accepted: compared.map(|counts| counts.accepted),
            at_stake: compared.map(|counts| counts.at_stake),
            wrong_by_cause: compared.map(|counts| counts.wrong_by_cause.clone()).unwrap_or_default(),
            lookback_ms: plan.lookback,
            timers: stage.instance.timers.count(),
            windows: own.windows.iter().skip(own.windows.len().saturating_sub(latest)).map(window).collect(),
            counters,
        };
        summary.project(projection);
        summary
    }

    fn state_summary(&self, number: usize, damage: &[Damage]) -> StateSummary {
        let state = &self.job.states[number];
        let (stage, stored) = (&self.dataflow.stages[state.operator], self.stored(state));
        // The replay's twin gets the job's own calls, which in SQL may lack rows that an expiry has held back.
        let is_known = self
            .job
            .sql
            .iter()
            .zip(&state.sql)
            .all(|(sql, own)| sql.reads_only_tables(state.operator) && !own.is_by_timers);
        let twin = self.twin.as_ref().filter(|_| is_known).map(|twin| twin.size_of(state));
        let (now, peaks) = (stored.summary(&self.job.operators[state.operator].uid), stage.peaks[state.index]);
        let tiers = stage.tiers.as_ref().filter(|_| !state.tiers.is_empty());
        let ttl = self.tuning().states[number].ttl_in_effect();
        let mut summary = StateSummary {
            takes_ttl: state.takes_ttl,
            peak_live_entries: peaks.live.entries,
            peak_live_bytes: peaks.live.bytes,
            peak_stored_bytes: peaks.stored_bytes.max(now.stored_bytes),
            twin_entries: twin.map(|twin| twin.entries),
            twin_bytes: twin.map(|twin| twin.bytes),
            disk: stage.disk_work[state.index],
            tiers: tiers.map(|tiers| tiers.summary(&stage.instance, state, ttl)).unwrap_or_default(),
            reads: self.reads_of(number),
            blamed: (!damage.is_empty()).then(|| {
                damage.iter().filter(|each| each.is_output).flat_map(|each| each.blamed.get(&state.path)).sum()
            }),
            sql: state.sql.clone(),
            ttl_ms: if state.sql.is_some() { ttl } else { now.ttl_ms },
            ..now
        };
        if stored.projection.is_estimate() {
            summary.project(stored.projection, stored.stores().map(Store::row_count).sum());
        }
        summary
    }
}
