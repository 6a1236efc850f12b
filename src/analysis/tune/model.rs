//! What any settings would give, judged from the profile and corrected by the trials so far.

use super::{
    knobs::{Knob, Opt, Setting},
    trial::Trial,
};
use crate::{model::Budget, units::Span};

/// A change of update type must save this much, as it changes what the job means by idle.
pub(super) const COST_OF_OTHER_UPDATE: f64 = 1.1;
/// A front keeps a point only if it is this much smaller than the last.
const FINEST: f64 = 1.004;
/// Where a miss costs so many times what it did under a longer TTL, a cliff lies between.
const CLIFF: f64 = 4.0;

/// One setting for each knob, and what it is expected to give.
#[derive(Clone)]
pub(super) struct Candidate {
    pub settings: Vec<Setting>,
    pub bytes: f64,
    /// With the cost of any other update type.
    weight: f64,
    /// By output.
    wrong: Vec<f64>,
}

/// What a trial says of one knob at one output.
#[derive(Clone, Copy, Default)]
struct Point {
    exposure: f64,
    wrong: f64,
    bytes: f64,
}

pub(super) struct Model<'a> {
    pub knobs: &'a [Knob],
    pub trials: &'a [Trial],
    pub span: Span,
    pub budget: Option<Budget>,
}

impl Model<'_> {
    /// A cache or a timer may hide a miss from the profile, so a shorter TTL always counts as a little more exposed.
    fn exposure(&self, option: &Opt) -> f64 {
        option.misses
            + option.setting.0.map_or(0.0, |ttl| (self.span.ms().max(1) as f64 / ttl.ms() as f64).ln().max(0.0) / 100.0)
    }

    /// Between two trials it is in proportion to the misses. But misses can be harmless up to a cliff, so for the first half of the
    /// saving towards a worse trial it goes on as it came, and a search then closes in by halves.
    fn wrong(&self, knob: usize, output: usize, option: &Opt) -> f64 {
        let alike = self.trials.iter().filter(|trial| trial.settings[knob].1 == option.setting.1);
        let is_over = |trial: &Trial| self.budget.is_some_and(|budget| !trial.measures.outputs[output].fits(budget));
        let misses = |trial: &Trial| self.knobs[knob].option_of(trial.settings[knob]).misses;
        let clearest = alike
            .clone()
            .filter(|trial| !is_over(trial) && misses(trial) >= 1.0)
            .max_by(|a, b| misses(a).total_cmp(&misses(b)));
        let cost_of_miss = clearest.map_or(1.0, |trial| trial.blamed[output][knob] / misses(trial));
        let point = |trial: &Trial| {
            let tried = self.knobs[knob].option_of(trial.settings[knob]);
            let (own, all) = (trial.blamed[output][knob], trial.blamed[output].iter().sum::<f64>());
            // A result that two states spoil is blamed on one. Over the budget, this one's misses are assumed to hide so.

            let hidden = if is_over(trial) { (tried.misses * cost_of_miss - own).clamp(0.0, all - own) } else { 0.0 };
            Point { exposure: self.exposure(tried), wrong: own + hidden, bytes: tried.bytes }
        };
        let (points, at): (Vec<Point>, f64) = (alike.map(point).collect(), self.exposure(option));
        let nearest_below = |limit: f64| {
            let below = points.iter().filter(|point| point.exposure <= limit);
            below.max_by(|a, b| a.exposure.total_cmp(&b.exposure)).copied().unwrap_or_default()
        };
        let below = nearest_below(at);
        let above =
            points.iter().rev().filter(|point| point.exposure > at).min_by(|a, b| a.exposure.total_cmp(&b.exposure));
        let is_known = below.exposure >= 1.0 || below.wrong > 0.0;
        let so_far = if is_known { below.wrong / below.exposure } else { 1.0 };
        let slope = above.map_or(so_far, |above| {
            let chord = (above.wrong - below.wrong).max(0.0) / (above.exposure - below.exposure);
            if is_known && option.bytes * 2.0 >= below.bytes + above.bytes && so_far * CLIFF < chord {
                so_far
            } else {
                chord
            }
        });
        below.wrong + slope * (at - below.exposure)
    }

    /// The profile's, scaled as the nearest trial differed from it.
    fn bytes(&self, knob: usize, option: &Opt) -> f64 {
        let (own, Some(ttl)) = (&self.knobs[knob], option.setting.0) else { return option.bytes };
        let distance = |trial: &&Trial| {
            trial.settings[knob].0.map_or(f64::MAX, |other| (other.ms() as f64 / ttl.ms() as f64).ln().abs())
        };
        let alike = self
            .trials
            .iter()
            .filter(|trial| trial.settings[knob].0.is_some() && trial.settings[knob].1 == option.setting.1);
        let nearest = alike.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let ratio =
            nearest.map(|trial| (trial.bytes_of(own) + 1.0) / (own.option_of(trial.settings[knob]).bytes + 1.0));
        option.bytes * ratio.unwrap_or(1.0)
    }

    /// Before any trial, each knob's reads stand for an output.
    fn at_stake(&self) -> Vec<f64> {
        match self.trials.last() {
            Some(trial) => trial.measures.outputs.iter().map(|output| output.at_stake as f64).collect(),
            None => vec![self.knobs.iter().map(|knob| knob.reads as f64).fold(0.0, f64::max)],
        }
    }

    /// At the worst output.
    pub fn share(&self, candidate: &Candidate) -> f64 {
        let shares =
            candidate.wrong.iter().zip(self.at_stake()).map(|(wrong, at_stake)| wrong.round() / at_stake.max(1.0));
        shares.fold(0.0, f64::max).min(1.0)
    }

    pub fn fits(&self, candidate: &Candidate, budget: Budget) -> bool {
        candidate
            .wrong
            .iter()
            .zip(self.at_stake())
            .all(|(wrong, at_stake)| budget.allows(wrong.round() as u64, at_stake as u64))
    }

    /// The settings that no other beats in both size and wrong results, largest first. With a budget, only those within it.
    pub fn front(&self, budget: Option<Budget>, is_offered: impl Fn(&Knob, Setting) -> bool) -> Vec<Candidate> {
        let at_stake = self.at_stake();
        let scales: Vec<f64> = at_stake
            .iter()
            .map(|all| if matches!(budget, Some(Budget::Count(_))) { 1.0 } else { all.max(1.0) })
            .collect();
        let prune = |mut all: Vec<Candidate>| {
            // The worst output decides, and the others break ties.
            let harm = |candidate: &Candidate| {
                let each = || candidate.wrong.iter().zip(&scales).map(|(wrong, scale)| wrong / scale);
                each().fold(0.0, f64::max) + each().sum::<f64>() / 100.0
            };
            let is_within = |(wrong, all): (&f64, &f64)| {
                budget.is_none_or(|budget| budget.allows(wrong.round() as u64, *all as u64))
            };
            all.retain(|candidate| candidate.wrong.iter().zip(&at_stake).all(is_within));
            all.sort_by(|a, b| harm(a).total_cmp(&harm(b)).then(a.weight.total_cmp(&b.weight)));
            let mut least = f64::INFINITY;
            all.retain(|candidate| (candidate.weight * FINEST < least).then(|| least = candidate.weight).is_some());
            all
        };
        let mut front =
            vec![Candidate { settings: Vec::new(), bytes: 0.0, weight: 0.0, wrong: vec![0.0; at_stake.len()] }];
        for (index, knob) in self.knobs.iter().enumerate() {
            let candidate = |option: &Opt| {
                let (bytes, is_other) = (self.bytes(index, option), option.setting.1 != knob.today.1);
                let wrong = (0..at_stake.len()).map(|output| self.wrong(index, output, option)).collect();
                Candidate {
                    settings: vec![option.setting],
                    bytes,
                    weight: bytes * if is_other { COST_OF_OTHER_UPDATE } else { 1.0 },
                    wrong,
                }
            };
            let offered =
                knob.options.iter().filter(|option| option.setting.0.is_none() || is_offered(knob, option.setting));
            let own = prune(offered.map(candidate).collect());
            let both = |earlier: &Candidate, own: &Candidate| Candidate {
                settings: [&earlier.settings[..], &own.settings].concat(),
                bytes: earlier.bytes + own.bytes,
                weight: earlier.weight + own.weight,
                wrong: earlier.wrong.iter().zip(&own.wrong).map(|(a, b)| a + b).collect(),
            };
            front = prune(front.iter().flat_map(|earlier| own.iter().map(|own| both(earlier, own))).collect());
        }
        front
    }
}
