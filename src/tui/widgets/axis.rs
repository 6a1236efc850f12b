//! A chart's scales: round numbers up the side, round durations along the bottom.

use std::ops::Range;

use crate::{
    model::Frame,
    units::{Millis, Size, Span, short_count},
};

const DEEPEST_ZOOM: u32 = 4;
const CURSOR_STEPS: i64 = 60;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::tui) enum Unit {
    Count,
    Bytes,
}

impl Unit {
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Count => short_count(value.round() as u64),
            Self::Bytes => Size(value as u64).to_string().replace(".0 ", " "),
        }
    }

    /// The least round number that is no less, and whose half is round too.
    pub(super) fn ceiling(self, value: f64) -> f64 {
        let base = if self == Self::Bytes { 1024f64.powf(value.max(1.0).log(1024.0).floor()) } else { 1.0 };
        let decade = 10f64.powf((value / base).max(1.0).log10().floor()) * base;
        let fits = |top: &f64| *top >= value && (*top >= 100.0 || top % 2.0 == 0.0);
        let top = [1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0]
            .map(|step| step * decade)
            .into_iter()
            .find(fits)
            .unwrap_or(10.0 * decade);
        if self == Self::Bytes && top >= 1000.0 * base { 1024.0 * base } else { top }
    }
}

/// The least round duration that is no shorter.
pub(super) fn round_span(at_least: f64) -> i64 {
    let ladder = [
        (1, &[1, 2, 5, 10, 20, 50, 100, 200, 500][..]),
        (1_000, &[1, 2, 5, 10, 15, 30]),
        (60_000, &[1, 2, 5, 10, 15, 30]),
        (3_600_000, &[1, 2, 3, 6, 12]),
        (86_400_000, &[1, 2, 5, 7, 10, 15, 30, 60, 90, 180, 365]),
    ];
    let mut steps = ladder.into_iter().flat_map(|(unit, counts)| counts.iter().map(move |count| unit * count));
    let year = Span::days(365).ms();
    steps
        .find(|step| *step as f64 >= at_least)
        .unwrap_or_else(|| ((at_least / year as f64).ceil() as i64).saturating_mul(year))
}

/// The part of a run that its charts show.
#[derive(Clone, Copy, Default)]
pub(in crate::tui) struct TimeWindow {
    /// Each step halves the span.
    zoom: u32,
    pub cursor: Option<Millis>,
}

impl TimeWindow {
    /// It follows the cursor, or else the clock.
    pub fn range(self, frame: &Frame) -> Range<Millis> {
        let start = frame.summary.start_ms;
        let whole = Span::between(start, frame.end_ms).ms().max(1);
        let span = (whole >> self.zoom).max(1);
        let ahead = self
            .cursor
            .map_or(frame.summary.clock_ms.saturating_add(span / 8), |cursor| cursor.saturating_add(span / 2));
        let end = ahead.clamp(start.saturating_add(span), start.saturating_add(whole));
        end - span..end
    }

    pub fn zoom_by(&mut self, steps: i32) {
        self.zoom = self.zoom.saturating_add_signed(steps).min(DEEPEST_ZOOM);
    }

    /// Moving past the clock puts the cursor away.
    pub fn move_cursor(&mut self, frame: &Frame, steps: i64) {
        let (range, now) = (self.range(frame), frame.summary.clock_ms);
        let moved = self
            .cursor
            .unwrap_or(now)
            .min(now)
            .saturating_add(steps * ((range.end - range.start) / CURSOR_STEPS).max(1));
        self.cursor = Some(moved.max(frame.summary.start_ms)).filter(|cursor| *cursor < now);
    }
}
