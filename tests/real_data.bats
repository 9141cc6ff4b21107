#!/usr/bin/env bats
# Outside data: a production trace, and publishers' model files.

load helpers

# mooncake LOAD [OPTION]...
mooncake() {
	needs_data
	ln -s "$AISIM_DATA/traces/mooncake-conversation.jsonl.zst" trace.zst
	predict --model Qwen/Qwen3-32B --set engine.context_length=131072 \
		--set "traffic={source: {type: trace, paths: [trace.zst]}, load: $1}" "${@:2}"
}

@test "the whole Mooncake trace replays on 8 workers" {
	mooncake '{type: trace_timestamps}' --replicas 8

	holds report.json '.[0].metrics | [.completed_requests, .total_input_tokens, .total_output_tokens] == [12031, 144793823, 4122048]'
	same "$(results .arrival_time_ms | jq -c '[min, max]')" '[0,3536999]'
	same "$(results .decode_worker_idx | jq -c unique)" '[0,1,2,3,4,5,6,7]'
}

@test "with room for all of it, the Mooncake trace reuses its ideal 0.3736" {
	mooncake '{concurrency: 1}' --set "$WORKER.kv_cache.capacity={type: fixed, blocks: 100000000}"

	holds report.json '.[0].metrics.first_admission_prefix_cache_reused_ratio - 0.3736 | fabs < 0.001'
}

@test "a trace with Mooncake's keys but other units is refused" {
	needs_data
	refuses 2 "Qwen-Bailian" aisim-trace --import "$AISIM_DATA/traces/bailian-a-excerpt.jsonl"
}

@test "the built-in models compile as their publishers' files do" {
	needs_data
	for name in Qwen/Qwen3-{0.6B,1.7B,8B,32B} Qwen/Qwen3-VL-{2B,4B,8B,32B}-Instruct \
		meta-llama/Meta-Llama-3.1-{8B,70B,405B}; do
		compile --tp 8 --model "$name" | jq -c '[.engine, .provenance]' >built-in
		compile --tp 8 --model "$AISIM_DATA/models/${name/\//--}.json" | jq -c '[.engine, .provenance]' >published
		cmp built-in published
	done
}

@test "experts and quantized weights are refused by name" {
	needs_data
	refuses 2 "Qwen3MoeForCausalLM is not modelled" compile --model "$AISIM_DATA/models/Qwen--Qwen3-30B-A3B.json"
	refuses 2 "quantized weights" compile --model "$AISIM_DATA/models/Qwen--Qwen3-32B-FP8.json"
}
