#!/usr/bin/env bats
# Context parallelism: the KV on each GPU, the GPUs of a worker, times, and what starts.

load helpers

MOE=(--model Qwen/Qwen3-235B-A22B)
SPARSE=(--model deepseek-ai/DeepSeek-V3.2)

# split BACKEND PARALLELISM [OPTION]...: DeepSeek-V3, unless the options say otherwise.
split() {
	compile --model deepseek-ai/DeepSeek-V3 --backend "$1" \
		--set "$WORKER.parallelism={$2}" "${@:3}"
}

token_bytes() {
	split "$@" --emit memory | jq .kv_bytes_per_token
}

# served TOKENS BACKEND PARALLELISM [OPTION]...: one request's TTFT and TPOT on the roofline.
served() {
	split "${@:2}" --set engine.database_mode=SOL --set "traffic={load: {concurrency: 1,
		type: concurrency}, source: {input_tokens: $1, output_tokens: 3},
		stop: {requests: 1}}" |
		aisim-trace | aisim-replay | aisim-score |
		jq -c 'first(.. | objects | select(has("mean_ttft_ms"))) |
			{ttft: .mean_ttft_ms, tpot: .mean_tpot_ms}'
}

# apart BACKEND PREFILL DECODE [OPTION]...: prefill and decode workers with those layouts.
apart() {
	compile --model deepseek-ai/DeepSeek-V3 --backend "$1" --set engine.mode=disaggregated \
		--set "engine.workers={prefill: {parallelism: {$2}}, decode: {parallelism: {$3}}}" \
		"${@:4}"
}

@test "decode context parallelism divides latent KV, and adds no GPU" {
	# 61 layers x 576 values x 2 bytes.
	same "$(token_bytes vllm 'tensor: 8')" 70272
	same "$(token_bytes vllm 'tensor: 8, decode_context: 8')" 8784
	same "$(token_bytes sglang 'tensor: 8, decode_context: 8')" 8784

	split vllm 'tensor: 8, decode_context: 4' \
		--set "$WORKER.kv_cache={block_size: 64, capacity: {type: fixed, blocks: 1001}}" \
		>spec.json
	holds spec.json '.[0].engine.aggregated |
		.gpus == 8 and .kv.block_size == 256 and .kv.tokens == 256000'
}

@test "grouped KV shrinks only on GPUs that held copies of a head" {
	# 94 layers x 128 x 2 x 2 bytes for each of 4 KV heads, of which 8 GPUs hold one each.
	same "$(token_bytes vllm 'tensor: 8' "${MOE[@]}")" 48128
	same "$(token_bytes vllm 'tensor: 8, decode_context: 2' "${MOE[@]}")" 24064
	same "$(token_bytes sglang 'tensor: 8, decode_context: 4' "${MOE[@]}")" 24064
}

@test "vLLM shares out the indexer's keys too, and SGLang copies them" {
	local options=("${SPARSE[@]}" --hardware b200_sxm --set engine.kvcache_quant_mode=bfloat16)

	# A layer has 1,152 bytes of latents, and 132 of the indexer's.
	same "$(token_bytes vllm 'tensor: 8, decode_context: 4' "${options[@]}")" \
		$((61 * (288 + 33)))
	same "$(token_bytes sglang 'tensor: 8, decode_context: 4' "${options[@]}")" \
		$((61 * (288 + 132)))
}

@test "a decode reads only its GPU's share of the keys" {
	local sizes

	for sizes in 'tensor: 8' 'tensor: 8, decode_context: 2'; do
		served 1000 vllm "$sizes"
		served 101000 vllm "$sizes"
	done >times.json
	# 100,000 more tokens of 70,272 bytes take 1.464 ms at 4,800 GB/s.
	holds times.json '(.[1].tpot - .[0].tpot | near(1.464; 0.03)) and
		(.[3].tpot - .[2].tpot | near(0.732; 0.03)) and
		.[2].tpot > .[0].tpot and .[2].ttft == .[0].ttft'
}

@test "prefill context parallelism multiplies the GPUs, and saves no KV" {
	split vllm 'tensor: 4, prefill_context: 2' >spec.json
	holds spec.json '.[0].engine.aggregated | .gpus == 8 and .ranks == 1'
	same "$(token_bytes vllm 'tensor: 4, prefill_context: 2')" 70272
	refuses 2 "x prefill_context, which is 8" \
		split vllm 'tensor: 4, prefill_context: 2, moe_tensor: 1, moe_expert: 4'
}

@test "four groups compute a prompt in a quarter of the time, and their collectives" {
	local dense=(--model Qwen/Qwen3-8B --set "$WORKER.scheduler.max_batched_tokens=8192")

	served 8192 sglang 'tensor: 1' "${dense[@]}" >times.json
	served 8192 sglang 'prefill_context: 4' "${dense[@]}" >>times.json
	# A token's 8,192 bytes are gathered, then reduced at twice the cost, for each of 36 MLPs,
	# and its 4,096 of KV are gathered. Three quarters of each cross a link of 450 GB/s.
	holds times.json '(36 * 8192 * (3 * 8192 + 4096) * 0.75 / 450e6) as $collectives |
		.[0].ttft as $alone | .[1].ttft | near($alone / 4 + $collectives; 0.05)'
}

@test "GPUs that hold the same KV each send a part of it" {
	local bytes=.engine.transfer.bytes_per_token

	same "$(apart sglang 'tensor: 8' 'tensor: 8' | jq $bytes)" 70272
	same "$(apart sglang 'tensor: 8' 'tensor: 8, decode_context: 8' | jq $bytes)" 8784
	same "$(apart trtllm 'tensor: 8' 'tensor: 8, decode_context: 2' --hardware b200_sxm |
		jq $bytes)" 35136
	# Each decode GPU still receives the whole of a latent token.
	same "$(apart sglang 'prefill_context: 8' 'tensor: 8' | jq $bytes)" 70272
}

@test "a layout that an engine cannot start is refused" {
	refuses 2 "must divide tensor" split vllm 'tensor: 8, decode_context: 3'
	refuses 2 "512, the tokens of a block" split sglang 'tensor: 8, decode_context: 8' \
		--hardware b200_sxm --set "$WORKER.scheduler.max_batched_tokens=128"
	refuses 2 "prefill_context is above 1 too" \
		split vllm 'tensor: 4, decode_context: 2, prefill_context: 2'
	refuses 2 "needs a multiple of 16" split vllm 'tensor: 8, decode_context: 4' "${MOE[@]}"
	said "use 1 or 2"
	refuses 2 "without sliding windows" \
		split vllm 'tensor: 16, decode_context: 2' --model openai/gpt-oss-120b
	refuses 2 "needs latent attention" split vllm 'tensor: 4, prefill_context: 2' "${MOE[@]}"
	refuses 2 "all the tensor-parallel GPUs" apart \
		vllm 'tensor: 8' 'tensor: 8, decode_context: 2'
	refuses 2 "a tensor size of 1" split sglang 'tensor: 4, prefill_context: 2'
	refuses 2 "compute capability 10" split sglang 'tensor: 8, decode_context: 2' "${SPARSE[@]}"
	refuses 2 "workers that only decode" split trtllm 'tensor: 8, decode_context: 2'
	refuses 2 "needs another backend" split trtllm 'tensor: 4, prefill_context: 2'
}

@test "a prefill_context that no tensor size can mend is named in the hint" {
	refuses 2 'change prefill_context' compile --model Qwen/Qwen3-32B \
		--set "$WORKER.parallelism.prefill_context=7"
}

@test "a block that decode_context or a state widens stays within the limit of blocks" {
	refuses 2 "kv_cache.block_size: grows to 131072 tokens, and the limit is 65536" \
		split vllm 'tensor: 8, decode_context: 2' --set "$WORKER.kv_cache.block_size=65536" \
		--set "$WORKER.scheduler.max_batched_tokens=131072"
	refuses 2 "and the limit is 65536" compile --model Qwen/Qwen3.5-27B --backend vllm \
		--set "$WORKER.kv_cache.bytes_per_token=1"
}
