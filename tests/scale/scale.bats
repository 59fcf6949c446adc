#!/usr/bin/env bats
# Large inputs that are real use, in bounded memory and in linear time. `make test-scale` runs this.
load ../common
load ../tools

REPORT=$FIXTURES/armnn/profiler.json

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -v 4000000 -t 120
}

# works SHAPE COUNT: every tool reads it, and the totals are those it was built from.
works() {
    "$BATS_TEST_DIRNAME/shapes.py" "$1" "$2" | tl-decode >stream
    for tool in "${READERS[@]}"; do
        reader "$tool" stream >"${tool##*[ =]}" || { echo "$tool failed"; false; }
    done
    tl-diff --fail-over 1% stream stream >/dev/null
    same "$(grep -F '"by":"track"' tl-summarize | jq -sc '[(map(.count) | add), (map(.self) | add)]')" "[$2,${2}000]"
    same "$(awk '{ sum += $NF } END { printf "%d", sum }' folded)" "${2}000"
    same "$(tl-decode perfetto | grep -c '^{"type":"span"') $(tl-decode chrome | grep -c '^{"type":"span"')" "$2 $2"
    (($(wc -c <tl-render-html) < 10000000))
}

@test "a million distinct names" {
    works names 1000000
}

@test "100,000 tracks" {
    works tracks 100000
}

@test "recursion 10,000 deep" {
    works recursion 10000
    same "$(pick stat 'select(.by == "name") | [.count, .inclusive]' <tl-summarize)" '[[10000,10000000]]'
}

@test "a record without end is refused" {
    run -1 tl-summarize -o out <(echo '{"type":"stream"}'; cat /dev/zero)
    contains "$output" 'at most 1073741824 bytes'
}

@test "a piped database and an Arm NN report have a largest size" {
    python3 -c 'import sqlite3; sqlite3.connect("small.db").execute("create table STRING_IDS(id, value)")'
    run -1 timeout 20 tl-decode -o out <(cat small.db /dev/zero)
    contains "$output" 'it should be at most 1 GiB'
    run -1 --separate-stderr timeout 20 tl-decode <(cat "$REPORT"; yes)
    # shellcheck disable=SC2154 # run sets $stderr
    contains "$stderr" 'a report should be under 1 GiB'
    same "$(pick span .dur <<<"$output")" "$(tl-decode "$REPORT" | pick span .dur)"
}

# graph OPERATORS: the stream of a program of that many, in scopes of 100.
graph() {
    python3 "$ROOT/tests/timely_log.py" --operators "$1" --scope-size 100 "run$1"
    tl-decode "run$1"
}

@test "a graph of over 100,000 operators is written for Graphviz, and left out of the page" {
    graph 100001 >stream
    tl-render-dot stream >graph.dot
    (($(grep -c -- ' -> ' graph.dot) >= 100000))
    tl-render-html stream >page
    (($(wc -c <page) < 10000000))
}

# The least processor time, in milliseconds, of three reports on a trace of this shape and size.
cost() {
    local TIMEFORMAT='%3U %3S'
    "$BATS_TEST_DIRNAME/shapes.py" "$1" "$2" >trace.json
    for _ in 1 2 3; do
        { time tl-decode trace.json | tl-render-text >report 2>errors; } 2>&1
    done | awk '{ printf "%d\n", ($1 + $2) * 1000 }' | sort -n | sed -n 1p
}

@test "ten times the input costs at most twelve times the time" {
    slow=()
    for shape in plain:300000 flows:100000 names:50000 colliding:50000 tracks:20000 counters:20000 \
        recursion:20000 crossing:20000 async:20000; do
        small=$(cost "${shape%:*}" "${shape#*:}") large=$(cost "${shape%:*}" "${shape#*:}0")
        echo "# $shape: $small ms, and $large ms for ten times as much" >&3
        ((large <= 12 * small)) || slow+=("$shape")
    done
    same "${slow[*]}" ''
}
