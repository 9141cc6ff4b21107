#!/usr/bin/env bats
# aisim-trace: synthetic traffic and recorded traces.

load helpers

# generate SOURCE LOAD STOP: request lines into requests.jsonl.
generate() {
	compile --set "traffic={source: $1, load: $2, stop: $3}" | aisim-trace >stream.jsonl
	grep '^{"type":"request"' stream.jsonl >requests.jsonl
}

# import [OPTION]...: the requests of trace.jsonl into requests.jsonl.
import() {
	aisim-trace --import trace.jsonl "$@" | grep '^{"type":"request"' >requests.jsonl
}

MOMENTS='def mean: add / length;
	def deviation: mean as $mean | map(. - $mean | . * .) | mean | sqrt;
	def gaps: map(.arrival_ms) | [.[:-1], .[1:]] | transpose | map(.[1] - .[0]);'

@test "a run is the spec unchanged, a workload, the requests and an end" {
	compile >spec.json
	aisim-trace --spec spec.json >stream.jsonl

	head -n 1 stream.jsonl | cmp - spec.json
	holds stream.jsonl 'map(.type) == ["spec", "workload"] + [range(100) | "request"] + ["end"]'
	holds stream.jsonl '.[1].concurrency == 10 and .[1].traffic == .[0].config.traffic'
	holds stream.jsonl \
		'.[2] == {type: "request", id: 0, input_tokens: 1024, output_tokens: 128}'
}

@test "options alone give what the same traffic in a spec gives" {
	generate '{input_tokens: {uniform: [1, 99]}, output_tokens: 9, seed: 5,
		images: {width: 640, height: 480}}' \
		'{type: poisson, requests_per_second: 4, seed: 5}' '{requests: 50}'

	aisim-trace --requests 50 --input-tokens '{uniform: [1, 99]}' --output-tokens 9 \
		--image 640x480 --rate 4 --seed 5 |
		cmp - <(tail -n +2 stream.jsonl)
}

@test "bad options are refused by name" {
	refuses 2 "--requests: traffic.stop.requests: expected an integer" aisim-trace --requests -3
	refuses 2 "--image: expected a size such as 1024x768" aisim-trace --requests 3 --image big
	refuses 2 "--rate does not go with --concurrency" \
		aisim-trace --requests 3 --rate 1 --concurrency 2
	refuses 2 "need --requests N or --import FILE" aisim-trace --rate 1
	refuses 2 "--rate: needs a value" aisim-trace --requests 3 --rate
}

@test "constant, Poisson and bursty arrivals have their means and spreads" {
	generate '{}' '{type: constant_rate, requests_per_second: 8}' \
		'{requests_per_load_unit: 0.5}'
	holds requests.jsonl 'map(.arrival_ms) == [0, 125, 250, 375]'

	# Gamma gaps of shape k have a deviation of mean / sqrt(k).
	for shape in 1 0.25 4; do
		generate '{}' "{type: poisson, requests_per_second: 50, burstiness: $shape}" \
			'{requests: 30000}'
		holds requests.jsonl "$MOMENTS gaps | (mean | near(20; 0.04)) and
			(deviation | near(20 / ($shape | sqrt); 0.05))"
	done
}

@test "random lengths have their bounds, means and spreads" {
	generate '{input_tokens: {uniform: [10, 19]},
		output_tokens: {lognormal: {mean: 300, std: 150}}}' '{}' '{requests: 30000}'

	holds requests.jsonl "$MOMENTS map(.input_tokens) | min == 10 and max == 19 and
		(mean | near(14.5; 0.01))"
	holds requests.jsonl "$MOMENTS map(.output_tokens) | (mean | near(300; 0.02)) and
		(deviation | near(150; 0.04))"
}

@test "ten requests have the mean lengths and the rate that were asked for" {
	generate '{input_tokens: {uniform: [1, 1010]},
		output_tokens: {lognormal: {mean: 300, std: 330}}}' \
		'{type: poisson, requests_per_second: 2}' '{requests: 10}'

	holds requests.jsonl 'map(.input_tokens) | sort == [range(51; 1010; 101)] and . != sort'
	# With sigma = 0.8905, the top tenth holds 1 - Phi(1.2816 - 0.8905) = 34.8% of the tokens.
	holds requests.jsonl "$MOMENTS map(.output_tokens) | (mean | near(300; 0.002)) and
		(max | near(1044; 0.002))"
	holds requests.jsonl "$MOMENTS gaps | (mean | near(500; 1e-6)) and deviation > 100"
}

@test "a seed fixes its own draws, and no others" {
	local source='input_tokens: {uniform: [1, 999]}'
	local load='type: poisson, requests_per_second: 1'

	generate "{$source}" "{$load}" '{requests: 20}'
	mv requests.jsonl first.jsonl
	generate "{$source}" "{$load, seed: 1, warmup_requests: 5}" '{requests: 20}'
	cat first.jsonl requests.jsonl >both.jsonl

	holds both.jsonl '[.[:20], .[25:]] | (map(map(.input_tokens)) | .[0] == .[1]) and
		(map(map(.arrival_ms)) | .[0] != .[1])'
}

@test "a relative count rounds halves to even" {
	generate '{}' '{concurrency: 5}' '{requests_per_load_unit: 0.5}'
	holds requests.jsonl 'length == 2'
}

@test "a shared prefix is reused by every request but the first" {
	predict --set 'traffic={source: {input_tokens: 1000, cached_prefix_tokens: 700},
		load: {concurrency: 1}, stop: {requests: 3}}'
	same "$(results .reused_input_tokens)" '[0,700,700]'
}

@test "images come in a weighted mix, and pooled ones repeat" {
	generate '{images: {identity: {pool: 3}, mix: [{count: 0, weight: 2},
		{width: 64, height: 32}, {width: 9, height: 9, count: 2}]}}' \
		'{}' '{requests: 8000}'

	holds requests.jsonl 'group_by(.images | length) | map(length) |
		(.[0] | near(4000; 0.05)) and (.[2] | near(2000; 0.08))'
	holds requests.jsonl 'map(.images // [] | .[]) | unique | length == 6 and
		(map(.id) | unique | length == 6)'
}

@test "sessions extend their prompts, keep their client and share a group's prefix" {
	deploy
	generate '{type: synthetic-session, new_input_tokens_per_turn: 100,
		output_tokens_per_turn: 3, session: {turns: 2, inter_turn_delay_ms: 50,
		shared_prefix_ratio: 0.25, prefix_groups: 1}}' '{concurrency: 1}' '{sessions: 2}'
	cp stream.jsonl requests.jsonl
	serve

	# A turn takes 14. All but the last token of a reply has KV.
	same "$(results '[.session_id, .turn_index, .arrival_time_ms, .input_length,
		.reused_input_tokens]')" \
		'[["0",0,0,100,0],["0",1,64,203,102],["1",0,78,100,25],["1",1,142,203,102]]'
}

@test "Mooncake rows are sorted, moved to 0, sped up and gathered into sessions" {
	cat >trace.jsonl <<-END
	{"timestamp":1300,"input_length":9,"output_length":1,"hash_ids":[1],"session_id":"a"}
	{"timestamp":1000,"output_tokens":2,"hash_ids":[1,2],"request_id":"r\u00e9"}
	{"created_time":1300,"input_tokens":5,"output_length":3,"hash_ids":[3],"priority":1}
	{"timestamp":1700,"input_length":20,"output_length":4,"hash_ids":[1,4],"session_id":"a"}
	{"delay":10,"input_length":30,"output_length":5,"hash_ids":[1,4],"session_id":"a"}
	END

	run -0 --separate-stderr import --speedup 2 --block-size 16
	said "note: the trace's key 'priority' has no effect"
	holds requests.jsonl \
		'map([.output_tokens, .input_tokens, .arrival_ms, .delay_ms, .extends]) ==
		[[2, 32, 0, null, null], [1, 9, 150, null, null], [4, 20, null, 200, null],
		[5, 30, null, 5, null], [3, 5, 150, null, null]]'
	holds requests.jsonl '.[0].request_id == "ré" and all(.block_size == 16)'

	import --concurrency 2 --format mooncake-delta
	holds requests.jsonl 'map([.output_tokens, .arrival_ms, .extends]) ==
		[[1, null, null], [4, null, true], [5, null, true], [2, null, null],
		[3, null, null]]'
}

@test "a trace may be packed, or be our own request lines" {
	aisim-trace --requests 30 --rate 3 --image 100x100 >trace.jsonl
	grep '^{"type":"request"' trace.jsonl >expected.jsonl

	import
	cmp requests.jsonl expected.jsonl

	zstd <expected.jsonl >trace.jsonl
	import
	cmp requests.jsonl expected.jsonl
}

@test "a bad row names its file and line, and nothing is written" {
	local row message

	while read -r row && read -r message; do
		printf '%s\n\n%s\n' \
			'{"timestamp": 5, "output_length": 1, "hash_ids": [1], "session_id": 1}' \
			"$row" >trace.jsonl
		refuses 2 "trace.jsonl:3: $message" aisim-trace --import trace.jsonl
	done <<-'END'
		{"timestamp": 0, "hash_ids": [1]}
			output_length: missing
		{"timestamp": 0, "output_length": 1}
			hash_ids: missing
		{"timestamp": 0, "output_length": 1, "hash_ids": [-1]}
			hash_ids[0]: expected an integer
		{"timestamp": "noon", "output_length": 1, "hash_ids": [1]}
			timestamp: expected milliseconds
		{"output_length": 1, "hash_ids": [1]}
			the row has no time of arrival
		{"timestamp": 0, "output_length": 1, "output_tokens": 2, "hash_ids": [1]}
			output_length and output_tokens disagree
		{"timestamp": 4, "output_length": 1, "hash_ids": [1], "session_id": 1}
			this turn is stamped earlier
		{"timestamp": 0, "output_le
			not valid JSON
	END
}
