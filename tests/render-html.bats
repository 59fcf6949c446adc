#!/usr/bin/env bats
# The page itself is tested in Chromium, by the files in tests/browser.
load common

in_browser() {
    [ -z "${TL_SANITIZED:-}" ] || skip 'the page is the same in every build'
    node --test-reporter=spec "$ROOT/tests/browser/$1.test.js"
}

@test "the overview and the tables agree with the text report" {
    in_browser figures
}

@test "the timeline" {
    in_browser timeline
}

@test "the flame graph and the graph" {
    in_browser graphs
}

@test "the pipeline view" {
    in_browser pipeline
}

@test "the system view" {
    in_browser system
}

@test "a comparison" {
    in_browser changes
}

@test "hostile names stay text, and nothing is fetched" {
    in_browser safety
}

@test "a page of too much input stays small and says what it left out" {
    in_browser limits
}

@test "a small trace's page is under 300 KB" {
    tl-decode "$FIXTURES/real/clang.json.gz" | tl-render-html -o page.html
    [ "$(stat -c %s page.html)" -lt 300000 ]
}

@test "the page does not depend on the order of its inputs" {
    for trace in clang node-http; do
        tl-decode "$FIXTURES/real/$trace.json.gz" >"$trace.ndjson"
    done
    tl-render-html clang.ndjson node-http.ndjson >one.html
    tl-render-html node-http.ndjson clang.ndjson | cmp - one.html
    cat node-http.ndjson clang.ndjson | tl-flowpair | tl-summarize | tl-join-names |
        tl-render-html | cmp - one.html
}
