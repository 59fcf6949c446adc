#!/usr/bin/env bats
# tl-export. With TRACE_PROCESSOR naming Perfetto's trace_processor_shell, it reads the exports too.
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    tl-decode >records <<'EOF'
[{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"main"}},
 {"ph":"X","name":"outer","cat":"c","pid":1,"tid":2,"ts":0.001,"dur":10,"tdur":7,"bind_id":1,"flow_out":true,
  "args":{"s":"q\"","n":[1,-2.5,{"t":true}],"none":null,"empty":{}}},
 {"ph":"X","name":"=a;b\n","pid":1,"tid":2,"ts":1,"dur":4},
 {"ph":"X","name":"crossing","pid":1,"tid":2,"ts":8,"dur":6},
 {"ph":"X","name":"receive","pid":"text","tid":0,"ts":5,"dur":2,"bind_id":1,"flow_in":true},
 {"ph":"i","s":"p","name":"of process","pid":1,"ts":3},{"ph":"i","s":"g","name":"global","ts":3},
 {"ph":"B","name":"endless","pid":1,"tid":3,"ts":3},
 {"ph":"b","name":"job","cat":"io","id":1,"pid":1,"ts":2},{"ph":"e","name":"job","cat":"io","id":1,"pid":1,"ts":6},
 {"ph":"C","name":"heap","pid":1,"ts":2,"args":{"used":1.5}}]
EOF
}

spans() {
    tl-join-names | pick span '[.name, .kind, .ts, .dur, .self, .cpu_dur, .open, .args]' | jq -c sort
}

statistics() {
    tl-summarize | pick stat 'select(.by == "name") | [.name, .kind, .count, .total, .self, .open]'
}

@test "decoding an export gives the same spans, counters and flows" {
    for format in chrome perfetto; do
        tl-export --to $format records | tl-decode >again
        same "$(spans <again)" "$(spans <records)"
        same "$(tl-join-names again | pick counter '[.name, .ts, .value]')" '[["heap used",2000,1.5]]'
        same "$(tl-flowpair again | pick flow '[.from_name, .to_name]')" '[["outer","receive"]]'
    done
}

@test "real traces keep their statistics, merged into one" {
    tl-decode "$FIXTURES"/real/{clang,cmake-configure,node-http}.json.gz >real
    for format in chrome perfetto; do
        same "$(tl-export --to $format real | tl-decode | statistics)" "$(statistics <real)"
    done
}

@test "scheduling keeps its thread states and frequencies" {
    tl-decode "$FIXTURES/kernel/two-threads.txt" >kernel
    for format in chrome perfetto; do
        tl-export --to $format kernel | tl-decode | tl-summarize >again
        same "$(pick thread_stat '[.pid, .tid, .thread, .running, .runnable, .sleeping, .blocked]' <again)" \
            '[[10,10,"app",150000,70000,280000,0],[10,11,"io pool",70000,80000,0,300000]]'
        same "$(pick series '[.min, .max]' <again)" '[[300000,1800000]]'
    done
}

@test "sources with the same pid stay apart, on a corrected clock" {
    # b's clock is 1000 ns behind: messages seem to take -900 one way and 1100 the other.
    for source in a b; do
        echo "{\"type\":\"source\",\"source\":\"$source\",\"origin\":\"0\"}"
        echo "{\"type\":\"track\",\"track\":\"$source\",\"source\":\"$source\",\"kind\":\"thread\",\"pid\":1,\"tid\":1}"
    done >ranks
    printf '%s\n' 'a 5000 send x' 'b 4090 recv x' 'b 6000 send y' 'a 7090 recv y' | jq -Rc 'split(" ") |
        {type: "span", track: .[0], ts: (.[1] | tonumber), dur: 10, name: (.[2] + .[3])} as $span |
        $span, $span + {type: "endpoint", role: .[2], key: .[3]}' >>ranks
    for format in chrome perfetto; do
        tl-export --to $format ranks | tl-decode | tl-join-names >again
        same "$(pick span '[.process, .name, .ts]' <again)" '[["a","sendx",5000],["b","recvx",5090],["b","sendy",7000],["a","recvy",7090]]'
        same "$(tl-flowpair again | pick flow .latency)" '[100,100]'
    done
}

@test "Perfetto reads both formats" {
    [ -n "${TRACE_PROCESSOR:-}" ] || skip "TRACE_PROCESSOR is not set"
    tl-decode "$FIXTURES/kernel/two-threads.txt" >kernel
    for format in chrome perfetto; do
        tl-export --to $format -o trace records kernel
        same "$("$TRACE_PROCESSOR" trace -Q "SELECT count(*), sum(max(dur, 0)), (SELECT count(*) FROM flow),
            (SELECT round(sum(dur) / 1000.0) FROM sched JOIN thread USING (utid) WHERE tid AND dur > 0),
            (SELECT count(*) FROM stats WHERE value AND severity != 'info') FROM slice" 2>/dev/null | tail -n 1)" 9,176000,1,220.000000,0
    done
}

@test "folded stacks hold self time, from spans or from a summary" {
    tl-export --to folded records >stacks
    same "$(grep -v '=a' stacks)" $'main;crossing 6000\nmain;outer 6000\ntext;receive 2000'
    grep -qx 'main;outer;=a,b[^; ]* 4000' stacks
    same "$(tl-summarize records | tl-export --to folded)" "$(<stacks)"
}

@test "CSV has a row for each span, and no formula" {
    same "$(tl-export --to csv records | python3 -c 'import csv, json, sys
print(json.dumps([[r["name"], r["thread"], r["dur"]] for r in csv.DictReader(sys.stdin)][:2]))')" \
        '[["outer", "main", "10000"], ["'"'"'=a;b\n", "main", "4000"]]'
}

@test "a summary or a missing format is refused" {
    run -1 tl-export --to chrome -o out <(tl-summarize records)
    contains "$output" 'leave out tl-summarize'
    [ ! -e out ]
    run -2 tl-export records
}

@test "a turn of no length does not cut short the next" {
    printf ' a-%s [0] 1.00000%s: sched_switch: a:%s [1] S ==> a:%s [1]\n' 0 1 0 7 7 1 7 8 8 5 8 0 | tl-decode >kernel
    for format in chrome perfetto; do
        same "$(tl-export --to $format kernel | tl-decode | pick span '[.tid, .dur, .open]')" '[[8,4000,null],[7,0,null]]'
    done
}
