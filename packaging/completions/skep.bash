# bash completion for skep. `skep complete` knows the command line; this only translates.
# shellcheck shell=bash

# Sets `words` to those up to the cursor as skep would get them, and `starts` to the index of each in
# COMP_WORDS. bash has split them at = and : too, and has left their quotes in.
_skep_words() {
    local rest=${COMP_LINE:0:COMP_POINT} piece i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if [[ $i == 0 || $rest == [[:space:]]* ]]; then
            words+=('') starts+=("$i")
            rest=${rest#"${rest%%[![:space:]]*}"}
        fi
        piece=${COMP_WORDS[i]}
        ((i < COMP_CWORD)) || piece=$rest
        words[-1]+=$piece
        rest=${rest:${#piece}}
    done
    for i in "${!words[@]}"; do
        piece=${words[i]/#\~\//$HOME/}
        words[i]=${piece//[\"\'\\]/}
    done
}

_skep() {
    local words=() starts=() kind offset word
    _skep_words
    # Readline replaces only $2, which may be just the end of the value.
    local value=${words[-1]#--*=} kept=
    [[ $value != *"$2" ]] || kept=${value%"$2"}
    COMPREPLY=()
    {
        read -r kind offset
        while IFS=$'\t' read -r word _; do
            printf -v word %q "${word#"$kept"}"
            COMPREPLY+=("$word")
        done
    } < <("${words[0]}" complete -- "${words[@]:1}" 2>/dev/null)
    case $kind in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
    command)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${starts[offset + 1]}"
        elif ((offset + 2 == ${#words[@]})); then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        else
            compopt -o default
        fi
        ;;
    esac
}

complete -F _skep skep
