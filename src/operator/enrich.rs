//! `enrich`: each fact with the latest row of a dimension, or with nulls if it finds none.
//!
//! Under OnCreateAndWrite, being read does not keep a row alive. With `broadcast = true` the rows
//! are in broadcast state instead, which has no TTL and is copied to every subtask.

use super::{Column, Context, Counter, Event, Input, Operator, Setup, Value};
use crate::{
    Result,
    state::{Backend, MapState, MapStateDescriptor, Scope, StateError, ValueState, ValueStateDescriptor},
};

enum Rows {
    Keyed(ValueState<Vec<Value>>),
    Broadcast(MapState<Vec<Value>, Vec<Value>>),
}

struct Enrich {
    rows: Rows,
    dimension: Input,
    fact_columns: Vec<Column>,
    dimension_columns: Vec<Column>,
    hits: Counter,
    misses: Counter,
}

pub(super) fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    // The dimension comes first, so that a row and a fact from the same event meet.
    let (dimension, facts) = (setup.input("dimension")?, setup.input("source")?);
    let (fact_columns, dimension_columns) = (setup.schema(facts).all(), setup.columns_or_all(dimension, "value")?);
    setup.joined_results([(facts, &fact_columns), (dimension, &dimension_columns)]);
    let rows = if setup.section.flag("broadcast")? == Some(true) {
        setup.declared.ports[dimension.0].is_broadcast = true;
        Rows::Broadcast(setup.state_with(MapStateDescriptor::new("row"), |state| state.spec.scope = Scope::Broadcast))
    } else {
        Rows::Keyed(setup.state(ValueStateDescriptor::new("row")))
    };
    Ok(Box::new(Enrich {
        rows,
        dimension,
        fact_columns,
        dimension_columns,
        hits: setup.counter("hits"),
        misses: setup.counter("misses"),
    }))
}

impl Rows {
    fn get(&self, context: &mut Context) -> Result<Option<Vec<Value>>, StateError> {
        let key = context.key();
        match self {
            Self::Keyed(row) => row.value(context.state()),
            Self::Broadcast(rows) => rows.get(context.state(), &key.collect()),
        }
    }

    fn set(&self, backend: &mut Backend, key: Vec<Value>, row: Option<Vec<Value>>) -> Result<(), StateError> {
        match (self, row) {
            (Self::Keyed(state), Some(row)) => state.update(backend, &row),
            (Self::Keyed(state), None) => state.clear(backend),
            (Self::Broadcast(rows), Some(row)) => rows.put(backend, &key, &row),
            (Self::Broadcast(rows), None) => rows.remove(backend, &key),
        }
    }
}

impl Operator for Enrich {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        if context.input() == self.dimension {
            let (key, row) = (
                context.key().collect(),
                (!event.change().is_retraction()).then(|| event.pick(&self.dimension_columns)),
            );
            return Ok(self.rows.set(context.state(), key, row)?);
        }
        let row = self.rows.get(context)?;
        context.count(if row.is_some() { self.hits } else { self.misses });
        let row = row.unwrap_or_else(|| vec![Value::Null; self.dimension_columns.len()]);
        context.emit(event.change(), event.pick(&self.fact_columns).into_iter().chain(row));
        Ok(())
    }
}
