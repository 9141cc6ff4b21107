#!/usr/bin/env bats
# What compile makes of `faults`, `autoscaler` and `planner`: nodes, defaults and refusals.
# shellcheck disable=SC2154 # bats sets stderr

load helpers

# lost: prints the workers that spec.json loses, as ROLE:REPLICA.
lost() {
	jq -r '[.engine.faults[] | "\(.role):\(.replica)"] | join(" ")' spec.json
}

# sized ROLE TENSOR REPLICAS: prints that setting.
sized() {
	echo "$1.parallelism={tensor: $2, replicas: $3}"
}

@test "a node takes down the workers that have a GPU on it" {
	deploy 'parallelism={tensor: 2, replicas: 7}' 'faults=[{node: 1}]'
	same "$(lost)" "aggregated:4 aggregated:5 aggregated:6"
	deploy 'parallelism={tensor: 8, pipeline: 2, replicas: 2}' 'faults=[{node: 3}]'
	same "$(lost)" "aggregated:1"

	# The prefill workers have GPUs 0 to 5, and the decode workers 6 to 9 and 10 to 13.
	deploy_split "$(sized prefill 2 3)" "$(sized decode 4 2)" 'faults=[{node: 0}]'
	same "$(lost)" "prefill:0 prefill:1 prefill:2 decode:0"
	deploy_split "$(sized prefill 2 3)" "$(sized decode 4 2)" 'faults=[{node: 1}]'
	same "$(lost)" "decode:0 decode:1"
}

@test "each type of GPU has its own nodes, and a role counts only its own" {
	deploy_split decode.hardware=h100_sxm "$(sized decode 4 3)" 'faults=[{node: 1}]'
	same "$(lost)" "decode:0 decode:1"
	deploy_split decode.hardware=h100_sxm "$(sized decode 4 3)" 'faults=[{role: decode, node: 1}]'
	same "$(lost)" "decode:2"
}

@test "faults are put in order of time, and by default lose the first worker that decodes" {
	deploy_split 'faults=[{}, {at_seconds: 5, role: prefill}]'
	same "$(lost)" "prefill:0 decode:0"
	holds spec.json '.[0].engine.faults | map(.at_seconds) == [5, 60]'
}

@test "a fault on what the fleet lacks is refused at its line" {
	printf 'faults:\n- {replica: 0}\n- {node: 1}\n' >run.yaml
	refuses 2 "run.yaml:3: faults[1].node: there is no such node" compile run.yaml
	refuses 2 "no such replica" compile --set 'faults=[{replica: 1}]'
	refuses 2 "has no decode workers" compile --set 'faults=[{role: decode}]'
	refuses 2 "does not go with replica" compile --set 'faults=[{replica: 0, node: 0}]'
	refuses 2 "analytical" compile --set 'faults=[{node: 0}]' \
		--set 'engine.workers.encoder={mode: analytical}' \
		--set 'traffic={source: {images: {width: 448, height: 448}}, load: {}, stop: {requests: 1}}'
	jq -n '{faults: [range(1001) | {}]}' >run.yaml
	refuses 2 "1000" compile run.yaml
}

@test "a default target is 70% of what one worker can serve" {
	# 4 requests at once, of 100 tokens that take 10 ms each, are about 4 a second.
	local worker=(scheduler.max_sequences=4 timing.prefill_ms=10 timing.decode_ms=10
		'traffic={source: {input_tokens: 8, output_tokens: 100}, load: {}, stop: {requests: 1}}')

	deploy "${worker[@]}" 'autoscaler={other_metrics: [{metric: rps}, {metric: queue}]}'
	holds spec.json '.[0].engine.autoscaler.aggregated.metrics |
		map(.metric) == ["concurrent_requests", "request_rate", "queued_requests"] and
		(.[0].target | near(2.8; 0.05)) and (.[1].target | near(2.8; 0.05)) and .[2].target == 5'
	holds spec.json 'any(.[0].warnings[]; contains("has no target"))'
}

@test "start-up takes about as long as was published for a model of that size" {
	aisim-compile --model Qwen/Qwen3-30B-A3B --hardware h200_sxm --set 'autoscaler={}' >spec.json
	holds spec.json '.[0].engine.autoscaler.aggregated.startup_seconds | near(47; 0.15)'
}

@test "each role takes the keys for all, but no target of another metric" {
	deploy_split "$(sized decode 1 9)" decode.startup_seconds=7 'autoscaler={min_replicas: 2,
		metric: "vllm:kv_cache_usage_perc", target: 60, max_replicas: 4, prefill: {metric: queue}}'
	holds spec.json '.[0].engine | [.prefill.replicas, .decode.replicas] == [2, 4] and
		.autoscaler.prefill.metrics == [{metric: "queued_requests", target: 5}] and
		.autoscaler.decode.metrics == [{metric: "kv_cache_usage", target: 0.6}] and
		.autoscaler.decode.startup_seconds == 7'
	jq .config spec.json | aisim-compile - | jq .engine | cmp - <(jq .engine spec.json)
}

@test "prefill workers scale on their GPUs' use, and KV crosses the largest fleet's link" {
	deploy_split engine.kv_transfer.bandwidth_gb_per_second=null 'autoscaler={max_replicas: 4}'
	holds spec.json '.[0].engine | .transfer.gb_per_second == 450 and
		.autoscaler.prefill.metrics == [{metric: "gpu_utilization", target: 0.6}]'
	deploy_split engine.kv_transfer.bandwidth_gb_per_second=null 'autoscaler={}'
	holds spec.json '.[0].engine.transfer.gb_per_second == 50'
}

@test "the planner has Dynamo's defaults, but the SLA's targets and the user's bounds" {
	deploy 'autoscaler={policy: planner}' evaluation.sla.itl_ms=20
	holds spec.json '.[0].engine.autoscaler |
		[.interval_seconds, .ttft_ms, .itl_ms, .max_gpus] == [180, 500, 20, 8]'
	deploy 'autoscaler={policy: planner, max_replicas: 20}'
	holds spec.json '.[0].engine.autoscaler | .max_gpus == null and .aggregated.max_replicas == 20'
}

@test "AISimulate's planner is such an autoscaler, or nothing" {
	compile --set 'planner={policy: disabled}' | cmp - <(compile)
	compile --set 'planner={policy: enabled, target: sla, load_predictor: constant, min_workers: 2}' |
		cmp - <(compile --set 'autoscaler={policy: planner, predictor: constant, min_replicas: 2}')
}

@test "an autoscaler that cannot work is refused" {
	refuses 2 "the metrics are queued_requests" compile --set autoscaler.metric=memory
	refuses 2 "below their min_replicas" compile --set 'autoscaler={min_replicas: 3, max_replicas: 2}'
	refuses 2 "only when engine.mode" compile --set autoscaler.decode.target=1
	refuses 2 "never reaches" compile --set 'autoscaler={metric: kv_usage, target: 800}'
	refuses 2 "the file has one" compile --set 'autoscaler={}' --set planner.policy=enabled
	refuses 2 "fewest workers" compile --tp 2 --set 'autoscaler={policy: planner, max_gpus: 1}'
	refuses 2 "capacity load" compile --set 'autoscaler={}' --set evaluation.sla.ttft_ms=500 \
		--set 'traffic={source: {}, load: {type: capacity}, stop: {requests: 9}}'
}

@test "without replicas, an autoscaled run starts with enough workers for its first minute" {
	# One worker serves about 4 requests a second, so it is meant to get 2.8.
	local worker=(scheduler.max_sequences=4 timing.prefill_ms=10 timing.decode_ms=10)
	local source='source: {input_tokens: 8, output_tokens: 100}'
	local steady="traffic={$source, load: {type: poisson, requests_per_second: 10},
		stop: {requests: 9}}"

	starts() {
		deploy "${worker[@]}" "${@:2}"
		same "$(jq .engine.aggregated.replicas spec.json)" "$1"
	}
	starts 4 "$steady" 'autoscaler={}'
	jq .config spec.json | aisim-compile - | jq .engine | cmp - <(jq .engine spec.json)
	starts 8 "$steady" 'autoscaler={}' traffic.scale.rate=2
	starts 3 "$steady" 'autoscaler={max_replicas: 3}'
	starts 2 "$steady" 'autoscaler={policy: planner, max_gpus: 2}'
	starts 1 "$steady" 'autoscaler={}' parallelism.replicas=1
	starts 1 "$steady"
	starts 3 "traffic={$source, load: {schedule: [[0, 4], [60, 10], [600, 90]]}}" 'autoscaler={}'

	# The log has 7 requests a second for a minute, and then ten times as many.
	jq -nc '(range(420) * 1000 / 7, 60000 + range(700) * 100 / 7) |
		{timestamp: floor, input_length: 8, output_length: 100}' >log.jsonl
	starts 3 'traffic={source: {type: trace, paths: [log.jsonl]},
		load: {type: trace_timestamps}}' 'autoscaler={}'
}

@test "under an autoscaler, a lost worker is replaced, and a lost node's once it is evicted" {
	deploy 'autoscaler={startup_seconds: 40}' \
		'faults=[{}, {at_seconds: 70, node: 0}, {at_seconds: 80, restart_seconds: 5}]'
	holds spec.json '.[0].engine.faults | map(.restart_seconds) | unique == [5, 40, 390]'
	deploy 'faults=[{}]'
	holds spec.json '.[0].engine.faults[0].restart_seconds == null'
}

@test "a target for all roles that names no metric leaves prefill workers their own" {
	deploy_split 'autoscaler={target: 10}'
	holds spec.json '.[0].engine.autoscaler |
		.prefill.metrics == [{metric: "gpu_utilization", target: 0.6}] and
		.decode.metrics == [{metric: "concurrent_requests", target: 10}]'
	deploy_split 'autoscaler={prefill: {target: 2}}'
	holds spec.json '.[0].engine.autoscaler.prefill.metrics[0].metric == "concurrent_requests"'
}

@test "a start-up time without an autoscaler is noted to have no effect" {
	run -0 --separate-stderr deploy startup_seconds=90
	[[ $stderr == *"startup_seconds has no effect"* ]]
	run -0 --separate-stderr deploy startup_seconds=90 'autoscaler={}'
	[[ $stderr != *"has no effect"* ]]
}
