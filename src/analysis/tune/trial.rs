//! One run under some settings, and whether it is within a budget.

use super::knobs::{Knob, Setting, tuning_with};
use crate::{
    Result,
    analysis::{
        Sweeper,
        outputs::{measures, outputs},
    },
    model::{Budget, Measures, OutputCount, Summary},
};

/// Standard deviations of a count, for the bad end of what a stream may go on to give.
const DEVIATIONS: f64 = 2.0;

#[derive(Clone)]
pub(super) struct Trial {
    /// By knob.
    pub settings: Vec<Setting>,
    /// Whether it was on the job's own backend.
    pub is_real: bool,
    pub measures: Measures,
    /// Each output at the cut.
    pub early: Vec<OutputCount>,
    /// By output and knob: the wrong results that it answers for.
    pub blamed: Vec<Vec<f64>>,
}

/// A difference that no expiry was traced to is shared among the knobs that have a TTL.
fn blamed(summary: &Summary, output: &OutputCount, knobs: &[Knob], settings: &[Setting]) -> Vec<f64> {
    let damage = summary.damage.iter().find(|damage| damage.operator == output.name);
    let of_state = |state: &usize| match summary.states[*state].path() {
        path if summary.call_log.is_some() => {
            if path == output.name {
                output.wrong
            } else {
                0
            }
        }
        path => damage.and_then(|damage| damage.blamed.get(&path).copied()).unwrap_or(0),
    };
    let traced: Vec<f64> = knobs.iter().map(|knob| knob.states.iter().map(of_state).sum::<u64>() as f64).collect();
    let has_ttl = || settings.iter().map(|(ttl, _)| f64::from(u8::from(ttl.is_some())));
    let weights = if traced.iter().any(|wrong| *wrong > 0.0) { traced } else { has_ttl().collect() };
    let (sum, wrong) =
        (weights.iter().sum::<f64>().max(1.0), if output.is_upper_bound() { 0 } else { output.most_wrong() });
    weights.iter().map(|weight| weight / sum * wrong as f64).collect()
}

impl Sweeper<'_> {
    /// Unless `is_real`, it runs on the heap and with no checkpoints, if that gives the same results.
    pub(super) fn trial(
        &self,
        knobs: &[Knob],
        (settings, is_real): (&[Setting], bool),
        at_once: usize,
        runs: usize,
    ) -> Result<Trial> {
        let tuning = tuning_with(self.tuning, knobs, settings);
        let (early, summary) = self.run(if is_real { tuning } else { self.quickest(tuning) }, at_once, &|| runs)?;
        let states: Vec<usize> = knobs.iter().flat_map(|knob| knob.states.clone()).collect();
        let measures = measures(self.job, &summary, &states);
        let blamed = measures.outputs.iter().map(|output| blamed(&summary, output, knobs, settings)).collect();
        Ok(Trial { settings: settings.into(), is_real, early: outputs(self.job, &early, &states), measures, blamed })
    }
}

impl Trial {
    pub fn fits(&self, budget: Budget) -> bool {
        !self.measures.fails && self.measures.outputs.iter().all(|output| output.fits(budget))
    }

    pub fn bytes_of(&self, knob: &Knob) -> f64 {
        knob.states.iter().map(|state| self.measures.peak_live_bytes[*state] as f64).sum()
    }

    /// For each output: its wrong results and those at stake, before the cut and after it.
    fn parts(&self) -> impl Iterator<Item = [(f64, f64); 2]> {
        let seen = |output: &OutputCount| {
            (if output.is_upper_bound() { 0.0 } else { output.wrong as f64 }, output.at_stake as f64)
        };
        self.early.iter().zip(&self.measures.outputs).map(move |(early, whole)| {
            let (early, whole) = (seen(early), seen(whole));
            [early, ((whole.0 - early.0).max(0.0), (whole.1 - early.1).max(0.0))]
        })
    }

    /// Whether the first part is within its share of a budget, or with `part` 1 the rest.
    pub fn part_fits(&self, part: usize, budget: Budget) -> bool {
        self.parts().all(|parts| {
            let (wrong, at_stake) = parts[part];
            wrong
                <= match budget {
                    Budget::Share(share) => share.0 * at_stake,
                    Budget::Count(count) => count as f64 * at_stake / (parts[0].1 + parts[1].1).max(1.0),
                }
        })
    }

    /// Whether a share's budget would hold for as long again, with bad luck, and if wrong results pile up as they have.
    pub fn would_last(&self, budget: Budget) -> bool {
        let Budget::Share(share) = budget else { return self.fits(budget) };
        self.fits(budget)
            && self.parts().all(|[(early_wrong, early), (wrong, at_stake)]| {
                let rise = (wrong - early_wrong * at_stake / early.max(1.0)).max(0.0);
                wrong + rise + DEVIATIONS * wrong.sqrt() <= share.0 * at_stake
            })
    }
}
