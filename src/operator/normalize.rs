//! Flink's `ChangelogNormalize`, which no job lists: one is put behind each upsert source.
//!
//! It keeps each primary key's last row, to supply the old row that an upsert or a delete omits. Once that row has
//! expired, an update passes as an insert and a delete is dropped.

use super::{
    Change, Column, Context, Event, Operator, OperatorPlan, Port, SqlForm, Stream, Upstream, Value,
    declared::{Declared, DeclaredState},
};
use crate::{
    Error, Result,
    model::Cause,
    source::{RequiredFields, Schema},
    state::{ValueState, ValueStateDescriptor},
};

struct Normalize {
    last_row: ValueState<Vec<Value>>,
    /// As in Flink, it keeps only the columns that the job reads. They are in the source's order, so that a restore
    /// does not depend on the order of the operators.
    columns: Vec<Column>,
}

impl OperatorPlan {
    /// `index` is its own among the job's operators. Those that read the source must have been built.
    pub fn normalize(uid: String, index: usize, source: &Stream, schema: &Schema, primary_key: &[Column]) -> Self {
        let columns = schema.named_slots().into_iter().map(|(_, column)| column).collect();
        let descriptor = ValueStateDescriptor::new("last-row");
        let required = RequiredFields { key: primary_key.to_vec(), ..RequiredFields::default() };
        Self {
            uid,
            type_name: "normalize",
            declared: Declared {
                ports: vec![Port { stream: source.clone(), required, bucket: None, is_broadcast: false }],
                states: vec![DeclaredState {
                    spec: descriptor.spec.clone(),
                    takes_ttl: true,
                    is_unused: false,
                    sql: None,
                }],
                cause: Some(Cause::DuplicateLetThrough),
                sql_form: Some(SqlForm::ChangelogNormalize),
                ..Declared::default()
            },
            operator: Box::new(Normalize { last_row: descriptor.into_handle(0), columns }),
            output: Stream { from: Upstream::Operator(index), ..source.clone() },
            lookback: None,
            sends_update_before: true,
        }
    }
}

impl Normalize {
    /// A kept row, with its fields where `event` has them.
    fn fields_of(&self, row: Vec<Value>, event: &Event) -> Result<Vec<Value>> {
        if row.len() != self.columns.len() {
            return Err(Error::new(format!(
                "the restored rows of an upsert source have {} columns, and this job reads {}, which Flink cannot \
                 restore either. Read the same columns, or start without the saved state",
                row.len(),
                self.columns.len()
            )));
        }
        let mut fields = vec![Value::Null; event.fields.len()];
        self.columns.iter().zip(row).for_each(|(column, value)| fields[column.0] = value);
        Ok(fields)
    }
}

impl Operator for Normalize {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        // An upsert needs no `-U`: the row after it says all.
        if event.change() == Change::UpdateBefore {
            return Ok(());
        }
        let old = self.last_row.value(context.state())?.map(|row| self.fields_of(row, event)).transpose()?;
        match (event.change(), old) {
            (Change::Delete, None) => context.cause = Some(Cause::RetractionDropped),
            (Change::Delete, Some(old)) => {
                self.last_row.clear(context.state())?;
                context.emit(Change::Delete, old);
            }
            (_, old) => {
                self.last_row.update(context.state(), &event.pick(&self.columns))?;
                let change = if old.is_some() { Change::UpdateAfter } else { Change::Insert };
                if let Some(old) = old {
                    context.emit(Change::UpdateBefore, old);
                }
                context.emit(change, event.fields.iter().cloned());
            }
        }
        Ok(())
    }
}
