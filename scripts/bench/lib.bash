# Sourced by each suite-* script. Recorded inputs and peers live in BENCH_DIR, outside the repository.
set -euo pipefail

BENCH=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
BENCH_DIR=${BENCH_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/tracelines-bench}
PATH=${TL_BIN:-$BENCH/../../build/bin}:$PATH
RUNS=${RUNS:-5}
mkdir -p "$BENCH_DIR"
cd "$BENCH_DIR"

# input FILE COMMAND...: makes FILE once. The command writes the file named by $partial.
input() {
    local file=$1
    [ ! -e "$file" ] || return 0
    echo "recording $file" >&2
    partial=partial-$file
    rm -rf "$partial"
    "${@:2}"
    mv "$partial" "$file"
}

# python_with PACKAGE...: prints a Python that has these PyPI packages.
python_with() {
    [ -x venv/bin/python ] || python3 -m venv venv >&2
    venv/bin/pip install --quiet "$@" >&2
    echo "$PWD/venv/bin/python"
}

# heading TITLE [FILE]: starts a table, and forgets the peer.
heading() {
    peer_seconds='' peer_megabytes=''
    printf '\n%s%s\n' "$1" "${2:+ ($(du -sbL "$2" | awk '{ printf "%.1f MB", $1 / 1e6 }'))}"
}

# measure COMMAND: after one run to warm the cache, the median wall time of RUNS runs and the peak
# memory of the largest process, beside the peer's. A command that takes over ten seconds is run
# only once, and CACHED=1 leaves out the warming. Sets $seconds and $megabytes.
measure() {
    local run start taken times=() peak=0 kilobytes
    for ((run = ${CACHED:-0}; run <= RUNS; run++)); do
        start=${EPOCHREALTIME/[.,]/}
        /usr/bin/time -o peak.txt -f %M bash -o pipefail -c "$1" >/dev/null 2>errors.txt ||
            { echo "failed: $1" >&2; cat errors.txt >&2; return 1; }
        taken=$((${EPOCHREALTIME/[.,]/} - start))
        ((taken > 10000000)) && run=$RUNS
        ((run == 0)) || times+=("$taken")
        kilobytes=$(<peak.txt)
        peak=$((kilobytes > peak ? kilobytes : peak))
    done
    seconds=$(printf '%s\n' "${times[@]}" | sort -n | awk '{ t[NR] = $1 } END { print t[int((NR + 1) / 2)] / 1e6 }')
    megabytes=$((peak * 1024 / 1000000))
    LABEL=${2:-$1} awk -v s="$seconds" -v m="$megabytes" -v ps="$peer_seconds" -v pm="$peer_megabytes" 'BEGIN {
        against = ps ? sprintf("%5.1fx %4.0f%%", ps / s, pm ? 100 * m / pm : 0) : ""
        printf "  %8.3f s %6d MB  %-12s  %s\n", s, m, against, ENVIRON["LABEL"] }'
}

# peer COMMAND [LABEL]: measures what the following rows are compared with: speed-up, share of memory.
peer() {
    peer_seconds='' peer_megabytes=''
    measure "$@"
    peer_seconds=$seconds peer_megabytes=$megabytes
}

# perfetto FILE [QUERY]: Perfetto as the peer, if TRACE_PROCESSOR names its trace_processor_shell.
perfetto() {
    if [ -z "${TRACE_PROCESSOR:-}" ]; then
        echo "  (set TRACE_PROCESSOR to compare with Perfetto)"
        return
    fi
    echo "${2:-select name, count(*), sum(dur), min(dur), max(dur) from slice group by name}" >query.sql
    peer "${TRACE_PROCESSOR@Q} -q query.sql $1" "Perfetto: load and query"
}

# each_tool TRACE: every tool on its decoded stream, which is left in $stream.
each_tool() {
    local tool
    stream=decoded.ndjson
    tl-decode -o $stream "$1"
    sync # or the first rows would time the write-back
    heading "each tool on the records of $1" $stream
    for tool in tl-{join-names,summarize,arrange-stats,flowpair} tl-render-{html,text,dot} \
        'tl-filter '{'--min-dur 1ms','--from 10ms --to 5s'} 'tl-export --to '{chrome,perfetto,folded,csv} \
        "tl-sql 'select name, sum(self) from span group by 1'" "tl-diff $stream"; do
        CACHED=1 measure "$tool $stream" "$tool"
    done
}

keep_endpoints() {
    tl-decode "$1" | grep -v '^{"type":"\(span\|frame\|counter\|arrange\)"' >"$partial"
    sync
}

# pairing TRACE: the rate of tl-flowpair on the trace's records, less the other events.
pairing() {
    local file=${1##*/}.endpoints command count
    input "$file" keep_endpoints "$1"
    count=$(grep -c '^{"type":"endpoint"' "$file")
    heading "the $count endpoints of $1" "$file"
    for command in "tl-flowpair" "tl-flowpair --detail 20000"; do
        RUNS=15 measure "$command ${file@Q}" "$command"
        awk -v n="$count" -v s="$seconds" 'BEGIN { printf "  %8.1f million a second\n", n / s / 1e6 }'
    done
}

write() {
    "$@" >"$partial"
}

generate_sched() {
    "$BENCH/generate_sched.py" "$1" "$partial" sched.pftrace
}

record_pytorch() {
    "$(python_with torch numpy)" "$BENCH/record_pytorch.py" "$partial" "$1"
}

record_chromium() {
    "$BENCH/record-chromium" "$1" "$partial" "$2"
}

make_shape() {
    "$BENCH/make_shape.py" "$1" "$partial"
}

unpack_small_trace() {
    zcat "$BENCH/../../tests/fixtures/real/clang.json.gz" >"$partial"
}
