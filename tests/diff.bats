#!/usr/bin/env bats
# tl-diff: matching across runs, judging, and the gate.
load common
load chrome

# record FILE NAME=MILLISECONDS...: a stream with one span for each, under a pid of its own.
record() {
    local file=$1 at=0 spans=() pair
    for pair in "${@:2}"; do
        spans+=("$(whole "${pair%=*}" $at "${pair#*=}e3" "\"pid\":$RANDOM")")
        at=$((at + 1000000))
    done
    mkdir -p "$(dirname "$file")"
    events "${spans[@]}" | tl-decode --run "$file" >"$file"
}

changes() {
    pick delta 'select(.by == "name") | [.name, .change / 1e6, .status // .verdict]'
}

@test "changes are ranked by time, with what is new and gone" {
    record a same=5 slower=10 faster=50 gone=3
    record b same=5 slower=17 faster=30 added=2
    wanted='[["faster",-20,"improvement"],["slower",7,"regression"],["gone",-3,"gone"],["added",2,"new"],["same",0,null]]'
    same "$(tl-diff a b | changes)" "$wanted"
    same "$(tl-diff <(tl-summarize a) <(tl-summarize b) | changes)" "$wanted"
}

@test "the output is the new run's summary" {
    record a f=1
    record b f=2 g=3
    diff <(tl-diff a b | grep '"type":"stat"') <(tl-summarize b | grep '"type":"stat"')
    same "$(tl-diff a <(tl-diff a b) | pick comparison 1)" '[1]'
}

@test "counters in names are folded, and other numbers only when nothing else matches" {
    record a 'ProfilerStep#3=4' 'Frame 17=5' conv1=1 conv2=2
    record b 'ProfilerStep#9=4' 'Frame 90=5' conv1=2 conv2=1
    same "$(tl-diff a b | pick delta 'select(.by == "name") | .name' | jq -c sort)" '["Frame N","ProfilerStep#N","conv1","conv2"]'
}

@test "runs with different numbers of steps are compared per step" {
    steps() { seq "$1" | sed 's/.*/{"type":"mark","source":"s","kind":"step","step":&,"ts":0,"dur":1}/'; }
    record a f=10 f=10
    record b f=10 f=10 f=10 f=10
    same "$(tl-diff <(cat a; steps 2) <(cat b; steps 4) | pick delta 'select(.by == "name") | [.base_self, .new_self, .new_count]')" \
        '[[10000000,10000000,1]]'
}

@test "call paths, peaks and newly unfinished spans are compared" {
    events "$(whole a 0 10)" "$(whole b 1 2)" "$(phase C heap 1 '"args":{"used":5}')" | tl-decode >a
    events "$(whole a 0 10)" "$(whole b 1 6)" "$(phase C heap 1 '"args":{"used":9}')" "$(phase B b 20)" | tl-decode >b
    tl-diff a b >out
    same "$(pick delta 'select(.by == "path") | [.name, has("parent"), .base_total, .new_total, .change]' <out)" \
        '[["a",false,10000,10000,-4000],["b",true,2000,6000,4000]]'
    same "$(pick delta 'select(.by == "peak") | [.name, .base_peak, .new_peak]' <out)" '[["heap used",5,9]]'
    same "$(pick delta 'select(.newly_unfinished) | .name' <out)" '["b"]'
    run -3 tl-diff --metric peak --fail-over 50% a b
}

@test "--fail-over exits 3, and says that one run a side is a plain threshold" {
    record a f=100 g=1
    record b f=115 g=1.9
    run -3 --separate-stderr tl-diff --fail-over 10% a b
    contains "$stderr" '"f" got worse: self time rose by 15.0 ms (15.0%), from 100 ms to 115 ms'
    contains "$stderr" 'plain threshold'
    run -0 tl-diff a b
    run -0 tl-diff --fail-over 20% a b
    run -3 tl-diff --fail-over 20% --min-change 0.5ms a b
    run -0 tl-diff --fail-over 10% --name g a b
    run -0 tl-diff --fail-over 10% --metric count a b
}

@test "partial input, or nothing that matches, is status 1" {
    record a f=1
    record b f=100
    record c g=1
    run -1 --separate-stderr tl-diff --fail-over 10% <(head -n -1 a) b
    same "$(pick stream_end .complete <<<"$output")" '[false]'
    run -1 tl-diff --fail-over 10% a c
    run -1 tl-diff --fail-over 10% --name typo a b
    run -2 tl-diff a
}

@test "with several runs, a change must stand out from their spread" {
    run=0
    for noisy in 100 60 140 90 120; do
        run=$((run + 1))
        record base/$run noisy=$noisy steady=5$run other=2$run
        record same/$run noisy=$((noisy + 25)) steady=5$((6 - run)) other=2$run
        record slow/$run noisy=$((noisy + 25)) steady=9$run other=2$run
    done
    run -3 tl-diff --fail-over 10% base/1 same/1
    run -0 tl-diff --fail-over 10% --base base --new same
    run -3 --separate-stderr tl-diff --fail-over 10% --base base --new slow
    same "$(pick finding 'select(.kind == "regression") | .name' <<<"$output")" '["steady"]'
    contains "$stderr" 'Medians of 5 and 5 runs'
}

@test "the text report opens with the regression and tabulates the changes" {
    record a f=100 g=50
    record b f=150
    tl-diff a b | tl-render-text | tr -s ' ' >out
    contains "$(grep -m 1 '^- ' out)" '"f" got worse'
    contains "$(cat out)" '+50.0 ms +50.0% 100 ms 150 ms'
    contains "$(cat out)" 'gone, better g'
}
