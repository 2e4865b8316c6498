# Bash completion for joulemark. It reads the commands and options from --help, so it is never stale.

_joulemark_offer() {
    local IFS=$' \n' prefix=${2%"${2##*[,+]}"}
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$1" -- "${2#"$prefix"}")
}

_joulemark() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _joulemark_offer "$("$program" --help | sed -n '/^Examples/q; s/^  \([a-z-]*\) .*/\1/p') --help --version" "$word"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word" | sort -u)
        return 0
    done
    case $previous in
    --metric) _joulemark_offer "energy time" "$word" ;;
    --format) _joulemark_offer "csv jsonl prom txt" "$word" ;;
    --channels | --require) _joulemark_offer "all none total cpu dram gpu module node" "$word" ;;
    --sensor) _joulemark_offer "a100 h100 gh200 v100 p100 t4 a40 l40s rtx3090 rtx4090 k20 k40 k80 rapl" "$word" ;;
    --counters)
        _joulemark_offer "all energy frequency bands cstates limits transitions thermal memory links gpu" "$word"
        ;;
    *)
        # Anything else is left to bash, which completes file names.
        [[ $word == -* ]] || return 0
        _joulemark_offer "$("$program" help "$command" 2>/dev/null | sed '/^Example/q' |
            grep -o -- '--[a-z][a-z-]*' | sort -u) --help" "$word"
        ;;
    esac
}

complete -o bashdefault -o default -F _joulemark joulemark
