#!/usr/bin/env bats
# Decoding Timely and Differential logs. Each fixture is a real capture, named for its layout.
# LAYOUT.json is what the program itself tallied from its events before they were serialized.
# A3, R2 and B6 are runs of tests/producers/timely that insert 24 edges.
# shellcheck disable=SC2154
load common
load timely

tallies() {
    tl-summarize | tl-arrange-stats | jq -sSc '
        . as $all | def of($type; $source): $all[] | select(.type == $type and .source == $source);
        (map(select(.type == "node" and .id) | {(.node): .id}) | add) as $ids |
        map(select(.type == "source") | .source as $s | first(of("track"; $s).track) as $track | {(.rank | tostring): (
            (of("worker"; $s) | {events, parked}) +
            {operators: [of("stat"; $s) | {($ids[.node]): [.name, .count, .total, .self]}] | add,
             arrangements: [of("arrangement"; $s) | {($ids[.node]): [.batches, .merges_begun, .merges, .min_size,
                 .max_size, .size_before_drop, .max_shares, .max_batcher_records, .shortfalls]}] | add,
             sent: [$all[] | select(.track == $track and .role == "send").records] | add} +
            ([of("progress"; $s) | [.sends, .receives, .message_updates, .message_changes, .capability_updates,
                 .capability_changes]] | if . == [] then {} else {progress: transpose | map(add)} end))}) | add'
}

@test "each layout gives the figures that the program tallied" {
    for layout in A1 R1 B1 B2 B3 B4 B5; do
        same "$(tl-decode "$LOGS/$layout" | tallies)" "$(jq -Sc . "$LOGS/$layout.json")"
    done
}

@test "the newest layouts hold what the program inserted, and pair every message" {
    for layout in A3 R2 B6; do
        tl-decode "$LOGS/$layout" | tl-arrange-stats | tl-flowpair >out
        same "$(pick source .rank <out)" '[0,1]'
        same "$(pick arrangement 'select(.name == "Edges" and .sources) | .size_before_drop' <out)" '[24]'
        same "$(pick endpoint 1 <out) $(pick problem 1 <out)" '[] []'
    done
}

@test "layout A2 reads as B5 does" {
    events=("${GRAPH[@]}" '[20, "Schedule", 3, 0]' '[1000000025, "Schedule", 3, 1]' '[1000000030, "Park", 0, 0]' '[1000000090, "Park", 1]')
    log b5/worker-7.bin "${events[@]}"
    printf '%s\n' "${events[@]}" | python3 "$ROOT/tests/timely_log.py" a2/log --a2
    diff <(tl-decode --run r a2 | jq -c 'del(.file)') <(tl-decode --run r b5 | jq -c 'del(.file)')
    same "$(tl-decode a2 | pick span '[.dur, .activity]')" '[[1000000005,null],[60,"idle"]]'
}

@test "a layout can be named, and a wrong or unknown one is refused" {
    cmp <(tl-decode --format timely:B3 "$LOGS/B3") <(tl-decode "$LOGS/B3")
    run -1 --separate-stderr tl-decode --format timely:A1 "$LOGS/B3"
    contains "$stderr" 'expected a Timely or Differential log in a known layout'
    run -2 tl-decode --format timely:B9 "$LOGS/B3"
    log new '[1, "Unknown"]' '[2, "Unknown"]'
    run -1 --separate-stderr tl-decode new
    contains "$stderr" 'in a known layout'
}

@test "named files in any order read as their folder does" {
    unpack B5
    cmp <(tl-decode run) <(tl-decode run/timely.worker-1.bin run/diff* run/timely.worker-0.bin)
}

@test "the worker is found on standard input: from records, messages or a first line" {
    same "$(cat "$LOGS"/B1/diff* | tl-decode | pick source .rank)" '[1]'
    same "$(cat "$LOGS"/B2/timely* | tl-decode | pick source .rank)" '[1]'
    same "$({ echo worker 12; zstd -dc "$LOGS"/B2/diff*; } | tl-decode | pick source .rank)" '[12]'
    cat "$LOGS"/B2/diff* | tl-decode >out
    same "$(pick source .rank <out)" '[null]'
    contains "$(pick problem .what <out)" unknown_worker
}

@test "one worker's log twice is an error, not double the time" {
    unpack B5
    tl-decode run | pick span 1 >once
    cp run/timely.worker-0.bin run/timely.worker-0.copy.bin
    run -1 --separate-stderr tl-decode run
    contains "$stderr" 'worker 0 already has such a log'
    same "$(pick span 1 <<<"$output")" "$(cat once)"
}

@test "a log cut at any byte is partial, with status 1" {
    log whole '[1, "Operates", 0, [0], "F"]' '[2, "Schedule", 0, 0]'
    mkdir run
    cp whole run/timely.worker-1.bin
    for ((size = 0; size < $(stat -c %s whole); size++)); do
        head -c $size whole >run/timely.worker-0.bin
        tl-decode run >out 2>messages && false
        same $? 1
    done
    for layout in A1 A3 R2 B2 B6; do
        unpack $layout
        file=$(find run -type f -printf '%s %p\n' | sort -n | sed -n '$s/.* //p')
        for size in -1 -64 20001 300 17; do
            truncate -s $size "$file"
            tl-report --text run >report 2>messages && false
            same $? 1
            grep -q '^Partial' report
            grep -q "$file:[0-9]*: " messages
        done
    done
}

@test "the events before a cut are kept, even those of the frame that is cut" {
    for layout in A3 B2 B6; do
        unpack $layout
        file=$(find run -type f -printf '%s %p\n' | sort -n | sed -n '$s/.* //p')
        head -c 12000 "$file" >shorter
        head -c 12400 "$file" >longer
        count() { { tl-decode "$1" 2>/dev/null || true; } | pick info .value | jq add; }
        (($(count shorter) > 50 && $(count longer) > $(count shorter)))
    done
}

@test "reading resumes after a bad frame that gives its length" {
    log run/worker-0.bin '[1, "Text", "before"]' '[2, "Unknown"]' '[3, "Text", "after"]'
    run -1 --separate-stderr tl-decode run
    contains "$stderr" 'worker-0.bin:94: an event should be of a known kind'
    same "$(pick span '[.name, .ts, .dur]' <<<"$output")" '[["before",1,0],["after",3,0]]'
}

@test "nodes come parents first, with numbered paths and their lives" {
    log run/worker-0.bin '[1, "Operates", 2, [0, 1], "Map"]' '[2, "Operates", 3, [0, 2], "Map"]' \
        '[3, "Operates", 1, [0], "Flow"]' '[9, "Shutdown", 3]'
    same "$(tl-decode run | pick node '[.kind, .path, .addr, .created, .dropped]')" \
        '[["dataflow","Flow",[0],3,null],["operator","Flow/Map",[0,1],1,null],["operator","Flow/Map#2",[0,2],2,9]]'
}

@test "operators and channels that were never declared are counted" {
    log run/worker-0.bin "${GRAPH[@]}" '[20, "Schedule", 77, 0]' '[21, "Messages", 1, 88, 0, 0, 0, 5]' '[25, "Schedule", 77, 1]'
    tl-decode run | tl-summarize >out
    same "$(pick program '[.operators, .undeclared_operators, .edges, .undeclared_channels]' <out)" '[[3,1,4,1]]'
    same "$(pick problem .what <out)" '["undeclared_operator","undeclared_channel"]'
}

@test "progress is counted for each channel" {
    tl-decode "$LOGS/R2" >out
    # The 24 edges go once into the loop. Between operators, what is produced is consumed.
    jq -sc '(map(select(.kind == "operator").node) | unique) as $operators |
        (map(select(.type == "edge") | {(.edge): ([.from, .to] - $operators == [])}) | add) as $direct |
        map(select(.type == "edge_progress")) | group_by(.edge) |
        map({direct: $direct[.[0].edge], produced: map(.produced) | add, consumed: map(.consumed) | add})' out >counts
    same "$(jq 'map(select(.direct)) | all(.produced == .consumed) and any(.produced > 0)' counts)" true
    same "$(jq 'any(.produced == 24) and any(.consumed == 24)' counts)" true
}

@test "1,024 workers need few open files" {
    python3 "$ROOT/tests/timely_log.py" run --operators 2 --workers 1024
    same "$(ulimit -n 64; tl-decode run | tl-summarize | pick program '[.workers, .operators]')" '[[1024,2]]'
}
