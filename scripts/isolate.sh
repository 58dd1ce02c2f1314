#!/bin/sh
# Runs a command in fresh network and PID namespaces: it reaches only loopback, and whatever it starts ends with it.
# Where the machine does not allow that, the command runs as it is.
set -eu

if [ "$(id -u)" = 0 ]; then
    as_user=''
    drop_capabilities=''
else
    as_user='--map-current-user --keep-caps'
    drop_capabilities='setpriv --inh-caps=-all --ambient-caps=-all'
fi
namespaces="unshare $as_user --net --pid --fork --kill-child --mount-proc"
PATH=$PATH:/usr/sbin:/sbin
# A hook looks for a terminal among its ancestors, and must not find that of whoever runs the tests.
exec </dev/null

if ! $namespaces ip link set lo up 2>/dev/null; then
    echo 'note: no namespaces here, so this runs on the loopback of the machine itself' >&2
    exec "$@"
fi

# The shell stays as process 1, to collect orphans.
exec $namespaces sh -c "ip link set lo up && $drop_capabilities \"\$@\"; exit \$?" isolate "$@"
