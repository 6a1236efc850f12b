//! Finding the user's own Flink, and the JDK that compiles against it.

use std::{
    env, io,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use crate::{Error, Result};

const INSTALL_FLINK: &str = "name the folder that holds your cluster's lib/ with --flink-home or FLINK_HOME, or get its \
    jars with: pip install apache-flink-libraries";
const INSTALL_JDK: &str = "install a JDK, such as with: sudo apt-get install default-jdk-headless";

/// A folder with Flink's jars in `lib/`.
pub(crate) struct FlinkHome {
    pub lib: PathBuf,
    /// Such as `1.20.5`.
    pub version: String,
}

/// The folder of an installed PyFlink. Importing it would take seconds.
fn pyflink() -> Option<PathBuf> {
    let script =
        "import importlib.util; print(list(importlib.util.find_spec('pyflink').submodule_search_locations)[0])";
    let output = Command::new("python3").args(["-c", script]).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim_end().into())
}

impl FlinkHome {
    /// The folder that was named, or else `FLINK_HOME`, or else an installed PyFlink.
    pub fn find(named: Option<&Path>) -> Result<Self> {
        let from_variable = || env::var_os("FLINK_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = named.map(PathBuf::from).or_else(from_variable).or_else(pyflink);
        let lib = home.ok_or_else(|| Error::new(format!("Flink was not found; {INSTALL_FLINK}")))?.join("lib");
        let version_of = |name: &str| {
            // Up to 1.14, the name has Scala's version before Flink's.
            let (_, version) = name.strip_prefix("flink-dist")?.strip_suffix(".jar")?.split_once('-')?;
            Some(version.to_owned())
        };
        let mut files = lib.read_dir().into_iter().flatten().flatten();
        let version = files.find_map(|file| version_of(&file.file_name().to_string_lossy()));
        let version = version
            .ok_or_else(|| Error::at(lib.display(), format!("there is no flink-dist jar here; {INSTALL_FLINK}")))?;
        Ok(Self { lib: std::path::absolute(lib).map_err(Error::new)?, version })
    }
}

/// A major and a minor version.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release(pub u32, pub u32);

impl Release {
    pub fn of(version: &str) -> Option<Self> {
        let mut numbers = version.split(['.', '-']).map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??))
    }
}

/// One of the JDK's tools, from `JAVA_HOME` if that is set.
pub(crate) fn jdk_tool(tool: &str) -> Command {
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    Command::new(home.map_or_else(|| tool.into(), |home| Path::new(&home).join("bin").join(tool)))
}

pub(crate) fn cannot_run(tool: &Command, error: &io::Error) -> Error {
    Error::new(format!("cannot run {}: {}; {INSTALL_JDK}", tool.get_program().display(), error.kind()))
}

pub(super) fn run_jdk_tool(tool: &str, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
    let mut command = jdk_tool(tool);
    set_up(&mut command).output().map_err(|error| cannot_run(&command, &error))
}
