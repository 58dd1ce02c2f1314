#!/bin/sh
# Usage: cross-cargo.sh TARGET build|clippy|test [ARGUMENT]...
# Runs cargo for another target, with its output in target/cross, and fetches the toolchain that this takes.
set -eu
cd "$(dirname "$0")/.."

target=$1
command=$2
shift 2
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ccn-toolchain
host=$(rustc -vV | sed -n 's/^host: //p')
cargo=cargo
build_std=''

has_standard_library() {
    [ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target" >&2
}

# For machines that cannot reach rustup's server. This leans on unstable parts of cargo, so releases do not use it.
use_standard_library_source() {
    version=$(rustc -V | cut -d ' ' -f 2)
    scripts/conda-install.sh "$cache/rust-src-$version" --no-deps "rust-src=$version"
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT="$cache/rust-src-$version/lib/rustlib/src/rust/library"
    build_std=-Zbuild-std=std,panic_abort
    case $target in *-musl) export RUSTFLAGS="${RUSTFLAGS:-} -Clink-self-contained=no" ;; esac
}

# Zig compiles ring's C and links for every target.
use_zig() {
    zig=$cache/zig-0.15.2
    if [ ! -x "$zig/bin/cargo-zigbuild" ]; then
        echo "fetching zig and cargo-zigbuild from PyPI, to link for $target" >&2
        python3 -m venv "$zig"
        "$zig/bin/pip" install --quiet ziglang==0.15.2 cargo-zigbuild==0.24.1 >&2
    fi
    PATH=$zig/bin:$PATH
    cargo='cargo-zigbuild'
}

has_standard_library || use_standard_library_source
case $build_std:$target in
    ":$host") ;;
    ":${host%-linux-gnu}-linux-musl")
        # Rust brings musl itself, and ring's C needs nothing of it as long as glibc's checked functions stay out.
        export TARGET_CC="${TARGET_CC:-cc}" TARGET_CFLAGS="${TARGET_CFLAGS:-} -U_FORTIFY_SOURCE"
        ;;
    *-windows-gnu) command -v x86_64-w64-mingw32-gcc >/dev/null || use_zig ;;
    *) use_zig ;;
esac

exec "$cargo" "$command" --locked --target "$target" --target-dir target/cross ${build_std:+"$build_std"} "$@"
