#!/usr/bin/env bats
# The five rules that make the tools compose; see tl(7).
load common
load chrome

STAGES=(tl-summarize tl-flowpair)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir run
    cp "$FIXTURES"/real/*.json.gz run/
    events "$(whole a 0 10)" "$(whole b 20 10 '"tid":2')" "$(phase s f 1 '"id":1')" "$(phase f f 21 '"id":1,"bp":"e"')" \
        "$(phase s f 2 '"id":2')" "$(phase C heap 3 '"args":{"used":5}')" "$(phase B stuck 25)" >run/flows.json
    tl-decode run >all
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$BATS_FILE_TMPDIR"/{run,all} .
}

@test "1: a stage passes on unchanged what it does not consume" {
    odd='{ "x": 1.50, "type" : "custom" }'
    sed "2i $odd" all | sed '/"type":"track"/s/}$/,"extra":[1]}/' >input
    for stage in "${STAGES[@]}"; do
        "$stage" input >out
        grep -qxF "$odd" out
        diff <(grep '"type":"track"' input) <(grep '"type":"track"' out)
    done
    diff <(grep '"type":"span"' all) <(tl-flowpair all | grep '"type":"span"')
    diff <(grep '"type":"endpoint"' all) <(tl-summarize all | grep '"type":"endpoint"')
}

@test "1: --only drops the passed-on events" {
    same "$(tl-summarize --only all | pick endpoint 1) $(tl-flowpair --only all | pick span 1)" '[] []'
}

@test "1: stages work in any order" {
    diff <(tl-summarize all | tl-flowpair | results) <(tl-flowpair all | tl-summarize | results)
}

@test "2: the short chain and the long chain give the same report" {
    tl-join-names all | tl-summarize | tl-flowpair >long
    for renderer in tl-render-text tl-render-html; do
        "$renderer" all >short
        "$renderer" long | cmp - short
    done
}

@test "3: a filter cannot make self times or depths wrong" {
    events "$(whole child 1 3)" "$(whole parent 0 10)" >t.json
    same "$(tl-decode t.json | grep -v '"name":"child"' | tl-summarize | pick stat 'select(.by == "name") | [.name, .self]')" \
        '[["parent",7000]]'
}

@test "4: summaries of single sources merge into the summary of all" {
    for detail in '' --detail=0 --detail=300; do
        for trace in $(printf '%s\n' run/* | sort -r); do
            tl-decode --run run "$trace" | tl-summarize $detail | tl-flowpair
        done >parts
        diff <(tl-summarize $detail parts | tl-flowpair | results) <(tl-summarize $detail all | tl-flowpair | results)
    done
}

@test "4: a second run changes nothing" {
    for stage in "${STAGES[@]}" tl-join-names; do
        "$stage" all >once
        "$stage" once | cmp - once
    done
}

@test "4: a stream that has been through jq gives the same results" {
    tl-summarize all | tl-flowpair >summary
    for options in -c -cS -S; do
        diff <(jq "$options" . all | tl-summarize | tl-flowpair | tl-render-text) <(tl-render-text all)
        diff <(jq "$options" . summary | tl-summarize | tl-flowpair | results) <(results <summary)
    done
}

@test "5: a stream is opened and closed, and so is each source" {
    same "$(head -n 1 all | jq -r .type) $(tail -n 1 all | jq -r .type)" 'stream stream_end'
    same "$(pick end .source <all)" "$(pick source .source <all)"
    same "$(tl-summarize all | tail -n 1 | jq -r .type)" stream_end
}

@test "5: a missing file makes every later tool partial" {
    run -1 --separate-stderr tl-decode run/flows.json absent.json
    contains "$stderr" 'absent.json: No such file'
    same "$(pick stream_end '[.complete, .failed]' <<<"$output")" '[[false,["absent.json"]]]'
    echo "$output" >partial
    for tool in "${STAGES[@]}" tl-join-names tl-render-html tl-render-text; do
        run -1 --separate-stderr "$tool" partial
        contains "$stderr" partial
    done
    contains "$output" 'Partial:'
    contains "$output" 'Thread time by name'
}

@test "5: a killed decoder leaves a stream that is seen to be cut" {
    mkfifo never
    { tl-decode run/flows.json <(zcat run/cmake-configure.json.gz && cat never) & echo $! >pid; wait; } 2>/dev/null | cat >short &
    until [ -s short ]; do sleep 0.05; done
    kill -KILL "$(cat pid)"
    echo >never
    wait
    run -1 --separate-stderr tl-summarize short
    contains "$stderr" 'never closed'
    same "$(pick stream_end .complete <<<"$output")" '[false]'
    run -1 tl-render-text <<<"$output"
}

@test "5: a stream cut inside a line keeps the lines before" {
    head -c "$(($(grep -b -m 3 '"type":"span"' all | tail -n 1 | cut -d: -f1) + 30))" all >short
    run -1 --separate-stderr tl-summarize short
    contains "$stderr" "short:$(($(wc -l <short) + 1)): a record should be one JSON object"
    same "$(pick stat 'select(.by == "track") | .count' <<<"$output" | jq add)" 2
}

@test "5: no input at all is partial" {
    for tool in "${STAGES[@]}" tl-render-text tl-render-html; do
        run -1 --separate-stderr "$tool" </dev/null
        contains "$stderr" 'no input'
    done
}

@test "5: what jq leaves is an excerpt, with joined fields for declarations" {
    tl-join-names all | jq -c 'select(.type == "span" and .dur > 1e7 and .kind == "thread" and (.open | not))' >excerpt
    run -0 tl-summarize excerpt
    same "$(pick excerpt 1 <<<"$output")" '[1]'
    same "$(pick stat 'select(.by == "name" and .kind == "thread") | .total' <<<"$output" | jq add)" "$(jq -s 'map(.dur) | add' excerpt)"
    run -0 tl-render-text <<<"$output"
    contains "$output" 'Excerpt:'
    contains "$output" 'clang++'
}

@test "a track declared again keeps the kind that its events were read under" {
    printf '%s\n' '{"type":"track","track":"t","source":"r/a","kind":"thread","pid":1,"tid":1}' \
        '{"type":"span","track":"t","ts":1,"dur":2,"name":"a"}' '{"type":"track","track":"t","kind":"cpu"}' >edited
    same "$(tl-export --to chrome edited | jq -c '[.traceEvents[] | select(.ph == "X") | .name]')" '["a"]'
}
