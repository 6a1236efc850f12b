//! From the least that fits to an answer that is safe to follow, and how far the capture bears it out.

use super::{
    knobs::{Knob, Opt, Setting, other_update, own_update},
    model::COST_OF_OTHER_UPDATE,
    profile::{StateProfile, ladder},
    search::{Search, side_by_side},
    trial::Trial,
    wording::{Answer, Reason, advice, first_estimate},
};
use crate::{
    Error, Result,
    analysis::Sweeper,
    model::{Advice, Budget, Doubt, Goal},
    state::UpdateType,
    units::Span,
};

/// What a TTL is multiplied by before it is rounded up. The fewer wrong results a budget allows, the more it rests on the
/// few longest waits, which the next weeks may exceed.
const MARGIN: f64 = 1.15;
const MARGIN_FOR_FEW: f64 = 1.5;
const FEW_WRONG: f64 = 10.0;
/// How often an answer that would not last is lengthened by the margin again.
const MOST_RAISES: usize = 4;
/// A bounded state gets no TTL if that would save less than this share of the job's state.
const NOT_WORTH_A_TTL: f64 = 0.02;

/// A TTL that the job's own terms ask for needs no margin.
fn lengthened(knob: &Knob, (ttl, update): Setting, margin: f64) -> Setting {
    let longer = |ttl: Span| match knob.enough {
        Some(enough) if ttl <= enough => ttl.times(margin).min(enough),
        _ => ttl.times(margin),
    };
    (ttl.map(|ttl| longer(ttl).max(knob.lag).typed_up()), update)
}

impl Search<'_> {
    /// Takes the TTL from each state for which it is not safe, or not worth having.
    fn reasons(&self, least: &mut [Setting], budget: Budget) -> Vec<Reason> {
        let bytes: f64 = self.knobs.iter().zip(&*least).map(|(knob, setting)| knob.option_of(*setting).bytes).sum();
        let reason = |(knob, setting): (&Knob, &mut Setting)| {
            let none = (None, knob.today.1);
            let saving = knob.option_of(none).bytes - knob.option_of(*setting).bytes;
            let is_too_long = setting.0.is_none_or(|ttl| self.sweeper.capture().cannot_show(ttl).is_some());
            let is_seen =
                |option: &&Opt| option.setting.0.is_some_and(|ttl| self.sweeper.capture().cannot_show(ttl).is_none());
            let few_misses =
                knob.options.iter().filter(is_seen).filter(|option| option.misses <= budget.most_of(knob.reads));
            let smallest = few_misses.map(|option| option.bytes).reduce(f64::min);
            let reason = match setting.0 {
                _ if knob.is_small || (knob.is_bounded && saving <= bytes * NOT_WORTH_A_TTL) => Reason::Bounded,
                ttl if knob.is_covered_by(ttl) => return Reason::Fits,
                _ if knob.reads == 0 && knob.strangers == 0 => Reason::NeverRead,
                None if smallest.is_some_and(|bytes| bytes * COST_OF_OTHER_UPDATE >= knob.option_of(none).bytes) => {
                    Reason::NoSaving
                }
                _ if is_too_long => Reason::NoneIsSafe,
                _ => return Reason::Fits,
            };
            *setting = none;
            reason
        };
        self.knobs.iter().zip(least).map(reason).collect()
    }

    /// What the capture cannot tell of these settings, whatever they gave.
    fn limits_of_capture(&self, settings: &[Setting], reasons: &[Reason], budget: Budget) -> Vec<Doubt> {
        let (capture, job) = (self.sweeper.capture(), self.sweeper.job);
        let open =
            self.knobs.iter().zip(settings).zip(reasons).filter(|((knob, setting), _)| !knob.is_covered_by(setting.0));
        let open: Vec<_> = open.map(|((knob, setting), reason)| (knob, setting.0, *reason)).collect();
        let timed = || open.iter().filter(|(_, ttl, _)| ttl.is_some());
        let strangers =
            |(knob, ..): &(&Knob, _, _)| capture.may_lack_returns(knob.strangers, budget.most_of(knob.reads) / 3.0);
        let unsafe_wait =
            open.iter().filter(|(.., reason)| *reason == Reason::NoneIsSafe).map(|(knob, ..)| knob.longest_wait).max();
        let is_unread = |(knob, _, reason): &(&Knob, _, Reason)| {
            knob.reads == 0 && (knob.strangers > 0 || *reason == Reason::NeverRead) && *reason != Reason::Bounded
        };
        let doubts = [
            capture.lacks_weekend().filter(|_| !open.is_empty()),
            capture.is_shorter_than(timed().filter_map(|(knob, ..)| knob.today.0).max()),
            timed().find_map(strangers),
            unsafe_wait.and_then(|wait| capture.cannot_show(wait)),
            (!open.is_empty() && open.iter().all(is_unread))
                .then(|| Doubt { why: "no key comes twice in this capture".into(), needs_capture_ms: None }),
            capture.splits_keys(job),
        ];
        doubts.into_iter().flatten().collect()
    }

    /// Whether the first part alone would have given an answer that fails on the rest.
    fn first_part_misleads(&mut self, least: &[Setting], margin: f64, budget: Budget) -> Result<bool> {
        if self.measure(least, false)?.part_fits(1, budget) {
            return Ok(false);
        }
        let shorter = |(knob, (ttl, update)): (&Knob, &Setting)| {
            (ttl.map(|ttl| ttl.times(1.0 / (margin * MARGIN)).max(knob.floor)), *update)
        };
        let shorter: Vec<Setting> = self.knobs.iter().zip(least).map(shorter).collect();
        Ok(shorter != least && self.measure(&shorter, false)?.part_fits(0, budget))
    }

    fn within_budget(&mut self, budget: Budget, today: &Trial) -> Result<Answer> {
        let mut found = self.least_within(budget)?;
        // A search stops just short of a lookback, which needs no margin and so is the better answer.
        let at_lookback = |(knob, (ttl, update)): (&Knob, &Setting)| {
            (knob.enough.filter(|enough| *enough == knob.floor && ttl.is_some()).or(*ttl), *update)
        };
        let at_lookbacks: Vec<Setting> = self.knobs.iter().zip(&found).map(at_lookback).collect();
        if at_lookbacks != found && self.measure(&at_lookbacks, false)?.fits(budget) {
            found = at_lookbacks;
        }
        let mut least = found.clone();
        let reasons = self.reasons(&mut least, budget);
        let fewest =
            today.measures.outputs.iter().map(|output| budget.most_of(output.at_stake)).fold(f64::INFINITY, f64::min);
        let (knobs, margin) = (self.knobs, if fewest < FEW_WRONG { MARGIN_FOR_FEW } else { MARGIN });
        let raised = |settings: &[Setting]| {
            knobs.iter().zip(settings).map(|(knob, setting)| lengthened(knob, *setting, margin)).collect::<Vec<_>>()
        };
        // Most often this is the answer, which then needs no second run to confirm it.
        let mut proposed = self.measure(&raised(&least), true)?;
        for _ in 0..MOST_RAISES {
            if proposed.would_last(budget) {
                break;
            }
            // Only a TTL that has cost something is lengthened.
            let is_blamed =
                |knob: usize| proposed.blamed.iter().any(|output| output[knob] > 0.0) || proposed.measures.fails;
            let longer = raised(&proposed.settings).into_iter().zip(&proposed.settings).enumerate();
            let longer: Vec<Setting> =
                longer.map(|(knob, (longer, same))| if is_blamed(knob) { longer } else { *same }).collect();
            proposed = self.measure(&longer, false)?;
        }
        if !proposed.fits(budget) {
            proposed = Some(self.measure(&least, false)?).filter(|least| least.fits(budget)).unwrap_or(proposed);
        }
        let (capture, mut doubts) =
            (self.sweeper.capture(), self.limits_of_capture(&proposed.settings, &reasons, budget));
        let has_open_ttl =
            knobs.iter().zip(&proposed.settings).any(|(knob, (ttl, _))| ttl.is_some() && !knob.is_covered_by(*ttl));
        if !proposed.fits(budget) {
            doubts.push(Doubt { why: "too few keys are sampled".into(), needs_capture_ms: None });
        } else if !proposed.would_last(budget) {
            doubts.push(capture.still_rises("wrong results pile up towards its end"));
        } else if has_open_ttl && self.first_part_misleads(&found, margin, budget)? {
            doubts.push(capture.still_rises("what its first two thirds ask for breaks the budget in the last"));
        }
        Ok(Answer { least, reasons, doubts, proposed, fits: true })
    }

    /// Where size alone holds the TTLs down, a longer capture could not raise them. State that is not full yet could grow.
    fn within_size(&mut self, limit: crate::units::Size) -> Result<Answer> {
        let (proposed, fits) = self.best_within(limit)?.map_or_else(|smallest| (smallest, false), |best| (best, true));
        let capture = self.sweeper.capture();
        let own = || self.knobs.iter().zip(&proposed.settings);
        let reason = |(knob, (ttl, _)): (&Knob, &Setting)| {
            if ttl.is_none() && knob.is_bounded { Reason::Bounded } else { Reason::Size }
        };
        let longest =
            own().map(|(knob, (ttl, _))| ttl.unwrap_or(if knob.is_bounded { Span::ZERO } else { capture.span })).max();
        let doubts =
            [capture.lacks_weekend(), longest.and_then(|ttl| capture.cannot_show(ttl))].into_iter().flatten().collect();
        Ok(Answer { least: proposed.settings.clone(), reasons: own().map(reason).collect(), doubts, proposed, fits })
    }

    /// An answer that is only "at least" is no ground to cut a TTL, or to change how it counts.
    fn without_cuts(&mut self, mut answer: Answer, today_fits: bool) -> Result<Answer> {
        let mut settings = answer.proposed.settings.clone();
        for ((knob, setting), reason) in self.knobs.iter().zip(&mut settings).zip(&mut answer.reasons) {
            let is_cut =
                knob.today.0.zip(setting.0).is_some_and(|(today, new)| new < today && !knob.is_covered_by(Some(new)));
            let is_enough = *reason == Reason::NeverRead
                || (*reason == Reason::NoneIsSafe && knob.today.0 > Some(knob.longest_wait));
            if knob.today.0.is_some() && (is_cut || is_enough) {
                (*setting, *reason) =
                    ((knob.today.0, if is_enough || today_fits { knob.today.1 } else { setting.1 }), Reason::Kept);
            }
        }
        answer.proposed = self.measure(&settings, false)?;
        Ok(answer)
    }
}

impl Sweeper<'_> {
    /// Under today's update types, and beside that under the others if any can be chosen.
    fn profiles(&self, ladder: &std::sync::Arc<[Span]>) -> Result<Vec<Vec<StateProfile>>> {
        let states = 0..self.job.states.len();
        let own: Vec<UpdateType> = states.clone().map(|state| own_update(self.tuning, state)).collect();
        let others: Vec<UpdateType> =
            states.map(|state| other_update(self.job, self.tuning, state).unwrap_or(own[state])).collect();
        if others == own {
            return Ok(vec![self.profile(ladder, &own)?]);
        }
        side_by_side(|| self.profile(ladder, &own), || self.profile(ladder, &others)).map(Vec::from)
    }

    /// `on_estimate` is given a first answer as soon as one pass over the input has been made.
    pub fn tune(&self, goal: Goal, on_estimate: &dyn Fn(Advice)) -> Result<Advice> {
        if !self.options.has_twin {
            return Err(Error::new("tuning counts wrong results, and so needs the twin; leave out --no-twin"));
        } else if !self.job.states.iter().any(|state| state.ttl_matters()) {
            return Err(Error::new("no TTL applies to this job's state, so there is nothing to tune"));
        }
        self.job.require_rows()?;
        let ladder = ladder(self.inputs.span + self.job.scheduled_delay());
        let profiles = self.profiles(&ladder)?;
        let knobs = Knob::all(self.job, self.tuning, &ladder, &profiles);
        let mut search = Search::new(self, &knobs, goal.max_wrong);
        on_estimate(first_estimate(&search, goal));
        let today: Vec<Setting> = knobs.iter().map(|knob| knob.today).collect();
        if let Some(first) = goal.max_wrong.and_then(|budget| search.next_try(budget, budget)) {
            search.measure_both([(&today, true), (&first, false)])?;
        }
        let today = search.measure(&today, true)?;
        let mut answer = match (goal.max_wrong, goal.max_size) {
            (Some(budget), _) => search.within_budget(budget, &today)?,
            (None, limit) => search.within_size(limit.unwrap_or_default())?,
        };
        if let Some(budget) = goal.max_wrong.filter(|_| !answer.doubts.is_empty()) {
            answer = search.without_cuts(answer, today.fits(budget))?;
        }
        answer.proposed = search.measure(&answer.proposed.settings.clone(), true)?;
        answer.fits &= goal.max_size.is_none_or(|limit| answer.proposed.measures.size() <= limit)
            && goal.max_wrong.is_none_or(|budget| answer.proposed.fits(budget));
        Ok(advice(&search, goal, &today, answer, &profiles[0]))
    }
}
