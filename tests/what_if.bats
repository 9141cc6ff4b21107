#!/usr/bin/env bats
# Scenarios of a prediction, and the levers and risks of --what-if.

# shellcheck disable=SC2154 # bats sets stderr
# shellcheck disable=SC2016 # the variables in single quotes are jq's

load helpers

# write_file [LINE]...: two workers at 10 requests a second for 9 s. The lines start at line 9.
write_file() {
	cat >run.yaml <<-'END'
		engine:
		  model: Qwen/Qwen3-8B
		  hardware: h100_sxm
		  workers: {aggregated: {parallelism: {replicas: 2}}}
		traffic:
		  source: {input_tokens: 1000, output_tokens: 10}
		  load: {type: poisson, requests_per_second: 10}
		  stop: {requests: 90}
	END
	printf '%s\n' "$@" >>run.yaml
}

# tried [OPTION]...: prints the scenarios that --what-if gives run.yaml.
tried() {
	aisim-compile run.yaml --what-if "$@" 2>notes >specs.jsonl
	jq -rs '.[0].what_if.scenarios | join(", ")' specs.jsonl
}

# changes NAME: prints what that scenario of specs.jsonl sets.
changes() {
	jq -c --arg name "$1" 'select(.scenario == $name) | .what_if.changes' specs.jsonl
}

@test "a scenario's spec is the one that --set gives, however its keys are spelt" {
	write_file scenarios: '  a: {traffic.scale.rate: 2, engine.backend: sglang}' \
		'  b: {traffic.scale: {rate: 2}, engine: {backend: sglang}}' \
		'  c: {traffic: {scale.rate: 2}, engine: {backend: sglang}}'
	aisim-compile run.yaml >specs.jsonl
	write_file

	same "$(jq -c 'del(.scenario, .what_if)' specs.jsonl | uniq)" \
		"$(aisim-compile run.yaml | jq -c .
		aisim-compile run.yaml --set traffic.scale.rate=2 --backend sglang | jq -c .)"
	holds specs.jsonl 'map(.scenario) == [null, "a", "b", "c"] and
		(map(.what_if.base) | unique | length) == 1 and
		(.[1:] | map(.what_if.changes) | unique) ==
			[{"traffic.scale.rate": 2, "engine.backend": "sglang"}]'
}

@test "a scenario drops the keys that cannot go with its own" {
	write_file scenarios: '  closed: {traffic.load: {type: concurrency, concurrency: 3}}' \
		'  spread: {traffic.source.input_tokens: {uniform: [5, 9]}}' \
		"  alone: {$WORKER.parallelism.replicas: null}"
	aisim-compile run.yaml --set 'traffic.source.input_tokens={lognormal: {mean: 9, std: 2}}' \
		>specs.jsonl

	holds specs.jsonl 'map(.config) |
		(.[1].traffic.load | .concurrency == 3 and .requests_per_second == null) and
		.[2].traffic.source.input_tokens == {uniform: [5, 9]} and
		.[3].engine.workers.aggregated.parallelism.replicas == 1'
}

@test "a scenario scales the default traffic of a file that has none" {
	compile --set 'scenarios={more: {traffic.scale.input_tokens: 2}}' | aisim-trace >run.jsonl

	holds run.jsonl 'map(select(.type == "request").input_tokens) |
		length == 200 and .[0] == 1024 and .[100] == 2048'
}

@test "a mistake in a scenario names the file, the line and the scenario" {
	while IFS='|' read -r line message; do
		write_file scenarios: '  fine: {traffic.scale.rate: 2}' "  $line"
		refuses 2 "$message" aisim-compile run.yaml
	done <<-'END'
		v1.5: {traffic.scale.rat: 2}|run.yaml:11: scenarios.v1.5.traffic.scale.rat: unknown key
		x: {traffic.scal: null}|run.yaml:11: scenarios.x.traffic.scal: unknown key
		x: {traffic: {scale: {rate: -1}}}|run.yaml:11: scenarios.x.traffic.scale.rate: expected
		x: {engine.hardware: nonesuch}|run.yaml:11: scenarios.x.engine.hardware:
		x: {faults: [{replica: 2}]}|run.yaml:11: scenarios.x.faults[0]
		x: {}|run.yaml:11: scenarios.x: expected the keys to change
		x: traffic.scale.rate=2|run.yaml:11: scenarios.x: expected the keys to change
		x: {optimization.target: ttft}|run.yaml:11: scenarios.x.optimization: cannot differ
		"a\nb": {traffic.scale.rate: 2}|control character
	END
	write_file 'scenarios: [a]'
	refuses 2 'run.yaml:9: scenarios: expected a mapping' aisim-compile run.yaml
	write_file scenarios: "$(printf '  s%d: {traffic.scale.rate: 2}\n' {1..65})"
	refuses 2 'over 64' aisim-compile run.yaml
}

@test "a mistake of the file is not blamed on a scenario" {
	write_file scenarios: '  x: {traffic.scale.rate: 2}'
	refuses 2 'aisim-compile: --hardware: engine.hardware:' \
		aisim-compile run.yaml --hardware nonesuch
}

@test "a search refuses a mistaken scenario, and a survive that names none" {
	write_file 'evaluation: {sla: {ttft_ms: 500}}' scenarios: '  node lost: {fault: []}' \
		'optimization: {constraints: {survive: [node lots]}}'

	refuses 2 "run.yaml:12: optimization.constraints.survive[0]: there is no" \
		aisim-compile run.yaml
	said "did you mean 'node lost'?"
	refuses 2 'run.yaml:11: scenarios.node lost.fault: unknown key' \
		aisim-compile run.yaml --set 'optimization={}'
	refuses 2 "scenarios.x.engine.hardware: 'h10000' is neither" aisim-compile run.yaml \
		--set 'optimization={}' --set 'scenarios={x: {engine.hardware: h10000}}'
}

@test "a scenario that does not start is left out, and the report says so" {
	write_file scenarios: '  large: {engine.model: meta-llama/Llama-3.1-405B}'
	aisim-compile run.yaml >specs.jsonl

	holds specs.jsonl 'length == 1 and (.[0] |
		(.what_if.left_out[0] | .scenario == "large" and (.reason | test("does not fit"))) and
		any(.warnings[]; test("large.*left out")))'
}

@test "--what-if tries only what applies" {
	local risks='longer prompts, twice the rate, lost worker'

	write_file
	same "$(tried)" "fp8 weights, fp8 KV cache, least-loaded routing, speculation, $risks"
	holds specs.jsonl 'map(select(.scenario // "" | test("fp8")).what_if |
		.kind == "lever" and (.caveat | test("quality"))) == [true, true]'

	same "$(tried --hardware a100_sxm --set traffic.source.cached_prefix_tokens=500 \
		--set router.policy=least_loaded --set 'engine.speculation={kind: ngram}')" \
		"cache-aware routing, KV offload, ${risks/prompts,/prompts, half the reuse,}"
	grep -q 'fp8 weights (the GPU has no fp8)' notes

	same "$(tried --model "$VLM" --replicas 1 --set engine.gemm_quant_mode=fp8 \
		--set engine.kvcache_quant_mode=fp8 --set 'traffic.load={concurrency: 2}' \
		--set 'traffic.source.images={width: 99, height: 99}')" \
		'speculation, longer prompts, twice the images'
}

@test "--what-if builds on the file's scale, its model and its own scenarios" {
	write_file scenarios: '  longer prompts: {traffic.scale.input_tokens: 5}'
	tried --set traffic.scale.rate=3 --model deepseek-ai/DeepSeek-V3 --hardware h200_sxm --tp 8

	same "$(changes 'twice the rate')" '{"traffic.scale.rate":6}'
	same "$(changes 'longer prompts')" '{"traffic.scale.input_tokens":5}'
	same "$(changes speculation | jq -r '."engine.speculation.kind"')" mtp
}

@test "an autoscaler keeps its default target when only the traffic changes" {
	local longer='traffic.scale.input_tokens: 8'

	write_file 'autoscaler: {policy: hpa}' scenarios: "  wrong: {$longer}" \
		"  planned: {$longer, autoscaler.policy: hpa}"
	aisim-compile run.yaml >specs.jsonl

	holds specs.jsonl 'map(.config.autoscaler.target) | .[1] == .[0] and .[2] < .[0]'
}

@test "--what-if loses its worker at the peak" {
	lost_at() {
		tried "$@" >/dev/null
		changes 'lost worker' | jq '.faults[0].at_seconds'
	}

	write_file
	same "$(lost_at)" 3

	scheduled() {
		lost_at --set "traffic.load={type: poisson, schedule: $1}" --set 'traffic.stop={}'
	}

	same "$(scheduled '[[0, 1], [400, 5], [500, 5], [900, 1]]')" 400
	same "$(scheduled '[[0, 1], [900, 5]]')" 840
	same "$(scheduled '[[0, 5], [100, 1]]')" 10

	# A request a minute for an hour, and three more in the minute from 1,500 s.
	{
		echo arrival_ms,input_tokens,output_tokens
		printf '%s,100,5\n' $(seq 0 60000 3600000) 1501000 1502000 1559000
	} >log.csv
	local log=(--set 'traffic={source: {type: trace, paths: [log.csv]},
		load: {type: trace_timestamps}}')

	same "$(lost_at "${log[@]}")" 1500
	same "$(lost_at "${log[@]}" --set traffic.load.speedup=2)" 720
}

@test "each --emit says what it does with scenarios" {
	write_file scenarios: '  "two: #1": {traffic.scale.rate: 2}' '  lost: {faults: [{replica: 0}]}'

	same "$(aisim-compile run.yaml --emit config | grep -E '^(#|---)' | paste -sd ' ')" \
		'--- # scenario: "two: #1" --- # scenario: "lost"'
	aisim-compile run.yaml --emit estimate >estimates.jsonl
	holds estimates.jsonl 'map([.scenario, .request_throughput_rps]) ==
		[[null, 10], ["two: #1", 20]]'
	aisim-compile run.yaml --emit launch >with.sh
	refuses 2 'goes only with --emit spec' aisim-compile run.yaml --what-if --emit launch
	write_file
	aisim-compile run.yaml --emit launch | cmp - with.sh
}

@test "shards of a prediction merge to the same reports, and a missing one is named" {
	write_file scenarios: '  a: {traffic.scale.rate: 2}' '  b: {traffic.scale.rate: 3}'
	for shard in 0 1 2 3; do
		aisim-compile run.yaml --shard $shard/4 | aisim-trace | aisim-replay |
			aisim-score >"part$shard.jsonl"
	done
	aisim-compile run.yaml | aisim-trace | aisim-replay | aisim-score >whole.jsonl

	holds whole.jsonl 'map(.scenario) == [null, "a", "b"]'
	aisim-score part{3,2,1,0}.jsonl | grep -v '^{"type":"shard"' | cmp - whole.jsonl
	run -1 --separate-stderr aisim-score part{0,1,3}.jsonl
	said 'missing shard 2/4'
}

@test "other requests keep each base with its own scenarios" {
	write_file scenarios: '  fp8: {engine.gemm_quant_mode: fp8}'
	aisim-compile run.yaml -o specs.jsonl
	for rate in 1 2; do
		aisim-trace --requests 5 --rate $rate | aisim-replay --spec specs.jsonl
	done >runs.jsonl

	holds runs.jsonl 'map(select(.type == "spec")) | group_by(.what_if.base) |
		map([map(.scenario), (map(.config.traffic) | unique | length)]) ==
		[[[null, "fp8"], 1], [[null, "fp8"], 1]]'
}

@test "other requests are refused for a scenario that changes the traffic" {
	write_file scenarios: '  more: {traffic: {scale: {rate: 2}}}'
	aisim-compile run.yaml -o specs.jsonl
	aisim-trace --requests 5 -o requests.jsonl

	refuses 2 "specs.jsonl:2: the scenario 'more' depends on its own traffic" \
		aisim-replay --spec specs.jsonl requests.jsonl
}

@test "--what-if sizes a file that does not mention its workers" {
	cat >bare.yaml <<-'END'
		engine: {model: Qwen/Qwen3-8B, hardware: h100_sxm, backend: vllm}
		traffic:
		  source: {input_tokens: 8, output_tokens: 1}
		  load: {type: constant_rate, requests_per_second: 1}
		  stop: {requests: 20}
		evaluation: {sla: {ttft_ms: 1000}}
	END
	aisim-compile bare.yaml --what-if >specs.jsonl
	holds specs.jsonl 'map(select(.what_if.resized) |
		.config.engine.workers.aggregated.parallelism.replicas) | unique == [1]'
}
