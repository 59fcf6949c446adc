#!/usr/bin/env bats
# The recipes of tl(7), run as printed. OTHER_JQ names a folder with a second jq to run them with.
load common

# What each recipe must print or write, in the order of the manual.
# shellcheck disable=SC2016
checks=(
    'grep -c "^ *[0-9].*%" out | grep -qx 11'
    '[ "$(cut -f 1 out | sed 1q)" = "$(zcat trace.json.gz | jq "[.traceEvents[].dur // 0] | max * 1000")" ] && [ "$(wc -l <out)" = 5 ]'
    'grep -q " ms  Source$" out'
    'grep -q "/usr/.*include/" out'
    'grep -q "^header,ns" headers.csv && grep -q "/usr/.*include/" headers.csv'
    'grep -q "takes the most time" out'
    'grep -qi "<!doctype html>" window.html'
    'grep -qi "<!doctype html>" long.html'
    'tl-decode smaller.pftrace | grep -c InstantiateFunction >/dev/null'
    'grep -q "None of .* compared got worse" comment.md'
    'grep -qx true out'
    'grep -q "runs/a.json.gz.html" reports/index.html'
    'grep -qi "<!doctype html>" all.html && [ "$(cat build/*.ndjson | pick source .source)" = "[\"job/a\",\"job/b\"]" ]'
)

run_recipes() {
    mkdir build run
    for copy in trace.json.gz before.json.gz build/a.json.gz build/b.json.gz; do
        cp "$FIXTURES/real/clang.json.gz" $copy
    done
    cp "$FIXTURES"/timely/B5/* run/
    sed -n '/^.Sh EXAMPLES/,$p' "$ROOT/man/tl.7" | sed "s|\\\\e|\\\\|g; s|/usr/local/share/tracelines|$ROOT/scripts|" |
        awk '/^.Ed/ { file = "" } file { print >file } /^.Bd/ { file = "recipe-" ++count }'
    same "$(find . -name 'recipe-*' | wc -l)" ${#checks[@]}
    for ((i = 1; i <= ${#checks[@]}; i++)); do
        cat "recipe-$i"
        HOME=$PWD MAKEFLAGS='' bash -e -o pipefail "recipe-$i" >out
        eval "${checks[i - 1]}"
    done
}

@test "each recipe works with the system's jq" {
    run_recipes
}

@test "each recipe works with another jq" {
    [ -n "${OTHER_JQ:-}" ] || skip 'OTHER_JQ is not set'
    [ "$(jq --version)" != "$("$OTHER_JQ/jq" --version)" ]
    PATH=$OTHER_JQ:$PATH run_recipes
}
