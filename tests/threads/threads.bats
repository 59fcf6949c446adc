#!/usr/bin/env bats
# tl-decode, which is TL_CHECKED, and its neighbours under ThreadSanitizer. `make test-threads` runs this.
load ../common

# ThreadSanitizer needs the addresses that a randomised layout can take.
agrees() {
    TSAN_OPTIONS=halt_on_error=1 setarch -R "$TL_CHECKED" --threads 4 "$@" >checked
    tl-decode --threads 1 "$@" | cmp - checked
}

@test "traces of many blocks, in memory and spilled" {
    "$ROOT/tests/scale/shapes.py" flows 60000 >flows.json
    "$ROOT/tests/scale/shapes.py" names 80000 | gzip -1 >names.json.gz
    tl-decode flows.json names.json.gz | tl-export --to perfetto >both.pftrace
    awk '!/^#/ { line[n++] = $0 } END { for (s = 1; s <= 3000; s++) for (i = 0; i < n; i++) {
        text = line[i]; sub(/ [0-9]+\./, " " s ".", text); print text } }' "$FIXTURES/kernel/two-threads.txt" >sched.txt
    tl-decode sched.txt | tl-export --to perfetto >turns.pftrace
    for trace in flows.json names.json.gz both.pftrace sched.txt turns.pftrace; do
        agrees "$trace"
    done
    agrees --memory 1M flows.json names.json.gz both.pftrace sched.txt turns.pftrace
}

@test "a folder of every format" {
    while IFS=$'\t' read -r job _ file; do
        [[ $file != *.json ]] || job+=-${file##*/} # some fixtures are of the same rank and time
        mkdir -p "runs/$job" && cp "$file" "runs/$job"
    done < <(tl-decode --list "${CORPUS:-$FIXTURES}")
    agrees runs
}

@test "tl-diff reads its runs side by side" {
    tl-decode "$FIXTURES"/{real,timely/B5,ranks/nccl.json,kernel,dl4j/posts.ndjson} >stream
    TSAN_OPTIONS=halt_on_error=1 setarch -R "${TL_CHECKED%/*}/tl-diff" stream stream >checked
    one_processor tl-diff stream stream | cmp - checked
}

@test "long lists of results are formatted side by side" {
    for shape in flows names tracks; do
        "$ROOT/tests/scale/shapes.py" $shape 60000 | tl-decode --name $shape
    done >stream
    python3 "$ROOT/tests/training_run.py" gloo run --steps 2 --microbatches 200
    tl-decode run >>stream
    for tool in tl-summarize tl-flowpair; do
        TSAN_OPTIONS=halt_on_error=1 setarch -R "${TL_CHECKED%/*}/$tool" stream >checked
        one_processor $tool stream | cmp - checked
    done
}

@test "a long stream is parsed ahead while its names and tracks are still being declared" {
    for shape in names tracks flows; do
        "$ROOT/tests/scale/shapes.py" $shape 30000 | tl-decode --name $shape
    done >stream
    for tool in tl-join-names "tl-filter --min-dur 2us" "tl-export --to chrome"; do
        # shellcheck disable=SC2086 # a tool and its options
        dd status=none <stream | TSAN_OPTIONS=halt_on_error=1 setarch -R "${TL_CHECKED%/*}"/$tool >checked
        # shellcheck disable=SC2086
        one_processor $tool stream | cmp - checked
    done
}

@test "one rank's pairs are tallied while the next is read" {
    python3 "$ROOT/tests/training_run.py" nccl run --shape 2 1 1 --steps 2 --microbatches 8 --operators 270
    tl-decode run >stream
    TSAN_OPTIONS=halt_on_error=1 setarch -R "${TL_CHECKED%/*}/tl-flowpair" stream >checked
    one_processor tl-flowpair stream | cmp - checked
}
