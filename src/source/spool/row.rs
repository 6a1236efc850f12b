//! One row's bytes in a spool.
//!
//! ```text
//! length and kind of change   u32
//! arrival, event time, line   each a varint of its difference from the row before
//! fields                      a length and its text, or 0xff and MessagePack
//! ```

use super::failed;
use crate::{
    Result,
    model::{Change, Fields, Value},
    source::Record,
    units::Millis,
};

pub(super) const LENGTH_BYTES: usize = 4;
/// A smaller tag is the length of a text.
const PACKED: u8 = 0xff;

/// All of a row but its fields.
#[derive(Clone, Copy, Default)]
pub(super) struct Head {
    pub arrival: Millis,
    time: Millis,
    line: i64,
    change: Change,
}

/// The length of the row at the start of `bytes`, if they are enough to tell.
#[inline]
pub(super) fn len_at(bytes: &[u8]) -> Option<usize> {
    bytes.first_chunk().map(|length| u32::from_le_bytes(*length) as usize >> 2)
}

#[inline]
fn write_difference(from: i64, to: i64, out: &mut Vec<u8>) {
    let difference = to.wrapping_sub(from);
    let mut rest = ((difference << 1) ^ (difference >> 63)) as u64;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline]
fn add_difference(to: &mut i64, bytes: &mut &[u8]) {
    let (mut folded, mut shift) = (0u64, 0);
    while let Some(byte) = bytes.split_off_first() {
        folded |= u64::from(byte & 0x7f).wrapping_shl(shift);
        shift += 7;
        if *byte < 0x80 {
            break;
        }
    }
    *to = to.wrapping_add((folded >> 1) as i64 ^ -((folded & 1) as i64));
}

impl Head {
    #[inline]
    pub fn of(record: &Record) -> Self {
        Self { arrival: record.arrival, time: record.event.time, line: record.line as i64, change: record.event.change }
    }

    /// Appends the row after this one, and becomes its head. Returns its length.
    #[inline]
    pub fn write_next(
        &mut self,
        next: Self,
        out: &mut Vec<u8>,
        fields: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<usize> {
        let start = out.len();
        out.extend_from_slice(&[0; LENGTH_BYTES]);
        write_difference(self.arrival, next.arrival, out);
        write_difference(self.time, next.time, out);
        write_difference(self.line, next.line, out);
        fields(out)?;
        let len = out.len() - start;
        out[start..][..LENGTH_BYTES].copy_from_slice(&((len as u32) << 2 | next.change as u32).to_le_bytes());
        *self = next;
        Ok(len)
    }

    /// Becomes the head of the row after this one, and returns that row's fields.
    #[inline]
    pub fn read_next<'a>(&mut self, row: &'a [u8]) -> &'a [u8] {
        let mut rest = &row[LENGTH_BYTES..];
        self.change = Change::ALL[usize::from(row[0] & 3)];
        add_difference(&mut self.arrival, &mut rest);
        add_difference(&mut self.time, &mut rest);
        add_difference(&mut self.line, &mut rest);
        rest
    }

    #[inline]
    pub fn fill_in(self, mut rest: &[u8], record: &mut Record) -> Result<()> {
        (record.arrival, record.line) = (self.arrival, self.line as u64);
        (record.event.time, record.event.change) = (self.time, self.change);
        let (fields, mut count) = (&mut record.event.fields, 0);
        while let Some(tag) = rest.split_off_first() {
            if count == fields.len() {
                fields.push(Value::Null);
            }
            match *tag {
                PACKED => fields[count] = rmp_serde::from_read(&mut rest).map_err(failed)?,
                len => fields[count]
                    .set_text(str::from_utf8(rest.split_off(..usize::from(len)).unwrap_or_default()).map_err(failed)?),
            }
            count += 1;
        }
        fields.truncate(count);
        Ok(())
    }
}

#[inline]
pub(super) fn write_fields(fields: &Fields, out: &mut Vec<u8>) -> Result<()> {
    for field in fields {
        match field {
            Value::Text(text) if text.len() < usize::from(PACKED) => {
                out.push(text.len() as u8);
                out.extend_from_slice(text.as_bytes());
            }
            other => {
                out.push(PACKED);
                rmp_serde::encode::write(out, other).map_err(failed)?;
            }
        }
    }
    Ok(())
}
