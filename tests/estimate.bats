#!/usr/bin/env bats
# --emit estimate: rate matching in closed form.

load helpers

# estimate PREFILL_WORKERS [OPTION]...: L = 200 ms for one prompt, and 64 rows at 20 ms on 2 GPUs.
estimate() {
	compile --emit estimate --set engine.mode=disaggregated --set "engine.workers={
		prefill: {parallelism: {replicas: $1, tensor: 1}, scheduler: {max_sequences: 1, max_batched_tokens: 8192}, timing: &t {type: fixed, prefill_ms: 200, decode_ms: 20}},
		decode: {parallelism: {replicas: 1, tensor: 2}, scheduler: {max_sequences: 64}, timing: *t}}" \
		--set 'traffic={source: {input_tokens: 100, output_tokens: 401}, load: {concurrency: 1000}, stop: {requests: 1000}}' \
		"${@:2}" >estimate.json
}

@test "two prefill workers are held to the TTFT bound, and three are not" {
	estimate 2
	holds estimate.json '.[0] | .prefill_rps == 9 and .decode_rps == 7.36 and .bottleneck == "ttft_bound" and .ttft_ms == 360
		and (.request_throughput_rps | near(5.556; 1e-4)) and (.output_throughput_tok_s_per_gpu | near(556.94; 1e-5))'
	estimate 3
	holds estimate.json '.[0] | .prefill_rps == 13.5 and (.ttft_bound_rps | near(8.333; 1e-4)) and .bottleneck == "decode"
		and .request_throughput_rps == 7.36 and .e2e_latency_ms == 8360 and (.output_throughput_tok_s_per_gpu | near(590.27; 1e-5))'
}

@test "the bound moves a search's choice from two prefill workers to three" {
	best() {
		estimate '{choices: [1, 2, 3, 4]}' --set optimization.target=throughput_per_gpu --set optimizer.ttft_bound="$1"
		jq -cs 'max_by(.output_throughput_tok_s_per_gpu) | [.config.engine.workers.prefill.parallelism.replicas, .output_throughput_tok_s_per_gpu]' estimate.json
	}

	same "$(best false)" '[2,737.84]'
	same "$(best true)" '[3,590.272]'
}

@test "an encoder pool's rate is matched too" {
	# Nine tenths of 2 servers, each with 4 requests in 2 s.
	estimate 3 --set 'traffic.source.images={width: 64, height: 64}' --set 'engine.workers.encoder={mode: native, replicas: 2,
		batch_size: 4, transfer: {bandwidth_gb_per_second: 100}, timing: {type: fixed, vision_ms: 500}}'

	holds estimate.json '.[0] | .bottleneck == "encoder" and .request_throughput_rps == 3.6 and .total_gpus == 7'
}

@test "a reply of one token puts no limit on decoding, and a light load is its own limit" {
	estimate 3 --set traffic.source.output_tokens=1
	holds estimate.json '.[0] | .bottleneck == "ttft_bound" and .decode_rps == null'
	estimate 3 --set 'traffic.load={type: poisson, requests_per_second: 2}'
	holds estimate.json '.[0] | .bottleneck == "load" and .request_throughput_rps == 2 and .max_rps == 7.36'
}

@test "an aggregated estimate is near the replay" {
	for backend in sglang vllm trtllm; do
		options=(--backend "$backend" --set 'traffic={source: {}, load: {concurrency: 32}, stop: {requests: 640}}')
		predict "${options[@]}"
		compile "${options[@]}" --emit estimate >estimate.json
		holds estimate.json ".[0].output_throughput_tok_s | near($(metrics .output_throughput_tok_s); 0.1)"
	done
}

@test "a client's max_concurrency caps an open load, and its own queue is no wait" {
	# 10 requests at a time, for 8.36 s each.
	estimate 3 --set 'traffic.load={type: poisson, requests_per_second: 1000, max_concurrency: 10}'

	holds estimate.json '.[0] | .bottleneck == "load" and (.request_throughput_rps | near(10 / 8.36; 1e-3)) and .wait_ms < 1e-6'
}
