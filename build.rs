//! Compiles the bridge to the parts of RocksDB that its C API lacks.
//!
//! The bridge subclasses RocksDB's C++ classes, whose layout changes between releases. Linked to a library of another
//! version than its headers, it could build and then corrupt memory, so a prebuilt library's version is checked first.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

const BRIDGE: [&str; 2] = ["src/state/backend/rocks/bridge.cc", "src/state/backend/rocks/memtable.cc"];
const VERSION_PROBE: &str = "src/state/backend/rocks/version.cc";

fn main() {
    for file in BRIDGE.iter().chain([&VERSION_PROBE]) {
        println!("cargo::rerun-if-changed={file}");
    }
    // These folders are compiled into the program, which must notice a new file in them.
    for folder in ["src/flink/tap/java", "src/sql/java", "sample-jobs/tapped-shop", "sample-jobs/recorded-sql"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let sources = env::var_os("DEP_ROCKSDB_CARGO_MANIFEST_DIR").expect("librocksdb-sys says where its sources are");
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .std("c++20")
        // A prebuilt RocksDB may have no type information to derive from.
        .flag("-fno-rtti")
        .define("NDEBUG", None)
        .flag("-isystem")
        .flag(PathBuf::from(sources).join("rocksdb/include"));

    if let Some(library) = prebuilt_library() {
        println!("cargo::rerun-if-changed={}", library.display());
        let name = library.display();
        match Versions::probe(&build, &library) {
            Ok(Versions { headers, library }) if headers != library => {
                println!(
                    "cargo::error={name} is RocksDB {library}, but shelflife is compiled against the headers of {headers}."
                );
                println!(
                    "cargo::error=Point ROCKSDB_LIB_DIR at a build of {headers}, or unset it to compile RocksDB from source."
                );
                return;
            }
            Ok(_) => {}
            Err(why) => println!("cargo::warning=cannot check that {name} has the version of librocksdb-sys: {why}"),
        }
    }
    build.files(BRIDGE).compile("shelflife_bridge");
}

/// The file that librocksdb-sys links to, by its own rules, unless it compiles RocksDB itself.
fn prebuilt_library() -> Option<PathBuf> {
    let variable = |name: &str| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).ok()
    };
    if variable("ROCKSDB_COMPILE").is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true")) {
        return None;
    }
    let folder = PathBuf::from(variable("ROCKSDB_LIB_DIR")?);
    let shared = folder.join(format!("librocksdb{}", env::consts::DLL_SUFFIX));
    // Asked for a shared library, the linker falls back on a static one.
    Some(if variable("ROCKSDB_STATIC").is_none() && shared.exists() { shared } else { folder.join("librocksdb.a") })
}

struct Versions {
    headers: String,
    library: String,
}

impl Versions {
    /// Asks the library itself, by linking a small program to it: a static library's file name has no version.
    fn probe(build: &cc::Build, library: &Path) -> Result<Self, String> {
        let program = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("rocksdb-version");
        let folder = library.parent().unwrap_or(library).display();
        let mut compiler = build.get_compiler().to_command();
        // The folder may also hold the C++ runtime that the library was built for.
        compiler.arg(format!("-L{folder}")).arg(format!("-Wl,-rpath,{folder}"));
        output_of(compiler.arg(VERSION_PROBE).arg(library).arg("-o").arg(&program))?;
        // A search path would let another copy of a shared library answer.
        let printed = output_of(Command::new(program).env_remove("LD_LIBRARY_PATH"))?;
        let (headers, library) = printed.trim().split_once(' ').ok_or("the probe printed no version")?;
        Ok(Self { headers: headers.into(), library: library.into() })
    }
}

/// What a command prints, or the first line of its complaint.
fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("the probe failed").into())
    }
}
