#!/usr/bin/env bats
# --emit estimate: rate matching in closed form.

load helpers

# estimate PREFILL_WORKERS [OPTION]...: 200 ms for one prompt, and 64 rows at 20 ms on 2 GPUs.
estimate() {
	compile --emit estimate --set engine.mode=disaggregated --set "engine.workers={
		prefill: {parallelism: {replicas: $1, tensor: 1},
			scheduler: {max_sequences: 1, max_batched_tokens: 8192},
			timing: &t {type: fixed, prefill_ms: 200, decode_ms: 20}},
		decode: {parallelism: {replicas: 1, tensor: 2},
			scheduler: {max_sequences: 64}, timing: *t}}" \
		--set engine.kv_transfer.bandwidth_gb_per_second=unlimited \
		--set 'traffic={source: {input_tokens: 100, output_tokens: 401},
			load: {concurrency: 1000}, stop: {requests: 1000}}' \
		"${@:2}" >estimate.json
}

# lone_request MODEL: estimates and replays one prompt of 2,048 tokens on split workers, with links
# of 5 GB/s. stages.json gets the time of each stage: first the estimate's, and then replay's.
# A stage that serves one request at a time takes the inverse of its rate, less any allowance.
lone_request() {
	local options=(--model "$1" --backend vllm --set "$ALONE" --set engine.mode=disaggregated
		--set 'engine.workers={prefill: {scheduler: {max_sequences: 1}}, decode: {}}'
		--set 'engine.kv_transfer={bandwidth_gb_per_second: 5}'
		--set 'engine.tokenization={base_ms: 3, per_input_token_us: 2}'
		--set 'traffic={source: {input_tokens: 2048, output_tokens: 9},
			load: {concurrency: 1}, stop: {requests: 1}}')

	compile "${options[@]}" --emit estimate | jq -c '{frontend: (1000 / .frontend_rps),
		prefill: (900 / .prefill_rps), transfer: (1000 / .transfer_rps),
		decode: .tpot_ms}' >stages.json
	predict "${options[@]}"
	results '{frontend: .tokenized_ms, prefill: (.source_held_ms - .prefill_admit_ms),
		transfer: (.destination_activated_ms - .source_held_ms),
		decode: ((.last_token_ms - .first_token_ms) / 8)}' | jq -c '.[]' >>stages.json
}

stages_agree() {
	for stage in frontend prefill transfer decode; do
		holds stages.json "map(.$stage) | .[1] > 0 and (.[0] / .[1] | near(1; 1e-4))"
	done
}

@test "each stage of a lone request takes what replay does, for a model with window layers" {
	lone_request google/gemma-3-27b-it
	stages_agree

	# A layer has 2 x 16 heads x 128 x 2 bytes = 8,192 bytes for each token. 10 layers send all
	# 2,048 tokens and 52 send their window of 1,024, which makes 603,979,776 bytes.
	holds stages.json 'all(.transfer | near(120.796; 1e-5))'
	# The tokenizer takes 3 ms, and 2 us for each token.
	holds stages.json 'all(.frontend | near(7.096; 1e-5))'
}

@test "each stage of a lone request takes what replay does, for a model with recurrent state" {
	lone_request Qwen/Qwen3.5-27B
	stages_agree
}

@test "an embedding is sent once for each GPU of the worker that takes it" {
	# 4 embeddings of 32,768 bytes take 4 ms for each copy.
	for gpus in 1 2; do
		estimate 3 --set 'traffic.source.images={width: 64, height: 64, min_pixels: 4096}' \
			--set 'engine.workers.encoder={mode: native,
			timing: {type: fixed, vision_ms: 5},
				transfer: {bandwidth_gb_per_second: 0.032768}}' \
			--set engine.workers.prefill.parallelism.tensor=$gpus
		holds estimate.json ".[0].ttft_ms == 5 + 4 * $gpus + 1.8 * 200"
	done
}

@test "two prefill workers are held to the TTFT bound, and three are not" {
	estimate 2
	holds estimate.json '.[0] | .prefill_rps == 9 and .decode_rps == 7.36
		and .bottleneck == "ttft_bound" and .ttft_ms == 360
		and (.request_throughput_rps | near(5.556; 1e-4))
		and (.output_throughput_tok_s_per_gpu | near(556.94; 1e-5))'
	estimate 3
	holds estimate.json '.[0] | .prefill_rps == 13.5 and (.ttft_bound_rps | near(8.333; 1e-4))
		and .bottleneck == "decode"
		and .request_throughput_rps == 7.36 and .e2e_latency_ms == 8360
		and (.output_throughput_tok_s_per_gpu | near(590.27; 1e-5))'
}

@test "the bound moves a search's choice from two prefill workers to three" {
	best() {
		estimate '{choices: [1, 2, 3, 4]}' --set optimization.target=throughput_per_gpu \
			--set optimizer.ttft_bound="$1"
		jq -cs 'max_by(.output_throughput_tok_s_per_gpu) |
			[.config.engine.workers.prefill.parallelism.replicas,
			.output_throughput_tok_s_per_gpu]' estimate.json
	}

	same "$(best false)" '[2,737.84]'
	same "$(best true)" '[3,590.272]'
}

@test "an encoder pool's rate is matched too" {
	# Nine tenths of 2 servers, each with 4 requests in 2 s.
	estimate 3 --set 'traffic.source.images={width: 64, height: 64}' \
		--set 'engine.workers.encoder={mode: native, replicas: 2,
		batch_size: 4, transfer: {bandwidth_gb_per_second: 100},
		timing: {type: fixed, vision_ms: 500}}'

	holds estimate.json '.[0] | .bottleneck == "encoder" and .request_throughput_rps == 3.6
		and .total_gpus == 7'
}

@test "a reply of one token puts no limit on decoding, and a light load is its own limit" {
	estimate 3 --set traffic.source.output_tokens=1
	holds estimate.json '.[0] | .bottleneck == "ttft_bound" and .decode_rps == null'
	estimate 3 --set 'traffic.load={type: poisson, requests_per_second: 2}'
	holds estimate.json \
		'.[0] | .bottleneck == "load" and .request_throughput_rps == 2 and .max_rps == 7.36'
}

@test "an aggregated estimate is near the replay" {
	for backend in sglang vllm trtllm; do
		options=(--backend "$backend" --set 'traffic={source: {}, load: {concurrency: 32},
			stop: {requests: 640}}')
		predict "${options[@]}"
		compile "${options[@]}" --emit estimate >estimate.json
		replayed=$(metrics .output_throughput_tok_s)
		holds estimate.json ".[0].output_throughput_tok_s | near($replayed; 0.1)"
	done
}

@test "a client's max_concurrency caps an open load, and its own queue is no wait" {
	# 10 requests at a time, for 8.36 s each.
	estimate 3 \
		--set 'traffic.load={type: poisson, requests_per_second: 1000, max_concurrency: 10}'

	holds estimate.json '.[0] | .bottleneck == "load"
		and (.request_throughput_rps | near(10 / 8.36; 1e-3)) and .wait_ms < 1e-6'
}

@test "the estimate is held to the state pool, and reuses only what has a checkpoint" {
	local options=(--model Qwen/Qwen3.5-27B --set 'traffic={load: {concurrency: 128},
		source: {input_tokens: 1024, cached_prefix_tokens: 500, output_tokens: 256},
		stop: {requests: 1280}}')

	# SGLang runs a third of the clients, and vLLM's blocks are longer than the prefix.
	for backend in sglang vllm; do
		predict "${options[@]}" --backend $backend
		compile "${options[@]}" --backend $backend --emit estimate >estimate.json
		replayed=$(metrics .output_throughput_tok_s)
		holds estimate.json ".[0].output_throughput_tok_s | near($replayed; 0.1)"
	done
}
