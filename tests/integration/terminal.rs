//! The real binary in a pseudo-terminal. The latency benchmark uses this too.

use std::{
    io::{Read, Write},
    process::Command,
    sync::mpsc,
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

/// A timeout that only a hung process reaches.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    pub parser: vt100::Parser,
    keyboard: Box<dyn Write + Send>,
    output: mpsc::Receiver<Vec<u8>>,
}

impl Terminal {
    pub fn open(command: &Command, (cols, rows): (u16, u16)) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_remove("NO_COLOR");
        for (name, value) in command.get_envs() {
            builder.env(name, value.unwrap_or_default());
        }
        command.get_current_dir().into_iter().for_each(|folder| builder.cwd(folder));
        let child = pair.slave.spawn_command(builder).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 16_384];
            while let Ok(read @ 1..) = reader.read(&mut buffer)
                && sender.send(buffer[..read].to_vec()).is_ok()
            {}
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            parser: vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
            output,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until the screen's text passes a test, and returns it.
    #[track_caller]
    pub fn until(&mut self, wanted: &str, passes: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let text = self.parser.screen().contents();
            if passes(&text) {
                return text;
            }
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(error) => panic!("waiting for {wanted:?}: {error}\n{text}"),
            }
        }
    }

    /// Waits for text to appear. False if the program ends first.
    #[cfg(feature = "kafka")]
    pub fn shows_or_ends(&mut self, wanted: &str) -> bool {
        while !self.parser.screen().contents().contains(wanted) {
            let Ok(bytes) = self.output.recv_timeout(PATIENCE) else { return false };
            self.parser.process(&bytes);
        }
        true
    }

    /// Waits for the next output.
    pub fn redraws(&mut self) {
        self.parser.process(&self.output.recv_timeout(PATIENCE).unwrap());
    }

    #[track_caller]
    pub fn shows(&mut self, wanted: &str) -> String {
        self.until(wanted, |text| text.contains(wanted))
    }

    /// Waits for the program to end, and returns its exit status.
    pub fn ends(&mut self) -> u32 {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.parser.process(&bytes);
        }
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}
