#!/usr/bin/env bats
# Full disks, missing folders, signals and hostile text: a clear error, and nothing left or harmed.
load common
load chrome
load tools

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir tmp out
    export TMPDIR=$PWD/tmp
    tl-decode "$FIXTURES/real/clang.json.gz" "$FIXTURES/timely/B5" >stream
    echo earlier >out/file
}

nothing_changed() {
    same "$(find tmp out -mindepth 1) $(cat out/file)" 'out/file earlier'
}

# The command, where no file can grow beyond 1 KiB.
cramped() {
    (ulimit -f 1 && reader "$@")
}

@test "a full disk under standard output or -o" {
    for tool in "${READERS[@]}"; do
        reader "$tool" stream >/dev/full 2>errors && false
        contains "$(cat errors)" 'cannot write standard output: No space left'
        [[ $tool != tl-sql* ]] || tool='tl-sql select*from(span)'
        run -1 cramped "$tool" -o out/file stream
        contains "$output" 'File too large'
        nothing_changed
    done
    run -1 cramped 'tl-sql --save' out/file stream
    contains "$output" 'cannot '
    nothing_changed
}

@test "a full disk, or no folder, under a temporary file" {
    run -1 cramped 'tl-decode --memory 1 -o out/file' "$FIXTURES/real/clang.json.gz"
    contains "$output" "cannot use a temporary file in $TMPDIR"
    TMPDIR=$PWD/absent run -1 tl-sql --save out/file stream
    contains "$output" 'absent: No such file'
    nothing_changed
}

@test "a report with a graph needs no temporary folder" {
    TMPDIR=$PWD/absent tl-render-html stream | cmp - <(tl-render-html stream)
}

@test "a signal while -o is open" {
    mkfifo input
    for signal in INT TERM KILL; do
        for tool in tl-decode tl-summarize tl-render-html 'tl-sql --save=out/new select(1)'; do
            read -ra words <<<"$tool"
            env --default-signal=INT "${words[@]}" -o out/file input &
            exec 7>input
            # Far more than a pipe holds, so the tool is at work once this returns.
            if [ "$tool" = tl-decode ]; then zcat "$FIXTURES/real/node-http.json.gz"; else head -n -1 stream; fi >&7
            kill -$signal $!
            wait $! && false
            exec 7>&-
            nothing_changed
        done
    done
}

@test "a stage killed after any line makes the report partial, and keeps the earlier one" {
    tl-summarize stream | tl-flowpair >results
    for lines in 0 1 2 100 -100 -2 -1; do
        head -n $lines results >part
        for tool in "${READERS[@]}"; do
            run -1 reader "$tool" -o out/file part
            nothing_changed
        done
    done
}

@test "standard output may not be an input either" {
    cp stream copy
    run -2 bash -c 'tl-join-names stream >>stream'
    run -2 tl-diff -o stream copy stream
    cmp stream copy
}

@test "reading changes no input, and leaves nothing beside it" {
    cp -r "$FIXTURES" inputs
    listing() { find inputs -printf '%p %s %T@ %C@\n' | sort; }
    listing >before
    tl-decode --list inputs | cut -f 3 | xargs -d '\n' -n 1 tl-decode -o out/stream
    listing | cmp - before
}

@test "trace text opens nothing and runs nothing" {
    mkfifo trap # whatever opens this waits for ever
    text="\$(touch $PWD/ran) \`touch $PWD/ran\`; '); ATTACH '$PWD/ran' AS x; -- \\\" image=\\\"$PWD/trap\\\" <IMG SRC=\\\"$PWD/trap\\\"/> %n"
    mkdir run
    events "$(whole "$text" 1 2 "\"cat\":\"$text\",\"args\":{\"$text\":\"$PWD/trap\"}")" >"run/\$(touch ran).json"
    tl-decode run >hostile
    sed "s|\"name\":\"[^\"]*\"|\"name\":\"${text//\\/\\\\}\"|" stream >>hostile
    for tool in "${READERS[@]}" 'tl-sql --save=db'; do
        reader "timeout 60 $tool" hostile >result
    done
    tl-render-dot hostile | timeout 60 dot -Tsvg >result
    timeout 60 tl-report run -o result.html
    same "$(find . -name ran)" ''
}

@test "-o compresses what is named .gz, whole or not at all" {
    tl-join-names stream >plain
    [ "$(stat -c %s plain)" -gt 600000 ] # several blocks
    tl-join-names -o packed.gz stream
    gzip -dc packed.gz | cmp - plain
    run -1 cramped tl-join-names -o out/new.gz stream
    nothing_changed
}
