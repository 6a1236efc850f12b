//! `kafka = {…}`: where a topic is, which part of it to read, and the client's properties.

use std::{path::Path, str::FromStr};

use rdkafka::{ClientConfig, error::KafkaError};
use regex::Regex;

use crate::{
    Result,
    settings::{Data, Node, Section, read_text},
    source::{cannot_open, parse_instant},
    units::{Millis, Span, wall_clock},
};

/// One end of a range of a source.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Earliest,
    Latest,
    At(Millis),
    /// `from` counts it back from now, and `until` on from the first record.
    Span(Span),
}

impl FromStr for Bound {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "earliest" | "beginning" | "start" => Ok(Self::Earliest),
            "latest" | "end" | "now" => Ok(Self::Latest),
            _ => (text.parse().ok().map(Self::Span).or_else(|| parse_instant(text).map(Self::At))).ok_or_else(|| {
                format!("\"{text}\" is not earliest, latest, a time such as 2026-11-27 00:00, or a duration such as 7d")
            }),
        }
    }
}

impl Bound {
    pub fn start_time(self) -> Option<Millis> {
        match self {
            Self::At(time) => Some(time),
            Self::Span(ago) => Some(wall_clock().saturating_sub(ago.ms())),
            Self::Earliest | Self::Latest => None,
        }
    }
}

/// Fills in each `${NAME}` from the environment. A secret must come that way, so that it is never saved.
pub(super) fn with_secrets(name: &str, text: &str, is_exposed: bool) -> Result<String, String> {
    if is_exposed {
        return Err(format!(
            "{name} holds a secret. Put that in an environment variable, and write ${{NAME}} in its place"
        ));
    }
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, (variable, after))) =
        rest.split_once("${").and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
    {
        filled += before;
        filled += &std::env::var(variable)
            .map_err(|_| format!("{name} needs the environment variable {variable}, which is not set"))?;
        rest = after;
    }
    Ok(filled + rest)
}

fn property_lines(text: &str) -> Vec<(String, String)> {
    let lines = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let pairs = lines
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', '!']))
        .filter_map(|line| line.split_once(['=', ':']));
    pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect()
}

/// Unquoted, TOML makes nested tables of a dotted name.
fn properties(prefix: &str, node: &Node) -> Result<Vec<(String, String)>> {
    match &node.data {
        Data::Table(entries) => Ok(entries
            .iter()
            .map(|(name, node)| properties(format!("{prefix}.{name}").trim_start_matches('.'), node))
            .collect::<Result<Vec<_>>>()?
            .concat()),
        _ if prefix.is_empty() => Some(property_lines(node.text()?))
            .filter(|pairs| !pairs.is_empty())
            .ok_or_else(|| node.error("a property is written NAME=VALUE")),
        _ => Ok(vec![(prefix.into(), node.text()?.into())]),
    }
}

/// The client's own message would quote the value, which may be a secret.
pub(super) fn describe(error: &KafkaError) -> String {
    match error {
        KafkaError::ClientConfig(_, why, name, value) => format!(
            "the Kafka property {name}: {}",
            if value.is_empty() { why.clone() } else { why.replace(value, "…") }
        ),
        other => other.to_string(),
    }
}

pub(super) fn client_config(kafka: &Section, brokers: &str, folder: &Path) -> Result<ClientConfig> {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", brokers)
        .set("client.id", "shelflife")
        .set("group.id", format!("shelflife-{}-{}", std::process::id(), wall_clock()));
    // Each partition has a queue of its own, so each is kept short and refilled at once.
    config
        .set("queued.max.messages.kbytes", "4096")
        .set("fetch.queue.backoff.ms", "10")
        .set("fetch.wait.max.ms", "100");
    let mut set = |key: &str, (name, value): (String, String), may_hold_secrets: bool| {
        let is_secret = ["password", "secret", "jaas", "key.pem"].iter().any(|word| name.contains(word));
        let value = with_secrets(&name, &value, is_secret && !may_hold_secrets && !value.contains("${"))
            .map_err(|error| kafka.error(key, error))?;
        if name == "sasl.jaas.config" {
            // The Java client's way to give these two.
            for found in Regex::new(r#"(username|password)\s*=\s*(?:"([^"]*)"|'([^']*)')"#)
                .iter()
                .flat_map(|pattern| pattern.captures_iter(&value))
            {
                config
                    .set(format!("sasl.{}", &found[1]), found.get(2).or(found.get(3)).map_or("", |text| text.as_str()));
            }
        } else if name != "bootstrap.servers" {
            config.set(name, value);
        }
        Ok::<(), crate::Error>(())
    };
    if let Some(path) = kafka.get::<String>("properties_file")?.map(|name| folder.join(name)) {
        let text = read_text(&path).map_err(|error| kafka.error("properties_file", cannot_open(&path, &error)))?;
        property_lines(&text).into_iter().try_for_each(|pair| set("properties_file", pair, true))?;
    }
    let given = kafka.node("properties").map(|node| properties("", node)).transpose()?;
    given.into_iter().flatten().try_for_each(|pair| set("properties", pair, false))?;
    // It joins no group and commits nothing, whatever the properties say.
    config
        .set("enable.auto.commit", "false")
        .set("enable.auto.offset.store", "false")
        .set("allow.auto.create.topics", "false");
    config.set("enable.partition.eof", "true").set("auto.offset.reset", "earliest");
    Ok(config)
}
