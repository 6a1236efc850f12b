//! One step of the twin: each of its calls is paired with the job's logged call at the same place, and compared.
//!
//! Downstream of a difference the two may get different events, or set different timers. A call that only one of
//! them makes is compared with no results.

use super::{
    blame::Expired,
    comparison::{Comparison, Difference},
    damage_counts::DamageCounts,
};
use crate::{
    Result,
    engine::{
        dataflow::{Call, CallOrder, Instance, LoggedCall, Operators},
        input::read_key,
    },
    job::Job,
    model::{Cause, Event, WrongKind},
    operator::{Upstream, count_misses, is_of_timer},
    state::Key,
    units::{Millis, Span},
};

pub(super) struct Comparer<'a> {
    pub now: Millis,
    pub instances: &'a mut [Instance],
    pub comparisons: &'a mut [Comparison],
    /// The job's calls of this step, and how many of them have been compared.
    pub logged_calls: &'a [LoggedCall],
    pub compared: usize,
    pub logged_results: &'a [Event],
    /// Those that have given a wrong result in this step.
    pub wrong_operators: Vec<usize>,
    /// Whether any call has differed in this step.
    pub has_differed: bool,
}

impl<'a> Comparer<'a> {
    #[inline]
    pub fn begin_step(&mut self, now: Millis, logged_calls: &'a [LoggedCall]) {
        self.now = now;
        self.logged_calls = logged_calls;
        self.compared = 0;
        self.wrong_operators.clear();
        if std::mem::take(&mut self.has_differed) {
            self.comparisons.iter_mut().for_each(|comparison| comparison.tracer.begin_step());
        }
    }

    /// Takes the job's next call, if it is this operator's and its place is wanted.
    #[inline]
    fn next_logged(&mut self, operator: usize, is_wanted: impl Fn(&CallOrder) -> bool) -> Option<&'a LoggedCall> {
        let next = self.logged_calls.get(self.compared)?;
        (usize::from(next.operator) == operator && is_wanted(&next.order)).then(|| {
            self.compared += 1;
            self.comparisons[operator].note_job_call(next);
            next
        })
    }

    /// Makes the twin's call, if there is one, and compares its results with those of the job's, if there is one.
    #[inline(always)]
    fn compare(
        &mut self,
        job: &Job,
        order: &CallOrder,
        logged: Option<&LoggedCall>,
        own: Option<&Call>,
        results: &mut Vec<Event>,
    ) -> Result<()> {
        let Some(operator) = own.map(|call| call.operator).or(logged.map(|call| call.operator.into())) else {
            return Ok(());
        };
        let (plan, own_key) = (&job.operators[operator], own.map(|call| call.key.key));
        let (mut key, mut other_key, mut is_input_different) = (own_key, Key::default(), false);
        let mut from_upstream = None;
        match order {
            CallOrder::ProcessingTimer(timer) | CallOrder::EventTimer(timer) => key = Some(&timer.1),
            CallOrder::Event { input, position, .. } => {
                // Both get the same events from a source. From another operator, they may not.
                let port = &plan.declared.ports[usize::from(*input)];
                if let Upstream::Operator(upstream) = port.stream.from {
                    let logged_event = logged.map(|_| self.logged_result(job, upstream, *position));
                    is_input_different = logged_event != own.and_then(Call::event);
                    if let Some(event) = logged_event.filter(|_| is_input_different) {
                        read_key(port, event, job.projection, &mut other_key);
                        key = Some(&other_key);
                    }
                    from_upstream = is_input_different
                        .then(|| self.comparisons[upstream].tracer.cause_at(*position as usize))
                        .flatten();
                    if self.wrong_operators.contains(&upstream) {
                        self.comparisons[operator].taint(key.into_iter().chain(own_key));
                    }
                }
            }
        }
        let (Some(key), comparison) = (key, &mut self.comparisons[operator]) else { return Ok(()) };
        let actual = logged
            .map_or(&[][..], |logged| &self.logged_results[logged.results.start as usize..logged.results.end as usize]);
        let is_broadcast = matches!(order, CallOrder::Event { broadcast_to: Some(_), .. });
        if !is_broadcast && !comparison.follows(own_key.unwrap_or(key)) {
            // The twin has no state for this key, so downstream the job's results count as right.
            results.extend_from_slice(actual);
            return Ok(());
        }
        let (start, weight, instance) = (results.len(), comparison.weight(), &mut self.instances[operator]);
        let mut is_own_loss = false;
        if let Some(call) = own {
            instance.call(plan, call, results)?;
            let stores = instance.backends[call.subtask].stores();
            let has_found_state = stores.iter().any(|store| store.accounting.event.found.is_some());
            comparison.counts.at_stake += weight * u64::from(has_found_state);
            let is_timer = call.event().is_none_or(|event| plan.declared.emits_reads && is_of_timer(event));
            let expired =
                has_found_state.then(|| comparison.tracer.follow_reads(call.key.key, stores, is_timer)).flatten();
            // An input that differs only in its values may do no harm. A loss here surely does.
            is_own_loss = is_input_different
                && logged.is_some()
                && key == call.key.key
                && (expired.is_some() || comparison.tracer.has_lost_total(key, stores));
            let mut counts = DamageCounts::to_add_to(job, operator, &mut instance.counters);
            counts.add_twin_result(weight * u64::from(results.len() > start));
            if let Some(Expired { state, .. }) = expired.filter(|_| is_timer) {
                let oldest = stores[job.states[state].index].accounting.event.oldest;
                counts.add_late_timer(state, Span::between(oldest.unwrap_or(self.now), self.now), weight);
            }
        }
        if let Some(expired) = from_upstream.as_ref().filter(|_| !is_own_loss) {
            [key].into_iter().chain(own_key).for_each(|key| comparison.tracer.mark(key, expired));
        }
        if let Some(last_results) = &mut comparison.last_results {
            match own_key.filter(|own| *own != key) {
                Some(own) => [(own, [&results[start..], &[]]), (key, [&[], actual])]
                    .into_iter()
                    .for_each(|(key, each)| last_results.note(key, each)),
                None => last_results.note(key, [&results[start..], actual]),
            }
        }
        if actual != &results[start..] {
            let (expected, expired) = (&results[start..], comparison.tracer.cause_of(key));
            let is_own = expired.as_ref().map(|expired| job.states[expired.state].operator == operator);
            let cause = match logged.and_then(|logged| logged.cause) {
                _ if (is_input_different && !is_own_loss) || is_own == Some(false) => Cause::WrongUpstream,
                Some(cause) => cause,
                None if is_own.is_none() && !comparison.has_lost_state && plan.declared.reads_operator() => {
                    Cause::WrongUpstream
                }
                None => plan.declared.cause.unwrap_or(Cause::ValueForgotten),
            };
            // An entry that is served after it expired was not lost, and no TTL is to blame for its absence.
            let expired = expired.filter(|expired| {
                expired.at.is_some() || !matches!(cause, Cause::StaleValueServed | Cause::EntryRevived)
            });
            if plan.declared.emits_reads {
                count_misses(&mut instance.counters, &plan.declared.states, key, [expected, actual], weight);
            }
            if let Some(expired) = expired.as_ref().filter(|_| comparison.is_read) {
                let first = self.logged_calls.iter().find(|call| usize::from(call.operator) == operator);
                let of_job = logged
                    .zip(first)
                    .map_or(start, |(call, first)| (call.results.start - first.results.start) as usize);
                comparison.tracer.note_difference([of_job, start], expired.clone());
                self.has_differed = true;
            }
            let (kind, state) = (
                WrongKind::of(!expected.is_empty(), !actual.is_empty()),
                expired.as_ref().map(|expired| expired.state),
            );
            let difference = Difference {
                time: self.now,
                key: key.clone(),
                expected: expected.into(),
                actual: actual.into(),
                expired,
            };
            if comparison.count(difference, cause, plan.lookback) {
                DamageCounts::to_add_to(job, operator, &mut instance.counters).add_wrong(kind, state, weight);
                self.wrong_operators
                    .extend(Some(operator).filter(|operator| self.wrong_operators.last() != Some(operator)));
            }
        }
        Ok(())
    }

    /// The result at this position among those that an operator gave the job in this step.
    fn logged_result(&self, job: &Job, operator: usize, position: u32) -> &'a Event {
        let run_order = |operator: usize| (operator < job.listed_operators(), operator);
        let is_earlier = |call: &LoggedCall| run_order(call.operator.into()) < run_order(operator);
        let first_call = &self.logged_calls[self.logged_calls.partition_point(is_earlier)];
        &self.logged_results[(first_call.results.start + position) as usize]
    }
}

impl Operators for Comparer<'_> {
    #[inline]
    fn instance(&mut self, operator: usize) -> &mut Instance {
        &mut self.instances[operator]
    }

    #[inline(always)]
    fn call(&mut self, job: &Job, call: &Call, results: &mut Vec<Event>) -> Result<()> {
        let order = CallOrder::of(call, &job.operators[call.operator]);
        while let Some(unpaired) = self.next_logged(call.operator, |logged| *logged < order) {
            self.compare(job, &unpaired.order, Some(unpaired), None, results)?;
        }
        let paired = self.next_logged(call.operator, |logged| *logged == order);
        self.compare(job, &order, paired, Some(call), results)
    }

    fn take_ttl(&mut self, job: &Job, operator: usize, ttl: Span, now: Millis, event_time: Millis) -> Result<()> {
        let instance = &mut self.instances[operator];
        instance.advance_clocks(now, instance.watermark);
        instance.take_ttl(job, ttl, event_time)
    }

    #[inline]
    fn end_operator(&mut self, job: &Job, operator: usize, _: Millis, results: &mut Vec<Event>) -> Result<()> {
        while let Some(unpaired) = self.next_logged(operator, |_| true) {
            self.compare(job, &unpaired.order, Some(unpaired), None, results)?;
        }
        Ok(())
    }
}
