//! The gaps between one key's events, which show the TTLs that are worth trying.

use super::{
    Sweeper,
    key_numbers::{HashedEvent, KeyNumbers},
    key_times::KeyTimes,
};
use crate::{
    Error, Result,
    job::Job,
    model::GapBucket,
    sampling::Projection,
    units::{Share, Span},
};

const EVENTS_PER_LOOKUP: usize = 256;
const EVENTS_PER_PROGRESS: u32 = 1 << 16;

/// A histogram of gaps.
pub(super) struct Gaps {
    /// The round durations.
    edges: Vec<Span>,
    /// How many gaps are under each edge and not under the one before. The first counts gaps of zero.
    counts: Vec<u64>,
    /// The events after the capture's cut whose key had not come before.
    pub strangers: u64,
}

impl Gaps {
    /// Reads the events that an operator gets from its sources. They are also added to `key_times`, if that is given. It is
    /// taken away if the keys do not fit in memory, and the gaps are then those of a sample of the keys.
    pub fn read(sweeper: &Sweeper, operator: usize, key_times: &mut Option<KeyTimes>) -> Result<Self> {
        let edges: Vec<Span> = Span::round_ones().collect();
        let (mut counts, mut numbers) = (vec![0; edges.len() + 1], KeyNumbers::default());
        let (cut, mut strangers) = (sweeper.capture().cut(), 0);
        let mut look_up = |events: &mut Vec<HashedEvent>| {
            numbers.keep_within(sweeper.options.memory.0 / 4 * 3, events);
            if numbers.weight() > 1 {
                *key_times = None;
                events.retain(|event| numbers.follows(event));
            }
            numbers.prepare(events);
            events.drain(..).try_for_each(|event| {
                let (number, last) = numbers.look_up(&event);
                if let Some(last) = last {
                    counts[edges.partition_point(|edge| *edge <= Span::between(last, event.time))] += numbers.weight();
                } else if event.time >= cut {
                    strangers += numbers.weight();
                }
                key_times.as_mut().map_or(Ok(()), |key_times| key_times.push(&event, number))
            })
        };
        let (mut events, mut total) = (Vec::with_capacity(EVENTS_PER_LOOKUP), 0u32);
        sweeper.inputs.for_each_key(sweeper.job, operator, |time, key| {
            events.push(HashedEvent::new(time, key));
            if events.len() == EVENTS_PER_LOOKUP {
                look_up(&mut events)?;
            }
            total = total
                .checked_add(1)
                .ok_or_else(|| Error::new("a sweep takes at most 4 billion events; use --sample"))?;
            if total.is_multiple_of(EVENTS_PER_PROGRESS) { sweeper.report_progress(0) } else { Ok(()) }
        })?;
        look_up(&mut events)?;
        key_times.take_if(|key_times| key_times.passes_that_fit() == 0);
        Ok(Self { edges, counts, strangers: sweeper.job.projection.up(strangers) })
    }

    /// From the first bucket that has any to the last.
    pub fn buckets(&self, projection: Projection) -> Vec<GapBucket> {
        let mut buckets: Vec<GapBucket> = self
            .edges
            .iter()
            .zip(&self.counts)
            .map(|(under, gaps)| GapBucket { under_ms: *under, gaps: projection.up(*gaps) })
            .collect();
        buckets.truncate(buckets.iter().rposition(|bucket| bucket.gaps > 0).map_or(0, |last| last + 1));
        buckets.into_iter().skip_while(|bucket| bucket.gaps == 0).collect()
    }

    /// A round duration that this share of the gaps above zero are under.
    pub fn percentile(&self, share: f64) -> Option<Span> {
        let (wanted, mut sum) = ((self.counts[1..].iter().sum::<u64>() as f64 * share).max(1.0), 0);
        let reached = self.edges.iter().zip(&self.counts).skip(1).find(|(_, gaps)| {
            sum += **gaps;
            sum as f64 >= wanted
        });
        reached.map(|(edge, _)| *edge)
    }

    pub fn tie_warning(&self, job: &Job) -> Option<String> {
        let ties = Share::of(self.counts[0], self.counts.iter().sum());
        (ties.0 >= 0.5 && job.sources.iter().any(|source| source.lacks_arrival())).then(|| {
            format!("{ties} of the repeats have the same time as the event before. If they are retries that kept their event time, any TTL seems to catch them; name the column that says when they arrived, with --arrival.")
        })
    }
}
