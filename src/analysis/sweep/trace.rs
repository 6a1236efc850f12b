//! One pass over an operator's events, for the gaps between each key's and for sweeping `dedup`.
//!
//! Keep-first deduplication depends only on when each key came. So its events are kept as numbers,
//! on disk once there are many, and each TTL is one quick pass over them with no state backend.

use std::{collections::HashMap, fs::File, io::Write, os::unix::fs::FileExt};

use super::{Study, stopped};
use crate::{
    Error, Result,
    engine::WrongByLot,
    job::{Job, Projection},
    model::GapBucket,
    state::Key,
    units::{Millis, Share, Span},
};

/// A time, then a key's number.
type Packed = [u8; 12];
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
    fn push(&mut self, time: Millis, key: u32) -> Result<()> {
        let mut packed = [0; 12];
        packed[..8].copy_from_slice(&time.to_le_bytes());
        packed[8..].copy_from_slice(&key.to_le_bytes());
        self.last.push(packed);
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
                buffer.resize(CHUNK_EVENTS, [0; 12]);
                let offset = (number - self.chunks.len()) * CHUNK_EVENTS * size_of::<Packed>();
                file.read_exact_at(buffer.as_flattened_mut(), offset as u64).map_err(failed).map(|()| &buffer[..])
            }
            (None, _) => Ok(&self.last),
        }
    }
}

#[inline]
fn unpack(packed: &Packed) -> (Millis, usize) {
    let [t0, t1, t2, t3, t4, t5, t6, t7, k0, k1, k2, k3] = *packed;
    (Millis::from_le_bytes([t0, t1, t2, t3, t4, t5, t6, t7]), u32::from_le_bytes([k0, k1, k2, k3]) as usize)
}

/// The gaps between each key's events, and the events themselves where they are enough to sweep by.
#[derive(Default)]
pub(super) struct Trace {
    /// The round durations, and how many gaps fall just under each. Ties come first.
    ladder: Vec<Span>,
    gaps: Vec<u64>,
    events: Option<Events>,
    /// Each key's length and lot.
    keys: Vec<(u32, u8)>,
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
        let mut trace = Self { gaps: vec![0; ladder.len() + 1], ladder, events, keys: Vec::new() };
        let mut seen: HashMap<Key, (u32, Millis), foldhash::fast::RandomState> = HashMap::default();
        let mut count = 0u32;
        let mut is_stopped = false;
        study.inputs.each_keyed_event(study.job, study.job.states[states[0]].operator, |time, key| {
            let number = match seen.get_mut(key) {
                Some((number, last)) => {
                    let gap = Span::between(std::mem::replace(last, time), time);
                    trace.gaps[trace.ladder.partition_point(|step| *step <= gap)] += 1;
                    *number
                }
                None => {
                    trace.keys.push((key.bytes().len() as u32, key.lot() as u8));
                    seen.insert(key.clone(), (seen.len() as u32, time));
                    seen.len() as u32 - 1
                }
            };
            trace.events.iter_mut().try_for_each(|events| events.push(time, number))?;
            count = count
                .checked_add(1)
                .ok_or_else(|| Error::new("a sweep takes at most 4 billion events; use --sample"))?;
            is_stopped = count.is_multiple_of(CHUNK_EVENTS as u32) && !(study.go_on)(0);
            Ok(!is_stopped)
        })?;
        if is_stopped { Err(stopped()) } else { Ok(trace) }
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
        let mut outcome = Deduplicated::default();
        // Events count from 1. A key is live while the event that stamped it is not behind `oldest`.
        let mut stamped_by = vec![0u32; self.keys.len()];
        let (mut index, mut oldest, mut live, mut live_bytes) = (0u32, 1u32, 0u64, 0u64);
        let mut run = || {
            let (mut buffer, mut behind_buffer) = (Vec::new(), Vec::new());
            let mut behind = events.chunk(0, &mut behind_buffer)?;
            for number in 0..events.len.div_ceil(CHUNK_EVENTS) {
                for (time, key) in events.chunk(number, &mut buffer)?.iter().map(unpack) {
                    index += 1;
                    while let (stamp, old_key) = unpack(&behind[0])
                        && time - stamp >= ttl.ms()
                    {
                        if stamped_by[old_key] == oldest {
                            (live, live_bytes) = (live - 1, live_bytes - u64::from(self.keys[old_key].0));
                        }
                        behind = if behind.len() > 1 {
                            &behind[1..]
                        } else {
                            events.chunk(oldest as usize / CHUNK_EVENTS, &mut behind_buffer)?
                        };
                        oldest += 1;
                    }
                    let (stamp, is_early) = (&mut stamped_by[key], u64::from(time <= early_until));
                    let is_repeat = u64::from(*stamp != 0);
                    (outcome.repeats, outcome.early[1]) =
                        (outcome.repeats + is_repeat, outcome.early[1] + (is_repeat & is_early));
                    if *stamp < oldest {
                        let (len, lot) = self.keys[key];
                        if is_repeat == 1 {
                            outcome.wrong.count_lot(lot);
                            outcome.early[0] += is_early;
                        }
                        (outcome.emitted, live, live_bytes, *stamp) =
                            (outcome.emitted + 1, live + 1, live_bytes + u64::from(len), index);
                        outcome.peak_entries = outcome.peak_entries.max(live);
                        outcome.peak_bytes = outcome.peak_bytes.max(live_bytes + live * overhead);
                    } else if refreshes {
                        *stamp = index;
                    }
                }
            }
            Ok(())
        };
        Some(run().map(|()| outcome))
    }
}
