# What the benchmark and the instruction counts share: the inputs, and the jobs that run
# on them. A workload is the name of a file in workloads/, and --set options. A job is a
# function that starts aisim's programs through `aisim`.
# shellcheck shell=bash disable=SC2154 # bench is set by the caller

die() {
	printf '%s\n' "$@" >&2
	exit 2
}

# aisim NAME [ARGUMENT]... runs aisim-NAME. Whoever measures it sets `launcher` to a function
# that takes the same arguments.
aisim() {
	if [ -n "${launcher:-}" ]; then
		"$launcher" "$@"
	else
		"aisim-$1" "${@:2}"
	fi
}

# write_trace PROGRAM FORMAT ROWS prints a trace of that many requests, by inputs/PROGRAM.awk.
write_trace() {
	awk -v format="$2" -v rows="$3" -f "$bench/inputs/$1.awk"
}

# Moves to a scratch copy of the workloads and their traces. DATA has the Mooncake trace.
enter_workloads() {
	local trace=${DATA:-}/traces/mooncake-conversation.jsonl.zst

	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cp "$bench"/workloads/*.yaml "$bench/../../share/examples/qwen3-vl.yaml" "$work"
	[ ! -f "$trace" ] || zstd -qdc "$trace" >"$work/mooncake.jsonl"
	cd "$work" || exit
	write_trace weka weka 10000 >weka.jsonl
}

# repeat N COMMAND...
repeat() {
	local i

	for ((i = 0; i < $1; i++)); do
		"${@:2}" || return
	done
}

# split ARGUMENT... sets before and after to the arguments on each side of "--".
# shellcheck disable=SC2034 # for the caller
split() {
	before=()
	while [ "$1" != -- ]; do
		before+=("$1")
		shift
	done
	after=("${@:2}")
}

# Each of these prints an input of the size N.

# requests N
requests() {
	aisim-compile closed-loop.yaml --set "traffic.stop.requests=$1" --emit config
}

# fleet N: that many workers, each with the same load and number of requests.
fleet() {
	aisim-compile fleet.yaml --set "engine.workers.aggregated.parallelism.replicas=$1" \
		--set "traffic.load.requests_per_second=$((10 * $1))" \
		--set "traffic.stop.requests=$((300 * $1))" --emit config
}

# candidates N
candidates() {
	sed "s/max_trials: [0-9]*/max_trials: $1/; s/gpus: 8/gpus: 32/" candidates.yaml
}

# The jobs.

# pipeline WORKLOAD... leaves reports.jsonl.
pipeline() {
	aisim compile "$@" | aisim trace | aisim replay | aisim score >reports.jsonl
}

# best_five WORKLOAD...
best_five() {
	aisim compile "$@" | aisim trace | aisim replay | aisim score --top 5 >reports.jsonl
}

# import [OPTION]... FILE
import() {
	aisim trace "${@:1:$#-1}" --import "${@: -1}" >/dev/null
}

# import_piped [OPTION]... FILE
import_piped() {
	# shellcheck disable=SC2002 # a pipe cannot be read twice
	cat "${@: -1}" | import "${@:1:$#-1}" -
}
