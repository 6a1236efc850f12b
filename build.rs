//! Compiles the bridge to the parts of RocksDB that its C API lacks.

use std::{env, path::PathBuf};

const BRIDGE: &str = "src/state/backend/rocks/bridge.cc";

fn main() {
    println!("cargo::rerun-if-changed={BRIDGE}");
    let sources = env::var_os("DEP_ROCKSDB_CARGO_MANIFEST_DIR").expect("librocksdb-sys says where its sources are");
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        // A prebuilt RocksDB may have no type information to derive from.
        .flag("-fno-rtti")
        .define("NDEBUG", None)
        .flag("-isystem")
        .flag(PathBuf::from(sources).join("rocksdb/include"))
        .file(BRIDGE)
        .compile("shelflife_bridge");
}
