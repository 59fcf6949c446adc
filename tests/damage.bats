#!/usr/bin/env bats
# A short run of damage.py; `make test-damage` is the long one. Then damage that it once found.
# shellcheck disable=SC2154 # run sets $stderr
load common
load chrome

@test "every fixture withstands cuts and flipped bytes" {
    TMPDIR=$PWD "$ROOT/tests/damage.py" --tally "${TL_BIN:-$ROOT/build/bin}/../properties/tally" \
        --cuts 6 --flips 3 --reach 16000 "$FIXTURES"
}

@test "the members after a broken last event are kept" {
    echo '{"traceEvents":[{"ph":"X","name":"a","ts":1,"dur":2},{"ph":"X","ts":@}],"traceName":"t","baseTimeNanoseconds":7000}' >t.json
    run -1 --separate-stderr tl-decode t.json
    same "$(pick span .ts <<<"$output")" '[8000]'
    same "$(pick problem .what <<<"$output")" '["malformed_json"]'
}

@test "zstd data with a wrong checksum is damage, and is all kept" {
    { events "$(whole a 1 2)" | zstd | head -c -4; printf wxyz; } >t.zst
    run -1 --separate-stderr tl-decode t.zst
    contains "$stderr" corrupt
    same "$(pick span .name <<<"$output")" '["a"]'
}

@test "bytes after the gzip data may be a damaged member, unless they are padding" {
    events "$(whole a 1 2)" | gzip >t.gz
    same "$({ cat t.gz; head -c 512 /dev/zero; } | tl-decode | pick span .name)" '["a"]'
    run -1 --separate-stderr tl-decode <(cat t.gz; echo more)
    contains "$stderr" 'followed by other bytes'
    same "$(pick span .name <<<"$output")" '["a"]'
}

@test "a trace in a folder that cannot be read is not passed over" {
    mkdir run
    events "$(whole a 1 2)" >run/good.json
    cp run/good.json t
    iconv -t UTF-32 <t >run/wide.json
    printf '{"schemaVersion": 1, "dev' >run/cut.json
    head -c 4096 /dev/zero | tee run/zeroed.db >run/zeroed.json
    printf 'BZh91AY' >run/packed.json.bz2
    gzip <t | gzip >run/twice.json.gz
    echo 'version https://git-lfs' >run/pointer.pftrace
    ln -s nowhere run/moved.json
    run -1 --separate-stderr tl-decode run
    same "$(pick stream_end '.failed[][4:]' <<<"$output")" \
        '["cut.json","moved.json","packed.json.bz2","pointer.pftrace","twice.json.gz","wide.json","zeroed.db","zeroed.json"]'
}

@test "traces wrapped in an array do not pass for an empty one" {
    events "$(whole a 1 2)" | jq '[{traceEvents: .}]' >t.json
    run -1 --separate-stderr tl-decode t.json
    contains "$stderr" 'expected an event, not a whole trace'
}

@test "a stream cut at any byte of a record, alone or before another, is partial and gives only records" {
    events "$(whole a 1 2 '"args":{"a":{"b":{}}}')" >t.json
    tl-decode --run a -o one t.json
    tl-decode --run b -o two t.json
    end=$(($(grep -b -m 1 '"type":"end"' one | cut -d: -f1) - 1))
    for cut in $(seq $((end - 12)) "$end"); do
        head -c "$cut" one >part
        run -1 --separate-stderr tl-flowpair part
        same "$(pick span .name <<<"$output" | jq length)" $((cut == end))
        run -1 --separate-stderr tl-flowpair <(cat part two)
        same "$(pick span .name <<<"$output")" '["a"]'
    done
}

@test "events after a whole stream make it an excerpt" {
    events "$(whole a 1 2)" >t.json
    { tl-decode t.json; tl-decode --run other t.json | tl-join-names | grep '"span"'; } >both
    same "$(tl-summarize both | pick excerpt 1)" '[1]'
}

@test "the start of a ddshow log is not read as a Differential log" {
    zstd -qdc "$FIXTURES/timely/R1/timely.worker-1.ddshow.zst" >whole
    run -1 --separate-stderr tl-decode <(head -c 14963 whole)
    same "$(pick arrange 1 <<<"$output") $(pick node .name <<<"$output" | jq -c '.[:2]')" '[] ["Load","Input"]'
}

@test "a database that is cut inside its last page, or has changes in a journal, is not whole" {
    python3 - <<'PYTHON'
import os, sqlite3
for name, mode in ("whole.db", "delete"), ("open.db", "wal"):
    database = sqlite3.connect(name, isolation_level=None)
    database.execute("create table STRING_IDS(id, value)")
    database.execute(f"pragma journal_mode = {mode}")
    database.execute("insert into STRING_IDS values(1, 'a')")
os._exit(0)
PYTHON
    tl-decode whole.db >out
    head -c -1 whole.db >short.db
    run -1 tl-decode short.db
    contains "$output" 'the database is cut short'
    run -1 tl-decode <(gzip <short.db)
    contains "$output" 'the database is cut short'
    md5sum open.db* >before
    run -1 tl-decode open.db
    contains "$output" 'its latest changes are in open.db-wal'
    ln -s open.db link.db
    run -1 tl-decode link.db
    contains "$output" 'are in open.db-wal'
    md5sum open.db* | cmp - before
}

@test "a database that lacks its last pages gives the rows before them" {
    python3 - <<'PYTHON'
import sqlite3
database = sqlite3.connect("whole.db")
database.executescript("""create table STRING_IDS(id, value); create table STEP_TIME(id, startNs, endNs);
    create table later(padding); insert into STEP_TIME values(1, 10, 30); insert into later values(zeroblob(50000))""")
PYTHON
    head -c -8192 whole.db >short.db
    for input in short.db -; do
        run -1 --separate-stderr tl-decode $input <short.db
        contains "$stderr" 'the database is cut short'
        same "$(pick mark '[.step, .dur]' <<<"$output")" '[[1,20]]'
    done
}

@test "the rows after a damaged page are read too" {
    sqlite3 flipped.db "create table STRING_IDS(id, value); insert into STRING_IDS values(1, 'a');
        create table STEP_TIME(id, startNs, endNs);
        insert into STEP_TIME select value, 10 * value, 10 * value + 5 from generate_series(1, 3000)"
    read -r page lost < <(sqlite3 -separator ' ' flipped.db "select pageno, ncell from dbstat
        where name = 'STEP_TIME' and pagetype = 'leaf' order by path limit 1 offset 1")
    printf '\377' | dd of=flipped.db bs=1 seek=$(((page - 1) * 4096)) conv=notrunc status=none
    run -1 --separate-stderr tl-decode flipped.db
    contains "$stderr" malformed
    same "$(pick mark .step <<<"$output" | jq -c '[length, (unique | length), max]')" "[$((3000 - lost)),$((3000 - lost)),3000]"
}

@test "a page that is cut short, and so seems to hold rows of id 0, repeats no row" {
    sqlite3 whole.db "create table STRING_IDS(id, value); insert into STRING_IDS values(1, 'a');
        create table STEP_TIME(id, startNs, endNs, padding);
        insert into STEP_TIME select value, 10 * value, 10 * value + 5, zeroblob(1500) from generate_series(1, 8)"
    page=$(sqlite3 whole.db "select pageno from dbstat where name = 'STEP_TIME' and path = '/002/'")
    head -c $(((page - 1) * 4096 + 500)) whole.db >short.db
    run -1 --separate-stderr tl-decode short.db
    contains "$stderr" 'cut short'
    same "$(pick mark .step <<<"$output")" '[1,2,3,4]'
}

@test "a table whose definition is damaged does not pass for absent" {
    sqlite3 whole.db "create table STRING_IDS(id, value); insert into STRING_IDS values(1, 'a');
        create table STEP_TIME(id, startNs, endNs); insert into STEP_TIME values(1, 10, 30); create table TASK(startNs)"
    LC_ALL=C sed 's/TABLE TASK/TAXLE TASK/' whole.db >flipped.db
    for input in flipped.db -; do
        run -1 --separate-stderr tl-decode $input <flipped.db
        contains "$stderr" 'malformed database schema (TASK)'
        same "$(pick mark '[.step, .dur]' <<<"$output")" '[[1,20]]'
    done
}

@test "a database's own SQL is never run, nor taken for an empty table" {
    sqlite3 plain.db "create table STRING_IDS(id, value); insert into STRING_IDS values(1, 'a');
        create view unused as select 1"
    tl-decode plain.db >out
    for name in view virtual computed; do cp plain.db $name.db; done
    sqlite3 view.db 'create view STEP_TIME(id, startNs, endNs) as select 1, 10, 30'
    sqlite3 virtual.db 'create virtual table STEP_TIME using fts4(id, startNs, endNs)'
    sqlite3 computed.db 'create table STEP_TIME(id, startNs, endNs as (startNs + 20)); insert into STEP_TIME values(1, 10)'
    for case in 'view:access to view' 'virtual:no such module' 'computed:should be stored, not computed'; do
        run -1 --separate-stderr tl-decode "${case%%:*}.db"
        contains "$stderr" "${case#*:}"
        same "$(pick mark 1 <<<"$output")" '[]'
    done
}

@test "zstd data that needs a dictionary is not called corrupt" {
    printf '\050\265\057\375\041\007\001\011\0\0[' >trace.zst # dictionary 7, then one raw byte
    run -1 tl-decode trace.zst
    contains "$output" 'needs a dictionary'
}

@test "a gzip header may be longer than one read" {
    events "$(whole a 1 2)" | gzip -n >plain.gz
    { printf '\037\213\010\024\0\0\0\0\0\0\377\377'; head -c 75535 /dev/zero | tr '\0' c; printf '\0'; tail -c +11 plain.gz; } >long.gz
    gzip -t long.gz
    same "$(tl-decode long.gz | pick span .name)" '["a"]'
}
