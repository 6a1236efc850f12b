//! The sample jobs, compiled in so that an installed binary has them.

use std::io::{self, Write};

use include_dir::{Dir, include_dir};

use super::file::JobFile;
use crate::{settings::Node, source::Copies};

/// The name by which a sample's job file knows the call log that comes with it.
const LOG_NAME: &str = "tapped-shop";
static LOG: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-jobs/tapped-shop");

macro_rules! samples {
    ($($name:literal),+ $(,)?) => {
        /// Each sample's name and job file.
        pub(crate) const SAMPLES: &[(&str, &str)] = &[$(($name, include_str!(concat!("../../sample-jobs/", $name, ".toml")))),+];
    };
}

samples![
    "last-login",
    "recent-searches",
    "shopping-cart",
    "order-total",
    "average-order",
    "tapped-shop",
    "sql-late-payments",
    "sql-sum-restarts",
    "sql-top-forgets",
    "sql-hidden-state",
    "shop",
    "order-dedup",
    "iot",
    "trading",
    "risk-control",
    "daily-visitors",
    "sale-day",
    "ttl-by-broadcast",
    "tiers",
    "attribution",
    "retired-operator",
    "cleanup-strategies",
    "expired-not-deleted",
    "cold-files",
    "idle-heap",
    "useless-setting",
    "forgotten-state",
    "hot-keys",
    "broadcast-table",
    "ghost-entries",
    "inflated-visitors",
    "late-events",
    "dimension-refresh",
    "lost-delete",
    "siblings",
    "half-a-cart",
    "stale-by-luck",
    "backfill",
    "outage",
    "shorter-ttl",
    "longer-ttl",
    "older-flink"
];

/// A sample's topic, and the line that says what it shows.
pub(crate) fn about(text: &str) -> [String; 2] {
    let file = Node::parse("", text).and_then(|tree| JobFile::read(&tree));
    file.map(|file| [file.topic, file.description].map(|setting| setting.get().unwrap_or_default())).unwrap_or_default()
}

/// The files of the sample call log, if this is its name.
pub(super) fn sample_log(name: &str) -> Option<io::Result<Copies>> {
    let copy = |file: &include_dir::File| {
        let mut copy = tempfile::tempfile()?;
        copy.write_all(file.contents()).map(|()| (file.path().display().to_string(), copy.into()))
    };
    let is_log = |file: &&include_dir::File| file.path().extension().is_some_and(|extension| extension == "calls");
    (name == LOG_NAME).then(|| LOG.files().filter(is_log).map(copy).collect())
}
