#!/usr/bin/env bats
# A trace that ends before a backlog can build is repeated, wherever a fleet is sized by it.

load helpers

# A worker serves one request at a time, in 0.95 s. Ten requests come in 2.25 s, at 4 a
# second. Played once, they meet the SLA on fewer workers than the four that this rate needs.
write_run() {
	jq -nc 'range(10) | {timestamp: (. * 250), input_length: 8, output_length: 1}' >log.jsonl
	cat >run.yaml <<-'END'
		engine:
		  model: Qwen/Qwen3-8B
		  hardware: h100_sxm
		  backend: vllm
		  workers:
		    aggregated:
		      parallelism: {tensor: 1}
		      scheduler: {max_sequences: 1, max_batched_tokens: 8192}
		      timing: {type: fixed, prefill_ms: 950, decode_ms: 1}
		router: {policy: round_robin}
		traffic: {source: {type: trace, paths: [log.jsonl]}}
		evaluation: {sla: {ttft_ms: 9000, attainment: 0.99}}
	END
}

report() {
	aisim-compile run.yaml "$@" | aisim-trace | aisim-replay | aisim-score -o report.json
}

# requests FILTER [KEY=VALUE]: the filter's value for the requests of log.jsonl, repeated.
requests() {
	aisim-compile run.yaml --set traffic.source.repeat=true ${2:+--set "$2"} | aisim-trace |
		jq -cs "map(select(.type == \"request\")) | $1"
}

@test "a prediction plays its trace once, and with repeat for five minutes" {
	write_run
	report --replicas 4
	holds report.json '.[0] | .metrics.num_requests == 10 and .steady'

	same "$(requests 'map(.arrival_ms) == [range(1200) * 250]')" true
	same "$(requests length traffic.scale.rate=2)" 2400
	same "$(requests length traffic.stop.max_virtual_time_seconds=26)" 100
}

@test "a search sizes the fleet for the trace's rate, and its saved winner repeats too" {
	write_run
	# search FOLDER [OPTION]...
	search() {
		aisim-compile run.yaml --set 'optimization={target: min_gpus,
			constraints: {max_candidate_gpus: 5}}' "${@:2}" |
			aisim-trace | aisim-replay | aisim-score --save "$1" >/dev/null
	}

	search long
	aisim-compile long/recommendations/0001.yaml | aisim-trace | aisim-replay |
		aisim-score -o report.json
	holds report.json '.[0] | .config.engine.workers.aggregated.parallelism.replicas == 4
		and .metrics.num_requests == 1200 and (.warnings | any(test("played 120 times")))'
	# Four workers are 95% busy, and 8 s of waiting hide under 3% more over 300 s.
	holds long/recommendation.json '.[0].candidates[0].slack.percent | . >= 5 and . <= 8'

	search once --set traffic.source.repeat=false
	aisim-compile once/recommendations/0001.yaml >spec.json
	holds spec.json '.[0].config.engine.workers.aggregated.parallelism.replicas < 4'
}

@test "--what-if sizes the fleet for twice the rate for good" {
	write_run
	aisim-compile run.yaml --replicas 4 --what-if >specs.jsonl
	holds specs.jsonl 'map(select(.what_if.resized and .scenario == "twice the rate")
		| .config.engine.workers.aggregated.parallelism.replicas) == [8]'
}

@test "the capacity of a short trace is what the workers serve" {
	write_run
	report --replicas 8 --set traffic.load.type=capacity
	holds report.json '.[0] | (.metrics.capacity_rps | near(8 / 0.95; 0.02))
		and (.warnings | any(test("played [0-9]+ times")))'
}

@test "a lap reuses as much as the trace does, and nothing of an earlier lap" {
	write_run
	# Three prompts of two blocks share their first: 2 of 6 blocks are hits.
	jq -nc 'range(3) | {timestamp: (. * 10000), input_length: 1024, output_length: 1,
		hash_ids: [7, 100 + .]}' >log.jsonl
	aisim-compile run.yaml --set traffic.source.repeat=true | aisim-trace |
		aisim-replay >run.jsonl
	same "$(metrics '[.num_requests, (.prefix_cache_reused_ratio * 300 | round)]')" '[30,100]'
}

@test "each lap has sessions and images of its own" {
	write_run
	{
		request 8 1 0 '"session_id":7,"images":[{"id":5,"tokens":4}]'
		request 8 1 null '"session_id":7,"extends":true,"delay_ms":10'
		request 8 1 50000
		request 8 1 100000
	} >log.jsonl

	same "$(requests 'map([.session_id, .arrival_ms])[4:6]')" '[["7#2",150000],["7#2",null]]'
	same "$(requests '[.[].images[]?.id] | unique | length')" 2
	report --model "$VLM" --set traffic.source.repeat=true
	holds report.json '.[0].metrics.completed_requests == 8'
}

@test "each lap of an agent trace has plays of its own, whose requests wait as before" {
	write_run
	printf '{"input_length":4,"output_length":1,"request_id":%s}\n' \
		'"a","timestamp":0,"wait_for":[]' '"b","timestamp":0,"wait_for":["a"],"delay":50' \
		'"c","timestamp":50000' '"d","timestamp":100000' >log.jsonl

	same "$(requests 'map(.play_id) | unique | length')" 6
	aisim-compile run.yaml --set traffic.source.repeat=true | aisim-trace | aisim-replay |
		jq -c 'select(.request_id == "b") | .arrival_time_ms' >sent.jsonl
	same "$(jq -cs . sent.jsonl)" '[1000,151000]'
}

@test "a log in whole seconds keeps its rate, and a single burst is not repeated" {
	write_run
	jq -nc 'range(6) | {timestamp: (. / 2 | floor * 1000), input_length: 8, output_length: 1}' \
		>log.jsonl
	same "$(requests '[length, last.arrival_ms]')" '[600,299000]'

	jq -nc 'range(6) | {timestamp: 0, input_length: 8, output_length: 1}' >log.jsonl
	same "$(requests length)" 6
}

@test "what the warm-up cached is a hit in every lap" {
	write_run
	{
		request 512 1 null '"warmup":true,"hash_ids":[7]'
		for ms in 0 10000 20000; do
			request 1024 1 $ms "\"hash_ids\":[7,1$ms]"
		done
	} >log.jsonl
	aisim-compile run.yaml --set traffic.source.repeat=true | aisim-trace |
		aisim-replay >run.jsonl
	same "$(metrics '[.num_requests, .prefix_cache_reused_ratio]')" '[30,0.5]'
}

@test "sessions that outlast their starts are not multiplied, unless cut from a longer log" {
	write_run
	# A session starts each second. It has 5 turns, one in 20 s with a usual reply of 0.525 s.
	sessions() {
		jq -nc --argjson count "$1" 'range($count) as $s | range(5) |
			{session_id: $s, input_length: 8, output_length: 1} +
			if . == 0 then {timestamp: ($s * 1000)} else {delay: 19475} end' >log.jsonl
	}
	local starts='map(.arrival_ms // empty | round)[:6]'

	sessions 4
	same "$(requests "$starts")" '[0,1000,2000,3000,100000,101000]'
	same "$(requests "$starts" traffic.source.peak=60)" '[0,1000,2000,3000,100000,101000]'
	# Those 20 requests take 100 s, so the rate is a fifth of the speed-up.
	report --replicas 8 --set traffic.load.type=capacity
	holds report.json '.[0].metrics | .capacity_rps / .capacity_speedup | near(0.2; 0.02)'
	sessions 50
	same "$(requests "$starts" traffic.source.peak=4)" '[0,1000,2000,3000,4000,5000]'
}

@test "a scenario repeats a short trace, the file's or its own" {
	write_run
	report --replicas 4 --set 'scenarios={busier: {traffic.scale.rate: 2}}'
	holds report.json 'map([.metrics.num_requests, .steady]) == [[1200, true], [2400, false]]'

	aisim-compile run.yaml --set 'traffic={source: {input_tokens: 8, output_tokens: 1},
		load: {type: concurrency, concurrency: 1}, stop: {requests: 5}}' \
		--set 'scenarios={logged: {traffic: {source: {type: trace, paths: [log.jsonl]},
			load: {type: trace_timestamps}, stop: null}}}' >specs.jsonl
	holds specs.jsonl 'map(.config.traffic.source.repeat) == [null, true]'
}
