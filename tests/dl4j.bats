#!/usr/bin/env bats
# Deeplearning4j's statistics in every form, and the findings about memory.
# shellcheck disable=SC2154
load common

SAMPLES=$FIXTURES/dl4j

stats() {
    python3 "$ROOT/tests/dl4j_stats.py" "$@"
}

values() {
    tl-join-names | pick counter "select(.name == \"$1\").value"
}

@test "posts give counters, limits and facts, but no hardware id" {
    tl-decode "$SAMPLES/posts.ndjson" >out
    same "$(values score <out) $(values 'gc_time: Young' <out)" '[0.5,1.5,2.5] [7000000,7000000,7000000]'
    same "$(values examples_per_s <out)" '[320,320]'
    same "$(pick track 'select(.limit) | [.name, .limit / 1048576]' <out)" \
        '[["jvm",1000],["off_heap",2000],["device_0",4000]]'
    same "$(pick problem .what <out)" '["repeated_device_memory"]'
    same "$(pick info 'select(.key == "host" or .key == "processors").value' <out)" '[8,"box"]'
    run -1 grep 0a1b2c3d4e5f out
    contains "$(tl-render-text out)" "$(grep -c '"type":"track"' out) counters over 2.00 s"
}

@test "a store reads as the posts do, with linked records, from a file or a pipe" {
    stats --parameters 400 --store stats.bin
    stats | tl-decode --run r | grep -v '"file"' >wanted
    tl-decode --run r stats.bin | grep -v '"file"' | diff - wanted
    gzip -1 <stats.bin | tl-decode --run r | grep -v '"file"' | diff - wanted
}

@test "a store's index goes on to further pages" {
    stats --updates 127000 --store stats.bin
    same "$(tl-decode stats.bin | tl-summarize | pick series .count | jq max)" 127000
}

@test "a cut store keeps its whole records, and a linked record that loops ends" {
    stats --parameters 400 --store stats.bin
    head -c -100 stats.bin >cut.bin
    run -1 --separate-stderr tl-decode cut.bin
    same "$(values score <<<"$output" 2>/dev/null || true)" '[0.5,1.5]'
    printf '\0\x10\0\0\0\x10\0\x08' | tee entry | dd of=stats.bin bs=1 seek=32880 conv=notrunc status=none
    dd if=entry of=stats.bin bs=1 seek=1048576 conv=notrunc status=none
    run -1 --separate-stderr tl-decode stats.bin
    contains "$stderr" 'stats.bin:1048576: a record should lie inside the file'
}

@test "a real job's serialised Java objects give the scores that it printed" {
    for file in stats.sqlite.zst objects.dl4j.zst; do
        tl-decode "$SAMPLES/$file" >out
        same "$(values score <out)" "$(jq -sc . "$SAMPLES/scores.txt")"
        same "$(pick info 'select(.key == "os" and .section == "software" or .key == "parameters").value' <out)" '["Linux",20]'
    done
}

@test "replies that overlap count each sample once" {
    same "$(cat "$SAMPLES/system.json"{,} | tl-decode | values jvm)" '[256,512,769]'
    run -1 --separate-stderr tl-decode <<<'{"updateTimestamp": -1, "memory": {}, "hardware": {}, "software": {}}'
    contains "$stderr" 'there is no session'
}

@test "a bad line is located, and the others are kept" {
    stats | sed '3s/"data": "..../"data": "/' >posts
    run -1 --separate-stderr tl-decode posts
    contains "$stderr" 'posts:3: expected a whole StatsListener record'
    same "$(values score <<<"$output" 2>/dev/null || true)" '[0.5,2.5]'
}

@test "memory near its limit or rising is a finding, and level memory is none" {
    findings() { stats --updates 40 "$@" | tl-decode | tl-summarize | tl-summarize | pick finding '[.kind, .name]'; }
    same "$(findings --start 800)" '[]'
    same "$(findings --start 950)" '[["memory_limit","jvm"]]'
    same "$(findings --step 10)" '[["growth","jvm"]]'
}

@test "a reply keeps its other figures when memory has no maximum, or a device no size" {
    jq '.memory["0"] |= (.values[1] |= map("Infinity") | .maxBytes[1] = 0 | .currentBytes[1] = 77) |
        .hardware["0"] |= .[:4] + [["Device Name (0)", "0"], ["Device Memory (0)", "-"]]' \
        "$SAMPLES/system.json" | tl-decode >out
    same "$(values jvm <out) $(values off_heap <out)" '[256,512,769] [77]'
    same "$(pick info 'select(.key | test("device_")).key' <out)" '["device_0"]'
}

@test "PyTorch's and Ascend's memory is in bytes too, and a device's has its limit" {
    jq -n '{deviceProperties: [range(2) | {id: ., name: "Card", totalGlobalMem: (1000 + .)}], traceEvents: [
        {ph: "i", cat: "cpu_instant_event", name: "[memory]", pid: 1, tid: 1, ts: 1,
         args: {"Device Id": 1, "Total Allocated": 500, "Total Reserved": 950}},
        {ph: "C", name: "APP/HBM", pid: 2, ts: 1, args: {KB: 3}}]}' | tl-decode | tl-summarize >out
    same "$(pick track 'select(.unit == "bytes") | [.name, .limit]' <out | jq -c sort)" \
        '[["Device 1 memory allocated",1001],["Device 1 memory reserved",1001],["NPU APP/HBM",null]]'
    same "$(pick series .max <out | jq -c sort) $(pick info .key <out)" '[500,950,3072] ["device_1","device_1_max"]'
    same "$(pick finding 'select(.kind == "memory_limit").name' <out)" '["Device 1 memory reserved"]'
}

@test "statistics of parameters are counted as unread, and the JVM's heap is called reserved" {
    same "$(stats --updates 5 --parameters 2 | tl-decode | pick problem '[.what, .count]')" '[["unread_statistics",5]]'
    contains "$(stats --start 950 | tl-report --text)" 'That is heap reserved'
}
