#!/usr/bin/env bats
# A long stream is read ahead on a second thread. Whatever it holds gives what one thread gives.
load common

# long_stream ODDITY: 60,000 spans of 1 to 7 ns, of which every 9,000th is written by an awk statement.
long_stream() {
    awk 'BEGIN {
        print "{\"type\":\"stream\",\"version\":1}"
        print "{\"type\":\"source\",\"source\":\"r/s\"}"
        for (i = 0; i < 60000; i++) {
            if (i % 4000 == 0)
                printf "{\"type\":\"track\",\"track\":\"t%d\",\"source\":\"r/s\",\"tid\":%d}\n", i / 4000, i / 4000
            start = sprintf("{\"type\":\"span\",\"track\":\"t%d\",\"ts\":%d,\"dur\":%d,", i / 4000, 10 * i, 1 + i % 7)
            line = start "\"name\":\"f" i % 3 "\"}"
            if (i % 9000 == 8999) { '"$1"' } else print line
        }
        print "{\"type\":\"stream_end\",\"complete\":true}"
    }'
}

# The count and total time of the spans of each name.
totals() {
    pick stat 'select(.by == "name") | [.name, .count, .total]' | jq -c sort
}

expected_totals() {
    jq -sc 'map(select(.type == "span")) | group_by(.name) | map([.[0].name, length, (map(.dur) | add)])'
}

@test "odd records anywhere in a long stream are read, from a file, a pipe or gzip" {
    for oddity in 'print line' \
        'print line "\r"' \
        'print start "\"name\":\"a \\\"b\\\" \\u00e9\"}"' \
        'print "{\n\"args\":\n" line "\n," substr(line, 2, length(line) - 2) "\n}"' \
        'printf "%s\"name\":\"long\",\"args\":{\"a\":[0", start; for (n = 0; n < 200000; n++) printf ",1"; print "]}}"'; do
        long_stream "$oddity" >stream
        tl-summarize stream >summary
        same "$(totals <summary)" "$(expected_totals <stream)"
        one_processor tl-summarize stream | cmp - summary
        gzip -1 <stream | tl-summarize | cmp - summary
        dd status=none bs=1000 <stream | tl-summarize | cmp - summary
    done
}

@test "damage deep in a long stream is placed by its line, and costs only that line" {
    long_stream 'print (i > 50000 ? start "\"self\":\"x\"}" : line)' >stream
    run -1 --separate-stderr tl-summarize stream
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" "stream:$(grep -n '"self"' stream | cut -d : -f 1): \"self\" should be"
    same "$(totals <<<"$output")" "$(grep -v '"self"' stream | expected_totals)"
}

@test "a long stream that is cut keeps its whole lines" {
    long_stream 'print line' >stream
    truncate -s 3000000 stream
    run -1 --separate-stderr tl-summarize stream
    contains "$stderr" "stream:$(grep -c '' stream): a record should be one JSON object"
    same "$(totals <<<"$output")" "$(sed '$d' stream | expected_totals)"
}

@test "a live stream that follows a long one is passed on as it comes" {
    mkfifo release
    # The writer stays until the reader has seen the last record.
    {
        long_stream 'print line'
        echo '{"type":"stream","version":1,"live":true}'
        for _ in $(seq 400); do
            [ ! -e seen-live ] || break
            echo '{"type":"info","key":"tick"}' && sleep 0.05
        done
        echo '{"type":"info","key":"last"}'
        timeout 20 cat release && touch released
        echo '{"type":"stream_end","complete":true}'
    } | tl-arrange-stats --only | {
        grep -q -m 1 '"tick"' && touch seen-live
        grep -q -m 1 '"last"' && timeout 20 sh -c ': >release'
        cat >rest
    }
    [ -e released ]
    same "$(tail -n 1 rest)" '{"type":"stream_end","complete":true}'
}
