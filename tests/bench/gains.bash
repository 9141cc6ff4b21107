# Times the rows that set a job against a slower way to run it.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

# The commit of release 0.1.0.
release=0fe4e34

# gain_line SLOWER OURS LEAST
gain_line() {
	judge "$1 / $2 >= $3"
	line '%-28s %9s %7s %7s %8s  %s' 'Gain, in ms|against|ours|ratio|at least|' \
		"$name" "$(rounded "$1")" "$(rounded "$2")" "$(rounded "$1 / $2")" "$3" "$verdict"
}

# Builds the release once, with this build's compiler and flags, and sets release_programs.
build_release() {
	local folder=$AISIM_BUILD/release-$release

	mkdir -p "$folder"
	if [ ! -f "$folder/Makefile" ]; then
		git -C "$bench/../.." archive $release | tar -x -C "$folder" ||
			die "$name: this needs a git clone that has commit $release"
	fi
	make -C "$folder" -j"$(nproc)" BUILD=build all >build.log 2>&1 ||
		die "$name: the release does not build:" "$(tail build.log)"
	release_programs=$folder/build/bin
}

# counted_ms NAME JOB... also leaves the number of reports in NAME.work, if it scores.
counted_ms() {
	cpu_ms "${@:2}"
	check_all_served
	if [ -f reports.jsonl ]; then
		jq -cs 'map(.metrics.num_requests | values) | length' reports.jsonl
	fi >"$1.work"
}

release_ms() {
	PATH=$release_programs:$PATH counted_ms release "$@"
}

against_release() {
	local before after

	build_release
	split "${@:3}"
	"${before[@]}" "$1" >input
	take_turns release_ms "${after[@]}" input -- counted_ms ours "${after[@]}" input
	cmp -s ours.work release.work ||
		die "$name: the release has another number of reports:" "$(tail ./*.work)"
	gain_line "$first" "$second" "$2"
}

# decided_ms FILE: the default search's time for a million candidates, replayed or ruled out.
# The release's default is a random sample, which rules nothing out.
decided_ms() {
	local ms decided

	sed '/^optimizer:/d' "$1" >input
	ms=$(cpu_ms pipeline input)
	decided=$(aisim-compile input | jq 'select(.type == "shard") |
		(.replayed // .candidates) + (.ruled_out // 0)')
	calculate "1000000 * $ms / $decided"
}

release_decided_ms() {
	PATH=$release_programs:$PATH decided_ms "$1"
}

decided_against_release() {
	build_release
	take_turns release_decided_ms "$2" -- decided_ms "$2"
	gain_line "$first" "$second" "$1"
}

replay_sample() {
	# In a sample, nothing need qualify.
	aisim-trace <sample.jsonl | aisim-replay | { aisim-score >reports.jsonl || (($? == 1)); }
}

# The exhaustive search would take hours, so one shard stands for all. Their count is a
# prime, which no domain's size divides. Its compiling is left out, to the search's loss.
against_exhaustive() {
	local shards=19997 sample ours

	aisim-compile "$@" --set optimizer.algorithm=exhaustive --shard 0/$shards -o sample.jsonl
	sample=$(cpu_ms replay_sample)
	ours=$(cpu_ms pipeline "$@")
	gain_line "$(calculate "$shards * $sample")" "$ours" 200
}

two_threads() {
	take_turns wall_ms aisim-compile "$@" --jobs 1 -o 1.jsonl \
		-- wall_ms aisim-compile "$@" --jobs 2 -o 2.jsonl
	cmp -s 1.jsonl 2.jsonl || die "$name: two threads print other bytes than one"
	gain_line "$first" "$second" 1.7
}
