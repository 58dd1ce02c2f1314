#!/bin/sh
# Usage: fetch-tools.sh test|lint|cross|bench...
# Fetches what those make targets need beside Rust and Node. What it cannot get it names, and carries on:
# the tests that need it then skip.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.tools/bin:$PATH:/usr/sbin:/sbin
mkdir -p .tools/bin

has() {
    command -v "$1" >/dev/null 2>&1
}

from_npm() {
    cmp -s package-lock.json node_modules/.installed-lock && return
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
    cp package-lock.json node_modules/.installed-lock
}

# from_conda PROGRAM PACKAGE
from_conda() {
    has "$1" && return
    if scripts/conda-install.sh "$PWD/.tools/$1" "$2"; then
        # Not a link, because some of these programs look for their files beside the name they were run by.
        printf '#!/bin/sh\nexec "%s" "$@"\n' "$PWD/.tools/$1/bin/$1" >".tools/bin/$1"
        chmod +x ".tools/bin/$1"
    else
        echo "missing: $1" >&2
    fi
}

# from_debian PROGRAM:PACKAGE...   Only root installs: a test run should not ask for a password.
from_debian() {
    packages=''
    for wanted in "$@"; do
        has "${wanted%:*}" || [ -e "${wanted%:*}" ] || packages="$packages ${wanted#*:}"
    done
    [ -n "$packages" ] || return 0
    # shellcheck disable=SC2086 # One word for each package.
    if [ "$(id -u)" = 0 ] && has apt-get && apt-get update -qq &&
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages; then
        return
    fi
    echo "missing, by their names in Debian:$packages" >&2
}

# Installing the package would start a web server on port 80, so only its program is unpacked.
nginx_from_debian() {
    has nginx && return
    mkdir -p .tools/nginx
    if has apt-get && (cd .tools/nginx && apt-get download -qq nginx && dpkg-deb --extract nginx_*.deb .); then
        ln -sf ../nginx/usr/sbin/nginx .tools/bin/nginx
    else
        echo 'missing: nginx' >&2
    fi
}

for purpose in "$@"; do
    case $purpose in
        test)
            from_npm
            from_debian chromium:chromium tmux:tmux ip:iproute2 ps:procps strace:strace curl:curl openssl:openssl \
                Xvfb:xvfb xdotool:xdotool xauth:xauth dunst:dunst dbus-daemon:dbus notify-send:libnotify-bin \
                WebKitWebDriver:webkit2gtk-driver zbarimg:zbar-tools busybox:busybox zsh:zsh fish:fish zip:zip
            nginx_from_debian
            from_conda ntfy ntfy=2.21.0
            from_conda pwsh powershell
            ;;
        lint)
            from_npm
            from_debian shellcheck:shellcheck
            from_conda actionlint actionlint
            ;;
        cross)
            from_debian x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64-win32 wine:wine /usr/lib/wine/wine64:wine64 \
                qemu-aarch64:qemu-user
            python3 -c 'import ensurepip' 2>/dev/null || from_debian ensurepip:python3-venv
            ;;
        bench)
            from_npm
            from_debian chromium:chromium tmux:tmux strace:strace curl:curl
            from_conda ntfy ntfy=2.21.0
            ;;
        *)
            echo "fetch-tools.sh: nothing is known about \"$purpose\"" >&2
            exit 2
            ;;
    esac
done
