//! A run's figures by name, for captions and expectations.

use serde::{Deserialize, Serialize};

use super::{OperatorSummary, StateSummary, Summary};
use crate::units::{Share, Size, Span, grouped, named};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Figure {
    Live,
    Expired,
    WithoutTtl,
    PeakLive,
    Ghosts,
    Revived,
    ServedStale,
    Removed,
    LiveSize,
    Stored,
    PeakStored,
    ExpiredShare,
    Emitted,
    Wrong,
    WrongShare,
    WindowDifference,
    RetractionsDropped,
    Checkpoint,
    Uploaded,
    CheckpointTime,
    FailedRestores,
    Misses,
    SafeTtl,
    WrongKeys,
    Rows,
    WrongRows,
}

named!(Figure {
    "live" => Live, "expired" => Expired, "without_ttl" => WithoutTtl, "peak_live" => PeakLive, "ghosts" => Ghosts,
    "revived" => Revived, "served_stale" => ServedStale, "removed" => Removed, "live_size" => LiveSize, "stored" => Stored,
    "peak_stored" => PeakStored, "expired_share" => ExpiredShare, "emitted" => Emitted, "wrong" => Wrong,
    "wrong_share" => WrongShare, "window_difference" => WindowDifference, "retractions_dropped" => RetractionsDropped,
    "checkpoint" => Checkpoint, "uploaded" => Uploaded, "checkpoint_time" => CheckpointTime, "failed_restores" => FailedRestores,
    "misses" => Misses, "safe_ttl" => SafeTtl,
    "wrong_keys" => WrongKeys,
    "rows" => Rows,
    "wrong_rows" => WrongRows,
});

enum Measure {
    Count,
    Bytes,
    Share,
    Time,
}

impl Figure {
    fn measure(self) -> Measure {
        match self {
            Self::LiveSize | Self::Stored | Self::PeakStored | Self::Checkpoint | Self::Uploaded => Measure::Bytes,
            Self::ExpiredShare | Self::WrongShare | Self::WindowDifference => Measure::Share,
            Self::CheckpointTime | Self::SafeTtl => Measure::Time,
            _ => Measure::Count,
        }
    }

    pub fn parse(self, text: &str) -> Result<f64, String> {
        match self.measure() {
            Measure::Count => {
                text.trim().parse::<u64>().map(|count| count as f64).map_err(|_| format!("\"{text}\" is not a count"))
            }
            Measure::Bytes => text.parse::<Size>().map(|size| size.0 as f64),
            Measure::Share => text.parse::<Share>().map(|share| share.0),
            Measure::Time => text.parse::<Span>().map(|span| span.ms() as f64),
        }
    }

    pub fn format(self, value: f64) -> String {
        match self.measure() {
            Measure::Count => grouped(value as u64),
            Measure::Bytes => Size(value as u64).to_string(),
            Measure::Share => Share(value).to_string(),
            Measure::Time => Span::millis(value as i64).rough().to_string(),
        }
    }

    /// The figure over these states, as a number and as text, which has `~` before an estimate. `None` if it needs
    /// the twin or a checkpoint, and the run has none.
    pub fn read(self, summary: &Summary, states: &[usize]) -> Option<(f64, String)> {
        let of_states =
            |figure: fn(&StateSummary) -> u64| states.iter().map(|state| figure(&summary.states[*state])).sum::<u64>();
        let operators = || {
            summary.operators.iter().filter(|operator| match summary.sql {
                Some(_) => summary.sinks.iter().any(|sink| sink.table == operator.uid),
                None => states.iter().any(|state| summary.states[*state].operator == operator.uid),
            })
        };
        let of_operators = |figure: fn(&OperatorSummary) -> Option<u64>| operators().map(figure).sum::<Option<u64>>();
        let live = of_states(|state| state.live_entries);
        let expired = of_states(|state| state.expired_entries);
        let checkpoint = summary.checkpoints.last();
        let reads = || states.iter().map(|state| summary.states[*state].reads.as_ref());
        let count = match self {
            Self::Live => live,
            Self::Expired => expired,
            Self::WithoutTtl => {
                of_operators(|operator| operator.wrong).map(|_| of_states(|state| state.twin_entries.unwrap_or(0)))?
            }
            Self::PeakLive => of_states(|state| state.peak_live_entries),
            Self::Ghosts => of_states(|state| state.ghost_entries),
            Self::Revived => of_states(|state| state.entries.revived),
            Self::ServedStale => of_states(|state| state.entries.served_stale),
            Self::Removed => of_states(|state| state.entries.lost()),
            Self::LiveSize => of_states(|state| state.live_bytes),
            Self::Stored => of_states(|state| state.stored_bytes),
            Self::PeakStored => of_states(|state| state.peak_stored_bytes),
            Self::Emitted => of_operators(|operator| Some(operator.emitted))?,
            Self::Wrong | Self::WrongShare if summary.sql.is_some() && states.len() < summary.states.len() => {
                states.iter().map(|state| summary.states[*state].blamed).sum::<Option<u64>>()?
            }
            Self::Rows => summary.sinks.iter().map(|sink| sink.rows).reduce(|a, b| a + b)?,
            Self::WrongRows => summary.sinks.iter().map(|sink| sink.wrong_rows).reduce(|a, b| a + b)?,
            Self::WrongKeys => summary
                .damage
                .iter()
                .filter(|damage| damage.is_output)
                .filter_map(|damage| Some(damage.final_table.as_ref()?.wrong()))
                .reduce(|a, b| a + b)?,
            Self::Wrong | Self::WrongShare => of_operators(|operator| operator.wrong)?,
            Self::RetractionsDropped => {
                of_operators(|operator| operator.counters.get("retractions_dropped").copied().or(Some(0)))?
            }
            Self::Checkpoint => checkpoint?.full_bytes,
            Self::Uploaded => checkpoint?.uploaded_bytes,
            Self::CheckpointTime => checkpoint?.estimated_duration_ms.ms().unsigned_abs(),
            Self::FailedRestores => summary.failed_restores,
            Self::Misses => reads().map(|reads| reads?.misses).sum::<Option<u64>>()?,
            Self::SafeTtl => reads().filter_map(|reads| reads?.safe_ttl_ms).max()?.rough_up().ms().unsigned_abs(),
            Self::ExpiredShare | Self::WindowDifference => 0,
        };
        let value = match self {
            Self::ExpiredShare => Share::of(expired, live + expired).0,
            Self::WrongShare => Share::of(count, of_operators(|operator| operator.at_stake)?.max(count)).0,
            Self::WindowDifference => {
                operators().filter_map(|operator| Some(operator.worst_window()?.1.abs())).reduce(f64::max)?
            }
            _ => count as f64,
        };
        let is_estimate = match self {
            Self::Misses => reads().flatten().any(|reads| reads.misses_estimated),
            Self::SafeTtl => reads().flatten().any(|reads| reads.safe_ttl_estimated),
            _ => self == Self::CheckpointTime,
        };
        Some((value, format!("{}{}", if is_estimate { "~" } else { summary.about() }, self.format(value))))
    }
}
