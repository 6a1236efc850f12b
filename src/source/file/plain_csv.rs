//! CSV lines that hold no quote. Their fields are found a block at a time and read where they lie,
//! which is quicker than a full parser.

use std::{io::Read, ops::Range};

use super::bytes::Text;

const BLOCK_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct PlainLines {
    block: String,
    /// Where each field of the block starts, and where one more would.
    starts: Vec<u32>,
    /// The fields of the current line.
    fields: Range<usize>,
    /// How many lines it has gone through, the current one included.
    pub count: u64,
    /// Text that was read and is not in the block.
    pub rest: Vec<u8>,
}

/// Fields are short, so this looks at eight bytes at a time, where a search would start afresh for each.
fn push_field_starts(block: &[u8], separator: u8, starts: &mut Vec<u32>) {
    const EACH: u64 = u64::MAX / 255;
    let differs = |word: u64, byte: u8| {
        let bits = word ^ (EACH * u64::from(byte));
        ((bits & (EACH * 0x7f)) + EACH * 0x7f) | bits
    };
    let (words, rest) = block.as_chunks();
    for (word, at) in words.iter().map(|word| u64::from_le_bytes(*word)).zip((1u32..).step_by(8)) {
        let mut ends = !(differs(word, separator) & differs(word, b'\n')) & (EACH * 0x80);
        while ends != 0 {
            starts.push(at + ends.trailing_zeros() / 8);
            ends &= ends - 1;
        }
    }
    starts.extend(memchr::memchr2_iter(separator, b'\n', rest).map(|at| (8 * words.len() + at + 1) as u32));
}

impl PlainLines {
    /// Moves to the next line. False where the plain ones end.
    #[inline]
    pub fn advance(&mut self, text: &mut Text, separator: u8) -> std::io::Result<bool> {
        if self.fields.end + 1 >= self.starts.len() && !self.read_block(text, separator)? {
            return Ok(false);
        }
        let ends_line = |start: &u32| self.block.as_bytes()[*start as usize - 1] == b'\n';
        let last = self.starts[self.fields.end + 1..].iter().position(ends_line).unwrap_or_default();
        (self.fields, self.count) = (self.fields.end..self.fields.end + last + 1, self.count + 1);
        Ok(true)
    }

    #[cold]
    fn read_block(&mut self, text: &mut Text, separator: u8) -> std::io::Result<bool> {
        text.take(BLOCK_BYTES).read_to_end(&mut self.rest)?;
        let lines = &self.rest[..memchr::memrchr(b'\n', &self.rest).map_or(0, |end| end + 1)];
        let is_plain = |lines: &&str| {
            // A carriage return by itself ends a row too.
            let mut marks = memchr::memchr2_iter(b'"', b'\r', lines.as_bytes());
            !lines.is_empty() && marks.all(|at| lines[at..].starts_with("\r\n"))
        };
        let Some(lines) = str::from_utf8(lines).ok().filter(is_plain) else { return Ok(false) };
        lines.clone_into(&mut self.block);
        self.rest.drain(..self.block.len());
        self.starts.clear();
        self.starts.push(0);
        push_field_starts(self.block.as_bytes(), separator, &mut self.starts);
        self.fields = 0..0;
        text.row.set(0);
        Ok(true)
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// A line's last field keeps any carriage return.
    #[inline]
    pub fn field(&self, index: usize) -> &str {
        let at = self.fields.start + index;
        match self.starts.get(at..at + 2) {
            Some(&[start, next]) if at < self.fields.end => {
                self.block.get(start as usize..next as usize - 1).unwrap_or_default()
            }
            _ => "",
        }
    }

    /// Whether the line has nothing at all in it, so that it is no record.
    pub fn is_empty(&self) -> bool {
        self.width() == 1 && matches!(self.field(0), "" | "\r")
    }
}
