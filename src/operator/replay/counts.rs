//! What a replay counts of each state. The counts lie among the operator's own, so a checkpoint keeps them.

use std::sync::LazyLock;

use crate::{
    model::{Event, ReadAge, Value, WrongByBucket},
    operator::{Counters, DeclaredState},
    state::{Key, UpdateType},
    units::Span,
};

const AGE_BUCKETS: usize = 48;
static AGE_EDGES: LazyLock<Vec<Span>> = LazyLock::new(|| Span::round_ones().take(AGE_BUCKETS).collect());

// Where each count is among those of one state. `--state-dir` stores them by position, so add only in the spare room.
const LOOKUPS: usize = 0;
const FOUND_MORE: usize = 1;
const FOUND_LESS: usize = 2;
const CLEARED_BY_TIMERS: usize = 3;
/// This and `AGES` are there twice: since the write, and since the last read or write.
const SAFE_TTL: usize = 4;
const READS: usize = 16;
const MISSES: usize = READS + WrongByBucket::BUCKETS;
const OBSERVED_MISSES: usize = MISSES + WrongByBucket::BUCKETS;
const AGES: usize = OBSERVED_MISSES + WrongByBucket::BUCKETS;
pub(super) const PER_STATE: usize = AGES + 2 * AGE_BUCKETS;

fn bucket_of(key: &Key) -> usize {
    usize::from(key.sample_hash() as u8) % WrongByBucket::BUCKETS
}

/// One state's counts, to add to.
pub(super) struct Counting<'a>(&'a mut [u64]);

impl<'a> Counting<'a> {
    pub fn of(counters: &'a mut Counters, state: usize) -> Self {
        Self(&mut counters.counts[state * PER_STATE..][..PER_STATE])
    }

    pub fn read(&mut self, key: &Key, is_lookup: bool) {
        self.0[READS + bucket_of(key)] += 1;
        self.0[LOOKUPS] += u64::from(is_lookup);
    }

    pub fn found_more_than_logged(&mut self) {
        self.0[FOUND_MORE] += 1;
    }

    pub fn found_less_than_logged(&mut self) {
        self.0[FOUND_LESS] += 1;
    }

    pub fn observed_miss(&mut self, key: &Key) {
        self.0[OBSERVED_MISSES + bucket_of(key)] += 1;
    }

    pub fn cleared_by_timer(&mut self, entries: u64) {
        self.0[CLEARED_BY_TIMERS] += entries;
    }

    pub fn read_at(&mut self, ages: [Span; 2]) {
        for (since, age) in ages.into_iter().enumerate() {
            // An entry has expired when it is as old as the TTL.
            self.0[SAFE_TTL + since] = self.0[SAFE_TTL + since].max(age.ms().unsigned_abs() + 1);
            let bucket = AGE_EDGES.partition_point(|edge| *edge <= age).min(AGE_EDGES.len() - 1);
            self.0[AGES + since * AGE_BUCKETS + bucket] += 1;
        }
    }
}

/// Counts, in the twin, the reads of one record that found less than the twin's did.
pub(crate) fn count_misses(
    twin: &mut Counters,
    states: &[DeclaredState],
    key: &Key,
    [expected, actual]: [&[Event]; 2],
    weight: u64,
) {
    for (expected, actual) in expected.iter().zip(actual) {
        if let ([Value::Text(name), Value::Int(most)], [_, Value::Int(found)]) =
            (&expected.fields[..], &actual.fields[..])
            && found < most
            && let Some(state) = states.iter().position(|state| state.spec.name == *name)
        {
            Counting::of(twin, state).0[MISSES + bucket_of(key)] += weight;
        }
    }
}

/// One state's counts, of the sampled keys. Only a twin has misses, ages and what timers cleared.
#[derive(Clone, Copy)]
pub(crate) struct ReadCounts<'a>(&'a [u64]);

impl<'a> ReadCounts<'a> {
    pub fn of(counters: &'a Counters, state: usize) -> Self {
        Self(&counters.counts[state * PER_STATE..][..PER_STATE])
    }

    fn by_bucket(self, first: usize) -> WrongByBucket {
        WrongByBucket(std::array::from_fn(|bucket| self.0[first + bucket]))
    }

    pub fn reads(self) -> WrongByBucket {
        self.by_bucket(READS)
    }

    pub fn misses(self) -> WrongByBucket {
        self.by_bucket(MISSES)
    }

    pub fn observed_misses(self) -> WrongByBucket {
        self.by_bucket(OBSERVED_MISSES)
    }

    pub fn lookups(self) -> u64 {
        self.0[LOOKUPS]
    }

    /// Reads for which the job found something that the replay does not have.
    pub fn found_less(self) -> u64 {
        self.0[FOUND_LESS]
    }

    /// Whether any read has found something other than what the job found.
    pub fn has_left_log(self) -> bool {
        self.0[FOUND_MORE] + self.0[FOUND_LESS] > 0
    }

    pub fn cleared_by_timers(self) -> u64 {
        self.0[CLEARED_BY_TIMERS]
    }

    pub fn safe_ttl(self, update: UpdateType) -> Option<Span> {
        let ms = self.0[SAFE_TTL + usize::from(update == UpdateType::OnReadAndWrite)];
        (ms > 0).then(|| Span::millis(ms as i64))
    }

    /// From the first bucket that has any to the last.
    pub fn ages(self, update: UpdateType) -> Vec<ReadAge> {
        let counts = &self.0[AGES + usize::from(update == UpdateType::OnReadAndWrite) * AGE_BUCKETS..][..AGE_BUCKETS];
        let end = counts.iter().rposition(|reads| *reads > 0).map_or(0, |last| last + 1);
        let buckets =
            AGE_EDGES.iter().zip(&counts[..end]).map(|(edge, reads)| ReadAge { under_ms: *edge, reads: *reads });
        buckets.skip_while(|bucket| bucket.reads == 0).collect()
    }
}

/// The rows that a SQL job's operator has given. That count comes after those of its states.
pub(crate) fn replayed_emitted(counters: &Counters) -> u64 {
    counters.counts.last().copied().unwrap_or(0)
}
