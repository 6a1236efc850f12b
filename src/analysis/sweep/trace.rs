//! One pass over an operator's events, for the gaps between each key's and for sweeping `dedup`.
//!
//! Keep-first deduplication depends only on when each key came. So its events are kept as numbers,
//! on disk once there are many, and each TTL is one quick pass over them with no state backend.

use std::{fs::File, io::Write, os::unix::fs::FileExt};

use super::{Study, seen::{SeenKeys, Sighting}, stopped};
use crate::{
    Error, Result,
    engine::WrongByLot,
    job::{Job, Projection},
    model::GapBucket,
    units::{Millis, Share, Span},
};

/// A time, then a key's number, lot and length.
type Packed = [u8; 16];
const LOOK_AHEAD: usize = 24;
const BATCH: usize = 256;
const CHUNK_EVENTS: usize = 1 << 16;
/// Later chunks go to disk.
const CHUNKS_IN_MEMORY: usize = if cfg!(test) { 1 } else { 128 };

fn failed(error: std::io::Error) -> Error {
    Error::new(format!("cannot keep the sweep's events in {}: {error}", std::env::temp_dir().display()))
}

#[derive(Default)]
struct Events {
    chunks: Vec<Vec<Packed>>,
    spilled: Option<File>,
    /// The chunk being filled.
    last: Vec<Packed>,
    len: usize,
}

impl Events {
    #[inline]
    fn push(&mut self, sighting: &Sighting, key: u32) -> Result<()> {
        let about_key = u64::from(key) | u64::from(sighting.lot) << 32 | u64::from(sighting.len) << 40;
        self.last.push((u128::from(sighting.time as u64) | u128::from(about_key) << 64).to_le_bytes());
        self.len += 1;
        if self.last.len() == CHUNK_EVENTS && self.chunks.len() < CHUNKS_IN_MEMORY {
            self.chunks.push(std::mem::take(&mut self.last));
        } else if self.last.len() == CHUNK_EVENTS {
            let file = self.spilled.take().map_or_else(tempfile::tempfile, Ok).map_err(failed)?;
            self.spilled.insert(file).write_all(self.last.as_flattened()).map_err(failed)?;
            self.last.clear();
        }
        Ok(())
    }

    fn chunk<'a>(&'a self, number: usize, buffer: &'a mut Vec<Packed>) -> Result<&'a [Packed]> {
        match (self.chunks.get(number), &self.spilled) {
            (Some(chunk), _) => Ok(chunk),
            (None, Some(file)) if number < self.len / CHUNK_EVENTS => {
                buffer.resize(CHUNK_EVENTS, [0; 16]);
                let offset = (number - self.chunks.len()) * CHUNK_EVENTS * size_of::<Packed>();
                file.read_exact_at(buffer.as_flattened_mut(), offset as u64).map_err(failed).map(|()| &buffer[..])
            }
            (None, _) => Ok(&self.last),
        }
    }
}

struct Unpacked {
    time: Millis,
    key: usize,
    len: u64,
    lot: u8,
}

#[inline]
fn unpack(packed: &Packed) -> Unpacked {
    let packed = u128::from_le_bytes(*packed);
    Unpacked { time: packed as Millis, key: (packed >> 64) as u32 as usize, len: u64::from((packed >> 104) as u32), lot: (packed >> 96) as u8 }
}

/// The gaps between each key's events, and the events themselves where they are enough to sweep by.
#[derive(Default)]
pub(super) struct Trace {
    /// The round durations, and how many gaps fall just under each. Ties come first.
    ladder: Vec<Span>,
    gaps: Vec<u64>,
    events: Option<Events>,
    keys: usize,
}

/// What `dedup` does at one TTL.
#[derive(Default)]
pub(super) struct Deduplicated {
    pub emitted: u64,
    pub wrong: WrongByLot,
    pub repeats: u64,
    /// Wrong results and repeats up to the given time.
    pub early: [u64; 2],
    pub peak_entries: u64,
    pub peak_bytes: u64,
}

impl Trace {
    pub fn read(study: &Study, states: &[usize]) -> Result<Self> {
        let ladder: Vec<Span> = Span::round_ones().collect();
        let events = super::curve::is_plain_dedup(study).then(Events::default);
        let mut trace = Self { gaps: vec![0; ladder.len() + 1], ladder, events, keys: 0 };
        let (mut seen, mut batch) = (SeenKeys::default(), Vec::with_capacity(BATCH));
        let (mut count, mut is_stopped) = (0u32, false);
        study.inputs.each_keyed_event(study.job, study.job.states[states[0]].operator, |time, key| {
            batch.push(seen.sight(time, key));
            if batch.len() == BATCH {
                trace.take(&mut batch, &mut seen)?;
            }
            count = count.checked_add(1).ok_or_else(|| Error::new("a sweep takes at most 4 billion events; use --sample"))?;
            is_stopped = count.is_multiple_of(CHUNK_EVENTS as u32) && !(study.go_on)(0);
            Ok(!is_stopped)
        })?;
        trace.take(&mut batch, &mut seen)?;
        trace.keys = seen.len();
        if is_stopped { Err(stopped()) } else { Ok(trace) }
    }

    fn take(&mut self, batch: &mut Vec<Sighting>, seen: &mut SeenKeys) -> Result<()> {
        seen.prepare(batch);
        for sighting in batch.drain(..) {
            let (number, last) = seen.meet(&sighting);
            if let Some(last) = last {
                self.gaps[self.ladder.partition_point(|step| *step <= Span::between(last, sighting.time))] += 1;
            }
            self.events.iter_mut().try_for_each(|events| events.push(&sighting, number))?;
        }
        Ok(())
    }

    /// From the first bucket that has any to the last.
    pub fn gaps(&self, projection: Projection) -> Vec<GapBucket> {
        let mut buckets: Vec<GapBucket> = self
            .ladder
            .iter()
            .zip(&self.gaps)
            .map(|(under, gaps)| GapBucket { under_ms: *under, gaps: projection.up(*gaps) })
            .collect();
        buckets.truncate(buckets.iter().rposition(|bucket| bucket.gaps > 0).map_or(0, |last| last + 1));
        buckets.into_iter().skip_while(|bucket| bucket.gaps == 0).collect()
    }

    /// A round duration that this share of the gaps above zero are under.
    pub fn gap_percentile(&self, share: f64) -> Option<Span> {
        let (wanted, mut sum) = ((self.gaps[1..].iter().sum::<u64>() as f64 * share).max(1.0), 0);
        let reached = self.ladder.iter().zip(&self.gaps).skip(1).find(|(_, gaps)| {
            sum += **gaps;
            sum as f64 >= wanted
        });
        reached.map(|(step, _)| *step)
    }

    pub fn tie_warning(&self, job: &Job) -> Option<String> {
        let ties = Share::of(self.gaps[0], self.gaps.iter().sum());
        (ties.0 >= 0.5 && job.sources.iter().any(|source| source.lacks_arrival())).then(|| {
            format!("{ties} of the repeats have the same time as the event before. If they are retries that kept their event time, any TTL seems to catch them; name the column that says when they arrived, with --arrival.")
        })
    }

    /// `overhead` is an entry's bytes beyond its key. `None` if the events were not kept.
    pub fn deduplicate(
        &self,
        ttl: Span,
        refreshes: bool,
        overhead: u64,
        early_until: Millis,
    ) -> Option<Result<Deduplicated>> {
        let events = self.events.as_ref()?;
        // Events count from 1. A key is live while the event that stamped it is not behind `oldest`.
        let mut stamped_by = vec![0u32; self.keys];
        // A bit for each event: whether its timestamp is still its key's.
        let mut is_stamp = vec![0u64; events.len / 64 + 1];
        let mut run = || {
        let (mut index, mut oldest, mut live, mut live_bytes) = (0u32, 1u32, 0u64, 0u64);
        let mut outcome = Deduplicated::default();
            let (mut buffer, mut behind_buffer) = (Vec::new(), Vec::new());
            let mut behind = events.chunk(0, &mut behind_buffer)?;
            for number in 0..events.len.div_ceil(CHUNK_EVENTS) {
                let chunk = events.chunk(number, &mut buffer)?;
                for (at, Unpacked { time, key, len, lot }) in chunk.iter().map(unpack).enumerate() {
                    chunk.get(at + LOOK_AHEAD).into_iter().for_each(|later| prefetch_index::prefetch_index(&stamped_by, unpack(later).key));
                    index += 1;
                    while let old = unpack(&behind[0]) && time - old.time >= ttl.ms() {
                        let expires = is_stamp[oldest as usize / 64] >> (oldest % 64) & 1;
                        (live, live_bytes) = (live - expires, live_bytes - expires * (old.len + overhead));
                        behind = if behind.len() > 1 { &behind[1..] } else { events.chunk(oldest as usize / CHUNK_EVENTS, &mut behind_buffer)? };
                        oldest += 1;
                    }
                    // No branch depends on the key, so lookups of several keys overlap.
                    let stamp = stamped_by[key];
                    let [is_repeat, is_new, is_early] = [stamp != 0, stamp < oldest, time <= early_until].map(u64::from);
                    stamped_by[key] = std::hint::select_unpredictable(stamp < oldest || refreshes, index, stamp);
                    if refreshes {
                        is_stamp[stamp as usize / 64] &= !(1 << (stamp % 64));
                    }
                    is_stamp[index as usize / 64] |= (is_new | u64::from(refreshes)) << (index % 64);
                    outcome.wrong.add(lot, is_repeat & is_new);
                    (outcome.emitted, outcome.repeats) = (outcome.emitted + is_new, outcome.repeats + is_repeat);
                    outcome.early = [outcome.early[0] + (is_repeat & is_new & is_early), outcome.early[1] + (is_repeat & is_early)];
                    (live, live_bytes) = (live + is_new, live_bytes + is_new * (len + overhead));
                    (outcome.peak_entries, outcome.peak_bytes) = (outcome.peak_entries.max(live), outcome.peak_bytes.max(live_bytes));
                }
            }
            Ok(outcome)
        };
        Some(run())
    }
}
