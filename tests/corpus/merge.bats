#!/usr/bin/env bats
# On every folder under CORPUS that holds several sources, their merged results equal a single run's.
load ../common

stages() {
    tl-summarize | tl-arrange-stats | tl-flowpair
}

# Declarations and facts pass through in the order they came, and results follow them.
results() {
    grep -vE '^\{"type":"(stream|stream_end|source|end|track|frame|node|edge|problem|info|mark|group)"' | LC_ALL=C sort
}

@test "merged summaries equal a single run's" {
    checked=0
    for folder in "$CORPUS"/*/*/; do
        declare -A files=()
        while IFS=$'\t' read -r _ _ file; do
            source=$({ tl-decode "$file" 2>/dev/null || true; } | grep -m 1 -oP '^\{"type":"source","source":"\K[^"]+') || true
            files[${source:-$file}]+=$file$'\n'
        done < <(tl-decode --list "$folder" 2>/dev/null)
        # Some folders hold one recording in several forms, which is one source twice.
        if ((${#files[@]} > 1)) && tl-decode "$folder" >whole 2>/dev/null; then
            echo "$folder"
            for source in "${!files[@]}"; do
                printf %s "${files[$source]}" | xargs -d '\n' tl-decode | stages
            done | stages | results >merged
            stages <whole | results | cmp - merged
            checked=$((checked + 1))
        fi
        unset files
    done
    ((checked > 0))
}
