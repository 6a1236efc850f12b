//! An open call log: the job that wrote it, and what it cannot tell.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use super::{
    attempt::{Attempt, is_real},
    blocks::{End, Header, Hidden, KeyForm, read_records},
    files::LogLocation,
    index::Index,
    keys::name_of,
    records::{Decoded, Records, Slot},
};
use crate::{
    Error, Result, limits,
    model::{CallLogSummary, LogClock, StateTuning},
    source::Copies,
    state::Kind,
    units::{Millis, Share, Span, counted},
};

/// A tap writes far more often. A log that has been left for this long without an end was cut off.
const LONGEST_SILENCE: Duration = Duration::from_mins(10);
const SHORTEST_SCAN_INTERVAL: Duration = Duration::from_millis(100);
/// A large folder is scanned less often, so that scans take no more than one part in this many of the time.
const WAIT_PER_SCAN_TIME: u32 = 10;
const MOST_FAULTS_LISTED: usize = 5;

#[derive(Clone, PartialEq)]
pub(crate) struct TappedState {
    pub name: String,
    pub kind: Kind,
    pub is_namespaced: bool,
    /// What it ran with last.
    pub tuning: StateTuning,
}

#[derive(Clone, PartialEq)]
pub(crate) struct TappedOperator {
    pub(super) id: String,
    /// Its uid, or else Flink's name for it. No two have the same.
    pub name: String,
    pub states: Vec<TappedState>,
    /// Whether the log began with state that it did not see written.
    pub was_restored: bool,
    /// The time of its first record that has a real one.
    pub(super) start: Option<Millis>,
}

impl TappedOperator {
    /// One of a SQL job, which has no log of its own.
    pub fn named(name: &str, states: Vec<TappedState>) -> Self {
        Self { id: String::new(), name: name.into(), states, was_restored: false, start: None }
    }
}

/// What changes as the log grows, or as it is read.
pub(super) struct Shared {
    pub index: Index,
    next_scan: Instant,
    pub largest_step: Span,
    pub excess_bytes: u64,
    /// What the feeds have had to leave out.
    pub warnings: BTreeSet<String>,
}

pub(crate) struct CallLog {
    location: LogLocation,
    /// That of the latest attempt.
    pub(super) header: Header,
    pub operators: Vec<TappedOperator>,
    /// Whether runs wait for more of it.
    pub is_followed: bool,
    /// The time of its first record, and the last time that it had told when it was opened.
    pub start: Millis,
    pub end: Millis,
    /// The most subtasks and key groups that any of its operators last ran with.
    pub parallelism: u16,
    pub key_groups: u16,
    shared: Mutex<Shared>,
}

impl Attempt {
    /// Its states, each with its index among those of its operator.
    pub(super) fn slots(&self, states: &[TappedState]) -> Vec<Slot> {
        let slot = |own: &super::blocks::DeclaredState| {
            let is_same = |state: &TappedState| {
                (&state.name, state.kind, state.is_namespaced) == (&own.name, own.kind, own.namespaced)
            };
            let index = states.iter().position(is_same).map(|index| index as u8);
            Slot { logged: own.index, index, kind: own.kind, is_namespaced: own.namespaced }
        };
        self.states.iter().map(slot).collect()
    }

    /// The time of its first kept record that has a real one.
    fn start(&self) -> Option<Millis> {
        let (slots, mut record) = (self.slots(&[]), Decoded::default());
        self.blocks[..self.kept().blocks].iter().find_map(|(file, at)| {
            let mut records = Records::new(read_records(&*file.open().ok()?, *at).ok()?);
            loop {
                match records.next_time()? {
                    time if is_real(time) => return Some(time),
                    _ => records.decode(&slots, self.header.plain_keys, false, &mut record)?,
                }
            }
        })
    }
}

/// An operator, from its attempts in the order of their start.
fn operator_of(attempts: &[&Attempt]) -> Option<TappedOperator> {
    let latest = &attempts.last()?.header;
    let mut states: Vec<TappedState> = Vec::new();
    for declared in attempts.iter().flat_map(|attempt| &attempt.states) {
        let (name, tuning) = (declared.name.clone(), declared.tuning());
        let state = TappedState { name, kind: declared.kind, is_namespaced: declared.namespaced, tuning };
        match states.iter_mut().find(|known| known.name == state.name) {
            Some(known) => *known = state,
            None => states.push(state),
        }
    }
    states.sort_by(|a, b| a.name.cmp(&b.name));
    (!states.is_empty()).then(|| TappedOperator {
        id: latest.operator_id.clone(),
        name: latest.uid.clone().unwrap_or_else(|| latest.operator.clone()),
        states,
        was_restored: attempts[0].header.restored.is_some(),
        start: attempts.iter().filter_map(|attempt| attempt.start()).min(),
    })
}

fn operators_of(attempts: &[&Attempt]) -> Vec<TappedOperator> {
    let mut by_id: BTreeMap<&str, Vec<&Attempt>> = BTreeMap::new();
    attempts.iter().for_each(|attempt| by_id.entry(&attempt.header.operator_id).or_default().push(attempt));
    let mut operators: Vec<TappedOperator> = by_id.values().filter_map(|attempts| operator_of(attempts)).collect();
    let names: Vec<String> = operators.iter().map(|operator| operator.name.clone()).collect();
    for operator in &mut operators {
        if operator.name.is_empty() || names.iter().filter(|name| **name == operator.name).count() > 1 {
            operator.name = format!("{}-{:.6}", operator.name, operator.id);
        }
    }
    operators.sort_by(|a, b| a.name.cmp(&b.name));
    operators
}

/// Whether an attempt is part of the story that ends with this header.
pub(super) fn counts(attempt: &Attempt, latest: &Header) -> bool {
    !attempt.is_undone() && attempt.header.is_tapped_like(latest)
}

/// A sentence for each reason that hides states, with their names.
fn hidden_states<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> impl Iterator<Item = String> {
    let mut by_reason: BTreeMap<Hidden, BTreeSet<String>> = BTreeMap::new();
    for Attempt { header, hidden, .. } in attempts {
        for (reason, name) in hidden {
            let operator = header.uid.as_ref().unwrap_or(&header.operator);
            by_reason.entry(*reason).or_default().insert(format!("{operator}/{name}"));
        }
    }
    by_reason.into_iter().map(|(reason, names)| {
        format!("The tap cannot see state {}: {}.", reason.place(), Vec::from_iter(names).join(", "))
    })
}

impl CallLog {
    /// With `may_follow`, a log that is still being written is followed; with `must_follow`, any log is.
    pub fn open(location: LogLocation, label: &str, may_follow: bool, must_follow: bool) -> Result<Self> {
        let mut index = Index::new();
        index.scan(&location)?;
        let refuse = |why: &str| {
            let fault = index.faults(false).first().map(|fault| format!(". Also, {fault}")).unwrap_or_default();
            Error::at(label, format!("{why}{fault}"))
        };
        let all: Vec<&Attempt> = index.by_start().into_iter().map(|attempt| &index.attempts[attempt]).collect();
        let latest = all
            .last()
            .ok_or_else(|| refuse("there is no readable *.calls file here; name the job's shelflife.tap.dir"))?;
        let header = latest.header.clone();
        let attempts: Vec<&Attempt> = all.into_iter().filter(|attempt| counts(attempt, &header)).collect();
        let operators = operators_of(&attempts);
        let Some(start) = operators.iter().filter_map(|operator| operator.start).min() else {
            if let Some(hidden) = hidden_states(attempts.iter().copied()).next() {
                return Err(refuse(&format!("this log has no calls. {}", hidden.trim_end_matches('.'))));
            }
            return Err(refuse(if attempts.iter().any(|attempt| attempt.kept().blocks > 0) {
                "no call in this log has a time, as the job had no watermark; give it one, or set shelflife.tap.clock: processing"
            } else {
                "this log has no calls yet; let the job run on, or raise shelflife.tap.sample"
            }));
        };
        if operators.iter().map(|operator| operator.states.len()).sum::<usize>() > limits::STATES {
            let advice = "copy the files of the operators that you want to another folder";
            return Err(refuse(&format!("this log has over {} states; {advice}", limits::STATES)));
        }
        let running = || attempts.iter().filter(|attempt| attempt.replaced_from.is_none());
        let is_growing = running().any(|attempt| attempt.end.is_none())
            && index.last_written.elapsed().unwrap_or_default() < LONGEST_SILENCE;
        Ok(Self {
            is_followed: may_follow && (is_growing || must_follow),
            end: attempts.iter().filter_map(|attempt| attempt.kept_until()).fold(start, Millis::max),
            parallelism: running().map(|attempt| attempt.header.parallelism).max().unwrap_or(1),
            key_groups: running().map(|attempt| attempt.header.max_parallelism).max().unwrap_or(128),
            location,
            header,
            operators,
            start,
            shared: Mutex::new(Shared {
                index,
                next_scan: Instant::now(),
                largest_step: Span::ZERO,
                excess_bytes: 0,
                warnings: BTreeSet::new(),
            }),
        })
    }

    pub(super) fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes in what has been written since the last scan, unless that was only just now.
    pub(super) fn scan_if_due(&self) -> Result<()> {
        let (mut shared, started) = (self.shared(), Instant::now());
        if started < shared.next_scan {
            return Ok(());
        }
        let outcome = shared.index.scan(&self.location);
        shared.next_scan = Instant::now() + (started.elapsed() * WAIT_PER_SCAN_TIME).max(SHORTEST_SCAN_INTERVAL);
        outcome
    }

    pub fn path(&self) -> Option<&Path> {
        if let LogLocation::Path(path) = &self.location { Some(path) } else { None }
    }

    pub fn job_name(&self) -> &str {
        &self.header.job
    }

    pub fn sample(&self) -> Share {
        self.header.sample
    }

    pub fn clock(&self) -> LogClock {
        self.header.clock
    }

    /// The job's Flink release, backend, checkpoint interval and options, as it named them.
    pub fn deployment(&self) -> (&str, &str, Option<Span>, &BTreeMap<String, String>) {
        let Header { flink, backend, checkpoint_interval_ms, options, .. } = &self.header;
        (flink, backend, checkpoint_interval_ms.map(Span::millis), options)
    }

    /// The name in this log of the key that the job knows by this text.
    pub fn key_named(&self, text: &str) -> Result<String, String> {
        let has_text = |attempt: &Attempt| attempt.header.key_form == KeyForm::Text;
        if !self.shared().index.attempts.iter().any(has_text) {
            return Err(
                "this job's keys are objects, which have no text; name one by its hash, as Keys shows it".into()
            );
        }
        if self.header.plain_keys { Ok(text.into()) } else { name_of(&self.header, text) }
    }

    /// Its files, for a saved run.
    pub fn copies(&self) -> Result<Copies> {
        let copy = |file: &super::files::LogFile| {
            let name = Path::new(&file.label).file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok((name, file.open().map_err(|error| Error::at(&file.label, error))?))
        };
        self.shared().index.files().map(copy).collect()
    }

    /// What could not be read, or has been left out.
    pub fn warnings(&self) -> Vec<String> {
        let shared = self.shared();
        let mut warnings = shared.index.faults(self.is_followed);
        if warnings.len() > MOST_FAULTS_LISTED {
            let more = warnings.drain(MOST_FAULTS_LISTED..).len() as u64;
            warnings.push(format!("{} more cannot be read to the end", counted(more, "file")));
        }
        let any = |is_so: &dyn Fn(&Attempt) -> bool| shared.index.attempts.iter().any(is_so);
        let checks = [
            (
                any(&|attempt| attempt.replaced_from == Some(None) && !attempt.blocks.is_empty()),
                "the job started again from empty state, so its calls before that are left out",
            ),
            (
                any(&|attempt| !attempt.is_undone() && !attempt.header.is_tapped_like(&self.header)),
                "earlier runs with another sample, clock or salt are left out",
            ),
            (
                any(&|attempt| {
                    attempt.replaced_from.is_some() && !attempt.is_undone() && attempt.restore_point().is_none()
                }),
                "the job was restored from a checkpoint that the log does not reach, so the calls up to it are missing",
            ),
            (
                any(&|attempt| attempt.end == Some(End::Full)),
                "the log reached shelflife.tap.max-size, and ends there; for a longer one, raise that or lower the sample",
            ),
            (
                any(&|attempt| attempt.end == Some(End::Failed)),
                "the tap stopped after a fault, so later calls are missing; the TaskManager's log says why",
            ),
        ];
        warnings.extend(checks.into_iter().filter(|(is_so, _)| *is_so).map(|(_, warning)| warning.to_owned()));
        warnings.extend(shared.warnings.iter().cloned());
        warnings
    }

    /// Whether this state has run with another TTL config than its last.
    pub fn has_changed_ttl(&self, operator: usize, state: usize) -> bool {
        let (operator, shared) = (&self.operators[operator], self.shared());
        let TappedState { name, tuning, .. } = &operator.states[state];
        let attempts = shared.index.attempts.iter().filter(|attempt| attempt.header.operator_id == operator.id);
        let mut declared = attempts.filter(|attempt| counts(attempt, &self.header)).flat_map(|attempt| &attempt.states);
        declared.any(|declared| declared.name == *name && declared.tuning() != *tuning)
    }

    pub fn summary(&self) -> CallLogSummary {
        let shared = self.shared();
        let attempts = || shared.index.attempts.iter().filter(|attempt| counts(attempt, &self.header));
        let dropped_calls = attempts().fold(0u64, |sum, attempt| sum.saturating_add(attempt.dropped));
        let largest_step_ms = (self.clock() == LogClock::Watermark).then_some(shared.largest_step);
        let blind_spots = [
            (dropped_calls > 0).then(|| {
                format!("The tap dropped {}, so misses and sizes may be off.", counted(dropped_calls, "call"))
            }),
            largest_step_ms.map(|step| {
                format!(
                    "Time is the watermark, which moved by up to {} at once, so an age may be off by that. The job's own TTLs followed the wall clock.",
                    step.rough()
                )
            }),
            (shared.excess_bytes > 0).then(|| {
                format!(
                    "A hash is longer than some keys, so their entries count up to {} too much.",
                    counted(shared.excess_bytes, "byte")
                )
            }),
        ];
        let blind_spots = hidden_states(attempts()).chain(blind_spots.into_iter().flatten()).collect();
        CallLogSummary { sample: self.sample(), clock: self.clock(), largest_step_ms, dropped_calls, blind_spots }
    }
}
