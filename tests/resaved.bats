#!/usr/bin/env bats
# Files as people have them give the clean file's result. The samples are the smallest of each kind
# among the fixtures, or every text and every small binary under CORPUS.
# shellcheck disable=SC2154 # run sets $stderr
load common
load chrome
load tools

setup_file() {
    local size file kind
    cd "$BATS_FILE_TMPDIR" || return
    mkdir samples
    while read -r size file; do
        [ -n "${CORPUS:-}" ] || ((size < 65536)) || break
        { zstd -qdcf <"$file" || true; } >sample
        tl-decode sample >records 2>/dev/null || continue
        grep -qE '^\{"type":"(span|counter)"' records || continue
        kind=$(grep -m 1 -oP '^\{"type":"source".*?"format":"\K[\w-]+' records)
        if [ "$kind" = perfetto ] || grep -qaP '\x00' sample; then kind+=.binary
        elif [ "$(jq -s length sample 2>/dev/null)" = 1 ]; then kind+=.json; else kind+=.text; fi
        [[ $kind != *.binary ]] || ((size < 65536)) || continue
        [ -z "${CORPUS:-}" ] || kind=$(md5sum <sample | cut -c 1-8)-$kind
        [ -e "samples/$kind" ] || mv sample "samples/$kind"
    done < <(tl-decode --list "${CORPUS:-$FIXTURES}" 2>/dev/null | cut -f 3 | xargs -d '\n' stat -c '%s %n' | sort -n)
}

# The records of a trace, without those that say where in which file something is.
decoded() {
    tl-decode --run r --name n "$@" | grep -vE '^\{"type":"(source|problem)"'
}

# resaves KINDS COMMAND...: each command, given a sample on standard input, changes nothing.
resaves() {
    local sample command count=0
    for sample in "$BATS_FILE_TMPDIR"/samples/*; do
        [[ $sample =~ \.($1)$ ]] || continue
        cp "$sample" trace
        decoded trace >clean
        for command in "${@:2}"; do
            cp "$sample" original
            bash -c "$command" <original >trace
            decoded trace | cmp - clean || { echo "${sample##*/} after $command"; return 1; }
            count=$((count + 1))
        done
    done
    ((count > 0))
}

@test "any trace, however it is compressed" {
    resaves 'json|text|binary' gzip zstd 'zstd --no-check --long=27' 'gzip -c original' \
        'split -n 7 --filter=gzip original' 'split -n 7 --filter=zstd original' 'gzip </dev/null; gzip; gzip </dev/null'
}

@test "text with a byte-order mark, CRLF, or other space at its ends" {
    resaves 'json|text' "printf '\xEF\xBB\xBF'; cat" "{ printf '\xEF\xBB\xBF'; cat; } | gzip" "sed 's/\$/\r/'" \
        'echo; cat; echo; echo' "sed -z 's/\n*\$//'"
}

@test "text in UTF-16, as PowerShell saves it" {
    resaves 'json|text' 'iconv -f UTF-8 -t UTF-16' "printf '\xFE\xFF'; iconv -f UTF-8 -t UTF-16BE" \
        "sed 's/\$/\r/' | iconv -f UTF-8 -t UTF-16 | gzip"
    jq -nc '[range(40000) | {ph: "X", name: "é𝄞語", ts: ., dur: 1}]' | iconv -f UTF-8 -t UTF-16 >wide
    same "$(tl-decode wide | tl-summarize | pick stat 'select(.by == "name") | [.name, .count]')" '[["é𝄞語",40000]]'
    run -1 --separate-stderr tl-decode <(head -c 201 wide)
    contains "$stderr" 'broken character'
    same "$(pick span .ts <<<"$output")" '[0,1000]'
}

# Unlike jq and json.tool, this keeps the digits of every number.
respace() {
    python3 -c 'import re, sys
tokens = re.findall(rb"\"(?:\\.|[^\"\\])*\"|[^]\s\",:{}[]+|\S", sys.stdin.buffer.read())
sys.stdout.buffer.write(sys.argv[1].encode().join(tokens))' "$1"
}
export -f respace

@test "JSON laid out anew" {
    resaves json "respace ''" "respace ' '" "respace \$'\n\t'"
}

@test "escapes do not change the order of a page's rows" {
    echo '{"traceEvents":[],"metadata":{"a":"é","b":"ü","c":"œ","d":"x","e":"y"}}' | tl-decode >stream
    cmp <(tl-render-html stream) <(jq -ac . stream | tl-render-html)
}

@test "whole numbers with a point, and lines of spaces" {
    python3 -c 'import json, sys; json.dump(json.load(sys.stdin, parse_int=float), sys.stdout)' \
        <"$FIXTURES/dl4j/system.json" >system.json
    same "$(tl-decode system.json | pick counter .value)" "$(tl-decode "$FIXTURES/dl4j/system.json" | pick counter .value)"
    sed 's/$/\n  /' "$FIXTURES/dl4j/posts.ndjson" | decoded | cmp - <(decoded "$FIXTURES/dl4j/posts.ndjson")
}

# A source can be named after its file, and ids come from that name.
anonymous() {
    decoded "$@" | grep -aE '^\{"type":"(span|counter)"' | LC_ALL=C sed -E 's/"(track|node|frame)":"[^"]*"//g'
}

@test "any name, any locale, a FIFO, and a pipe that trickles" {
    mkfifo fifo
    # shellcheck disable=SC2016 # the name holds what a shell would expand
    for sample in "$BATS_FILE_TMPDIR"/samples/*; do
        anonymous "$sample" >clean
        for name in 'a b.json.gz' 'é "*$(x)%3F?.zst' $'a\nb\xFF.pftrace' ./-.txt; do
            cp "$sample" "$name"
            LC_ALL=de_DE.UTF-8 anonymous "$name" | cmp - clean
        done
        cat "$sample" >fifo &
        anonymous fifo | cmp - clean
        (($(wc -c <"$sample") < 1000000)) || continue
        split -b 999 --filter=gzip <"$sample" | dd bs=13 status=none | anonymous | cmp - clean
    done
}

@test "Chrome events in any container, with their keys in any order" {
    events "$(whole a 1 5 '"args":{"k":"é"}')" "$(phase B b 2)" "$(phase E b 3)" >t.json
    decoded t.json >clean
    for filter in '.[]' '{traceEvents: .}' '{traceEvents: .[:1]}, {traceEvents: .[1:]}' '.[:1], .[1:]'; do
        for layout in -c -S -a --tab; do
            jq $layout "$filter" t.json | decoded | jq -c . | cmp - clean
        done
    done
}

@test "a Chrome trace is found however much comes before its first event" {
    mkdir run
    events "$(whole a 1 5)" | jq '{metadata: {maps: [range(40000)]}, traceEvents: .}' >run/profile.json
    jq '{vocabulary: {ph: 1}, metadata}' run/profile.json >run/tokenizer.json
    run -0 --separate-stderr tl-decode run
    same "$(pick span .name <<<"$output")" '["a"]'
    same "$stderr" 'tl-decode: skipped 1 other file: tokenizer.json'
    same "$(gzip <run/profile.json | tl-decode | pick span .name)" '["a"]'
}

@test "a link beside its trace is not counted twice, and a link to nothing is no trace" {
    mkdir run
    events "$(whole a 1 5)" >run/monday.json
    ln -s monday.json run/latest.json
    ln -s nowhere run/library.so
    same "$(tl-decode run | pick source .source)" '["run/monday"]'
}

@test "an argument that both ends give is kept once" {
    events "$(phase B a 1 '"args":{"x":1,"y":null,"z":1}')" "$(phase E a 2 '"args":{"z":2,"x":2}')" >t.json
    contains "$(tl-decode t.json)" '"args":{"y":null,"z":2,"x":2}}'
}

@test "our own records, saved anew, give every tool the same results" {
    for sample in "$BATS_FILE_TMPDIR"/samples/*; do
        tl-decode --run "${sample##*/}" "$sample" | awk -F '"' '$4 !~ /^(span|endpoint|counter)$/ || seen[$4]++ < 200'
    done | jq -c 'map_values(walk(if type == "object" then to_entries | sort_by(.key) | from_entries else . end))' >clean
    { printf '\xEF\xBB\xBF'; sed 's/$/\r/; 2,$s/^{"type":"stream",/\xEF\xBB\xBF&/' clean; } >windows
    jq . clean >indented
    jq -cS . clean | iconv -f UTF-8 -t UTF-16 >sorted
    jq -a --tab . clean | sed 's/$/\r/' | gzip >tabbed
    sed 's/$/\n/' clean | head -c -2 | zstd >spaced
    jq -c '{type} + (.args as $args | del(.args) | to_entries | reverse | from_entries + if $args then {$args} else {} end)' clean |
        python3 -m json.tool --json-lines --compact >reordered
    for tool in "${READERS[@]}"; do
        for stream in clean windows indented tabbed spaced reordered sorted; do
            reader "$tool" $stream >raw 2>errors || { cat errors; false; }
            case $tool in
            tl-render* | tl-export*) cp raw $stream.out ;;
            *) jq -cS . raw >$stream.out ;;
            esac
            cmp clean.out $stream.out || { echo "$tool on $stream"; false; }
        done
    done
}

@test "records that cannot be read get a message that names the cause" {
    events "$(whole a 1 5)" | tl-decode >stream
    run -1 tl-summarize <(iconv -t UTF-32 stream)
    contains "$output" 'this is UTF-32'
    jq -s . stream >slurped
    run -1 tl-summarize slurped
    contains "$output" 'these are in an array'
    tr '\n' '\r' <stream >returns
    run -1 tl-summarize returns
    contains "$output" 'not in CR'
    run -1 tl-summarize <(jq -C . stream)
    contains "$output" 'terminal colours'
}

@test "ftrace text with only CRs does not pass for an empty trace" {
    run -1 tl-decode <(tr '\n' '\r' <"$FIXTURES/kernel/two-threads.txt")
    contains "$output" 'not in CR'
}

@test "events that have lost their declarations are pointed out" {
    events "$(whole a 1 5)" | tl-decode | grep '"span"' >bare
    run -0 --separate-stderr tl-summarize bare
    contains "$stderr" 'put tl-join-names before jq or grep'
}
