#!/bin/sh
# Usage: demo.sh CCN
# One question, from Claude's hook to a phone and back, in a scratch folder. `ccn answer` plays the phone.
set -eu

ccn=$1
event=$(dirname "$0")/../tests/payloads/permission_request.question_single.json
scratch=$(mktemp -d)
started=''

finish() {
    # shellcheck disable=SC2086 # One word for each process.
    kill $started 2>/dev/null || true
    wait
    rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 130' HUP INT TERM

# on computer|phone ARGUMENT...: becomes ccn, with a home of its own and none of the user's settings.
on() {
    home=$scratch/$1
    shift
    exec env -i PATH="$PATH" TERM="${TERM:-dumb}" ${NO_COLOR:+NO_COLOR=1} HOME="$home" CCN_HOME="$home" \
        CLAUDE_CONFIG_DIR="$scratch/claude" CLAUDE_PID=$$ CCN_COMPUTER_NAME=demo CCN_PRESENCE=away \
        CCN_DESKTOP_NOTIFICATIONS=off CCN_KEEP_AWAKE=off "$ccn" "$@"
}

# await_line PID FILE PATTERN
await_line() {
    until grep -s "$3" "$2"; do
        kill -0 "$1" 2>/dev/null || { cat "$2" >&2 && exit 1; }
        sleep 0.05
    done
}

on computer relay --http --listen 127.0.0.1:0 >"$scratch/relay" 2>&1 &
started=$!
relay=$(await_line $! "$scratch/relay" '^http://')
echo "1. A relay runs at $relay. It sees only ciphertext."

on computer pair --relay "$relay" >"$scratch/pairing" 2>&1 &
started="$started $!"
link=$(await_line $! "$scratch/pairing" '^http.*#v=1')
(on phone answer --pair "$link" --name 'demo phone') >/dev/null
wait $!
echo '2. This terminal is paired as the phone. A real one would scan a QR code.'

# Claude Code keeps this file while its own dialog is open. It tells the hook that typing need not end the wait.
session=$(sed -n 's/.*"session_id": "\(.*\)".*/\1/p' "$event")
mkdir -p "$scratch/claude/sessions"
printf '{"sessionId":"%s","status":"waiting","waitingFor":"input needed","statusUpdatedAt":%s000}' \
    "$session" "$(date +%s)" >"$scratch/claude/sessions/$$.json"
on computer hook <"$event" >"$scratch/decision" &
hook=$!
started="$started $hook"
printf '3. Claude asks a question, and "ccn hook" sends it to the phone.\n\n'

if [ -t 0 ]; then
    on phone answer </dev/tty &
    started="$started $!"
else
    echo 'Nobody is at the terminal, so the demo picks "React".'
    (on phone answer React)
fi
wait "$hook"

printf '\n4. The hook prints the answer for Claude Code:\n\n'
printf '%s\n' "$(cat "$scratch/decision")"
