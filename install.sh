#!/bin/sh
# Installs or upgrades ccn, adds its hooks to Claude Code, and at a terminal goes on to pair a phone.
#
#   install.sh [--binary FILE] [OPTION FOR ccn setup]...
#
#   --binary FILE       install this build, and download nothing
#   CCN_INSTALL_DIR     where ccn goes (default: ~/.local/bin)
#   CCN_DOWNLOAD_BASE   a mirror's URL, or a folder, that holds the output of `make dist`
set -eu

# A release stamps its own address in here.
RELEASE_URL=''

# Every build of this ccn holds these words. Another product's ccn does not.
SIGNATURE='answer Claude Code from your phone'

fail() {
    printf 'ccn: %s\n' "$1" >&2
    [ $# -lt 2 ] || printf 'hint: %s\n' "$2" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

is_ours() {
    [ -f "$1" ] && LC_ALL=C grep -qF "$SIGNATURE" "$1"
}

target() {
    case $(uname -m) in
        x86_64 | amd64) processor=x86_64 ;;
        aarch64 | arm64) processor=aarch64 ;;
        *) fail "there is no build for $(uname -m) processors" 'build from source with "make install"' ;;
    esac
    case $(uname -s) in
        Linux) echo "$processor-unknown-linux-musl" ;;
        Darwin) echo "$processor-apple-darwin" ;;
        *) fail "there is no build for $(uname -s)" 'on Windows use install.ps1, and elsewhere "make install"' ;;
    esac
}

fetch() {
    case $base in
        http://* | https://*)
            if has curl; then
                curl -fsSL --connect-timeout 30 -o "$work/$1" "$base/$1"
            elif has wget; then
                # With no timeout option, since that crashes some builds of BusyBox.
                wget -q -O "$work/$1" "$base/$1"
            else
                fail "cannot download $base/$1: neither curl nor wget is installed"
            fi
            ;;
        *) cp "${base#file://}/$1" "$work/$1" ;;
    esac || fail "cannot fetch $base/$1" 'nothing was changed'
}

sha256() {
    if has sha256sum; then
        sha256sum
    elif has shasum; then
        shasum -a 256
    else
        fail 'cannot check the download: neither sha256sum nor shasum is installed'
    fi
}

# Leaves the checked binary in $work/ccn.
download() {
    base=${CCN_DOWNLOAD_BASE:-$RELEASE_URL}
    [ -n "$base" ] || fail 'this installer is not from a release, so it has no address to download from' \
        'set CCN_DOWNLOAD_BASE to a URL or folder with the output of "make dist", or run "make install" in the source'
    base=${base%/}
    archive=ccn-$(target).tar.gz
    echo "Fetching $base/$archive"
    fetch SHA256SUMS
    fetch "$archive"
    sum=$(sha256 <"$work/$archive")
    grep -qxF "${sum%% *}  $archive" "$work/SHA256SUMS" ||
        fail "$archive does not match its checksum" 'nothing was changed; try again'
    tar -xzf "$work/$archive" -C "$work" ccn || fail "cannot unpack $archive" 'nothing was changed'
}

# A rename within one folder is atomic, and does not disturb a hook that is running the old binary.
put_in_place() {
    { mkdir -p "$folder" && staged=$(mktemp "$folder/.ccn.XXXXXX") && cat "$1" >"$staged"; } ||
        fail "cannot write to $folder" 'choose another folder with CCN_INSTALL_DIR'
    chmod 755 "$staged"
    version=$("$staged" --version </dev/null) || fail 'the new ccn does not run here' 'nothing was changed'
    mv -f "$staged" "$ccn"
    echo "Installed ${version%% (*} as $ccn"
}

check_path() {
    found=$(command -v ccn) || found=''
    if [ -z "$found" ]; then
        echo "Note: $folder is not on your PATH. The hooks do not need it. To type \"ccn\", add to your profile:"
        echo "    export PATH=\"$folder:\$PATH\""
    elif ! cmp -s "$found" "$ccn"; then
        echo "Note: typing \"ccn\" runs $found, not this one. The hooks use the full path."
    fi
}

pair_if_needed() {
    "$ccn" devices --json </dev/null | grep -q '"name"' && return
    # Standard input may be this script, so the keyboard is /dev/tty.
    if [ -t 1 ] && (: </dev/tty) 2>/dev/null; then
        "$ccn" pair </dev/tty && return
    fi
    echo "To pair a phone, run: $ccn pair"
}

main() {
    binary=''
    if [ "${1:-}" = --binary ]; then
        binary=${2:-}
        is_ours "$binary" || fail "--binary needs a build of ccn, and \"$binary\" is not one"
        shift 2
    fi
    folder=${CCN_INSTALL_DIR:-$HOME/.local/bin}
    case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
    ccn=${folder%/}/ccn
    if { [ -e "$ccn" ] || [ -L "$ccn" ]; } && ! is_ours "$ccn"; then
        fail "$ccn is another program, so it was left alone" 'choose another folder with CCN_INSTALL_DIR'
    fi

    staged=''
    work=$(mktemp -d)
    trap 'rm -rf "$work" ${staged:+"$staged"}' EXIT
    trap 'exit 130' HUP INT TERM
    [ -n "$binary" ] || download
    put_in_place "${binary:-$work/ccn}"
    "$ccn" setup --refresh "$@" </dev/null ||
        fail 'ccn is installed, but its hooks are not' "mend the above, then run: $ccn setup"
    check_path
    pair_if_needed
}

# The braces make a download that was cut off a syntax error, not half an install.
{
    main "$@"
}
