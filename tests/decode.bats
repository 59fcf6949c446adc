#!/usr/bin/env bats
# tl-decode: files, folders, compression, runs and names.
load common
load chrome

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir run
    events "$(whole a 1 2)" "$(whole b 5 1)" >run/one.json
    events "$(whole c 1 2)" >run/two.json
}

@test "compression is found from the content" {
    gzip <run/one.json >gzipped.txt
    zstd <run/one.json >zstd.json
    { head -c 30 run/one.json | gzip; tail -c +31 run/one.json | gzip; } >members.gz
    for file in gzipped.txt zstd.json members.gz; do
        same "$(tl-decode $file | pick span .name)" '["a","b"]'
        same "$(tl-decode <(cat $file) | pick span .name)" '["a","b"]'
    done
}

@test "cut compressed data is damage" {
    gzip <run/one.json | head -c -4 >cut.gz
    run -1 --separate-stderr tl-decode cut.gz
    contains "$stderr" 'cut.gz:'
    contains "$stderr" 'cut short'
    same "$(pick span .name <<<"$output")" '["a","b"]'
}

@test "a folder's traces are read, and its other files noted in one line" {
    echo notes >run/README
    echo '{"a":1}' >run/config.json
    run -0 --separate-stderr tl-decode run
    same "$(pick source .source <<<"$output")" '["run/one","run/two"]'
    same "$stderr" 'tl-decode: skipped 2 other files: README, config.json'
}

@test "an empty trace file in a folder is not passed over" {
    : >run/three.json
    run -1 --separate-stderr tl-decode run
    contains "$stderr" 'run/three.json:0: expected a trace, but the input is empty'
}

@test "ids are the same together and apart, and differ between runs" {
    same "$(tl-decode run | pick track .track)" \
        "$({ tl-decode ./run/one.json; tl-decode "$PWD/run/two.json"; } | pick track .track)"
    mkdir other && cp -r run other
    same "$(tl-decode run other/run | pick track .track | jq 'unique | length')" 4
}

@test "--run and --name name the source" {
    same "$(tl-decode --run r --name n <run/one.json | pick source '[.source, .run, .file]')" '[["r/n","r","stdin"]]'
}

@test "one source twice is an error" {
    run -1 --separate-stderr tl-decode run/one.json run/one.json
    contains "$stderr" 'source run/one comes twice'
    same "$(pick span .name <<<"$output")" '["a","b"]'
    tl-decode run >stream
    run -1 --separate-stderr tl-summarize stream stream
    contains "$stderr" 'comes twice'
}

@test "what is no trace gets a message that names the cause" {
    echo hello >text
    iconv -t UTF-32 run/one.json >wide
    tl-decode run >decoded
    run -1 --separate-stderr tl-decode text wide decoded
    contains "$stderr" 'text:0: expected a trace in one of these formats:'
    contains "$stderr" 'wide:0: expected a trace, but this is UTF-32'
    contains "$stderr" 'decoded:0: expected a trace, but this is already decoded'
}

@test "--format overrides the content" {
    { printf '{"padding":"%070000d",' 0; printf '"traceEvents":%s}' "$(cat run/one.json)"; } >late.json
    same "$(tl-decode --format chrome late.json | pick span .name)" '["a","b"]'
    run -2 tl-decode --format nonsense late.json
}

@test "a closed pipe ends it quietly" {
    tl-decode "$FIXTURES/real/cmake-configure.json.gz" 2>errors | head -n 1 >first || true
    same "$(cat first errors)" '{"type":"stream","version":1}'
}

@test "a progress bar is drawn on a terminal only" {
    slowly='{ head -c 70000 /dev/zero | tr "\0" " " | cat <(printf "[") -; sleep 0.7; tail -c +2 run/one.json; }'
    script -qec "bash -c '$slowly | tl-decode -o out'" /dev/null >shown
    contains "$(cat shown)" 'read '
    same "$(bash -c "$slowly | tl-decode 2>&1 >/dev/null")" ''
}
