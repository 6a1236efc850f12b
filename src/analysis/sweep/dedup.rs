//! Keep-first deduplication at any TTL, with no state backend.
//!
//! It depends only on when each key came. So its events are kept as numbers, on disk once there are
//! many. One pass marks the events that start an entry, and a walk along the marks counts what is live.

use std::{fs::File, hint::select_unpredictable, io::Write, os::unix::fs::FileExt};

use prefetch_index::prefetch_index;

use super::seen::Sighting;
use crate::{
    Error, Result,
    engine::WrongByLot,
    units::{Millis, Span},
};

/// A time; then a key's number, lot and length.
type Packed = [[u8; 8]; 2];
const CHUNK_EVENTS: usize = if cfg!(test) { 128 } else { 1 << 16 };
const BLOCK_EVENTS: usize = if cfg!(test) { 4 } else { 64 };
/// Later chunks go to disk.
const CHUNKS_IN_MEMORY: usize = if cfg!(test) { 2 } else { 128 };

fn failed(error: std::io::Error) -> Error {
    Error::new(format!("cannot keep the sweep's events in {}: {error}", std::env::temp_dir().display()))
}

#[derive(Clone, Copy)]
struct Event {
    time: Millis,
    key: usize,
    lot: u8,
    key_bytes: u64,
}

#[inline]
fn unpack([time, key]: &Packed) -> Event {
    let key = u64::from_le_bytes(*key);
    Event { time: Millis::from_le_bytes(*time), key: key as u32 as usize, lot: (key >> 32) as u8, key_bytes: key >> 40 }
}

#[derive(Default)]
pub(super) struct Events {
    chunks: Vec<Vec<Packed>>,
    spilled: Option<File>,
    /// The chunk being filled.
    last: Vec<Packed>,
    len: usize,
    keys: usize,
}

#[derive(Debug, Default)]
pub(super) struct Deduplicated {
    pub emitted: u64,
    pub wrong: WrongByLot,
    pub repeats: u64,
    /// Wrong results and repeats up to the given time.
    pub early: [u64; 2],
    pub peak_entries: u64,
    pub peak_bytes: u64,
}

/// The marked events, in order, a chunk's at a time.
struct Marked<'a> {
    events: &'a Events,
    marks: &'a [u64],
    next_chunk: usize,
    buffer: Vec<Packed>,
    found: Vec<Packed>,
}

impl Marked<'_> {
    /// Empty at the end.
    fn next_few(&mut self) -> Result<&[Packed]> {
        self.found.clear();
        while self.found.is_empty() && self.next_chunk < self.events.len.div_ceil(CHUNK_EVENTS) {
            let chunk = self.events.chunk(self.next_chunk, &mut self.buffer)?;
            for (events, marks) in chunk.chunks(64).zip(&self.marks[self.next_chunk * CHUNK_EVENTS / 64..]) {
                let mut marks = *marks;
                while marks != 0 {
                    self.found.push(events[marks.trailing_zeros() as usize]);
                    marks &= marks - 1;
                }
            }
            self.next_chunk += 1;
        }
        Ok(&self.found)
    }
}

impl Events {
    /// Keys are numbered from 0, in the order in which they first come.
    #[inline]
    pub fn push(&mut self, sighting: &Sighting, key: u32) -> Result<()> {
        let about_key = u64::from(key) | u64::from(sighting.lot) << 32 | u64::from(sighting.len) << 40;
        self.last.push([sighting.time.to_le_bytes(), about_key.to_le_bytes()]);
        (self.len, self.keys) = (self.len + 1, self.keys.max(key as usize + 1));
        if self.last.len() == CHUNK_EVENTS && self.chunks.len() < CHUNKS_IN_MEMORY {
            self.chunks.push(std::mem::replace(&mut self.last, Vec::with_capacity(CHUNK_EVENTS)));
        } else if self.last.len() == CHUNK_EVENTS {
            let file = self.spilled.take().map_or_else(tempfile::tempfile, Ok).map_err(failed)?;
            self.spilled.insert(file).write_all(self.last.as_flattened().as_flattened()).map_err(failed)?;
            self.last.clear();
        }
        Ok(())
    }

    fn chunk<'a>(&'a self, number: usize, buffer: &'a mut Vec<Packed>) -> Result<&'a [Packed]> {
        match (self.chunks.get(number), &self.spilled) {
            (Some(chunk), _) => Ok(chunk),
            (None, Some(file)) if number < self.len / CHUNK_EVENTS => {
                buffer.resize(CHUNK_EVENTS, Packed::default());
                let offset = (number - self.chunks.len()) * CHUNK_EVENTS * size_of::<Packed>();
                file.read_exact_at(buffer.as_flattened_mut().as_flattened_mut(), offset as u64)
                    .map_err(failed)
                    .map(|()| &buffer[..])
            }
            (None, _) => Ok(&self.last),
        }
    }

    /// A bit for each event that finds its key's entry expired. Run backwards in time with refreshes,
    /// it marks the events that no other refreshes in time.
    fn mark<const IS_BACKWARDS: bool>(&self, ttl: Span, refreshes: bool) -> Result<Vec<u64>> {
        let (mut marks, mut buffer) = (vec![0; self.len.div_ceil(64)], Vec::new());
        let mut deadlines = vec![Millis::MIN; self.keys];
        let ttl = ttl.ms().min(Millis::MAX / 2);
        let nth = |index: usize, len: usize| if IS_BACKWARDS { len - 1 - index } else { index };
        let chunks = self.len.div_ceil(CHUNK_EVENTS);
        for number in (0..chunks).map(|index| nth(index, chunks)) {
            let chunk = self.chunk(number, &mut buffer)?;
            let words = chunk.len().div_ceil(64);
            for word in (0..words).map(|index| nth(index, words)) {
                let events = &chunk[word * 64..chunk.len().min(word * 64 + 64)];
                events.iter().for_each(|event| prefetch_index(&deadlines, unpack(event).key));
                let mut bits = 0;
                for at in (0..events.len()).map(|index| nth(index, events.len())) {
                    let Event { time, key, .. } = unpack(&events[at]);
                    let (time, deadline) = (if IS_BACKWARDS { -time } else { time }, deadlines[key]);
                    deadlines[key] = select_unpredictable((time >= deadline) | refreshes, time + ttl, deadline);
                    bits |= u64::from(time >= deadline) << at;
                }
                marks[number * CHUNK_EVENTS / 64 + word] = bits;
            }
        }
        Ok(marks)
    }

    fn marked<'a>(&'a self, marks: &'a [u64]) -> Marked<'a> {
        Marked { events: self, marks, next_chunk: 0, buffer: Vec::new(), found: Vec::new() }
    }

    fn count_until(&self, time: Millis) -> Result<u64> {
        let (mut count, mut buffer) = (0, Vec::new());
        while count % CHUNK_EVENTS == 0 && count < self.len {
            match self.chunk(count / CHUNK_EVENTS, &mut buffer)?.partition_point(|event| unpack(event).time <= time) {
                0 => break,
                more => count += more,
            }
        }
        Ok(count as u64)
    }

    /// `overhead` is an entry's bytes beyond its key.
    pub fn deduplicate(&self, ttl: Span, refreshes: bool, overhead: u64, early_until: Millis) -> Result<Deduplicated> {
        let starts = self.mark::<false>(ttl, refreshes)?;
        let ends = refreshes.then(|| self.mark::<true>(ttl, true)).transpose()?;
        let (mut starting, mut ending) = (self.marked(&starts), self.marked(ends.as_ref().unwrap_or(&starts)));
        let mut outcome = Deduplicated { repeats: (self.len - self.keys) as u64, ..Deduplicated::default() };
        let (mut expiring, mut live, mut live_bytes) = (ending.next_few()?, 0, 0);
        let (mut keys, mut early_keys) = (0, 0);
        let key_bytes = |events: &[Packed]| events.iter().map(|event| unpack(event).key_bytes).sum::<u64>();
        let has_expired = |old: &Packed, by: &[Packed]| unpack(&by[by.len() - 1]).time - unpack(old).time >= ttl.ms();
        while let started @ [_, ..] = starting.next_few()? {
            for block in started.chunks(BLOCK_EVENTS) {
                // Where a peak cannot fall within a block, entries start and expire a block at a time.
                let most = (live + block.len() as u64, live_bytes + key_bytes(block));
                let may_peak = most.0 > outcome.peak_entries || most.1 + most.0 * overhead > outcome.peak_bytes;
                let is_exact = may_peak && expiring.first().is_some_and(|old| has_expired(old, block));
                for step in block.chunks(if is_exact { 1 } else { BLOCK_EVENTS }) {
                    (live, live_bytes) = (live + step.len() as u64, live_bytes + key_bytes(step));
                    while let [old, rest @ ..] = expiring
                        && has_expired(old, step)
                    {
                        (live, live_bytes) = (live - 1, live_bytes - unpack(old).key_bytes);
                        expiring = if rest.is_empty() { ending.next_few()? } else { rest };
                    }
                    outcome.peak_entries = outcome.peak_entries.max(live);
                    outcome.peak_bytes = outcome.peak_bytes.max(live_bytes + live * overhead);
                }
                for event in block.iter().map(unpack) {
                    let is_repeat = u64::from(event.key < keys);
                    outcome.wrong.add(event.lot, is_repeat);
                    keys = keys.max(event.key + 1);
                    if event.time <= early_until {
                        (outcome.early[0], early_keys) = (outcome.early[0] + is_repeat, keys);
                    }
                }
            }
            outcome.emitted += started.len() as u64;
        }
        outcome.early[1] = self.count_until(early_until)? - early_keys as u64;
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{analysis::sweep::seen::SeenKeys, state::Key};

    #[test]
    fn events_on_disk_give_what_a_plain_map_gives() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let (mut events, mut seen, mut plain, mut time) = (Events::default(), SeenKeys::default(), Vec::new(), -500);
        for _ in 0..1_000 {
            time += random.random_range(0..4);
            let mut key = Key::default();
            key.push_text(&random.random_range(0..150).to_string());
            let sighting = [seen.sight(time, &key)];
            seen.prepare(&sighting);
            events.push(&sighting[0], seen.meet(&sighting[0]).0).unwrap();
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
            let outcome = events.deduplicate(Span::millis(ttl), refreshes, 9, 200).unwrap();
            assert_eq!(
                (outcome.emitted, outcome.early, outcome.peak_bytes),
                (emitted, early, peak),
                "{ttl} {refreshes}"
            );
        }
    }
}
