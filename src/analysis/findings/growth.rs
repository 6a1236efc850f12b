//! Findings about state that keeps growing.

use super::subject::{FEW_ENTRIES, Raised, Subject};
use crate::{
    state::Scope,
    units::{Share, Size, Span, counted},
};

/// Each third of the run must hold this much more than the last for growth to count as steady.
const STEADY_GROWTH: f64 = 1.12;
/// The same for each eighth, where state is cleaned up.
const UNBROKEN_GROWTH: f64 = 1.03;
/// With its last third gaining this much more than the one before, growth compounds.
const COMPOUNDING: f64 = 1.25;
/// A forecast's range is for growth so many times faster or slower: disk follows live bytes only loosely.
const UNCERTAINTY: f64 = 1.4;
/// In a shorter run, a rise in traffic may be one morning's.
const LEAST_RUN_FOR_A_TREND: Span = Span::days(3);

/// Growth for each millisecond, given the mean of each third of a time. A curve that is flattening
/// gains much less in its last third, and has none.
pub(super) fn steady_rate([first, second, last]: [f64; 3], third_ms: i64) -> Option<f64> {
    let is_steady =
        second > first * STEADY_GROWTH && last > second * STEADY_GROWTH && last - second >= (second - first) / 2.0;
    is_steady.then(|| (last - second) / third_ms as f64)
}

/// The mean live bytes in equal parts of the run after its first TTL, in which any state fills, and a part's length.
fn live_bytes<const PARTS: usize>(subject: &Subject) -> Option<([f64; PARTS], i64)> {
    let (ttl, end) = (subject.figures.ttl_ms.unwrap_or_default().ms(), subject.elapsed().ms());
    let part = Some(end.saturating_sub(ttl)).filter(|rest| *rest / 3 > ttl / 2)? / PARTS as i64;
    let mean = |index| subject.mean(ttl + index * part, ttl + (index + 1) * part, |point| point.live.bytes);
    let means: Vec<f64> = (0..PARTS as i64).map(mean).collect::<Option<_>>()?;
    Some((means.try_into().ok()?, part))
}

/// State that a TTL or timers clean up follows the traffic, which has its days and seasons. So it must rise without a
/// break, and either be kept from expiring, or rise for days by enough to matter.
fn outgrows_cleanup(subject: &Subject) -> bool {
    let Some((means, _)) = live_bytes::<8>(subject) else { return false };
    let is_kept = subject.facts.long_kept.bytes * 2 >= subject.figures.live_bytes;
    let matters = means[7] >= means[0] * 2.0 || subject.run.job.costs.disk_size.is_some();
    means.is_sorted_by(|earlier, later| *later > earlier * UNBROKEN_GROWTH)
        && (is_kept || matters && subject.elapsed() >= LEAST_RUN_FOR_A_TREND)
}

pub(super) fn is_steady(subject: &Subject) -> bool {
    live_bytes(subject).is_some_and(|(thirds, third_ms)| steady_rate(thirds, third_ms).is_some())
}

/// How a state grows now, from the mean of each third of a time.
struct Growth {
    /// Bytes for each millisecond.
    slope: f64,
    /// By what share that itself grows in a millisecond. It is 0 for a straight line.
    compounding: f64,
}

impl Growth {
    fn of([first, second, last]: [f64; 3], third_ms: i64) -> Option<Self> {
        let (slope, ratio) = (steady_rate([first, second, last], third_ms)?, (last - second) / (second - first));
        if ratio < COMPOUNDING {
            return Some(Self { slope, compounding: 0.0 });
        }
        // For `c·e^(gt)`, the means of the last two thirds differ by its slope at the end, times this.
        let lag = ((1.0 - 1.0 / ratio) / ratio.ln()).powi(2);
        Some(Self { slope: slope / lag, compounding: ratio.ln() / third_ms as f64 })
    }

    /// How long it takes to gain so many bytes, if it is `faster` times as fast as measured.
    fn time_to_gain(&self, bytes: f64, faster: f64) -> Span {
        let (straight, rate) = (bytes / (self.slope * faster), self.compounding * faster.sqrt());
        Span::millis(if rate > 0.0 { (straight * rate).ln_1p() / rate } else { straight } as i64)
    }
}

/// To two digits of the largest unit that it has two of.
fn roughly(span: Span) -> String {
    let units = [(Span::days(365), "year"), (Span::days(1), "day"), (Span::hours(1), "hour")];
    let (unit, name) =
        units.into_iter().find(|(unit, _)| span >= *unit + *unit).unwrap_or((Span::minutes(1), "minute"));
    let count = span.ms() as f64 / unit.ms() as f64;
    let step = 10f64.powi((count.max(10.0).log10() - 1.0) as i32);
    counted(((count / step).round() * step) as u64, name)
}

fn steady_growth(subject: &Subject) -> Option<String> {
    let (thirds, third_ms) = live_bytes(subject).filter(|_| subject.figures.live_entries >= FEW_ENTRIES)?;
    let growth = Growth::of(thirds, third_ms)?;
    let (unit, name) =
        if subject.elapsed() >= Span::days(2) { (Span::days(1), "a day") } else { (Span::hours(1), "an hour") };
    let (stored, live) = (subject.figures.stored_bytes as f64, subject.figures.live_bytes as f64);
    let fills = subject.run.job.costs.disk_size.map(|disk| {
        let [soonest, likely, latest] = [UNCERTAINTY, 1.0, 1.0 / UNCERTAINTY]
            .map(|faster| roughly(growth.time_to_gain((disk.0 as f64 - stored) * live / stored, faster)));
        if stored >= disk.0 as f64 {
            format!(" It is past {disk} already.")
        } else {
            format!(" At that rate it fills {disk} in about {likely} ({soonest} to {latest}).")
        }
    });
    let faster = (growth.compounding > 0.0)
        .then(|| format!(", ever faster, by {} {name},", Share((growth.compounding * unit.ms() as f64).exp_m1())));
    let amount = Size((growth.slope * unit.ms() as f64) as u64);
    Some(format!(
        "grows by {amount} {name}{} and does not level off.{}",
        faster.unwrap_or_default(),
        fills.unwrap_or_default()
    ))
}

pub(super) fn unbounded(subject: &Subject) -> Raised {
    let text = steady_growth(subject).filter(|_| subject.declared.spec.scope != Scope::Broadcast)?;
    if subject.figures.ttl_ms.is_none() && !subject.has_timer_for_each_key() {
        return Some((format!("The live state {text}"), Vec::new()));
    }
    let message = format!("The live state {text} It is cleaned up, but ever more is written or kept alive.");
    outgrows_cleanup(subject).then_some((message, Vec::new()))
}

pub(super) fn of_broadcast(subject: &Subject) -> Raised {
    let text = steady_growth(subject).filter(|_| subject.declared.spec.scope == Scope::Broadcast)?;
    let why = "It can have no TTL and every subtask holds all of it, so the job must remove old rows itself.";
    Some((format!("This broadcast state {text} {why}"), Vec::new()))
}
