//! The least state within a budget, or the fewest wrong results within a size, in few runs.

use std::thread;

use super::{
    knobs::{Knob, Setting},
    model::Model,
    trial::Trial,
};
use crate::{
    Error, Result,
    analysis::Sweeper,
    limits,
    model::{Budget, OutputCount},
    units::{Size, Span},
};

/// A search has so many rounds, and so many more for each knob.
const ROUNDS: usize = 6;
const ROUNDS_PER_KNOB: usize = 3;
/// A saving of less than this is not worth a run.
const WORTH_A_RUN: f64 = 0.98;
const HEDGE: f64 = 1.2;

pub(super) struct Search<'a> {
    pub sweeper: &'a Sweeper<'a>,
    pub knobs: &'a [Knob],
    budget: Option<Budget>,
    pub trials: Vec<Trial>,
}

pub(super) fn is_typed(ttl: Option<Span>) -> bool {
    ttl.is_none_or(|ttl| ttl.typed_up() == ttl)
}

/// Whether the first has no longer a TTL anywhere.
fn is_no_longer(one: &[Setting], other: &[Setting]) -> bool {
    one.iter()
        .zip(other)
        .all(|(one, other)| other.0.is_none() || (one.1 == other.1 && one.0.is_some() && one.0 <= other.0))
}

pub(super) fn side_by_side<T: Send>(
    first: impl FnOnce() -> Result<T>,
    second: impl FnOnce() -> Result<T> + Send,
) -> Result<[T; 2]> {
    thread::scope(|scope| {
        let second =
            thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, second).map_err(Error::new)?;
        let (first, second) = (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok([first?, second?])
    })
}

impl<'a> Search<'a> {
    pub fn new(sweeper: &'a Sweeper<'a>, knobs: &'a [Knob], budget: Option<Budget>) -> Self {
        Self { sweeper, knobs, budget, trials: Vec::new() }
    }

    pub fn model(&self) -> Model<'_> {
        Model { knobs: self.knobs, trials: &self.trials, span: self.sweeper.inputs.span, budget: self.budget }
    }

    fn known(&self, settings: &[Setting], is_real: bool) -> Option<&Trial> {
        self.trials.iter().find(|trial| trial.settings == settings && trial.is_real >= is_real)
    }

    /// Runs these settings, unless they have been run.
    pub fn measure(&mut self, settings: &[Setting], is_real: bool) -> Result<Trial> {
        if let Some(trial) = self.known(settings, is_real) {
            return Ok(trial.clone());
        }
        let trial = self.sweeper.trial(self.knobs, (settings, is_real), 1, self.trials.len() + 1)?;

        Ok(self.trials.push_mut(trial).clone())
    }

    /// Side by side, where memory allows. A search always goes by twos, so that its answer is the same on any machine.
    pub fn measure_both(&mut self, both: [(&[Setting], bool); 2]) -> Result<()> {
        if both[0].0 != both[1].0 && both.iter().all(|(settings, is_real)| self.known(settings, *is_real).is_none()) {
            let trial = |which: usize| self.sweeper.trial(self.knobs, both[which], 2, self.trials.len() + 1);
            match side_by_side(|| trial(0), || trial(1)) {
                Ok(trials) => self.trials.extend(trials),
                Err(error) if error.is_out_of_memory => {}
                Err(error) => return Err(error),
            }
        }
        both.into_iter().try_for_each(|(settings, is_real)| self.measure(settings, is_real).map(drop))
    }

    fn most_rounds(&self) -> usize {
        ROUNDS + ROUNDS_PER_KNOB * self.knobs.len().min(8)
    }

    pub fn without_ttls(&self) -> Vec<Setting> {
        self.knobs.iter().map(|knob| (None, knob.today.1)).collect()
    }

    /// The smallest trial within the budget that gives no small state a TTL, and none less than its floor.
    fn best(&self, budget: Budget) -> Option<&Trial> {
        let is_allowed =
            |(knob, (ttl, _)): (&Knob, &Setting)| ttl.is_none_or(|ttl| !knob.is_small && ttl >= knob.floor);
        let fitting = self
            .trials
            .iter()
            .filter(|trial| trial.fits(budget) && self.knobs.iter().zip(&trial.settings).all(is_allowed));
        fitting.min_by_key(|trial| trial.measures.live_bytes())
    }

    /// The smallest settings that are expected to be within `aim`, of those that no trial rules out under `budget`.
    pub fn next_try(&self, budget: Budget, aim: Budget) -> Option<Vec<Setting>> {
        let to_beat = self.best(budget).map_or(f64::INFINITY, |best| best.measures.live_bytes() as f64 * WORTH_A_RUN);
        let is_open = |settings: &[Setting]| {
            let rules_out = |trial: &Trial| {
                trial.settings == settings || (!trial.fits(budget) && is_no_longer(settings, &trial.settings))
            };
            !self.trials.iter().any(rules_out)
        };
        let mut front = self.model().front(Some(aim), |knob, _| !knob.is_small).into_iter().rev();
        front.find(|candidate| candidate.bytes < to_beat && is_open(&candidate.settings)).map(|next| next.settings)
    }

    pub fn least_within(&mut self, budget: Budget) -> Result<Vec<Setting>> {
        for _ in 0..self.most_rounds() {
            let Some(next) = self.next_try(budget, budget) else { break };
            // The model is often off, so a second try hedges: ever further on the safe side, while tries are over the budget.
            let failed = self.trials.iter().rev().take_while(|trial| !trial.fits(budget)).count();
            let hedge = if failed == 0 { HEDGE } else { HEDGE.powi(-(failed.pow(2) as i32)) };
            let other = self.next_try(budget, budget.times(hedge)).unwrap_or_else(|| next.clone());
            self.measure_both([(&other, false), (&next, false)])?;
        }
        // A sample may be too small to show that any TTL fits. That is no evidence that none does.
        let is_unproved = |trial: &&Trial| {
            let is_open = |output: &OutputCount| output.fits(budget) || output.is_upper_bound();
            !trial.fits(budget) && !trial.measures.fails && trial.measures.outputs.iter().all(is_open)
        };
        let unproved = self.trials.iter().filter(is_unproved).min_by_key(|trial| trial.measures.live_bytes());
        Ok(unproved.or(self.best(budget)).map_or_else(|| self.without_ttls(), |best| best.settings.clone()))
    }

    /// Of the settings that a person would type. If none fits, the error is the smallest that was tried.
    pub fn best_within(&mut self, limit: Size) -> Result<Result<Trial, Trial>> {
        let mut tried: Vec<Trial> = Vec::new();
        let is_within = |trial: &&Trial| trial.measures.size() <= limit && !trial.measures.fails;
        let share = |trial: &Trial| trial.measures.outputs.iter().map(|output| output.share().0).fold(0.0, f64::max);
        for _ in 0..self.most_rounds() {
            let live = |trial: &Trial| trial.measures.live_bytes() as f64;
            let low = tried.iter().filter(is_within).max_by(|a, b| live(a).total_cmp(&live(b)));
            let high = tried.iter().filter(|trial| !is_within(trial)).min_by(|a, b| live(a).total_cmp(&live(b)));
            let size = |trial: &Trial| trial.measures.size().0 as f64;
            // Disk grows with live bytes, from a size of its own.
            let aim = match (low, high) {
                (Some(low), Some(high)) => {
                    live(low)
                        + (live(high) - live(low)) * (limit.0 as f64 - size(low)) / (size(high) - size(low)).max(1.0)
                }
                (Some(low), None) => live(low) * limit.0 as f64 / size(low).max(1.0),
                (None, Some(high)) => live(high) * limit.0 as f64 / size(high).max(1.0) / tried.len().pow(2) as f64,
                (None, None) => limit.0 as f64,
            };
            let model = self.model();
            let mut front = model.front(None, |knob, (ttl, _)| is_typed(ttl) && !knob.is_small);
            front.retain(|candidate| {
                tried.iter().all(|trial| trial.settings != candidate.settings)
                    && low.is_none_or(|low| model.share(candidate) < share(low) && candidate.bytes > live(low))
                    && high.is_none_or(|high| candidate.bytes < live(high))
            });
            let Some(next) = front.iter().find(|candidate| candidate.bytes <= aim).or(front.last()) else { break };
            tried.push(self.measure(&next.settings.clone(), true)?);
        }
        let best = tried.iter().filter(is_within).min_by(|a, b| share(a).total_cmp(&share(b))).cloned();
        let smallest = tried.into_iter().min_by_key(|trial| trial.measures.size());
        Ok(match (best, smallest) {
            (Some(best), _) => Ok(best),
            (None, Some(smallest)) => Err(smallest),
            (None, None) => Err(self.measure(&self.without_ttls(), true)?),
        })
    }
}
