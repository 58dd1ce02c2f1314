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
build_flags=''

add_rustflags() {
    export RUSTFLAGS="${RUSTFLAGS:-} $*"
}

# Cargo calls this unstable, which is why the release workflow pins its compiler.
compile_standard_library() {
    if [ ! -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library" ] && ! rustup component add rust-src >&2; then
        version=$(rustc -V | cut -d ' ' -f 2)
        scripts/conda-install.sh "$cache/rust-src-$version" --no-deps "rust-src=$version"
        export __CARGO_TESTS_ONLY_SRC_ROOT="$cache/rust-src-$version/lib/rustlib/src/rust/library"
    fi
    export RUSTC_BOOTSTRAP=1
    build_flags=-Zbuild-std=std,panic_abort
}

# The size budget cannot be met with the stock library, which brings unwind tables and a backtrace printer that a
# stripped program never uses. A fixed load address also spares each start its relocations.
build_small() {
    compile_standard_library
    build_flags="$build_flags -Zbuild-std-features=optimize_for_size"
    export CARGO_PROFILE_RELEASE_OPT_LEVEL=z
    add_rustflags -Cforce-unwind-tables=no -Crelocation-model=static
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

if [ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target" >&2; then
    source=rustup
else
    source=none
    compile_standard_library
fi

case $command:$target in build:*-musl) build_small ;; esac

case $source:$target in
    "rustup:$host") ;;
    "rustup:${host%-linux-gnu}-linux-musl")
        # Rust brings musl itself, and ring's C needs nothing of it as long as glibc's checked functions stay out.
        export TARGET_CC="${TARGET_CC:-cc}" TARGET_CFLAGS="${TARGET_CFLAGS:-} -U_FORTIFY_SOURCE"
        ;;
    none:*-musl)
        add_rustflags -Clink-self-contained=no
        use_zig
        ;;
    *-windows-gnu) command -v x86_64-w64-mingw32-gcc >/dev/null || use_zig ;;
    *-apple-darwin)
        # Only a Mac has Apple's SDK. Elsewhere, stubs stand in for the frameworks that read the system's certificates.
        [ "$(uname -s)" = Darwin ] || add_rustflags -Lframework=scripts/macos-stubs
        use_zig
        ;;
    *) use_zig ;;
esac

# shellcheck disable=SC2086 # One word for each flag.
exec "$cargo" "$command" --locked --target "$target" --target-dir target/cross $build_flags "$@"
