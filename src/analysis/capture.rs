//! What a capture is too short to tell, whatever its figures are.

use crate::{
    job::Job,
    model::Doubt,
    units::{Millis, Span, grouped},
};

/// A monthly habit shows in a capture of this length, with time to spare.
const SHOWS_MONTHLY: Span = Span::days(45);
/// 1970-01-02 12:00 UTC was a Friday's noon.
const FIRST_FRIDAY_NOON: Millis = Span::hours(36).ms();
const FRIDAY_TO_MONDAY: Span = Span::days(3);

#[derive(Clone, Copy)]
pub(super) struct Capture {
    pub start: Millis,
    pub span: Span,
}

fn doubt(why: String, needs: Span) -> Doubt {
    Doubt { why, needs_capture_ms: Some(needs.typed_up()) }
}

impl Capture {
    /// An answer is chosen on what comes before this, and tested on the rest.
    pub fn cut(self) -> Millis {
        self.start.saturating_add(self.span.ms() / 3 * 2)
    }

    /// From noon on a Friday to noon on Monday, in UTC.
    pub fn lacks_weekend(self) -> Option<Doubt> {
        let to_friday = Span::millis((FIRST_FRIDAY_NOON - self.start).rem_euclid(Span::days(7).ms()));
        let why = "the capture holds no weekend, over which keys may be quiet for three days";
        (self.span < to_friday + FRIDAY_TO_MONDAY).then(|| doubt(why.into(), Span::days(14)))
    }

    pub fn is_shorter_than(self, in_force: Option<Span>) -> Option<Doubt> {
        let ttl = in_force.filter(|ttl| *ttl > self.span)?;
        Some(doubt(format!("a capture of {} cannot judge the {ttl} now in force", self.span.rough()), ttl + ttl))
    }

    pub fn cannot_show(self, ttl: Span) -> Option<Doubt> {
        let why = || {
            format!(
                "{} is more than half of the capture, which at {} cannot show longer gaps",
                ttl.rough(),
                self.span.rough()
            )
        };
        (ttl.ms() > self.span.ms() / 2).then(|| doubt(why(), ttl + ttl + ttl))
    }

    /// `strangers` are the events after the cut whose key it has not seen. Up to `allowed` of them could all be wrong.
    pub fn may_lack_returns(self, strangers: u64, allowed: f64) -> Option<Doubt> {
        let why = || {
            format!(
                "keys keep coming that may be returning from before the capture began ({} in its last third)",
                grouped(strangers)
            )
        };
        (self.span < SHOWS_MONTHLY && strangers as f64 > allowed).then(|| doubt(why(), SHOWS_MONTHLY))
    }

    pub fn splits_keys(self, job: &Job) -> Option<Doubt> {
        job.sample_splits_keys()
            .then(|| Doubt { why: "the sample holds only a part of some keys' rows".into(), needs_capture_ms: None })
    }

    pub fn still_rises(self, evidence: &str) -> Doubt {
        doubt(format!("the answer still rises with the length of the capture: {evidence}"), self.span + self.span)
    }
}

/// Such as `It is not settled, because …. A capture of 45d could settle it.`
pub(super) fn not_settled(doubts: &[Doubt]) -> String {
    let reasons: Vec<&str> = doubts.iter().map(|doubt| doubt.why.as_str()).collect();
    let needs = doubts.iter().filter_map(|doubt| doubt.needs_capture_ms).max();
    let cure = needs.map(|span| format!(" A capture of {span} could settle it.")).unwrap_or_default();
    format!("It is not settled, because {}.{cure}", reasons.join("; and "))
}
