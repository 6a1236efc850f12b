//! Taps that read lines: a pipe, and a file that grows.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
};

use super::{Bookmark, Line, Outlet, recording::PATIENCE};
use crate::{Error, Result, limits, source::cannot_open, units::wall_clock};

const READ_BYTES: usize = 64 << 10;
/// A file that was truncated and has grown again is told by its last bytes that were read.
const REMEMBERED_BYTES: usize = 64;

/// Holds back a line until its end has come.
#[derive(Default)]
struct Splitter {
    file: u64,
    offset: u64,
    line: Vec<u8>,
    is_too_long: bool,
    last_bytes: Vec<u8>,
}

impl Splitter {
    fn end_line(&mut self) -> Line {
        let (line, is_broken) = (std::mem::take(&mut self.line), std::mem::take(&mut self.is_too_long));
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let text = if is_broken {
            format!("more than {} in a line", limits::ROW).into()
        } else {
            line.strip_suffix(b"\r").unwrap_or(line).into()
        };
        Line { text, is_broken, number: 0, received: wall_clock(), mark: [self.file, self.offset] }
    }

    /// Reads once, and passes on the whole lines. False at the end of the input.
    fn pump(&mut self, input: &mut impl Read, label: &str, outlet: &Outlet) -> Result<bool> {
        let (mut buffer, mut lines) = (vec![0; READ_BYTES], Vec::new());
        let read = match input.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(true),
            read => read.map_err(|error| Error::at(label, error))?,
        };
        for part in buffer[..read].split_inclusive(|byte| *byte == b'\n') {
            self.offset += part.len() as u64;
            self.is_too_long |= (self.line.len() + part.len()) as u64 > limits::ROW.0;
            self.line.extend_from_slice(if self.is_too_long { &[] } else { part.strip_suffix(b"\n").unwrap_or(part) });
            lines.extend(part.ends_with(b"\n").then(|| self.end_line()));
        }
        self.last_bytes.extend_from_slice(&buffer[read.saturating_sub(REMEMBERED_BYTES)..read]);
        self.last_bytes.drain(..self.last_bytes.len().saturating_sub(REMEMBERED_BYTES));
        outlet.send(&mut lines, false).map(|()| read > 0)
    }

    fn flush(&mut self, outlet: &Outlet) -> Result<()> {
        let has_rest = !self.line.is_empty() || self.is_too_long;
        outlet.send(&mut has_rest.then(|| self.end_line()).into_iter().collect(), false)
    }

    fn is_truncated(&self, file: &File) -> bool {
        let mut found = vec![0; self.last_bytes.len()];
        file.read_exact_at(&mut found, self.offset - self.last_bytes.len() as u64).is_err()
            || found != self.last_bytes
            || file.metadata().is_ok_and(|now| now.len() < self.offset)
    }
}

/// Standard input for `-`, or else a named pipe.
pub(super) fn read_pipe(path: &Path, outlet: &Outlet) -> Result<()> {
    let open = || File::open(path).map_err(|error| Error::new(cannot_open(path, &error)));
    let (mut pipe, mut splitter): (Box<dyn Read>, _) =
        (if path == "-" { Box::new(io::stdin()) } else { Box::new(open()?) }, Splitter::default());
    while splitter.pump(&mut pipe, &path.display().to_string(), outlet)? {}
    splitter.flush(outlet)
}

/// The file that a bookmark is in, which may have been rotated to another name in its folder.
fn marked(path: &Path, bookmark: &Bookmark) -> Option<(PathBuf, u64)> {
    let (inode, offset) = bookmark.first_key_value()?;
    let folder = std::path::absolute(path).ok()?.parent()?.read_dir().ok()?;
    let found = folder
        .flatten()
        .map(|entry| entry.path())
        .find(|path| path.metadata().is_ok_and(|file| file.ino() == *inode))?;
    Some((found, *offset))
}

pub(super) fn follow(path: &Path, from_end: bool, bookmark: &Bookmark, outlet: &Outlet) -> Result<()> {
    let (label, failed) = (path.display().to_string(), |error| Error::new(cannot_open(path, &error)));
    let (first, offset) = marked(path, bookmark).map_or((path.into(), None), |(found, offset)| (found, Some(offset)));
    let mut file = File::open(first).map_err(failed)?;
    let found = file.metadata().map_err(failed)?;
    let whole_lines = |start: u64| {
        let mut bytes = vec![0; READ_BYTES];
        let read = file.read_at(&mut bytes, start).unwrap_or(0);
        bytes.truncate(memchr::memrchr(b'\n', &bytes[..read]).map_or(0, |end| end + 1));
        bytes
    };
    let tail = found.len().saturating_sub(READ_BYTES as u64);
    let offset = offset
        .or_else(|| (from_end && bookmark.is_empty()).then(|| tail + whole_lines(tail).len() as u64))
        .unwrap_or(0);
    if offset > 0 {
        outlet.change(|tape| {
            tape.head =
                String::from_utf8_lossy(&whole_lines(0)).trim_start_matches('\u{feff}').replace("\r\n", "\n").into()
        })?;
    }
    file.seek(SeekFrom::Start(offset)).map_err(failed)?;
    let mut splitter = Splitter { file: found.ino(), offset, ..Splitter::default() };
    loop {
        if splitter.is_truncated(&file) {
            splitter = Splitter { file: splitter.file, ..Splitter::default() };
            file.rewind().map_err(failed)?;
        }
        // Its writer may go on with the old file until the new one is in use.
        let heir = path.metadata().ok().filter(|named| named.ino() != splitter.file && named.len() > 0);
        if splitter.pump(&mut file, &label, outlet)? {
            continue;
        }
        match heir.and_then(|_| File::open(path).ok()) {
            Some(next) => {
                splitter.flush(outlet)?;
                splitter = Splitter { file: next.metadata().map_err(failed)?.ino(), ..Splitter::default() };
                file = next;
            }
            None => std::thread::sleep(PATIENCE),
        }
    }
}
