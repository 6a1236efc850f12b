//! Each key's last total, in the job and in the twin: the tables that their results build.

use foldhash::HashMap;

use crate::{
    model::{Change, Event, FinalTable, Value},
    state::Key,
};

#[derive(Default)]
pub(crate) struct LastResults(HashMap<Key, [Option<Value>; 2]>);

impl LastResults {
    /// Takes one call's results: the twin's, and the job's.
    #[inline]
    pub(super) fn note(&mut self, key: &Key, results: [&[Event]; 2]) {
        let row = match self.0.get_mut(key) {
            Some(row) => row,
            None => self.0.entry(key.clone()).or_default(),
        };
        for (total, last) in row.iter_mut().zip(results.map(<[Event]>::last)) {
            if let Some(last) = last {
                *total = last.fields.last().filter(|_| last.change() != Change::Delete).cloned();
            }
        }
    }

    /// `column` is the name of the total.
    pub fn compare(&self, column: &str, key_text: impl Fn(&Key) -> String) -> FinalTable {
        let twin_rows = self.0.values().filter(|[twin, _]| twin.is_some()).count() as u64;
        let mut table = FinalTable { twin_rows, ..FinalTable::default() };
        let mut differing: Vec<_> = self.0.iter().filter(|(_, [twin, own])| twin != own).collect();
        // A sum of fractions depends on its order.
        differing.sort_unstable_by_key(|(key, _)| key.bytes());
        for (key, totals) in differing {
            let [twin, own] = totals.each_ref().map(|total| total.as_ref().map(|total| vec![(column, total)]));
            table.add(key_text(key), twin, own, 1);
        }
        table
    }

    /// With room for its table to double.
    pub(super) fn memory(&self) -> usize {
        2 * self.0.len() * size_of::<(Key, [Option<Value>; 2])>()
    }
}
