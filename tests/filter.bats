#!/usr/bin/env bats
# tl-filter.
load common
load chrome

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir run
    events "$(whole early 1100 50 '"cat":"io,disk"')" "$(whole across 1250 100 '"cat":"cpu"')" "$(whole '[late]' 1600 5 '"tid":2')" \
        "$(phase C heap 1110 '"args":{"used":1}')" "$(phase C heap 1120 '"args":{"used":2}')" "$(phase C heap 1350 '"args":{"used":3}')" \
        "$(phase C idle 1100 '"args":{"n":7}')" "$(phase M thread_name 0 '"tid":2,"args":{"name":"worker"}')" >run/a.json
    events "$(whole first 1000 10 '"pid":5')" "$(phase i tick 1300 '"pid":5')" >run/b.json
    tl-decode run >stream
}

kept() {
    tl-filter "$@" stream | pick span .name
}

@test "each criterion selects its spans" {
    same "$(kept --name 'a*' --name '[late]')" '["across","[late]"]'
    same "$(kept --cat disk)" '["early"]'
    same "$(kept --source b)" '["first","tick"]'
    same "$(kept --process 5)" '["first","tick"]'
    same "$(kept --thread 'work*')" '["[late]"]'
    same "$(kept --min-dur 50us)" '["early","across"]'
    same "$(kept --min-dur 50us --cat cpu)" '["across"]'
    same "$(kept --invert --min-dur 50us --cat cpu)" '["early","[late]","first","tick"]'
}

@test "--step takes a step or a range" {
    for step in 1 2 3; do
        echo "{\"type\":\"span\",\"track\":\"t\",\"ts\":$step,\"dur\":1,\"name\":\"s$step\",\"step\":$step}"
    done >stream
    same "$(kept --step 2) $(kept --step 2-9)" '["s2"] ["s2","s3"]'
    run -2 tl-filter --step 3-1 stream
}

@test "declarations and the ends of sources survive any filter" {
    same "$(tl-filter --type nothing stream | jq -r .type | sort -u | xargs)" 'end filter frame source stream stream_end track'
    same "$(tl-filter --type counter stream | pick counter .value)" '[7,1,2,3]'
}

@test "a window counts from the earliest source of the run, even a later one" {
    same "$(kept --from 300us --to 400us)" '["across","tick"]'
    same "$(kept --to 0.101ms)" '["early","first"]'
    same "$(kept --invert --from 300us --to 400us)" '["early","[late]","first"]'
}

@test "a window carries in each counter's last value" {
    same "$(tl-filter --from 300us --to 400us stream | pick counter '[.ts, .value]' | jq -c sort)" \
        '[[1300000,2],[1300000,7],[1350000,3]]'
    same "$(tl-filter --from 350us stream | pick counter '[.ts, .value]' | jq -c sort)" '[[1350000,3],[1350000,7]]'
}

@test "the report says which window its totals cover" {
    contains "$(tl-report --text --from 300us --to 1.5ms run)" 'overlap 300 us to 1.50 ms of the run'
    contains "$(tl-report --text --name "it's" run)" "tl-filter --name 'it'\\''s'"
}

@test "a summary cannot be cut by time, but its rows can be chosen" {
    tl-summarize stream >summary
    run -1 tl-filter --from 1us summary
    contains "$output" 'a summary cannot be cut by time'
    same "$(tl-filter --name early summary | pick stat '[.by, .total]')" '[["name",50000]]'
}

@test "the selection is jq's, on a real trace" {
    tl-decode "$FIXTURES/real/cmake-configure.json.gz" >stream
    diff <(tl-filter --name 'cmake_*' --min-dur 20us stream | jq -c 'select(.type == "span")') \
        <(jq -c 'select(.type == "span" and (.name | startswith("cmake_")) and .dur >= 20000)' stream)
}
