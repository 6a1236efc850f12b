//! What a viewer talks to: a run on its own thread, a Flink snapshot, or a watched Flink job.
//!
//! Commands go in and frames come out. Only the newest frame is kept, so a slow viewer never slows
//! the engine.

mod bench;
mod cluster;
mod edits;
mod errands;
mod playback;
mod replays;
mod snapshot;
mod state_folder;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

pub(crate) use bench::Plan;
pub(crate) use playback::Playback;
pub(crate) use state_folder::StateFolder;
use tokio::sync::{
    mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    watch,
};

use crate::{
    Error, Result,
    model::{Answer, Command, Frame, Notice, Status},
};

/// Scripts recurse, and RocksDB is called from this thread.
const STACK_BYTES: usize = 16 << 20;

pub(crate) struct Request {
    pub command: Command,
    pub reply: UnboundedSender<Answer>,
}

/// One viewer's way in.
pub(crate) struct Port {
    /// `None` wakes the engine to stop.
    requests: mpsc::Sender<Option<Request>>,
    reply: UnboundedSender<Answer>,
    pub frames: watch::Receiver<Arc<Frame>>,
    pub answers: UnboundedReceiver<Answer>,
}

/// The engine's end.
pub(crate) struct Channels {
    requests: mpsc::Receiver<Option<Request>>,
    /// For the watcher of the job file.
    own_requests: mpsc::Sender<Option<Request>>,
    pub frames: watch::Sender<Arc<Frame>>,
    pub is_stopping: Arc<AtomicBool>,
    notice: Option<Notice>,
}

/// Dropping it stops the engine and removes its files.
pub(crate) struct Lab {
    pub port: Port,
    is_stopping: Arc<AtomicBool>,
    thread: Option<thread::JoinHandle<()>>,
}

impl Port {
    pub fn open(first: Frame) -> (Self, Channels) {
        let ((own_requests, requests), (sender, frames), (reply, answers)) =
            (mpsc::channel(), watch::channel(Arc::new(first)), unbounded_channel());
        let port = Self { requests: own_requests.clone(), reply, frames, answers };
        (port, Channels { requests, own_requests, frames: sender, is_stopping: Arc::default(), notice: None })
    }

    /// For one more viewer, who gets the same frames and answers of their own.
    pub fn another(&self) -> Self {
        let (reply, answers) = unbounded_channel();
        Self { requests: self.requests.clone(), reply, frames: self.frames.clone(), answers }
    }

    /// An engine that has gone shows in its frames, so a failed send needs no report.
    pub fn send(&self, command: Command) {
        _ = self.requests.send(Some(Request { command, reply: self.reply.clone() }));
    }
}

impl Channels {
    pub fn goes_on(&self) -> bool {
        !self.is_stopping.load(Ordering::Relaxed)
    }

    pub fn next(&self, wait: Duration) -> Option<Request> {
        self.requests.recv_timeout(wait).unwrap_or_default()
    }

    pub fn notify(&mut self, text: String, is_error: bool) {
        self.notice = Some(Notice { number: self.notice.as_ref().map_or(1, |last| last.number + 1), text, is_error });
    }

    /// Tells the one who asked, and with the next frame all viewers, what came of a command.
    pub fn conclude(&mut self, reply: &UnboundedSender<Answer>, outcome: Result<String>) {
        let outcome = outcome.map_err(|error| error.to_string());
        match &outcome {
            Ok(text) if text.is_empty() => {}
            Ok(text) | Err(text) => self.notify(text.clone(), outcome.is_err()),
        }
        _ = reply.send(Answer::Done(outcome));
    }

    pub fn publish(&self, frame: Frame) {
        self.frames.send_replace(Arc::new(Frame { notice: self.notice.clone(), ..frame }));
    }

    pub fn change_frame(&self, change: impl FnOnce(&mut Frame)) {
        self.frames.send_modify(|frame| change(Arc::make_mut(frame)));
    }
}

impl Lab {
    /// Returns at once. An error of the work is the status of its last frame.
    pub fn spawn(first: Frame, work: impl FnOnce(Channels) -> Result<()> + Send + 'static) -> Result<Self> {
        let (port, channels) = Port::open(first);
        let (is_stopping, frames) = (channels.is_stopping.clone(), channels.frames.clone());
        let work = move || {
            work(channels).unwrap_or_else(|error| {
                frames.send_modify(|frame| Arc::make_mut(frame).status = Status::Failed(error.to_string()))
            })
        };
        let thread = thread::Builder::new().name("engine".into()).stack_size(STACK_BYTES).spawn(work);
        Ok(Self {
            port,
            is_stopping,
            thread: Some(thread.map_err(|error| Error::new(format!("cannot start the engine: {error}")))?),
        })
    }

    /// Waits until the engine has ended, and fails if it has.
    pub fn stop(&mut self) -> Result<()> {
        self.is_stopping.store(true, Ordering::Relaxed);
        _ = self.port.requests.send(None);
        self.thread.take().map(thread::JoinHandle::join);
        if let Status::Failed(error) = &self.port.frames.borrow().status { Err(Error::new(error)) } else { Ok(()) }
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        _ = self.stop();
    }
}
