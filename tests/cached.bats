#!/usr/bin/env bats
# A request's cached_tokens: a hit on any worker, in memory of its own.

load helpers

BACKENDS=(sglang vllm trtllm)

# logged INPUT OUTPUT ARRIVAL_MS CACHED [MEMBERS]
logged() {
	request "$1" "$2" "$3" "\"cached_tokens\":$4${5:+,$5}"
}

@test "cached tokens count in whole blocks, leave a token to compute, and yield to hash ids" {
	{
		logged 20 2 0 10
		logged 20 2 100 20
		logged 21 2 200 999
		logged 20 2 300 16 '"hash_ids":[1],"block_size":8'
		logged 20 2 400 16 '"hash_ids":[1],"block_size":8'
	} >requests.jsonl
	for backend in "${BACKENDS[@]}"; do
		on "$backend"
		serve
		same "$(results .reused_input_tokens)" '[8,16,20,0,8]'
		same "$(totals '.. | .prefill_tokens? // empty')" $((12 + 4 + 1 + 20 + 12))
		on "$backend" kv_cache.prefix_caching=false
		serve
		same "$(results .reused_input_tokens)" '[0,0,0,0,0]'
	done
}

@test "cached tokens save passes, and take memory that nobody shares" {
	{
		logged 64 2 0 56
		logged 64 2 0 56
	} >requests.jsonl
	for backend in "${BACKENDS[@]}"; do
		# The 8 new tokens of both fit one pass of 16.
		on "$backend" scheduler.max_batched_tokens=16
		serve
		same "$(results .first_token_ms)" '[10,10]'
		# 100 tokens hold one prompt, so the second waits for the first's 10 + 2 ms.
		on "$backend" scheduler.max_batched_tokens=16 kv_cache.capacity.blocks=25
		serve
		same "$(results .first_token_ms)" '[10,22]'
	done
}

@test "a preempted request finds its cached tokens again" {
	{
		logged 40 40 0 32
		logged 40 40 0 32
	} >requests.jsonl
	on vllm kv_cache.capacity.blocks=22
	serve
	# The first grows to 20 of the blocks, which evicts nearly all of the second's.
	same "$(results '[.admission_history[]?.reused_input_tokens]' | jq -c '.[1]')" '[32,32]'
}

@test "a prefill worker skips cached tokens, and every replica has them" {
	for at in 0 100 200; do logged 16 2 $at 8; done >requests.jsonl
	deploy_split prefill.parallelism.replicas=3
	serve
	same "$(results .reused_input_tokens)" '[8,8,8]'
	same "$(totals '.. | .prefill_tokens? // empty')" 24
}

@test "a recurrent model resumes only at a checkpoint" {
	logged 100 2 0 90 >requests.jsonl
	on vllm
	edit_spec '.kv += {state_tokens: 8, checkpoints: "boundaries", checkpoint_tokens: 32}'
	serve
	same "$(results .reused_input_tokens)" '[64]'
}

@test "the estimate and the statistics count cached tokens" {
	local traffic='traffic={source: {type: trace, paths: [log.jsonl]}, load: {concurrency: 1}}'

	for at in 0 1000; do logged 4000 2 $at 3000; done >log.jsonl
	aisim-trace --import log.jsonl --stats >stats.json
	holds stats.json '.[0] | .cached_ratio == 0.75 and .ideal_reuse_ratio == 0.75'
	predict --set "$traffic"
	compile --set "$traffic" --emit estimate >estimate.json
	holds estimate.json ".[0].ttft_ms | near($(metrics .mean_ttft_ms); 0.05)"
}
