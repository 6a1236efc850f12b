//! How many wrong results are allowed.

use serde::{Deserialize, Serialize};

use crate::units::{Share, grouped};

/// How many wrong results are tolerated.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Budget {
    /// A share of the events for which the twin found state.
    Share(Share),
    Count(u64),
}

impl Budget {
    pub fn times(self, factor: f64) -> Self {
        match self {
            Self::Share(share) => Self::Share(Share(share.0 * factor)),
            Self::Count(count) => Self::Count((count as f64 * factor) as u64),
        }
    }

    /// How many of so many may be wrong.
    pub fn most_of(self, at_stake: u64) -> f64 {
        match self {
            Self::Share(share) => share.0 * at_stake as f64,
            Self::Count(count) => count as f64,
        }
    }

    pub fn allows(self, wrong: u64, at_stake: u64) -> bool {
        match self {
            Self::Share(share) => wrong as f64 <= share.0 * at_stake.max(wrong) as f64,
            Self::Count(count) => wrong <= count,
        }
    }
}

impl std::str::FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let budget = text.trim().parse().map(Self::Count).or_else(|_| text.parse().map(Self::Share));
        budget.map_err(|_| format!("\"{text}\" is neither a share, such as 1%, nor a count, such as 100"))
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Share(share) => write!(f, "{}%", (share.0 * 1e8).round() / 1e6),
            Self::Count(count) => f.write_str(&grouped(*count)),
        }
    }
}

/// Whether a figure is only what a sample that found none can rule out.
pub(crate) fn is_upper_bound(figure: u64, range: Option<[u64; 2]>) -> bool {
    range == Some([0, figure])
}
