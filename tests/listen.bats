#!/usr/bin/env bats
# tl-decode --listen, fed with real captures.
# shellcheck disable=SC2154
load common
load timely
load listen

send() {
    python3 "$ROOT/tests/send_logs.py" "$port" "$@" 3>&-
}

figures() {
    tl-summarize | tl-arrange-stats | tl-flowpair | grep -E '^\{"type":"(stat|arrangement|flow_stat|link|program|problem)"' | sort
}

@test "logs that arrive in pieces read as their files do, and so does what is saved" {
    for layout in A3 R2 B6; do
        unpack $layout
        mv run/timely-progress* . 2>/dev/null || true
        [ $layout != R2 ] || for file in run/*; do mv "$file" "${file/worker-/}"; done
        listening tl-decode --listen 0 --connections 4 --save $layout -o out
        send --piece 997 run/*
        wait "$listener"
        tl-decode --run live run | figures >wanted
        figures <out | diff - wanted
        tl-decode --run live $layout | figures | diff - wanted
    done
    contains "$(cat messages)" 'listening on 127.0.0.1:'
}

@test "several ports serve one run, which ends by itself; a silent connection does not count" {
    unpack B5
    listening tl-decode --listen 0 --listen localhost:0 -o out
    eventually awk 'END { exit NR != 2 }' messages
    : 4<>"/dev/tcp/127.0.0.1/$port"
    port=$(sed -n '2s/.*://p' messages) send --hold go run/differential* &
    send run/timely*
    touch go
    wait
    diff <(figures <out) <(tl-decode --run live run | figures)
}

@test "records are written while the program runs; Ctrl-C gives the report and spares the program" {
    unpack B5
    listening bash -c 'trap : INT; tl-decode --listen 0 | tee -i seen | tl-summarize | tl-render-text -o report'
    send --hold go run/* &
    sender=$!
    has_all_spans() { [ "$(grep -c '"type":"span"' seen)" = "$(tl-decode run | grep -c '"type":"span"')" ]; }
    eventually has_all_spans
    kill -INT -- "-$listener"
    wait "$listener"
    contains "$(cat report)" 'collection was stopped'
    contains "$(cat report)" 'Reach/Iterate'
    touch go
    wait "$sender"
}

@test "the sender does not wait for a blocked output" {
    unpack B4
    for worker in 1 2 3 4 5 6 7 8 9; do cp run/timely.worker-0.bin "run/timely.worker-1$worker.bin"; done
    listening bash -c 'tl-decode --listen 0 --connections 17 --memory 64K --save saved |
        { until [ -e go ]; do sleep 0.02; done; cat >out; }'
    send run/*
    has_everything() { (($(cat saved/* | wc -c) == $(cat run/* | wc -c) + 17 * 9 + 9)); }
    eventually has_everything
    touch go
    wait "$listener"
    same "$(grep -c '"type":"span"' out)" "$(tl-decode run | grep -c '"type":"span"')"
}

@test "the sender is still read after the output has gone" {
    unpack B5
    listening bash -o pipefail -c 'tl-decode --listen 0 --connections 4 | { head -n 1; exec <&-; touch gone; }'
    eventually test -e gone
    send --hold go run/* &
    sender=$!
    eventually grep -q 'still receiving' messages
    touch go
    wait "$sender"
    wait "$listener" && false
    same $? 1
}

@test "a connection that breaks off or is no log is damage" {
    unpack B5
    truncate -s 20000 run/timely.worker-0.bin
    yes 'no log' | head -c 300 >other || true
    listening tl-decode --listen 0 --connections 2 -o out
    send run/timely.worker-0.bin other
    wait "$listener" && false
    same $? 1
    contains "$(cat messages)" 'the log is cut short'
    contains "$(cat messages)" 'in a known layout'
    (($(grep -c '"type":"span"' out) > 50))
}

@test "wrong usage, a port in use and an earlier capture are refused" {
    run -2 tl-decode --listen 70000
    run -2 tl-decode --listen 0 "$LOGS/B5"
    run -2 tl-decode --save saved "$LOGS/B5"
    mkdir saved
    touch saved/connection-0.bin
    run -1 tl-decode --listen 0 --save saved
    contains "$output" 'already holds a capture'
    listening tl-decode --listen 0 -o out
    run -1 tl-decode --listen "$port"
    contains "$output" "cannot listen on 127.0.0.1:$port"
}
