//! A cell as Flink lays it out in RocksDB.
//!
//! ```text
//! value, reducing, aggregating   timestamp payload
//! map entry                      0x00 timestamp payload       a ghost is 0x01 alone
//! list                           timestamp payload 0x2C timestamp payload ...
//! ```
//!
//! The timestamp is 8 bytes, big-endian, and is left out when the state has no TTL.

use super::Cell;
use crate::{
    state::{Encoding, Kind, StateSpec},
    units::Millis,
};

pub(crate) const STAMP_LEN: usize = 8;
const LIST_SEPARATOR: u8 = b',';
const NULL_FLAG: u8 = 1;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Format {
    pub kind: Kind,
    pub stamped: bool,
    values: Encoding,
    value_bytes: usize,
}

/// A cell within a RocksDB value.
pub(crate) struct StoredCell<'a> {
    pub offset: usize,
    pub len: usize,
    /// `None` without a TTL, and for a ghost.
    pub stamp: Option<Millis>,
    pub payload: &'a [u8],
}

impl StoredCell<'_> {
    pub fn is(&self, cell: &Cell) -> bool {
        self.stamp.is_none_or(|stamp| stamp == cell.stamp) && self.payload == cell.payload.as_slice()
    }
}

impl Format {
    pub fn new(spec: &StateSpec, stamped: bool) -> Self {
        Self { kind: spec.kind, stamped, values: spec.values, value_bytes: spec.value_bytes }
    }

    fn header_len(self) -> usize {
        usize::from(self.kind == Kind::Map) + if self.stamped { STAMP_LEN } else { 0 }
    }

    pub fn len_of(self, cell: &Cell) -> usize {
        if cell.is_ghost() { 1 } else { self.header_len() + cell.payload.len().max(self.value_bytes) }
    }

    /// Writes cells as one value. `salt` makes their padding differ from other keys'.
    pub fn write(self, cells: &[Cell], salt: impl Fn() -> u64, out: &mut Vec<u8>) {
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                out.push(LIST_SEPARATOR);
            }
            if cell.is_ghost() {
                out.push(NULL_FLAG);
                continue;
            }
            if self.kind == Kind::Map {
                out.push(0);
            }
            if self.stamped {
                out.extend_from_slice(&cell.stamp.to_be_bytes());
            }
            out.extend_from_slice(&cell.payload);
            if let padding @ 1.. = self.value_bytes.saturating_sub(cell.payload.len()) {
                let seed = salt() ^ (cell.stamp as u64).rotate_left(32) ^ index as u64;
                noise(seed, padding, |bytes| out.extend_from_slice(bytes));
            }
        }
    }

    /// The cells of a value. A payload may hold the separator, so a list is split by decoding.
    pub fn cells(self, value: &[u8]) -> impl Iterator<Item = StoredCell<'_>> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let rest = value.get(offset..).filter(|rest| !rest.is_empty())?;
            let cell = if self.kind == Kind::Map && rest[0] == NULL_FLAG {
                StoredCell { offset, len: 1, stamp: None, payload: &[] }
            } else {
                let (header, body) = rest.split_at_checked(self.header_len())?;
                let is_whole = self.kind != Kind::List && self.value_bytes == 0;
                let payload = if is_whole { body } else { &body[..self.values.len_at(body)?] };
                let stamp = header.last_chunk().map(|stamp| Millis::from_be_bytes(*stamp));
                StoredCell { offset, len: header.len() + payload.len().max(self.value_bytes), stamp, payload }
            };
            offset += cell.len + 1;
            Some(cell)
        })
    }
}

/// Bytes that do not compress, so that a stated entry size is also its size on disk.
pub(crate) fn noise(mut state: u64, len: usize, mut write: impl FnMut(&[u8])) {
    for start in (0..len).step_by(8) {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ (state >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        write(&(mixed ^ (mixed >> 29)).to_le_bytes()[..(len - start).min(8)]);
    }
}
