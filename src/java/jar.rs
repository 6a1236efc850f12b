//! Building the two jars: the tap, which docs/tap.md describes, and the one that runs SQL, which holds the tap too.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use include_dir::{Dir, File, include_dir};
use twox_hash::XxHash3_64;

use super::home::{FlinkHome, Release, run_jdk_tool};
use crate::{Error, Result, leftovers::Leftover};

static TAP: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/flink/tap/java");
static SQL: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/sql/java");

/// What a jar is called in messages, and the oldest Flink and Java that it compiles on.
struct Needs {
    name: &'static str,
    flink: Release,
    java: &'static str,
}

const TAP_NEEDS: Needs = Needs { name: "the tap", flink: Release(1, 18), java: "11" };
const SQL_NEEDS: Needs = Needs { name: "shelflife's SQL runner", flink: Release(1, 20), java: "17" };

/// The shared files, and those of each folder `flink-X.Y` up to this release. A later file replaces one of its name.
fn tap_sources(flink: &FlinkHome, needs: &Needs) -> Result<Vec<&'static File<'static>>> {
    let release = Release::of(&flink.version).filter(|release| *release >= needs.flink).ok_or_else(|| {
        let Release(major, minor) = needs.flink;
        let why = format!("this is Flink {}, and {} needs {major}.{minor} or later", flink.version, needs.name);
        Error::at(flink.lib.display(), why)
    })?;
    let since = |folder: &Dir| folder.path().to_str()?.strip_prefix("flink-").and_then(Release::of);
    let mut folders: Vec<&Dir> = TAP.dirs().filter(|folder| since(folder) <= Some(release)).collect();
    folders.sort_by_key(|folder| since(folder));
    let files = folders.into_iter().flat_map(Dir::files).map(|file| (file.path().file_name(), file));
    Ok(files.collect::<BTreeMap<_, _>>().into_values().collect())
}

fn build(flink: &FlinkHome, needs: &Needs, sources: &[&File]) -> Result<Vec<u8>> {
    let folder = tempfile::Builder::new().prefix("shelflife-jar-").tempdir().map_err(Error::new)?;
    let _leftover = Leftover::new(folder.path());
    let names: Vec<&Path> = sources.iter().filter_map(|file| file.path().file_name()).map(Path::new).collect();
    for (name, file) in names.iter().zip(sources) {
        fs::write(folder.path().join(name), file.contents()).map_err(Error::new)?;
    }
    let compiled = run_jdk_tool("javac", |javac| {
        javac.current_dir(&folder).args(["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-proc:none", "-nowarn"]);
        javac.args(["--release", needs.java, "-d", "classes", "-cp"]).arg(flink.lib.join("*")).args(&names)
    })?;
    let packed = match compiled.status.success() {
        true => run_jdk_tool("jar", |tool| tool.current_dir(&folder).args(["cf", "all.jar", "-C", "classes", "."]))?,
        false => compiled,
    };
    if !packed.status.success() {
        return Err(Error::new(format!(
            "{} does not compile against Flink {}, for which it needs all of that lib/ and a JDK of {} or later: {}",
            needs.name,
            flink.version,
            needs.java,
            String::from_utf8_lossy(&packed.stderr).lines().next().unwrap_or_default()
        )));
    }
    fs::read(folder.path().join("all.jar")).map_err(Error::new)
}

/// The jar's bytes.
pub(crate) fn tap_jar(flink: &FlinkHome) -> Result<Vec<u8>> {
    build(flink, &TAP_NEEDS, &tap_sources(flink, &TAP_NEEDS)?)
}

/// It takes seconds to compile, so it is kept in the user's cache, or in `fallback` if that cannot be written.
pub(crate) fn sql_jar(flink: &FlinkHome, fallback: &Path) -> Result<PathBuf> {
    let sources: Vec<&File> = tap_sources(flink, &SQL_NEEDS)?.into_iter().chain(SQL.files()).collect();
    let hash = sources.iter().fold(0, |hash, file| XxHash3_64::oneshot_with_seed(hash, file.contents()));
    let cache = etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir().join("shelflife"));
    let name = format!("sql-{}-{hash:016x}.jar", flink.version);
    if let Some(built) = cache.as_ref().map(|cache| cache.join(&name)).filter(|jar| jar.is_file()) {
        return Ok(built);
    }
    let bytes = build(flink, &SQL_NEEDS, &sources)?;
    let keep = |folder: &Path| {
        fs::create_dir_all(folder)?;
        // Another process may be building it too, or already reading it.
        let whole = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&whole, &bytes)?;
        whole.persist(folder.join(&name)).map(|_| folder.join(&name)).map_err(std::io::Error::from)
    };
    cache.and_then(|cache| keep(&cache).ok()).map_or_else(|| keep(fallback).map_err(Error::new), Ok)
}
