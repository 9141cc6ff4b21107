#!/usr/bin/env bats
# KV offload's tiers and links, on cases worked by hand. A pass with prompt work takes
# 20 ms and a decode 2. A block is 4 tokens, and takes 1 ms to copy at 1 GB/s.

load helpers

HOST=kv_cache.host_offload
STORAGE=kv_cache.g3_offload

# offload [KEY=VALUE]...: vLLM with three usable blocks on the GPU, and eight on the host.
offload() {
	on vllm timing.prefill_ms=20 kv_cache.capacity.blocks=4 kv_cache.bytes_per_token=250000 \
		"$HOST={num_host_blocks: 8, d2h_bandwidth_gbps: 1, h2d_bandwidth_gbps: 1}" "$@"
}

# prompt NAME ARRIVAL_MS [MEMBERS]: 9 tokens in and 1 out. Equal names are equal prompts.
prompt() {
	request 9 1 "$2" "\"hash_ids\":[$1]${3:+,$3}"
}

# again: a prompt, another that evicts it from the GPU, and the first again.
again() {
	{ prompt 1 0 && prompt 2 100 && prompt 1 200 "$@"; } >requests.jsonl
}

# seen ID: when that request was admitted and had its token, and what the host gave it.
seen() {
	results '[.first_admit_ms, .first_token_ms, .first_admission_host_reused_input_tokens]' |
		jq -c ".[$1]"
}

@test "a prompt that the GPU has evicted is loaded from the host" {
	again

	offload $HOST=null
	serve
	same "$(seen 2)" '[200,220,null]'
	same "$(totals .g2_offload)" null

	offload
	serve
	same "$(seen 2)" '[202,222,8]'
	same "$(results '[.first_admission_g1_reused_input_tokens, .load_wait_ms]')" \
		'[[0,0],[0,0],[0,2]]'
	same "$(totals '.g2_offload | [.write.completed_bytes, .read.completed_bytes]')" \
		'[4000000,2000000]'
}

@test "each copy waits for its first byte, and a full host loses its oldest prompt's end" {
	again

	offload $HOST.latency_to_first_byte_ms=3
	serve
	same "$(seen 2)" '[205,225,8]'

	offload $HOST.num_host_blocks=3
	serve
	same "$(seen 2)" '[201,221,4]'
}

# The stores take 20 to 220 and 240 to 440. vLLM fences a load's blocks as it does a pass's.
@test "a pass or a load waits for the store of the blocks that it overwrites" {
	again

	offload $HOST.d2h_bandwidth_gbps=0.01
	serve
	same "$(seen 1)" '[100,240,0]'
	same "$(seen 2)" '[442,462,8]'
	same "$(totals .g2_offload.stall_ms)" 120
}

@test "replicas reuse each other's prompts only through a shared host or shared storage" {
	{ prompt 1 0 && prompt 1 100; } >requests.jsonl

	offload parallelism.replicas=2
	serve
	same "$(seen 1)" '[100,120,0]'

	offload parallelism.replicas=2 $HOST.scope=cluster_shared
	serve
	same "$(seen 1)" '[102,122,8]'
	same "$(totals .g2_domains)" '[{"capacity_blocks":8,"resident_blocks":2,"used_blocks":2}]'

	offload parallelism.replicas=2 \
		"$STORAGE={scope: cluster_shared, num_g3_blocks: 8, read_bandwidth_gbps: 0.5}"
	serve
	same "$(seen 1)" '[106.1,126.1,8]'
	same "$(results .first_admission_g3_reused_input_tokens)" '[0,8]'
	same "$(totals '.g3_offload | [.lookup_hits, .cross_worker_read_blocks, .read.transfer_ms,
		.write.completed_jobs, .resident_blocks]')" '[2,2,4.1,1,2]'
}

# Alone a load takes 2 ms. The first has half left at 301, when each slows to half speed.
@test "ranks split a shared cap evenly while both are copying" {
	{
		prompt 1 0 && prompt 2 0 && prompt 3 100 && prompt 4 100
		prompt 1 300 && prompt 2 301
	} >requests.jsonl

	offload parallelism.replicas=2 $HOST.scope=cluster_shared $HOST.shared_h2d_bandwidth_gbps=1
	serve
	same "$(results .first_admit_ms)" '[0,0,100,100,303,304]'
}

@test "a request that is cancelled gives up its load and its blocks" {
	again '"cancel_ms":201'
	prompt 2 201.5 >>requests.jsonl

	offload
	serve
	same "$(results .terminal_status)" '["completed","completed","canceled","completed"]'
	# The load had taken a free block and one of the second prompt's, which comes back.
	same "$(seen 3)" '[202.5,222.5,4]'
	same "$(totals .g2_offload.read.cancelled_jobs)" 1
}

@test "a store that is under way does not lengthen the run, and outlives a warm-up" {
	prompt 1 0 >requests.jsonl
	offload $HOST.d2h_bandwidth_gbps=0.01
	serve
	same "$(totals '[.clock_ms, .g2_offload.resident_blocks]')" '[20,2]'

	{ prompt 1 0 && prompt 2 0; } | jq -c 'del(.arrival_ms) | .warmup = true' >requests.jsonl
	prompt 1 0 >>requests.jsonl
	serve
	same "$(results '[.first_token_ms, .first_admission_host_reused_input_tokens]')" '[[22,8]]'
}

@test "the KV router counts three quarters of what a rank's own host has" {
	{
		for at in 0 50; do request 17 1 $at '"hash_ids":[1]'; done
		for at in 100 100 200 200; do request 17 1 $at; done
		request 17 1 300 '"hash_ids":[1]'
	} >requests.jsonl

	offload parallelism.replicas=2 router.policy=kv_router kv_cache.capacity.blocks=6 \
		$HOST.num_host_blocks=100
	serve
	same "$(results '[.decode_route_overlap_tokens, .first_admission_host_reused_input_tokens]' |
		jq -c '[.[1], .[6]]')" '[[16,0],[12,16]]'
}

@test "a prefill worker loads a prompt, and its reuse is the result's" {
	again

	deploy_split engine.backend=vllm prefill.scheduler.async_scheduling=false \
		{prefill,decode}.kv_cache.block_size=4 prefill.kv_cache.capacity.blocks=4 \
		prefill.kv_cache.bytes_per_token=250000 \
		"prefill.$HOST={num_host_blocks: 8, h2d_bandwidth_gbps: 1}"
	serve
	same "$(results '[.prefill_admit_ms, .first_admission_host_reused_input_tokens]')" \
		'[[0,0],[100,0],[202,8]]'
}

@test "a hybrid model's prefix comes back with its state, which takes time too" {
	again

	offload kv_cache.capacity.blocks=6
	edit_spec '.kv += {state_tokens: 4, checkpoints: "prompt_end"} |
		.offload.state_bytes = 3000000 | .offload.host.bytes = 10000000'
	serve
	same "$(results '[.load_wait_ms, .first_admission_host_reused_input_tokens]')" \
		'[[0,0],[0,0],[5,8]]'
}

@test "the timeline draws each copy" {
	again

	offload
	aisim-replay --spec spec.json requests.jsonl --timeline timeline.json >/dev/null
	same "$(jq -c '[.. | objects | select(.args.bytes?) | [.name, .ts, .dur]]' timeline.json)" \
		'[["store to host",20000,2000],["store to host",120000,2000],["load from host",200000,2000]]'
}

# mooncake BACKEND [KEY=VALUE]...: prints the report's reuse and mean TTFT.
mooncake() {
	local setting options=()

	for setting in "${@:2}"; do options+=(--set "$WORKER.$setting"); done
	aisim-compile --model Qwen/Qwen3-8B --hardware h200_sxm --backend "$1" \
		--set engine.enable_chunked_prefill=true --set "$WORKER.kv_cache.block_size=64" \
		--set "$WORKER.kv_cache.capacity={type: fixed, blocks: 3000}" "${options[@]}" -o spec.json
	aisim-replay --spec spec.json requests.jsonl | jq -cs 'map(select(.ttft_ms)) |
		{reuse: ((map(.first_admission_reused_input_tokens) | add) / (map(.input_length) | add)),
		 ttft: (map(.ttft_ms) | add / length)}'
}

@test "on Mooncake's trace a host raises reuse toward the ideal, and a slower link costs TTFT" {
	needs_data
	# Its first prompts that fit the model, at an eighth of their rate.
	zstd -dc "$AISIM_DATA/traces/mooncake-conversation.jsonl.zst" | sed -n 1,1500p |
		jq -c 'select(.input_length < 38000) | {type: "request", input_tokens: .input_length,
			output_tokens: .output_length, arrival_ms: (.timestamp * 8), hash_ids}' >requests.jsonl
	# The ideal cache has every block of 512 tokens that an earlier prompt had.
	ideal=$(jq -s '(map(.input_tokens) | add) as $all | [.[] | .input_tokens as $n | .hash_ids |
		to_entries[] | [.value, ([512, $n - .key * 512] | min)]] | group_by(.[0]) |
		map(.[1:][][1]) | add / $all' requests.jsonl)

	for backend in vllm sglang trtllm; do
		{
			mooncake $backend
			mooncake $backend "$HOST={size_gib: 2000, h2d_bandwidth_gbps: 20}"
			mooncake $backend "$HOST={size_gib: 2000, h2d_bandwidth_gbps: 10}"
		} >figures.jsonl
		holds figures.jsonl ".[0].reuse < 0.5 * $ideal and (.[1].reuse | near($ideal; 0.05)) and
			.[1].ttft < .[0].ttft and .[2].ttft > .[1].ttft"
	done
}

@test "a cap on a shared tier is noted where the tier is private" {
	run -0 --separate-stderr offload $HOST.shared_h2d_bandwidth_gbps=1 \
		$HOST.shared_d2h_bandwidth_gbps=1 "$STORAGE={size_gib: 1, shared_read_bandwidth_gbps: 1}"
	said "$HOST.shared_h2d_bandwidth_gbps has no effect"
	said "$HOST.shared_d2h_bandwidth_gbps has no effect"
	said "$STORAGE.shared_read_bandwidth_gbps has no effect"
	# shellcheck disable=SC2154 # bats sets stderr
	[[ $stderr != *shared_write* ]]
	run -0 --separate-stderr offload $HOST.shared_h2d_bandwidth_gbps=1 $HOST.scope=cluster_shared
	[[ $stderr != *shared_h2d* ]]
}
