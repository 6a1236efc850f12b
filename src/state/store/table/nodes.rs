//! A table's rows, by number.

use prefetch_index::prefetch_index;

use super::NodeId;
use crate::{
    state::{blob::Blob, store::Row},
    units::{Millis, Span},
};

const PAGE_LEN: usize = if cfg!(test) { 1 << 6 } else { 1 << 14 };

/// It is one cache line.
#[repr(align(64))]
pub(crate) struct Node {
    pub key: Blob<22>,
    pub row: Row,
    /// How many events have touched it.
    pub heat: u32,
    /// The second since which it has held something live. It wraps, so only differences count.
    born: u32,
}

const _: () = assert!(size_of::<Node>() == 64);

impl Node {
    pub(super) const VACANT: Self = Self { key: Blob::EMPTY, row: Row::EMPTY_LIST, heat: 0, born: 0 };

    #[inline]
    pub(super) fn new(key: &[u8], row: Row, born: Millis) -> Self {
        Self { key: key.into(), row, heat: 1, born: (born / 1000) as u32 }
    }

    pub(in crate::state::store) fn start_again(&mut self, now: Millis) {
        self.born = (now / 1000) as u32;
    }

    pub fn age(&self, now: Millis) -> Span {
        Span::seconds(((now / 1000) as u32).wrapping_sub(self.born).into())
    }
}

/// They are kept in pages, so that growing neither copies them nor holds them twice.
#[derive(Default)]
pub(super) struct Nodes(Vec<Vec<Node>>);

impl Nodes {
    pub fn iter(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().flatten()
    }

    #[inline]
    pub fn push(&mut self, node: Node) {
        match self.0.last_mut() {
            Some(page) if page.len() < PAGE_LEN => {
                page.push(node);
                prefetch_index(&*page, page.len() + 2);
            }
            Some(_) => self.0.push_mut(Vec::with_capacity(PAGE_LEN)).push(node),
            None => self.0.push(vec![node]),
        }
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> &Node {
        &self.0[id as usize / PAGE_LEN][id as usize % PAGE_LEN]
    }

    #[inline]
    pub fn get_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.0[id as usize / PAGE_LEN][id as usize % PAGE_LEN]
    }
}
