#!/usr/bin/env bats
# What every tool has in common, tl-report, and installing.
load common
load chrome

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    events "$(whole a 0 5 '"cat":"x","args":{"k":1}')" >t.json
    tl-decode t.json >stream
    tools=(tl-report)
    for source in "$ROOT"/tools/*.c; do tools+=("$(basename "$source" .c)"); done
}

@test "every tool has --help, --version and a manual that lists its options" {
    for tool in "${tools[@]}"; do
        contains "$("$tool" --version)" "$tool (tracelines) "
        run -0 "$tool" --help
        contains "$output" "Usage: $tool"
        [ -f "$ROOT/man/$tool.1" ]
        while read -r option; do
            grep -qE -- "(Fl|,) -$option\b" "$ROOT"/man/{"$tool",tl-summarize,tl-flowpair,tl-arrange-stats}.1 ||
                { echo "$tool --$option is not in the manual"; false; }
        done < <(grep -oP '^  --\K[a-z-]+' <<<"$output" | grep -vx version)
    done
}

@test "wrong usage is status 2" {
    for tool in "${tools[@]}"; do
        run -2 "$tool" --no-such-option
        contains "$output" "see $tool --help"
    done
    run -2 tl-summarize --detail many stream
}

@test "a tool waiting on a terminal prints its usage" {
    for tool in tl-decode tl-summarize tl-render-html tl-report; do
        run -2 script -qec "$tool" /dev/null
        contains "$output" "Usage: $tool"
    done
}

@test "a stage handed a raw trace says to run tl-decode first" {
    jq '{traceEvents: .}' t.json >indented.json
    printf '\n\003\001\002\003' >binary
    for raw in t.json indented.json binary "$FIXTURES/real/clang.json.gz"; do
        run -1 --separate-stderr tl-summarize "$raw"
        contains "$stderr" 'run tl-decode first'
        same "$output" ''
    done
}

@test "records of a later version are refused" {
    run -1 tl-summarize <<<'{"type":"stream","version":2}'
    contains "$output" 'need a newer tracelines'
}

@test "-o writes what standard output would get, and keeps the file's mode" {
    touch out && chmod 600 out
    tl-summarize -o out stream
    tl-summarize stream | cmp - out
    same "$(stat -c %a out)" 600
}

@test "-o leaves an earlier file alone when the input is interrupted or missing" {
    echo earlier >out
    head -n -1 stream >short
    run -1 tl-render-text -o out short
    run -1 tl-report -o out absent.json
    run -1 tl-summarize -o out t.json
    same "$(cat out)" earlier
    same "$(find . -name '.tl*')" ''
}

@test "-o onto an input is refused" {
    mkdir run && cp t.json run/
    run -2 tl-summarize -o stream stream
    run -2 tl-decode -o run/t.json run
    run -2 tl-report -o run/t.json run
    cmp t.json run/t.json
}

@test "a failed write is status 1" {
    run -1 tl-summarize -o /dev/full stream
    contains "$output" 'No space left on device'
}

@test "tl-report is the pipeline, with each option given to its tool" {
    tl-report t.json | cmp - <(tl-decode t.json | tl-summarize | tl-render-html)
    tl-report --no-args --by cat --top=1 --run 'a b' -o report t.json
    tl-decode --no-args --run 'a b' t.json | tl-render-text --by cat --top 1 | cmp - report
    tl-report t.json -o report.txt
    contains "$(cat report.txt)" 'Thread time by name'
}

@test "make install and uninstall honour PREFIX and DESTDIR" {
    [ -z "${TL_SANITIZED:-}" ] || skip 'the plain build is the one that is installed'
    make -s -C "$ROOT" install PREFIX=/p DESTDIR="$PWD/stage"
    contains "$(PATH=/usr/bin:/bin stage/p/bin/tl-report --text t.json)" '1 span on 1 track'
    [ -f stage/p/share/man/man5/tl-records.5 ]
    make -s -C "$ROOT" uninstall PREFIX=/p DESTDIR="$PWD/stage"
    same "$(find stage -type f)" ''
}
