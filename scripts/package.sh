#!/bin/sh
# Usage: package.sh FOLDER TARGET=BINARY...
# Writes a release's files: an archive for each build, the installers, and SHA256SUMS.
# CCN_BUILD_RELEASE_URL, the address that they will be served from, is stamped into the installers.
set -eu

source=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
output=$(cd "$1" && pwd)
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp "$source/LICENSE" "$source/README.md" "$work"
for build in "$@"; do
    target=${build%%=*}
    case $target in
        *-windows-*)
            install -m 755 "${build#*=}" "$work/ccn.exe"
            rm -f "$output/ccn-$target.zip"
            (cd "$work" && zip -qX "$output/ccn-$target.zip" ccn.exe LICENSE README.md)
            ;;
        *)
            install -m 755 "${build#*=}" "$work/ccn"
            tar -czf "$output/ccn-$target.tar.gz" -C "$work" --owner=0 --group=0 --numeric-owner ccn LICENSE README.md
            ;;
    esac
done

cd "$output"
url=${CCN_BUILD_RELEASE_URL:-}
sed "s|^RELEASE_URL=''|RELEASE_URL='$url'|" "$source/install.sh" >install.sh
sed "s|ReleaseUrl = ''|ReleaseUrl = '$url'|" "$source/install.ps1" >install.ps1
if command -v sha256sum >/dev/null; then sha256='sha256sum'; else sha256='shasum -a 256'; fi
$sha256 ccn-* install.sh install.ps1 >SHA256SUMS
