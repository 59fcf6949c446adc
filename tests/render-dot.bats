#!/usr/bin/env bats
# tl-render-dot.
# shellcheck disable=SC2154
load common
load timely

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    log run/timely.worker-0.bin "${GRAPH[@]}" '[20, "Schedule", 1, 0]' '[21, "Messages", 1, 11, 0, 0, 0, 1234]' '[30, "Schedule", 1, 1]' \
        '[40, "Schedule", 3, 0]' '[41, "Messages", 0, 11, 0, 0, 0, 1234]' '[1040, "Schedule", 3, 1]'
    log run/differential.worker-0.bin '[25, "Batch", 1, 50]'
}

# drawn FILTER OPTION...: FILTER of the graph as dot understands it.
drawn() {
    tl-report --dot "${@:2}" run | dot -Tjson | jq -c "def name: .label | split(\"\\\\n\")[0];
        def boxes: .objects[] | select(.shape); def clusters: .objects[] | select(.name | startswith(\"cluster\")); $1"
}

@test "scopes are clusters, and arrows cross them dashed, with their records" {
    same "$(drawn '[clusters | [name, (.nodes | length)]]')" '[["Flow",3],["Region",1]]'
    # shellcheck disable=SC2016
    same "$(drawn '.objects as $o | [.edges[] | [($o[.tail, .head] | name), .style, .label]]')" \
        '[["Source","Map","dashed"," 1,234"],["Map","Sink","dashed",""]]'
}

@test "heat follows the metric and the palette, with readable text" {
    same "$(drawn '[boxes | [.fillcolor, .fontcolor]]')" '[["#000004","#ffffff"],["#fcffa4","#000000"],["#eeeeee","#000000"]]'
    same "$(drawn '[boxes | .fillcolor]' --metric size --palette viridis)" '["#fde725","#eeeeee","#eeeeee"]'
    run -2 tl-render-dot --palette rainbow
}

@test "--depth closes scopes and --scope chooses one" {
    same "$(drawn '[[clusters | name], [boxes | name], (.edges | length)]' --depth 1)" '[["Flow"],["Source","Region","Sink"],2]'
    for scope in Region Flow/Region 2 '[0,2]'; do
        same "$(drawn '[[clusters | name], [boxes | name]]' --scope "$scope")" '[["Region"],["Map","Flow/Source","Flow/Sink"]]'
    done
    run -2 --separate-stderr tl-report --dot --scope Nowhere run
    contains "$stderr" 'no scope has the path, name, id or address "Nowhere"'
}

@test "dot shows any name as it is" {
    name='a "q" <&> &lt; \N \ é→\ '
    log run/timely.worker-0.bin "$(jq -nc --arg n "$name" '[1, "Operates", 1, [0, 1], $n], [2, "Operates", 0, [0], $n]')"
    same "$(drawn '[.objects[]._ldraw_[].text // empty][0:2] | unique')" "$(jq -nc --arg n "$name" '[$n]')"
}

@test "any name or id makes valid SVG, and a tooltip shows it as it is" {
    tl-decode run | jq -c 'if .name == "Map" then .name = "\uffff" | .id = "\\N\\L\\n&lt;\\" else . end' |
        tl-render-dot | dot -Tsvg >graph.svg
    python3 -c 'import sys, xml.dom.minidom; xml.dom.minidom.parse(sys.stdin)' <graph.svg
    contains "$(<graph.svg)" 'title="id \N\L\n&amp;lt;\ [0,2,1]"'
    contains "$(<graph.svg)" 'records, or batches if the data is arranged'
}

@test "dot accepts a real program's graph, and an empty one" {
    for options in '' '--depth 0' '--depth 2 --metric batches' '--scope Bfs/Iterate --palette turbo'; do
        # shellcheck disable=SC2086
        tl-report --dot $options "$LOGS/B4" | dot -Tsvg 2>messages >graph.svg
        [ ! -s messages ]
    done
    tl-report --dot "$FIXTURES/real/clang.json.gz" 2>messages | dot -Tsvg >graph.svg
    contains "$(cat messages)" 'the graph is empty'
}
