# Small Chrome traces, written inline.

# events EVENT...: a JSON array of the events, each given pid 1 and tid 1 unless it has its own.
events() {
    local event separator='['
    for event; do
        printf '%s{"pid":1,"tid":1,%s}\n' "$separator" "$event"
        separator=,
    done
    echo ']'
}

# whole NAME TS DUR [MEMBERS], in microseconds.
whole() {
    printf '"ph":"X","name":"%s","ts":%s,"dur":%s%s' "$1" "$2" "$3" "${4:+,$4}"
}

# phase PH NAME TS [MEMBERS]
phase() {
    printf '"ph":"%s","name":"%s","ts":%s%s' "$1" "$2" "$3" "${4:+,$4}"
}

# The records that stages write, in an order that does not depend on how they came.
results() {
    jq -cS 'select(.type | IN("stream", "stream_end", "source", "end", "track", "frame", "node", "edge",
                              "problem", "info", "mark") | not)' | LC_ALL=C sort
}
