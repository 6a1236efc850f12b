//! A savepoint on disk, and a run that starts from one.
//!
//! ```text
//! "shelflife savepoint\n"   format version (u32)   MessagePack body   CRC-32 of all before (u32)
//! ```
//!
//! Numbers are big-endian. The body is [`Savepoint`] with its fields in order, so any change to the
//! types within it is a new format version.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    Run,
    arrivals::Position,
    judge::Blame,
    lane::{Clocks, Lane},
};
use crate::{
    Error, Result,
    job::replace_file,
    model::Happening,
    operator::Timers,
    source::cannot_open,
    state::{Scope, backend::SavedBackend, store::SavedState},
    units::{Millis, Size, Span, counted, date_time, nearest_hint},
};

const MAGIC: &[u8] = b"shelflife savepoint\n";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SavedLane {
    subtasks: Vec<SavedBackend>,
    timers: Timers,
}

#[derive(Serialize, Deserialize)]
struct SavedStage {
    uid: String,
    watermark: Millis,
    stored: SavedLane,
    /// What the state and its tiers hold together.
    tiered: Option<SavedLane>,
    twin: Option<SavedLane>,
    blame: Option<Blame>,
}

/// A canonical savepoint of a whole job, with its twin and its sources' positions.
#[derive(Serialize, Deserialize)]
pub(crate) struct Savepoint {
    pub time: Millis,
    delay: Span,
    sources: Vec<(String, Position)>,
    stages: Vec<SavedStage>,
    /// The file that it was read from, for messages.
    #[serde(skip)]
    label: String,
}

impl SavedLane {
    fn of(lane: &Lane) -> Self {
        Self {
            subtasks: lane.backends.iter().map(|backend| backend.savepoint()).collect(),
            timers: lane.timers.clone(),
        }
    }

    fn bytes(&self) -> u64 {
        self.subtasks.iter().map(SavedBackend::canonical_bytes).sum::<u64>() + self.timers.bytes()
    }

    /// Each state's name and entries.
    fn states(&self) -> impl Iterator<Item = (&str, u64)> {
        let entries = |index: usize| {
            self.subtasks.iter().filter_map(|subtask| subtask.states.get(index)).map(SavedState::entries).sum()
        };
        self.subtasks
            .iter()
            .take(1)
            .flat_map(|first| &first.states)
            .enumerate()
            .map(move |(index, state)| (state.spec.name.as_str(), entries(index)))
    }

    /// Keyed rows go to the subtask that now owns their key group, so the parallelism may differ.
    fn load_into(&self, lane: &mut Lane) -> Result<()> {
        let subtasks = lane.backends.len();
        for (subtask, backend) in lane.backends.iter_mut().enumerate() {
            let layout = backend.layout();
            for (saved_subtask, saved) in self.subtasks.iter().enumerate() {
                if saved.layout != layout {
                    return Err(Error::new(
                        "its key or its max_parallelism has changed, which Flink cannot restore either",
                    ));
                }
                for state in &saved.states {
                    let Some(index) = backend.stores().iter().position(|store| store.spec.name == state.spec.name)
                    else {
                        continue;
                    };
                    let belongs = |key: &[u8]| match state.spec.scope {
                        Scope::Keyed => layout
                            .split_key(key)
                            .is_none_or(|(key, _)| layout.subtask_of(layout.group_of(&key), subtasks) == subtask),

                        Scope::Operator => saved_subtask % subtasks == subtask,
                        Scope::Broadcast => saved_subtask == 0,
                    };
                    let rows = state.rows.iter().filter(|(key, _)| belongs(key)).cloned().collect();
                    backend.load(index, SavedState { spec: state.spec.clone(), stamped: state.stamped, rows })?;
                }
            }
        }
        lane.timers = self.timers.clone();
        Ok(())
    }
}

impl Savepoint {
    /// The size of the savepoint that Flink would write.
    pub fn canonical_bytes(&self) -> u64 {
        self.stages.iter().map(|stage| stage.stored.bytes()).sum()
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut bytes = [MAGIC, &FORMAT_VERSION.to_be_bytes()].concat();
        rmp_serde::encode::write(&mut bytes, self).map_err(Error::new)?;
        bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
        replace_file(path, |file| file.write_all(&bytes))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let refuse = |why: &str| Error::at(path.display(), why);
        let bytes = fs::read(path).map_err(|error| Error::new(cannot_open(path, &error)))?;
        let damaged = || refuse("this savepoint is cut short or damaged: its checksum does not match. Take it again");
        let rest = bytes
            .strip_prefix(MAGIC)
            .ok_or_else(|| refuse("this is not a savepoint that `shelflife run --savepoint` wrote"))?;
        let ((version, rest), (checked, checksum)) =
            rest.split_first_chunk().zip(bytes.split_last_chunk()).ok_or_else(damaged)?;
        if crc32fast::hash(checked) != u32::from_be_bytes(*checksum) {
            return Err(damaged());
        }
        match u32::from_be_bytes(*version) {
            FORMAT_VERSION => rmp_serde::from_slice(rest)
                .map(|savepoint| Self { label: path.display().to_string(), ..savepoint })
                .map_err(|_| damaged()),
            version => Err(refuse(&format!(
                "this savepoint has format version {version}, and this shelflife reads {FORMAT_VERSION}; upgrade it"
            ))),
        }
    }
}

impl Run {
    pub fn savepoint(&mut self) -> Savepoint {
        self.sync_clocks();
        let stages = self.stages.iter().map(|stage| SavedStage {
            uid: self.job.operators[stage.index].uid.clone(),
            watermark: stage.watermark,
            stored: SavedLane::of(stage.stored()),
            tiered: stage.tiers.as_ref().map(|_| SavedLane::of(&stage.acting)),
            twin: stage.twin.as_ref().map(SavedLane::of),
            blame: stage.judge.blame.clone(),
        });
        let sources = self
            .job
            .sources
            .iter()
            .enumerate()
            .map(|(index, source)| (source.name.clone(), self.arrivals.position(index)));
        Savepoint {
            time: self.now,
            delay: self.arrivals.delay,
            sources: sources.collect(),
            stages: stages.collect(),
            label: "the running job".into(),
        }
    }

    pub(super) fn savepoint_bytes(&self) -> u64 {
        self.stages.iter().map(|stage| SavedLane::of(stage.stored()).bytes()).sum()
    }

    /// State is matched by operator uid and state name, as in Flink.
    pub(super) fn restore_from(&mut self, savepoint: &Savepoint) -> Result<()> {
        let job = self.job.clone();
        for saved in &savepoint.stages {
            let uid = &saved.uid;
            let index = job.operators.iter().position(|operator| operator.uid == *uid);
            if index.is_none() && !job.allows_non_restored_state {
                let hint = nearest_hint(uid, job.operators.iter().map(|operator| &operator.uid));
                return Err(Error::new(format!(
                    "{} has state for the operator \"{uid}\", which this job lacks, so Flink would refuse to restore it. Keep that uid ({hint}), \
                     or leave its state behind with --allow-non-restored-state, or allow_non_restored_state = true",
                    savepoint.label
                )));
            }
            let is_taken = |name: &str| {
                index.is_some_and(|index| job.states[job.states_of(index)].iter().any(|state| state.spec.name == name))
            };
            for (name, entries) in saved.stored.states().filter(|(name, _)| !is_taken(name)) {
                self.warnings.push(format!(
                    "left behind: {} of {uid}/{name}, which no state of this job takes",
                    counted(entries, "entry")
                ));
            }
            let Some(stage) = index.map(|index| &mut self.stages[index]) else { continue };
            stage.watermark = stage.watermark.max(saved.watermark);
            stage.advance(self.now);
            let all = saved.tiered.as_ref().unwrap_or(&saved.stored);
            let mut loaded = saved.stored.load_into(stage.stored_mut());
            if stage.tiers.is_some() {
                loaded = loaded.and_then(|()| all.load_into(&mut stage.acting));
            }
            let loaded = loaded.and_then(|()| {
                stage.twin.iter_mut().try_for_each(|twin| saved.twin.as_ref().unwrap_or(all).load_into(twin))
            });
            loaded.map_err(|error| Error::at(format!("{}, operator \"{uid}\"", savepoint.label), error))?;
            stage.judge.blame.iter_mut().zip(&saved.blame).for_each(|(blame, saved)| blame.clone_from(saved));
            stage.note_live_peaks(Clocks { now: self.now, watermark: stage.watermark });
        }
        for (name, position) in &savepoint.sources {
            let Some(source) = job.sources.iter().position(|source| source.name == *name) else { continue };
            if self.arrivals.resume(source, *position)? {
                self.arrivals.delay = savepoint.delay;
            }
        }
        if self.arrivals.peek().is_some_and(|(_, time)| time < self.now) {
            self.warnings.push(format!(
                "the input starts before the savepoint's time, {}, so its earlier events all run at that time",
                date_time(self.now)
            ));
        }
        self.collect_disk_events();
        self.recorder.log(
            self.now,
            Happening::Note(format!("restored {} from {}", Size(savepoint.canonical_bytes()), savepoint.label)),
        );
        Ok(())
    }
}
