//! Durations, such as `1h30m`.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

/// A length of time in whole milliseconds, never negative. A day is 24 hours.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Span(i64);

const UNITS: [(i64, &[&str]); 6] = [
    (604_800_000, &["w", "wk", "week", "weeks"]),
    (86_400_000, &["d", "day", "days"]),
    (3_600_000, &["h", "hr", "hrs", "hour", "hours"]),
    (60_000, &["m", "min", "mins", "minute", "minutes"]),
    (1_000, &["s", "sec", "secs", "second", "seconds"]),
    (1, &["ms", "milli", "millis", "millisecond", "milliseconds"]),
];

impl Span {
    pub const ZERO: Self = Self(0);

    pub const fn millis(ms: i64) -> Self {
        Self(if ms < 0 { 0 } else { ms })
    }

    pub const fn seconds(n: i64) -> Self {
        Self::millis(n * 1_000)
    }

    pub const fn minutes(n: i64) -> Self {
        Self::seconds(n * 60)
    }

    pub const fn hours(n: i64) -> Self {
        Self::minutes(n * 60)
    }

    pub const fn days(n: i64) -> Self {
        Self::hours(n * 24)
    }

    pub const fn between(from: i64, to: i64) -> Self {
        Self::millis(to.saturating_sub(from))
    }

    pub const fn ms(self) -> i64 {
        self.0
    }

    /// The start of the period of this length, counted from 1970, that holds `time`.
    pub const fn floor(self, time: i64) -> i64 {
        time - time.rem_euclid(self.0)
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.unsigned_abs())
    }

    /// Truncated to its two largest units, for display.
    pub fn rough(self) -> Self {
        Self(self.0 - self.0 % self.second_unit())
    }

    /// Rounded up to its two largest units.
    pub fn rough_up(self) -> Self {
        Self(self.0.saturating_add(self.second_unit() - 1)).rough()
    }

    fn second_unit(self) -> i64 {
        let sizes = UNITS.map(|(size, _)| size);
        sizes[1..5].windows(2).find(|pair| self.0 >= pair[0]).map_or(1, |pair| pair[1])
    }

    /// The durations that people would call round, from 1ms up.
    pub fn round_ones() -> impl Iterator<Item = Self> {
        let ladder = [
            (1, &[1, 2, 5, 10, 20, 50, 100, 200, 500][..]),
            (1_000, &[1, 2, 5, 10, 15, 30]),
            (60_000, &[1, 2, 5, 10, 15, 30]),
            (3_600_000, &[1, 2, 3, 6, 12]),
            (86_400_000, &[1, 2, 3, 5, 7, 14, 30, 60, 90, 180, 365, 730, 1_825, 3_650, 36_500]),
        ];
        ladder.into_iter().flat_map(|(unit, counts)| counts.iter().map(move |count| Self(unit * count)))
    }

    /// The shortest round duration that is at least this long.
    pub fn round_up(self) -> Self {
        Self::round_ones().find(|round| *round >= self).unwrap_or(self)
    }

    /// The TTLs that a person would type, from 1s up.
    pub fn typed_ones() -> impl Iterator<Item = Self> {
        let ladder = [
            (1_000, &[1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 45][..]),
            (60_000, &[1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 45, 60, 90]),
            (3_600_000, &[2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 24, 30, 36]),
            (86_400_000, &[2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 21, 25, 30, 35, 40, 45, 60, 75, 90, 120, 150, 180]),
            (86_400_000, &[240, 300, 365, 400, 550, 730, 1_095, 1_825, 3_650, 36_500]),
        ];
        ladder.into_iter().flat_map(|(unit, counts)| counts.iter().map(move |count| Self(unit * count)))
    }

    /// The shortest of those that is at least this long.
    pub fn typed_up(self) -> Self {
        Self::typed_ones().find(|typed| *typed >= self).unwrap_or(self)
    }

    /// In one unit where a person would use one, such as `36h` or `90m`.
    pub fn as_typed(self) -> String {
        let units = [(Self::hours(1), Self::days(1), "h"), (Self::minutes(1), Self::hours(1), "m")];
        let fits = |(unit, next, _): &(Self, Self, &str)| self.0 % unit.0 == 0 && self > *next && self < *next + *next;
        units
            .into_iter()
            .find(fits)
            .map_or_else(|| self.to_string(), |(unit, _, name)| format!("{}{name}", self.0 / unit.0))
    }

    pub fn times(self, factor: f64) -> Self {
        Self::millis((self.0 as f64 * factor) as i64)
    }

    fn parse_units(text: &str) -> Option<f64> {
        let mut rest = text;
        let mut total = 0.0;
        while !rest.is_empty() {
            let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
            let tail = tail.trim_start();
            let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            let (size, _) = UNITS.iter().find(|(_, names)| names.contains(&unit))?;
            total += number.parse::<f64>().ok()? * *size as f64;
            rest = tail.trim_start_matches([' ', ',']);
        }
        Some(total)
    }

    fn parse_iso(text: &str) -> Option<f64> {
        let span: jiff::Span = text.parse().ok()?;
        let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        Some(duration.as_millis_f64()).filter(|ms| *ms >= 0.0)
    }
}

impl std::ops::Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(i64::try_from(duration.as_millis()).unwrap_or(i64::MAX))
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        match text.parse::<f64>() {
            Ok(0.0) => return Ok(Self::ZERO),
            Ok(n) if n > 0.0 && n.is_finite() => {
                return Err(format!("\"{text}\" has no unit; write {text}d, {text}h, {text}m, {text}s or {text}ms"));
            }
            _ => {}
        }
        let lower = text.to_lowercase();
        let ms = if lower.starts_with('p') { Self::parse_iso(text) } else { Self::parse_units(&lower) };
        match ms.filter(|_| !text.is_empty()) {
            // In floating point, 1.1s can come out just under 1100 ms. As in Flink, a real fraction is truncated.
            Some(ms) if ms <= i64::MAX as f64 => Ok(Self((ms + 1e-6) as i64)),
            Some(_) => Err(format!("\"{text}\" is longer than a clock can count")),
            None => Err(format!("\"{text}\" is not a duration; write one such as 30d, 1h30m, 500ms or PT24H")),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        let mut rest = self.0;
        for (size, names) in &UNITS[1..] {
            if rest >= *size {
                text += &format!("{}{}", rest / size, names[0]);
                rest %= size;
            }
        }
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_spellings() {
        for text in ["1d", "24H", "1 day", "86400000 ms", "PT24H", "p1d", "23h 60min", "0.5d12h"] {
            assert_eq!(text.parse(), Ok(Span::days(1)), "{text}");
        }
        assert_eq!("1.1s".parse(), Ok(Span::millis(1100)));
        assert_eq!("0.5ms".parse(), Ok(Span::ZERO));
    }

    #[test]
    fn refuses_what_is_no_duration() {
        assert!("7".parse::<Span>().unwrap_err().contains("7d"));
        for text in ["", "d", "-1d", "1 month", "P1M", "-PT1H", "1d2", "nan", "99999999999999999999d"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn prints_what_it_reads() {
        for text in ["30d", "1d12h", "1h30m", "1s500ms", "0s"] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), text);
        }
        assert_eq!(Span::millis(93_784_005).rough().to_string(), "1d2h");
        let rounded_up = [93_784_005, 3_600_000, 3_599_001, 999].map(|ms| Span::millis(ms).rough_up().to_string());
        assert_eq!(rounded_up, ["1d3h", "1h", "1h", "999ms"]);
    }
}
