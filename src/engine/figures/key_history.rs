//! One key's history. It is found by running again, with every logged action, and watching that key.

use std::sync::Arc;

use crate::{
    Error, Result,
    engine::{
        FULL_BATCH, Progress, Rerun, Run,
        dataflow::{KeyWatch, Seen},
    },
    model::{HistoryKind, KeyHistory, KeyHistoryEntry},
    operator::Port,
    source::looks_hashed,
    state::{
        Key,
        store::{CellEvent, Removal},
    },
    units::{Millis, counted},
};

const MOST_CHARACTERS: usize = 200;

impl Rerun {
    /// `on_progress` is told the share that is done, and cancels the work by returning false.
    pub fn explain(&self, key: &str, on_progress: &dyn Fn(f64) -> bool) -> Result<KeyHistory> {
        let Some(log) = &self.job.call_log else { return self.watch_key(key, on_progress) };
        // A key of a call log goes by its hash, and by the text that the job knows it by.
        let by_hash = looks_hashed(key.trim()).then(|| self.watch_key(key, on_progress)).transpose()?;
        if let Some(history) = by_hash.filter(|history| !history.history.is_empty()) {
            return Ok(history);
        }
        let name = log.key_named(key.trim()).map_err(Error::new)?;
        Ok(KeyHistory { key: key.into(), ..self.watch_key(&name, on_progress)? })
    }

    fn watch_key(&self, key: &str, on_progress: &dyn Fn(f64) -> bool) -> Result<KeyHistory> {
        let mut rerun = self.clone();
        if !self.is_exact {
            rerun.inputs = Arc::new(self.inputs.for_replay(&self.job, true, &mut |_| on_progress(0.0))?);
        }
        let mut run = rerun.start()?;
        run.watch(key);
        while run.advance_to(rerun.until, FULL_BATCH)? == Progress::Event {
            if !on_progress(run.arrivals.taken as f64 / rerun.until.taken.min(rerun.inputs.rows) as f64) {
                return Err(Error::new("stopped"));
            }
        }
        Ok(run.key_history(key))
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
    fn watch(&mut self, text: &str) {
        for (operator, stage) in self.dataflow.stages.iter_mut().enumerate() {
            let fields = self.job.operators[operator].declared.ports.iter().map(Port::key_fields).max().unwrap_or(1);
            let (mut key, layout) = (Key::default(), stage.instance.layout());
            text.splitn(fields, ',').for_each(|field| key.push_text(field.trim()));
            stage.instance.all_stores_mut().for_each(|store| store.watch(layout, key.clone()));
            if let Some(twin) = &mut self.twin {
                twin.comparisons[operator].key_watch = Some(KeyWatch::new(key.clone()));
            }
            stage.logs_every_call = true;
            stage.key_watch = Some(KeyWatch::new(key));
        }
    }

    fn key_history(&mut self, key: &str) -> KeyHistory {
        self.sync_clocks();
        let mut all =
            KeyHistory { key: key.into(), start_ms: self.clock.start, end_ms: self.now(), ..KeyHistory::default() };
        for operator in 0..self.job.operators.len() {
            let stage = &mut self.dataflow.stages[operator];
            let Some(mut watch) = stage.key_watch.take() else { continue };
            watch.finish(
                &mut stage.instance,
                self.twin.as_mut().and_then(|twin| twin.comparisons[operator].key_watch.take()),
            );
            all.omitted += watch.omitted;
            // A tapped operator's results only repeat its reads.
            let emits_reads = self.job.operators[operator].declared.emits_reads;
            let notes = watch.notes.iter().filter(|note| !(emits_reads && matches!(note.seen, Seen::Results(_))));
            all.history.extend(notes.map(|note| self.history_entry(operator, note.time, &note.seen)));
        }
        all.history.sort_by_key(|entry| entry.time_ms);
        all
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
            Seen::Results(results) => {
                return result(HistoryKind::Emitted, self.job.describe_results(operator, results));
            }
            Seen::Difference(expected, Some(_)) if self.job.operators[operator].declared.emits_reads => {
                let detail = format!("a miss; without a TTL, {}", self.job.describe_results(operator, expected));
                return result(HistoryKind::Wrong, detail);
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
