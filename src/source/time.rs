//! Parsing times, in the many formats that files have.

use std::str::FromStr;

use jiff::{
    civil::{Date, DateTime},
    fmt::{strtime, temporal::Pieces},
    tz::{Offset, TimeZone},
};

use super::number::long_digits;
use crate::{model::Value, units::Millis};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Years 1 to 9999.
const VALID: std::ops::Range<Millis> = -62_135_596_800_000..253_402_300_800_000;

/// The `time_format` setting.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum TimeFormat {
    /// Numbers count from 1970. The field is their unit, in nanoseconds.
    Epoch(i64),
    /// As [`Self::Epoch`], but the count gives a date and a clock time, which are in the source's zone.
    LocalEpoch(i64),
    /// Numbers count days, as a spreadsheet's do.
    Serial,
    DayFirst,
    MonthFirst,
    Pattern(String),
}

impl TimeFormat {
    /// Dates as days since 1970.
    pub const DAYS: Self = Self::LocalEpoch(86_400_000_000_000);
}

impl FromStr for TimeFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text.to_lowercase().replace(['_', ' '], "-").trim_start_matches("epoch-") {
            "s" | "seconds" => Self::Epoch(1_000_000_000),
            "ms" | "millis" | "milliseconds" => Self::Epoch(1_000_000),
            "us" | "micros" | "microseconds" => Self::Epoch(1_000),
            "ns" | "nanos" | "nanoseconds" => Self::Epoch(1),
            "days" => Self::DAYS,
            "day-first" | "dmy" => Self::DayFirst,
            "month-first" | "mdy" => Self::MonthFirst,
            _ if text.contains('%') => Self::Pattern(text.into()),
            _ => {
                return Err(format!(
                    "\"{text}\" is no time format; write day-first, month-first, s, ms, us, ns, days, or a pattern such as \"%d/%m/%Y %H:%M\""
                ));
            }
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum TimeError {
    Invalid,
    /// Day and month could be either way round.
    Ambiguous,
}

/// Parses the times of one column. `zone` applies to those that have no offset.
#[derive(Debug, Clone)]
pub(super) struct TimeReader {
    pub format: Option<TimeFormat>,
    pub zone: TimeZone,
}

/// An IANA name such as `Europe/Paris`, or an offset such as `+08:00`.
pub(super) fn parse_zone(text: &str) -> Result<TimeZone, String> {
    let fixed = || parse_offset(&text.to_lowercase()).map(TimeZone::fixed);
    fixed()
        .or_else(|| TimeZone::get(text).ok())
        .ok_or_else(|| format!("\"{text}\" is no time zone; write one such as Europe/Paris or +08:00"))
}

/// A time in a job file or flag. Without a zone it is UTC.
pub(crate) fn parse_instant(text: &str) -> Option<Millis> {
    let value = Value::from(text.trim());
    let format = TimeReader::guess_number_format("", [&value].into_iter()).map(|(format, _)| format);
    TimeReader { format, zone: TimeZone::UTC }.read(&value).ok()
}

/// Whether a text is a date, or a number that would be a recent one.
pub(crate) fn looks_like_time(text: &str) -> bool {
    match text.parse::<f64>() {
        Ok(number) => [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (9e8..2.5e9).contains(&(number / unit))),
        Err(_) => TimeReader { format: None, zone: TimeZone::UTC }.read_text(text) != Err(TimeError::Invalid),
    }
}

/// The times in a column that a SQL table declares. One with no zone is taken as written.
pub(crate) struct ColumnTimes {
    name: String,
    /// For text, and for numbers once the first has shown its unit.
    texts: TimeReader,
    numbers: Option<TimeReader>,
}

impl ColumnTimes {
    /// `format` is the source's `time_format`.
    pub(super) fn new(name: &str, format: Option<TimeFormat>) -> Self {
        Self { name: name.into(), texts: TimeReader { format, zone: TimeZone::UTC }, numbers: None }
    }

    /// The time, and its nanoseconds within the millisecond.
    pub fn read(&mut self, value: &Value) -> Option<(Millis, i32)> {
        if value.number().is_some() {
            let guess = || TimeReader::guess_number_format(&self.name, [value].into_iter()).map(|(format, _)| format);
            let reader = self.numbers.get_or_insert_with(|| TimeReader { format: guess(), zone: TimeZone::UTC });
            let nanos = match (&reader.format, value) {
                (Some(TimeFormat::Epoch(unit)), Value::Int(count)) => {
                    (i128::from(*count) * i128::from(*unit)).rem_euclid(1_000_000)
                }
                _ => 0,
            };
            return Some((reader.read(value).ok()?, nanos as i32));
        }
        self.texts.format = self.texts.format.take().or_else(|| self.texts.order_shown_by(value));
        let millis =
            self.texts.read(value).or_else(|_| TimeReader { format: None, zone: TimeZone::UTC }.read(value)).ok()?;
        let nanos = value.with_text(|text| {
            let fraction =
                text.rsplit_once(':').and_then(|(_, seconds)| seconds.split_once('.')).map_or("", |(_, rest)| rest);
            let digits = fraction.bytes().take_while(u8::is_ascii_digit).chain([b'0'; 9]).skip(3).take(6);
            digits.fold(0, |nanos, digit| nanos * 10 + i32::from(digit - b'0'))
        });
        Some((millis, nanos))
    }
}

impl TimeReader {
    /// Guesses the format of a column of numbers from their magnitude. The flag is true if the guess is doubtful.
    pub fn guess_number_format<'a>(name: &str, values: impl Iterator<Item = &'a Value>) -> Option<(TimeFormat, bool)> {
        let values: Vec<&Value> = values.filter(|value| **value != Value::Null).collect();
        let mut numbers: Vec<f64> =
            values.iter().filter_map(|value| value.with_text(|text| text.replace(',', ".").parse().ok())).collect();
        numbers.retain(|number| number.is_finite());
        numbers.sort_by(f64::total_cmp);
        let typical = numbers.get(numbers.len() / 2).filter(|_| numbers.len() * 2 >= values.len())?.abs();
        let compact = [(1.9e7..2.1e7, "%Y%m%d"), (1.9e11..2.1e11, "%Y%m%d%H%M"), (1.9e13..2.1e13, "%Y%m%d%H%M%S")];
        let is_spelt = |pattern: &str| {
            numbers.iter().all(|n| strtime::parse(pattern, n.to_string()).is_ok_and(|time| time.to_date().is_ok()))
        };
        if let Some((_, pattern)) =
            compact.iter().find(|(range, pattern)| range.contains(&typical) && is_spelt(pattern))
        {
            return Some((TimeFormat::Pattern((*pattern).into()), false));
        }
        let name = name.to_lowercase();
        let ends_with = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
        Some(match typical {
            ..1e11 if ends_with(&["_ms", "millis"]) => (TimeFormat::Epoch(1_000_000), false),
            ..1e11 if ends_with(&["_s", "sec", "secs", "seconds"]) => (TimeFormat::Epoch(1_000_000_000), false),
            3e4..6e4 if numbers.iter().any(|number| number.fract() != 0.0) && numbers[0] > 2e4 => {
                (TimeFormat::Serial, true)
            }
            // As seconds these would be before 1990, so they more likely count from a run's start.
            ..6.3e8 => (TimeFormat::Epoch(1_000_000), true),
            ..1e11 => (TimeFormat::Epoch(1_000_000_000), false),
            ..1e14 => (TimeFormat::Epoch(1_000_000), false),
            ..1e17 => (TimeFormat::Epoch(1_000), false),
            _ => (TimeFormat::Epoch(1), false),
        })
    }

    /// Day first or month first, if the date is valid in only one of the two.
    pub fn order_shown_by(&self, value: &Value) -> Option<TimeFormat> {
        let reads = |format| Self { format: Some(format), zone: self.zone.clone() }.read(value).is_ok();
        match (reads(TimeFormat::DayFirst), reads(TimeFormat::MonthFirst)) {
            (true, false) => Some(TimeFormat::DayFirst),
            (false, true) => Some(TimeFormat::MonthFirst),
            _ => None,
        }
    }

    #[inline]
    pub fn read(&self, value: &Value) -> Result<Millis, TimeError> {
        match (value, &self.format) {
            (Value::Int(count), Some(TimeFormat::Epoch(unit))) => epoch(*count, *unit),
            (Value::Text(text), Some(TimeFormat::Epoch(unit))) if let Some(count) = long_digits(text) => {
                epoch(count, *unit)
            }
            _ => value.with_text(|text| self.read_text(text)),
        }
    }

    pub fn read_text(&self, text: &str) -> Result<Millis, TimeError> {
        let fraction = || text.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
        let time = match &self.format {
            Some(TimeFormat::Epoch(unit)) => match text.parse() {
                Ok(count) => return epoch(count, *unit),
                Err(_) => fraction().map(|count| (count * (*unit as f64 / 1e6) + 1e-3).floor() as i64),
            },
            Some(TimeFormat::LocalEpoch(unit)) => text.parse().ok().and_then(|count| {
                let as_if_utc = jiff::Timestamp::from_millisecond(epoch(count, *unit).ok()?).ok()?;
                self.instant(Offset::UTC.to_datetime(as_if_utc), None)
            }),
            Some(TimeFormat::Serial) => fraction().and_then(|days| {
                let local = Offset::UTC
                    .to_datetime(jiff::Timestamp::from_second(((days - 25_569.0) * 86_400.0).round() as i64).ok()?);
                self.instant(local, None)
            }),
            Some(TimeFormat::Pattern(pattern)) => {
                let time = strtime::parse(pattern, text).ok().and_then(|time| match time.to_timestamp() {
                    Ok(time) => Some(time.as_millisecond()),
                    Err(_) => self.instant(time.to_datetime().ok()?, None),
                });
                return time.ok_or(TimeError::Invalid);
            }
            _ => None,
        };
        match time.or_else(|| self.read_iso(text)) {
            Some(time) => Some(time).filter(|time| VALID.contains(time)).ok_or(TimeError::Invalid),
            None => self.read_loosely(&text.to_lowercase()),
        }
    }

    fn instant(&self, local: DateTime, offset: Option<Offset>) -> Option<Millis> {
        let time = offset.map_or_else(|| self.zone.to_timestamp(local), |offset| offset.to_timestamp(local));
        time.ok().map(|time| time.as_millisecond())
    }

    fn read_iso(&self, text: &str) -> Option<Millis> {
        let pieces = Pieces::parse(text).ok()?;
        self.instant(pieces.date().to_datetime(pieces.time().unwrap_or_default()), pieces.to_numeric_offset())
    }

    /// A date in any order, then perhaps a clock time, AM or PM, and an offset.
    fn read_loosely(&self, text: &str) -> Result<Millis, TimeError> {
        // The clock starts at the first colon with at most two digits before it.
        let hour_at = |colon: usize| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let clock_at = text
            .match_indices(':')
            .map(|(colon, _)| (hour_at(colon), colon))
            .find(|(hour, colon)| (1..=2).contains(&(colon - hour)));
        let (date, rest) = text.split_at(clock_at.map_or(text.len(), |(hour, _)| hour));
        let (clock, rest) = rest
            .split_at(rest.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ',')).unwrap_or(rest.len()));
        let mut parts = clock
            .trim_end_matches(',')
            .splitn(3, ':')
            .filter(|part| !part.is_empty())
            .map(|part| part.replace(',', ".").parse::<f64>());
        let mut part = || parts.next().transpose().map(Option::unwrap_or_default).map_err(|_| TimeError::Invalid);
        let (mut hour, minute, second) = (part()?, part()?, part()?);

        let (mut date, mut offset) = (date.to_owned(), None);
        for word in rest.split('(').next().unwrap_or_default().replace('.', "").split_whitespace() {
            match word {
                "am" | "pm" if hour <= 12.0 => hour = hour % 12.0 + if word == "pm" { 12.0 } else { 0.0 },
                year if year.len() == 4 && year.bytes().all(|byte| byte.is_ascii_digit()) => date += year,
                _ => offset = Some(parse_offset(word).ok_or(TimeError::Invalid)?),
            }
        }
        let time = jiff::civil::Time::new(
            hour as i8,
            minute as i8,
            second as i8,
            (second.fract() * 1e6).round().min(999_999.0) as i32 * 1000,
        );
        self.instant(self.read_date(&date)?.to_datetime(time.map_err(|_| TimeError::Invalid)?), offset)
            .ok_or(TimeError::Invalid)
    }

    fn read_date(&self, text: &str) -> Result<Date, TimeError> {
        let starts =
            |names: &[&str], word: &str| names.iter().position(|name| word.len() >= 3 && name.starts_with(word));
        let mut month = None;
        for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
            match starts(&MONTHS, word) {
                Some(index) => month = Some(index as i16 + 1),
                None if starts(&WEEKDAYS, word).is_some()
                    || ["st", "nd", "rd", "th", "t", "at", "年", "月", "日"].contains(&word) => {}
                None => return Err(TimeError::Invalid),
            }
        }
        let numbers: Result<Vec<i16>, _> =
            text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).map(str::parse).collect();
        let date = |year: i16, month: i16, day: i16| {
            let year = year + [2000, 1900, 0][usize::from(year >= 69) + usize::from(year >= 100)];
            Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
        };
        let found = match (month, numbers.unwrap_or_default().as_slice()) {
            (Some(month), &[year @ 100..=9999, day] | &[day, year]) | (None, &[year @ 100..=9999, month, day]) => {
                date(year, month, day)
            }
            (None, &[first, second, year]) => match &self.format {
                Some(TimeFormat::DayFirst) => date(year, second, first),
                Some(TimeFormat::MonthFirst) => date(year, first, second),
                // Nobody writes the month first with dots.
                _ if first == second || text.contains('.') => date(year, second, first),
                _ => {
                    return Err(date(year, second, first)
                        .or(date(year, first, second))
                        .map_or(TimeError::Invalid, |_| TimeError::Ambiguous));
                }
            },
            _ => None,
        };
        found.ok_or(TimeError::Invalid)
    }
}

#[inline]
fn epoch(count: i64, unit_ns: i64) -> Result<Millis, TimeError> {
    let time = if unit_ns >= 1_000_000 {
        count.saturating_mul(unit_ns / 1_000_000)
    } else {
        count.div_euclid(1_000_000 / unit_ns)
    };
    if VALID.contains(&time) { Ok(time) } else { Err(TimeError::Invalid) }
}

/// `z`, `utc`, `gmt+8`, `-0500` or `+05:30`, in lower case.
fn parse_offset(word: &str) -> Option<Offset> {
    let rest = word.trim_start_matches("utc").trim_start_matches("gmt");
    let sign = match rest.chars().next() {
        None | Some('z') => return (rest.len() <= 1 && !word.is_empty()).then_some(Offset::UTC),
        Some('+') => 1,
        Some('-') => -1,
        Some(_) => return None,
    };
    let digits = rest[1..].replace(':', "");
    let number: i32 = digits.parse::<u16>().ok()?.into();
    let minutes = if digits.len() <= 2 { number * 60 } else { number / 100 * 60 + number % 100 };
    Offset::from_seconds(sign * minutes * 60).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instant_in_many_spellings() {
        let spellings = [
            "2010-12-25T20:06:00Z",
            "2010-12-25 20:06:00",
            "2010-12-25 20:06",
            "2010-12-25T15:06:00.000-05:00",
            "2010-12-25 20:06:00 UTC",
            "2010-12-25 21:06:00 +0100",
            "2010/12/25 20:06:00",
            "25.12.2010 20:06",
            "25 Dec 2010 20:06:00",
            "December 25th, 2010 8:06 PM",
            "Sat, 25 Dec 2010 20:06:00 GMT",
            "Sat Dec 25 20:06:00 UTC 2010",
            "25/Dec/2010:21:06:00 +0100",
            "25-Dec-10 8:06:00 p.m.",
            "2010-12-25 20:06:00,000",
            "2010年12月25日 20:06",
            "1293307560",
            "1293307560.0",
            "1293307560000",
            "1293307560000000",
            "1293307560000000000",
            "20101225200600",
            "40537.8375",
        ];
        for text in spellings {
            assert_eq!(parse_instant(text), Some(1_293_307_560_000), "{text}");
        }
        for text in ["", "NA", "total", "2010-13-45", "25:61", "2010-12-25 20:06 CST", "1e300", "12/25"] {
            assert_eq!(parse_instant(text), None, "{text}");
        }
    }

    #[test]
    fn day_and_month_are_never_guessed() {
        let reader = TimeReader { format: None, zone: TimeZone::UTC };
        assert_eq!(reader.read_text("01/12/2010 08:26"), Err(TimeError::Ambiguous));
        assert_eq!(reader.order_shown_by(&"01/12/2010".into()), None);
        assert_eq!(reader.order_shown_by(&"13/12/2010".into()), Some(TimeFormat::DayFirst));
        assert_eq!(reader.order_shown_by(&"12/13/10 1:00 AM".into()), Some(TimeFormat::MonthFirst));
    }
}
