//! Running the binary in a folder of its own.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_shelflife");

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A working folder, with a temporary folder and a config folder within it.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::new();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A copy of a folder in `tests/cases`.
    pub fn case(name: &str) -> Self {
        let folder = Self::new();
        folder.copy(&format!("tests/cases/{name}/."), "");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        fs::File::options().append(true).open(self.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Copies a file or folder of the project.
    pub fn copy(&self, from: &str, to: &str) {
        assert!(Command::new("cp").arg("-r").arg(project(from)).arg(self.path(to)).status().unwrap().success());
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn temporary_files(&self) -> usize {
        fs::read_dir(self.path("tmp")).unwrap().count()
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(line.split_whitespace())
            .current_dir(self.path(""))
            .env("TMPDIR", self.path("tmp"))
            .env("XDG_CONFIG_HOME", self.path("config"))
            .env_remove("FLINK_HOME")
            .env("XDG_STATE_HOME", self.path("state"));
        command
    }

    pub fn pipe(&self, line: &str, input: &str) -> Outcome {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        assert_eq!(self.temporary_files(), 0, "`{line}` left a temporary file");
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.pipe(line, "")
    }

    pub fn json(&self, line: &str) -> Value {
        let outcome = self.run(&format!("{line} --format json"));
        assert_eq!(outcome.status, 0, "`{line}` failed: {}", outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    /// The summary of `run`, and each result that it wrote.
    pub fn results(&self, arguments: &str) -> (Value, Vec<Value>) {
        let summary = self.json(&format!("run {arguments} --output results.jsonl"));
        (summary, self.read("results.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    /// Checks that a command is refused with status 2, and that its message has each of `parts`.
    #[track_caller]
    pub fn assert_refused(&self, line: &str, parts: &[&str]) {
        let Outcome { status, stderr, .. } = self.run(line);
        assert_eq!(status, 2, "`{line}`: {stderr}");
        parts
            .iter()
            .for_each(|part| assert!(stderr.contains(part), "`{line}` should say {part:?}, but said: {stderr}"));
    }
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Prints why a test is skipped. It bypasses the test harness, which hides what a passing test prints.
pub fn skip(why: &str) {
    _ = writeln!(std::io::stderr(), "skipped {}: {why}", std::thread::current().name().unwrap_or("a test"));
}

/// A folder in which `data/` is the public data sets, which are not part of the project.
pub fn with_real_data() -> Option<Folder> {
    let data = std::env::var_os("SHELFLIFE_DATA").map_or_else(|| project("../shared/data"), PathBuf::from);
    let Ok(data) = data.canonicalize() else {
        skip("the public data sets are not here; SHELFLIFE_DATA names their folder");
        return None;
    };
    let folder = Folder::new();
    std::os::unix::fs::symlink(data, folder.path("data")).unwrap();
    Some(folder)
}

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

/// One field of each element of an array.
pub fn column(array: &Value, field: &str) -> Vec<u64> {
    array.as_array().unwrap().iter().map(|element| number(&element[field])).collect()
}

/// Serves HTTP on loopback for as long as the test runs. `reply` is given the URL and any Authorization header.
pub fn http_server(reply: impl Fn(&str, Option<&str>) -> (u16, String) + Send + 'static) -> String {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            assert_eq!(request.method().as_str(), "GET");
            let authorization = request
                .headers()
                .iter()
                .find(|header| header.field.equiv("Authorization"))
                .map(|header| header.value.to_string());
            let (status, body) = reply(request.url(), authorization.as_deref());
            _ = request.respond(tiny_http::Response::from_string(body).with_status_code(status));
        }
    });
    address
}

pub const NEWEST_FLINK: &str = "2.3.0";

/// The flag that names a release's jars, which are fetched the first time.
pub fn with_flink(version: &str) -> String {
    format!("--flink-home {}", crate::mini_cluster::flink_home(version).display())
}

/// A jar with the SQL function `CountChar`.
pub fn function_jar() -> String {
    let output = Command::new(project("tests/sql/run")).arg("jar").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// The blocks of code in a page of Markdown.
pub fn blocks(text: &str, language: &str) -> Vec<String> {
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split_once("```").unwrap().0.into()).collect()
}

/// A folder with the streams that `tests/cases/advice/make-advice` writes.
pub fn with_advice_cases() -> Folder {
    let folder = Folder::case("advice");
    assert!(Command::new("python3").arg(folder.path("make-advice")).arg(folder.path("")).status().unwrap().success());
    folder
}
