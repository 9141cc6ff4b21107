# Times jobs, and prints the table's lines.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

missed=0
name=
heading=

median() {
	sort -g | awk '{ values[NR] = $1 }
		END { print (values[int((NR + 1) / 2)] + values[int(NR / 2) + 1]) / 2 }'
}

calculate() {
	awk "BEGIN { print $1 }"
}

is_true() {
	awk "BEGIN { exit !($1) }"
}

# repeat N COMMAND...
repeat() {
	local i

	for ((i = 0; i < $1; i++)); do
		"${@:2}" || return
	done
}

# cpu_ms COMMAND...: the user and system time of all its processes.
cpu_ms() {
	local TIMEFORMAT='%3U %3S'

	{ time "$@" 2>errors; } 2>seconds || die "$name: $* failed:" "$(<errors)"
	awk '{ print 1000 * ($1 + $2) }' seconds
}

wall_ms() {
	local start=$EPOCHREALTIME

	"$@"
	calculate "1000 * ($EPOCHREALTIME - $start)"
}

# A run that turns requests away would be quick for the wrong reason.
check_all_served() {
	[ -f reports.jsonl ] || return 0
	jq -es 'map(.metrics | values) | length > 0 and all(.completed_requests == .num_requests)' \
		reports.jsonl >/dev/null || die "$name: some requests were not served"
}

# pipeline_ms WORKLOAD...: one run. It leaves reports.jsonl.
pipeline_ms() {
	cpu_ms pipeline "$@"
	check_all_served
}

# take_turns TIMER... -- TIMER...: each prints a time. They alternate three times, so that a
# change in the machine's load falls on both, but no pair starts after the first 10 seconds.
# Sets first, second and ratio to the medians.
# shellcheck disable=SC2034 # for other files
take_turns() {
	local before after end=$((SECONDS + 10))

	split "$@"
	for _ in 1 2 3; do
		((SECONDS < end)) || break
		"${before[@]}"
		"${after[@]}"
	done | paste -d ' ' - - >pairs
	first=$(cut -d ' ' -f 1 pairs | median)
	second=$(cut -d ' ' -f 2 pairs | median)
	ratio=$(awk '{ print $2 / $1 }' pairs | median)
}

# line FORMAT HEADING [CELL]...: the heading, if it is new, and the row.
line() {
	local titles

	if [ "$2" != "$heading" ]; then
		heading=$2
		IFS='|' read -ra titles <<<"$heading"
		echo
		cells "$1" "${titles[@]}"
	fi
	cells "$1" "${@:3}"
}

cells() {
	# shellcheck disable=SC2059 # the caller's format
	printf "$1\n" "${@:2}" | sed 's/ *$//'
}

# judge CONDITION sets verdict.
# shellcheck disable=SC2034 # for other files
judge() {
	verdict=ok
	if ! is_true "$1"; then
		verdict=MISSED
		missed=1
	fi
}

# Three figures, or more before the point.
rounded() {
	awk "BEGIN { x = $1; printf(x >= 100 ? \"%.0f\" : x >= 10 ? \"%.1f\" : \"%.2f\", x) }"
}
