//! The figures of a call log's replay: each state's reads and misses, and what the log cannot know.

use crate::{
    engine::Run,
    job::JobState,
    model::{CallLogSummary, Interval, LogClock, ReadAge, Reads, WrongByBucket},
    operator::{Counters, ReadCounts},
    sampling::{Projection, estimate_weighted},
    state::backend::BackendKind,
    units::{Span, counted},
};

/// A count for all keys, with its range. Unlike a count of wrong results, it is 0 if the sample has none.
fn scaled(counts: &WrongByBucket, projection: Projection, may_be_any: bool, weight: u64) -> (u64, Option<[u64; 2]>) {
    (projection.up(counts.0.iter().sum()), estimate_weighted(counts, projection, may_be_any, weight).1)
}

impl Run {
    pub(super) fn call_log_summary(&self) -> Option<CallLogSummary> {
        let log = self.job.call_log.as_ref()?;
        let (mut summary, backend) = (log.summary(), &self.tuning().backend);
        if backend.config.kind == BackendKind::RocksDb {
            let (_, _, interval, _) = log.deployment();
            let fewer = interval.filter(|_| backend.checkpoint == Interval::Auto).map(|interval| {
                format!(" The job checkpoints every {interval}, so it may clean up sooner than this replay.")
            });
            let noise = "Stored sizes are estimates, on the high side: a log has no values, so here they do not compress. \
                SQL's rows may take half as much.";
            summary.blind_spots.push(noise.to_owned() + fewer.unwrap_or_default().as_str());
        }
        Some(summary)
    }

    /// Whether the copy of an operator with these counters has done other than the log says, or by another clock.
    /// What one state finds may decide what the job does with another, so this is of all its states.
    pub(super) fn is_guessed(&self, operator: usize, counters: &Counters) -> bool {
        let has_left_log = |state| ReadCounts::of(counters, state).has_left_log();
        let mut states = 0..self.job.states_of(operator).len();
        self.job.call_log.as_ref().is_some_and(|log| log.clock() == LogClock::Watermark)
            || (self.job.operators[operator].declared.emits_reads && states.any(has_left_log))
    }

    pub(super) fn reads_of(&self, number: usize) -> Option<Reads> {
        let state = &self.job.states[number];
        let logged_ttl_ms = match (&self.job.call_log, &state.sql) {
            (Some(log), _) => log.operators[state.operator].states[state.index].tuning.ttl_in_effect(),
            (_, Some(sql)) if !sql.is_by_timers => sql
                .setting
                .zip(self.inputs.flink_run())
                .map(|(setting, run)| run.ttls[setting])
                .filter(|ttl| *ttl > Span::ZERO),
            _ => return None,
        };
        let (projection, tuning) = (self.job.projection, &self.tuning().states[number]);
        let own = &self.dataflow.stages[state.operator].instance.counters;
        let counts = ReadCounts::of(own, state.index);
        let (reads, reads_range) = scaled(&counts.reads(), projection, true, 1);
        let lookups = projection.up(counts.lookups());
        let known = Reads { reads, reads_range, lookups, logged_ttl_ms, ..Reads::default() };
        let Some(twin) = &self.twin else { return Some(known) };

        let (weight, twin) = (twin.comparisons[state.operator].weight(), &twin.instances[state.operator].counters);
        let is_guessed = |counters| self.is_guessed(state.operator, counters);
        let counts = ReadCounts::of(twin, state.index);
        let has_had_ttl = tuning.ttl_in_effect().is_some() || counts.misses().0.iter().any(|misses| *misses > 0);
        let (misses, misses_range) = scaled(&counts.misses(), projection, has_had_ttl, weight);
        let is_estimate = if state.sql.is_some() { self.is_sql_estimate() } else { is_guessed(own) };
        let observed = match state.sql {
            Some(_) => (!is_estimate).then_some((misses, misses_range)),
            None => Some(scaled(&counts.observed_misses(), projection, logged_ttl_ms.is_some(), 1)),
        };
        // Only misses are weighted as they come. The rest cannot be scaled once the twin has let keys go.
        let is_whole = weight == 1;
        let scale = |bucket: ReadAge| ReadAge { reads: projection.up(bucket.reads), ..bucket };
        let read_ages: Vec<ReadAge> = counts.ages(tuning.update).into_iter().map(scale).collect();
        let (safe_ttl_ms, elapsed) = (counts.safe_ttl(tuning.update), Span::between(self.clock.start, self.clock.now));
        let is_log_short = safe_ttl_ms.is_some_and(|safe| safe.ms() > elapsed.ms() / 2);
        let mut blind_spots = self.blind_spots(state, counts);
        blind_spots.extend(
            (is_log_short && state.sql.is_none())
                .then(|| format!("A log of {} cannot show much longer waits.", elapsed.rough())),
        );
        blind_spots.extend((!is_whole).then(|| "Its ages count only the keys that the twin had room for.".into()));
        let is_partial = projection.is_estimate() || !is_whole || counts.found_less() > 0;
        let has_cache = self.job.operators[state.operator].declared.has_rank_cache;
        Some(Reads {
            reads_at_stake: is_whole.then(|| read_ages.iter().map(|bucket| bucket.reads).sum()),
            misses: Some(misses),
            misses_range,
            misses_estimated: misses > 0 && is_estimate,
            observed_misses: observed.filter(|_| is_whole).map(|(misses, _)| misses),
            observed_misses_range: observed.filter(|_| is_whole).and_then(|(_, range)| range),
            safe_ttl_ms,
            safe_ttl_at_least: safe_ttl_ms.is_some() && (is_partial || is_log_short || has_cache),
            safe_ttl_estimated: safe_ttl_ms.is_some()
                && (is_guessed(twin) || self.sink_summaries().iter().any(|sink| sink.wrong > 0)),
            read_ages,
            cleared_by_timers: is_whole.then(|| projection.up(counts.cleared_by_timers())),
            blind_spots,
            ..known
        })
    }

    fn blind_spots(&self, state: &JobState, twin: ReadCounts) -> Vec<String> {
        let log = self.job.call_log.as_ref();
        let unseen = (twin.found_less() > 0).then(|| {
            let reads = counted(self.job.projection.up(twin.found_less()), "read");
            format!(
                "{}{reads} found entries that the log never saw written.",
                if self.job.projection.is_estimate() { "~" } else { "" }
            )
        });
        let sentences = [
            (
                log.is_some_and(|log| log.operators[state.operator].was_restored),
                "The job began with restored state, which the log lacks: it is larger, and entries may be older.",
            ),
            (
                self.job.operators[state.operator].declared.has_rank_cache && log.is_some(),
                "Top-N answers most reads from a cache, which the tap cannot see; after a restart it reads them all.",
            ),
            (
                twin.cleared_by_timers() > 0 && state.takes_ttl && log.is_some(),
                "Timers clear it when the log says, whatever TTL is tried here.",
            ),
            (
                log.is_some_and(|log| log.has_changed_ttl(state.operator, state.index)),
                "The job changed its TTL within the log. The replay starts with the last.",
            ),
        ];
        sentences.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).chain(unseen).collect()
    }
}
