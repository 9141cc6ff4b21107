#!/usr/bin/env bats
# The C tests in unit/, which "make test" has built.

load helpers

unit() {
	AISIM_PATH=$ROOT/share "${AISIM_BUILD:-$ROOT/build}/tests/unit/$1_test" "${@:2}"
}

@test "the heap gives the least node, as a scan would" {
	unit heap
}

@test "the agenda gives the earliest appointment, as a scan would" {
	unit agenda
}

@test "a tournament finds the keys that a scan would" {
	unit tournament
}

@test "the radix cache matches, evicts and frees as a per-page model does" {
	unit radix
}

@test "a block pool matches, evicts and frees as a free queue of blocks does" {
	unit blocks
}

@test "an offload tier matches, evicts and pins as a per-chunk model does" {
	unit tier
}

@test "the HPA and the planner decide as worked by hand" {
	unit autoscaler
}

@test "transfers share their links max-min fairly" {
	unit network
}

@test "the quick reader agrees with jansson on every line that it takes" {
	unit flat
}

@test "nested JSON is read as jansson reads it, and reals are written as printf writes them" {
	unit json
}

@test "percentiles are exact to a million samples, and within 0.1% beyond" {
	unit samples
}

@test "lowered curves are within 1% of pricing each kernel, 5% at p99, in 24 KB" {
	unit lower
}

@test "each engine has its own defaults, and gets another cache from one fraction" {
	unit backend
}

@test "random runs equal --check, end each request once, leak no KV and add up" {
	unit property
}

@test "random predictions go from YAML to a report, and equal --check and predict()" {
	[[ $(unit soak 48) == "48 completed requests, "* ]]
}

@test "a pool of threads runs each task once" {
	unit thread_pool
}

@test "eight predictions on eight threads give the pipeline's metrics" {
	local name files=()

	for name in chat-sessions disaggregated encoder-prefill-decode image-mix trtllm-pipeline; do
		cp "$ROOT/share/examples/$name.yaml" .
	done
	# The last arrival is after three years, where a line's times are rounded.
	for i in {1..60}; do
		request $((600 + i)) $((i % 9 + 1)) $((i * 7)).123456 "\"hash_ids\":[$((i % 3)),$i]"
	done >trace.jsonl
	request 100 10 100000000000.7 >>trace.jsonl
	compile --emit config --set engine.backend=vllm --set router.policy=kv_router \
		--set "$WORKER.parallelism.replicas=3" -o recorded.yaml --set 'traffic={
		source: {type: trace, paths: [trace.jsonl]},
		load: {type: trace_timestamps, speedup: 1.1}}'
	compile --emit config --set evaluation.sla.ttft_ms=100 -o cut-off.yaml --set 'traffic={
		source: {input_tokens: {lognormal: {mean: 900, std: 700}}, output_tokens: 16},
		load: {type: poisson, requests_per_second: 40, burstiness: 0.3, warmup_requests: 5},
		stop: {requests: 200, max_virtual_time_seconds: 3}}'
	compile --emit config -o capacity.yaml --set 'traffic={
		source: {input_tokens: 8, output_tokens: 1},
		load: {type: capacity}, stop: {requests: 40000}}' \
		--set 'evaluation.sla={ttft_ms: 10, attainment: 0.5}' --set "$WORKER={
		scheduler: {max_sequences: 1}, timing: {type: fixed, prefill_ms: 10, decode_ms: 1}}"

	for name in *.yaml; do
		aisim-compile "$name" | aisim-trace | aisim-replay | aisim-score >"$name.json"
		files+=("$name" "$name.json")
	done
	unit predict threads "${files[@]}"
}

@test "an observer stops a prediction at the miss that puts its SLA out of reach" {
	compile --emit config --set "$WORKER=$SIMPLE" --set "$WORKER.scheduler.max_sequences=1" \
		--set 'evaluation.sla={ttft_ms: 55, attainment: 0.9}' -o run.yaml --set 'traffic={
		source: {input_tokens: 10, output_tokens: 6},
		load: {type: constant_rate, requests_per_second: 100}, stop: {requests: 100}}'

	# One request comes every 10 ms and takes 20, so the TTFTs are 10, 20, 30 and so on.
	# Five meet the bound, and the eleventh miss is one too many. The observer stops the
	# first run there, fails the second, and lets the third go on.
	unit predict stop run.yaml >counts
	same "$(<counts)" "$(printf '%s results, %s misses\n' 16 11 16 11 100 95)"
}

@test "image geometry matches cases worked by hand" {
	same "$(unit geometry)" 10
}

@test "image geometry matches the real processors of five families" {
	needs_data
	same "$(unit geometry "$AISIM_DATA/images/geometry.csv")" 309
}
