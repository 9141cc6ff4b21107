#!/usr/bin/env bats
# The rule that names a run's bottleneck. With deploy, a prefill takes 10 ms and a decode step 2.

load helpers

# limit COUNT INPUT OUTPUT [GAP_MS [MEMBERS]]: the bottleneck of such requests, into name and why.
limit() {
	for ((i = 0; i < $1; i++)); do
		request "$2" "$3" $((i * ${4:-0})) "${5:-}"
	done >requests.jsonl
	serve
	name=$(aisim-score run.jsonl | jq -r .bottleneck)
	why=$(aisim-score run.jsonl --format markdown |
		sed -n 's/^- \*\*Bottleneck:\*\* [a-z_]*: //p')
}

@test "when nothing waits: decode, prefill, or too little load" {
	on sglang
	limit 1 8 21 # 40 of 50 ms
	same "$name: ${why%%,*}" "decode: generating the reply is 80% of the mean latency"
	limit 1 8 2
	same "$name" prefill
	limit 2 8 1 90 # 20 of 100 ms
	same "$name: $why" "load: there is room for more, as no role is busy over 20% of the time"
}

@test "an open load that is served in full is not blamed on decode" {
	on sglang
	limit 20 8 21 50
	same "$name: ${why%%,*}" "load: it keeps up"

	on sglang evaluation.sla.itl_ms=1
	limit 20 8 21 50
	same "$name" decode
}

@test "a slow frontend" {
	on sglang 'frontend={stages: [{service_ms: 30}]}' host_loop=true
	limit 1 8 1
	same "$name: ${why%%,*}" "frontend: preparing requests on the CPU is 75% of the mean TTFT"
}

@test "a queue is blamed on what it waits for" {
	# One prompt to a pass: waits of 0, 10, 20, 30 and 40, then 10 each.
	on sglang scheduler.max_batched_tokens=8
	limit 5 8 1
	same "$name: ${why%%,*}" "prefill: queueing behind other prompts is 67% of the mean TTFT"

	on sglang scheduler.max_sequences=2
	limit 8 8 20
	same "$name: ${why%%,*}" "max_sequences: running requests reach its limit of 2"

	# The cache holds 100 tokens, and a request 96.
	on vllm kv_cache.capacity.blocks=25 engine.context_length=100
	limit 4 92 4
	same "$name: ${why:0:7}" "kv_cache: it gets"
}

@test "preemptions show a cache that ran out" {
	on vllm kv_cache.capacity.blocks=12 engine.context_length=44
	limit 2 8 30
	same "$name: $why" "kv_cache: it ran out, with 1 preemption in 2 requests"
}

@test "between split workers: the prefill workers, the link, or the decode workers" {
	deploy_split prefill.scheduler.max_batched_tokens=8
	limit 20 8 1
	same "$name: ${why:0:20}" "prefill: its workers are busy"

	deploy_split
	limit 1 80 2
	same "$name $(metrics .mean_kv_transfer_ms)" "kv_transfer 30"
	holds <(aisim-score run.jsonl) '.[0].metrics | .prefill_busy_ratio * .prefill_worker_seconds
		| near(0.01; 1e-9)'

	deploy_split decode.scheduler.max_sequences=1
	limit 6 8 100
	same "$name" decode
}

@test "a run that failed has none" {
	run -1 predict --set engine.context_length=100
	holds report.json '.[0] | has("bottleneck") and .bottleneck == null'
}

@test "a share that cannot be worked out from an edited report is a dash" {
	predict
	jq -c '.metrics += {mean_e2e_latency_ms: 0, mean_frontend_ms: 1e308,
		gpu_busy_ratio: 1e308}' report.json >edited.json

	run -0 aisim-score edited.json --format markdown
	[[ $output == *"-% of the mean latency"* && $output == *"hours, - busy"* &&
		$output != *inf%* ]]
}

@test "a limit that the engine chose is blamed: SGLang's own, or its pool of states" {
	local cause='[.bottleneck, .metrics.state_limit]'

	for _ in {1..40}; do request 4 100; done >requests.jsonl
	deploy scheduler.max_sequences=2
	jq -c '.config.engine.workers.aggregated.scheduler.max_sequences = "auto"' spec.json >auto.json
	mv auto.json spec.json
	serve
	same "$(aisim-score run.jsonl | jq -c "$cause")" '["max_sequences",null]'

	# Each of 2 replicas has 10 slots, and a request takes 3.
	deploy parallelism.replicas=2
	edit_spec '.kv += {state_slots: 10, request_states: 3}'
	serve
	same "$(aisim-score run.jsonl | jq -c "$cause")" '["state_pool",6]'
}
