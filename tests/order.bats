#!/usr/bin/env bats
# The ordering layer: sorting, pairing, nesting, binding and spilling.
load common
load chrome

@test "children written first nest under their parents" {
    events "$(whole lex 0 10)" "$(whole fold 30 20)" "$(whole parse 0 50)" "$(whole unit 0 80)" >t.json
    same "$(tl-decode t.json | pick span '[.name, .depth, .self / 1000]')" \
        '[["unit",0,30],["parse",1,20],["lex",2,10],["fold",2,20]]'
}

@test "begins and ends at one time pair in file order" {
    events "$(phase B frame 10)" "$(phase B poll 10)" "$(phase E poll 10)" "$(phase B poll 10)" "$(phase E poll 10)" \
        "$(phase B draw 10)" "$(phase E draw 25)" "$(phase E frame 25)" "$(phase B frame 25)" "$(phase E frame 31)" >t.json
    same "$(tl-decode t.json | pick span '[.name, .dur / 1000, .depth]')" \
        '[["frame",15,0],["poll",0,1],["poll",0,1],["draw",15,1],["frame",6,0]]'
}

@test "spans that cross are kept whole, on a further lane" {
    events "$(whole a 0 50)" "$(whole b 30 60)" "$(whole c 40 5)" >t.json
    same "$(tl-decode t.json | tl-join-names | pick span '[.name, .lane, .tid, .depth, .self / 1000]')" \
        '[["a",null,1,0,45],["b",1,1,0,60],["c",null,1,1,5]]'
}

@test "a named end closes its own begin, not the innermost" {
    events "$(phase B a 0)" "$(phase B b 1)" "$(phase E a 5)" "$(phase E b 9)" >t.json
    same "$(tl-decode t.json | pick span '[.name, .dur / 1000]')" '[["a",5],["b",8]]'
}

@test "an open span runs to the source's end on a thread, and to its id's last time elsewhere" {
    events "$(phase B stuck 1)" "$(whole other 0 100 '"tid":2')" "$(phase b lost 10 '"id":1')" "$(phase n seen 15 '"id":1')" >t.json
    same "$(tl-decode t.json | pick span 'select(.open) | [.name, .dur / 1000]')" '[["stuck",99],["lost",5]]'
}

@test "async spans nest by id and reuse lanes" {
    events "$(phase b a 0 '"id":1')" "$(phase b b 1 '"id":2')" "$(phase b inner 2 '"id":1')" "$(phase e inner 3 '"id":1')" \
        "$(phase e a 4 '"id":1')" "$(phase b c 5 '"id":3')" "$(phase e b 6 '"id":2')" "$(phase e c 7 '"id":3')" >t.json
    same "$(tl-decode t.json | tl-join-names | pick span '[.name, .lane // 0, .depth, .self / 1000]')" \
        '[["a",0,0,3],["b",1,0,5],["inner",0,1,1],["c",0,0,2]]'
}

@test "frames are call paths" {
    events "$(whole a 0 10)" "$(whole b 1 2)" "$(whole b 4 2)" "$(whole b 20 2)" >t.json
    tl-decode t.json >out
    same "$(pick frame '[.name, has("parent")]' <out)" '[["a",false],["b",true],["b",false]]'
    same "$(pick span .frame <out | jq -c '[.[1] == .[2], .[2] == .[3]]')" '[true,false]'
}

@test "flow ends bind to the enclosing span, the next one, or none" {
    events "$(whole outer 0 10)" "$(whole inner 2 3)" "$(whole later 30 1)" "$(phase s f 3 '"id":1')" \
        "$(phase t f 7 '"id":1')" "$(phase f f 20 '"id":1')" "$(phase s loose 50 '"id":2')" >t.json
    same "$(tl-decode t.json | pick endpoint '[.role, .name, .ts / 1000]')" \
        '[["send","inner",2],["relay","outer",0],["recv","later",30],["send","loose",50]]'
}

@test "a shuffled trace gives the statistics it was built from, however it is decoded" {
    python3 "$ROOT/tests/random_trace.py" 1 40000 t.json expected.json shuffled
    tl-decode t.json >plain
    same "$(tl-summarize plain | pick stat 'select(.by == "name") | {(.name): {count, inclusive, max, min, self, total}}' | jq -cS add)" \
        "$(cat expected.json)"
    tl-decode --threads 1 t.json | cmp - plain
    tl-decode --threads 7 t.json | cmp - plain
    tl-decode --memory 0 t.json | cmp - plain
    tl-decode --memory 1M t.json | cmp - plain
}

@test "one span around a whole spilled trace has its self time" {
    { events "$(whole all 0 400000)" | sed 2d
      seq 0 4 399996 | sed 's/.*/,{"pid":1,"tid":1,"ph":"X","name":"a","ts":&,"dur":3}/'
      echo ']'; } >t.json
    same "$(tl-decode --memory 0 t.json | grep '"all"' | pick span .self)" '[100000000]'
}

@test "spilling leaves no file, and fails clearly without a place for one" {
    mkdir spill
    TMPDIR=spill tl-decode --memory 0 "$FIXTURES/real/clang.json.gz" >out
    same "$(ls -A spill)" ''
    TMPDIR=absent run -1 --separate-stderr tl-decode --memory 0 "$FIXTURES/real/clang.json.gz"
    contains "$stderr" 'cannot use a temporary file in absent'
}

@test "async ids that are spelt differently are different" {
    events "$(phase b a 0 '"id":"01"')" "$(phase b a 1 '"id":"1"')" "$(phase e a 3 '"id":"01"')" \
        "$(phase e a 9 '"id":"1"')" >t.json
    same "$(tl-decode t.json | pick span '.dur / 1000')" '[3,8]'
}
