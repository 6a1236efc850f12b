//! Some states' size and wrong results, measured at one TTL after another.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use super::{Sweeper, by_key_times::Counting, key_times::KeyTimes};
use crate::{
    Error, Result,
    analysis::outputs::{measures, outputs},
    limits,
    model::{Budget, Confirmed, Measures, OutputCount, Point, Summary, Tuning},
    sampling::estimate_wrong,
    units::Span,
};

/// Each holds a whole run's state.
const MOST_THREADS: usize = 4;

#[derive(Clone)]
pub(super) struct Measured {
    pub point: Point,
    /// These two are of the input up to the capture's cut.
    pub early_wrong: u64,
    pub early_at_stake: u64,
    pub tier_cost: f64,
    pub fails_in_flink: bool,
    /// Whether nothing expired, so that any longer TTL gives the same run.
    is_like_longer: bool,
}

pub(super) struct Curve<'a> {
    pub sweeper: &'a Sweeper<'a>,
    pub states: &'a [usize],
    budget: Option<Budget>,
    /// Kept for a job whose figures follow from them, which then needs no run for a point.
    key_times: Option<KeyTimes>,
    /// How many TTLs are measured at once. Each run has all of `--memory` to go by, so no figure depends on this.
    threads: usize,
    measured: BTreeMap<Span, Measured>,
    confirmed: BTreeMap<Span, Confirmed>,
}

impl<'a> Curve<'a> {
    pub fn new(
        sweeper: &'a Sweeper<'a>,
        states: &'a [usize],
        budget: Option<Budget>,
        key_times: Option<KeyTimes>,
    ) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let threads = key_times.as_ref().map_or(cores, |times| times.passes_that_fit().clamp(1, cores));
        Self { sweeper, states, budget, key_times, threads, measured: BTreeMap::new(), confirmed: BTreeMap::new() }
    }

    /// The TTL must have been measured.
    pub fn at(&self, ttl: Span) -> &Measured {
        &self.measured[&ttl]
    }

    pub fn tried(&self) -> impl DoubleEndedIterator<Item = (Span, &Measured)> {
        self.measured.iter().map(|(ttl, measured)| (*ttl, measured))
    }

    /// Measures those that are new, several at a time.
    pub fn measure(&mut self, ttls: &[Span]) -> Result<()> {
        match self.measure_at_once(ttls) {
            Err(error) if error.is_out_of_memory && self.threads > 1 => {
                self.threads /= 2;
                self.measure(ttls)
            }
            outcome => outcome,
        }
    }

    fn measure_at_once(&mut self, ttls: &[Span]) -> Result<()> {
        let mut wanted: Vec<Span> = ttls.iter().copied().filter(|ttl| !self.measured.contains_key(ttl)).collect();
        wanted.sort();
        let next = AtomicUsize::new(0);
        let enough = self.tried().find(|(_, at)| at.is_like_longer).map(|(_, at)| at.clone());
        let enough = Mutex::new(enough);
        let measure = |ttl: Span| -> Result<Measured> {
            let enough = || enough.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(same) = enough().clone().filter(|same| same.point.ttl_ms <= ttl) {
                return Ok(Measured { point: Point { ttl_ms: ttl, ..same.point }, ..same });
            }
            let measured =
                self.measure_one(ttl, &|| self.measured.len() + next.load(Ordering::Relaxed).min(wanted.len()))?;
            if measured.is_like_longer {
                *enough() = Some(measured.clone());
            }
            Ok(measured)
        };

        let work = || {
            let claimed = std::iter::from_fn(|| wanted.get(next.fetch_add(1, Ordering::Relaxed)));
            claimed.map(|ttl| Ok((*ttl, measure(*ttl)?))).collect::<Result<Vec<_>>>()
        };
        let threads = self.threads.min(wanted.len());
        let by_thread: Result<Vec<_>> = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, work);
            let workers = (0..threads).map(spawn).collect::<Result<Vec<_>, _>>().map_err(Error::new)?;
            workers
                .into_iter()
                .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        self.measured.extend(by_thread?.into_iter().flatten());
        Ok(())
    }

    fn tuning(&self, ttl: Span) -> Tuning {
        let mut tuning = self.sweeper.tuning.clone();
        for state in self.states {
            tuning.states[*state].ttl = Some(ttl);
        }
        tuning
    }

    fn measure_one(&self, ttl: Span, tried: &dyn Fn() -> usize) -> Result<Measured> {
        self.sweeper.report_progress(tried())?;
        if let Some((key_times, counting)) = self.key_times.as_ref().zip(self.sweeper.by_key_times()) {
            return self.count(key_times, counting, ttl);
        }
        let (early, summary) = self.sweeper.run(self.sweeper.quickest(self.tuning(ttl)), self.threads, tried)?;
        let states = || self.states.iter().map(|state| &summary.states[*state]);
        let (counts, early) = (self.counts(&summary), self.counts(&early));

        Ok(Measured {
            point: Point {
                ttl_ms: ttl,
                peak_live_entries: states().map(|state| state.peak_live_entries).sum(),
                peak_live_bytes: states().map(|state| state.peak_live_bytes).sum(),
                ..counts
            },
            early_wrong: early.wrong,
            early_at_stake: early.at_stake,
            tier_cost: states().flat_map(|state| &state.tiers).filter_map(|tier| tier.cost_per_month).sum(),
            fails_in_flink: measures(self.sweeper.job, &summary, self.states).fails,
            is_like_longer: self.sweeper.job.sql.is_none()
                && self.sweeper.why_cleanup_matters().is_none()
                && states().all(|state| state.entries.expired == 0 && state.expired_entries == 0),
        })
    }

    fn count(&self, key_times: &KeyTimes, counting: Counting, ttl: Span) -> Result<Measured> {
        let (job, counts) = (self.sweeper.job, key_times.count(ttl, counting, self.sweeper.capture().cut())?);
        let (wrong, wrong_range) = estimate_wrong(&counts.wrong, job.projection, true);
        let up = |figure| job.projection.up(figure);
        Ok(Measured {
            point: Point {
                ttl_ms: ttl,
                emitted: up(counts.emitted),
                wrong,
                at_stake: up(counts.repeats),
                peak_live_entries: up(counts.peak.entries),
                peak_live_bytes: up(counts.peak.bytes),
                wrong_range,
                cost: None,
            },
            early_wrong: up(counts.early_wrong),
            early_at_stake: up(counts.early_repeats),
            tier_cost: 0.0,
            fails_in_flink: false,
            is_like_longer: false,
        })
    }

    /// The figures of the output that is worst by the budget.
    fn counts(&self, summary: &Summary) -> Point {
        let all = outputs(self.sweeper.job, summary, self.states);
        let OutputCount { emitted, wrong, wrong_range, at_stake, .. } =
            OutputCount::worst(&all, self.budget).cloned().unwrap_or_default();
        Point { emitted, wrong, wrong_range, at_stake, ..Point::default() }
    }

    /// A real run, on the job's own backend and with its checkpoints.
    pub fn confirm(&mut self, ttl: Span) -> Result<Confirmed> {
        if let Some(confirmed) = self.confirmed.get(&ttl) {
            return Ok(*confirmed);
        }
        let (_, summary) = self.sweeper.run(self.tuning(ttl), 1, &|| self.measured.len() + self.confirmed.len())?;
        let Measures { disk_bytes, checkpoint_bytes, .. } = measures(self.sweeper.job, &summary, self.states);
        let retained_bytes = summary.checkpoints.iter().map(|checkpoint| checkpoint.retained_bytes).max().unwrap_or(0);
        let confirmed =
            Confirmed { ttl_ms: ttl, wrong: self.counts(&summary).wrong, disk_bytes, checkpoint_bytes, retained_bytes };
        Ok(*self.confirmed.entry(ttl).or_insert(confirmed))
    }
}
