#!/usr/bin/env bats
# tl-sql
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    tl-decode >records <<'EOF'
[{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"main"}},
 {"ph":"X","name":"outer","pid":1,"tid":2,"ts":0,"dur":10,"args":{"n":{"m":3}}},
 {"ph":"X","name":"=1+1'); DROP TABLE span; --","pid":1,"tid":2,"ts":1,"dur":4},
 {"ph":"C","name":"heap","pid":1,"ts":2,"args":{"used":1.5}}]
EOF
}

@test "spans have their names joined and their arguments" {
    same "$(tl-sql "SELECT thread, self, json_extract(args, '$.n.m') m, args, cpu_dur FROM span WHERE depth = 0" records)" \
        '{"thread":"main","self":6000,"m":3,"args":{"n":{"m":3}},"cpu_dur":null}'
    same "$(tl-sql 'SELECT name, value, (SELECT count(*) FROM span) n FROM counter' <records)" '{"name":"heap used","value":1.5,"n":2}'
}

@test "naming columns gives what a star gives" {
    tl-decode "$FIXTURES/kernel/two-threads.txt" "$FIXTURES/real/node-http.json.gz" >both
    for table in span counter; do
        tl-sql "SELECT * FROM $table" both >all
        tl-sql "SELECT $(head -n 1 all | jq -r 'keys_unsorted | join(",")') FROM $table" both | cmp - all
    done
}

@test "tables join, and results are made when they are named" {
    same "$(tl-sql 'SELECT count(*) n FROM span JOIN track USING (track)' records)" '{"n":2}'
    query="SELECT total FROM stat WHERE name = 'outer'"
    same "$(tl-sql "$query" records)" '{"total":10000}'
    same "$(tl-summarize records | tl-sql "$query")" '{"total":10000}'
    same "$(tl-sql 'CREATE VIEW v AS SELECT dur FROM span; SELECT max(dur) d FROM v' records)" '{"d":10000}'
}

@test "unknown types and fields get tables and columns" {
    echo '{"type":"note","who":"me","more":[1]}' >>records
    same "$(tl-sql 'SELECT who, more FROM note' records)" '{"who":"me","more":[1]}'
    same "$(jq -c 'if .type == "span" then .mine = 2 else . end' records | tl-sql 'SELECT sum(mine) s FROM span')" '{"s":4}'
}

@test "trace text stays data" {
    echo '{"type":"x\"); DROP TABLE span; --","a\"); DROP TABLE span; --":1}{"type":"sqlite_master","name":1}' | jq -c . >>records
    same "$(tl-sql --save all.db 'SELECT name FROM span WHERE depth' records)" '{"name":"=1+1'"'"'); DROP TABLE span; --"}'
    same "$(sqlite3 all.db 'SELECT count(*) FROM span')" 2
    run -2 tl-sql 'SELECT "outer" FROM span' records
}

@test "tables and CSV" {
    same "$(tl-sql --csv 'SELECT name, -dur d FROM span' records)" $'name,d\nouter,-10000\n'"\"'=1+1'); DROP TABLE span;' --\",-4000"
    same "$(tl-sql --table "SELECT dur, 'a' || char(27) t FROM span" records | tr -s ' ' | grep -c -e '^ *dur t$' -e '000 a[^[:cntrl:]]\+$')" 3
}

@test "--save needs no query, and refuses its input" {
    tl-sql --save all.db records
    same "$(sqlite3 all.db "SELECT thread, (SELECT count(*) > 0 FROM stat) FROM span WHERE name = 'outer'")" 'main|1'
    run -2 tl-sql --save records records
}

@test "a wrong query is wrong usage and replaces nothing; partial input is status 1" {
    echo old >out
    run -2 tl-sql -o out 'SELEC 1' records
    contains "$output" 'syntax error'
    run -2 tl-sql -o out 'SELECT nothing_here FROM span' records
    contains "$output" 'no such column: nothing_here'
    same "$(<out)" old
    run -1 --separate-stderr tl-sql 'SELECT count(*) n FROM span' < <(head -n -1 records)
    same "$output" '{"n":2}'
}

@test "a script can roll back" {
    same "$(tl-sql 'BEGIN; DELETE FROM span; ROLLBACK; SELECT count(*) n FROM span' records)" '{"n":2}'
}

@test "tables and columns beyond the limits are not lost in silence" {
    jq -nc 'range(300) | {type: "t\(.)", n: .}' >tables
    same "$(tl-sql 'SELECT n FROM t299' tables)" '{"n":299}'
    run -1 tl-sql --save all.db tables
    contains "$output" 'at most 256 tables'
    jq -nc '[range(600) | {"c\(.)": .}] | add | .type = "wide"' >columns
    same "$(tl-sql 'SELECT c599 FROM wide' columns)" '{"c599":599}'
    run -1 --separate-stderr tl-sql 'SELECT * FROM wide' columns
    contains "$stderr" 'at most 512 columns'
}
