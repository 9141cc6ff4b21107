#!/usr/bin/env bats
# Models with sliding windows or recurrent state, on cases worked by hand. A pass with prompt
# work takes 10 ms and a decode 2. Blocks have 4 tokens.

load helpers

# hybrid BACKEND MEMBERS: deploys that backend, with these members in the spec's cache.
hybrid() {
	on "$1"
	edit_spec ".kv += {$2}"
}

# prompt ARRIVAL_MS IDS: 18 tokens in and one out. Each id names 8 tokens.
prompt() {
	request 18 1 "$1" "\"block_size\":8,\"hash_ids\":[$2]"
}

# A prompt and its twin, two that share their first 8 tokens, and a twin of the first of those.
branching_prompts() {
	{
		prompt 0 1,2,3 && prompt 100 1,2,3
		prompt 200 1,4,5 && prompt 300 1,6,7 && prompt 400 1,4,5
	} >requests.jsonl
}

# reuses TOKENS [TTFT_MS]: serves the requests, and compares these lists with their results.
reuses() {
	serve
	same "$(results .reused_input_tokens)" "$1"
	[ $# -eq 1 ] || same "$(results '.first_token_ms % 100')" "$2"
}

@test "vLLM resumes only from a saved state, and ends a chunk to save one" {
	branching_prompts

	# The third finds KV for 8 tokens but no state there, and leaves one for the fourth.
	hybrid vllm 'state_tokens: 4, checkpoints: "inside_pass"'
	reuses '[0,16,0,8,16]' '[10,10,20,10,10]'

	hybrid vllm 'state_tokens: 4, checkpoints: "boundaries"'
	reuses '[0,16,0,8,16]' '[20,10,30,20,10]'

	# A window needs no pass of its own.
	hybrid vllm 'window: 4, window_share: 1, checkpoints: "boundaries"'
	reuses '[0,16,0,8,16]' '[10,10,10,10,10]'
}

@test "vLLM: a state that a pass computes cannot be used in that pass" {
	{ prompt 0 1,2,3 && prompt 0 1,2,3 && request 4 1; } >requests.jsonl

	hybrid vllm 'state_tokens: 4, checkpoints: "inside_pass"'
	reuses '[0,16,0]' '[10,20,10]'
}

@test "SGLang keeps one state or window in each chunk" {
	branching_prompts

	# The third saves its junction in place of its end, unless its chunk stops there.
	hybrid sglang 'state_slots: 9, checkpoints: "each_chunk"'
	reuses '[0,16,0,8,8]' '[10,10,10,10,10]'

	hybrid sglang 'state_slots: 9, checkpoints: "cut_at_junction"'
	reuses '[0,16,0,8,16]' '[10,10,20,10,10]'

	hybrid sglang 'window: 4, window_pool_tokens: 100, checkpoints: "each_chunk"'
	reuses '[0,16,0,8,8]'

	hybrid sglang 'window: 4, window_pool_tokens: 100, checkpoints: "chunk_ends"'
	reuses '[0,16,0,0,16]'
}

@test "TensorRT-LLM keeps every window until its memory is needed" {
	branching_prompts

	hybrid trtllm 'window: 4, window_pool_tokens: 100, checkpoints: "everywhere"'
	reuses '[0,16,8,8,16]'

	# Beside a request's own window, one more fits: that at the end of the latest prompt.
	hybrid trtllm 'window: 4, window_pool_tokens: 8, checkpoints: "everywhere"'
	reuses '[0,16,0,0,0]'
}

@test "a checkpoint takes memory, and the oldest is evicted though its KV stays" {
	{ prompt 0 1,2,3 && prompt 100 4,5,6 && prompt 200 1,2,3; } >requests.jsonl

	hybrid sglang 'state_slots: 3, checkpoints: "each_chunk"'
	reuses '[0,0,16]'

	hybrid sglang 'state_slots: 2, checkpoints: "each_chunk"'
	reuses '[0,0,0]'
	same "$(totals .counters.evicted_tokens)" 0

	# The second needs 20 tokens and two states, and the first left 16 tokens and one.
	hybrid vllm 'tokens: 60, state_tokens: 8, checkpoints: "boundaries"'
	reuses '[0,0,16]'

	hybrid vllm 'tokens: 56, state_tokens: 8, checkpoints: "boundaries"'
	reuses '[0,0,0]'
}

@test "a later turn resumes after the reply only if that left a checkpoint" {
	request 10 8 0 '"session_id":"a"' >requests.jsonl
	request 4 1 0 '"session_id":"a","extends":true' | jq -c 'del(.arrival_ms)' >>requests.jsonl

	hybrid vllm 'state_tokens: 4, checkpoints: "boundaries"'
	reuses '[0,8]'

	hybrid vllm 'state_tokens: 4, checkpoints: "boundaries", reply_checkpoint_tokens: 4'
	reuses '[0,16]'
}

@test "a full window or state pool holds requests back on every engine" {
	for _ in 1 2 3; do request 4 3; done >requests.jsonl

	for pool in 'state_slots: 5, request_states: 2' 'window: 8, window_pool_tokens: 20'; do
		for backend in sglang vllm trtllm; do
			hybrid $backend "$pool"
			serve
			same "$(results .first_token_ms)" '[10,10,24]'
		done
	done
}

@test "requests share the cached part of their windows" {
	for _ in 1 2; do request 17 3 0 '"block_size":16,"hash_ids":[1]'; done >requests.jsonl

	# The first takes 20 tokens and 20 for its window, and the second 4 and 4 more.
	hybrid vllm 'tokens: 48, window: 32, window_share: 1, checkpoints: "boundaries"'
	reuses '[0,16]' '[10,10]'

	hybrid vllm 'tokens: 44, window: 32, window_share: 1, checkpoints: "boundaries"'
	reuses '[0,16]' '[10,24]'
}

@test "vLLM: windows grow with the reply, and preempt when they no longer fit" {
	local cache='tokens: 40, window: 32, window_share: 1, prefix_caching: false'

	{ request 4 13 && request 4 13; } >requests.jsonl

	# Each token costs 2, so the fifth decode would bring the two to 48.
	hybrid vllm "$cache, windows_grow: true"
	serve
	same "$(tokens)" '[[10,12,34],[10,12,58]]'
	same "$(totals .counters.preemptions)" 1

	hybrid vllm "$cache"
	serve
	same "$(tokens)" '[[10,12,34],[44,46,68]]'
}

@test "a spec's pools must go together" {
	request 4 1 >requests.jsonl

	hybrid sglang 'window_pool_tokens: 8'
	refuses 2 "window_pool_tokens: needs a window" aisim-replay --spec spec.json requests.jsonl
	hybrid sglang 'state_slots: 2, request_states: 3'
	refuses 2 "state_slots: must be at least" aisim-replay --spec spec.json requests.jsonl
}

# state_cache BLOCKS [KEY=VALUE]...: AISimulate's worked example, in which a state is 2 blocks.
state_cache() {
	on vllm kv_cache.bytes_per_token=250000 kv_cache.state_cache.bytes_per_request=1500000 \
		"${@:2}"
	edit_spec ".kv.tokens = 4 * $1"
}

@test "state_cache: a request holds its state, and needs room for a copy to cache it" {
	{ request 8 3 && request 8 3; } >requests.jsonl

	state_cache 5 kv_cache.prefix_caching=false
	serve
	same "$(results .last_token_ms)" '[14,28]'
	state_cache 10 kv_cache.prefix_caching=false
	serve
	same "$(results .last_token_ms)" '[14,14]'

	state_cache 5
	serve
	same "$(results .output_length)" '[0,0]'
	state_cache 7
	serve
	same "$(results .last_token_ms)" '[14,28]'
	state_cache 12
	serve
	same "$(results .last_token_ms)" '[14,14]'
}

@test "state_cache: a prefix is reused up to a snapshot, which prefix_match_unit forces" {
	{ prompt 0 1,2,3 && prompt 100 1,2,3 && prompt 200 1,4,5; } >requests.jsonl

	state_cache 1000
	reuses '[0,0,0]' '[10,10,10]'

	state_cache 1000 kv_cache.prefix_match_unit=4
	reuses '[0,16,0]' '[20,10,20]'

	sed -i '1s/:18,/:16,/; 1s/,3]/]/' requests.jsonl
	state_cache 1000
	reuses '[0,16,0]' '[10,10,10]'
}
