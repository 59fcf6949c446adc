#!/usr/bin/env bats
# Chrome Trace Event JSON: its containers, phases and damage.
load common
load chrome

@test "every container gives the same spans" {
    a='{"ph":"X","name":"a","ts":1,"dur":2,"pid":1,"tid":1}'
    b='{"ph":"X","name":"b","ts":5,"dur":1,"pid":1,"tid":1}'
    for text in "[$a,$b]" "[$a,$b," "[,{},$a,$b,{},]" "$a"$'\r\n'"$b" $'\xEF\xBB\xBF'"[$a,$b]" "[$a][$b]" \
        "{\"other\":{\"traceEvents\":[\"]\"]},\"traceEvents\":[$a,$b],\"n\":1}"; do
        same "$(tl-decode <<<"$text" | pick span '[.name, .ts, .dur]')" '[["a",1000,2000],["b",5000,1000]]'
    done
}

@test "an empty trace is whole" {
    for text in '[]' '{"traceEvents":[]}'; do
        same "$(tl-decode <<<"$text" | pick end .complete)" '[true]'
    done
}

@test "times are taken from their digits" {
    events "$(whole a '"1790000000000100.130"' 1.2)" "$(whole b 1790000000000101.3404 55e-2)" >t.json
    tl-decode t.json >out
    same "$(pick source .origin <out)" '["1790000000000000000"]'
    same "$(pick span '[.ts, .dur]' <out)" '[[100130,1200],[101340,550]]'
}

@test "a base time after the events shifts them" {
    printf '{"traceEvents":%s,"baseTimeNanoseconds":2000000000000500}' "$(events "$(whole a 1 1)")" >t.json
    tl-decode t.json >out
    same "$(pick source .origin <out) $(pick span .ts <out)" '["2000000000000000"] [1500]'
}

@test "negative times are kept" {
    same "$(events "$(whole a -40 30)" | tl-decode | pick span .ts)" '[-40000]'
}

@test "pids and tids keep their width and their type" {
    events "$(whole a 1 1 '"tid":139900000001024')" "$(whole b 2 1 '"tid":9007199254740993')" \
        "$(whole c 3 1 '"tid":"7"')" "$(whole d 4 1 '"tid":7')" "$(whole e 5 1 '"tid":0')" >t.json
    same "$(tl-decode t.json | pick track .tid)" '[139900000001024,"9007199254740993","7",7,0]'
}

@test "metadata names a thread wherever it comes, and the last name wins" {
    events "$(phase M thread_name 0 '"args":{"name":"old"}')" "$(whole a 1 1)" \
        "$(phase M thread_name 0 '"args":{"name":"new"}')" "$(phase M process_name 0 '"args":{"name":"app"}')" \
        "$(phase M process_sort_index 0 '"args":{"sort_index":-3}')" >t.json
    same "$(tl-decode t.json | pick track '[.process, .thread, .process_order]')" '[["app","new",-3]]'
}

@test "an end adds its arguments and its CPU time to the begin" {
    events "$(phase B a 1 '"tts":10,"args":{"x": 1}')" '"ph":"E","ts":4,"tts":12,"args":{"y":[2]}' >t.json
    same "$(tl-decode t.json | pick span '[.dur, .cpu_dur, .args]')" '[[3000,2000,{"x":1,"y":[2]}]]'
    same "$(tl-decode --no-args t.json | pick span .args)" '[null]'
}

@test "of two args members the last counts, even if it is no object" {
    events "$(whole a 1 1 '"args":{"long enough":1},"args":"x"')" "$(whole b 3 1 '"args":{"x":1},"args":{"y":2}')" >t.json
    same "$(tl-decode t.json | pick span .args)" '[null,{"y":2}]'
}

@test "an integer argument too wide for a double becomes a string" {
    events "$(whole a 1 1 '"args":{"wide":18446744073709551615,"fits":9007199254740992}')" >t.json
    contains "$(tl-decode t.json)" '"args":{"wide":"18446744073709551615","fits":9007199254740992}'
}

@test "instants go to their thread, process or the global track" {
    events "$(phase i t 1)" "$(phase I p 2 '"s":"p"')" "$(phase i g 3 '"s":"g"')" "$(phase R mark 4)" >t.json
    same "$(tl-decode t.json | tl-join-names | pick span '[.name, .kind, .pid, .dur]')" \
        '[["t","thread",1,0],["p","process",1,0],["g","process",null,0],["mark","thread",1,0]]'
}

@test "async ids are apart by category, scope, type and, if local, process" {
    events "$(phase b a 1 '"cat":"x","id":1')" "$(phase b a 2 '"cat":"y","id":1')" \
        "$(phase b a 3 '"cat":"x","id":"1"')" "$(phase b a 4 '"cat":"x","id":1,"scope":"s"')" \
        "$(phase b a 5 '"cat":"x","id2":{"local":1},"pid":2')" \
        "$(phase e a 11 '"cat":"x","id":1,"pid":9')" "$(phase e a 22 '"cat":"y","id":1')" \
        "$(phase e a 33 '"cat":"x","id":"1"')" "$(phase e a 44 '"cat":"x","id":1,"scope":"s"')" \
        "$(phase e a 55 '"cat":"x","id2":{"local":1},"pid":2')" >t.json
    same "$(tl-decode t.json | pick span '.dur / 1000')" '[10,20,30,40,50]'
}

@test "a step into an old async operation lasts until its next event, and a step past since its last" {
    step() { phase "$1" load "$2" "\"id\":\"$3\",\"args\":{\"step\":\"$4\"}"; }
    events "$(phase F load 9 '"id":"a"')" "$(step T 4 a parse)" "$(phase S load 1 '"id":"a"')" "$(step T 2 a fetch)" \
        "$(phase S load 11 '"id":"a"')" "$(step p 13 a queue)" "$(step p 17 a run)" "$(phase F load 17 '"id":"a"')" \
        "$(step p 20 b lost)" "$(phase S load 21 '"id":"c"')" "$(step T 22 c stuck)" | tl-decode >out
    same "$(pick span '[.name, .ts / 1000, .open // [.dur / 1000, .depth], .id]' <out)" \
        '[["load",1,[8,0],"a"],["fetch",2,[2,1],"a"],["parse",4,[5,1],"a"],["load",11,[6,0],"a"],["queue",11,[2,1],"a"],["run",13,[4,1],"a"],["load",21,true,"c"],["stuck",22,true,"c"]]'
    same "$(pick problem 'select(.what == "unmatched_end") | .count' <out)" '[1]'
}

@test "ids with fractions stay apart" {
    events "$(phase b a 1 '"id":0.25')" "$(phase b a 2 '"id":0.125')" "$(phase b a 3 '"id":7')" \
        "$(phase e a 11 '"id":0.25')" "$(phase e a 22 '"id":0.125')" "$(phase e a 33 '"id":7.0')" >t.json
    same "$(tl-decode t.json | pick span '.dur / 1000')" '[10,20,30]'
}

@test "thread states are spans, and turns on a CPU" {
    tl-decode "$FIXTURES/kernel/thread-states.json" | tl-join-names >out
    same "$(pick span 'select(.kind == "async") | [.name, .dur / 1000, .depth]' <out)" \
        '[["Running",5,0],["S",10,0],["D",8,0],["R",2,0],["Running",4,0],["R+",1,0],["Running",3,0]]'
    same "$(pick span 'select(.kind == "cpu") | [.cpu, .name, .ts / 1000, .dur / 1000]' <out)" \
        '[[0,"main",1,5],[1,"main",26,4],[1,"main",31,3]]'
    same "$(tl-summarize out | pick thread_stat '[.pid, .tid, .running, .sleeping, .blocked, .runnable, .preempted]')" \
        '[[7,8,12000,10000,8000,3000,1000]]'
    same "$(pick problem .what <out)" '[]'
}

@test "a counter's value may be any number in a string" {
    events "$(phase C c 1 '"args":{"a":".75","b":"+2","c":"3.","d":"007","e":"1x","f":"inf","g":""}')" | tl-decode >out
    same "$(pick counter .value <out) $(pick problem .count <out)" '[0.75,2,3,7] [3]'
}

@test "a stack becomes an argument, and sections that are not read are named unless empty" {
    same "$(events "$(whole a 1 1 '"stack":["0x1", "f"]')" "$(whole b 2 1 '"stack":["g"],"args":{"k":1}')" | tl-decode | pick span .args)" \
        '[{"stack":["0x1","f"]},{"k":1,"stack":["g"]}]'
    same "$(echo '{"traceEvents":[],"samples":[ ],"stackFrames":{},"powerTraceAsString":""}' | tl-decode | pick problem .what)" '[]'
    same "$(echo '{"traceEvents":[],"stackFrames":{"1":{"name":"f"}}}' | tl-decode | pick problem .message)" '["\"stackFrames\" is not read"]'
}

@test "each argument of a counter event is a track" {
    events "$(phase C heap 1 '"args":{"used":5,"free":"2.5"}')" "$(phase C heap 2 '"id":"a","args":{"used":-1}')" >t.json
    same "$(tl-decode t.json | tl-join-names | pick counter '[.name, .value]')" \
        '[["heap used",5],["heap free",2.5],["heap id: a used",-1]]'
}

@test "clang's totals are derived time" {
    same "$(tl-decode "$FIXTURES/real/clang.json.gz" | pick span 'select(.activity == "derived") | .name' | jq length)" \
        "$(zcat "$FIXTURES/real/clang.json.gz" | jq '[.traceEvents[] | select(.name | startswith("Total "))] | length')"
}

@test "a real Node trace has a span for each async begin and each whole event" {
    same "$(tl-decode "$FIXTURES/real/node-http.json.gz" | pick span 1 | jq length)" \
        "$(zcat "$FIXTURES/real/node-http.json.gz" | jq '[.traceEvents[] | select(.ph | IN("b", "n", "B", "X", "I"))] | length')"
}

@test "what is skipped is counted, with status 0" {
    events '"ph":"E","ts":1' '"ph":"X","name":"a"' "$(phase O snapshot 2)" "$(phase P sample 3)" "$(whole a 4 -5)" >t.json
    same "$(tl-decode t.json | pick problem '[.what, .count, .line]')" \
        '[["no_time",1,2],["unread_phase",2,3],["negative_duration",1,5],["unmatched_end",1,null]]'
}

@test "invalid JSON is repaired where its meaning is plain" {
    events "$(whole 'C:\dir\new' 1 1)" "$(whole 'say "hi", twice' 2 1)" "$(whole $'tab\there \xFF' 3 1)" \
        "$(whole d 4 1 '"args":{"loss":-inf,"n":NaN,}')" >t.json
    tl-decode t.json >out
    same "$(pick span .name <out)" '["C:\\dir\\new","say \"hi\", twice","tab\there �","d"]'
    same "$(pick span '.args // empty' <out)" '[{"loss":"-inf","n":"NaN"}]'
    same "$(pick problem '[.what, .count]' <out)" '[["repaired_json",4]]'
}

@test "a broken event is located, and its neighbours are kept" {
    events "$(whole a 1 1)" '"ph":"X","name":"b","ts":2 "dur"' "$(whole c 3 1)" >t.json
    run -1 --separate-stderr tl-decode t.json
    contains "$stderr" 'tl-decode: t.json:2: expected valid JSON'
    same "$(pick span .name <<<"$output") $(pick end .complete <<<"$output")" '["a","c"] [false]'
}

@test "a time that is no number is damage" {
    events "$(whole a 1 1)" "$(whole b '"soon"' 1)" >t.json
    run -1 --separate-stderr tl-decode t.json
    contains "$stderr" 't.json:2: "ts" should be a number'
}

@test "an object cut at any byte is partial, and keeps its whole events" {
    printf '{"traceEvents":[{"ph":"X","name":"é","ts":1,"dur":1},{"ph":"X","name":"b","ts":3,"dur":1}],"n":{}}' >t.json
    for ((size = 16; size < $(wc -c <t.json); size += 3)); do
        head -c "$size" t.json >cut.json
        run -1 --separate-stderr tl-decode cut.json
        same "$(pick span 1 <<<"$output" | jq length)" "$(grep -ao '"dur":1}' cut.json | wc -l)"
    done
}

@test "an event larger than a block is read whole" {
    events "$(whole a 1 1)" "$(whole b 2 1 "\"args\":{\"s\":\"$(head -c 3000000 /dev/zero | tr '\0' x)\"}")" "$(whole c 3 1)" >t.json
    same "$(tl-decode t.json | pick span '[.name, (.args.s | length)]')" '[["a",0],["b",3000000],["c",0]]'
}
