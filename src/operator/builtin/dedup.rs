//! `dedup`: a key's first event, or with `keep = "last"` each event as an insert or an update.

use schemars::JsonSchema;
use serde::Deserialize;

use super::retractions::IgnoredRetractions;
use crate::{
    Result,
    model::Cause,
    operator::{ByKeyTimes, Change, Column, Context, Event, Operator, Setup, SqlForm, Value, settings::InputSettings},
    settings::Setting,
    state::{ValueState, ValueStateDescriptor},
    units::named,
};

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    First,
    Last,
}
named!(Keep { "first" => First, "last" => Last });

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Settings {
    #[schemars(flatten)]
    input: InputSettings,
    /// Whether a key's first event is kept, which is the default, or each event replaces the one before.
    keep: Setting<Keep>,
}

pub(crate) fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let settings: Settings = setup.settings()?;
    let input = setup.main_input(&settings.input)?;
    let ignored = IgnoredRetractions::unlike_sql(setup, input);
    let keeps_last = settings.keep.get() == Some(Keep::Last);
    setup.declared.cause = Some(Cause::DuplicateLetThrough);
    setup.declared.sql_form = Some(SqlForm::Deduplication { keeps_last });
    if !keeps_last {
        let port = &setup.declared.ports[input.0];
        setup.declared.output = Some(port.stream.schema);
        if port.bucket.is_none() {
            setup.declared.result_properties.unique_key = port.required.key.clone();
        }
        setup.declared.by_key_times = (!setup.has_retractions(input)).then_some(ByKeyTimes::First);
        return Ok(Box::new(KeepFirst { seen: setup.state(ValueStateDescriptor::new("seen")), ignored }));
    }
    let columns = setup.whole_row_results(input);
    setup.one_result_per_key(&columns);
    setup.emits_retractions();
    Ok(Box::new(KeepLast { seen: setup.state(ValueStateDescriptor::new("seen")), columns, ignored }))
}

/// As in Flink SQL, a duplicate writes nothing, so under OnCreateAndWrite it does not restart the TTL.
struct KeepFirst {
    seen: ValueState<bool>,
    ignored: IgnoredRetractions,
}

impl Operator for KeepFirst {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        if !self.ignored.skips(event, context) && self.seen.value(context.state())?.is_none() {
            self.seen.update(context.state(), &true)?;
            context.emit(Change::Insert, event.fields.iter().cloned());
        }
        Ok(())
    }
}

struct KeepLast {
    seen: ValueState<Vec<Value>>,
    columns: Vec<Column>,
    ignored: IgnoredRetractions,
}

impl Operator for KeepLast {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        if self.ignored.skips(event, context) {
            return Ok(());
        }
        let (previous, row) = (self.seen.value(context.state())?, event.pick(&self.columns));
        self.seen.update(context.state(), &row)?;
        let change = if previous.is_some() { Change::UpdateAfter } else { Change::Insert };
        if let Some(previous) = previous {
            context.emit(Change::UpdateBefore, previous);
        }
        context.emit(change, row);
        Ok(())
    }
}
