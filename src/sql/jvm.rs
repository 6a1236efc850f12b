//! The child JVM. It starts when it is first needed, and ends when its standard input does, however this process ends.

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Stdio},
    sync::{Arc, Mutex, PoisonError},
};

use tempfile::TempDir;

use super::connection::Connection;
use crate::{
    Error, Result,
    java::{FlinkHome, cannot_run, jdk_tool, sql_jar},
    units::Size,
};

/// Flink's serializers and operators reach into these.
const OPENED: [&str; 6] = ["lang", "util", "util.concurrent", "util.concurrent.atomic", "nio", "time"];
/// For the planner, beside the state.
const LEAST_HEAP: Size = Size::mib(512);

/// How to start the JVM. Clones share it, so it stays warm when a job is read again.
#[derive(Clone, Default)]
pub(crate) struct JavaOptions {
    pub flink_home: Option<PathBuf>,
    /// The jars of the user's functions.
    pub jars: Vec<PathBuf>,
    /// For the state of the job and its twin.
    pub memory: Option<Size>,
    /// A folder to record the JVM's answers in, for a sample job.
    pub record_to: Option<PathBuf>,
    started: Arc<Mutex<Option<Arc<Jvm>>>>,
}

pub(super) struct Jvm {
    child: Mutex<Child>,
    /// Its socket, its standard error and its temporary files. It removes them itself if this process is killed.
    folder: TempDir,
    jars: Vec<PathBuf>,
    /// Such as `2.3.0`.
    pub flink: String,
}

impl JavaOptions {
    pub(super) fn jvm(&self) -> Result<Arc<Jvm>> {
        let mut started = self.started.lock().unwrap_or_else(PoisonError::into_inner);
        let running = started.clone().filter(|jvm| jvm.jars == self.jars && jvm.why_ended().is_none());
        Ok(started.insert(running.map_or_else(|| Jvm::start(self).map(Arc::new), Ok)?).clone())
    }
}

impl Jvm {
    fn start(options: &JavaOptions) -> Result<Self> {
        let flink = FlinkHome::find(options.flink_home.as_deref())?;
        let folder = tempfile::Builder::new().prefix("shelflife-").tempdir().map_err(Error::new)?;
        let class_path = [sql_jar(&flink, folder.path())?, flink.lib.join("*")].into_iter().chain(options.jars.clone());
        let heap = options.memory.unwrap_or(Size::mib(4096)).max(LEAST_HEAP);
        let mut java = jdk_tool("java");
        java.arg(format!("-Xmx{}k", heap.0 >> 10)).args(["-Xms256m", "-XX:+UseParallelGC", "-XX:-UsePerfData"]);
        java.args(OPENED.map(|package| format!("--add-opens=java.base/java.{package}=ALL-UNNAMED")));
        java.args(["-Dlog4j2.level=OFF", "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8"]);
        java.arg(format!("-Djava.io.tmpdir={}", folder.path().display()));
        java.arg("-cp").arg(env::join_paths(class_path).map_err(Error::new)?).arg("shelflife.SqlServer");
        let errors = File::create(folder.path().join("errors")).map_err(Error::new)?;
        // In a group of its own, it is not ended by a Ctrl-C before it has cleaned up.
        std::os::unix::process::CommandExt::process_group(&mut java, 0);
        let spawned = java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn();
        let mut child = spawned.map_err(|error| cannot_run(&java, &error))?;
        let mut lines = child.stdout.take().into_iter().flat_map(|output| BufReader::new(output).lines());
        let is_listening = lines.any(|line| line.is_ok_and(|line| line == "listening"));
        if !is_listening {
            _ = child.wait();
        }
        let jvm = Self { child: Mutex::new(child), folder, jars: options.jars.clone(), flink: flink.version };
        jvm.why_ended().map_or(Ok(jvm), Err)
    }

    /// `None` while it runs.
    pub fn why_ended(&self) -> Option<Error> {
        let status = self.child.lock().unwrap_or_else(PoisonError::into_inner).try_wait().ok()??;
        let errors = fs::read_to_string(self.folder.path().join("errors")).unwrap_or_default();
        let last = errors.lines().rfind(|line| !line.starts_with([' ', '\t'])).unwrap_or("it gave no reason");
        Some(Error::new(format!("the Java that runs Flink has ended ({status}): {last}")))
    }

    pub fn connect(&self) -> Result<Connection> {
        Connection::open(&self.folder.path().join("socket")).map_err(|error| self.why_ended().unwrap_or(error))
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        let child = self.child.get_mut().unwrap_or_else(PoisonError::into_inner);
        _ = child.kill();
        _ = child.wait();
    }
}
