//! What a job file says of its SQL.

use std::path::{Path, PathBuf};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::{
    Result,
    settings::{ByName, Names, Node, Setting, SettingValue},
};

#[derive(PartialEq, Deserialize, JsonSchema)]
pub(super) struct SqlSettings {
    /// A Flink SQL script or a compiled plan: its file, or the script itself. It gives the operators, and each of its
    /// tables reads the source of that name, or else the file of that name beside the script.
    pub sql: Setting<String>,
    /// The jars of the SQL's own functions.
    pub jars: Setting<Names>,
    /// The value of each `${NAME}` in the SQL. The default is the environment's.
    pub variables: Setting<ByName<Setting<String>>>,
    /// Settings of a source, such as `time`, for each table whose own source does not give them.
    pub tables: Setting<AnyTable>,
    /// Whether a table with no source and no file gets made-up rows.
    pub generate_rows: Setting<bool>,
}

/// A table of settings that are checked where they are used.
#[derive(PartialEq)]
pub(super) struct AnyTable(pub Node);

impl SettingValue for AnyTable {
    fn read(node: &Node, _key: &str) -> Result<Self> {
        Ok(Self(node.clone()))
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object" })
    }
}

impl SqlSettings {
    /// The script's file, unless the script is written out.
    pub fn path(&self, folder: &Path) -> Option<PathBuf> {
        self.sql.text().filter(|text| !text.contains(['\n', ';'])).map(|name| folder.join(name))
    }
}
