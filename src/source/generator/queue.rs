//! A generator's events that are due later, the soonest first.
//!
//! Millions may wait, and one heap of them would take a trip to memory for each of its levels. So
//! only the next few are in a heap. The rest are in piles, each twice as far off as the one before,
//! and a pile is split when its turn comes: a radix heap.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::units::Millis;

/// A pile of no more than this goes into the heap whole.
const SMALL_PILE: usize = 16;

/// Its fields follow from its id, so a duplicate is an exact copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pending {
    pub arrival: Millis,
    pub id: u64,
    pub time: Millis,
    pub key: u64,
    /// A key that comes back, and so an event that is yet to happen.
    pub is_return: bool,
}

pub(super) struct Queue {
    /// Sooner than all of the others. Most events are due at once, and so need not sink into the heap and rise again.
    front: Option<Pending>,
    /// The others that arrive by `horizon`. It is empty only if the piles are.
    near: BinaryHeap<Reverse<Pending>>,
    horizon: Millis,
    /// By the highest bit in which an arrival differs from `horizon`.
    piles: Vec<Vec<Pending>>,
}

impl Default for Queue {
    fn default() -> Self {
        Self { front: None, near: BinaryHeap::new(), horizon: 0, piles: vec![Vec::new(); Millis::BITS as usize] }
    }
}

impl Queue {
    pub fn peek(&self) -> Option<&Pending> {
        self.front.as_ref().or(self.near.peek().map(|Reverse(pending)| pending))
    }

    pub fn push(&mut self, pending: Pending) {
        let is_soonest = self.peek().is_none_or(|soonest| pending < *soonest);
        let Some(later) = (if is_soonest { self.front.replace(pending) } else { Some(pending) }) else { return };
        if self.near.is_empty() {
            self.horizon = later.arrival;
        }
        self.place(later);
    }

    pub fn pop(&mut self) -> Option<Pending> {
        self.front.take().or_else(|| {
            let Reverse(soonest) = self.near.pop()?;
            if self.near.is_empty() {
                self.split_next_pile();
            }
            Some(soonest)
        })
    }

    #[inline]
    fn place(&mut self, pending: Pending) {
        if pending.arrival <= self.horizon {
            self.near.push(Reverse(pending));
        } else {
            self.piles[(pending.arrival ^ self.horizon).cast_unsigned().ilog2() as usize].push(pending);
        }
    }

    /// The horizon moves only within that pile's span, so the later piles stay as they are.
    fn split_next_pile(&mut self) {
        let Some(pile) = self.piles.iter_mut().find(|pile| !pile.is_empty()).map(std::mem::take) else { return };
        let arrivals = pile.iter().map(|pending| pending.arrival);
        self.horizon = if pile.len() <= SMALL_PILE { arrivals.max() } else { arrivals.min() }.unwrap_or(self.horizon);
        pile.into_iter().for_each(|pending| self.place(pending));
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn events_leave_in_the_order_of_a_plain_heap() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for start in [-40_000, 1_767_225_600_000, Millis::MAX - 40_000] {
            let (mut queue, mut plain) = (Queue::default(), BinaryHeap::new());
            for id in 0..30_000 {
                if random.random_bool(if id % 10_000 < 4_000 { 0.8 } else { 0.2 }) {
                    let reach = 1 << random.random_range(0..30);
                    let arrival = (start + id as i64).saturating_add(random.random_range(-2..reach));
                    let pending = Pending { arrival, id, time: 0, key: 0, is_return: false };
                    queue.push(pending);
                    plain.push(Reverse(pending));
                } else {
                    assert_eq!(queue.pop().map(Reverse), plain.pop());
                }
                assert_eq!(queue.peek().copied().map(Reverse).as_ref(), plain.peek());
            }
        }
    }
}
