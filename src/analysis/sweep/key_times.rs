//! A stream cut down to each event's time and key number: 16 bytes an event, on disk once there are many.

use std::{fs::File, io::Write, os::unix::fs::FileExt};

use super::key_numbers::HashedEvent;
use crate::{
    Error, Result,
    units::{Millis, Size},
};

/// An event's time; then its key's number, bucket and length.
pub(super) type Packed = [[u8; 8]; 2];
pub(super) const CHUNK_EVENTS: usize = if cfg!(test) { 128 } else { 1 << 14 };
/// Later chunks go to disk.
const CHUNKS_IN_MEMORY: usize = if cfg!(test) { 2 } else { 512 };
/// The most that counting one TTL takes: a deadline, a count, and up to three writes in a vector that doubles.
const PASS_BYTES_PER_KEY: u64 = 9 + 6 * size_of::<Packed>() as u64;

#[derive(Clone, Copy)]
pub(super) struct KeyTime {
    pub time: Millis,
    /// Keys are numbered from 0, in the order in which they first come.
    pub key: usize,
    pub bucket: u8,
    pub key_bytes: u64,
}

#[inline]
pub(super) fn unpack([time, key]: &Packed) -> KeyTime {
    let (time, key) = (Millis::from_le_bytes(*time), u64::from_le_bytes(*key));
    KeyTime { time, key: key as u32 as usize, bucket: (key >> 32) as u8, key_bytes: key >> 40 }
}

fn failed(error: std::io::Error) -> Error {
    Error::new(format!("cannot keep the sweep's events in {}: {error}", std::env::temp_dir().display()))
}

pub(super) struct KeyTimes {
    /// A quarter of it is for chunks, and the rest for numbering keys and then for the passes.
    memory: Size,
    chunks: Vec<Vec<Packed>>,
    pub spilled: Option<File>,
    /// The chunk being filled.
    last: Vec<Packed>,
    pub len: usize,
    pub keys: usize,
}

impl KeyTimes {
    pub fn new(memory: Size) -> Self {
        Self { memory, chunks: Vec::new(), spilled: None, last: Vec::new(), len: 0, keys: 0 }
    }

    /// How many TTLs can be counted at once.
    pub fn passes_that_fit(&self) -> usize {
        (self.memory.0 / 4 * 3 / (self.keys as u64 * PASS_BYTES_PER_KEY + self.len as u64 / 8).max(1)) as usize
    }

    fn has_room_for_chunk(&self) -> bool {
        let bytes = (self.chunks.len() + 1) * CHUNK_EVENTS * size_of::<Packed>();
        self.chunks.len() < CHUNKS_IN_MEMORY && bytes as u64 <= self.memory.0 / 4
    }

    #[inline]
    pub fn push(&mut self, event: &HashedEvent, key: u32) -> Result<()> {
        let about_key = u64::from(key) | u64::from(event.bucket) << 32 | u64::from(event.key_bytes) << 40;
        self.last.push([event.time.to_le_bytes(), about_key.to_le_bytes()]);
        self.len += 1;
        self.keys = self.keys.max(key as usize + 1);
        if self.last.len() == CHUNK_EVENTS && self.has_room_for_chunk() {
            self.chunks.push(std::mem::replace(&mut self.last, Vec::with_capacity(CHUNK_EVENTS)));
        } else if self.last.len() == CHUNK_EVENTS {
            let file = self.spilled.take().map_or_else(tempfile::tempfile, Ok).map_err(failed)?;
            self.spilled.insert(file).write_all(self.last.as_flattened().as_flattened()).map_err(failed)?;
            self.last.clear();
        }
        Ok(())
    }

    pub fn chunk_numbers(&self) -> std::ops::Range<usize> {
        0..self.len.div_ceil(CHUNK_EVENTS)
    }

    /// One that is on disk is read into `buffer`.
    pub fn chunk<'a>(&'a self, number: usize, buffer: &'a mut Vec<Packed>) -> Result<&'a [Packed]> {
        match (self.chunks.get(number), &self.spilled) {
            (Some(chunk), _) => Ok(chunk),
            (None, Some(file)) if number < self.len / CHUNK_EVENTS => {
                buffer.resize(CHUNK_EVENTS, Packed::default());
                let offset = (number - self.chunks.len()) * CHUNK_EVENTS * size_of::<Packed>();
                file.read_exact_at(buffer.as_flattened_mut().as_flattened_mut(), offset as u64).map_err(failed)?;
                Ok(buffer)
            }
            (None, _) => Ok(&self.last),
        }
    }
}
