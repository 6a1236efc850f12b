//! The flags about live sources.

use std::path::PathBuf;

use super::flags::{given_flags, name_and_value};
use crate::{Error, Result, job::Target};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct LiveArgs {
    /// Follow the data file as it grows, through rotation and truncation; or a call log that seems to have ended
    #[arg(long, help_heading = "Live sources")]
    follow: bool,
    /// What the clock follows [default: wall]
    #[arg(long, value_name = "wall|events", help_heading = "Live sources")]
    clock: Option<String>,
    /// earliest or latest; for Kafka also a time, or a duration ago [default: earliest]
    #[arg(long, value_name = "WHEN", help_heading = "Live sources")]
    from: Option<String>,
    /// Stop at this time, or this long after the start; for Kafka also latest
    #[arg(long, value_name = "WHEN", help_heading = "Live sources")]
    pub until: Option<String>,
    /// The disk that live input is recorded on, for replays [default: 1gb]
    #[arg(long, value_name = "SIZE", help_heading = "Live sources")]
    record: Option<String>,
    /// Kafka's payloads: json, csv, avro, or none to leave them unread [default: json]
    #[arg(long, value_name = "FORMAT", help_heading = "Live sources")]
    payload: Option<String>,
    /// The names of a CSV payload's columns [default: 1,2,…]
    #[arg(long, value_name = "COL[,COL]", help_heading = "Live sources")]
    columns: Option<String>,
    /// The Avro schema of the payloads
    #[arg(long, value_name = "FILE", help_heading = "Live sources")]
    schema: Option<PathBuf>,
    /// A Confluent-style schema registry
    #[arg(long, value_name = "URL", help_heading = "Live sources")]
    registry: Option<String>,
    /// A Kafka client property. A secret comes from the environment: 'sasl.password=${NAME}'
    #[arg(short = 'X', value_name = "NAME=VALUE", help_heading = "Live sources")]
    properties: Vec<String>,
    /// A file of Kafka client properties
    #[arg(long, value_name = "FILE", help_heading = "Live sources")]
    kafka_config: Option<PathBuf>,
}

impl LiveArgs {
    pub fn target(&self, name: &str) -> Result<Target> {
        let mut target = Target::named(name)?;
        if self.follow && (!(target.is_data() || target.is_call_log() || target.is_sql()) || name.starts_with("kafka:"))
        {
            return Err(Error::at(
                "--follow",
                "this is for a data file; a job file has follow = \"FILE\" in its source",
            ));
        }
        // The usual message would quote the property, which may be a secret.
        self.properties
            .iter()
            .try_for_each(|text| name_and_value("-X", text, "").map(drop))
            .map_err(|_| Error::at("-X", "a property is written NAME=VALUE"))?;
        let [schema, config] = [&self.schema, &self.kafka_config].map(|path| {
            path.as_ref().and_then(|path| std::path::absolute(path).ok()).map(|path| path.display().to_string())
        });
        let properties = Some(self.properties.join("\n")).filter(|lines| !lines.is_empty());
        target.is_followed = self.follow;
        target.live_flags = given_flags(&[
            ("clock", "--clock", self.clock.as_deref()),
            ("from", "--from", self.from.as_deref()),
            ("until", "--until", self.until.as_deref()),
            ("record", "--record", self.record.as_deref()),
            ("kafka.payload", "--payload", self.payload.as_deref()),
            ("kafka.columns", "--columns", self.columns.as_deref()),
            ("kafka.schema", "--schema", schema.as_deref()),
            ("kafka.registry", "--registry", self.registry.as_deref()),
            ("kafka.properties", "-X", properties.as_deref()),
            ("kafka.properties_file", "--kafka-config", config.as_deref()),
        ]);
        Ok(target)
    }
}
