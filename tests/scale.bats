#!/usr/bin/env bats
# The examples that spread a search over one machine. tests/cluster has the others.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load scale

# experiment [ARGUMENT]...: the example Makefile, apart from any make that runs the tests.
experiment() {
	env -u MAKEFLAGS -u MAKELEVEL make -s -j 4 -f "$SCALE/Makefile" SHARDS=2 "$@"
}

# settle: ages every file alike, so that "written" can tell the new ones.
settle() {
	find . -type f -exec touch -d '2001-01-01' {} +
}

written() {
	find results -type f -newermt 2002-01-01 -printf '%P\n' | LC_ALL=C sort | paste -sd ,
}

@test "eight shards through xargs -P 8 into one pipe find the winner of one process" {
	search

	"$SCALE/xargs.sh" "$SEARCH" 8 >merged.jsonl

	ranks_as_one merged.jsonl
}

@test "the shards of xargs.sh share the cores, and those of the Makefile have a thread each" {
	search
	wrap_compile "echo \"\$*\" >>calls; exec \"\$real\" \"\$@\""

	# nproc follows this variable.
	OMP_NUM_THREADS=6 "$SCALE/xargs.sh" "$SEARCH" 2 >merged.jsonl
	experiment

	same "$(grep -o -e '--jobs [0-9]*' calls | paste -sd ,)" "--jobs 3,--jobs 3,--jobs 1,--jobs 1"
}

@test "xargs.sh hands its options to the merge" {
	search

	"$SCALE/xargs.sh" "$SEARCH" 2 --top 1 --save "the best" >merged.jsonl

	holds merged.jsonl 'map(select(.type == "report") | .rank) == [1]'
	[ -s "the best/recommendations/0001.yaml" ]
}

@test "xargs.sh names a shard that failed" {
	search
	before_shard 5/8 'exit 1'

	run -1 --separate-stderr "$SCALE/xargs.sh" "$SEARCH" 8

	lacks_shard 5/8 "$stderr"
}

@test "xargs.sh fails when a stage does, even after its last line" {
	search
	after_shard 1/2 'exit 1'

	run ! "$SCALE/xargs.sh" "$SEARCH" 2
}

@test "the Makefile ranks as one process does, and reruns only what changed" {
	search
	cp "$SEARCH" other.yaml

	experiment
	ranks_as_one "results/my chat/ranking.jsonl"
	ranks_as_one results/other/ranking.jsonl

	settle
	experiment
	same "$(written)" ""

	touch "$SEARCH"
	experiment
	same "$(written)" "my chat/0-of-2.jsonl,my chat/1-of-2.jsonl,my chat/ranking.jsonl"

	settle
	rm results/other/1-of-2.jsonl
	experiment
	same "$(written)" "other/1-of-2.jsonl,other/ranking.jsonl"
}

@test "the Makefile follows SEARCHES, INPUTS and SHARDS" {
	search
	echo 'not a search' >other.yaml
	touch trace.jsonl
	experiment SEARCHES="$SEARCH"

	settle
	touch trace.jsonl
	experiment SEARCHES="$SEARCH" INPUTS=trace.jsonl
	same "$(written)" "my chat/0-of-2.jsonl,my chat/1-of-2.jsonl,my chat/ranking.jsonl"

	settle
	experiment SEARCHES="$SEARCH" SHARDS=1
	same "$(written)" "my chat/0-of-1.jsonl,my chat/ranking.jsonl"
	ranks_as_one "results/my chat/ranking.jsonl"
}

@test "the Makefile keeps nothing of a failed shard, and resumes with it" {
	search
	after_shard 1/2 'exit 1'

	run -2 experiment -k
	same "$(written)" "my chat/0-of-2.jsonl"

	rm -r wrapped
	settle
	experiment
	same "$(written)" "my chat/1-of-2.jsonl,my chat/ranking.jsonl"
	ranks_as_one "results/my chat/ranking.jsonl"
}

@test "the Makefile says when it has no searches" {
	refuses 2 "no searches here" experiment
	refuses 2 "must end in .yaml" experiment SEARCHES=chat.yml
}

@test "the scripts refuse bad arguments" {
	refuses 2 "usage: xargs.sh" "$SCALE/xargs.sh" chat.yaml --top 5
	refuses 2 "usage: parallel.sh" "$SCALE/parallel.sh" chat.yaml : 0
	refuses 2 "usage: slurm.sh" "$SCALE/slurm.sh" chat.yaml
}
