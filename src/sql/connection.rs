//! One request to the JVM, and its answers. A message is a tag, a length and so many bytes.

use std::{
    io::{self, Read, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    path::Path,
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

pub(super) const JSON: u8 = b'J';
pub(super) const ERROR: u8 = b'X';
pub(super) const ROWS: u8 = b'I';
pub(super) const RECORDS: u8 = b'R';
pub(super) const PROGRESS: u8 = b'P';
pub(super) const EXAMPLE: u8 = b'W';
pub(super) const FINAL_ROW: u8 = b'D';
pub(super) const END: u8 = b'E';

pub(super) struct Message {
    pub tag: u8,
    pub bytes: Vec<u8>,
}

impl Message {
    pub fn read(from: &mut dyn Read) -> Result<Self> {
        let read = |from: &mut dyn Read| {
            let mut head = [0; 5];
            from.read_exact(&mut head)?;
            let [tag, length @ ..] = head;
            let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
            from.read_exact(&mut bytes).map(|()| Self { tag, bytes })
        };
        read(from).map_err(broken)
    }

    pub fn write(tag: u8, bytes: &[u8], to: &mut impl Write) -> Result<()> {
        let head = [&[tag][..], &(bytes.len() as u32).to_be_bytes()].concat();
        to.write_all(&head).and_then(|()| to.write_all(bytes)).map_err(broken)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.bytes)
            .map_err(|error| Error::new(format!("Flink's answer cannot be read: {error}")))
    }
}

fn broken(error: io::Error) -> Error {
    Error::new(format!("the Java that runs Flink has stopped answering: {}", error.kind()))
}

/// The JVM keeps what a request has made until this is dropped, which also stops any thread that uses its socket.
pub(super) struct Connection(Arc<UnixStream>);

impl Connection {
    pub fn open(path: &Path) -> Result<Self> {
        let failed =
            |error| Error::at(path.display(), format!("cannot reach Flink: {error}; set TMPDIR to a short path"));
        UnixStream::connect(path).map(|socket| Self(Arc::new(socket))).map_err(failed)
    }

    pub fn send(&self, request: &impl Serialize) -> Result<()> {
        Message::write(JSON, &serde_json::to_vec(request).map_err(Error::new)?, &mut &*self.0)
    }

    pub fn ask(&self, request: &impl Serialize) -> Result<Message> {
        self.send(request).and_then(|()| Message::read(&mut &*self.0))
    }

    /// For another thread.
    pub fn socket(&self) -> Result<UnixStream> {
        self.0.try_clone().map_err(Error::new)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        _ = self.0.shutdown(Shutdown::Both);
    }
}
