//! Figures as text, JSON, CSV, Markdown and HTML.

pub(crate) mod advice;
mod csv;
pub(crate) mod document;
mod plot;
mod results;
mod review;
mod table;
pub(crate) mod text;

pub(crate) use csv::summary_csv;
pub(crate) use results::ResultLines;
pub(crate) use review::{Outcome, Review};
pub(crate) use table::Table;

use crate::units::named;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Csv,
}
named!(Format { "text" => Text, "json" => Json, "csv" => Csv });

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    // serde_json escapes C0 controls but not C1, which some terminals also obey.
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    text.chars().fold(String::new(), |mut out, c| {
        if c.is_control() && c != '\n' {
            out.push_str(&format!("\\u{:04x}", c as u32))
        } else {
            out.push(c)
        }
        out
    }) + "\n"
}
