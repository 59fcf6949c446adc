#!/usr/bin/env bats
# Arm NN's binary stream and JSON report.
load common

SAMPLES=$FIXTURES/armnn

capture() {
    python3 "$ROOT/tests/armnn_capture.py" "$@"
}

layer_times() {
    tl-summarize | pick stat 'select(.by == "node") | [.name, .count, .total]' | jq -c sort
}

@test "a real capture gives its network, and Arm NN's own description of the model" {
    tl-decode "$SAMPLES/capture.bin" >out
    same "$(pick node '[.id, .path, .attributes.backendId]' <out | jq -c '.[:3]')" \
        '[["8","network",null],["0","network/input","CpuRef"],["1","network/fc","CpuRef"]]'
    same "$(pick edge .id <out) $(pick problem .what <out) $(pick entity .id <out)" '["19","27","35"] [] []'
    contains "$(tl-render-dot out)" relu
    tl-decode --entities "$SAMPLES/capture.bin" | tl-render-text --model | diff - "$SAMPLES/model-description.txt"
}

@test "executions are summed by layer, however long ago it was declared" {
    same "$(capture 2 4000 | tl-decode | layer_times)" \
        '[["layer0",4000,4000000],["layer1",4000,8000000],["network",4000,12016000]]'
}

@test "after late activation each layer keeps its own workload" {
    same "$(tl-decode "$SAMPLES/late-activation.bin.zst" | layer_times | jq -c 'map(select(.[0] == "conv")[2])')" \
        '[555373,1140222]'
    same "$(tl-decode "$SAMPLES/late-activation.bin.zst" | pick problem .what)" '["shared_workload"]'
}

@test "each kind of broken link is a problem, and the status is 0" {
    tl-decode "$SAMPLES/broken-links.bin" >out
    same "$(pick problem .count <out | jq -c '[length, add]')" '[15,16]'
}

@test "counters have the directory's names" {
    same "$(tl-decode "$SAMPLES/counters.bin" | tl-join-names |
        pick counter 'select(.name == "Inferences run").value' | jq -c '[length, add]')" '[98,10]'
    same "$(tl-decode "$SAMPLES/counters.bin" | pick track 'select(.name == "Inferences run").unit')" '["inferences per sample"]'
}

@test "two captures in one folder share no node" {
    capture 1 1 >a.bin
    capture 1 2 >b.bin
    same "$(tl-decode a.bin b.bin | layer_times | jq -c 'map(.[1])')" '[1,2,1,2]'
}

@test "a cut capture keeps what came before, and its last inference is open" {
    capture 2 3 | head -c -70 >cut.bin
    run -1 --separate-stderr tl-decode cut.bin
    # shellcheck disable=SC2154
    contains "$stderr" 'the input ends inside a packet'
    same "$(pick span 'select(.depth == 0) | .open' <<<"$output")" '[null,null,true]'
}

@test "a report gives a span for each raw value, at its start time" {
    same "$(tl-decode "$SAMPLES/profiler.json" | pick span 'select(.depth == 0) | [.name, .ts, .dur]')" \
        '[["inference_measurements",622691790152,54131],["inference_measurements",622694929193,31897]]'
}

@test "an old report is read among console lines, with repeated and unescaped keys" {
    tl-decode "$SAMPLES/old-report.log" >out
    same "$(pick span 'select(.depth >= 2) | [.name, .ts, .dur]' <out | jq -c '.[3:]')" \
        '[["Conv",10000,4000],["Timer/0: \"x\"",10000,1500],["Conv",14000,6000]]'
    same "$(pick problem .what <out)" '["repaired_json","no_start_times"]'
}

@test "a cut report keeps its whole events" {
    head -n 4 "$SAMPLES/old-report.log" >cut.log
    run -1 --separate-stderr tl-decode cut.log
    same "$(pick span 'select(.name == "Conv").dur' <<<"$output")" '[2000,4000]'
}

@test "reports that repeat the earlier ones count each inference once, whatever their shapes lack" {
    tl-decode "$SAMPLES/repeated-reports.log" >out
    same "$(pick span '[.ts / 1000, .dur / 1000, .depth]' <out)" '[[100,50,0],[110,30,1],[200,20,0],[205,10,1]]'
    same "$(pick problem .what <out) $(pick track .tid <out)" '["repaired_json","repeated_report"] [1]'
    same "$(cat "$SAMPLES"/{profiler.json,old-report.log}{,} | tl-decode | pick span 'select(.depth == 0).dur' | jq -c sort)" \
        '[10000,20000,31897,54131]'
}

@test "a counter with a value for each of many cores" {
    python3 - >cores.bin <<'PYTHON'
import struct, sys
def packet(kind, body): sys.stdout.buffer.write(struct.pack("<II", kind, len(body)) + body)
name = struct.pack("<I8s", 7, b"cycles")
counter = struct.pack("<IIIdIII", 304 << 16 | 5, 0, 0, 0.5, 32, 32, 0) + name
packet(0, struct.pack("<4s9I", b"4TIE", 0, 4096, 7, *[40] * 6))
packet(0x20000, struct.pack("<11I", 0, 24, 0, 24, 1 << 16, 24, 4, 1 << 16, 12, 16, 16) + name + counter)
packet(0xC000000, struct.pack("<QHI", 9, 304, 8))
PYTHON
    same "$(tl-decode cores.bin | tl-join-names | pick counter '[.name, .cpu, .value]')" '[["cycles",299,4]]'
}

@test "entities and attributes are in SQL, whose tables are there even if empty" {
    tl-decode --entities "$SAMPLES/capture.bin" >out
    same "$(tl-sql "select count(*) as n from entity where attributes ->> 'type' = 'layer'" <out)" \
        "{\"n\":$(grep -c '^Entity.*type = layer' "$SAMPLES/model-description.txt")}"
    same "$(tl-sql "select attributes from node where name = 'fc'" <out)" '{"attributes":{"backendId":"CpuRef"}}'
    same "$(capture 1 1 | tl-decode | tl-sql 'select count(*) as n from entity, running')" '{"n":0}'
}
