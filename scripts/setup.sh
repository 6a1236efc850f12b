# Sourced by the other scripts. Gets what the build needs, and points cargo at a prebuilt RocksDB.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# The version within the rocksdb crate: the bridge is compiled against that crate's headers.
rocksdb_version=11.8.1

install_packages() {
  local install="apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends $*"
  if ! command -v apt-get >/dev/null; then
    echo "The build needs your system's packages for: $*" >&2
    exit 2
  elif [ "$(id -u)" = 0 ]; then
    sh -c "$install" >&2
  elif sudo -n true 2>/dev/null; then
    sudo sh -c "$install" >&2
  else
    printf 'One step needs root. Run this, then try again:\n  sudo apt-get install %s\n' "$*" >&2
    exit 2
  fi
}

# SQL and the tap's tests run real Flink, whose jars come from a Python package.
install_java_and_pip() {
  local missing=() release
  release=$(javac -version 2>/dev/null | sed -n 's/^javac \([0-9]*\).*/\1/p') || true
  [ "${release:-0}" -ge 17 ] || missing+=(default-jdk-headless)
  command -v pip >/dev/null || missing+=(python3-pip)
  [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

has_libclang() {
  [ -n "${LIBCLANG_PATH:-}" ] || [ "$(uname)" = Darwin ] || compgen -G '/usr/lib/llvm*/lib/libclang.so' >/dev/null ||
    compgen -G '/usr/lib*/libclang.so' >/dev/null
}

missing=()
has_libclang || missing+=(libclang-dev)
command -v c++ >/dev/null || missing+=(g++)
# For librdkafka, and for TLS.
command -v make >/dev/null || missing+=(make)
command -v pkg-config >/dev/null || missing+=(pkg-config)
pkg-config --exists openssl 2>/dev/null || missing+=(libssl-dev)
pkg-config --exists zlib 2>/dev/null || missing+=(zlib1g-dev)
[ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"

prebuilt=${XDG_CACHE_HOME:-$HOME/.cache}/shelflife/rocksdb-$rocksdb_version
if [ ! -d "$prebuilt/include/rocksdb" ] && command -v micromamba >/dev/null; then
  echo "Fetching a prebuilt RocksDB $rocksdb_version into $prebuilt" >&2
  micromamba create -y -q -p "$prebuilt" -c conda-forge "rocksdb=$rocksdb_version=*default" >&2 || rm -rf "$prebuilt"
fi
if [ -d "$prebuilt/include/rocksdb" ]; then
  export ROCKSDB_LIB_DIR=$prebuilt/lib SNAPPY_LIB_DIR=$prebuilt/lib
  # The flag is added only once, however often this is sourced: cargo rebuilds everything when RUSTFLAGS changes.
  rpath="-C link-arg=-Wl,-rpath,$prebuilt/lib"
  [[ " ${RUSTFLAGS:-} " == *" $rpath "* ]] || RUSTFLAGS="${RUSTFLAGS:+$RUSTFLAGS }$rpath"
  [[ " ${RUSTDOCFLAGS:-} " == *" $rpath "* ]] || RUSTDOCFLAGS="${RUSTDOCFLAGS:+$RUSTDOCFLAGS }$rpath"
  export RUSTFLAGS RUSTDOCFLAGS
else
  echo "There is no prebuilt RocksDB, so the first build compiles it: 20 to 60 minutes on two cores." >&2
  echo "With micromamba installed, this script fetches one in seconds." >&2
fi
