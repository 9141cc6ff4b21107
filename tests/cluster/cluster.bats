#!/usr/bin/env bats
# The GNU parallel and Slurm examples, on the servers of setup_suite.bash.
# shellcheck disable=SC2154 # bats sets stderr

load ../helpers
load ../scale

RESULTS="100%j results"

queue_is_empty() {
	local jobs

	jobs=$(squeue --noheader) && [ -z "$jobs" ]
}

# submit SHARDS [OPTION]...: runs slurm.sh's jobs to their end, and prints the merge's state.
submit() {
	local merge

	merge=$("$SCALE/slurm.sh" "$SEARCH" "$RESULTS" "$@") &&
		eventually queue_is_empty &&
		squeue --noheader --states all --jobs "$merge" --format %T
}

@test "the servers listen on loopback only" {
	same "$(ss -Hltun | awk '{ print $5 }' | sort | xargs)" \
		"127.0.0.1:2201 127.0.0.1:2202 127.0.0.1:6817 127.0.0.1:6818"
}

@test "parallel.sh ranks as one process does, on two hosts that cannot see the search" {
	search
	echo "# it's \"quoted\", \$(false) {} \\" >>"$SEARCH"
	run -1 ssh -F "$SERVERS/ssh_config" node1 test -e "'$PWD/$SEARCH'"
	rm "$SERVERS/home/logins"

	"$SCALE/parallel.sh" "$PWD/$SEARCH" 1/node1,1/node2 8 >merged.jsonl

	ranks_as_one merged.jsonl
	same "$(awk '{ print $4 }' "$SERVERS/home/logins" | sort -u | xargs)" "2201 2202"
}

@test "parallel.sh moves the shards of a host that is down" {
	search

	"$SCALE/parallel.sh" "$SEARCH" 1/down,1/node1 4 >merged.jsonl

	ranks_as_one merged.jsonl
}

@test "slurm.sh ranks as one process does" {
	search

	same "$(submit 8 --save "$RESULTS/best")" COMPLETED

	ranks_as_one "$RESULTS/ranking.jsonl"
	[ -s "$RESULTS/best/recommendations/0001.yaml" ]
}

@test "Slurm's merge names a shard that failed, which can be redone alone" {
	search
	after_shard 2/4 'exit 1'

	same "$(submit 4)" FAILED

	lacks_shard 2/4 "$(<"$RESULTS/merge.log")"
	[ ! -e "$RESULTS/ranking.jsonl" ]

	rm -r wrapped
	sbatch --wait --array 2 "$SCALE/shard.sbatch" "$SEARCH" "$RESULTS" 4
	aisim-score "$RESULTS"/shard-*.jsonl >merged.jsonl
	ranks_as_one merged.jsonl
}

@test "Slurm's merge names a shard that was cancelled" {
	search
	before_shard 0/4 'scancel "${SLURM_ARRAY_JOB_ID}_0"; sleep 60'

	same "$(submit 4)" FAILED

	lacks_shard 0/4 "$(<"$RESULTS/merge.log")"
}

@test "Slurm's merge says when every shard failed, and the shards say why" {
	echo 'engine: [' >"$SEARCH"

	same "$(submit 2)" FAILED

	grep -q "every shard failed" "$RESULTS/merge.log"
	grep -q "aisim-compile: $SEARCH:" "$RESULTS/shard-1.log"
}

@test "slurm.sh refuses the folder of an earlier run" {
	mkdir "$RESULTS"

	refuses 1 "File exists" "$SCALE/slurm.sh" "$SEARCH" "$RESULTS"
}
