//! What a rule is given, and what it returns.

use crate::{
    engine::{KeyFacts, Run},
    job::JobState,
    model::{Remedy, StatePoint, StateSummary, StateTuning, Summary},
    operator::OperatorPlan,
    state::Scope,
    units::{Millis, Span},
};

/// Less than this is not worth a finding.
pub(super) const FEW_ENTRIES: u64 = 100;

/// One state, with all that is known of it.
pub(super) struct Subject<'a> {
    pub run: &'a Run,
    pub summary: &'a Summary,
    /// Its index among the job's states.
    pub number: usize,
    pub declared: &'a JobState,
    pub figures: &'a StateSummary,
    pub tuning: &'a StateTuning,
    pub facts: &'a KeyFacts,
    /// Those of all its operator's states.
    pub operator_facts: &'a [KeyFacts],
}

/// A finding's message, and the settings that would mend it.
pub(super) type Raised = Option<(String, Vec<Remedy>)>;

impl Subject<'_> {
    pub fn operator(&self) -> &OperatorPlan {
        &self.run.job.operators[self.declared.operator]
    }

    pub fn elapsed(&self) -> Span {
        Span::between(self.summary.start_ms, self.summary.clock_ms)
    }

    /// Its operator's wrong results, or for a call log its own misses.
    pub fn wrong(&self) -> u64 {
        let of_operator = self.summary.operators[self.declared.operator].wrong;
        self.figures.reads.as_ref().map_or(of_operator, |reads| reads.misses).unwrap_or(0)
    }

    /// In a call log, the entries that timers have cleared, if those are most that the job's events did not.
    pub fn cleared_by_timers(&self) -> Option<u64> {
        let cleared = self.figures.reads.as_ref()?.cleared_by_timers?;
        (cleared >= FEW_ENTRIES.max(self.figures.twin_entries? * 4)).then_some(cleared)
    }

    /// Whether timers can account for every key, as they do for windows and sessions.
    pub fn has_timer_for_each_key(&self) -> bool {
        let operator = &self.summary.operators[self.declared.operator];
        let is_covered = operator.events > 0
            && operator.timers >= self.run.job.projection_of_state(self.declared).up(self.facts.keys);
        self.declared.spec.scope == Scope::Keyed
            && (is_covered || self.cleared_by_timers().is_some() || !self.declared.takes_ttl)
    }

    /// The mean of a figure between two times, given in milliseconds from the run's start.
    pub fn mean(&self, from: i64, to: i64, figure: fn(&StatePoint) -> u64) -> Option<f64> {
        let samples = self
            .run
            .history()
            .samples
            .iter()
            .filter(|sample| (from..=to).contains(&(sample.time - self.summary.start_ms)));
        let (sum, count) = samples
            .fold((0.0, 0), |(sum, count), sample| (sum + figure(&sample.states[self.number]) as f64, count + 1));
        (count > 0).then(|| sum / f64::from(count))
    }

    /// By how many entries the state would have grown since this time, with no TTL.
    pub fn new_entries(&self, since: Millis) -> u64 {
        let then = self.run.history().samples.iter().rfind(|sample| sample.time <= since);
        let then = then.map_or(0, |sample| sample.states[self.number].twin.entries);
        self.figures.twin_entries.unwrap_or(self.figures.live_entries).saturating_sub(then)
    }

    /// A fix that changes a setting of this state.
    pub fn set(&self, setting: &str, value: impl ToString) -> Remedy {
        Remedy { state: Some(self.declared.path.clone()), setting: setting.into(), value: value.to_string() }
    }
}

pub(super) fn set_backend(setting: &str, value: impl ToString) -> Remedy {
    Remedy { state: None, setting: setting.into(), value: value.to_string() }
}
