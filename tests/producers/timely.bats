#!/usr/bin/env bats
# Real Timely programs, with the logging lines of tl-inputs(7). Needs cargo.
# shellcheck disable=SC2154
load ../common
load ../listen

export ROUNDS=40 BATCH=100

program() {
    "$BATS_TEST_DIRNAME/timely/build" "${PRODUCERS_DIR:-$ROOT/build/producers}" "$1"
}

# Every edge that the program inserts is held once, and every message has both its ends.
is_whole_run_of() {
    tl-summarize all | tl-arrange-stats | tl-flowpair --only >results
    same "$(pick source .rank <results | jq -c sort)" "$(jq -nc "[range($1)]")"
    same "$(pick arrangement 'select(.name == "Edges" and .source == null) | .size_before_drop' <results)" \
        "[$((ROUNDS * BATCH))]"
    same "$(pick problem .what <results) $(pick flow_stat '.unpaired // empty' <results)" '[] []'
    [ -n "${PAUSE_AFTER:-}" ] || contains "$(pick finding .kind <results)" growth
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

two_processes() {
    printf '127.0.0.1:%s\n' "$(free_port)" "$(free_port)" >hosts
    "$1" -w 2 -n 2 -p 0 -h hosts &
    local first=$!
    "$1" -w 2 -n 2 -p 1 -h hosts
    wait "$first"
}

@test "the lines for files work on timely 0.29 and the newest, also as two processes" {
    for release in 0.29 newest; do
        rm -rf logs
        two_processes "$(program $release)"
        tl-decode logs >all
        is_whole_run_of 4
    done
}

@test "the lines for sockets work on timely 0.29 and the newest, also as two processes" {
    for release in 0.29 newest; do
        built=$(program $release)
        listening tl-decode --listen 0 --connections 8 -o all
        TIMELY_WORKER_LOG_ADDR=127.0.0.1:$port two_processes "$built"
        wait "$listener"
        is_whole_run_of 4
    done
}

@test "an unchanged timely 0.12 program is received, and replayed" {
    built=$(program 0.12)
    listening tl-decode --listen 0 --save saved -o all
    TIMELY_WORKER_LOG_ADDR=127.0.0.1:$port DIFFERENTIAL_LOG_ADDR=127.0.0.1:$port "$built" -w 3
    wait "$listener"
    is_whole_run_of 3
    tl-decode saved >all
    is_whole_run_of 3
}

@test "a timely 0.12 program outlives Ctrl-C on the report" {
    built=$(program 0.12)
    listening tl-report --listen 0 --save saved -o report.txt
    ROUNDS=100 BATCH=4 TIMELY_WORKER_LOG_ADDR=127.0.0.1:$port "$built" -w 2 &
    running=$!
    eventually test -s saved/connection-1.bin
    kill -INT -- "-$listener"
    wait "$listener"
    contains "$(cat report.txt)" 'collection was stopped'
    wait "$running"
}

@test "ddshow-sink's files are read, with their progress" {
    SINK_FOLDER=logs SINK_PROGRESS=1 "$(program 0.12)" -w 2
    tl-decode logs >all
    is_whole_run_of 2
    contains "$(pick edge_progress .produced <all | jq 'add > 0')" true
}

@test "a program that pauses shows all that it has done within 3 s, and is not dropped" {
    export PAUSE_AFTER=4
    for release in 0.12 0.29 newest; do
        built=$(program $release)
        listening bash -c 'tl-decode --listen 0 | tee all | tl-render-text --every 2s -o live.txt'
        TIMELY_WORKER_LOG_ADDR=127.0.0.1:$port DIFFERENTIAL_LOG_ADDR=127.0.0.1:$port \
            "$built" -w 2 >printed &
        eventually awk 'END { exit NR != 2 }' printed
        sleep 3
        grep -qE "^ *$((5 * BATCH)) .*Edges" live.txt
        wait $! "$listener"
        is_whole_run_of 2
    done
}
