#!/usr/bin/env bats
# tl-flowpair: pairing by key, and clocks.
load common
load chrome

# chain PHASE...: a span for each phase, named by its position, with a flow event of one id inside.
chain() {
    local at=0 ph all=()
    for ph; do
        at=$((at + 1))
        all+=("$(whole $at ${at}0 5)" "$(phase "$ph" f ${at}1 '"id":1,"bp":"e"')")
    done
    events "${all[@]}" | tl-decode | tl-flowpair
}

arrows() {
    pick flow '.from_name + .to_name'
}

# message KEY FROM SENT TO RECEIVED, between sources of those names.
message() {
    printf '{"type":"endpoint","track":"%s","source":"r/%s","ts":%s,"dur":0,"role":"%s","key":"%s","records":2}\n' \
        "$2" "$2" "$3" send "$1" "$4" "$4" "$5" recv "$1"
}

@test "a chain of steps gives an arrow for each hop" {
    same "$(chain s t t f | arrows)" '["12","23","34"]'
}

@test "a step after a receive goes on from the send" {
    same "$(chain s f t f | arrows | jq -c sort)" '["12","13","34"]'
}

@test "a single send pairs with each receive, even an earlier one" {
    same "$(chain f s f | arrows | jq -c sort)" '["21","23"]'
}

@test "a reused id pairs in turn" {
    same "$(chain s f s f | arrows)" '["12","34"]'
}

@test "sends in flight together are counted, not guessed" {
    chain s s f f s f >out
    same "$(arrows <out)" '["56"]'
    same "$(pick flow_stat '.ambiguous // 0' <out | jq add) $(pick endpoint .unpaired <out | jq -c unique)" '4 ["ambiguous"]'
    tl-flowpair out | cmp - out
}

@test "what is left of a reused id does not pair the next time" {
    chain f s f s >out
    same "$(tl-flowpair out | arrows)" '["23"]'
}

@test "a lone end is counted and passed on, even when its record is later dropped" {
    chain s >out
    same "$(pick endpoint '[.role, .unpaired]' <out)" '[["send","lone"]]'
    same "$(grep -v '"endpoint"' out | tl-flowpair | pick flow_stat '[.name, .count, .unpaired]')" '[["1",0,1]]'
}

@test "bind_id joins the spans that carry it" {
    events "$(whole a 1 2 '"bind_id":"0x2a","flow_out":true')" "$(whole b 5 2 '"tid":2,"bind_id":42,"flow_in":true')" >t.json
    same "$(tl-decode t.json | tl-flowpair | pick flow '[.from_name, .to_name, .latency]')" '[["a","b",6000]]'
}

@test "equal ids in two traces do not pair" {
    mkdir run
    events "$(whole a 0 5)" "$(phase s f 1 '"id":1')" >run/a.json
    events "$(whole b 9 5)" "$(phase f f 10 '"id":1,"bp":"e"')" >run/b.json
    same "$(tl-decode run | tl-flowpair | pick flow 1)" '[]'
}

@test "flows come by the source that sent them, and then in order of sending" {
    { message 1 b 30 a 40; message 2 a 20 b 25; message 3 b 10 a 15; message 4 a 5 b 8; } | tl-flowpair >out
    same "$(pick flow '"\(.from_source) \(.from_ts)"' <out)" '["r/b 10","r/b 30","r/a 5","r/a 20"]'
}

@test "clocks that may agree are not shifted" {
    { message 1 a 100 b 130; message 2 b 200 a 210; } | tl-flowpair >out
    same "$(pick clock '[.offset, .error]' <out) $(pick flow .latency <out)" '[[0,0],[0,30]] [30,10]'
}

@test "a clock that is ahead is put in the middle of its bounds" {
    { message 1 a 100 b 1130; message 2 b 1200 a 210; message 3 a 300 b 1400; } | tl-flowpair >out
    same "$(pick clock '[.source, .offset, .error]' <out)" '[["r/a",0,0],["r/b",-1010,20]]'
    same "$(pick flow .latency <out)" '[20,90,20]'
    same "$(pick flow_stat '[.from_source, .count, .records, .total]' <out)" '[["r/a",2,4,110],["r/b",1,2,20]]'
    tl-flowpair out | cmp - out
}

@test "messages one way only still never run backwards" {
    { message 1 a 1000 b 400; message 2 b 500 c 100; } | tl-flowpair >out
    same "$(pick flow '.latency >= 0' <out) $(pick clock 'has("error")' <out)" '[true,true] [true,false,false]'
}

@test "clocks that drift are a finding" {
    same "$({ message 1 a 100 b 50; message 2 b 9000 a 8000; } | tl-flowpair | pick finding .kind)" '["clock_drift"]'
}

@test "ends paired in a later run give the same results" {
    { message 1 a 100 b 1130; message 2 b 1200 a 210; message 3 b 1300 c 20; message 4 c 30 a 500; } >all
    part() { grep -E "\"r/[$1]\"" all | tl-flowpair; }
    diff <({ part a; part b; part c; } | tl-flowpair | grep -E '"(flow|clock)') <(tl-flowpair all | grep -E '"(flow|clock)')
    diff <({ part ab; part c; } | tl-flowpair | pick flow_stat '[.total, .min, .max]') <(tl-flowpair all | pick flow_stat '[.total, .min, .max]')
}

@test "--detail limits the flows but not their statistics" {
    { message 1 a 1 b 2; message 2 a 3 b 4; message 3 a 5 b 6; } | tl-flowpair --detail 1 >out
    same "$(pick flow 1 <out) $(pick flow_stat .count <out)" '[1] [3]'
}

# 40,000 messages; much later, every 1,000th is received again, and every 2,500th sent again.
many_messages() {
    awk 'function end(role, key, ts) {
        printf "{\"type\":\"endpoint\",\"track\":\"t\",\"ts\":%d,\"dur\":0,\"role\":\"%s\",\"key\":\"%d\"}\n", ts, role, key }
    BEGIN {
        print "{\"type\":\"track\",\"track\":\"t\",\"source\":\"r/s\"}"
        for (i = 1; i <= 40000; i++) { end("send", i, 10 * i); end("recv", i, 10 * i + 3) }
        for (i = 1000; i <= 40000; i += 1000) end("recv", i, 10 * i + 500000)
        for (i = 1; i <= 40000; i += 2500) end("send", i, 10 * i + 900000)
    }'
}

@test "a key that comes back much later is matched with its earlier ends" {
    many_messages | tl-flowpair >out
    same "$(pick flow .latency <out | jq -c 'group_by(.) | map([.[0], length])')" '[[3,40000],[500000,40]]'
    same "$(pick endpoint '[.role, .unpaired]' <out | jq -c '[unique, length]')" '[[["send","ambiguous"]],16]'
    same "$(pick flow .from_ts <out | jq '. == sort')" true
    many_messages | one_processor tl-flowpair | cmp - out
}

# Seeded ends of every role. A key's next end is close by, a batch or two away, or anywhere.
scattered_ends() {
    awk 'BEGIN { srand(7); split("send recv recv relay", roles); split("20 30000 150000", reaches)
        for (key = 0; key < 60000; key++) {
            at = int(rand() * 150000); reach = reaches[1 + key % 3]
            for (count = 1 + int(rand() * 4); count--; at += 1 + int(rand() * reach))
                printf "%d {\"type\":\"endpoint\",\"track\":\"t\",\"ts\":%d,\"dur\":0,\"role\":\"%s\",\"key\":\"%d\"}\n",
                    at, at, roles[1 + int(rand() * 4)], key
        } }' | sort -n | cut -d ' ' -f 2
}

@test "how far apart a key's ends lie changes nothing" {
    echo '{"type":"track","track":"t","source":"r/a","kind":"thread"}' | tee scattered >together
    scattered_ends | tee -a scattered | LC_ALL=C sort -s -t : -k 7 >>together
    tl-flowpair together >expected
    [ "$(grep -c '"type":"flow"' expected)" -gt 20000 ]
    tl-flowpair scattered | cmp - expected
    one_processor tl-flowpair scattered | cmp - expected
}
