# The rows that set a search against another way to run it.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

search_rows() {
	"$1" search-top-memory top_memory search.yaml --set optimizer.algorithm=random \
		--set optimization.constraints.max_candidate_gpus=32 --set traffic.stop.requests=16
	"$1" search-against-exhaustive against_exhaustive bursty-search.yaml
	"$1" search-two-threads two_threads bursty-search.yaml
}

# gain_line BEFORE AFTER LEAST
gain_line() {
	judge "$1 / $2 >= $3"
	line '%-33s %8s %7s %9s %8s  %s' 'Gain, in ms|before|after|ratio|at least|' \
		"$row" "$(rounded "$1")" "$(rounded "$2")" "$(rounded "$1 / $2")" "$3" "$verdict"
}

replay_sample() {
	# In a sample, nothing need qualify.
	aisim-trace <sample.jsonl | aisim-replay | { aisim-score >reports.jsonl || (($? == 1)); }
}

# The exhaustive search would take hours, so one shard stands for all. Their count is a
# prime, which no domain's size divides. Its compiling is left out, to the search's loss.
against_exhaustive() {
	local shards=19997 sample

	aisim-compile "$@" --set optimizer.algorithm=exhaustive --shard 0/$shards -o sample.jsonl
	sample=$(cpu_ms replay_sample)
	gain_line "$(calculate "$shards * $sample")" "$(cpu_ms pipeline "$@")" 200
}

two_threads() {
	local jobs

	for jobs in 1 2 1 2 1 2; do
		wall_ms aisim-compile "$@" --jobs $jobs -o $jobs.jsonl
	done | paste -d ' ' - - >pairs
	cmp -s 1.jsonl 2.jsonl || die "$row: two threads print other bytes than one"
	gain_line "$(column 1 <pairs)" "$(column 2 <pairs)" 1.7
}

top_memory() {
	local trials

	for trials in 2000 20000; do
		aisim-compile "$@" --set optimizer.max_trials=$trials | aisim-trace | aisim-replay |
			command time -f %M -o $trials.kib aisim-score --top 5 >reports.jsonl
	done
	scaling_line "$row, MiB" "$(mib 2000.kib)" "$(mib 20000.kib)" "$(mib 20000.kib) / $(mib 2000.kib)" 1.2
}
