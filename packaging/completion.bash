# Completion for aisim's commands. They say what they take, with --describe words.

# _aisim_offer WORD CANDIDATES: adds the candidates that start with the word.
_aisim_offer() {
	local candidate candidates

	read -rd '' -a candidates <<<"$2"
	for candidate in "${candidates[@]}"; do
		[[ $candidate != "$1"* ]] || COMPREPLY+=("$candidate")
	done
}

# _aisim_learn COMMAND...: what each of its options takes, into the caller's "takes".
_aisim_learn() {
	local name rest

	takes=()
	while read -r name rest; do
		takes[$name]=$rest
	done < <("$@" --describe words 2>/dev/null)
}

_aisim() {
	local program=${1/#\~\//$HOME/} word=$2 option=- typed kind values
	local -A takes

	_aisim_learn "$program"
	for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if [[ $option != - ]]; then
			# Bash splits --option=value into three words.
			[[ $typed == = ]] || option=-
		elif [[ $typed == -* && ${takes[$typed]-nothing} != nothing ]]; then
			option=$typed
		elif [[ "${takes[-]-} " == choice*" $typed "* ]]; then
			_aisim_learn "$program" "$typed"
		fi
	done

	COMPREPLY=()
	read -r kind values <<<"${takes[$option]-}"
	if [[ $option == - && ($word == -* || $kind == nothing) ]]; then
		unset 'takes[-]'
		kind=choice values=${!takes[*]}
	fi
	case $kind in
	choice) _aisim_offer "$word" "$values" ;;
	file) compopt -o default ;;
	folder) compopt -o dirnames ;;
	list)
		_aisim_offer "$word" "$("${program%aisim-*}aisim-compile" --list "$values" 2>/dev/null |
			sed -n 's/.*"name":"\([^"]*\)".*/\1/p')"
		compopt -o default # a model or a GPU may be a file too
		;;
	esac
}

complete -F _aisim aisim-{compile,trace,replay,score,collect}
