//! A Kafka record as a line of JSON: its payload's fields, and its own key, timestamp and size.

use std::{collections::HashMap, path::Path};

use apache_avro::{Schema, reader::datum::GenericDatumReader};
use serde_json::{Map, Value as Json};

use crate::{
    Error, Result,
    settings::{Section, read_text},
    source::{Client, Payload, cannot_open},
    units::{Span, named},
};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Json,
    Csv,
    Avro,
    Unread,
}
named!(Format { "json" => Json, "csv" => Csv, "avro" => Avro, "none" => Unread });

pub(super) enum Decoder {
    Json,
    Csv {
        separator: u8,
        columns: Vec<String>,
    },
    Avro(Schema),
    /// Confluent's framing: a zero byte and the id of a schema come first.
    Registry(Client, HashMap<u32, Option<Schema>>),
    Unread,
}

#[derive(serde::Deserialize)]
struct Registered {
    schema: String,
}

fn avro(schema: &Schema, mut bytes: &[u8]) -> Option<Json> {
    apache_avro::util::max_allocation_bytes(crate::limits::ROW.0 as usize);
    let value = GenericDatumReader::builder(schema).build().ok()?.read_value(&mut bytes).ok()?;
    Json::try_from(value).ok().filter(|_| bytes.is_empty())
}

impl Decoder {
    pub fn read(kafka: &Section, separator: u8, folder: &Path) -> Result<Self> {
        let (schema, registry): (Option<String>, Option<String>) = (kafka.get("schema")?, kafka.get("registry")?);
        let columns = kafka.names("columns")?;
        let implied = if schema.is_some() || registry.is_some() {
            Format::Avro
        } else if columns.is_empty() {
            Format::Json
        } else {
            Format::Csv
        };
        Ok(match (kafka.get("payload")?.unwrap_or(implied), schema, registry) {
            (Format::Json, ..) => Self::Json,
            (Format::Csv, ..) => Self::Csv { separator, columns },
            (Format::Unread, ..) => Self::Unread,
            (Format::Avro, _, Some(url)) => {
                let has_password = url.split_once('@').is_some_and(|(user, _)| !user.contains("${"));
                let url = super::kafka_settings::with_secrets("registry", &url, has_password)
                    .map_err(|error| kafka.error("registry", error))?;
                Self::Registry(
                    Client::new(&url, &[], None, Span::seconds(10)).map_err(|error| kafka.error("registry", error))?,
                    HashMap::new(),
                )
            }
            (Format::Avro, Some(name), None) => {
                let path = folder.join(name);
                let text = read_text(&path).map_err(|error| kafka.error("schema", cannot_open(&path, &error)))?;
                Self::Avro(
                    Schema::parse_str(&text)
                        .map_err(|error| Error::at(path.display(), format!("this is no Avro schema: {error}")))?,
                )
            }
            (Format::Avro, None, None) => {
                return Err(kafka.error(
                    "payload",
                    "Avro needs --schema FILE or --registry URL; in a job file, `schema` or `registry`",
                ));
            }
        })
    }

    pub fn payload(&self) -> Payload {
        match self {
            Self::Json => Payload::Json,
            Self::Csv { separator, .. } => Payload::Csv(*separator),
            Self::Avro(_) => Payload::Typed("avro"),
            Self::Registry(..) => Payload::Typed("avro-confluent"),
            Self::Unread => Payload::Typed("raw"),
        }
    }

    /// The outer error is the registry's, which may pass. The inner one is why the record is skipped.
    pub fn fields(&mut self, bytes: &[u8]) -> Result<Result<Map<String, Json>, &'static str>> {
        let (decoded, fault) = match (self, bytes) {
            (Self::Unread, _) | (_, []) => return Ok(Ok(Map::new())),
            (Self::Json, _) => (serde_json::from_slice(bytes).ok(), "a payload that is no JSON object (see --payload)"),
            (Self::Csv { separator, columns }, _) => {
                let mut reader = csv::ReaderBuilder::new()
                    .delimiter(*separator)
                    .has_headers(false)
                    .buffer_capacity(bytes.len())
                    .from_reader(bytes);
                let named = |(index, text): (usize, &str)| {
                    (columns.get(index).cloned().unwrap_or_else(|| (index + 1).to_string()), text.to_owned())
                };
                (
                    reader
                        .records()
                        .next()
                        .and_then(Result::ok)
                        .map(|record| record.iter().enumerate().map(named).collect()),
                    "a payload that is not CSV",
                )
            }
            (Self::Avro(schema), _) => {
                let framed = || avro(schema, bytes.strip_prefix(&[0])?.get(4..)?);
                (avro(schema, bytes).or_else(framed), "a payload that does not fit the Avro schema")
            }
            (Self::Registry(client, known), [0, a, b, c, d, datum @ ..]) => {
                let id = u32::from_be_bytes([*a, *b, *c, *d]);
                if let std::collections::hash_map::Entry::Vacant(unknown) = known.entry(id) {
                    let registered: Option<Registered> = client.find(&format!("/schemas/ids/{id}"), &[])?;
                    unknown.insert(registered.and_then(|registered| Schema::parse_str(&registered.schema).ok()));
                }
                match &known[&id] {
                    Some(schema) => (avro(schema, datum), "a payload that does not fit its Avro schema"),
                    None => (None, "a schema id that the registry has no Avro schema for"),
                }
            }
            (Self::Registry(..), _) => (None, "a payload without a registry's schema id"),
        };
        Ok(if let Some(Json::Object(fields)) = decoded { Ok(fields) } else { Err(fault) })
    }
}
