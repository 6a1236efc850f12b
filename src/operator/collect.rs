//! `collect`: entries put and removed by field, such as a cart. Each event gives the whole map.

use std::collections::BTreeMap;

use super::{Change, Column, Context, Event, Operator, Setup, Value};
use crate::{
    Result,
    model::Cause,
    state::{MapState, MapStateDescriptor},
};

struct Collect {
    items: MapState<String, Value>,
    field: Column,
    value: Option<Column>,
    action: Option<Column>,
    /// The actions that remove one entry, and those that remove all.
    removes: Vec<String>,
    clears: Vec<String>,
}

pub(super) fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let input = setup.input("source")?;
    setup.keyed_results(["items"], Cause::PartialCollection);
    let (field, value) = match (setup.column(input, "field")?, setup.column(input, "value")?) {
        (Some(field), value) => (field, value),
        (None, Some(only)) => (only, None),
        (None, None) => return Err(setup.missing_column("field")),
    };
    let actions = |setting: &str, usual: [&str; 2]| {
        setup
            .section
            .names(setting)
            .map(|names| if names.is_empty() { usual.map(String::from).to_vec() } else { names })
    };
    let (removes, clears) = (actions("remove", ["remove", "delete"])?, actions("clear", ["clear", "checkout"])?);
    Ok(Box::new(Collect {
        items: setup.state(MapStateDescriptor::new("items")),
        field,
        value,
        action: setup.column(input, "action")?,
        removes,
        clears,
    }))
}

impl Operator for Collect {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        let is_one_of = |names: &[String]| {
            self.action.is_some_and(|action| {
                event.get(action).with_text(|text| names.iter().any(|name| name.eq_ignore_ascii_case(text)))
            })
        };
        let field = event.get(self.field).with_text(str::to_owned);
        let mut items: BTreeMap<String, Value> = self.items.entries(context.state())?.into_iter().collect();
        if is_one_of(&self.clears) {
            // The result is what there was to check out.
            self.items.clear(context.state())?;
        } else if event.change().is_retraction() || is_one_of(&self.removes) {
            self.items.remove(context.state(), &field)?;
            items.remove(&field);
        } else {
            let value = self.value.map_or(Value::Bool(true), |value| event.get(value).clone());
            self.items.put(context.state(), &field, &value)?;
            items.insert(field, value);
        }
        context.emit_keyed(Change::Insert, [Value::Map(items)]);
        Ok(())
    }
}
