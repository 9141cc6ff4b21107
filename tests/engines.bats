#!/usr/bin/env bats
# vLLM, TensorRT-LLM, intervals and pipeline stages, on cases worked by hand. A pass
# with prompt work takes 10 ms, a decode 2, and each image encoded adds 5.
# shellcheck disable=SC2154 # bats sets stderr

load helpers

@test "vLLM is the default backend, and stops at the model's own context" {
	{ request 40960 1 && request 40959 9; } >requests.jsonl

	aisim-compile --model Qwen/Qwen3-8B --hardware h200_sxm -o spec.json
	serve
	same "$(results '[.reason, .output_length]')" \
		'[["prompt_exceeds_context_length",0],[null,1]]'
}

@test "vLLM: an arrival at the very end of a step misses the batch chosen then" {
	on vllm scheduler.async_scheduling=true

	{ request 4 5 && request 4 1 9.9; } >requests.jsonl
	serve
	same "$(results .first_token_ms)" '[10,22]'

	{ request 4 5 && request 4 1 10; } >requests.jsonl
	serve
	same "$(results .first_token_ms)" '[10,24]'
}

@test "vLLM: a preempted request keeps its token in flight, and there are no ghosts" {
	{ request 7 4 && request 7 4; } >requests.jsonl

	on vllm scheduler.async_scheduling=true kv_cache.capacity.blocks=5
	serve
	same "$(tokens)" '[[10,12,16],[10,12,28]]'
	same "$(totals '.counters | [.preemptions, .decode_rows]')" '[1,5]'
}

@test "vLLM: a prompt waits until all of it fits, not just a chunk" {
	{ request 4 9 && request 13 1 5; } >requests.jsonl

	on vllm kv_cache.capacity.blocks=5 scheduler.max_batched_tokens=8
	serve
	same "$(results '[.selected_ms, .last_token_ms]')" '[[0,26],[26,46]]'
}

@test "vLLM: a request's own copy of a cached block takes memory" {
	for _ in 1 2 3; do request 8 1 0 '"hash_ids":[1]'; done >requests.jsonl

	on vllm kv_cache.capacity.blocks=4
	serve
	same "$(results .first_token_ms)" '[10,10,20]'
}

@test "a block pool evicts the last block of a prompt first, where SGLang takes it whole" {
	{
		request 13 1 0 '"hash_ids":[1]'
		request 17 1 20
		request 13 1 40 '"hash_ids":[1]'
	} >requests.jsonl

	# Seven blocks: the first prompt caches three, and the second needs five.
	for engine in vllm:8:8 trtllm:7:8 sglang:7:0; do
		IFS=: read -r backend blocks reused <<<"$engine"
		on "$backend" "kv_cache.capacity.blocks=$blocks"
		serve
		same "$(results .reused_input_tokens)" "[0,0,$reused]"
	done
}

@test "without chunking, prompts run whole and in order, and one above the budget is rejected" {
	{ request 6 1 && request 6 1 && request 1 1 && request 9 1; } >requests.jsonl

	for backend in vllm trtllm; do
		on $backend engine.enable_chunked_prefill=false scheduler.max_batched_tokens=8
		edit_spec '.context_length = 100'
		serve
		same "$(results '.first_token_ms // .reason')" \
			'[10,20,20,"prompt_exceeds_token_budget"]'
	done
}

@test "vLLM: an embedding is cached across requests, and one above the cache is rejected" {
	{
		request 1 1 0 "$(images 1:6)"
		request 1 1 100 "$(images 2:6 1:6)"
		request 1 1 200 "$(images 3:16385)"
	} >requests.jsonl

	on vllm
	serve
	same "$(results '.first_token_ms // .reason')" '[15,115,"image_exceeds_encoder_cache"]'
	same "$(totals '.counters | [.images_encoded, .embedding_hits]')" '[2,1]'
}

@test "vLLM: under the prefill interval, a prompt waits for every fourth pass" {
	{ request 4 9 && request 4 1 && request 4 1 11; } >requests.jsonl

	on vllm parallelism.attention_data=2
	serve
	same "$(results .first_token_ms)" '[10,10,22]'

	on vllm parallelism.attention_data=2 scheduler.prefill_schedule_interval=4
	serve
	same "$(results .first_token_ms)" '[10,10,26]'
}

@test "TensorRT-LLM: a partial chunk is whole blocks, and a short prompt takes what is left" {
	{ request 2 1 && request 14 1 && request 1 1; } >requests.jsonl

	on trtllm scheduler.max_batched_tokens=8
	serve
	same "$(results .first_token_ms)" '[10,30,10]'

	# So does a long one, of which one token is not cached.
	local named='"hash_ids":[1],"block_size":8'

	{
		request 8 1 0 "$named"
		request 2 1 100
		request 14 1 100
		request 9 1 100 "$named"
	} >requests.jsonl
	serve
	same "$(results .first_token_ms)" '[10,110,130,110]'
}

@test "TensorRT-LLM: a prompt is passed over while its twin is about to fill the cache" {
	{
		request 8 1 0 '"hash_ids":[1]'
		request 8 1 0 '"hash_ids":[1]'
		request 8 1
	} >requests.jsonl

	on trtllm
	serve
	same "$(results '[.reused_input_tokens, .first_token_ms]')" '[[0,10],[4,20],[0,10]]'

	on trtllm kv_cache.prefix_caching=false
	serve
	same "$(results .first_token_ms)" '[10,10,10]'
}

@test "TensorRT-LLM: the first chunk encodes a prompt's images, and none is cached" {
	{ request 4 1 0 "$(images 1:6 2:6)" && request 2 1 100 "$(images 2:6)"; } >requests.jsonl

	on trtllm scheduler.max_batched_tokens=8
	serve
	same "$(tokens)" '[[30],[115]]'
}

@test "TensorRT-LLM: the host loop is one pass ahead, and has no ghosts" {
	{ request 4 3 && request 4 1 5; } >requests.jsonl

	on trtllm host_loop=true
	serve
	same "$(tokens)" '[[10,12,22],[22]]'
	same "$(totals .counters.decode_rows)" 2
}

@test "TensorRT-LLM: beside decodes, prompts wait for a number of passes or of tokens" {
	local wait=(scheduler.max_batched_tokens=16 scheduler.batch_wait_passes=3
		scheduler.batch_wait_ratio=0.5)

	{ request 4 30 && request 4 1 11 && request 4 1 29 && request 3 1 31; } >requests.jsonl

	# The passes at 12, 14 and 16 leave the second out.
	# At 32, a decode and two prompts make 8 tokens.
	on trtllm "${wait[@]}"
	serve
	same "$(results .first_token_ms)" '[10,28,42,42]'

	{ request 8 30 0 '"hash_ids":[1]' && request 10 1 11 '"hash_ids":[1]'; } >requests.jsonl
	serve
	same "$(results '[.reused_input_tokens, .first_token_ms]')" '[[0,10],[8,28]]'

	on trtllm "${wait[@]}" kv_cache.prefix_caching=false
	serve
	same "$(results .first_token_ms)" '[10,22]'
}

@test "TensorRT-LLM: a wait that the last decode cuts short counts towards the next" {
	local wait=(scheduler.batch_wait_passes=3 scheduler.batch_wait_ratio=1)

	{ request 4 4 && request 4 30 11 && request 4 1 27; } >requests.jsonl

	# The second waits at 12 and 14, and the third only at 28.
	on trtllm "${wait[@]}"
	serve
	same "$(results .first_token_ms)" '[10,26,40]'

	{ request 4 30 && request 4 30 && request 4 1 11; } >requests.jsonl
	on trtllm "${wait[@]}" parallelism.attention_data=2
	serve
	same "$(results .first_token_ms)" '[10,10,22]'
}

@test "SGLang: requests are received after a prefill, after every fourth decode, and when idle" {
	{
		request 4 20
		request 4 1 11
		request 4 1 25
		request 4 1 39
		request 4 1 1000
	} >requests.jsonl

	deploy scheduler.receive_interval=4
	serve
	same "$(results .first_token_ms)" '[10,28,38,56,1010]'

	# The host loop is a pass ahead: it polls at 16 and 24, and not at 18.
	{ request 4 20 && request 4 1 17; } >requests.jsonl
	deploy scheduler.receive_interval=4 host_loop=true
	serve
	same "$(results .first_token_ms)" '[10,36]'
}

@test "SGLang: after a prefill on any rank, the interval leaves room to decode" {
	{ request 4 5 && request 4 1 5; } >requests.jsonl

	deploy scheduler.prefill_decode_interval=2
	serve
	same "$(tokens)" '[[10,12,28],[24]]'

	deploy scheduler.prefill_decode_interval=2 parallelism.attention_data=2
	serve
	same "$(tokens)" '[[10,12,26],[24]]'

	# With nothing to decode, the iterations take no time.
	{ request 4 1 && request 4 1 5; } >requests.jsonl
	deploy scheduler.prefill_decode_interval=1000
	serve
	same "$(tokens)" '[[10],[20]]'
}

@test "pipeline stages keep passes in flight, half a pass apart and in order" {
	for backend in sglang vllm trtllm; do
		{ request 4 3 && request 4 3 1; } >requests.jsonl
		on $backend parallelism.pipeline=2 scheduler.max_batched_tokens=8 2>/dev/null
		serve
		same "$(tokens)" '[[10,16,18],[15,17,19]]'
		same "$(metrics .total_gpus)" 2

		# Chunks follow one another through the stages; a lone decode gains nothing.
		request 32 3 >requests.jsonl
		serve
		same "$(tokens)" '[[25,27,29]]'
	done
}

@test "a stage holds its own layers, and each hop costs its latency and its bytes" {
	local big=(--model meta-llama/Llama-3.1-70B --hardware h100_sxm --emit memory)

	# 80 layers of 4,096 bytes a token; the fullest of three stages has 27, of 855.6M weights
	# each, and one of the two tables of 128,256 x 8,192.
	compile "${big[@]}" --set "$WORKER.parallelism.pipeline=3" >memory.json
	holds memory.json '.[0] | .fits and .kv_bytes_per_token == 27 * 4096 and
		(.weights_bytes | near(2 * (27 * 855.6e6 + 128256 * 8192); 0.002))'
	run -1 compile "${big[@]}" --set "$WORKER.parallelism.pipeline=81"
	[[ $output == *"at most the model's 80 layers"* ]]

	# Seven hops of 10 us, and of 1,000 x 4,096 values of 2 bytes at 450 GB/s.
	request 1000 1 >requests.jsonl
	for stages in 1 8; do
		compile --set engine.database_mode=SOL \
			--set "$WORKER.parallelism.pipeline=$stages" -o spec.json
		serve
		results .ttft_ms
	done >times.json
	holds times.json '.[1][0] - .[0][0] | near(0.1974; 0.05)'
}

@test "tokenizers serve in order, at a cost that follows the prompt, on any backend" {
	{ request 4 1 && request 2 1; } >requests.jsonl

	for backend in sglang vllm trtllm; do
		on $backend 'engine.tokenization={base_ms: 1, per_input_token_us: 1000}'
		serve
		same "$(results '[.tokenized_ms, .first_token_ms]')" '[[5,15],[8,25]]'

		on $backend 'engine.tokenization={workers: 2, base_ms: 1, per_input_token_us: 1000}'
		serve
		same "$(results .tokenized_ms)" '[5,3]'

		on $backend 'frontend={stages: [{service_ms: 3}]}'
		serve
		same "$(results .frontend_ready_ms)" '[3,6]'
	done
	refuses 2 "price that twice" \
		deploy engine.tokenization.base_ms=1 'frontend={stages: [{service_ms: 3}]}'
}

@test "one backend's setting is refused on another, and an idle one is noted" {
	refuses 2 "mixed_chunk: this value is for sglang, and engine.backend is vllm" \
		on vllm scheduler.mixed_chunk=true
	refuses 2 "policy: this value is for trtllm" on sglang scheduler.policy=max_utilization
	refuses 2 "policy: this value is for sglang" on trtllm scheduler.policy=lpm
	refuses 2 "async_scheduling: this value is for vllm" \
		on trtllm scheduler.async_scheduling=false
	refuses 2 "scheduler.receive_interval: this value is for sglang" \
		on vllm scheduler.receive_interval=2
	refuses 2 "scheduler.batch_wait_passes: this value is for trtllm" \
		on sglang scheduler.batch_wait_passes=2
	refuses 2 "scheduler.batch_wait_ratio: this value is for trtllm" \
		on vllm scheduler.batch_wait_ratio=0.5
	refuses 2 "vision.cuda_ipc: this value is for sglang" on trtllm vision.cuda_ipc=true
	refuses 2 "host_loop: is vLLM's async scheduling" on vllm host_loop=true
	refuses 2 "null block" on vllm kv_cache.capacity.blocks=1

	run -0 --separate-stderr on vllm scheduler.prefill_schedule_interval=2 vision.cache_mib=1 \
		engine.backend_version=0.30.0
	said "prefill_schedule_interval has no effect"
	said "vision.cache_mib has no effect"
	deploy host_loop=true parallelism.pipeline=2
	holds spec.json '.[0].engine.aggregated.host_loop == false'
	run -0 --separate-stderr deploy engine.backend=vllm host_loop=false
	said "async_scheduling decides"
	run -0 --separate-stderr on trtllm scheduler.batch_wait_passes=2
	said "batch_wait_passes has no effect"
}

@test "calibrated settings are noted where nothing is calibrated" {
	local ipc=(--set "$WORKER.vision.cuda_ipc=true" --set engine.backend_version=0.5.19)
	local own=(--set engine.calibration.alone=true)

	run -0 --separate-stderr compile "${ipc[@]}" "${own[@]}"
	[[ $stderr != *"no effect"* ]]
	run -0 --separate-stderr compile "${ipc[@]}" "${own[@]}" \
		--set "$WORKER.timing.type=polynomial"
	said "vision.cuda_ipc has no effect on the aggregated workers: the times are given"
	said "engine.calibration has no effect on the aggregated workers: the times are given"
	run -0 --separate-stderr compile "${own[@]}" --set engine.database_mode=SOL
	said "the roofline is not calibrated"
	run -0 --separate-stderr compile "${ipc[@]}" \
		--set "$WORKER.frontend.stages=[{service_ms: 1}]"
	said "vision.cuda_ipc has no effect"
	run -0 --separate-stderr compile "${ipc[@]}" --model Qwen/Qwen3-8B
	said "the model has no vision tower"
}

@test "vLLM: the second copy of a block is free once either request has gone" {
	{
		request 4 1 0 '"hash_ids":[1]'
		request 4 4 0 '"hash_ids":[1]'
		request 8 1 1
	} >requests.jsonl

	on vllm kv_cache.capacity.blocks=5
	serve
	same "$(results .first_token_ms)" '[10,10,20]'
}

@test "vLLM: a victim's block that ends in a token in flight is not cached" {
	{ request 5 5 && request 1 5; } >requests.jsonl

	on vllm scheduler.async_scheduling=true kv_cache.capacity.blocks=5
	serve
	same "$(results .reused_input_tokens)" '[0,0]'
	same "$(totals .counters.prefill_tokens)" 11
}

@test "vLLM: an image is held until a pass of its own request is observed" {
	{ request 9 2 && request 1 1 0 "$(images 4:7 5:2)"; } >requests.jsonl

	on vllm scheduler.async_scheduling=true scheduler.max_batched_tokens=8
	edit_spec '.vision.budget_outputs = 8'
	serve
	same "$(results .last_token_ms)" '[27,42]'
}

@test "TensorRT-LLM: a prompt that gets no tokens still holds its twin back" {
	{
		request 1 1
		request 4 1 0 '"hash_ids":[1]'
		request 5 1 0 '"hash_ids":[1]'
		request 1 1
		request 1 1
	} >requests.jsonl

	on trtllm scheduler.max_batched_tokens=4 scheduler.max_sequences=4
	serve
	same "$(results .first_token_ms)" '[10,20,30,10,10]'
}

@test "SGLang: a request that is mid-prompt counts twice only before 1.0" {
	{ request 4 20 && request 8 20 && request 4 1; } >requests.jsonl

	# The second pass ends the second prompt, and has room for the third.
	on sglang scheduler.max_batched_tokens=8 scheduler.max_sequences=3
	edit_spec '.scheduler.recounts_rows = true'
	serve
	same "$(results .first_token_ms)" '[10,20,20]'

	edit_spec '.scheduler.recounts_rows = false'
	serve
	same "$(results .first_token_ms)" '[10,20,68]'
}

@test "SGLang: with as many rows as clients, nobody waits for a whole reply" {
	aisim-compile --model Qwen/Qwen3-8B --hardware h100_sxm --set engine.backend=sglang \
		--set "$WORKER.scheduler.max_sequences=8" \
		--set 'traffic={source: {type: synthetic, input_tokens: 8000, output_tokens: 2000},
			load: {type: concurrency, concurrency: 8}, stop: {requests: 40}}' |
		aisim-trace | aisim-replay | aisim-score >report.json
	# Eight prompts take about 2 s, and a reply about 20.
	holds report.json '.[0].metrics.p99_ttft_ms | . > 1000 and . < 3000'
}

@test "vLLM: text passes a prompt that is stalled at an image" {
	{ request 1 1 0 "$(images 1:6)" && request 1 1 0 "$(images 2:6)" && request 4 1; } \
		>requests.jsonl

	on vllm scheduler.max_batched_tokens=16
	edit_spec '.vision.budget_outputs = 8 | .scheduler.passes_stalled_images = true'
	serve
	same "$(results .first_token_ms)" '[15,30,15]'

	edit_spec '.scheduler.passes_stalled_images = false'
	serve
	same "$(results .first_token_ms)" '[15,30,30]'
}

@test "vLLM: a lone prompt is shared among the stages of a pipeline" {
	request 16 1 >requests.jsonl

	# Half of what is left, but at least 4: chunks of 8, 4 and 4, which start 5 ms apart.
	on vllm scheduler.max_batched_tokens=16
	edit_spec '.pipeline = 2 | .scheduler.pipeline_min_tokens = 4'
	serve
	same "$(totals '[.counters.prefill_passes, .clock_ms]')" '[3,20]'

	edit_spec '.scheduler.pipeline_min_tokens = 0'
	serve
	same "$(totals '[.counters.prefill_passes, .clock_ms]')" '[1,10]'
}

@test "TensorRT-LLM: the V2 manager resumes a request without computing it again" {
	{ request 8 9 && request 8 9; } >requests.jsonl

	# The fifth decode does not fit, when the second request has 13 tokens.
	on trtllm scheduler.policy=max_utilization kv_cache.prefix_caching=false
	edit_spec '.kv.tokens = 24 | .scheduler.suspends = true'
	serve
	same "$(totals '[.counters.preemptions, .counters.prefill_tokens]')" '[1,17]'

	edit_spec '.scheduler.suspends = false'
	serve
	same "$(totals '[.counters.preemptions, .counters.prefill_tokens]')" '[1,29]'
}

@test "TensorRT-LLM: the V2 manager starts nobody in a cache that is over 95% full" {
	{ request 96 2 && request 4 1; } >requests.jsonl

	on trtllm scheduler.policy=max_utilization
	edit_spec '.kv.tokens = 100 | .scheduler.suspends = true'
	serve
	same "$(results .first_token_ms)" '[10,22]'

	edit_spec '.scheduler.suspends = false'
	serve
	same "$(results .first_token_ms)" '[10,10]'
}
