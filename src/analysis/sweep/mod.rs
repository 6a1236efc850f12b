//! The sweep: state size against wrong results over many TTLs, from one reading of the input.

mod by_key_times;
mod cost;
mod curve;
mod gaps;
mod key_numbers;
mod key_times;
mod recommend;
mod sweeper;

use curve::Curve;
use gaps::Gaps;
use key_times::KeyTimes;
pub(crate) use sweeper::Sweeper;

use crate::{
    Error, Result,
    engine::RunOptions,
    model::{Goal, Sweep, SweepRequest},
    state::UpdateType,
    units::Span,
};

/// The most TTLs that are shown where the request names none.
const MOST_CHOSEN: usize = 14;

const MISSES_NOTE: &str = "A call log shows no results, so this counts reads that miss. What the job would do after one \
    is estimated from what it does for a new key.";

impl Sweeper<'_> {
    /// With several states and none named, it sweeps them together, and then each by itself. A budget then gets one answer for all.
    pub fn sweep(&self, request: &SweepRequest) -> Result<Sweep> {
        if !self.options.has_twin {
            return Err(Error::new("a sweep counts wrong results, and so needs the twin; leave out --no-twin"));
        }
        let is_asked = |state: &usize| {
            self.job.states[*state].ttl_matters() && (request.states.is_empty() || request.states.contains(state))
        };
        let states: Vec<usize> = (0..self.job.states.len()).filter(is_asked).collect();
        if states.is_empty() {
            return Err(Error::new("no TTL applies to this state, so there is nothing to sweep"));
        }
        let counting = Sweeper { options: &RunOptions { explains: false, ..self.options.clone() }, ..*self };
        let mut sweep = counting.sweep_states(&states, request)?;
        sweep.notes.extend(sweep.counts_misses.then(|| MISSES_NOTE.into()));
        if states.len() > 1 {
            let without_budget = SweepRequest { ttls: request.ttls.clone(), ..SweepRequest::default() };
            let is_whole_job = request.states.is_empty() && sweep.settled.is_some();
            let each = if is_whole_job { &without_budget } else { request };
            sweep.by_state =
                states.iter().map(|state| counting.sweep_states(&[*state], each)).collect::<Result<_>>()?;
            if is_whole_job {
                let advice = self.tune(Goal { max_wrong: request.max_wrong, max_size: request.max_size }, &|_| {})?;
                for (own, state) in sweep.by_state.iter_mut().zip(states.iter().map(|state| &advice.states[*state])) {
                    (own.recommended_ttl_ms, own.round_ttl_ms) = (state.recommended_ttl_ms, state.recommended_ttl_ms);
                    (own.settled, own.headline) = (Some(advice.settled), state.why.clone());
                }
                (sweep.headline, sweep.settled) = (advice.headline.clone(), Some(advice.settled));
                sweep.advice = Some(Box::new(advice));
            }
        }
        Ok(sweep)
    }

    fn sweep_states(&self, states: &[usize], request: &SweepRequest) -> Result<Sweep> {
        let mut key_times = self.by_key_times().map(|_| KeyTimes::new(self.options.memory));
        let gaps = Gaps::read(self, self.job.states[states[0]].operator, &mut key_times)?;
        let chosen = self.range(&gaps);
        let mut curve = Curve::new(self, states, request.max_wrong, key_times);
        let mut shown = if request.ttls.is_empty() { chosen.clone() } else { request.ttls.clone() };
        shown.sort();
        shown.dedup();
        curve.measure(&shown)?;

        let mut sweep = Sweep {
            states: states.iter().map(|state| self.job.states[*state].path.clone()).collect(),
            gaps: gaps.buckets(self.job.projection),
            counts_misses: self.job.call_log.is_some(),
            outputs: (self.job.operators.iter().enumerate())
                .filter(|(index, _)| {
                    self.job.is_output(*index) && states.iter().any(|state| self.job.reaches(*state, *index))
                })
                .map(|(_, operator)| operator.uid.clone())
                .collect(),
            ..Sweep::default()
        };
        sweep.notes.extend(self.why_cleanup_matters().map(|reason| {
            let backend = self.tuning.backend.config.kind;
            format!("Each point is a real run on {backend}, because results depend on cleanup here: {reason}.")
        }));
        sweep.notes.extend(gaps.tie_warning(self.job));
        let is_disabled = |state: &&usize| self.tuning.states[**state].update == UpdateType::Disabled;
        let disabled: Vec<&str> =
            states.iter().filter(is_disabled).map(|state| &*self.job.states[*state].path).collect();
        let no_effect =
            format!("The update type Disabled turns off the TTL of {}, so no TTL changes it.", disabled.join(", "));
        if disabled.len() == states.len() {
            sweep.headline = format!("{no_effect} For a recommendation, add --update OnCreateAndWrite.");
            sweep.settled = (request.max_wrong.is_some() || request.max_size.is_some()).then_some(false);
        } else {
            sweep.notes.extend((!disabled.is_empty()).then_some(no_effect));
            recommend::advise(&mut curve, &chosen, gaps.strangers, request, &mut sweep)?;
        }
        if request.ttls.is_empty() {
            shown.extend(sweep.recommended_ttl_ms.into_iter().chain(sweep.round_ttl_ms));
            shown.sort();
            shown.dedup();
        }
        sweep.points = shown.iter().map(|ttl| curve.at(*ttl).point.clone()).collect();
        let failing: Vec<String> = curve
            .tried()
            .filter(|(ttl, at)| at.fails_in_flink && (shown.contains(ttl) || sweep.recommended_ttl_ms == Some(*ttl)))
            .map(|(ttl, _)| ttl.to_string())
            .collect();
        if !failing.is_empty() {
            sweep.notes.push(format!("At {}, Flink throws on this input, and the job fails.", failing.join(", ")));
        }
        cost::estimate(&mut curve, &mut sweep)?;
        Ok(sweep)
    }

    /// Round TTLs from the short gaps between a key's events up to where nothing can expire.
    fn range(&self, gaps: &Gaps) -> Vec<Span> {
        let whole =
            (self.inputs.span + Span::millis(self.inputs.span.ms() / 4 + 1) + self.job.scheduled_delay()).round_up();
        let low = gaps.percentile(0.1).unwrap_or(Span::millis(whole.ms() / 500));
        let high = gaps.percentile(1.0).map_or(whole, |longest| (longest + longest).min(whole));
        let round: Vec<Span> =
            Span::round_ones().skip_while(|ttl| *ttl < low).take_while(|ttl| *ttl <= high.max(low)).collect();
        let mut range: Vec<Span> =
            round.iter().rev().step_by(round.len().div_ceil(MOST_CHOSEN).max(1)).rev().copied().collect();
        range.extend(Some(whole).filter(|whole| range.last() < Some(whole)));
        range
    }
}
