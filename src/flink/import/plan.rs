//! A compiled plan, which has the TTL of each state of each node.

use serde_json::Value;

use super::{
    Import,
    taken::{SqlInput, SqlKind, SqlOperator, SqlTtl, Tables},
};
use crate::{operator::GroupFunction, units::with_unit};

fn kind_of(states: &[&str]) -> Option<SqlKind> {
    match states {
        ["leftState", "rightState"] => Some(SqlKind::Join),
        ["deduplicateState"] => Some(SqlKind::Deduplication),
        ["changelogNormalizeState"] => Some(SqlKind::Normalization),
        ["rankState"] => Some(SqlKind::TopN),
        [name] if name.to_lowercase().ends_with("groupaggregatestate") => {
            Some(SqlKind::Aggregate(GroupFunction::Count))
        }
        _ => None,
    }
}

impl Import {
    pub(super) fn plan(&mut self, source: &str) -> Result<(), serde_json::Error> {
        let plan: Value = serde_json::from_str(source)?;
        for node in plan["nodes"].as_array().into_iter().flatten() {
            let mut states: Vec<&Value> = node["state"].as_array().into_iter().flatten().collect();
            states.sort_by_key(|state| state["index"].as_u64());
            let text = |field| states.iter().map(|state| state[field].as_str().unwrap_or_default()).collect::<Vec<_>>();
            let (id, names, ttls) = (&node["id"], text("name"), text("ttl"));
            let Some(kind) = kind_of(&names) else {
                for (name, ttl) in names.iter().zip(ttls) {
                    self.note(0, format!("node {id}: no operator here has the state {name}, whose TTL is {ttl}"));
                }
                continue;
            };
            let mut inputs = Vec::new();
            for ttl in ttls {
                let ttl = with_unit(ttl).parse().map(SqlTtl::of).unwrap_or_else(|error: String| {
                    self.note(0, format!("node {id}: {error}"));
                    SqlTtl::Unresolved
                });
                inputs.push(SqlInput { tables: Tables::new(), ttl: Some(ttl), is_hinted: false });
            }
            self.add_operator(SqlOperator { uid: format!("{}-{id}", kind.type_name()), line: 0, kind, inputs });
        }
        Ok(())
    }
}
