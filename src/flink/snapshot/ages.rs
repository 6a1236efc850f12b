//! Entries by timestamp, in bounded memory: exact until there are too many timestamps, then in ever wider bins.

use foldhash::HashMap;

use crate::{state::store::Amount, units::Millis};

pub(crate) struct Ages {
    bins: HashMap<Millis, Amount>,
    most_bins: usize,
    /// A bin is two to this power milliseconds wide.
    shift: u32,
    pub range: Option<[Millis; 2]>,
}

impl Ages {
    pub(super) fn new(most_bins: usize) -> Self {
        Self { bins: HashMap::default(), most_bins, shift: 0, range: None }
    }

    #[inline]
    pub(super) fn add(&mut self, stamp: Millis, amount: Amount) {
        self.range = Some(self.range.map_or([stamp; 2], |[oldest, newest]| [oldest.min(stamp), newest.max(stamp)]));
        *self.bins.entry(stamp >> self.shift).or_default() += amount;
        while self.bins.len() > self.most_bins {
            self.shift += 1;
            std::mem::take(&mut self.bins)
                .into_iter()
                .for_each(|(bin, amount)| *self.bins.entry(bin >> 1).or_default() += amount);
        }
    }

    pub fn is_exact(&self) -> bool {
        self.shift == 0
    }

    /// For each of some ascending times, all that is stamped up to and at it. A wide bin counts at its middle.
    pub fn up_to_each(&self, times: &[Millis]) -> Vec<Amount> {
        let (mut totals, [oldest, newest]) = (vec![Amount::default(); times.len()], self.range.unwrap_or_default());
        for (bin, amount) in &self.bins {
            let middle = ((bin << self.shift) | ((1u64 << self.shift) >> 1) as i64).clamp(oldest, newest);
            totals
                .get_mut(times.partition_point(|time| *time < middle))
                .into_iter()
                .for_each(|total| *total += *amount);
        }
        (1..totals.len()).for_each(|index| totals[index] = totals[index] + totals[index - 1]);
        totals
    }

    pub fn up_to(&self, time: Millis) -> Amount {
        self.up_to_each(&[time])[0]
    }
}
