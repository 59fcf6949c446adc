# For tests of --listen. The command's stderr goes to the file "messages".

# listening COMMAND...: starts a command that listens on port 0, in a process group of its own.
# Sets $listener and $port.
listening() {
    : >messages # or an earlier listener's line could be taken for its own
    setsid env --default-signal=INT "$@" 2>messages 3>&- &
    listener=$!
    eventually grep -q 'listening on' messages
    # shellcheck disable=SC2034
    port=$(sed -n '1s/.*listening on .*://p' messages)
}

# eventually COMMAND...: succeeds once the command does, within 20 seconds.
eventually() {
    local try
    for ((try = 0; try < 1000; try++)); do
        "$@" 2>/dev/null && return
        sleep 0.02
    done
    return 1
}

teardown() {
    [ -z "${listener:-}" ] || { kill -KILL -- "-$listener" && wait "$listener"; } 2>/dev/null || true
}
