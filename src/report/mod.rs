//! Figures as text, JSON, CSV, Markdown and HTML.

pub(crate) mod advice;
mod csv;
pub(crate) mod damage;
pub(crate) mod document;
mod escape;
pub(crate) mod flink;
mod format;
mod plot;
mod prometheus;
pub(crate) mod reads;
mod results;
mod review;
pub(crate) mod sql;
mod table;
pub(crate) mod text;
pub(crate) mod tune;

pub(crate) use csv::summary_csv;
pub(crate) use format::{estimate, lines};
pub(crate) use prometheus::prometheus;
pub(crate) use results::ResultLines;
pub(crate) use review::{Outcome, Review};
pub(crate) use table::Table;

use crate::units::{json_text, named};

/// The `--format` flag.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Csv,
}
named!(Format { "text" => Text, "json" => Json, "csv" => Csv });

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    json_text(&serde_json::to_string_pretty(value).unwrap_or_default()) + "\n"
}
