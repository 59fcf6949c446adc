#!/usr/bin/env bats
# What the stages and the text report make of dataflow programs.
load common
load timely

findings() {
    tl-decode run | tl-summarize | tl-arrange-stats | pick finding "select(.kind == \"$1\") | $2"
}

@test "channels are followed through scope boundaries" {
    log run/worker-0.bin "${GRAPH[@]}"
    tl-decode run | tl-summarize >out
    # shellcheck disable=SC2016
    same "$(jq -sc '(map(select(.id) | {(.node // .edge): (.name // .id)}) | add) as $n |
        map(select(.type == "link") | [$n[.from], $n[.to], .crossing, $n[.edges[]]])' out)" \
        '[["Source","Map",true,"10","11"],["Map","Sink",true,"12","13"]]'
    same "$(pick ports '[.inputs, .outputs]' <out)" '[[0,0],[0,1],[1,1],[1,1],[1,0]]'
}

@test "a channel passes through an empty region" {
    log run/worker-0.bin '[1, "Operates", 1, [0, 1], "A"]' '[2, "Operates", 2, [0, 2], "Empty"]' '[3, "Operates", 3, [0, 3], "B"]' \
        '[4, "Channels", 4, [0], 1, 0, 2, 0, ""]' '[4, "Channels", 5, [0, 2], 0, 0, 0, 0, ""]' '[4, "Channels", 6, [0], 2, 0, 3, 0, ""]' \
        '[5, "Operates", 0, [0], "Flow"]'
    same "$(tl-decode run | tl-summarize | pick link '.edges | length')" '[3]'
}

@test "the program, each worker and each dataflow have an overview" {
    log run/timely.worker-0.bin "${GRAPH[@]}" '[20, "Schedule", 3, 0]' '[50, "Schedule", 3, 1]' '[60, "Park", 0, 0]' '[100, "Park", 1]' '[109, "Shutdown", 0]'
    log run/timely.worker-1.bin "${GRAPH[@]}" '[209, "Shutdown", 0]'
    log run/differential.worker-1.bin '[30, "Batch", 3, 5]'
    tl-decode run | tl-summarize >out
    same "$(pick program '[.workers, .dataflows, .scopes, .operators, .channels, .arrangements, .events, .runtime]' <out)" '[[2,1,1,3,2,1,25,208]]'
    same "$(pick worker '[.busy, .parked, .arrangements]' <out)" '[[30,40,0],[0,0,1]]'
    same "$(pick dataflow '[.source, .lifespan]' <out)" '[["run/worker0",100],["run/worker1",200],[null,200]]'
}

@test "an arrangement's size is what it holds, not its largest batch" {
    log run/differential.worker-0.bin '[0, "TraceShare", 3, 2]' '[0, "Batch", 3, 10]' '[10, "Batch", 3, 20]' '[12, "Merge", 3, 5, 10, 20, 0]' \
        '[15, "Batcher", 3, 4, 64, 128, 1]' '[16, "Batcher", 3, 3, 48, 0, 0]' '[17, "Batcher", 3, -7, -112, -128, -1]' \
        '[20, "Merge", 3, 5, 10, 20, 1, 8]' '[40, "TraceShare", 3, -2]' '[40, "Drop", 3, 8]'
    log run/differential.worker-1.bin '[5, "Batch", 3, 100]'
    tl-decode run | tl-arrange-stats >out
    same "$(pick arrangement '[.min_size, .max_size, .final_size, .batches]' <out)" '[[8,30,0,2],[100,100,100,1],[108,130,100,3]]'
    same "$(pick arrangement '[.mean_size, .lifespan, .merge_time.total, .level_merges[5], .max_shares, .max_batcher_bytes]' <out | jq -c first)" \
        '[14,40,8,1,2,112]'
    same "$(pick series .value <out)" '[[10,30,8,0],[100]]'
}

@test "peaks that never came together are shown as a sum" {
    log run/timely.worker-0.bin "${GRAPH[@]}"
    log run/differential.worker-0.bin '[10, "Batch", 3, 70]' '[20, "Drop", 3, 70]'
    tl-decode run >one
    log run/differential.worker-1.bin '[30, "Batch", 3, 50]'
    tl-decode run >two
    contains "$(tl-render-text two | tr -s ' ')" 'summed peak mean batches merges largest its peak summed min'
    contains "$(tl-render-text two | tr -s ' ')" ' 120 70 2 0 worker0 70 120 '
    contains "$(tl-render-dot two)" 'summed peak 120 records'
    contains "$(tl-diff --metric peak one two | tl-render-text)" 'summed peak rose by 50'
    contains "$(tl-render-dot one)" 'up to 70 records'
    [[ $(tl-render-text one) != *summed* ]]
}

@test "an arrangement that keeps growing is found, and one that levels off is not" {
    mapfile -t batches < <(jq -nc 'range(40) | [. * 1000, "Batch", 3, 100], [. * 1000, "Batch", 4, if . < 12 then 900 else 0 end]')
    log run/timely.worker-0.bin "${GRAPH[@]}"
    log run/differential.worker-0.bin "${batches[@]}"
    same "$(findings growth .text)" \
        '["The arrangement of \"Flow/Region/Map\" keeps growing: its workers'\'' peaks add up to 1,000, 2,000, 3,000 and 4,000 records in the four quarters of its life."]'
}

@test "a saved series whose sizes fit no integer is not growth" {
    mapfile -t batches < <(jq -nc 'range(40) | [. * 1000, "Batch", 3, 100]')
    log run/timely.worker-0.bin "${GRAPH[@]}"
    log run/differential.worker-0.bin "${batches[@]}"
    tl-decode run | tl-arrange-stats | jq -c 'if .type == "series" then .value[] = 1e300 else . end' >edited
    same "$(tl-arrange-stats edited | pick finding 'select(.kind == "growth")')" '[]'
}

@test "the report of a real run opens with its straggler and has every table" {
    tl-report --text "$LOGS/B4" >report
    contains "$(grep -m1 '^- ' report)" 'The straggler is worker 2: it spends 16.1 ms in "Skew/HotKey"'
    for heading in Program Workers Dataflows 'Operators by time' 'Arrangements by size, in records' 'Operator tree'; do
        grep -qx "$heading" report
    done
    grep -q '· · Expand$' report
}

@test "a balanced run has no straggler, even if a worker is held up once" {
    log run/worker-0.bin "${GRAPH[@]}" "$(activations 3 20 100000)"
    log run/worker-1.bin "${GRAPH[@]}" "$(activations 3 20 110000)" '[90000000, "Schedule", 3, 0]' '[99000000, "Schedule", 3, 1]'
    same "$(findings straggler .source)" '[]'
    log run/worker-1.bin "${GRAPH[@]}" "$(activations 3 20 500000)"
    same "$(findings straggler '[.source, .name]')" '[["run/worker1","Map"]]'
}

@test "an activation that never returned is named, not the scopes around it" {
    log run/worker-3.bin "${GRAPH[@]}" '[20, "Schedule", 0, 0]' '[21, "Schedule", 2, 0]' '[22, "Schedule", 3, 0]'
    same "$(findings unfinished 'select(.node) | [.source, .name]')" '[["run/worker3","Map"]]'
}

@test "workers summarized apart merge, in any order of stages, and a second run changes nothing" {
    results() { grep -vE '^\{"type":"(stream|stream_end|source|track|node|edge|frame|info|end)"' | sort; }
    chain() { tl-summarize | tl-arrange-stats | tl-flowpair; }
    tl-decode --run r "$LOGS/B4" >all
    chain <all >together
    for worker in 3 1 0 2; do tl-decode --run r "$LOGS"/B4/*worker-$worker* | chain; done >apart
    diff <(chain <apart | results) <(results <together)
    diff <(chain <together | results) <(results <together)
    diff <(tl-flowpair all | tl-arrange-stats | tl-summarize | results) <(results <together)
    for renderer in tl-render-text tl-render-dot; do
        cmp <("$renderer" all) <(tl-join-names all | chain | "$renderer")
    done
}
