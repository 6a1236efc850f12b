//! `latest`: each event with its key's previous value, or previous time if no value is named.

use schemars::JsonSchema;
use serde::Deserialize;

use super::retractions::IgnoredRetractions;
use crate::{
    Result,
    model::Cause,
    operator::{ByKeyTimes, Change, Column, Context, Event, Operator, Setup, Value, settings::InputSettings},
    settings::{Names, Setting},
    state::{ValueState, ValueStateDescriptor},
};

struct Latest {
    last: ValueState<Value>,
    value: Option<Column>,
    ignored: IgnoredRetractions,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Settings {
    #[schemars(flatten)]
    input: InputSettings,
    /// The column whose values are kept. Without one, the events' times are.
    value: Setting<Names>,
}

pub(crate) fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let settings: Settings = setup.settings()?;
    let input = setup.main_input(&settings.input)?;
    setup.keyed_results(["value", "previous"], Cause::ValueForgotten);
    let (last, value) = (setup.state(ValueStateDescriptor::new("last")), setup.named_column(input, &settings.value)?);
    setup.declared.by_key_times =
        (value.is_none() && !setup.has_retractions(input)).then_some(ByKeyTimes::PreviousTime);
    Ok(Box::new(Latest { last, value, ignored: IgnoredRetractions::of(setup, input) }))
}

impl Operator for Latest {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        if self.ignored.skips(event, context) {
            return Ok(());
        }
        let value = event.value_or_time(self.value);
        let previous = self.last.value(context.state())?;
        self.last.update(context.state(), &value)?;
        context.emit_keyed(Change::Insert, [value, previous.unwrap_or_default()]);
        Ok(())
    }
}
