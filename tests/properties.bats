#!/usr/bin/env bats
# Seeded property tests. The programs are in tests/properties; order.bats and rules.bats have more.
load common

PROPERTIES=${TL_BIN:-$ROOT/build/bin}/../properties

@test "the JSON scanner and writer agree with Jansson" {
    "$PROPERTIES/json"
}

@test "the sorter agrees with qsort, in memory and spilled" {
    "$PROPERTIES/sorter"
}

@test "the portable path gives the bytes of the vector path" {
    [ -n "${TL_SANITIZED:-}" ] && [ -x "$ROOT/build/bin/tl-decode" ] || skip 'the sanitized build is the portable one'
    for trace in "$FIXTURES"/real/*; do
        tl-decode "$trace" | tl-summarize | cmp - <("$ROOT/build/bin/tl-decode" "$trace" | "$ROOT/build/bin/tl-summarize")
    done
}

@test "self times add up to their roots, on every track" {
    for trace in "$FIXTURES"/real/*; do
        same "$(tl-decode "$trace" | pick span . | jq '[group_by(.track)[] | select(all(.open | not))
            | (map(.self) | add) == (map(select(.depth == 0).dur) | add)] | length > 0 and all')" true
    done
}
