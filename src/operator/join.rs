//! `join`: Flink SQL's regular join, inner or outer.
//!
//! Each side keeps its rows in a Map. Writing a row restarts its TTL and being matched does not,
//! except on a side that an outer join preserves, where each match rewrites the row's match count.

use super::{Change, Column, Context, Counter, Event, Input, Operator, Setup, Value};
use crate::{
    Result,
    state::{MapState, MapStateDescriptor},
    units::named,
};

#[derive(Clone, Copy, PartialEq)]
enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}
named!(JoinKind { "inner" => Inner, "left" => Left, "right" => Right, "full" => Full });

/// Under a unique key, the row; how many copies of it there are; and how many rows it matches.
/// Without a unique key the row is its own map key, and is not stored again.
type Stored = (Vec<Value>, i64, i64);

struct Side {
    rows: MapState<Vec<Value>, Stored>,
    columns: Vec<Column>,
    /// What stands in for a row that has no match here.
    nulls: Vec<Value>,
    unique_key: Vec<Column>,
    is_preserved: bool,
}

struct Join {
    left: Input,
    sides: [Side; 2],
    dropped: Counter,
}

pub(super) fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let kind = setup.setting("kind")?.unwrap_or(JoinKind::Inner);
    let mut side = |name: &str, preserving: JoinKind| -> Result<(Input, Side)> {
        let input = setup.input(name)?;
        let unique_key = setup.columns(input, &format!("{name}_unique_key"))?;
        let columns = setup.columns_or_all(input, &format!("{name}_columns"))?;
        Ok((
            input,
            Side {
                rows: setup.state(MapStateDescriptor::new(name)),
                nulls: vec![Value::Null; columns.len()],
                columns,
                unique_key,
                is_preserved: kind == preserving || kind == JoinKind::Full,
            },
        ))
    };
    let ((left, left_side), (right, right_side)) = (side("left", JoinKind::Left)?, side("right", JoinKind::Right)?);
    setup.joined_results([(left, &left_side.columns), (right, &right_side.columns)]);
    setup.declared.revises = kind != JoinKind::Inner;
    Ok(Box::new(Join { left, sides: [left_side, right_side], dropped: setup.counter("retractions_dropped") }))
}

impl Side {
    /// Adds a row, or takes one back. False if there was none to take back.
    fn apply(&self, event: &Event, row: &[Value], matches: i64, context: &mut Context) -> Result<bool> {
        let is_unique = !self.unique_key.is_empty();
        let key = if is_unique { event.pick(&self.unique_key) } else { row.to_vec() };
        let is_retraction = event.change().is_retraction();
        let stored = if is_unique && !is_retraction { None } else { self.rows.get(context.state(), &key)? };
        match stored.map_or(0, |(_, copies, _)| copies) + if is_retraction { -1 } else { 1 } {
            ..0 => return Ok(false),
            0 => self.rows.remove(context.state(), &key)?,
            copies => {
                let (row, matches) =
                    (if is_unique { row.to_vec() } else { Vec::new() }, if self.is_preserved { matches } else { 0 });
                self.rows.put(context.state(), &key, &(row, copies, matches))?;
            }
        }
        Ok(true)
    }
}

impl Operator for Join {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        let is_left = context.input() == self.left;
        let (own, other) = (&self.sides[usize::from(!is_left)], &self.sides[usize::from(is_left)]);
        let is_retraction = event.change().is_retraction();
        let row = event.pick(&own.columns);
        let (no_own, no_other) = (&own.nulls, &other.nulls);
        let emit = |context: &mut Context, change: Change, own: &[Value], other: &[Value]| {
            let (left, right) = if is_left { (own, other) } else { (other, own) };
            context.emit(change, left.iter().chain(right).cloned());
        };
        // An outer join speaks only in inserts and deletes.
        let plain = if is_retraction { Change::Delete } else { Change::Insert };
        let change = if own.is_preserved || other.is_preserved { plain } else { event.change() };

        let mut matches = 0;
        for (key, (stored, copies, its_matches)) in other.rows.entries(context.state())? {
            let matched = if other.unique_key.is_empty() { &key } else { &stored };
            for _ in 0..copies {
                if other.is_preserved && !is_retraction && its_matches == 0 {
                    emit(context, Change::Delete, no_own, matched);
                }
                emit(context, change, &row, matched);
                if other.is_preserved && is_retraction && its_matches == 1 {
                    emit(context, Change::Insert, no_own, matched);
                }
            }
            matches += copies;
            if other.is_preserved {
                other.rows.put(
                    context.state(),
                    &key,
                    &(stored, copies, its_matches + if is_retraction { -1 } else { 1 }),
                )?;
            }
        }
        if own.is_preserved && matches == 0 {
            emit(context, plain, &row, no_other);
        }
        if !own.apply(event, &row, matches, context)? {
            context.drop_retraction(self.dropped);
        }
        Ok(())
    }
}
