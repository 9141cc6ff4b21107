#!/usr/bin/env bats
# The engines' rules on cases small enough to work by hand. A pass with prompt work
# takes 10 ms, a decode 2, and each image encoded adds 5.

load helpers

@test "case 1: ghost rows are priced, and keep their KV" {
	{ request 4 1 && request 4 3; } >requests.jsonl

	deploy host_loop=true
	serve
	same "$(tokens)" '[[10],[10,12,14]]'
	same "$(totals '[.counters.decode_passes, .counters.decode_rows,
		.clock_ms, .kv_cached_tokens]')" '[3,4,16,12]'

	for setting in host_loop=false scheduler.skip_finishing_rows=true; do
		deploy host_loop=true $setting
		serve
		same "$(tokens)" '[[10],[10,12,14]]'
		same "$(totals '[.counters.decode_passes, .counters.decode_rows,
			.clock_ms, .kv_cached_tokens]')" '[2,2,14,10]'
	done
}

@test "case 2: a request that arrives during a pass misses the next one" {
	{ request 4 3 && request 4 1; } >requests.jsonl

	deploy 'frontend={stages: [{service_ms: 3}]}'
	serve
	same "$(tokens)" '[[13,15,27],[25]]'
	same "$(results '[.frontend_ready_ms, .scheduler_received_ms,
		.selected_ms, .prefill_complete_ms]')" \
		'[[3,3,3,13],[6,13,13,25]]'

	deploy 'frontend={stages: [{service_ms: 3}]}' host_loop=false
	serve
	same "$(tokens)" '[[13,25,27],[23]]'
}

@test "case 3: a prompt is cached only when its pass is observed" {
	for _ in 1 2 3; do request 8 1 0 '"hash_ids":[1]'; done >requests.jsonl

	deploy host_loop=true kv_cache.block_size=4 scheduler.max_batched_tokens=8
	serve
	same "$(results '[.reused_input_tokens, .first_token_ms]')" '[[0,10],[0,20],[4,30]]'

	deploy kv_cache.block_size=4 scheduler.max_batched_tokens=8
	serve
	same "$(results '[.reused_input_tokens, .first_token_ms]')" '[[0,10],[4,20],[4,20]]'

	deploy engine.backend=vllm kv_cache.block_size=4 scheduler.max_batched_tokens=16
	serve
	same "$(results '[.reused_input_tokens, .first_token_ms]')" '[[0,10],[4,10],[4,10]]'
}

@test "case 4: chunks stall decoding, unless they are mixed" {
	{ request 2 3 && request 14 1; } >requests.jsonl

	deploy host_loop=true scheduler.max_batched_tokens=8
	serve
	same "$(tokens)" '[[10,22,24],[20]]'
	same "$(results .reused_input_tokens)" '[0,0]'

	deploy host_loop=true scheduler.max_batched_tokens=8 scheduler.mixed_chunk=true
	serve
	same "$(tokens)" '[[10,20,30],[30]]'
	same "$(results .reused_input_tokens)" '[0,0]'

	deploy host_loop=true scheduler.max_batched_tokens=8 kv_cache.block_size=4
	serve
	same "$(tokens)" '[[10,32,34],[30]]'
	same "$(results .reused_input_tokens)" '[0,0]'
}

@test "case 5: no output, and a cancellation with passes in flight" {
	{ request 4 0 && request 4 5 0 '"cancel_ms":11'; } >requests.jsonl

	deploy host_loop=true
	serve
	same "$(tokens)" '[[],[10]]'
	same "$(results '[.terminal_status, .terminal_time_ms, .output_length]')" \
		'[["completed",10,0],["canceled",11,1]]'
	same "$(totals '[.counters.decode_passes, .counters.decode_rows, .busy_ms]')" '[2,3,14]'
}

@test "case 6: the new-token ratio, the latch and a retraction" {
	{ request 2 30 && request 3 30; } >requests.jsonl

	deploy engine.backend_version=0.5.19 \
		host_loop=true kv_cache.capacity.blocks=58
	serve
	same "$(tokens)" '[[10,22,78],[20,22,96]]'
	same "$(results '[.first_admission_reused_input_tokens, .reused_input_tokens,
		.readmission_count]')" '[[0,0,null],[0,3,1]]'
	same "$(results '.admission_history // empty | .[] |
		[.admission_ordinal, .at_ms, .reused_input_tokens, .is_readmission]')" \
		'[[0,0,0,false],[1,80,3,true]]'
	# 2 + 3 at first, then 26 again; the stall runs from 70 to 90.
	same "$(totals '[.counters.prefill_tokens, .counters.preemptions, .token_gaps.max_ms]')" \
		'[31,1,20]'
}

@test "case 7: eviction takes whole leaves, oldest first" {
	local at=0

	for id in 1 2 1 3 1 2; do
		request 8 1 $at "\"hash_ids\":[$id]"
		at=$((at + 20))
	done >requests.jsonl

	deploy kv_cache.capacity.blocks=20
	serve
	same "$(results .reused_input_tokens)" '[0,0,7,0,7,0]'
	same "$(totals .counters.evicted_tokens)" 16
}

@test "case 8: images are encoded by chunk, through the embedding cache" {
	local x='{"id":1,"tokens":6}' y='{"id":2,"tokens":6}'

	{
		request 4 1 0 "\"images\":[$x,$y]"
		request 2 1 100 "\"images\":[$y]"
		request 2 1 200 "\"images\":[$x]"
	} >requests.jsonl

	deploy host_loop=true scheduler.max_batched_tokens=8
	edit_spec '.vision.cache_bytes = 6 * .vision.bytes_per_output'
	serve
	same "$(results '[.first_token_ms, .reused_input_tokens]')" '[[30,0],[110,0],[210,6]]'

	edit_spec '.vision.cache_bytes -= 1'
	serve
	same "$(results .first_token_ms)" '[35,115,210]'
}

@test "case 9: pools queue their jobs, and reprice only what is left" {
	local shared='frontend={stages: [{workers: 2, service_ms: 10,
		concurrency_scale: [1, 1.5]}]}'

	{ request 4 1 0 && request 4 1 5 && request 4 1 30; } >requests.jsonl
	deploy 'frontend={stages: [{service_ms: 10}]}' timing.prefill_ms=1000
	serve
	same "$(results .frontend_ready_ms)" '[10,20,40]'

	{ request 4 1 0 && request 4 1 4; } >requests.jsonl
	deploy "$shared"
	serve
	same "$(results .frontend_ready_ms)" '[13,17]'

	request 4 1 5 >>requests.jsonl
	serve
	same "$(results .frontend_ready_ms)" '[13,19,25]'

	{ request 4 1 0 && request 4 1 4 '"cancel_ms":7'; } >requests.jsonl
	serve
	same "$(results '[.frontend_ready_ms, .terminal_status]')" \
		'[[11,"completed"],[null,"canceled"]]'
}

@test "case 10: stages of no length pass simultaneous requests together" {
	{ request 4 1 && request 4 1; } >requests.jsonl

	deploy 'frontend={stages: [{service_ms: 0}, {service_ms: 0}]}'
	serve
	same "$(results '[.frontend_ready_ms, .first_token_ms]')" '[[0,10],[0,10]]'
	same "$(totals .counters.prefill_passes)" 1

	deploy_split 'prefill.frontend={stages: [{service_ms: 0}, {service_ms: 0}]}'
	serve
	same "$(results '[.frontend_ready_ms, .source_held_ms]')" '[[0,10],[0,10]]'
}

@test "case 11: a prefill rank hands each prompt on, and decodes nothing" {
	{ request 8 3 && request 8 3; } >requests.jsonl

	for loop in true false; do
		deploy_split prefill.scheduler.max_batched_tokens=8 prefill.host_loop=$loop
		serve
		same "$(results '[.source_held_ms, .destination_activated_ms]')" '[[10,13],[20,23]]'
		same "$(tokens)" '[[15,17,19],[25,27,29]]'
		same "$(totals '[.prefill.busy_ms, .busy_ms]')" '[20,12]'
		same "$(metrics .mean_handoff_to_first_token_ms)" 5
	done
}

@test "case 12: encoder servers split a request's images, and batch what waits" {
	{
		request 1 1 0 "$(images 1:1 2:1 3:1)"
		for id in 4 5 6; do request 1 1 0 "$(images $id:1)"; done
	} >requests.jsonl

	# An embedding of one token is 32,768 bytes.
	deploy 'encoder={mode: native, replicas: 2, batch_size: 2,
		timing: {type: fixed, forward_ms: 10}, frontend: {stages: [{service_ms: 1}]},
		transfer: {bandwidth_gb_per_second: 0.016384}}'
	serve
	same "$(results .encoder_ready_ms)" '[17,14,15,25]'
	same "$(totals .encoder.busy_ms)" 36
}

@test "case 13: vLLM spends one budget on decodes and chunks" {
	{ request 4 3 && request 10 2 && request 1 1 5; } >requests.jsonl

	on vllm scheduler.max_batched_tokens=8
	serve
	same "$(tokens)" '[[10,20,22],[20,22],[20]]'

	on vllm scheduler.max_batched_tokens=8 scheduler.async_scheduling=true
	serve
	same "$(tokens)" '[[10,20,30],[20,30],[30]]'
}

@test "case 14: a full cache preempts, pauses or holds back" {
	{ request 7 4 && request 7 4; } >requests.jsonl

	on vllm kv_cache.capacity.blocks=5
	serve
	same "$(tokens)" '[[10,12,16],[10,12,28]]'
	same "$(results '.admission_history // [] | map([.at_ms, .reused_input_tokens])')" \
		'[[],[[0,0],[16,4]]]'
	same "$(totals .counters.prefill_tokens)" 19

	on trtllm kv_cache.capacity.blocks=4 scheduler.policy=MAX_UTILIZATION
	serve
	same "$(tokens)" '[[10,12,16],[10,12,28]]'

	on trtllm kv_cache.capacity.blocks=4
	serve
	same "$(tokens)" '[[10,12,16],[26,28,32]]'
}

@test "case 15: vLLM's encoder budget cuts a chunk at an image" {
	request 2 1 0 "$(images 1:6 2:6)" >requests.jsonl

	# The largest image that these bounds allow has 8 tokens.
	on vllm scheduler.max_batched_tokens=8 \
		'traffic={source: {images: {width: 64, height: 64,
			min_pixels: 1024, max_pixels: 8192}}, load: {}, stop: {requests: 1}}'
	serve
	same "$(tokens)" '[[30]]'
	same "$(totals '.counters | [.prefill_passes, .images_encoded, .embedding_hits]')" '[2,2,0]'
}

@test "case 16: ranks step together" {
	{ request 4 3 && request 4 1 5; } >requests.jsonl

	for backend in sglang vllm trtllm; do
		on $backend parallelism.attention_data=2
		serve
		same "$(tokens)" '[[10,20,22],[20]]'
	done
}

@test "case 16: the KV router weighs blocks to prefill against blocks in use" {
	{
		request 40 100 0 '"block_size":4,"hash_ids":[1,2,3]'
		request 20 100 20
		request 16 1 50 '"block_size":4,"hash_ids":[1,2,3,4]'
	} >requests.jsonl

	on vllm parallelism.replicas=2 router.policy=kv_router
	serve
	same "$(results .decode_worker_idx)" '[0,1,1]'

	on vllm parallelism.replicas=2 'router={policy: kv_router, prefill_load_scale: 2}'
	serve
	same "$(results '[.decode_worker_idx, .decode_route_overlap_tokens]')" \
		'[[0,0],[1,0],[0,12]]'
}

@test "case 16: the cache-aware router follows the prefix until loads are 65 apart" {
	{
		for _ in {1..5}; do request 16 1 0 '"hash_ids":[1]'; done
		for _ in {1..5}; do request 16 1; done
		for _ in {1..66}; do request 16 1 0 '"hash_ids":[1]'; done
	} >requests.jsonl

	deploy parallelism.replicas=2 router.policy=cache_aware
	serve
	same "$(results .decode_worker_idx | jq -c 'indices(1)')" '[5,6,7,8,9,75]'
}
