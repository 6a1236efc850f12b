//! Compiles the bridge to the parts of RocksDB that its C API lacks.

use std::{env, path::PathBuf};

const BRIDGE: [&str; 2] = ["src/state/backend/rocks/bridge.cc", "src/state/backend/rocks/memtable.cc"];

fn main() {
    BRIDGE.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    let sources = env::var_os("DEP_ROCKSDB_CARGO_MANIFEST_DIR").expect("librocksdb-sys says where its sources are");
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        // A prebuilt RocksDB may have no type information to derive from.
        .flag("-fno-rtti")
        .define("NDEBUG", None)
        .flag("-isystem")
        .flag(PathBuf::from(sources).join("rocksdb/include"))
        .files(BRIDGE)
        .compile("shelflife_bridge");
}
