# Each way of reading a stream, as words to which its file is added.
READERS=(tl-join-names 'tl-filter --from 1ns' tl-summarize tl-arrange-stats tl-flowpair tl-render-html tl-render-text
    tl-render-dot 'tl-export --to='{chrome,perfetto,folded,csv} 'tl-sql select(count(*))from(span)')
export READERS

# The arguments as a command, with no shell expansion of the first, which is split into words.
reader() {
    local words
    read -ra words <<<"$1"
    "${words[@]}" "${@:2}"
}
