//! Decoding one record of a block into the calls that replay it.
//!
//! A hash stands for each key, map key and namespace, and is seldom as long. The difference goes into the size of the
//! value, so that an entry takes the bytes that it takes in Flink.

use compact_str::CompactString;

use super::keys::push_name;
use crate::{
    limits,
    model::{HASH_BYTES, Method, TappedCall},
    state::Kind,
    units::Millis,
};

/// A stored namespace is its hash after two bytes that give its length.
const NAMESPACE_BYTES: i64 = HASH_BYTES as i64 + 2;
const STATE_BITS: u32 = 5;
/// In the byte that starts a call, this index means that a number follows.
const LONG_INDEX: u8 = 7;

/// One of an attempt's states.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The index that the attempt's records know it by.
    pub logged: u64,
    /// Its index among the operator's states. `None` for one that the run does not have.
    pub index: Option<u8>,
    pub kind: Kind,
    pub is_namespaced: bool,
}

/// One record, with its calls ready to be made.
#[derive(Default)]
pub(super) struct Decoded {
    pub key: CompactString,
    pub calls: Vec<TappedCall>,
    pub is_timer: bool,
    /// Whether it had calls on a state that the run does not have.
    pub has_unknown_state: bool,
    /// The most by which an entry is larger here than in Flink, as its value was too small to take the difference.
    pub excess_bytes: u64,
}

/// The records of one block. `None` from any of its methods means that the block is malformed.
#[derive(Default)]
pub(crate) struct Records {
    bytes: Vec<u8>,
    at: usize,
    time: Millis,
}

/// What the calls of one record share.
struct Scope {
    /// How much longer Flink's key is than ours, and the same for the current namespace.
    key_extra: i64,
    namespace_extra: Option<i64>,
    bytes_written: u64,
}

impl Records {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, at: 0, time: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.at >= self.bytes.len()
    }

    pub fn take(&mut self, len: usize) -> Option<&[u8]> {
        let bytes = self.bytes.get(self.at..)?.get(..len)?;
        self.at += len;
        Some(bytes)
    }

    fn byte(&mut self) -> Option<u8> {
        self.take(1).map(|bytes| bytes[0])
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn size(&mut self) -> Option<i64> {
        i32::try_from(self.number()?).ok().map(i64::from)
    }

    fn hash(&mut self) -> Option<u64> {
        Some(self.take(HASH_BYTES)?.iter().rfold(0, |hash, byte| hash << 8 | u64::from(*byte)))
    }

    /// A map key's or a namespace's hash and size.
    fn entry(&mut self) -> Option<(u64, i64)> {
        Some((self.hash()?, self.size()?))
    }

    /// Starts the next record, and returns its time.
    pub fn next_time(&mut self) -> Option<Millis> {
        let zigzag = self.number()?;
        self.time = self.time.wrapping_add((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
        Some(self.time)
    }

    /// Reads the rest of the record. `has_text` is whether it holds its key's text, and `is_plain` whether to use that.
    pub(super) fn decode(
        &mut self,
        slots: &[Slot],
        has_text: bool,
        is_plain: bool,
        record: &mut Decoded,
    ) -> Option<()> {
        let (hash, size) = (self.hash()?, self.size()?);
        record.key.clear();
        record.calls.clear();
        (record.is_timer, record.has_unknown_state) = (size % 2 == 1, false);
        let len = if has_text { self.size()? as usize } else { 0 };
        let text = self.take(len)?;
        if is_plain && len as u64 <= limits::KEY.0 {
            record.key.push_str(&String::from_utf8_lossy(text));
        } else {
            push_name(hash, &mut record.key);
        }
        record.calls.extend(record.is_timer.then(|| TappedCall::new(Method::Timer, 0, 0)));
        let key_extra = size / 2 - (record.key.len() as i64 + 1);
        let mut scope = Scope { key_extra, namespace_extra: None, bytes_written: 0 };
        loop {
            let first = self.byte()?;
            let (index, code) = (first >> STATE_BITS, first % (1 << STATE_BITS));
            if code == 0 {
                return (scope.bytes_written <= limits::SNAPSHOT_RECORD.0).then_some(());
            }
            if code == 16 {
                let (entry, size) = self.entry()?;
                scope.namespace_extra = Some(size - NAMESPACE_BYTES);
                record.calls.push(TappedCall { entry, ..TappedCall::new(Method::Namespace, 0, 0) });
                continue;
            }
            let index = if index == LONG_INDEX { self.number()? } else { index.into() };
            let (slot, before) = (*slots.iter().find(|slot| slot.logged == index)?, record.calls.len());
            self.decode_call(code, slot, &mut scope, record)?;
            if slot.index.is_none() {
                record.calls.truncate(before);
                record.has_unknown_state = true;
            }
        }
    }

    /// The codes are those of docs/call-log.md.
    fn decode_call(&mut self, code: u8, slot: Slot, scope: &mut Scope, record: &mut Decoded) -> Option<()> {
        use Kind::{Aggregating, List, Map, Reducing, Value};
        let Decoded { calls, excess_bytes, .. } = record;
        let row_extra = scope.key_extra + if slot.is_namespaced { scope.namespace_extra? } else { 0 };
        let call = |method, number| TappedCall::new(method, slot.index.unwrap_or(0), number);
        let mut stored = |size: i64| {
            *excess_bytes = (*excess_bytes).max((1 - size).max(0).unsigned_abs());
            scope.bytes_written += size.unsigned_abs();
            size.max(1).unsigned_abs()
        };
        match (code, slot.kind) {
            (1 | 2, Value | Reducing | Aggregating) => calls.push(call(Method::Get, (code == 2).into())),
            (3, Value | Reducing | Aggregating) => calls.push(call(Method::Update, stored(self.size()? + row_extra))),
            (4, _) => calls.push(call(Method::Clear, 0)),
            (5, Reducing | Aggregating) => calls.push(call(Method::Add, stored(self.size()? + row_extra))),
            (6, List) => calls.push(call(Method::GetList, self.number()?)),
            (7 | 8, List) => {
                for _ in 0..self.number()? {
                    let size = self.size()?;
                    let otherwise = stored(size + row_extra);
                    calls.push(TappedCall { otherwise, ..call(Method::Element, size.max(1).unsigned_abs()) });
                }
                calls.push(call(if code == 7 { Method::AddElements } else { Method::UpdateElements }, 0));
            }
            (9 | 10, Map) => {
                calls.push(TappedCall { entry: self.entry()?.0, ..call(Method::GetEntry, (code == 10).into()) });
            }
            (11, Map) => {
                let ((entry, key_size), size) = (self.entry()?, self.size()?);
                let size = stored(size + row_extra + key_size - HASH_BYTES as i64);
                calls.push(TappedCall { entry, ..call(Method::Put, size) });
            }
            (12, Map) => calls.push(TappedCall { entry: self.entry()?.0, ..call(Method::Remove, 0) }),
            (13 | 14, Map) => calls.push(call(Method::IsEmpty, (code == 14).into())),
            (15, Map) => match self.number()? {
                taken if taken % 2 == 1 => calls.push(call(Method::Iterate, taken / 2)),
                // Hashes are in another order than the job's keys, so the entries that it reached are read one by one.
                taken => {
                    for _ in 0..taken / 2 {
                        calls.push(TappedCall { entry: self.entry()?.0, ..call(Method::GetEntry, 1) });
                    }
                }
            },
            (17, List | Reducing | Aggregating) if slot.is_namespaced => {
                let start = calls.len();
                for _ in 0..self.number()? {
                    calls.push(TappedCall { entry: self.entry()?.0, ..call(Method::Merge, 0) });
                }
                // For a list, this is the bytes by which each source's first element was made larger.
                let size = self.size()? + row_extra;
                let size = if slot.kind == List { size.max(0).unsigned_abs() } else { stored(size) };
                calls[start..].iter_mut().for_each(|merge| merge.number = size);
            }
            _ => return None,
        }
        Some(())
    }
}
