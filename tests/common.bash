# Loaded by every bats file. TL_BIN chooses the build under test.
bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
FIXTURES=$ROOT/tests/fixtures
PATH=${TL_BIN:-$ROOT/build/bin}:$PATH
export ROOT FIXTURES
set -o pipefail

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# same GOT WANTED
same() {
    [ "$1" = "$2" ] && return
    printf 'wanted: %s\n   got: %s\n' "$2" "$1" >&2
    return 1
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'wanted within: %s\n          got: %s\n' "$2" "$1" >&2
    return 1
}

# pick TYPE FILTER: FILTER of each record of TYPE on standard input, as one JSON array.
pick() {
    jq -sc --arg type "$1" "map(select(.type == \$type) | $2)"
}

# one_processor COMMAND...
one_processor() {
    taskset -c "$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" "$@"
}
