//! Durations as Flink's APIs and options take them: one number and one unit.

use super::Span;

/// A unit's length, and its name in each form.
pub(crate) struct TimeUnit {
    length: Span,
    option: &'static str,
    /// As in `Duration.ofDays`. Python's `Duration` has the same in lower case.
    pub java: &'static str,
    /// As in `Time.days`.
    pub python_time: &'static str,
}

const MILLISECONDS: TimeUnit =
    TimeUnit { length: Span::millis(1), option: "ms", java: "Millis", python_time: "milliseconds" };

const LARGER_UNITS: &[TimeUnit] = &[
    TimeUnit { length: Span::days(1), option: "d", java: "Days", python_time: "days" },
    TimeUnit { length: Span::hours(1), option: "h", java: "Hours", python_time: "hours" },
    TimeUnit { length: Span::minutes(1), option: "min", java: "Minutes", python_time: "minutes" },
    TimeUnit { length: Span::seconds(1), option: "s", java: "Seconds", python_time: "seconds" },
];

/// The duration as a count of the largest unit that divides it.
pub(crate) fn in_one_unit(span: Span) -> (i64, &'static TimeUnit) {
    let unit = LARGER_UNITS.iter().find(|unit| span.ms() % unit.length.ms() == 0).unwrap_or(&MILLISECONDS);
    (span.ms() / unit.length.ms(), unit)
}

/// The duration as the value of one of Flink's options.
pub(crate) fn option_duration(span: Span) -> String {
    let (count, unit) = in_one_unit(span);
    format!("{count} {}", unit.option)
}

/// A bare number is of milliseconds.
pub(crate) fn with_unit(text: &str) -> String {
    if text.trim().parse::<u64>().is_ok() { format!("{}ms", text.trim()) } else { text.into() }
}

pub(crate) fn parse_flink_duration(text: &str) -> Result<Span, String> {
    with_unit(text).parse()
}
