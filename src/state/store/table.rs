//! Flink's heap table (`CopyOnWriteStateMap`): a chained hash table per key group that grows a few
//! buckets per access. Its shape sets the pace of incremental cleanup, so it is kept to the bucket.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

use super::Row;
use crate::{
    state::key::{Address, Bytes},
    units::{Millis, Span},
};

const FIRST_CAPACITY: usize = 128;
/// The length of the second array while the table is not growing.
const STUB_CAPACITY: usize = 2;
const MOVED_PER_ACCESS: usize = 4;
const NIL: u32 = u32::MAX;

pub(super) type NodeId = u32;

/// Apart from the rows, so that a walk along a chain stays within the processor's cache.
#[derive(Clone, Copy)]
struct Link {
    next: NodeId,
    hash: u32,
    /// No cell of the row is older, so cleanup can pass most rows without reading them.
    oldest: Millis,
}

/// It sums up its chain, so that cleanup can pass most chains without walking them.
#[derive(Clone, Copy)]
struct Bucket {
    head: NodeId,
    len: u32,
    /// No cell of the chain is older.
    oldest: Millis,
}

impl Bucket {
    const EMPTY: Self = Self { head: NIL, len: 0, oldest: Millis::MAX };

    /// Returns the former head.
    #[inline]
    fn push(&mut self, id: NodeId, oldest: Millis) -> NodeId {
        (self.len, self.oldest) = (self.len + 1, self.oldest.min(oldest));
        std::mem::replace(&mut self.head, id)
    }
}

pub(crate) struct Node {
    pub key: Bytes,
    pub row: Row,
    /// How many events have touched it.
    pub heat: u32,
    /// The second since which it has held something live. It wraps, so only differences count.
    born: u32,
}

impl Node {
    fn new(key: Bytes, row: Row, born: Millis) -> Self {
        Self { key, row, heat: 1, born: (born / 1000) as u32 }
    }

    pub(super) fn start_again(&mut self, now: Millis) {
        self.born = (now / 1000) as u32;
    }

    pub fn age(&self, now: Millis) -> Span {
        Span::seconds(((now / 1000) as u32).wrapping_sub(self.born).into())
    }
}

#[derive(Default)]
struct Group {
    main: Vec<Bucket>,
    /// Twice as long as `main` while the table grows, else empty.
    second: Vec<Bucket>,
    /// Buckets of `main` below this have moved to `second`.
    moved: usize,
    len: usize,
}

impl Group {
    #[inline]
    fn bucket(&mut self, hash: u32) -> &mut Bucket {
        let array = if hash as usize & (self.main.len() - 1) < self.moved { &mut self.second } else { &mut self.main };
        let mask = array.len() - 1;
        &mut array[hash as usize & mask]
    }

    #[inline]
    fn head(&self, hash: u32) -> NodeId {
        let array =
            if hash as usize & self.main.len().wrapping_sub(1) < self.moved { &self.second } else { &self.main };
        array.get(hash as usize & array.len().wrapping_sub(1)).map_or(NIL, |bucket| bucket.head)
    }
}

/// Where incremental cleanup has got to. An array is known by its length, as no two are alike.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    group: usize,
    array_len: usize,
    position: usize,
    /// It found no later group. It still goes on in its own, if that fills again before the next step.
    has_ended: bool,
}

pub(super) struct Table {
    groups: Vec<Group>,
    links: Vec<Link>,
    nodes: Vec<Node>,
    free: Vec<NodeId>,
    key_bytes: u64,
}

impl Table {
    pub fn new(groups: u16) -> Self {
        let groups = (0..groups).map(|_| Group::default()).collect();
        Self { groups, links: Vec::new(), nodes: Vec::new(), free: Vec::new(), key_bytes: 0 }
    }

    pub fn len(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    pub fn key_bytes(&self) -> u64 {
        self.key_bytes
    }

    /// Every row, in no particular order.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| !node.key.is_empty())
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    pub fn oldest(&self, id: NodeId) -> Millis {
        self.links[id as usize].oldest
    }

    pub fn set_oldest(&mut self, id: NodeId, stamp: Millis) {
        self.links[id as usize].oldest = stamp;
    }

    pub fn hash(&self, id: NodeId) -> u32 {
        self.links[id as usize].hash
    }

    pub fn next_in_chain(&self, id: NodeId) -> Option<NodeId> {
        Some(self.links[id as usize].next).filter(|next| *next != NIL)
    }

    /// A lookup that changes nothing.
    #[inline]
    pub fn peek(&self, at: &Address) -> Option<NodeId> {
        let mut id = self.groups[usize::from(at.group)].head(at.hash);
        while let Some(link) = self.links.get(id as usize) {
            if link.hash == at.hash && self.node(id).key[..] == at.bytes[..] {
                return Some(id);
            }
            id = link.next;
        }
        None
    }

    /// A lookup as Flink makes it, which moves a growing table on.
    #[inline]
    pub fn find(&mut self, at: &Address) -> Option<NodeId> {
        self.touch(at.group);
        self.peek(at)
    }

    /// Adds a row for an address that [`Self::find`] has just missed.
    pub fn insert(&mut self, at: &Address, row: Row, now: Millis) -> NodeId {
        let group = &mut self.groups[usize::from(at.group)];
        if group.main.is_empty() {
            group.main = vec![Bucket::EMPTY; FIRST_CAPACITY];
        } else if group.second.is_empty() && group.len > group.main.len() / 4 * 3 {
            group.second = vec![Bucket::EMPTY; group.main.len() * 2];
        }
        group.len += 1;
        self.key_bytes += at.bytes.len() as u64;
        let (reused, oldest) = (self.free.pop(), row.oldest_stamp().min(now));
        let id = reused.unwrap_or(self.nodes.len() as NodeId);
        let link = Link { next: group.bucket(at.hash).push(id, oldest), hash: at.hash, oldest };
        let node = Node::new(Bytes::from_slice(&at.bytes), row, now);
        if reused.is_some() {
            (self.links[id as usize], self.nodes[id as usize]) = (link, node);
        } else {
            self.links.push(link);
            self.nodes.push(node);
        }
        id
    }

    pub fn unlink(&mut self, group: u16, id: NodeId) -> Node {
        let Link { next, hash, .. } = self.links[id as usize];
        let group = &mut self.groups[usize::from(group)];
        group.len -= 1;
        let bucket = group.bucket(hash);
        bucket.len -= 1;
        if bucket.len == 0 {
            *bucket = Bucket::EMPTY;
        } else if bucket.head == id {
            bucket.head = next;
        } else {
            let mut before = bucket.head as usize;
            while self.links[before].next != id {
                before = self.links[before].next as usize;
            }
            self.links[before].next = next;
        }
        self.free.push(id);
        let node = std::mem::replace(self.node_mut(id), Node::new(Bytes::new(), Row::EMPTY_LIST, 0));
        self.key_bytes -= node.key.len() as u64;
        node
    }

    /// What every access to a group does first: while it grows, move some buckets over.
    #[inline]
    pub fn touch(&mut self, group: u16) {
        if !self.groups[usize::from(group)].second.is_empty() {
            self.grow(group);
        }
    }

    fn grow(&mut self, group: u16) {
        let group = &mut self.groups[usize::from(group)];
        let mut moved = 0;
        while !group.second.is_empty() && moved < MOVED_PER_ACCESS {
            let mut id = std::mem::replace(&mut group.main[group.moved], Bucket::EMPTY).head;
            while let Some(link) = self.links.get_mut(id as usize) {
                let mask = group.second.len() - 1;
                let head = group.second[link.hash as usize & mask].push(id, link.oldest);
                id = std::mem::replace(&mut link.next, head);
                moved += 1;
            }
            group.moved += 1;
            if group.moved == group.main.len() {
                group.main = std::mem::take(&mut group.second);
                group.moved = 0;
            }
        }
    }

    /// A cursor at the lowest key group that holds anything.
    pub fn cursor(&self) -> Cursor {
        self.enter_group(0)
    }

    fn enter_group(&self, from: usize) -> Cursor {
        let found = self.groups.iter().enumerate().skip(from).find(|(_, group)| group.len > 0);
        let (group, array_len) = found.map_or((self.groups.len(), 0), |(index, group)| (index, group.main.len()));
        Cursor { group, array_len, position: 0, has_ended: false }
    }

    /// Moves past a finished group. False once the cursor is exhausted.
    #[inline]
    pub fn has_next(&self, cursor: &mut Cursor) -> bool {
        let Some(group) = self.groups.get(cursor.group) else { return false };
        if group.len == 0 || (cursor.position == cursor.array_len && cursor.array_len != group.main.len()) {
            let next = self.enter_group(if cursor.has_ended { self.groups.len() } else { cursor.group + 1 });
            if next.group == self.groups.len() {
                cursor.has_ended = true;
                return false;
            }
            *cursor = next;
        }
        true
    }

    /// Does what probes would do, for as long as they would meet nothing stamped by `cutoff` and stay
    /// within the array. True if that ends the step.
    #[inline]
    pub fn skim(&self, cursor: &mut Cursor, limit: usize, cutoff: Millis, checked: &mut usize) -> bool {
        let group = &self.groups[cursor.group];
        let array = if cursor.array_len == group.main.len() { &group.main } else { &group.second };
        let Some(buckets) =
            array.get(cursor.position..cursor.array_len - 1).filter(|_| array.len() == cursor.array_len)
        else {
            return false;
        };
        let mut empty = 0;
        for (offset, bucket) in buckets.iter().enumerate() {
            if bucket.oldest <= cutoff {
                cursor.position += offset;
                return false;
            }
            *checked += bucket.len as usize;
            empty = select_unpredictable(bucket.len == 0, empty + 1, 0);
            if empty.max(*checked) >= limit {
                cursor.position += offset + 1;
                return true;
            }
        }
        cursor.position += buckets.len() - empty;
        false
    }

    /// Raises the bound on a chain's timestamps, which overwrites and removals leave too low.
    pub fn sum_up_chain(&mut self, group: u16, hash: u32, now: Millis) {
        let bucket = self.groups[usize::from(group)].bucket(hash);
        let chain =
            std::iter::successors(self.links.get(bucket.head as usize), |link| self.links.get(link.next as usize));
        bucket.oldest = chain.map(|link| link.oldest.min(now)).min().unwrap_or(Millis::MAX);
    }

    /// Draws into the processor's cache what lookups of these groups and hashes will read. Each loop's
    /// loads are independent of each other, so they wait for memory together.
    pub fn warm(&self, places: &[(u16, u32)]) {
        let Some(last) = self.links.len().checked_sub(1) else { return };
        let mut ids = [NIL; super::WARMED_TOGETHER];
        ids.iter_mut().zip(places).for_each(|(id, (group, hash))| *id = self.groups[usize::from(*group)].head(*hash));
        for (id, (_, hash)) in ids.iter().zip(places) {
            let link = self.links[last.min(*id as usize)];
            self.prefetch(last.min(select_unpredictable(link.hash == *hash || *id == NIL, *id, link.next) as usize));
        }
    }

    /// The same for the chains that cleanup is about to find due.
    pub fn warm_ahead(&self, cursor: &Cursor, buckets: usize, cutoff: Millis) {
        let ahead =
            self.groups.get(cursor.group).and_then(|group| group.main.get(cursor.position..)).unwrap_or_default();
        let (mut due, mut found) = ([0; 256], 0u8);
        for bucket in ahead.iter().take(buckets) {
            due[usize::from(found)] = bucket.head;
            found = found.wrapping_add(u8::from(bucket.oldest <= cutoff));
        }
        for id in &due[..found.into()] {
            self.prefetch(*id as usize);
        }
    }

    #[inline]
    fn prefetch(&self, id: usize) {
        prefetch_index(&self.links, id);
        if let Some(node) = self.nodes.get(id) {
            prefetch_index(std::slice::from_ref(&node.key), 0);
            prefetch_index(std::slice::from_ref(&node.row), 0);
            prefetch_index(std::slice::from_ref(&node.heat), 0);
        }
    }

    /// Looks through at most `limit` buckets of each array for a chain: its group and its head.
    pub fn probe(&self, cursor: &mut Cursor, limit: usize) -> Option<(u16, NodeId)> {
        let group = &self.groups[cursor.group];
        loop {
            let on_main = cursor.array_len == group.main.len();
            let array = if on_main { &group.main } else { &group.second };
            let end = cursor.array_len.min(cursor.position.saturating_add(limit));
            // The stub, and an array that the table has outgrown, hold nothing.
            let buckets = if array.len() == cursor.array_len { &array[cursor.position..end] } else { &[] };
            if let Some(offset) = buckets.iter().position(|bucket| bucket.len > 0) {
                cursor.position += offset + 1;
                return Some((cursor.group as u16, buckets[offset].head));
            }
            cursor.position = end;
            if !on_main || end < cursor.array_len {
                return None;
            }
            (cursor.array_len, cursor.position) = (group.second.len().max(STUB_CAPACITY), 0);
        }
    }
}
