#!/usr/bin/env bats
# Past each limit of tl(7), a quick refusal that names it, in bounded memory.
# shellcheck disable=SC2154 # run sets $stderr
load common
load chrome

# refuses MESSAGE COMMAND: the sanitizers reserve terabytes of addresses, so they go unlimited.
refuses() {
    local bound='ulimit -v 2500000'
    [ -z "${TL_SANITIZED:-}" ] || bound=:
    run -1 --separate-stderr timeout 120 bash -c "$bound; $2 >out"
    contains "$stderr" "$1"
}

endless() {
    tr '\0' "$1" </dev/zero
}
export -f endless

@test "a Chrome event, a line of ftrace text and a first record have a largest size" {
    refuses 'smaller than 64 MiB' "{ printf '[{\"ph\":\"X\",\"name\":\"'; endless a | head -c 110M; } | tl-decode"
    refuses 'at most 64 MiB' "{ cat '$FIXTURES/kernel/two-threads.txt'; endless a; } | tl-decode"
    same "$(pick span 'select(.tid) | 1' <out | jq length)" 5
    refuses 'run tl-decode first' 'endless a | tl-summarize'
}

@test "JSON has a deepest nesting" {
    nested() {
        events "$(whole a 1 2 "\"args\":{\"k\":$(printf "[%.0s" $(seq "$1"))$(printf "]%.0s" $(seq "$1"))}")" "$(whole b 3 1)"
    }
    nested 2000 | tl-decode | tl-summarize --by args.k | tl-render-html >page
    nested 100000 >t.json
    refuses 'nested at most 2,048 deep' 'tl-decode t.json'
    same "$(pick span .name <out)" '["b"]'
}

@test "a length that the input only claims takes no memory" {
    printf '\n\002\100\001\n\377\377\377\177abc' >claimed
    refuses 'ends inside this packet' 'tl-decode --format perfetto claimed'
    printf '\n\002\100\001\n\377\377\377\377\377\177abc' >claimed
    refuses 'at most 256 MiB' 'tl-decode --format perfetto claimed'
    { zstd -qdc "$FIXTURES/timely/B5/timely.worker-0.bin.zst"; printf '\377\377\377\377\377\377\377\177\001\0\0\0'; } >timely.bin
    refuses '64 MiB' 'tl-decode timely.bin'
    { cat "$FIXTURES/armnn/capture.bin"; printf '\0\0\0\014\377\377\377\377'; } >capture.bin
    refuses '16 MiB at most' 'tl-decode capture.bin'
}

@test "compressed data does not expand without end" {
    printf '{"traceEvents":[],"padding":"' | zstd >start.zst
    endless a | head -c 16M | zstd >more.zst || true
    refuses 'expand at most 1,000 times' '{ cat start.zst; while cat more.zst; do :; done; } | tl-decode'
}

@test "nor do compressed packets, each of them small" {
    python3 - >bomb <<'PYTHON'
import subprocess, sys
padding = b"\n\x84\x80\x40" + b"\x42\x80\x80\x40" + bytes(1 << 20)
packed = subprocess.run(["zstd", "-19", "--no-check"], input=padding, capture_output=True).stdout
sys.stdout.buffer.write((bytes([10, len(packed) + 3, 0xAA, 0x08, len(packed)]) + packed) * 10000)
PYTHON
    refuses 'expand at most 1,000 times' 'tl-decode bomb'
}

@test "an Arm NN report and a Java object have a deepest nesting" {
    { printf '{"ArmNN": {"kept": {"raw": [1]},'; printf '"e":{%.0s' {1..100}; printf '}%.0s' {1..102}; } >report.json
    refuses 'nest 64 deep at most' 'tl-decode report.json'
    same "$(pick span .name <out)" '["kept"]'
    { printf '\254\355\0\5'; printf 's%.0s' {1..100000}; } | base64 -w 0 | jq -Rc '{type: "Update", data: .}' >post
    refuses 'nest at most 64 deep' 'tl-decode --format dl4j-posts post'
}

@test "a Java object and a stored DL4J record have a largest size" {
    python3 - <<'PYTHON'
import base64, json, struct
nulls = b"\xac\xed\0\5u\x70" + struct.pack(">I", 1 << 21) + b"\x70" * (1 << 21)
json.dump({"type": "Update", "data": base64.b64encode(nulls).decode()}, open("post", "w"))
with open("sparse.dl4j", "wb") as store:
    store.write(b"\x4a\x03".ljust(32, b"\0") + struct.pack(">Q", 1 << 3))
    store.seek(32880)
    for chunk in range(16, 4200):
        store.write(struct.pack(">Q", 65520 << 48 | chunk << 16 | 8))
        store.seek(chunk << 16)
PYTHON
    refuses '2 million parts' 'tl-decode --format dl4j-posts post'
    refuses '256 MiB at most' 'tl-decode sparse.dl4j'
}

@test "DL4J's posts, replies and workers have their limits" {
    refuses 'at most 67108864 bytes' "endless a | tl-decode --format dl4j-posts"
    refuses 'under 256 MiB' "endless ' ' | tl-decode --format dl4j-system"
    jq -nc '{updateTimestamp: 0, memory: [range(4097) | {key: tostring, value: {}}] | from_entries}' >reply.json
    refuses '4,096 workers at most' 'tl-decode reply.json'
    same "$(grep -c '"type":"source"' out)" 4096
}

@test "times and CPUs have a range" {
    events "$(whole a 9e15 1)" >t.json
    refuses 'within 73 years' 'tl-decode t.json'
    sed 's/\[000\]/[9000]/' "$FIXTURES/kernel/two-threads.txt" >cpus.txt
    refuses '8,192' 'tl-decode cpus.txt'
}

@test "10,000-deep recursion of begins and ends has its self times" {
    jq -nc '[(range(10000) | {ph: "B", name: "r", ts: .}), (range(10000) | {ph: "E", ts: (10000 + .)})]' | tl-decode |
        tl-summarize >summary
    same "$(pick stat 'select(.by == "name") | [.count, .self, .inclusive]' <summary)" '[[10000,19999000,19999000]]'
    tl-render-html summary >page
}

@test "Timely scopes have a deepest nesting" {
    scope() {
        jq -nc "[1, \"Operates\", 0, [0], \"Flow\"], [2, \"Operates\", 1, [0, 1], \"Map\"], [3, \"Operates\", 2, [range($1)], \"Deep\"]" |
            python3 "$ROOT/tests/timely_log.py" timely.worker-0.bin
    }
    scope 256
    same "$(tl-decode timely.worker-0.bin | pick node 'select(.name == "Deep").addr // empty | length')" '[256]'
    scope 257
    refuses 'nested at most 256 deep' 'tl-decode timely.worker-0.bin'
    same "$(pick node .name <out | jq -c unique)" '["Flow","Map"]'
}

@test "an end looks through 1,024 open begins" {
    for depth in 1023 1024; do
        jq -nc "[{ph: \"B\", name: \"a\", ts: 0}, (range($depth) | {ph: \"B\", name: \"b\", ts: 1}), {ph: \"E\", name: \"a\", ts: 2}]" |
            tl-decode | pick problem .what
    done >problems
    same "$(paste -s problems)" $'[]\t["unmatched_end"]'
}

@test "the largest zstd window is read, and named when there is no room for it" {
    events "$(whole a 1 2)" | zstd --long=31 >long.zst
    same "$(tl-decode long.zst | pick span .name)" '["a"]'
    [ -n "${TL_SANITIZED:-}" ] || refuses 'needs more memory than there is' 'ulimit -v 500000; tl-decode long.zst'
}
