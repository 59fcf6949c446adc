# Bash completion for the tracelines tools, from their --help.
_tracelines() {
    local tools=("$1") word=$2 tool options=''
    [[ $word == -* ]] || return 0
    [[ $1 != *tl-report ]] || tools+=(tl-decode tl-filter tl-render-html tl-render-text tl-render-dot)
    for tool in "${tools[@]}"; do
        options+=" $("$tool" --help 2>/dev/null | grep '^  -' | cut -c 1-24 | grep -oE -- '--[a-z][a-z-]+')"
    done
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word" | sort -u)
}
complete -o default -F _tracelines tl-{decode,join-names,filter,summarize,arrange-stats,flowpair,diff} \
    tl-{render-html,render-text,render-dot,export,sql,report}
