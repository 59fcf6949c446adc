#!/usr/bin/env bats
# POSTs to tl-decode --listen, and reports that follow a running program.
# shellcheck disable=SC2154
load common
load timely
load listen

stats() {
    python3 "$ROOT/tests/dl4j_stats.py" "$@"
}

# post [CURL OPTION...]: sends each line of standard input, and prints the statuses.
post() {
    while read -r body; do
        curl -s --noproxy '*' -o /dev/null -w '%{http_code} ' "$@" --data-binary "$body" "127.0.0.1:$port/remoteReceive"
    done
}

@test "posts read as their log does, and so does what is saved" {
    listening tl-decode --listen 0 --connections 4 --save saved -o out
    same "$(stats | post)" '200 200 200 200 '
    wait "$listener"
    stats | tl-decode --run live | grep -E '"(counter|info|track)"' >wanted
    grep -E '"(counter|info|track)"' out | diff - wanted
    tl-decode --run live saved | grep -E '"(counter|info|track)"' | diff - wanted
}

@test "stalled, oversized and malformed requests are dropped, and harm no other" {
    listening bash -c 'exec tl-decode --listen 0 >out'
    exec 4<>"/dev/tcp/127.0.0.1/$port"
    printf 'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{' >&4
    same "$(echo '{"type": "Update", "data": "!"}' | post)" '400 '
    same "$(echo x | post -H 'Content-Length: 99999999999')" '413 '
    same "$(stats --updates 0 | post -H 'Origin: http://127.0.0.1')" '403 '
    same "$(stats | post)" '200 200 200 200 '
    eventually grep -q '"value":2.5' out
    eventually grep -q broken_request out
    kill -INT "$listener"
    wait "$listener" || status=$?
    same "$status $(pick problem .what <out | jq -c sort)" '1 ["broken_request","malformed_request","oversized_request"]'
}

@test "--every rewrites the report as data comes, and ends with the usual one" {
    listening tl-report --listen 0 --every 50ms -o live.txt
    stats --start 950 | post
    eventually grep -q '95.0% of its limit' live.txt
    stats --start 990 --first 3 | post
    eventually grep -q '99.0% of its limit' live.txt
    kill -INT -- "-$listener"
    wait "$listener"
    run -1 grep Live: live.txt
    tl-decode "$LOGS/B5" >stream
    diff <(tl-render-text --every 1000s -o /dev/stderr stream 2>&1 | tail -n 20) <(tl-render-text stream | tail -n 20)
}

@test "a span that is still running is provisional, and is counted once when it ends" {
    log timely.worker-0.bin "${GRAPH[@]}" '[100, "Schedule", 1, 0]' '[900, "Schedule", 1, 1]'
    log started.bin "${GRAPH[@]}" '[100, "Schedule", 1, 0]'
    sent=$(($(wc -c <started.bin) - 40))
    listening tl-report --listen 0 --every 50ms -o live.txt
    exec 4<>"/dev/tcp/127.0.0.1/$port"
    { echo worker 0; head -c $sent started.bin; } >&4
    eventually grep -q '"Flow/Source" is still running' live.txt
    tail -c +$((sent + 1)) timely.worker-0.bin >&4
    exec 4>&-
    wait "$listener"
    contains "$(cat live.txt)" '1 span on 1 track'
    run -1 grep 'still running' live.txt
}

@test "a live page needs a file" {
    run -2 tl-render-html --every 1s </dev/null
    contains "$output" '--every needs -o FILE'
}

@test "the system view, and an open page that follows a running job" {
    node --test-reporter=spec "$ROOT/tests/browser/system.test.js"
}
