//! The sample jobs, compiled in so that an installed binary has them.

macro_rules! samples {
    ($($name:literal),+ $(,)?) => {
        /// Each sample's name and job file.
        pub(crate) const SAMPLES: &[(&str, &str)] = &[$(($name, include_str!(concat!("../../sample-jobs/", $name, ".toml")))),+];
    };
}

samples![
    "shop",
    "order-dedup",
    "daily-visitors",
    "sale-day",
    "outage",
    "backfill",
    "dimension-refresh",
    "iot",
    "trading",
    "tiers"
];

/// A sample's topic, and the line that says what it shows.
pub(crate) fn about(text: &str) -> [String; 2] {
    let tree = crate::settings::Node::parse("", text).ok();
    ["topic", "description"]
        .map(|key| tree.as_ref().and_then(|tree| tree.get(key)?.text().ok()).unwrap_or_default().into())
}
