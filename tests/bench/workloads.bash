# What the benchmark and the instruction counts both run. A workload is the name of a file in
# workloads/, and --set options. A job is a function that starts aisim's programs through `aisim`.
# shellcheck shell=bash disable=SC2154 # bench is set by the caller

# shellcheck source=tests/bench/inputs.bash
source "$bench/inputs.bash"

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

# Moves to a scratch copy of the workloads and their traces. DATA has the Mooncake trace.
enter_workloads() {
	local trace=${DATA:-}/traces/mooncake-conversation.jsonl.zst

	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cp "$bench"/workloads/*.yaml "$work"
	[ ! -f "$trace" ] || zstd -qdc "$trace" >"$work/mooncake.jsonl"
	cd "$work" || exit
	write_trace weka weka 10000 >weka.jsonl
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

# score [OPTION]... FILE
score() {
	aisim score "$@" >/dev/null
}

# page WORKLOAD...
page() {
	aisim compile "$@" | aisim trace | aisim replay | score --format html
}

# draw WORKLOAD...
draw() {
	aisim compile "$@" | aisim trace | aisim replay --timeline timeline.json >/dev/null
}

# save FILE
save() {
	rm -rf saved
	score --save saved "$1"
}

# score_log FILE: the latencies that a gateway recorded.
score_log() {
	aisim trace --import "$1" --measured | score
}

# replay_trace WORKLOAD FILE
replay_trace() {
	pipeline "$1" --set "traffic.source.paths=[$2]"
}

# rewrite_manifest FILE
rewrite_manifest() {
	aisim compile --from-launch "@$1" --hardware h100_sxm --emit kubernetes >/dev/null
}

# calibrate FILE: it lists predictions and results.
calibrate() {
	local runs

	mapfile -t runs <"$1"
	aisim collect calibrate "${runs[@]}" --jobs 1 -o calibration.yaml >/dev/null
}
