#!/bin/sh
# Usage: conda-install.sh FOLDER PACKAGE...
# Installs from conda-forge with whichever client the machine has. The folder exists afterwards only if that worked.
set -eu

folder=$1
shift
[ -d "$folder" ] && exit 0
if ! client=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "cannot fetch $*: that takes micromamba, mamba or conda" >&2
    exit 1
fi
echo "fetching $* from conda-forge" >&2
trap 'rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
"$client" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
trap - EXIT
