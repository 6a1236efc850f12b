//! From a curve to one TTL, and how far to trust it.

use std::cmp::Ordering;

use super::curve::{Curve, Measured};
use crate::{
    Result,
    analysis::capture::not_settled,
    model::{Budget, Confirmed, Doubt, OutputCount, Point, Sweep, SweepRequest},
    state::backend::BackendKind,
    units::{Size, Span, counted, grouped},
};

/// A search ends when its bounds are this close. With rounding, the answer is within 1%.
const CLOSE: f64 = 1.004;
/// An answer that is this much above the first part's is still rising with the capture.
const STILL_RISING: f64 = 1.15;

fn fits(budget: Budget, measured: &Measured) -> bool {
    budget.allows(measured.point.most_wrong(), measured.point.at_stake)
}

/// Up to `parts - 1` TTLs strictly between two, evenly by ratio. None once they are close.
fn between(low: Span, high: Span, parts: i32) -> Vec<Span> {
    let ratio = high.ms() as f64 / low.ms() as f64;
    let mut ttls: Vec<Span> = (1..parts)
        .map(|part| low.times(ratio.powf(f64::from(part) / f64::from(parts))).max(low + Span::millis(1)))
        .collect();
    ttls.retain(|ttl| ratio > CLOSE && *ttl < high);
    ttls.dedup();
    ttls
}

/// The next multiple of the largest unit that is under half a percent of it.
fn readable(ttl: Span) -> Span {
    let unit = [Span::days(1), Span::hours(1), Span::minutes(1), Span::seconds(1)]
        .into_iter()
        .find(|unit| unit.ms() <= ttl.ms() / 200);
    unit.map_or(ttl, |unit| Span::millis(unit.floor(ttl.ms() + unit.ms() - 1)))
}

/// The smallest TTL from which all larger ones fit. Under OnCreateAndWrite a longer TTL can be a
/// little worse, so each round looks at several and keeps the last that fails.
fn smallest_fitting(curve: &mut Curve, budget: Budget, floor: Span) -> Result<Option<Span>> {
    loop {
        let failing =
            curve.tried().rev().find(|(ttl, measured)| *ttl >= floor && !fits(budget, measured)).map(|(ttl, _)| ttl);
        let Some((fitting, _)) = curve.tried().find(|(ttl, _)| *ttl >= floor && Some(*ttl) > failing) else {
            return Ok(None);
        };
        let next = match failing {
            None if fitting > floor => vec![floor],
            None => return Ok(Some(floor)),
            Some(failing) => between(failing, fitting, 5),
        };
        if next.is_empty() {
            curve.measure(&[readable(fitting)])?;
            return Ok(Some(if fits(budget, curve.at(readable(fitting))) { readable(fitting) } else { fitting }));
        }
        curve.measure(&next)?;
    }
}

fn size(confirmed: Confirmed) -> Size {
    Size(confirmed.disk_bytes.max(confirmed.checkpoint_bytes))
}

/// The longest TTL whose real run stays within a size, or a shorter one that is no more wrong.
fn best_within(curve: &mut Curve, limit: Size, floor: Span) -> Result<Option<Span>> {
    let top = curve.tried().next_back().map_or(floor, |(ttl, _)| ttl.max(floor));
    let (mut low, mut high) = (floor, top);
    if size(curve.confirm(top)?) <= limit {
        low = top;
    } else if size(curve.confirm(floor)?) > limit {
        return Ok(None);
    }
    while let Some(middle) = between(low, high, 2).pop().filter(|_| low.times(1.01) < high) {
        *if size(curve.confirm(middle)?) <= limit { &mut low } else { &mut high } = middle;
    }
    curve.measure(&[low])?;
    let point = &curve.at(low).point;
    let shorter = smallest_fitting(curve, Budget::Count(point.most_wrong()), floor)?.filter(|ttl| *ttl < low);
    Ok(Some(match shorter {
        Some(shorter) if size(curve.confirm(shorter)?) <= limit => shorter,
        _ => low,
    }))
}

/// What the capture cannot tell of this answer. `strangers` are its late events of keys that it had not seen.
fn doubts(curve: &mut Curve, ttl: Span, budget: Budget, floor: Span, strangers: u64) -> Result<Vec<Doubt>> {
    let (job, capture, at_stake) = (curve.sweeper.job, curve.sweeper.capture(), curve.at(ttl).point.at_stake);
    // Past a lookback or a window, no gap can matter.
    let need =
        |state: &usize| job.states[*state].lookback.or(job.operators[job.states[*state].operator].declared.horizon);
    if curve.states.iter().all(|state| need(state).is_some_and(|need| ttl >= need)) {
        return Ok(Vec::new());
    } else if at_stake == 0 {
        return Ok(vec![Doubt { why: "no key comes twice in this capture".into(), needs_capture_ms: None }]);
    }
    let (lower, first_part) = (
        ttl.times(1.0 / STILL_RISING).max(floor),
        if let Budget::Count(count) = budget { Budget::Count(count * 2 / 3) } else { budget },
    );
    curve.measure(&[lower])?;
    let is_enough = |measured: &Measured| first_part.allows(measured.early_wrong, measured.early_at_stake);
    // Only a budget that the whole capture breaks at that TTL shows a rise.
    let rises = (is_enough(curve.at(lower)) && !fits(budget, curve.at(lower))).then(|| {
        let shorter = curve.tried().rev().skip_while(|(other, _)| *other > lower);
        let enough = shorter.take_while(|(_, measured)| is_enough(measured)).last().map_or(lower, |(ttl, _)| ttl);
        capture.still_rises(&format!("its first two thirds would have been content with {}", enough.rough()))
    });
    let all = [
        capture.lacks_weekend(),
        capture.is_shorter_than(in_force(curve)),
        capture.may_lack_returns(strangers, budget.most_of(at_stake) / 3.0),
        capture.cannot_show(ttl).or(rises),
        capture.splits_keys(job),
    ];
    Ok(all.into_iter().flatten().collect())
}

fn in_force(curve: &Curve) -> Option<Span> {
    curve.states.iter().filter_map(|state| curve.sweeper.tuning.states[*state].ttl_in_effect()).max()
}

fn why_none_fits(curve: &Curve, budget: Budget, noun: &str) -> String {
    let points = || curve.tried().map(|(_, measured)| &measured.point);
    match points().rev().take_while(|point| point.is_upper_bound()).last() {
        Some(clean) => format!(
            "The sample is too small to show that a TTL keeps {noun}s within {budget}. From {} it has none, but all keys \
             may have up to {} ({}). Sample more keys, or allow more.",
            clean.ttl_ms,
            grouped(clean.wrong),
            clean.wrong_share()
        ),
        None => {
            let about = if curve.sweeper.job.projection.is_estimate() { "~" } else { "" };
            let fewest = points().map(|point| point.wrong).min().unwrap_or(0);
            format!("No TTL keeps {noun}s within {budget}: at best there are {about}{}.", grouped(fewest))
        }
    }
}

/// Fills in the recommendation, if the request has a budget.
pub(super) fn advise(
    curve: &mut Curve,
    range: &[Span],
    strangers: u64,
    request: &SweepRequest,
    sweep: &mut Sweep,
) -> Result<()> {
    if request.max_wrong.is_none() && request.max_size.is_none() {
        sweep.headline = "For a recommendation, give a budget: --max-wrong 1% or --max-size 2gb.".into();
        return Ok(());
    }
    let job = curve.sweeper.job;
    let (noun, [_, adjective]) = (if sweep.counts_misses { "missed read" } else { "wrong result" }, sweep.words());
    let floor = curve.states.iter().map(|state| job.least_ttl(*state)).max().unwrap_or_default().max(Span::millis(1));
    curve.measure(&[range, &[floor.max(range[range.len() - 1])]].concat())?;
    if sweep.counts_misses && curve.tried().all(|(_, measured)| measured.point.at_stake == 0) {
        sweep.headline = "No read in the log had anything to find, so it cannot tell which TTL is safe.".into();
        sweep.settled = Some(false);
        return Ok(());
    }
    let found = match (request.max_wrong, request.max_size) {
        (Some(budget), _) => smallest_fitting(curve, budget, floor)?.ok_or_else(|| why_none_fits(curve, budget, noun)),
        (None, limit) => best_within(curve, limit.unwrap_or_default(), floor)?
            .ok_or_else(|| format!("No TTL fits in {}, not even {floor}.", limit.unwrap_or_default())),
    };
    sweep.settled = Some(false);
    let ttl = match found {
        Ok(ttl) => ttl,
        Err(headline) => {
            sweep.headline = headline;
            return Ok(());
        }
    };
    let confirmed = *sweep.confirmed.insert(curve.confirm(ttl)?);
    let place = if curve.sweeper.tuning.backend.config.kind == BackendKind::Heap { "the heap" } else { "disk" };
    let checkpoints = if confirmed.checkpoint_bytes > 0 {
        format!(", and checkpoints of up to {}", Size(confirmed.checkpoint_bytes))
    } else {
        String::new()
    };
    sweep.notes.insert(
        0,
        format!(
            "{} at {ttl} gave {}, up to {} on {place}{checkpoints}.",
            if sweep.counts_misses { "A replay" } else { "A real run" },
            counted(confirmed.wrong, noun),
            Size(confirmed.disk_bytes)
        ),
    );
    if let Some(limit) = request.max_size.filter(|limit| size(confirmed) > *limit) {
        sweep.headline = format!(
            "No TTL fits both budgets: the {noun}s need {ttl}, which takes {}, over the {limit} allowed.",
            size(confirmed)
        );
        return Ok(());
    }

    // A size is a limit from above, so only a budget of wrong results is rounded up.
    let below = || Span::typed_ones().take_while(|typed| *typed <= ttl).last().filter(|typed| *typed >= floor);
    let round = if request.max_size.is_none() {
        ttl.typed_up()
    } else {
        below().filter(|_| request.max_wrong.is_none()).unwrap_or(ttl)
    };
    curve.measure(&[ttl, round])?;
    let round = if request.max_wrong.is_none_or(|budget| fits(budget, curve.at(round))) { round } else { ttl };
    let (exact, point) = (curve.at(ttl).point.wrong, curve.at(round).point.clone());
    // Where size alone holds the TTL down, more gaps could not raise it.
    let is_held_by_size = request.max_wrong.is_none() && curve.tried().any(|(_, other)| other.point.wrong < exact);
    let doubts = match is_held_by_size {
        true => Vec::new(),
        false => doubts(curve, ttl, request.max_wrong.unwrap_or(Budget::Count(exact)), floor, strangers)?,
    };
    let Point { emitted, wrong, wrong_range, at_stake, .. } = point;
    let worst = OutputCount { name: sweep.outputs.join(" or "), emitted, wrong, wrong_range, at_stake, accepted: 0 };
    let place =
        if job.operators.len() > 1 && !sweep.counts_misses { format!(" at {}", worst.name) } else { String::new() };
    let figures = format!("{}{place}", worst.describe(adjective));
    let margin = match round.cmp(&ttl) {
        _ if ttl == floor && floor > Span::millis(1) => {
            " It is no less than the lookback plus out-of-orderness.".into()
        }
        Ordering::Greater => format!(
            " That is {:.0}% over the {ttl} that would just fit.",
            (round.ms() as f64 / ttl.ms() as f64 - 1.0) * 100.0
        ),
        _ => String::new(),
    };
    let round_text = round.as_typed();
    sweep.headline = match in_force(curve).filter(|today| *today > round) {
        _ if doubts.is_empty() => format!("Use a TTL of {round_text}: {figures}.{margin}"),
        Some(today) => format!(
            "Keep the TTL of {today}. This capture needs at least {round_text}: {figures}. {}",
            not_settled(&doubts)
        ),
        None => format!("Use a TTL of at least {round_text}: {figures}. {}", not_settled(&doubts)),
    };
    (sweep.recommended_ttl_ms, sweep.round_ttl_ms, sweep.settled) = (Some(ttl), Some(round), Some(doubts.is_empty()));
    Ok(())
}
