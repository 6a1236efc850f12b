//! One key's history. It is found by running again, with every logged action, and watching that key.

use std::sync::Arc;

use crate::{
    Error, Result,
    engine::{
        FULL_BATCH, Progress, Rerun, Run,
        dataflow::{KeyWatch, Seen},
    },
    model::{HistoryKind, Interval, KeyHistory, KeyHistoryEntry, WrongResult},
    operator::{Port, TimeDomain, Timer, is_of_timer},
    source::looks_hashed,
    state::{
        Key, Visibility,
        backend::BackendKind,
        store::{CellEvent, Removal},
    },
    units::{Millis, Span, counted, date_time},
};

const MOST_CHARACTERS: usize = 200;

impl Rerun {
    /// `on_progress` is told the share that is done, and cancels the work by returning false.
    pub fn explain(&self, key: &str, on_progress: &dyn Fn(f64) -> bool) -> Result<KeyHistory> {
        self.explain_in(key, None, on_progress)
    }

    /// A first answer in a small part of the time, from that key alone in one operator, with no cleanup. `None` where
    /// the key's history rests on more than its own rows.
    pub fn explain_quickly(&self, key: &str, operator: usize, on_progress: &dyn Fn(f64) -> bool) -> Option<KeyHistory> {
        let declared = &self.job.operators.get(operator)?.declared;
        let is_own = !declared.reads_operator()
            && declared.ports.iter().all(|port| !port.is_broadcast)
            && !declared.has_rank_cache;
        let is_steady = self.actions.is_empty() && self.job.schedule.is_empty() && self.options.savepoint.is_none();
        let hides_expired = self.tuning.states.iter().all(|state| state.visibility == Visibility::NeverReturnExpired);
        let mut rerun = self.clone();
        (rerun.tuning.backend.config.kind, rerun.tuning.backend.checkpoint) = (BackendKind::Heap, Interval::Off);
        rerun
            .tuning
            .states
            .iter_mut()
            .for_each(|state| (state.in_background, state.cleanup_size, state.every_record) = (false, None, false));
        (is_own && is_steady && hides_expired).then(|| rerun.explain_in(key, Some(operator), on_progress).ok())?
    }

    fn explain_in(&self, key: &str, alone_in: Option<usize>, on_progress: &dyn Fn(f64) -> bool) -> Result<KeyHistory> {
        let watch = |key: &str| self.watch_key(key, alone_in, on_progress);
        let Some(log) = &self.job.call_log else { return watch(key) };
        // A key of a call log goes by its hash, and by the text that the job knows it by.
        let by_hash = looks_hashed(key.trim()).then(|| watch(key)).transpose()?;
        if let Some(history) = by_hash.filter(|history| !history.history.is_empty()) {
            return Ok(history);
        }
        let name = log.key_named(key.trim()).map_err(Error::new)?;
        Ok(KeyHistory { key: key.into(), ..watch(&name)? })
    }

    fn watch_key(&self, key: &str, alone_in: Option<usize>, on_progress: &dyn Fn(f64) -> bool) -> Result<KeyHistory> {
        let mut rerun = self.clone();
        if !self.is_exact {
            rerun.inputs = Arc::new(self.inputs.for_replay(&self.job, true, &mut |_| on_progress(0.0))?);
        }
        let mut run = rerun.start()?;
        run.watch(key, alone_in);
        while run.advance_to(rerun.until, FULL_BATCH)? == Progress::Event {
            run.merge_notes();
            if !on_progress(run.arrivals.taken as f64 / rerun.until.taken.min(rerun.inputs.rows) as f64) {
                return Err(Error::new("stopped"));
            }
        }
        Ok(KeyHistory { is_partial: alone_in.is_some(), ..run.key_history(key) })
    }
}

fn removed_by(why: Removal) -> &'static str {
    match why {
        Removal::Job => "the job",
        Removal::Overwrite => "a write over it",
        Removal::Read => "a read that found it expired",
        Removal::IncrementalCleanup => "incremental cleanup",
        Removal::CompactionFilter => "the compaction filter",
        Removal::SnapshotFilter => "the snapshot filter",
        Removal::FileDropped => "FIFO compaction",
    }
}

impl Run {
    /// Commas separate a key's fields, where it has several.
    fn watch(&mut self, text: &str, alone_in: Option<usize>) {
        for (operator, stage) in self.dataflow.stages.iter_mut().enumerate() {
            let fields = self.job.operators[operator].declared.ports.iter().map(Port::key_fields).max().unwrap_or(1);
            let (mut key, layout) = (Key::default(), stage.instance.layout());
            text.splitn(fields, ',').for_each(|field| key.push_text(field.trim()));
            if alone_in.is_some_and(|own| own != operator) {
                // No key has more fields than this, so the operator gets no call.
                (0..=fields).for_each(|_| key.push_text(""));
            }
            stage.instance.all_stores_mut().for_each(|store| store.watch(layout, key.clone()));
            if let Some(twin) = &mut self.twin {
                twin.comparisons[operator].key_watch = Some(KeyWatch::new(key.clone(), alone_in.is_some()));
            }
            stage.logs_every_call = true;
            stage.key_watch = Some(KeyWatch::new(key, alone_in.is_some()));
        }
    }

    fn merge_notes(&mut self) {
        for (operator, stage) in self.dataflow.stages.iter_mut().enumerate() {
            let twin = self.twin.as_mut().and_then(|twin| twin.comparisons[operator].key_watch.as_mut());
            stage.key_watch.iter_mut().zip([twin]).for_each(|(watch, twin)| watch.merge(twin));
        }
    }

    /// The wrong results at a SQL job's sinks that are blamed on this key. Only some are known.
    fn wrong_at_sinks(&self, key: &str) -> Vec<KeyHistoryEntry> {
        let Some(flink) = self.inputs.flink_run().filter(|_| !self.is_sql_estimate()) else { return Vec::new() };
        let entry = |result: &Arc<WrongResult>| {
            let expiry = result.expiry.as_ref().filter(|expiry| expiry.key == key && result.time <= self.now())?;
            let (sink, input) = (&self.job.operators[result.operator].uid, result.input.as_deref().unwrap_or_default());
            let what = result
                .difference
                .clone()
                .unwrap_or_else(|| format!("expected {}, got {}", result.expected, result.actual));
            let (subject, detail) = (self.job.states[expiry.state].path.clone(), format!("at {sink}, {what}; {input}"));
            Some(KeyHistoryEntry { time_ms: result.time, subject, what: HistoryKind::Wrong, detail, stored: None })
        };
        flink.outcome().examples.iter().filter_map(entry).collect()
    }

    fn key_history(&mut self, key: &str) -> KeyHistory {
        self.sync_clocks();
        self.dataflow
            .stages
            .iter_mut()
            .for_each(|stage| stage.key_watch.iter_mut().for_each(|watch| watch.finish(&mut stage.instance)));
        self.merge_notes();
        let mut all =
            KeyHistory { key: key.into(), start_ms: self.clock.start, end_ms: self.now(), ..KeyHistory::default() };
        all.has_only_examples = self.job.sql.is_some();
        let mut entries = Vec::new();
        for (operator, watch) in self
            .dataflow
            .stages
            .iter()
            .enumerate()
            .filter_map(|(operator, stage)| Some((operator, stage.key_watch.as_ref()?)))
        {
            all.omitted += if self.job.operators[operator].declared.is_sink { 0 } else { watch.omitted };
            // A replay's events and results only repeat its calls.
            let is_shown = |seen: &Seen| match seen {
                Seen::Input(_, event) if self.job.operators[operator].declared.emits_reads => is_of_timer(event),
                Seen::Results(_) => !self.job.operators[operator].declared.emits_reads,
                _ => !self.job.operators[operator].declared.is_sink,
            };
            entries.extend(
                watch
                    .notes
                    .iter()
                    .filter(|note| is_shown(&note.seen))
                    .map(|note| self.history_entry(operator, note.time, &note.seen)),
            );
        }
        entries.extend(self.wrong_at_sinks(key));
        entries.sort_by_key(|entry| entry.time_ms);
        for entry in entries {
            match entry.what {
                HistoryKind::Input | HistoryKind::Timer => all.calls.push((all.history.len(), entry)),
                _ => all.history.push(entry),
            }
        }
        all
    }

    fn describe_timer(&self, timer: Timer) -> String {
        let clock = if timer.domain() == TimeDomain::Event { "event" } else { "processing" };
        format!(
            "for {} ({}), in {clock} time",
            date_time(timer.time()),
            Span::between(self.clock.start, timer.time()).rough()
        )
    }

    fn history_entry(&self, operator: usize, time_ms: Millis, seen: &Seen) -> KeyHistoryEntry {
        let result = |what, detail| KeyHistoryEntry {
            time_ms,
            subject: self.job.operators[operator].uid.clone(),
            what,
            detail,
            stored: None,
        };
        let (state, event) = match seen {
            Seen::State(state, event) => (&self.job.states[self.job.states_of(operator).start + state], event),
            Seen::Input(..) if self.job.operators[operator].declared.emits_reads => {
                return result(HistoryKind::Timer, "fired".into());
            }
            Seen::Input(input, event) => {
                return result(HistoryKind::Input, self.job.describe_input(operator, *input, event));
            }
            Seen::TimerFired(timer) => {
                return result(HistoryKind::Timer, format!("fired, {}", self.describe_timer(*timer)));
            }
            Seen::Timer(timer, is_set) => {
                return result(
                    HistoryKind::Timer,
                    format!("{} {}", if *is_set { "set" } else { "deleted" }, self.describe_timer(*timer)),
                );
            }
            Seen::Results(results) => {
                return result(HistoryKind::Emitted, self.job.describe_results(operator, results));
            }
            Seen::Difference(expected, Some(_)) if self.job.operators[operator].declared.emits_reads => {
                let detail = format!("a miss; without a TTL, {}", self.job.describe_results(operator, expected));
                return result(if self.job.sql.is_some() { HistoryKind::Missed } else { HistoryKind::Wrong }, detail);
            }
            Seen::Difference(expected, Some(cause)) => {
                return result(
                    HistoryKind::Wrong,
                    format!("{cause}; expected {}", self.job.describe_results(operator, expected)),
                );
            }
            Seen::Difference(expected, None) => {
                return result(
                    HistoryKind::Accepted,
                    format!("past the lookback; the twin gave {}", self.job.describe_results(operator, expected)),
                );
            }
        };
        let value: String = match event.cells {
            1 => state.spec.display(&event.map_key, &event.payload).chars().take(MOST_CHARACTERS).collect(),
            cells => counted(cells, "entry"),
        };
        let (what, detail) = match event.cell_event {
            CellEvent::Written => (HistoryKind::Written, value),
            CellEvent::Read => (HistoryKind::Read, value),
            CellEvent::Refreshed => (HistoryKind::Refreshed, format!("{value}, by a read")),
            CellEvent::ServedStale => (HistoryKind::Read, format!("{value}, though expired")),
            // For a call log, only the TTL makes a miss.
            CellEvent::Missed if self.job.operators[operator].declared.emits_reads => {
                (HistoryKind::Read, "nothing is stored".into())
            }
            CellEvent::Missed => (HistoryKind::Missed, "nothing is stored".into()),
            CellEvent::Expired => (HistoryKind::Expired, value),
            CellEvent::Revived => (HistoryKind::Revived, format!("{value}, by a longer TTL")),
            CellEvent::Removed(why) => (HistoryKind::Removed, format!("{value}, by {}", removed_by(why))),
        };
        KeyHistoryEntry { time_ms, subject: state.path.clone(), what, detail, stored: Some(event.stored) }
    }
}
