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

/// The line that says what a sample shows.
pub(crate) fn description(text: &str) -> String {
    let tree = crate::settings::Node::parse("", text).ok();
    tree.as_ref().and_then(|tree| tree.get("description")?.text().ok()).unwrap_or_default().into()
}
