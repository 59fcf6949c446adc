#!/usr/bin/env bats
# tl-render-text.
load common
load chrome

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset COLUMNS NO_COLOR
    events "$(whole outer 0 5000)" "$(whole inner 0 1500)" "$(whole inner 2000 2500)" "$(whole tiny 6000 0.25)" | tl-decode >stream
}

names() {
    sed -n '/^Thread time/,/^$/p' | awk '/^ *[0-9]/ { printf "%s ", $NF }'
}

@test "a row gives self time, share, total, count and mean in readable units" {
    contains "$(tl-render-text stream | tr -s ' ')" '4.00 ms 80.0% 4.00 ms 2 2.00 ms 2.50 ms'
    contains "$(tl-render-text stream)" '250 ns'
}

@test "--sort and --top choose the rows" {
    same "$(tl-render-text stream | names)" 'inner outer tiny '
    same "$(tl-render-text --sort total --top 2 stream | names)" 'outer inner '
    contains "$(tl-render-text --top 2 stream)" 'and 1 more'
    run -2 tl-render-text --sort colour stream
}

@test "clang's totals top no table" {
    run -0 tl-report --text --top all "$FIXTURES/real/clang.json.gz"
    contains "$output" InstantiateFunction
    [[ $output != *'Total '* ]]
}

@test "tables fit the width, wide characters included" {
    events "$(whole "$(printf '漢%.0s' {1..80})" 0 5)" "$(whole "$(printf 'x%.0s' {1..300})" 9 5)" | tl-decode >long
    for width in 50 80 120; do
        (($(COLUMNS=$width tl-render-text long | LC_ALL=C.UTF-8 wc -L) <= width))
    done
    (($(tl-render-text long | LC_ALL=C.UTF-8 wc -L) > 300))
}

@test "colour is for terminals, unless NO_COLOR is set" {
    contains "$(TERM=xterm script -qec 'tl-render-text stream' /dev/null)" $'\033[1m'
    [[ $(NO_COLOR=1 TERM=xterm script -qec 'tl-render-text stream' /dev/null) != *$'\033'* ]]
    [[ $(tl-render-text stream) != *$'\033'* ]]
}

@test "trace text cannot steer the terminal" {
    events "$(whole '\u001b[2J\u009b\u202e\n' 0 5)" | tl-decode | tl-render-text >out
    contains "$(cat out)" '\x1b[2J\u009b\u202e\x0a'
    run -1 grep $'\033' out
}

@test "Markdown keeps trace text as text" {
    events "$(whole '<img>|*a*' 0 5)" | tl-decode | tl-render-text --markdown >out
    contains "$(cat out)" '| \<img\>\|\*a\* |'
    contains "$(cat out)" '|--:|'
}

@test "names past those that a report holds still count in its shares" {
    jq -nc '[{ph: "X", name: "heavy", ts: 0, dur: 30000},
        (range(30000) | {ph: "X", name: "n\(.)", ts: (30000 + .), dur: 1})]' | tl-decode >many
    run -0 tl-render-text --top 1 many
    contains "$(grep 'heavy$' <<<"$output")" '50.0%'
    contains "$output" 'and 30,000 more'
    same "$(tl-render-text --top all many | grep -c ' n[0-9]*$')" 30000
    same "$(tl-render-text --sort name --top 20000 many | grep -c ' n[0-9]*$')" 19999
    tl-summarize many >summary
    same "$(pick stat 'select(.by == "name") | .source_max' <summary | jq -c '[length, add]')" '[30001,60000000]'
    one_processor tl-summarize many | cmp - summary
}
