//! A page of a state's keys, for the Keys view. It takes a scan, so it is made only on request.

use std::cmp::Reverse;

use super::StoredState;
use crate::{
    model::{KEYS_PER_PAGE, KeyOrder, KeyRow, KeysPage, KeysQuery},
    state::{
        Scope,
        store::{Node, Store},
    },
    units::{Millis, Span},
};

const MOST_CELLS_SHOWN: usize = 8;
const MOST_CHARACTERS: usize = 200;

impl Store {
    /// When a key's next entry expires, or else when its last one did.
    fn deadline(&self, node: &Node) -> Option<Millis> {
        let stamps = || node.row.cells().filter(|(_, cell)| !cell.is_ghost()).map(|(_, cell)| cell.stamp);
        let stamp = stamps().filter(|stamp| !self.accounting.is_expired(*stamp)).min().or_else(|| stamps().max())?;
        Some(stamp.saturating_add(self.ttl()?.ttl.ms()))
    }
}

impl StoredState<'_> {
    pub fn key_text(&self, node: &Node) -> String {
        let (layout, state) = (self.backends[0].layout(), &self.backends[0].stores()[self.index]);
        layout
            .split_key(&node.key)
            .filter(|_| state.spec.scope == Scope::Keyed)
            .map_or_else(|| "(whole subtask)".into(), |(key, _)| layout.display(&key))
    }

    pub fn keys_page(&self, query: &KeysQuery) -> KeysPage {
        let filter = query.filter.trim().to_lowercase();
        let nodes = self.stores().flat_map(|store| store.nodes().map(move |node| (store, node)));
        let passing = nodes.filter(|(_, node)| {
            !node.row.is_empty() && (filter.is_empty() || self.key_text(node).to_lowercase().contains(&filter))
        });
        let rank = |store: &Store, node: &Node| match query.order {
            _ if !filter.is_empty() && self.key_text(node).to_lowercase() == filter => i64::MAX,
            KeyOrder::Size => store.size_of(node).bytes as i64,
            KeyOrder::Heat => node.accesses.into(),
            KeyOrder::Expiry => store.deadline(node).unwrap_or(node.row.oldest_stamp()).saturating_neg(),
        };
        let mut ranked: Vec<_> = passing.map(|(store, node)| (Reverse(rank(store, node)), store, node)).collect();
        let (total, end) = (ranked.len(), query.offset.saturating_add(KEYS_PER_PAGE));
        let order = |a: &(_, &Store, &Node), b: &(_, &Store, &Node)| {
            Ord::cmp(&a.0, &b.0).then_with(|| a.2.key[1..].cmp(&b.2.key[1..]))
        };
        if end < total {
            ranked.select_nth_unstable_by(end, order);
            ranked.truncate(end);
        }
        ranked.sort_unstable_by(order);
        let row = |(_, store, node): (_, &Store, &Node)| {
            let values: Vec<String> = node
                .row
                .cells()
                .take(MOST_CELLS_SHOWN)
                .map(|(map_key, cell)| store.spec.display(map_key, &cell.payload))
                .collect();
            KeyRow {
                key: self.key_text(node).chars().take(MOST_CHARACTERS).collect(),
                value: values.join(", ").chars().take(MOST_CHARACTERS).collect(),
                stored: store.size_of(node),
                expired_entries: node.row.cells().filter(|(_, cell)| store.accounting.is_expired(cell.stamp)).count()
                    as u64,
                heat: node.accesses,
                age: Span::between(
                    node.row
                        .cells()
                        .filter(|(_, cell)| !cell.is_ghost())
                        .map(|(_, cell)| cell.stamp)
                        .max()
                        .unwrap_or(store.now()),
                    store.now(),
                ),
                left_ms: store.deadline(node).map(|deadline| deadline.saturating_sub(store.now())),
            }
        };
        KeysPage { query: query.clone(), total, rows: ranked.into_iter().skip(query.offset).map(row).collect() }
    }
}
