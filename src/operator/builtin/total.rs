//! `count`, `sum` and `mean`: a key's running total, on every event.
//!
//! As in Flink SQL's group aggregate, every row restarts the TTL. After expiry the total starts from
//! nothing, with an insert, and a retraction is dropped.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Result,
    model::Cause,
    operator::{
        ByKeyTimes, Column, Context, Counter, Event, GroupFunction, Input, Operator, Setup, SqlForm,
        aggregate::{Aggregate, Total},
        settings::InputSettings,
    },
    settings::{Names, Setting},
    state::{
        AggregatingState, AggregatingStateDescriptor, Backend, ReducingState, ReducingStateDescriptor, StateError,
    },
};

/// The kind of state that holds the total.
enum TotalState {
    Count(ReducingState<i64>),
    Sum(ReducingState<Total>),
    Mean(AggregatingState<Aggregate>),
}

struct RunningTotal {
    aggregate: Aggregate,
    total: TotalState,
    value: Option<Column>,
    dropped: Option<Counter>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Settings {
    #[schemars(flatten)]
    input: InputSettings,
    /// The column of numbers.
    value: Setting<Names>,
}

pub(crate) fn build_count(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let input = setup.main_input(&setup.settings()?)?;
    let total = TotalState::Count(setup.state(ReducingStateDescriptor::new("total", i64::saturating_add)));
    Ok(build(setup, input, None, total))
}

pub(crate) fn build_sum(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let total = TotalState::Sum(setup.state(ReducingStateDescriptor::new("total", |a, b| Aggregate::Sum.merge(a, b))));
    build_over_value(setup, total)
}

pub(crate) fn build_mean(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let total = TotalState::Mean(setup.state(AggregatingStateDescriptor::new("total", Aggregate::Mean)));
    build_over_value(setup, total)
}

fn build_over_value(setup: &mut Setup, total: TotalState) -> Result<Box<dyn Operator>> {
    let settings: Settings = setup.settings()?;
    let input = setup.main_input(&settings.input)?;
    let value = setup.named_number_column(input, &settings.value)?;
    Ok(build(setup, input, Some(value), total))
}

fn build(setup: &mut Setup, input: Input, value: Option<Column>, total: TotalState) -> Box<dyn Operator> {
    let (aggregate, function) = match total {
        TotalState::Count(_) => (Aggregate::Count, GroupFunction::Count),
        TotalState::Sum(_) => (Aggregate::Sum, GroupFunction::Sum),
        TotalState::Mean(_) => (Aggregate::Mean, GroupFunction::Avg),
    };
    setup.declared.sql_form = Some(SqlForm::GroupAggregate(function));
    let result = setup.grouped_results(&aggregate.to_string(), Cause::TotalReset);
    if aggregate == Aggregate::Count && !setup.has_retractions(input) {
        setup.declared.result_properties.rising_column = Some(result);
        setup.declared.by_key_times = Some(ByKeyTimes::Count);
    }
    let dropped = setup.has_retractions(input).then(|| setup.counter("retractions_dropped"));
    Box::new(RunningTotal { aggregate, total, value, dropped })
}

impl TotalState {
    fn get(&self, backend: &mut Backend) -> Result<Option<Total>, StateError> {
        match self {
            Self::Count(state) => Ok(state.get(backend)?.map(|rows| (0.0, rows))),
            Self::Sum(state) => state.get(backend),
            Self::Mean(state) => state.get(backend),
        }
    }

    fn add(&self, backend: &mut Backend, part: Total) -> Result<(), StateError> {
        match self {
            Self::Count(state) => state.add(backend, part.1),
            Self::Sum(state) => state.add(backend, part),
            Self::Mean(state) => state.add(backend, part),
        }
    }

    fn clear(&self, backend: &mut Backend) -> Result<(), StateError> {
        match self {
            Self::Count(state) => state.clear(backend),
            Self::Sum(state) => state.clear(backend),
            Self::Mean(state) => state.clear(backend),
        }
    }
}

impl Operator for RunningTotal {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        let sign = if event.change().is_retraction() { -1 } else { 1 };
        let part = (self.value.and_then(|value| event.get(value).number()).unwrap_or(0.0) * sign as f64, sign);
        let (old, new) = if let Some(dropped) = self.dropped.filter(|_| sign < 0) {
            let Some(old) = self.total.get(context.state())? else {
                context.drop_retraction(dropped);
                return Ok(());
            };
            let new = self.aggregate.merge(old, part);
            // The total is written anew, not added to, because a read that returns an expired total also deletes it.
            self.total.clear(context.state())?;
            if new.1 > 0 {
                self.total.add(context.state(), new)?;
            }
            (old, new)
        } else {
            // The add comes before the read so that, as in Flink, it can revive an expired total.
            self.total.add(context.state(), part)?;
            let new = self.total.get(context.state())?.unwrap_or(part);
            (self.aggregate.merge(new, (-part.0, -part.1)), new)
        };
        let result = |total: Total| (total.1 > 0).then(|| [self.aggregate.value(total)]);
        context.emit_revision(result(old), result(new));
        Ok(())
    }
}
