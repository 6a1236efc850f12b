//! Durations as Flink's `TimeUtils` reads them.

const UNITS: [&str; 16] = [
    "", "d", "day", "days", "h", "hour", "hours", "m", "min", "minute", "minutes", "s", "sec", "secs", "second",
    "seconds",
];
const MILLISECONDS: [&str; 5] = ["ms", "milli", "millis", "millisecond", "milliseconds"];

/// Whether Flink refuses a duration that a job file would take, such as `1h30m`, `1.5h` or `2w`.
pub(super) fn is_refused(text: &str) -> bool {
    let text = text.trim().to_lowercase();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
    !(text.starts_with('p') || UNITS.contains(&unit) || MILLISECONDS.contains(&unit))
}
