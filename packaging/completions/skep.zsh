#compdef skep
# zsh completion for skep. `skep complete` knows the command line; this only translates.

local -a typed lines candidates expl
local line
typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
typed=("${(@)typed/#\~\//$HOME/}")
lines=("${(@f)$("$typed[1]" complete -- "${(@)typed[2,-1]}" 2>/dev/null)}")

if [[ $lines[1] == command\ <-> ]]; then
    local skipped=$((${lines[1]#command } + 1))
    shift $skipped words
    ((CURRENT -= skipped))
    _normal
    return
fi

compset -P 1 '--[^=]#='
case $lines[1] in
files) _files ;;
directories) _wanted directories expl directory _path_files -/ ;;
words)
    for line in "${(@)lines[2,-1]}"; do
        line=${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}
        candidates+=("${line%:}")
    done
    _describe skep candidates
    ;;
*) return 1 ;;
esac
