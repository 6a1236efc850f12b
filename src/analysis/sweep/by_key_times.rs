//! The figures of an operator that declares `by_key_times`, at any TTL, without running it.
//!
//! An event starts an entry if its key is new, or that key's entry has expired. One pass picks
//! those events, and counts from them what is live. It is some forty times as fast as a run, because it keeps one
//! number for each key and avoids branches, which the processor would mispredict on every other event.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

use super::key_times::{CHUNK_EVENTS, KeyTime, KeyTimes, Packed, unpack};
use crate::{
    Result,
    model::WrongByBucket,
    operator::ByKeyTimes,
    state::store::Amount,
    units::{Millis, Span},
};

const BLOCK_EVENTS: usize = if cfg!(test) { 4 } else { 64 };
const PREFETCH_DISTANCE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Counting {
    pub pattern: ByKeyTimes,
    pub sends_update_before: bool,
    /// Whether every event restarts its key's TTL.
    pub refreshes: bool,
    /// An entry's bytes beyond its key.
    pub overhead: u64,
}

#[derive(Debug, Default)]
pub(super) struct Counts {
    pub emitted: u64,
    pub wrong: WrongByBucket,
    /// Events whose key has come before.
    pub repeats: u64,
    /// The same two, up to `early_until`.
    pub early_wrong: u64,
    pub early_repeats: u64,
    pub peak: Amount,
}

/// Copies the events that pass into `into`, with no branch.
#[inline(always)]
fn filter<'a>(
    events: &[Packed],
    into: &'a mut [Packed],
    mut passes: impl FnMut(usize, KeyTime) -> bool,
) -> &'a [Packed] {
    let mut len = 0;
    for (at, event) in events.iter().enumerate() {
        prefetch_index(events, at + 4 * PREFETCH_DISTANCE);
        into[len] = *event;
        len += usize::from(passes(at, unpack(event)));
    }
    &into[..len]
}

/// What is live, and the most that has been.
#[derive(Default)]
struct LiveSize {
    ttl: i64,
    /// An entry's bytes beyond its key.
    overhead: u64,
    /// The last write of each entry, in order. Those from `oldest` on have yet to expire.
    writes: Vec<Packed>,
    oldest: usize,
    live: Amount,
    peak: Amount,
}

impl LiveSize {
    fn weigh(&self, events: &[Packed]) -> Amount {
        let bytes = events.iter().map(|event| unpack(event).key_bytes + self.overhead).sum();
        Amount { entries: events.len() as u64, bytes }
    }

    /// Adds entries that start, and takes off those that expire meanwhile.
    fn count(&mut self, started: &[Packed]) {
        for block in started.chunks(BLOCK_EVENTS) {
            let most = self.live + self.weigh(block);
            if most.entries > self.peak.entries || most.bytes > self.peak.bytes {
                self.count_in_order(block);
                continue;
            }
            // No peak falls within this block, so the order of its starts and expiries does not matter.
            let (waiting, cutoff) = (&self.writes[self.oldest..], unpack(&block[block.len() - 1]).time - self.ttl);
            let expired = waiting.iter().take_while(|old| unpack(old).time <= cutoff).count();
            self.live = most - self.weigh(&waiting[..expired]);
            self.oldest += expired;
        }
        if self.oldest > self.writes.len() / 3 * 2 {
            self.writes.drain(..std::mem::take(&mut self.oldest));
        }
    }

    /// Each turn takes the next start or the next expiry, whichever is earlier.
    fn count_in_order(&mut self, started: &[Packed]) {
        let Self { ttl, overhead, mut oldest, mut live, mut peak, .. } = *self;
        let mut next = 0;
        while let Some(new) = started.get(next).map(unpack) {
            let old = self.writes.get(oldest).map_or(KeyTime { time: Millis::MAX / 2, ..new }, unpack);
            let expires = old.time <= new.time - ttl;
            oldest += usize::from(expires);
            next += usize::from(!expires);
            live.entries = live.entries.wrapping_add_signed(select_unpredictable(expires, -1, 1));
            let [lost, gained] = [old, new].map(|event| (event.key_bytes + overhead) as i64);
            live.bytes = live.bytes.wrapping_add_signed(select_unpredictable(expires, -lost, gained));
            peak = Amount { entries: peak.entries.max(live.entries), bytes: peak.bytes.max(live.bytes) };
        }
        (self.oldest, self.live, self.peak) = (oldest, live, peak);
    }
}

/// When each key's entry expires.
struct Deadlines {
    by_key: Vec<Millis>,
    ttl: i64,
    refreshes: bool,
}

impl Deadlines {
    fn new(keys: usize, ttl: i64, refreshes: bool) -> Self {
        Self { by_key: vec![Millis::MIN; keys], ttl, refreshes }
    }

    /// Whether an event finds no live entry for its key. `later` is an event whose deadline is prefetched.
    #[inline(always)]
    fn starts_entry(&mut self, time: Millis, key: usize, later: Option<&Packed>) -> bool {
        if let Some(later) = later {
            prefetch_index(&self.by_key, unpack(later).key);
        }
        let deadline = &mut self.by_key[key];
        let has_expired = time >= *deadline;
        *deadline = select_unpredictable(has_expired | self.refreshes, time + self.ttl, *deadline);
        has_expired
    }
}

impl KeyTimes {
    /// Where every event refreshes, a bit for each event that is its entry's last refresh.
    /// Those are the events that would start an entry if time ran backwards.
    fn mark_last_refreshes(&self, ttl: i64) -> Result<Vec<u64>> {
        let (mut marks, mut buffer) = (vec![0; self.len.div_ceil(64)], Vec::new());
        let mut deadlines = Deadlines::new(self.keys, ttl, true);
        for number in self.chunk_numbers().rev() {
            let chunk = self.chunk(number, &mut buffer)?;
            for (at, event) in chunk.iter().map(unpack).enumerate().rev() {
                let is_last =
                    deadlines.starts_entry(-event.time, event.key, chunk.get(at.wrapping_sub(PREFETCH_DISTANCE)));
                marks[(number * CHUNK_EVENTS + at) / 64] |= u64::from(is_last) << (at % 64);
            }
        }
        Ok(marks)
    }

    pub fn count(&self, ttl: Span, counting: Counting, early_until: Millis) -> Result<Counts> {
        let (ttl, Counting { pattern, sends_update_before, refreshes, overhead }) =
            (ttl.ms().min(Millis::MAX / 2), counting);
        // For a count: how often each key has started, up to twice.
        let mut starts = vec![0u8; if pattern == ByKeyTimes::Count { self.keys } else { 0 }];
        let last_refreshes = refreshes.then(|| self.mark_last_refreshes(ttl)).transpose()?;
        let mut counts = Counts { repeats: (self.len - self.keys) as u64, ..Counts::default() };
        let (mut deadlines, mut size) =
            (Deadlines::new(self.keys, ttl, refreshes), LiveSize { ttl, overhead, ..LiveSize::default() });
        let (mut keys, mut early_keys, mut early_events) = (0, 0, 0);
        let (mut buffer, mut picked) = (Vec::new(), vec![Packed::default(); CHUNK_EVENTS]);
        for number in self.chunk_numbers() {
            let chunk = self.chunk(number, &mut buffer)?;
            if let Some(marks) = &last_refreshes {
                let marks = &marks[number * CHUNK_EVENTS / 64..];
                size.writes.extend_from_slice(filter(chunk, &mut picked, |at, _| marks[at / 64] >> (at % 64) & 1 == 1));
            }
            let started = filter(chunk, &mut picked, |at, event| {
                let starts_entry = deadlines.starts_entry(event.time, event.key, chunk.get(at + PREFETCH_DISTANCE));
                if let Some(starts) = starts.get_mut(event.key) {
                    let stays_wrong = u64::from(*starts == 2 && !starts_entry);
                    counts.wrong.add(event.bucket, stays_wrong);
                    counts.early_wrong += stays_wrong & u64::from(event.time <= early_until);
                    *starts = (*starts + u8::from(starts_entry)).min(2);
                }
                starts_entry
            });
            if !refreshes {
                size.writes.extend_from_slice(started);
            }
            size.count(started);
            for event in started.iter().map(unpack) {
                // The twin still has the entry of a key that has come before.
                let wrong = u64::from(event.key < keys);
                counts.wrong.add(event.bucket, wrong);
                keys = keys.max(event.key + 1);
                if event.time <= early_until {
                    counts.early_wrong += wrong;
                    early_keys = keys;
                }
            }
            counts.emitted += match pattern {
                ByKeyTimes::First => started.len(),
                ByKeyTimes::Count if sends_update_before => 2 * chunk.len() - started.len(),
                ByKeyTimes::PreviousTime | ByKeyTimes::Count => chunk.len(),
            } as u64;
            early_events += chunk.partition_point(|event| unpack(event).time <= early_until);
        }
        Ok(Counts { peak: size.peak, early_repeats: (early_events - early_keys) as u64, ..counts })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{
        analysis::sweep::key_numbers::{HashedEvent, KeyNumbers},
        state::Key,
    };

    #[test]
    fn events_on_disk_give_what_a_plain_map_gives() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let (mut events, mut numbers, mut plain, mut time) =
            (KeyTimes::new(crate::units::Size::mib(1)), KeyNumbers::default(), Vec::new(), -500);
        for _ in 0..1_000 {
            time += random.random_range(0..4);
            let mut key = Key::default();
            key.push_text(&random.random_range(0..150).to_string());
            let event = [HashedEvent::new(time, &key)];
            numbers.prepare(&event);
            events.push(&event[0], numbers.look_up(&event[0]).0).unwrap();
            plain.push((time, key));
        }
        assert!(events.spilled.is_some());
        for (ttl, refreshes) in [1, 40, 300, i64::MAX].into_iter().flat_map(|ttl| [(ttl, false), (ttl, true)]) {
            let (mut stamps, mut emitted, mut early, mut peak) = (std::collections::HashMap::new(), 0, [0; 2], 0);
            for (time, key) in &plain {
                let is_expired = stamps.get(key).map(|stamp| time - stamp >= ttl);
                if is_expired != Some(false) || refreshes {
                    stamps.insert(key, *time);
                }
                emitted += u64::from(is_expired != Some(false));
                if let (Some(is_expired), ..=200) = (is_expired, time) {
                    early = [early[0] + u64::from(is_expired), early[1] + 1];
                }
                let live = stamps.iter().filter(|(_, stamp)| time - *stamp < ttl);
                peak = peak.max(live.map(|(key, _)| key.bytes().len() as u64 + 9).sum());
            }
            let outcome = events
                .count(
                    Span::millis(ttl),
                    Counting { pattern: ByKeyTimes::First, sends_update_before: false, refreshes, overhead: 9 },
                    200,
                )
                .unwrap();
            assert_eq!(
                (outcome.emitted, [outcome.early_wrong, outcome.early_repeats], outcome.peak.bytes),
                (emitted, early, peak),
                "{ttl} {refreshes}"
            );
        }
    }
}
