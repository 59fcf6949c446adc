#!/usr/bin/env bats
# tl-summarize and tl-join-names.
load common
load chrome

@test "recursion counts twice in total and once in inclusive" {
    events "$(whole f 0 10)" "$(whole g 1 6)" "$(whole f 2 4)" >t.json
    same "$(tl-decode t.json | tl-summarize | pick stat 'select(.name == "f") | [.count, .total, .inclusive, .self, .mean, .stddev]')" \
        '[[2,14000,10000,8000,7000,4243]]'
}

@test "open spans are counted apart" {
    events "$(whole f 0 10)" "$(phase B f 20)" "$(whole g 30 5)" >t.json
    tl-decode t.json | tl-summarize >out
    same "$(pick stat 'select(.name == "f") | [.count, .total, .open]' <out)" '[[1,10000,1]]'
    same "$(pick finding 'select(.kind == "unfinished") | .name' <out)" '["f"]'
    same "$(pick overview .total <out)" '[15000]'
}

@test "percentiles are within 1% of the nearest rank" {
    tl-decode "$FIXTURES/real/cmake-configure.json.gz" >stream
    # shellcheck disable=SC2016
    same "$(tl-summarize stream | cat - stream | jq -s '
        (map(select(.type == "span")) | group_by(.name) | map({(.[0].name): (map(.dur) | sort)}) | add) as $all
        | [.[] | select(.by == "name") | . as $stat | $all[.name] as $durations | (50, 90, 99)
           | $durations[($stat.count * . / 100 | ceil) - 1] as $true
           | ($stat["p\(.)"] - $true | fabs) <= $true / 100] | [length > 100, all]' -c)" '[true,true]'
}

@test "derived time has statistics but is no hotspot, stack or load" {
    events "$(whole work 0 10)" "$(whole 'Total work' 0 99 '"tid":2,"args":{"count":1,"avg ms":0}')" >t.json
    tl-decode t.json | tl-summarize >out
    same "$(pick stat 'select(.name == "Total work") | [.total, .activity]' <out)" '[[99000,"derived"]]'
    same "$(pick finding .name <out) $(pick stack .total <out) $(pick overview .total <out)" '["work"] [10000] [10000]'
}

@test "stacks hold the time of each call path" {
    events "$(whole a 0 10)" "$(whole b 1 2)" "$(whole b 4 3)" "$(whole b 20 1)" >t.json
    same "$(tl-decode t.json | tl-summarize | pick stack '[.count, .total, .self]' | jq -c sort)" \
        '[[1,1000,1000],[1,10000,5000],[2,5000,5000]]'
}

@test "--by groups by fields, joined fields and arguments" {
    events "$(whole a 0 1 '"cat":"x","args":{"in":{"k":1}}')" "$(whole b 2 2 '"cat":"x","tid":2,"args":{"in":{"k":1.0}}')" \
        "$(whole a 5 4)" >t.json
    tl-decode t.json | tl-summarize --by args.in.k --by cat,tid >out
    same "$(pick stat 'select(.by == "args.in.k") | [.["args.in.k"], .total]' <out)" '[[null,4000],[1,3000]]'
    same "$(pick stat 'select(.by == "cat,tid") | [.cat, .tid, .total]' <out)" '[["x",1,1000],["x",2,2000],[null,1,4000]]'
}

@test "a name's spread names the slowest source" {
    mkdir run
    events "$(whole f 0 10)" >run/a.json
    events "$(whole f 0 10)" "$(whole f 20 10 '"tid":2')" >run/b.json
    same "$(tl-decode run | tl-summarize | pick stat 'select(.by == "name") | [.sources, .source_min, .source_max, .slowest]')" \
        '[[2,10000,20000,"run/b"]]'
}

@test "the timeline keeps the longest spans, and no busy time disappears" {
    events "$(whole long 0 100 '"args":{"k":1}')" "$(whole inner 10 50)" "$(whole short 200 3)" "$(whole short 300 4)" >t.json
    tl-decode t.json | tl-summarize --detail 2 >out
    # shellcheck disable=SC2016
    same "$(pick timeline '.labels as $labels | .spans[] | [$labels[.[4]].name, .[0], .[1], .[5].args]' <out)" \
        '[["long",0,100000,{"k":1}],["inner",10000,50000,null]]'
    same "$(pick timeline '[.folded, (.density | .starts, .busy, .stacked | add)]' <out)" '[[2,4,107000,157000]]'
    same "$(tl-decode t.json | tl-summarize | pick timeline '[(.spans | length), .folded]')" '[[4,null]]'
}

@test "a long series is bounded and keeps its peaks" {
    seq 20000 | awk 'BEGIN { print "[" } { printf "{\"ph\":\"C\",\"name\":\"c\",\"ts\":%d,\"args\":{\"v\":%d}},\n", $1,
        $1 == 7777 ? 999 : $1 == 13000 ? -5 : $1 % 10 }' >t.json
    same "$(tl-decode t.json | tl-summarize | pick series '[.count, .min, .max, .last, (.ts | length <= 2048), (.high | max), (.low | min)]')" \
        '[[20000,-5,999,0,true,999,-5]]'
}

@test "joined records stand alone" {
    events "$(whole a 1 1 '"args":{"name":"x"}')" "$(phase M thread_name 0 '"args":{"name":"main"}')" >t.json
    tl-decode --run r t.json >stream
    wanted='[["r/t","0","thread",1,1,"main","a",{"name":"x"}]]'
    fields='[.source, .origin, .kind, .pid, .tid, .thread, .name, .args]'
    same "$(tl-join-names stream | pick span "$fields")" "$wanted"
    same "$(jq -cS . stream | tl-join-names | pick span "$fields")" "$wanted"
    same "$(tl-summarize stream | tl-join-names | pick stat 'select(.by == "track") | .thread')" '["main"]'
}
