//! Wrong results among all keys, estimated from those of a sample.
//!
//! Wrong results cluster by key, so their spread is measured over buckets of whole keys.

use super::Projection;
use crate::model::WrongByBucket;

/// Two standard deviations either way hold about 95% of outcomes.
const DEVIATIONS: f64 = 2.0;
/// With none seen in a sample, fewer than this many were to be expected, 19 times in 20.
const RULE_OF_THREE: f64 = 3.0;

/// The figure for all keys, and its range unless it is exact. A sample that found none gives its upper bound.
pub(crate) fn estimate_wrong(wrong: &WrongByBucket, projection: Projection, has_ttl: bool) -> (u64, Option<[u64; 2]>) {
    let seen: u64 = wrong.0.iter().sum();
    if !projection.is_estimate() || (seen == 0 && !has_ttl) {
        return (seen, None);
    }
    if seen == 0 {
        let bound = (RULE_OF_THREE * projection.factor()).ceil() as u64;
        return (bound, Some([0, bound]));
    }
    let buckets = wrong.0.len() as f64;
    let mean = seen as f64 / buckets;
    let variance = wrong.0.iter().map(|count| (*count as f64 - mean).powi(2)).sum::<f64>() * buckets / (buckets - 1.0);
    let deviation = variance.max(seen as f64).sqrt() / seen as f64;
    let [low, _] = likely_range(projection.up(seen), deviation, projection, 0.0);
    // A sample that has seen few has also seen too little of their spread, so the range reaches further up than down.
    let further = deviation * (DEVIATIONS * deviation / 2.0 + (1.0 + deviation * deviation).sqrt());
    let [_, high] = likely_range(projection.up(seen), further, projection, 0.0);
    (projection.up(seen), Some([low.max(seen), high]))
}

/// The same for a twin that follows one key in `weight`, and has counted each wrong result so many times.
pub(crate) fn estimate_weighted(
    wrong: &WrongByBucket,
    projection: Projection,
    has_ttl: bool,
    weight: u64,
) -> (u64, Option<[u64; 2]>) {
    let seen = WrongByBucket(wrong.0.map(|count| (count + weight / 2) / weight));
    let (bound, range) =
        estimate_wrong(&seen, Projection { scale: projection.scale * weight as f64, ..projection }, has_ttl);
    if wrong.0.iter().all(|count| *count == 0) {
        return (bound, range);
    }
    let (figure, _) = estimate_wrong(wrong, projection, has_ttl);
    (figure, range.map(|[low, high]| [low.min(figure), high.max(figure)]))
}

/// The range of a figure that was scaled up from a sample. `model_error` is a share that is added on each side.
pub(super) fn likely_range(figure: u64, relative_deviation: f64, projection: Projection, model_error: f64) -> [u64; 2] {
    let width = DEVIATIONS * relative_deviation * (1.0 - 1.0 / projection.factor()).sqrt() + model_error;
    [1.0 - width, 1.0 + width].map(|share| (figure as f64 * share).round() as u64)
}
