//! Flink's heap table (`CopyOnWriteStateMap`): a chained hash table per key group that grows a few
//! buckets per access. Its shape sets the pace of incremental cleanup, so it is kept to the bucket.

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
    main: Vec<NodeId>,
    /// Twice as long as `main` while the table grows, else empty.
    second: Vec<NodeId>,
    /// Buckets of `main` below this have moved to `second`.
    moved: usize,
    len: usize,
}

impl Group {
    fn bucket(&mut self, hash: u32) -> &mut NodeId {
        let array = if hash as usize & (self.main.len() - 1) < self.moved { &mut self.second } else { &mut self.main };
        let mask = array.len() - 1;
        &mut array[hash as usize & mask]
    }

    fn head(&self, hash: u32) -> NodeId {
        let array =
            if hash as usize & self.main.len().wrapping_sub(1) < self.moved { &self.second } else { &self.main };
        array.get(hash as usize & array.len().wrapping_sub(1)).copied().unwrap_or(NIL)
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

    pub fn next_in_chain(&self, id: NodeId) -> Option<NodeId> {
        Some(self.links[id as usize].next).filter(|next| *next != NIL)
    }

    /// A lookup that changes nothing.
    pub fn peek(&self, at: &Address) -> Option<NodeId> {
        let mut id = self.groups[usize::from(at.group)].head(at.hash);
        while let Some(link) = self.links.get(id as usize) {
            if link.hash == at.hash && self.node(id).key == at.bytes {
                return Some(id);
            }
            id = link.next;
        }
        None
    }

    /// A lookup as Flink makes it, which moves a growing table on.
    pub fn find(&mut self, at: &Address) -> Option<NodeId> {
        self.touch(at.group);
        self.peek(at)
    }

    /// Adds a row for an address that [`Self::find`] has just missed.
    pub fn insert(&mut self, at: &Address, row: Row, now: Millis) -> NodeId {
        let group = &mut self.groups[usize::from(at.group)];
        if group.main.is_empty() {
            group.main = vec![NIL; FIRST_CAPACITY];
        } else if group.second.is_empty() && group.len > group.main.len() / 4 * 3 {
            group.second = vec![NIL; group.main.len() * 2];
        }
        group.len += 1;
        self.key_bytes += at.bytes.len() as u64;
        let bucket = group.bucket(at.hash);
        let link = Link { next: *bucket, hash: at.hash, oldest: row.oldest_stamp() };
        let node = Node::new(at.bytes.clone(), row, now);
        if let Some(id) = self.free.pop() {
            (self.links[id as usize], self.nodes[id as usize]) = (link, node);
            *bucket = id;
        } else {
            *bucket = self.nodes.len() as NodeId;
            self.links.push(link);
            self.nodes.push(node);
        }
        *bucket
    }

    pub fn unlink(&mut self, group: u16, id: NodeId) -> Node {
        let Link { next, hash, .. } = self.links[id as usize];
        let group = &mut self.groups[usize::from(group)];
        group.len -= 1;
        let bucket = group.bucket(hash);
        if *bucket == id {
            *bucket = next;
        } else {
            let mut before = *bucket as usize;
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
        let group = &mut self.groups[usize::from(group)];
        let mut moved = 0;
        while !group.second.is_empty() && moved < MOVED_PER_ACCESS {
            let mut id = std::mem::replace(&mut group.main[group.moved], NIL);
            while let Some(link) = self.links.get_mut(id as usize) {
                let mask = group.second.len() - 1;
                let head = std::mem::replace(&mut group.second[link.hash as usize & mask], id);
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

    /// Looks through at most `limit` buckets of each array for a chain: its group and its head.
    pub fn probe(&self, cursor: &mut Cursor, limit: usize) -> Option<(u16, NodeId)> {
        let group = &self.groups[cursor.group];
        loop {
            let on_main = cursor.array_len == group.main.len();
            let array = if on_main { &group.main } else { &group.second };
            let end = cursor.array_len.min(cursor.position.saturating_add(limit));
            // The stub, and an array that the table has outgrown, hold nothing.
            let buckets = if array.len() == cursor.array_len { &array[cursor.position..end] } else { &[] };
            if let Some(offset) = buckets.iter().position(|head| *head != NIL) {
                cursor.position += offset + 1;
                return Some((cursor.group as u16, buckets[offset]));
            }
            cursor.position = end;
            if !on_main || end < cursor.array_len {
                return None;
            }
            (cursor.array_len, cursor.position) = (group.second.len().max(STUB_CAPACITY), 0);
        }
    }
}
