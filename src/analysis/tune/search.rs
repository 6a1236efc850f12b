//! The least state within a budget, or the fewest wrong results within a size, in few runs.

use super::{
    knobs::{Knob, Setting},
    model::Model,
    trial::Trial,
};
use crate::{
    Result,
    analysis::Sweeper,
    model::Budget,
    units::{Size, Span},
};

/// A search has so many runs, and so many more for each knob.
const RUNS: usize = 6;
const RUNS_PER_KNOB: usize = 3;
/// A saving of less than this is not worth a run.
const WORTH_A_RUN: f64 = 0.985;

pub(super) struct Search<'a> {
    pub sweeper: &'a Sweeper<'a>,
    pub knobs: &'a [Knob],
    pub trials: Vec<Trial>,
    /// Whether each trial was on the job's own backend.
    is_real: Vec<bool>,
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

impl<'a> Search<'a> {
    pub fn new(sweeper: &'a Sweeper<'a>, knobs: &'a [Knob]) -> Self {
        Self { sweeper, knobs, trials: Vec::new(), is_real: Vec::new() }
    }

    pub fn model(&self) -> Model<'_> {
        Model { knobs: self.knobs, trials: &self.trials, span: self.sweeper.inputs.span }
    }

    /// Runs these settings, unless they have been run.
    pub fn measure(&mut self, settings: &[Setting], is_real: bool) -> Result<Trial> {
        let known = self
            .trials
            .iter()
            .zip(&self.is_real)
            .find(|(trial, was_real)| trial.settings == settings && **was_real >= is_real);
        if let Some((trial, _)) = known {
            return Ok(trial.clone());
        }
        let trial = self.sweeper.trial(self.knobs, settings, is_real, self.trials.len() + 1)?;
        self.is_real.push(is_real);
        Ok(self.trials.push_mut(trial).clone())
    }

    fn most_runs(&self) -> usize {
        RUNS + RUNS_PER_KNOB * self.knobs.len().min(8)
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

    /// With no TTL at all, a job is within any budget.
    pub fn least_within(&mut self, budget: Budget) -> Result<Vec<Setting>> {
        for _ in 0..self.most_runs() {
            let to_beat =
                self.best(budget).map_or(f64::INFINITY, |best| best.measures.live_bytes() as f64 * WORTH_A_RUN);
            let is_open = |settings: &[Setting]| {
                let rules_out = |trial: &Trial| {
                    trial.settings == settings || (!trial.fits(budget) && is_no_longer(settings, &trial.settings))
                };
                !self.trials.iter().any(rules_out)
            };
            let mut front = self.model().front(Some(budget), |knob, _| !knob.is_small).into_iter().rev();
            let Some(next) = front.find(|candidate| candidate.bytes < to_beat && is_open(&candidate.settings)) else {
                break;
            };
            self.measure(&next.settings, false)?;
        }
        Ok(self.best(budget).map_or_else(|| self.without_ttls(), |best| best.settings.clone()))
    }

    /// Of the settings that a person would type. If none fits, the error is the smallest that was tried.
    pub fn best_within(&mut self, limit: Size) -> Result<Result<Trial, Trial>> {
        let mut tried: Vec<Trial> = Vec::new();
        let is_within = |trial: &&Trial| trial.measures.size() <= limit && !trial.measures.fails;
        let share = |trial: &Trial| trial.measures.outputs.iter().map(|output| output.share().0).fold(0.0, f64::max);
        for _ in 0..self.most_runs() {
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
                (Some(only), None) | (None, Some(only)) => live(only) * limit.0 as f64 / size(only).max(1.0),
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
