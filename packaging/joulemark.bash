# Bash completion for joulemark. It asks the program for its commands, options and their values.

_joulemark_offer() {
    local IFS=$' \n' prefix=${2%"${2##*[,+]}"}
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$1" -- "${2#"$prefix"}")
}

_joulemark() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _joulemark_offer "$("$program" --complete) --help --version" "$word"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word" | sort -u)
        return 0
    done
    [[ $previous == -* ]] && choices=$("$program" --complete "$command" "$previous")
    # Anything else is left to bash, which completes file names.
    if [[ ${choices-} ]]; then
        _joulemark_offer "$choices" "$word"
    elif [[ $word == -* ]]; then
        _joulemark_offer "$("$program" --complete "$command")" "$word"
    fi
}

complete -o bashdefault -o default -F _joulemark joulemark
