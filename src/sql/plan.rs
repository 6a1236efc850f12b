//! What the planner has made of a script: its compiled plans, tables, operators and states.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::{
    model::{NamedFields, Value},
    state::Kind,
    units::Span,
};

#[derive(Deserialize)]
pub(super) struct Plan {
    /// One for each job of the script.
    pub plans: Vec<Compiled>,
    /// The user's functions that say so of themselves.
    pub non_deterministic: Vec<String>,
    /// These four are left out where a script is only compiled.
    #[serde(default)]
    pub tables: Vec<Table>,
    #[serde(default)]
    pub sinks: Vec<Table>,
    #[serde(default)]
    pub settings: Vec<Setting>,
    /// Those that keep state, inputs first.
    #[serde(default)]
    pub operators: Vec<Operator>,
    /// Such as `2.3.0`.
    pub flink: String,
}

/// That of the table which a node reads or writes.
pub(super) fn identifier(node: &Json) -> Option<&str> {
    let paths = ["/scanTableSource", "/temporalTable/lookupTableSource", "/dynamicTableSink"];
    paths.iter().find_map(|path| node.pointer(&format!("{path}/table/identifier"))?.as_str())
}

impl Plan {
    /// The names of the tables whose rows reach a node, but for those that are looked up.
    pub fn tables_into(&self, compiled: &Compiled, id: i64) -> Vec<String> {
        let (mut tables, mut waiting, mut seen) = (Vec::new(), vec![id], HashSet::new());
        while let Some(id) = waiting.pop() {
            let inputs: Vec<i64> = compiled.inputs(id).collect();
            let own = identifier(compiled.node(id)).filter(|_| inputs.is_empty());
            let table =
                self.tables.iter().find(|table| Some(&*table.identifier) == own && !tables.contains(&table.name));
            tables.extend(table.map(|table| table.name.clone()));
            waiting.extend(inputs.into_iter().rev().filter(|input| seen.insert(*input)));
        }
        tables
    }
}

#[derive(Deserialize)]
pub(super) struct Compiled {
    pub json: Json,
}

impl Compiled {
    pub fn nodes(&self) -> &[Json] {
        self.json["nodes"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn node(&self, id: i64) -> &Json {
        self.nodes().iter().find(|node| node["id"] == id).unwrap_or(&Json::Null)
    }

    /// In the order of the node's inputs.
    pub fn inputs(&self, id: i64) -> impl Iterator<Item = i64> {
        let edges = self.json["edges"].as_array().into_iter().flatten();
        edges.filter(move |edge| edge["target"] == id).filter_map(|edge| edge["source"].as_i64())
    }
}

/// The kind of changes that a table's connector gives.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Changes {
    Append,
    /// Each key's new row, or its delete.
    Upsert,
    /// Also the old row of each update.
    Retract,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Table {
    pub name: String,
    pub identifier: String,
    pub changes: Changes,
    /// False if it is only looked up.
    pub is_scanned: bool,
    /// The indexes of its primary key's columns.
    pub key: Vec<usize>,
    /// A connector whose kind of changes is not known here.
    pub unknown_connector: Option<String>,
    /// The column of its watermark.
    pub rowtime: Option<String>,
    /// The physical ones, and then those of metadata.
    pub columns: Vec<TableColumn>,
}

impl Table {
    pub fn physical(&self) -> impl Iterator<Item = &TableColumn> {
        self.columns.iter().filter(|column| column.metadata.is_none())
    }

    pub(super) fn named<'a>(&'a self, row: &'a [Value]) -> NamedFields<'a> {
        self.physical().map(|column| column.name.as_str()).zip(row).collect()
    }

    /// The text of a row's primary key, and its other fields.
    pub(super) fn split_key<'a>(&'a self, row: &'a [Value]) -> (String, NamedFields<'a>) {
        let key: Vec<String> = self.key.iter().map(|column| row[*column].to_string()).collect();
        let rest = self.named(row).into_iter().enumerate().filter(|(column, _)| !self.key.contains(column));
        (key.join(","), rest.map(|(_, field)| field).collect())
    }
}

#[derive(Clone, Deserialize)]
pub(crate) struct TableColumn {
    pub name: String,
    pub root: TypeRoot,
    /// As SQL writes it.
    pub sql_type: String,
    pub is_nullable: bool,
    /// Of a decimal: how many it can have before the point.
    pub whole_digits: i64,
    /// Its key, if it is a column of metadata.
    pub metadata: Option<String>,
}

/// Flink's `LogicalTypeRoot`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum TypeRoot {
    Boolean,
    Tinyint,
    Smallint,
    Integer,
    Bigint,
    #[serde(alias = "FLOAT")]
    Double,
    Decimal,
    #[serde(alias = "CHAR")]
    Varchar,
    Date,
    #[serde(rename = "TIME_WITHOUT_TIME_ZONE")]
    Time,
    #[serde(rename = "TIMESTAMP_WITHOUT_TIME_ZONE", alias = "TIMESTAMP_WITH_LOCAL_TIME_ZONE")]
    Timestamp,
    #[serde(alias = "BINARY")]
    Varbinary,
    /// Arrays, maps, rows and the rest, which Flink's JSON format reads.
    #[serde(other)]
    Other,
}

impl TypeRoot {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Tinyint | Self::Smallint | Self::Integer | Self::Bigint | Self::Double | Self::Decimal)
    }
}

/// A TTL that a plan can be given: first the job-wide one, and then one for each input of each node that has its own.
#[derive(Deserialize)]
pub(super) struct Setting {
    pub plan: usize,

    pub ttl_ms: Span,
}

#[derive(Deserialize)]
pub(super) struct Operator {
    pub plan: usize,
    pub node: i64,
    /// Flink's, such as `GroupAggregate`.
    pub name: String,
    pub states: Vec<State>,
}

#[derive(Deserialize)]
pub(super) struct State {
    pub name: String,
    pub kind: Kind,
    pub is_namespaced: bool,
    /// The one that gives it its TTL.
    pub setting: Option<usize>,
    /// Whether the operator applies that TTL by timers of its own, and not by the state's `StateTtlConfig`.
    pub is_by_timers: bool,
    /// One that no setting gives it, or 0.
    pub fixed_ttl_ms: Span,
}
