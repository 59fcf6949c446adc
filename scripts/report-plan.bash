# The first step of report.mk: finds the traces, and writes under OUT/plan a small file that says how
# each target is made. A file is rewritten only when it changes, which is how make learns of new
# options and of traces that were added, removed or replaced by older ones.

LC_ALL=C # names are bytes
read -ra traces <<<"$TL_TRACES"
[ ! -e "$TL_TRACES" ] || traces=("$TL_TRACES")
read -ra decode_flags <<<"$TL_DECODE_FLAGS"
read -ra stage_flags <<<"$TL_STAGE_FLAGS"
read -ra diff_flags <<<"$TL_DIFF_FLAGS"
plan=$TL_OUT/plan
mkdir -p "$plan"/{runs,baseline/runs} "$TL_OUT"/{summaries,runs,baseline/runs}

declare -A titles parts stamps digests
rules='' order=() used_digests=''

# Each digest takes a process, so those of the last plan are used again.
[ ! -f "$plan/digests" ] || while IFS= read -r line; do digests[x${line:12}]=${line:0:12}; done <"$plan/digests"

# keep FILE TEXT
keep() {
    local old=''
    [ ! -f "$1" ] || IFS= read -r -d '' old <"$1" || true
    [ "$old" = "$2" ] || printf %s "$2" >"$1"
}

# Sets $safe to a name of its own for $1 that make, a shell and a URL all take as it is.
make_safe() {
    local digest
    safe=${1//\//--}
    [[ ${#1} -le 151 && $1 == [A-Za-z0-9_]* && $1 != *[^A-Za-z0-9_./-]* && $1 != *--* && $1 != *.diff ]] && return
    safe=${safe//[^A-Za-z0-9_-]/_}
    [ -n "${digests[x$1]:-}" ] || digests[x$1]=$(md5sum <<<"$1")
    digest=${digests[x$1]:0:12}
    used_digests+=$digest$1$'\n'
    safe=_${safe: -100}-$digest
}

# add_trace PREFIX ROOT RUN FILE...: one summary, and the report that it belongs to.
add_trace() {
    local prefix=$1 root=$2 run=$3 file stamp='' title name page
    shift 3
    for file; do stamp+=" ${stamps[$file]}"; done
    make_safe "$1"
    name=${prefix:+baseline-}$safe
    decode=("${decode_flags[@]}" --run "$run" -- "$@")
    keep "$plan/$name.job" "folder=${PWD@Q} decode=(${decode[*]@Q}) stage=(${stage_flags[*]@Q}) #$stamp"$'\n'

    # A folder of traces is one run; a trace lying in TRACES itself is a run of its own.
    if [[ $root == . && $1 == ./*/* ]]; then
        title=$run
    elif [[ -n $root && $run == "$root"/* ]]; then
        title=${run#"$root"/}
    elif [[ -n $root && ${1%/*} != "$root" || $# -gt 1 ]]; then
        title=${run##*/}
    else
        title=${1##*/}
    fi
    [ ${#traces[@]} = 1 ] || title=${root:+$root/}$title
    make_safe "$title"
    page=${prefix}runs/$safe
    if [ -z "${titles[$page]+known}" ]; then
        order+=("$page")
        titles[$page]=$title
        parts[${prefix}all]+=$page.ndjson.gz$'\n'
    fi
    parts[$page]+=summaries/$name.ndjson.gz$'\n'
}

# add_traces PREFIX PATH
add_traces() {
    local list root job run file current='' current_run='' files=() stamp
    root=$(realpath --relative-base=. -- "$2")
    list=$(tl-decode --list "${decode_flags[@]}" -- "$root")
    while read -r stamp file; do
        stamps[$file]=$stamp
    done < <(cut -f 3 <<<"$list" | xargs -d '\n' stat -Lc '%s:%.9Y %n' --)
    [ -d "$root" ] || root=''
    while IFS=$'\t' read -r job run file; do
        if [ "$job" != "$current" ] && [ ${#files[@]} -gt 0 ]; then
            add_trace "$1" "$root" "$current_run" "${files[@]}"
            files=()
        fi
        current=$job current_run=$run
        files+=("$file")
    done <<<"$list"$'\nend'
}

# Sets $base to the summary that a report is compared with, as seen from OUT, or to nothing.
choose_base() {
    base=''
    if [ -n "${parts[baseline/$1]:-}" ]; then
        base=baseline/$1.ndjson.gz
    elif [ -f "$TL_BASELINE/$1.ndjson.gz" ]; then
        base=$(realpath "$TL_BASELINE")/$1.ndjson.gz
    fi
}

for path in "${traces[@]}"; do add_traces '' "$path"; done
titles[all]='All runs together'
pages=(all "${order[@]}")

whole_base=''
if [ -z "$TL_BASELINE" ]; then
    :
elif [ -f "$TL_BASELINE/all.ndjson.gz" ]; then
    whole_base=$(realpath "$TL_BASELINE")/all.ndjson.gz
elif [ -f "$TL_BASELINE" ] && ! tl-decode --list -- "$TL_BASELINE" >/dev/null 2>&1; then
    whole_base=$(realpath "$TL_BASELINE")
else
    add_traces baseline/ "$TL_BASELINE"
    whole_base=baseline/all.ndjson.gz
fi

for page in "${!parts[@]}"; do
    keep "$plan/$page.list" "${stage_flags[*]}"$'\n'"${parts[$page]}"
    rules+="merged += $page.ndjson.gz"$'\n'"$page.ndjson.gz: ${parts[$page]//$'\n'/ }"$'\n'
done

# If no run has a namesake in the baseline, the baseline is one run that each is compared with.
namesakes=0
for page in "${pages[@]:1}"; do
    [ -z "$whole_base" ] || choose_base "$page"
    [ -z "${base:-}" ] || namesakes=1
done

index=''
for page in "${pages[@]}"; do
    base=''
    if [ "$namesakes" = 1 ]; then
        choose_base "$page"
    elif [ "$page" != all ] || [ ${#pages[@]} = 2 ]; then
        base=$whole_base
    fi
    rules+="pages += $page.html"$'\n'
    if [ -n "$base" ]; then
        stamp=''
        if [[ $base == /* ]]; then stamp=$(stat -Lc '%s:%.9Y' "$base"); else rules+="$page.diff.html: $base"$'\n'; fi
        keep "$plan/$page.pair" "base=${base@Q} flags=(${diff_flags[*]@Q}) #$stamp"$'\n'
        rules+="diffs += $page.diff.html"$'\n'"$page.diff.html: $page.ndjson.gz"$'\n'
    fi
    has_diff=${base:++}
    index+="$page"$'\t'"${has_diff:--}"$'\t'"${titles[$page]}"$'\n'
done
keep "$plan/digests" "$used_digests"
keep "$plan/index" "$index"
keep "$plan/targets.mk" "$rules"
