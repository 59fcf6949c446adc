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

# hold FILE: sends the file's bytes on a new connection, whose descriptor is $held, and keeps it open.
hold() {
    exec {held}<>"/dev/tcp/127.0.0.1/$port"
    cat "$1" >&"$held"
}

# one_activation WORKER FILE: a log whose last frame, 40 bytes long, closes it.
one_activation() {
    log events "${GRAPH[@]}" '[100, "Schedule", 1, 0]' '[900, "Schedule", 1, 1]'
    { echo "worker $1"; cat events; } >"$2"
}

@test "posts read as their log does, and so does what is saved, which has no hardware id" {
    zstd -qd "$FIXTURES/dl4j/stats.sqlite.zst" -o stats.sqlite
    python3 - >bodies <<'PYTHON'
import base64, json, re, sqlite3
record, = sqlite3.connect("stats.sqlite").execute("SELECT ObjectBytes FROM StaticInfo").fetchone()
record, count = re.subn(rb"t\x00\x0c[0-9a-f]{12}", b"t\x00\x0c0a1b2c3d4e5f", record)
assert count == 1
print(json.dumps({"type": "StaticInfo", "data": base64.b64encode(record).decode()}))
print(json.dumps({"type": "MetaData", "data": base64.b64encode(b"0a1b2c3d4e5f").decode()}))
PYTHON
    stats | cat - bodies >posts
    listening tl-decode --listen 0 --connections 6 --save saved -o out
    same "$(post <posts)" '200 200 200 200 200 200 '
    wait "$listener"
    facts() { grep -E '"(counter|info|track)"' | sort; }
    tl-decode --run live posts | facts >wanted
    facts <out | diff - wanted
    tl-decode --run live saved | facts | diff - wanted
    ids() { jq -r .data "$1" | base64 -d | grep -ao 0a1b2c3d4e5f | wc -l; }
    same "$(ids posts) $(ids saved/posts.ndjson || true)" '3 0'
}

@test "a body sent without its request is refused, not saved" {
    listening tl-decode --listen 0 --save saved -o out
    stats >"/dev/tcp/127.0.0.1/$port" || true
    eventually grep -q 'was not HTTP' messages
    same "$(ls saved)" ''
}

@test "what stalls, is oversized or is malformed is dropped, and harms no other" {
    one_activation 0 idle
    one_activation 1 slow
    listening bash -c 'exec tl-decode --listen 0 >out'
    hold <(printf 'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{')
    hold <(head -c -40 idle) && idle=$held
    hold <(head -c -20 slow) && slow=$held
    hold <(printf 'work') && nameless=$held
    hold /dev/null && silent=$held
    same "$(echo '{"type": "Update", "data": "!"}' | post)" '400 '
    same "$(echo x | post -H 'Content-Length: 67108865')" '413 '
    same "$(stats --updates 0 | post -H 'Origin: http://127.0.0.1')" '403 '
    same "$(stats | post)" '200 200 200 200 '
    eventually grep -q '"value":2.5' out
    same "$(pick span .dur <out)" '[800,800]'
    for dropped in "$slow" "$nameless" "$silent"; do timeout 20 cat <&"$dropped"; done
    run -124 timeout 0.2 cat <&"$idle"
    eventually grep -q broken_request out
    tail -c 40 idle >&"$idle"
    tail -c 20 slow >&"$slow"
    exec {idle}>&- {slow}>&-
    kill -INT "$listener"
    wait "$listener" || status=$?
    same "$status $(pick problem 'select(.what != "cut_short").what' <out | jq -r 'sort | join(" ")')" \
        '1 broken_request malformed_request oversized_request silent_connection stalled_connection stalled_connection'
    same "$(pick end 'select(.source | test("worker")).complete' <out)" '[true,true]'
}

@test "a stranger neither ends the listening nor keeps it from ending" {
    one_activation 0 log
    listening tl-decode --listen 0 -o out
    yes 'no log' | head -c 300 >other || true
    cat other >"/dev/tcp/127.0.0.1/$port"
    sleep 1.3
    hold other
    timeout 20 cat <&"$held"
    cat log >"/dev/tcp/127.0.0.1/$port"
    wait "$listener" || status=$?
    same "$status $(pick problem .what <out) $(pick span .dur <out)" '1 ["unknown_layout","unknown_layout"] [800]'
}

@test "a log with an oversized frame is dropped at once, and keeps what came before" {
    one_activation 0 log
    listening tl-decode --listen 0 --connections 1 -o out
    hold <(head -c -40 log; printf '\377\377\377\377\377\377\377\177\001\0\0\0')
    wait "$listener" || status=$?
    same "$status $(pick span .dur <out)" '1 [800]'
    contains "$(cat messages)" '64 MiB'
}

@test "dropped connections give way when descriptors run out" {
    one_activation 0 log
    listening bash -c 'ulimit -n 24; exec tl-decode --listen 0 >out'
    for _ in {1..40}; do hold <(printf 'no log %0300d' 0); done
    hold log
    eventually grep -q '"dur":800' out
}

@test "a worker's quiet log holds back no other, however late that one comes" {
    unpack B5
    wanted=$(tl-decode run/differential.worker-0.bin | grep -c '"type":"arrange"')
    has_all() { [ "$(grep -c '"type":"arrange"' out)" = "$wanted" ]; }
    one_activation 0 early
    for own in events run/timely.worker-0.bin; do
        listening bash -c 'exec tl-decode --listen 0 >out'
        hold <(echo worker 0; head -c -40 $own)
        eventually grep -q '"type":"span"' out
        hold <(echo worker 0; head -c -40 run/differential.worker-0.bin)
        eventually has_all
        teardown
    done
}

@test "a machine's facts come before its first update" {
    listening bash -c 'exec tl-decode --listen 0 >out'
    stats --updates 0 | post
    eventually grep -q '"key":"host","value":"box"' out
}

@test "HTTP connections and a body in chunks have their limits" {
    (($(ulimit -Hn) > 4200)) || skip 'too few descriptors'
    listening bash -c 'exec tl-decode --listen 0 >out'
    head -c 65M /dev/zero | curl -s --noproxy '*' -X POST -T - "127.0.0.1:$port" || true
    eventually grep -q '64 MiB at most' messages
    (ulimit -n 4200; python3 - "$port") <<'PYTHON'
import select, socket, sys
peers, closed = [], select.poll()
for _ in range(4097):
    peers.append(socket.create_connection(("127.0.0.1", int(sys.argv[1]))))
    peers[-1].sendall(b"POST")
    closed.register(peers[-1], select.POLLIN)
assert closed.poll(20000)
PYTHON
    eventually grep -q 'at most 4,096 are served at once' messages
    eventually grep -q broken_request out
    answered() { [ "$(stats --updates 0 | post)" = '200 ' ]; }
    eventually answered
}

@test "--every redraws a terminal in place, within its rows" {
    listening python3 "$ROOT/tests/terminal.py" 12 60 screen tl-report --listen 0 --every 50ms
    stats --start 950 | post
    eventually grep -q '95.0%' screen
    kill -INT "$listener"
    wait "$listener"
    python3 - <<'PYTHON'
import re
*live, last = open("screen").read().replace("^C", "").split("\033[H\033[2J")[1:]
lines = re.sub(r"\033\[[0-9;]*m", "", live[-1]).splitlines()
assert len(lines) == 11 and max(map(len, lines)) <= 60 and "Live:" in live[-1], lines
assert "Live:" not in last and "off_heap" in last, last
PYTHON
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

@test "open pages follow running programs" {
    [ -z "${TL_SANITIZED:-}" ] || skip 'the page is the same in every build'
    node --test-reporter=spec "$ROOT/tests/browser/live.test.js"
}
