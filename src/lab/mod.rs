//! A run on its own thread, with playback, edits, replays and its job file: what a viewer talks to.
//!
//! Commands go in and frames come out. Only the newest frame is kept, so a slow viewer never slows
//! the engine.

mod bench;
mod edits;
mod errands;
mod watch;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
};

use tokio::sync::{mpsc as answers, watch as frames};

use crate::{
    Error, Result,
    engine::RunOptions,
    job::Job,
    model::{Answer, Command, Frame, Pace},
};

/// Scripts recurse, and RocksDB is called from this thread.
const STACK_BYTES: usize = 16 << 20;

/// How playback starts.
#[derive(Clone, Default)]
pub(crate) struct Playback {
    pub is_paused: bool,
    /// `None` plays a finite stream in about a minute.
    pub pace: Option<Pace>,
}

/// The viewer's end. Dropping it stops the engine and removes its files.
pub(crate) struct Lab {
    /// `None` wakes the engine to stop.
    commands: mpsc::Sender<Option<Command>>,
    pub frames: frames::Receiver<Arc<Frame>>,
    pub answers: answers::UnboundedReceiver<Answer>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<thread::JoinHandle<()>>,
}

/// The engine's end.
struct Channels {
    commands: mpsc::Receiver<Option<Command>>,
    /// For the watcher of the job file.
    own_commands: mpsc::Sender<Option<Command>>,
    frames: frames::Sender<Arc<Frame>>,
    answers: answers::UnboundedSender<Answer>,
    is_stopping: Arc<AtomicBool>,
}

impl Lab {
    /// Returns at once; the input is read on the engine's thread.
    pub fn start(job: Job, options: RunOptions, playback: Playback) -> Result<Self> {
        let (commands, command_receiver) = mpsc::channel();
        let (frame_sender, frames) = frames::channel(Arc::new(bench::loading_frame(&job, 0)));
        let (answer_sender, answers) = answers::unbounded_channel();
        let is_stopping = Arc::new(AtomicBool::new(false));
        let channels = Channels {
            commands: command_receiver,
            own_commands: commands.clone(),
            frames: frame_sender,
            answers: answer_sender,
            is_stopping: is_stopping.clone(),
        };
        let builder = thread::Builder::new().name("engine".into()).stack_size(STACK_BYTES);
        let thread = builder
            .spawn(move || bench::serve(job, options, playback, channels))
            .map_err(|error| Error::new(format!("cannot start the engine: {error}")))?;
        Ok(Self { commands, frames, answers, is_stopping, thread: Some(thread) })
    }

    /// An engine that has gone shows in its frames, so a failed send needs no report.
    pub fn send(&self, command: Command) {
        _ = self.commands.send(Some(command));
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        _ = self.commands.send(None);
        self.thread.take().map(thread::JoinHandle::join);
    }
}
