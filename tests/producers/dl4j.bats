#!/usr/bin/env bats
# A real Deeplearning4j training job. Needs Maven and a JDK.
# shellcheck disable=SC2154
load ../common
load ../listen

train() {
    local classes=${PRODUCERS_DIR:-$ROOT/build/producers}/dl4j.classpath
    [ -s "$classes" ] || mvn -B -q -f "$BATS_TEST_DIRNAME/dl4j/pom.xml" -Djavacpp.platform=linux-x86_64 \
        dependency:build-classpath -Dmdep.outputFile="$classes"
    java -Xmx512m -cp "$(cat "$classes")" "$BATS_TEST_DIRNAME/dl4j/Train.java" "$@" 3>&-
}

@test "every storage and the live router give the scores that the job printed" {
    # So many layers make records that MapDB has to link.
    listening tl-decode --listen 0 --save saved -o live.ndjson
    train "$port" 100 5 >printed
    kill -INT "$listener"
    wait "$listener"
    for file in sbe.dl4j objects.dl4j stats.sqlite saved; do tl-decode $file >$file.ndjson; done
    # DL4J has no hardware id on a machine without a network card.
    addresses=$(cat /sys/class/net/*/address | tr -d : | grep -v '^0*$' || true)
    if [ -n "$addresses" ]; then
        grep -qaF "$addresses" sbe.dl4j
        jq -r .data saved/posts.ndjson | base64 -d >records
        run -1 grep -aF "$addresses" records ./*.ndjson
    fi
    wanted=$(sed -n 's/^score //p' printed | jq -sc .)
    same "$(jq length <<<"$wanted")" 5
    for stream in *.ndjson; do
        tl-join-names "$stream" >joined
        same "$stream $(pick counter 'select(.name == "score").value' <joined)" "$stream $wanted"
        same "$(pick info 'select(.key == "layers" or .key == "os" and .section == "software").value' <joined)" '["Linux",100]'
        same "$(pick track 'select(.name == "jvm").limit | . > 4e8 and . <= 536870912' <joined)" '[true]'
    done
}
