//! What any settings would give, judged from the profile and corrected by the trials so far.

use super::{
    knobs::{Knob, Opt, Setting},
    trial::Trial,
};
use crate::{model::Budget, units::Span};

/// A change of update type must save this much, as it changes what the job means by idle.
const COST_OF_OTHER_UPDATE: f64 = 1.1;
/// A front keeps a point only if it is this much smaller than the last.
const FINEST: f64 = 1.004;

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

pub(super) struct Model<'a> {
    pub knobs: &'a [Knob],
    pub trials: &'a [Trial],
    pub span: Span,
}

impl Model<'_> {
    /// A cache or a timer may hide a miss from the profile, so a shorter TTL always counts as a little more exposed.
    fn exposure(&self, option: &Opt) -> f64 {
        option.misses
            + option.setting.0.map_or(0.0, |ttl| (self.span.ms().max(1) as f64 / ttl.ms() as f64).ln().max(0.0) / 100.0)
    }

    /// Between two trials it is in proportion to the misses.
    fn wrong(&self, knob: usize, output: usize, option: &Opt) -> f64 {
        let alike = self.trials.iter().filter(|trial| trial.settings[knob].1 == option.setting.1);
        let point = |trial: &Trial| {
            (self.exposure(self.knobs[knob].option_of(trial.settings[knob])), trial.blamed[output][knob])
        };
        let (points, at): (Vec<_>, f64) = (alike.map(point).collect(), self.exposure(option));
        let below =
            points.iter().filter(|point| point.0 <= at).max_by(|a, b| a.0.total_cmp(&b.0)).copied().unwrap_or_default();
        let above = points.iter().rev().filter(|point| point.0 > at).min_by(|a, b| a.0.total_cmp(&b.0));
        let slope = match above {
            Some(above) => (above.1 - below.1).max(0.0) / (above.0 - below.0),
            None if below.0 >= 1.0 || below.1 > 0.0 => below.1 / below.0,
            None => 1.0,
        };
        below.1 + slope * (at - below.0)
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
