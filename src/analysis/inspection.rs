//! A snapshot's statistics under an assumed time and TTLs, which the snapshot itself does not store.

use super::findings;
use crate::{
    flink::snapshot::{SnapshotStats, StateStats},
    model::{AgeBucket, InspectedFile, InspectedState, Inspection, LargestKey, OtherState, SnapshotPart},
    state::{backend::Split, store::Amount},
    units::{Millis, Share, Span, date_time},
};

const LARGEST_KEYS: usize = 10;
const AGE_BUCKETS: usize = 10;

pub(crate) struct InspectedSnapshot {
    pub stats: SnapshotStats,
    pub earlier: Option<SnapshotStats>,
    /// The time between the two, if the user gave it.
    pub apart: Option<Span>,
    pub now: Option<Millis>,
    /// One for each state.
    pub ttls: Vec<Option<Span>>,
}

impl InspectedSnapshot {
    /// Puts two snapshots in order: by their newest timestamps, or else by their checkpoint ids.
    pub fn in_order(one: SnapshotStats, other: SnapshotStats) -> [SnapshotStats; 2] {
        let is_swapped = match one.latest_time().zip(other.latest_time()) {
            Some((first, second)) if first != second => second < first,
            _ => other.snapshot.checkpoint_id < one.snapshot.checkpoint_id,
        };
        if is_swapped { [other, one] } else { [one, other] }
    }

    fn apart(&self) -> Option<Span> {
        let earlier = self.earlier.as_ref()?;
        let stamped = || Some(Span::between(earlier.latest_time()?, self.stats.latest_time()?));
        self.apart.or_else(stamped).filter(|apart| *apart > Span::ZERO)
    }

    fn keyed_bytes(&self) -> u64 {
        self.stats.states.iter().map(|state| state.scaled(state.total.bytes)).sum()
    }

    fn other_bytes(&self) -> u64 {
        self.stats.others.values().map(|(_, bytes)| *bytes).fold(0, u64::saturating_add)
    }

    fn parts(&self, states: &[InspectedState]) -> Vec<SnapshotPart> {
        let splits = || states.iter().filter_map(|state| state.split);
        let dead: u64 = splits().map(|split| split.overwritten + split.tombstones).sum();
        let known = [self.keyed_bytes(), self.other_bytes(), dead].map(|bytes| bytes as i64);
        let rest = known.iter().fold(self.stats.size().0 as i64, |rest, bytes| rest.saturating_sub(*bytes));
        let rest_name = match (rest < 0, splits().next().is_some()) {
            (true, _) => "saved by compression",
            (false, true) => "indexes, RocksDB's own files and _metadata",
            (false, false) => "headers, lengths and _metadata",
        };
        let names =
            ["keyed state", "timers, and state that is not keyed", "overwritten records and tombstones", rest_name];
        let parts = names.into_iter().zip(known.into_iter().chain([rest])).filter(|(_, bytes)| *bytes != 0);
        parts.map(|(name, bytes)| SnapshotPart { name: name.into(), bytes }).collect()
    }

    pub fn now(&self) -> Option<Millis> {
        self.now.or_else(|| self.stats.latest_time())
    }

    /// The newest timestamp of a state that is expired.
    pub fn cutoff(&self, state: usize, ttl: Option<Span>) -> Option<Millis> {
        Some(self.now()?.saturating_sub(ttl?.ms())).filter(|_| self.stats.states[state].has_ttl)
    }

    pub fn expired(&self, state: usize, ttl: Option<Span>) -> Option<Amount> {
        let found = &self.stats.states[state];
        self.cutoff(state, ttl).map(|cutoff| found.scaled_amount(found.ages.up_to(cutoff)))
    }

    fn ages(&self, state: &StateStats) -> Vec<AgeBucket> {
        let Some(([oldest, _], now)) = state.ages.range.zip(self.now()) else { return Vec::new() };
        let longest = (Span::between(oldest, now) + Span::millis(1)).round_up();
        let mut edges: Vec<Span> = Span::round_ones().take_while(|edge| *edge < longest).chain([longest]).collect();
        edges = edges.into_iter().rev().take(AGE_BUCKETS).collect();
        let times: Vec<Millis> = edges.iter().map(|edge| now.saturating_sub(edge.ms())).chain([Millis::MAX]).collect();
        let older = state.ages.up_to_each(&times);
        let bucket = |(under_ms, pair): (&Span, &[Amount])| {
            let Amount { entries, bytes } = state.scaled_amount(pair[1] - pair[0]);
            AgeBucket { under_ms: *under_ms, entries, bytes }
        };
        edges.iter().zip(older.windows(2)).map(bucket).rev().skip_while(|bucket| bucket.entries == 0).collect()
    }

    fn state(&self, index: usize) -> InspectedState {
        let (state, ttl) = (&self.stats.states[index], self.ttls[index]);
        let (operator, total, expired) = (
            &self.stats.snapshot.operators[state.operator],
            state.scaled_amount(state.total),
            self.expired(index, ttl),
        );
        let files = state.files(self.cutoff(index, ttl));
        let earlier = self.earlier.as_ref().map(|earlier| {
            let is_same = |other: &&StateStats| {
                other.name == state.name && earlier.snapshot.operators[other.operator].id == operator.id
            };
            earlier.states.iter().find(is_same).map(|other| other.scaled_amount(other.total)).unwrap_or_default()
        });
        let grown_bytes = earlier.map(|earlier| total.bytes as i64 - earlier.bytes as i64);
        let subtask_bytes = if self.stats.subtask.is_some() { Vec::new() } else { state.subtask_bytes.clone() };
        let largest = subtask_bytes.iter().max().filter(|largest| **largest > 0 && subtask_bytes.len() > 1);
        InspectedState {
            operator: operator.label(),
            operator_id: operator.id.clone(),
            operator_uid: operator.uid.clone(),
            name: state.name.clone(),
            kind: state.kind,
            ttl: state.has_ttl,
            keys: state.scaled(state.keys),
            entries: total.entries,
            bytes: total.bytes,
            estimated: !state.is_exact || state.factor != 1.0,
            oldest_ms: state.ages.range.map(|[oldest, _]| oldest),
            newest_ms: state.ages.range.map(|[_, newest]| newest),
            ghost_entries: state.scaled(state.ghosts.entries),
            ttl_ms: ttl.filter(|_| state.has_ttl),
            expired_entries: expired.map(|amount| amount.entries),
            expired_bytes: expired.map(|amount| amount.bytes),
            expired_estimated: !state.is_exact || state.factor != 1.0 || !state.ages.is_exact(),
            ages: self.ages(state),
            largest_keys: state
                .largest
                .iter()
                .take(LARGEST_KEYS)
                .map(|large| LargestKey {
                    key: large.key.clone(),
                    entries: large.stored.entries,
                    bytes: large.stored.bytes,
                })
                .collect(),
            skew: largest.map(|largest| *largest as f64 * subtask_bytes.len() as f64 / total.bytes as f64),
            subtask_bytes,
            split: (!files.is_empty()).then(|| {
                let mut split = Split::default();
                files.iter().for_each(|(_, file)| split += file.split);
                split.scaled_to(state.scaled(split.total()))
            }),
            files: files.into_iter().map(|(subtask, report)| InspectedFile { subtask, report }).collect(),
            grown_entries: earlier.map(|earlier| total.entries as i64 - earlier.entries as i64),
            grown_bytes,
            grown_bytes_per_day: grown_bytes
                .zip(self.apart())
                .map(|(bytes, apart)| (bytes as f64 * Span::days(1).ms() as f64 / apart.ms() as f64).round() as i64),
            share: Share::of(total.bytes, self.keyed_bytes().saturating_add(self.other_bytes())),
        }
    }

    fn notes(&self, states: &[InspectedState]) -> Vec<String> {
        let stats = &self.stats;
        let time = self.now().filter(|_| states.iter().any(|state| state.ttl)).map(|now| match self.now {
            Some(_) => format!("A snapshot stores no TTL. Ages are counted to {} UTC, as given.", date_time(now)),
            None => format!("A snapshot stores neither the TTL nor its own time. Ages are counted to its newest timestamp, {} UTC; --now sets another.", date_time(now)),
        });
        let unnamed = states.iter().any(|state| state.operator_id.starts_with(&state.operator));
        let unnamed = unnamed.then(|| {
            "This snapshot has only a hash of an operator's uid. --uid NAME,NAME labels those that match.".into()
        });
        let timed = states
            .iter()
            .enumerate()
            .filter(|(index, state)| !state.ttl && state.entries > 0 && stats.is_timed(*index));
        let timed: Vec<String> = timed.map(|(_, state)| state.path()).collect();
        let timed = (!timed.is_empty()).then(|| format!("Timers, not a TTL, are taken to clear {}.", timed.join(", ")));
        let projected = stats
            .subtask
            .map(|subtask| format!("Keyed state is projected from subtask {subtask}, as if keys were spread evenly."));
        let growth = self.earlier.as_ref().map(|earlier| {
            let path = earlier.snapshot.path.display();
            match (self.apart(), self.apart) {
                (Some(apart), Some(_)) => format!("Growth is since {path}, {apart} earlier, as given."),
                (Some(apart), None) if apart < Span::hours(1) => format!("Growth is since {path}, only {} earlier by their newest timestamps, which says little of a day.", apart.rough()),
                (Some(apart), None) => format!("Growth is since {path}, {} earlier by their newest timestamps; --apart sets another time.", apart.rough()),
                (None, _) => format!("Growth is since {path}. Their timestamps do not tell how far apart they are; give --apart for growth a day."),
            }
        });
        let unstamped = states.iter().zip(&self.ttls).filter(|(state, ttl)| !state.ttl && ttl.is_some());
        let unstamped: Vec<String> = unstamped.map(|(state, _)| state.path()).collect();
        let unknowable = (!unstamped.is_empty()).then(|| format!(
            "What a TTL would drop of {} cannot be known: without a TTL, entries have no timestamps. Turning one on needs Flink 2.1 on RocksDB or 2.2 on heap, or else empty state, and stamps every entry at the restore. The tap can tell, from the running job's reads: see shelflife tap.",
            unstamped.join(", ")
        ));
        let gone = self.earlier.iter().flat_map(|earlier| {
            let is_kept = move |old: &StateStats| {
                states.iter().any(|state| {
                    state.name == old.name && state.operator_id == earlier.snapshot.operators[old.operator].id
                })
            };
            earlier
                .states
                .iter()
                .filter(move |old| !is_kept(old))
                .map(|old| format!("{} is only in the earlier snapshot.", earlier.path_of(old)))
        });
        [growth, unknowable, time, unnamed, timed, projected]
            .into_iter()
            .flatten()
            .chain(gone)
            .chain(stats.notes.iter().cloned())
            .collect()
    }

    pub fn inspection(&self) -> Inspection {
        let (stats, snapshot) = (&self.stats, &self.stats.snapshot);
        let states: Vec<InspectedState> = (0..stats.states.len()).map(|index| self.state(index)).collect();
        let others = stats.others.iter().map(|((operator, name, kind), (entries, bytes))| OtherState {
            operator: snapshot.operators[*operator].label(),
            name: name.clone(),
            kind: (*kind).into(),
            entries: *entries,
            bytes: *bytes,
        });
        Inspection {
            path: snapshot.path.display().to_string(),
            checkpoint_id: snapshot.checkpoint_id,
            size_bytes: stats.size().0,
            now_ms: self.now(),
            other_states: others.collect(),
            parts: self.parts(&states),
            apart_ms: self.apart(),
            findings: findings::of_snapshot(&states, |state| stats.is_timed(state), self.now().unwrap_or_default()),
            notes: self.notes(&states),
            states,
        }
    }
}
