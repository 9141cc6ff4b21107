#!/usr/bin/env bats
# traffic.scale: factors on any source. Every expected value is worked by hand.

load helpers

RECORDED='source: {type: trace, paths: [log.jsonl]}, load: {type: trace_timestamps}'

# scaled TRAFFIC SCALE FILTER: the filter's value for each request that aisim-trace makes.
scaled() {
	compile --set "traffic={$1, scale: {$2}}" | aisim-trace >requests.jsonl
	jq -cs "map(select(.type == \"request\") | $3)" requests.jsonl
}

# reuse_ratio: the ideal reuse of the requests that scaled made last.
reuse_ratio() {
	aisim-trace --import requests.jsonl --stats | jq .ideal_reuse_ratio
}

@test "a synthetic source scales its lengths, its prefix and its rate" {
	local traffic='source: {input_tokens: 1000, output_tokens: 10, cached_prefix_tokens: 500},
		load: {type: constant_rate, requests_per_second: 2}, stop: {requests: 2}'
	local shape='[.arrival_ms, .input_tokens, .output_tokens, .block_size]'

	same "$(scaled "$traffic" 'input_tokens: 1.3, output_tokens: 0.5, rate: 2' "$shape")" \
		'[[0,1300,5,650],[250,1300,5,650]]'
	same "$(scaled "$traffic" 'reuse: 0.5' "$shape")" '[[0,1000,10,250],[500,1000,10,250]]'
	same "$(scaled "$traffic" 'reuse: 0' .hash_ids)" '[null,null]'
}

@test "the factor on the rate multiplies a closed loop's clients" {
	scaled 'source: {}, load: {concurrency: 4}, stop: {requests: 9}' 'rate: 1.5' .id
	holds requests.jsonl '.[1].concurrency == 6'
}

@test "a recording keeps its cached share and its hash ids" {
	{
		request 1000 10 0 '"cached_tokens":400'
		request 1024 10 600 '"hash_ids":[1,2]'
	} >log.jsonl
	local shape='[.arrival_ms, .input_tokens, .cached_tokens, .hash_ids, .block_size]'

	same "$(scaled "$RECORDED" 'input_tokens: 2, rate: 3' "$shape")" \
		'[[0,2000,800,null,null],[200,2048,null,[1,2],1024]]'
	same "$(scaled "$RECORDED" 'reuse: 0.5' "$shape")" \
		'[[0,1000,200,null,null],[600,1024,null,[1,2],256]]'
	same "$(scaled "$RECORDED" 'reuse: 3' "$shape")" \
		'[[0,1000,1000,null,null],[600,1024,null,[1],1536]]'
}

@test "blocks of one token keep their shared prefix when they grow by a fraction" {
	# The second prompt starts with 100 of the first's 200 tokens: a quarter of all.
	{
		request 200 1 0 "\"block_size\":1,\"hash_ids\":[$(seq -s, 200)]"
		request 200 1 9 "\"block_size\":1,\"hash_ids\":[$(seq -s, 100),$(seq -s, 901 1000)]"
	} >log.jsonl
	for factor in 1.3 0.5; do
		scaled "$RECORDED" "input_tokens: $factor" .id
		same "$(reuse_ratio)" 0.25
	done
}

@test "half the reuse of sessions is half their history, in the same prompts" {
	# Prompts of 100, 210 and 320 tokens hold 110 + 220 of history.
	local traffic='source: {type: synthetic-session, new_input_tokens_per_turn: 100,
		output_tokens_per_turn: 10, session: {turns: 3}}, load: {}, stop: {sessions: 100}'

	scaled "$traffic" 'reuse: 0.5' .id
	aisim-trace --import requests.jsonl --stats >stats.json
	holds stats.json '.[0] | .input_tokens + .history_tokens == 63000 and
		(.history_tokens | near(16500; 0.01))'
	same "$(scaled "$traffic" 'reuse: 0' .input_tokens | jq -c '.[:3]')" '[100,210,320]'
}

@test "images are multiplied, and a fraction is right on average" {
	local traffic='source: {images: {width: 64, height: 64}}, load: {}, stop: {requests: 1000}'

	same "$(scaled "$traffic" 'images: 2' '.images | length' | jq -c unique)" '[2]'
	scaled "$traffic" 'images: 1.25' '.images | length' >counts.json
	holds counts.json '.[0] | unique == [1, 2] and (add | near(1250; 0.04))'

	for at in 0 1 2 3; do request 9 1 $at '"images":[{"tokens":5}]'; done >log.jsonl
	same "$(scaled "$RECORDED" 'images: 1.5' '.images | length')" '[2,1,2,1]'
	for at in 0 1; do request 9 1 $at "$(images 7:5)"; done >log.jsonl
	scaled "$RECORDED" 'images: 2' '.images | map(.id)' >ids.json
	holds ids.json '.[0] | .[0] == .[1] and .[0][0] == 7 and .[0][1] != 7'
}

@test "the estimate, the memory and the launch script are those of the traffic written out" {
	local scaled='source: {input_tokens: {uniform: [500, 900]}, output_tokens: 50,
		cached_prefix_tokens: 400, images: {width: 64, height: 64}},
		load: {type: poisson, requests_per_second: 2},
		scale: {input_tokens: 2, output_tokens: 3, reuse: 0.25, images: 2, rate: 4}'
	local plain='source: {input_tokens: {uniform: [1000, 1800]}, output_tokens: 150,
		cached_prefix_tokens: 200, images: {width: 64, height: 64, count: 2}},
		load: {type: poisson, requests_per_second: 8}'

	for emit in estimate memory launch; do
		compile --emit $emit --set "traffic={$scaled, stop: {requests: 99}}" >scaled.$emit
		compile --emit $emit --set "traffic={$plain, stop: {requests: 99}}" >plain.$emit
	done
	same "$(jq -c 'del(.config, .id)' scaled.{estimate,memory})" \
		"$(jq -c 'del(.config, .id)' plain.{estimate,memory})"
	same "$(grep -v '^#' scaled.launch)" "$(grep -v '^#' plain.launch)"
}

@test "a search tries each factor on one recording" {
	for at in 0 1000 2000; do request 100 10 $at; done >log.jsonl
	compile --set "traffic={$RECORDED, scale: {output_tokens: {choices: [1, 2, 4]}}}" \
		--set 'optimization={target: throughput, constraints: {max_candidate_gpus: 1}}' \
		--set optimizer.max_trials=1 | aisim-trace >requests.jsonl
	holds requests.jsonl 'map(select(.type == "request").output_tokens) | unique == [40]'
}

@test "a factor out of range is refused by its key" {
	local traffic='source: {images: {width: 9, height: 9, count: 20}}, load: {},
		stop: {requests: 1}'

	refuses 2 traffic.scale.rate compile --set "traffic={$traffic, scale: {rate: 0}}"
	refuses 2 'over 10000 images' compile --set "traffic={$traffic, scale: {images: 999}}"
}

@test "an agent's requests scale with their waits" {
	local turn='type: "n", model: "m", out: 3, api_time: 0.1'

	# The second request follows the first's reply by 1 - 0.1 seconds.
	jq -nc "{id: \"p\", models: [\"m\"], block_size: 4, hash_id_scope: \"local\", requests:
		[{t: 0, in: 4, hash_ids: [1], $turn}, {t: 1, in: 8, hash_ids: [1, 2], $turn}]}" \
		>log.jsonl
	same "$(scaled "$RECORDED" 'input_tokens: 2, rate: 3' \
		'[.input_tokens, .block_size, .after[0].delay_ms]')" '[[8,8,null],[16,8,300]]'
}

@test "a search's page says that its load is scaled" {
	predict --set 'traffic={source: {}, load: {}, stop: {requests: 400}, scale: {rate: 2}}' \
		--set 'optimization={target: throughput, constraints: {max_candidate_gpus: 2}}' \
		--set optimizer.max_trials=2
	aisim-score run.jsonl --format markdown >page.md
	grep -F '10 clients, scaled by 2' page.md
}

@test "a search's page gives a scaled trace one speed" {
	for at in 0 1000 2000; do request 100 10 $at; done >log.jsonl
	predict --set "traffic={$RECORDED, scale: {rate: 2}}" --set optimizer.max_trials=2 \
		--set 'optimization={target: throughput, constraints: {max_candidate_gpus: 2}}'
	aisim-score run.jsonl --format markdown >page.md
	grep -F "2 x the trace's speed;" page.md
}
