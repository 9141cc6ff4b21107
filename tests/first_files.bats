#!/usr/bin/env bats
# What a newcomer writes first works, or the answer says what to write.

load helpers

# same_spec SHORT FULL: these two forms of traffic compile to one spec.
same_spec() {
	compile --set "traffic={$1}" >short.json
	compile --set "traffic={$2}" >full.json
	cmp short.json full.json
}

# log ROWS: log.csv has a request a second, of 200 output tokens.
log() {
	echo timestamp,input_tokens,output_tokens >log.csv
	seq -f '%.0f000,100,200' "$1" >>log.csv
}

TRACE='source: {type: trace, paths: [log.csv], time_unit: ms}'

@test "a rate alone is a Poisson load" {
	local requests='source: {}, stop: {requests: 9}'
	local sessions='source: {type: synthetic-session}, stop: {sessions: 9}'

	same_spec "$requests, load: {requests_per_second: 5}" \
		"$requests, load: {type: poisson, requests_per_second: 5}"
	same_spec "$sessions, load: {sessions_per_second: 5}" \
		"$sessions, load: {type: poisson, sessions_per_second: 5}"
	run ! compile --set "traffic={$requests, load: {concurrency: 2, requests_per_second: 5}}"
}

@test "a trace keeps its own times without a load, or with a speedup alone" {
	log 3
	same_spec "$TRACE" "$TRACE, load: {type: trace_timestamps}"
	same_spec "$TRACE, load: {speedup: 2}" "$TRACE, load: {type: trace_timestamps, speedup: 2}"
}

@test "the hint for a column of times names its YAML key" {
	printf 'When,input_tokens,output_tokens\n1,2,3\n' >log.csv
	run ! aisim-trace --import log.csv
	[[ $output == *'traffic.source.columns: {arrival_ms: NAME}'* ]]
}

# smallest_fleet [OPTION]...: the page of a search on log.csv, on one line.
smallest_fleet() {
	compile --model Qwen3-8B --set "traffic={$TRACE}" --set engine.mode=aggregated \
		--set 'optimization={target: min_gpus, constraints: {max_candidate_gpus: 1}}' \
		--set 'evaluation.sla={ttft_ms: 1000, attainment: 0.9}' "$@" |
		aisim-trace | aisim-replay | aisim-score --format table | tr -s ' \n' ' '
}

@test "room for more load is doubted if a trace of a few replies is played once" {
	# A reply takes a second or two.
	log 5
	page=$(smallest_fleet --set traffic.source.repeat=false)
	[[ $page == *'more load'*'ends before a queue can build'* ]]
	page=$(smallest_fleet)
	[[ $page == *'more load'* && $page != *'ends before'* ]]
}

@test "a server that is short of arithmetic for images is told to cap their pixels" {
	compile --model "$VLM" --hardware h100_sxm --backend sglang --set 'traffic={
		source: {input_tokens: 9, output_tokens: 9, images: {width: 1700, height: 2200}},
		load: {concurrency: 16}, stop: {requests: 48}}' |
		aisim-trace | aisim-replay | aisim-score --format table | tr -s ' \n' ' ' >page
	grep 'Bottleneck arithmetic.*try a lower max_pixels' page
}
