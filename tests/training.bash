# For tests on the runs that training_run.py constructs.

construct() {
    python3 "$ROOT/tests/training_run.py" "$@"
}

paired() {
    tl-decode "$1" | tl-flowpair --only "${@:2}"
}

messages() {
    pick flow 'select(.cat == "p2p")' | jq -c "$1"
}

stragglers() {
    pick finding 'select(.kind == "straggler" or .kind == "slow_stage") | .source // .text[:7]'
}

# sql FILE STATEMENTS
sql() {
    python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' "$1" "$2"
}
