#!/usr/bin/env bats
# report.mk.
load common
load chrome

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p runs/job
    events "$(whole f 0 5000)" >runs/job/a.json
    events "$(whole f 0 7000)" >runs/job/b.json
    events "$(whole '<g>' 0 9000)" >runs/alone.json
}

reports() {
    MAKEFLAGS='' make -s -j2 -f "$ROOT/scripts/report.mk" TRACES=runs/ OUT=out/ "$@"
}

total_of() {
    zcat "$1" | pick stat 'select(.by == "name") | .total / 1e6' | jq add
}

rebuilt() {
    find out -path out/plan -prune -o -type f -newer stamp \( -name '*.html' -o -path 'out/summaries/*' \) -print | LC_ALL=C sort | xargs
}

@test "there is a report for each run, a combined one and an index" {
    reports
    same "$(total_of out/runs/job.ndjson.gz) $(total_of out/runs/alone.json.ndjson.gz) $(total_of out/all.ndjson.gz)" '12 9 21'
    tl-report runs | cmp - out/all.html
    same "$(grep -o 'href="[^"]*"' out/index.html | xargs)" 'href=all.html href=runs/alone.json.html href=runs/job.html'
    contains "$(cat out/index.html)" '&quot;&lt;g>&quot; takes the most time'
}

@test "only what changed is redone, even for an older file or a removed one" {
    reports
    sleep 0.05 && touch stamp && sleep 0.05
    reports
    same "$(rebuilt)" ''
    events "$(whole f 0 1000)" >runs/job/b.json
    touch -d '1 year ago' runs/job/b.json
    reports
    same "$(rebuilt)" 'out/all.html out/index.html out/runs/job.html out/summaries/runs--job--b.json.ndjson.gz'
    same "$(total_of out/all.ndjson.gz)" 15
    rm runs/job/a.json
    reports
    same "$(total_of out/runs/job.ndjson.gz)" 1
    tl-report runs/job | cmp - out/runs/job.html
    rm runs/alone.json
    reports
    tl-report runs | cmp - out/all.html
    sleep 0.05 && touch stamp && sleep 0.05
    reports
    same "$(rebuilt)" ''
}

@test "a failed step leaves no target that looks finished" {
    reports
    head -c 40 runs/job/a.json >runs/job/b.json
    run -2 reports -k
    [ ! -e out/summaries/runs--job--b.json.ndjson.gz ]
    same "$(find out -name '.*')" ''
    run -2 reports
}

@test "any file name stays a name" {
    # shellcheck disable=SC2016
    odd='a b:#%$(touch made)`touch made`;'"'"'<.json'
    mkdir 'runs/my run'
    cp runs/alone.json "runs/$odd"
    cp runs/alone.json "runs/my run/$odd"
    reports
    same "$(total_of out/all.ndjson.gz) $(find . -name made)" '39 '
    contains "$(cat out/index.html)" '>my run</a>'
}

@test "a Timely run's logs are one trace" {
    cp -r "$FIXTURES/timely/B5" runs/dataflow
    reports
    tl-report runs/dataflow | cmp - out/runs/dataflow.html
}

@test "BASELINE can be earlier reports, traces or a stream" {
    cp -r runs old
    reports TRACES=old OUT=before
    tl-decode old/job >job.ndjson
    events "$(whole f 0 17000)" >runs/job/b.json
    for baseline in before old; do
        reports BASELINE=$baseline
        contains "$(cat out/runs/job.diff.md)" 'rose by 10.0 ms'
        contains "$(cat out/runs/alone.json.diff.md)" 'None of 1 compared got worse'
    done
    run -2 reports BASELINE=before DIFF_FLAGS='--fail-over 10%'
    contains "$output" '"f" got worse'
    contains "$(cat out/index.html)" 'runs/job.diff.html'
    rm runs/alone.json
    reports BASELINE=job.ndjson OUT=other
    contains "$(cat other/runs/job.diff.md)" 'rose by 10.0 ms'
}

@test "RUN is given each map step" {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$1" >>%s/calls; shift; exec "$@"\n' "$PWD" >runner
    chmod +x runner
    reports RUN="$PWD/runner 'two words'"
    same "$(uniq -c calls | xargs) $(total_of out/all.ndjson.gz)" '3 two words 21'
}

@test "it can be included, after the rules that record the traces" {
    printf 'TRACES = made\nall: reports\nreports: made\nmade:\n\tcp -r runs made\ninclude %s\n' "$ROOT/scripts/report.mk" >Makefile
    MAKEFLAGS='' make -s
    same "$(total_of reports/all.ndjson.gz)" 21
}
