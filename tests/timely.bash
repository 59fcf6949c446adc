# shellcheck disable=SC2034
LOGS=$FIXTURES/timely

# log FILE EVENT...: writes a log; see timely_log.py.
log() {
    printf '%s\n' "${@:2}" | python3 "$ROOT/tests/timely_log.py" "$1"
}

# unpack LAYOUT: that fixture's files, uncompressed, in the folder "run".
unpack() {
    rm -rf run
    mkdir run
    zstd -qd "$LOGS/$1"/* --output-dir-flat run
}

# A dataflow in which Source feeds the region's Map, whose output goes on to Sink.
GRAPH=('[1, "Operates", 1, [0, 1], "Source"]' '[2, "Channels", 10, [0], 1, 0, 2, 0, ""]'
    '[3, "Channels", 11, [0, 2], 0, 0, 1, 0, ""]' '[4, "Operates", 3, [0, 2, 1], "Map"]'
    '[5, "Channels", 12, [0, 2], 1, 0, 0, 0, ""]' '[6, "Operates", 2, [0, 2], "Region"]'
    '[7, "Channels", 13, [0], 2, 0, 3, 0, ""]' '[8, "Operates", 4, [0, 3], "Sink"]'
    '[9, "Operates", 0, [0], "Flow"]')

# activations ID COUNT NS: events, one a line, of so many activations of that length.
activations() {
    jq -nc "range($2) | (100 + . * 2 * $3) as \$t | [\$t, \"Schedule\", $1, 0], [\$t + $3, \"Schedule\", $1, 1]"
}
