//! What the job's operators gave in some steps, for the twin to compare its own results with.
//!
//! Every byte of a log moves from one core to another, so its numbers are narrow, and a call that gave nothing for
//! a source's event is left out: the twin makes that call too, and compares its results with none.

use std::ops::Range;

use thin_vec::ThinVec;

use super::instance::{Call, Trigger};
use crate::{
    job::Job,
    model::{Cause, Event, Sample},
    operator::{OperatorPlan, TimeDomain, WaitingTimer},
    state::Key,
    units::Millis,
};

const MOST_EVENTS: usize = 1024;
const LEAST_EVENTS: usize = 64;
/// Keeps memory bounded where one event gives many results.
const MOST_RESULTS: usize = 4096;

/// A call's place among an operator's calls of one step. A call of the job and one of its twin at the same place
/// are compared with each other. Variants and fields are in the order in which the router makes the calls.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CallOrder {
    Event { input: u16, position: u32, broadcast_to: Option<u16> },
    ProcessingTimer(Box<WaitingTimer>),
    EventTimer(Box<WaitingTimer>),
}

impl CallOrder {
    #[inline(always)]
    pub fn of(call: &Call, plan: &OperatorPlan) -> Self {
        match call.trigger {
            Trigger::Event { input, position, .. } => Self::Event {
                input: input.0 as u16,
                position: position as u32,
                broadcast_to: plan.declared.ports[input.0].is_broadcast.then_some(call.subtask as u16),
            },
            Trigger::Timer(timer) => {
                let waiting = Box::new((timer, call.key.key.clone()));
                match timer.domain() {
                    TimeDomain::Processing => Self::ProcessingTimer(waiting),
                    TimeDomain::Event => Self::EventTimer(waiting),
                }
            }
        }
    }
}

pub(crate) struct LoggedCall {
    pub operator: u16,
    pub order: CallOrder,
    /// Its part of [`ResultLog::results`].
    pub results: Range<u32>,
    /// What it met that would explain a difference.
    pub cause: Option<Cause>,
    /// Whether any of the operator's entries had expired by then.
    pub has_lost_state: bool,
    /// For a lookback: keys that have lost an entry since the last call, each with the event time of the lost write.
    pub losses: ThinVec<(Key, Millis)>,
}

/// An entry that the job has lost to its TTL.
pub(crate) struct LoggedLoss {
    pub key_hash: u64,
    pub stamp: Millis,
    /// When it expired.
    pub at: Millis,
    /// The step in which that was found: its index in the batch times 2, plus 1 for an event's. It is set as that ends.
    pub step: u32,
    pub operator: u16,
    /// Among the operator's.
    pub state: u16,
}

/// A step in which the job logged a call.
pub(crate) struct LoggedStep {
    /// In the batch: its own index, or for timers that of the next event.
    pub index: u32,
    /// Set for processing-time timers that came due between two events.
    pub timers_at: Option<Millis>,
    /// Where its part of [`ResultLog::calls`] ends.
    pub calls_end: u32,
}

#[derive(Default)]
pub(crate) struct ResultLog {
    /// The part of the batch that it covers.
    pub indexes: Range<usize>,
    pub steps: Vec<LoggedStep>,
    pub calls: Vec<LoggedCall>,
    pub results: Vec<Event>,
    pub losses: Vec<LoggedLoss>,
    /// Those taken for the charts meanwhile, which lack the twin's figures.
    pub samples: Vec<Sample>,
}

impl ResultLog {
    /// Takes a step's results, by operator. With `keeps_results` they are copied, which costs more than moving.
    #[inline(always)]
    pub(super) fn end_step(
        &mut self,
        job: &Job,
        index: usize,
        timers_at: Option<Millis>,
        results: &mut [Vec<Event>],
        keeps_results: bool,
    ) {
        let step = 2 * index as u32 + u32::from(timers_at.is_none());
        self.losses.iter_mut().rev().take_while(|loss| loss.step == u32::MAX).for_each(|loss| loss.step = step);
        let calls_end = self.calls.len() as u32;
        if calls_end > self.steps.last().map_or(0, |last| last.calls_end) {
            self.steps.push(LoggedStep { index: index as u32, timers_at, calls_end });
            for operator in job.run_order() {
                let results = &mut results[operator];
                if keeps_results { self.results.extend_from_slice(results) } else { self.results.append(results) }
            }
        }
    }

    /// Whether to hand it over. Logs get shorter towards the end of a batch, where the job has to wait for the twin.
    pub(super) fn is_full(&self, batch_len: usize) -> bool {
        let events = ((batch_len - self.indexes.start) / 3).clamp(LEAST_EVENTS, MOST_EVENTS);
        self.indexes.end >= batch_len.min(self.indexes.start + events) || self.results.len() >= MOST_RESULTS
    }

    /// Takes the contents, and leaves an empty log that goes on from there, with room for as much again.
    pub(super) fn take(&mut self) -> Self {
        let next = Self {
            indexes: self.indexes.end..self.indexes.end,
            steps: Vec::with_capacity(self.steps.len()),
            calls: Vec::with_capacity(self.calls.len()),
            results: Vec::with_capacity(self.results.len().min(MOST_RESULTS)),
            losses: Vec::with_capacity(self.losses.len().min(MOST_RESULTS)),
            samples: Vec::new(),
        };
        std::mem::replace(self, next)
    }
}
