#!/usr/bin/env bats
# Speculative decoding in aisim-compile: its keys, and the drafter's bytes and time.

load helpers

LLAMA=meta-llama/Llama-3.1-8B
DRAFTS=engine.speculation
SPEC='.[0].engine.aggregated.speculation'

# llama SPECULATION [OPTION]...: 32 layers of width 4096, with 8 KV heads of 128.
llama() {
	compile --model $LLAMA --backend vllm --set "$DRAFTS=$1" "${@:2}"
}

# deepseek [OPTION]...: 61 layers, and one more for MTP.
deepseek() {
	compile --model deepseek-ai/DeepSeek-V3 --set "$WORKER.parallelism.tensor=8" "$@"
}

# tpot: reads a spec, and prints the mean TPOT of its traffic.
tpot() {
	aisim-trace | aisim-replay | aisim-score --format json | jq .metrics.mean_tpot_ms
}

@test "AISimulate's forms of MTP give the same spec as aisim's own" {
	deepseek --set "$DRAFTS={kind: mtp, num_speculative_tokens: 2, acceptance_length: 2.5}" >own
	deepseek --set engine.nextn=2 --set engine.nextn_accepted=1.5 >nextn
	deepseek --set "$DRAFTS={kind: mtp, params: {depth: 2}, expected_accepted_tokens: 1.5}" >kind
	cmp own nextn
	cmp own kind
	holds own "$SPEC | .drafts == 2 and .verify_tokens == 3 and (.acceptance | add | near(1.5; 1e-9))"
}

@test "no drafts is no speculation" {
	compile --model $LLAMA --backend vllm >plain
	llama '{kind: eagle, num_speculative_tokens: 0, acceptance_length: 3}' | cmp - plain
	llama null --set engine.nextn=0 --set engine.nextn_accepted=0 | cmp - plain
}

@test "rates are conditional, and a length carries over to other drafts" {
	llama '{kind: ngram, num_speculative_tokens: 3, acceptance_rates: [0.5, 0.5, 1]}' >rates
	holds rates "$SPEC | .acceptance == [0.5, 0.25, 0.25] and .drafter == null"
	llama '{kind: eagle3, num_speculative_tokens: 5, acceptance_length: 2,
		acceptance_drafts: 2}' >longer
	holds longer "$SPEC.acceptance | (.[:2] | add | near(1; 1e-9)) and add > 1.2"
}

@test "an acceptance that is left out is typical, is warned of, and widens the range" {
	deepseek --set engine.nextn=3 >typical
	deepseek --set engine.nextn=3 --set engine.nextn_accepted=1.44 >stated
	holds typical "$SPEC.acceptance | add | near(1.44; 1e-9)"
	grep -q 'acceptance length is taken to be 2.44' typical
	run -1 grep -q 'acceptance length is taken' stated
	cat typical stated >both
	holds both 'map(.ranges.text.tpot) | .[0][0] < .[1][0] and .[0][1] > .[1][1]'
}

@test "keys that contradict one another, or the model, are refused" {
	refuses 2 'engine.speculation.kind: the model has no MTP layer' llama '{kind: mtp}'
	refuses 2 'engine.nextn: the model has no MTP layer' deepseek --set engine.nextn=1 \
		--set "engine.model_overrides='{\"num_nextn_predict_layers\": 0}'"
	refuses 2 'nextn: cannot go with' llama '{kind: eagle}' --set engine.nextn=1
	refuses 2 'is more than 3 drafts can give' llama '{kind: eagle, acceptance_length: 4.1}'
	refuses 2 'has 1 rates for 2 drafts' \
		llama '{kind: ngram, num_speculative_tokens: 2, acceptance_rates: [1]}'
	refuses 2 'draft_model_path: missing' llama '{kind: draft_model}'
	refuses 2 'params.dept: unknown key' llama '{kind: eagle, params: {dept: 1}}'
	refuses 2 'max_batched_tokens: is less than the 4 tokens' \
		llama '{kind: eagle}' --set "$WORKER.scheduler.max_batched_tokens=3"
}

@test "a tree is refused on vLLM, which cannot run one, in either form" {
	refuses 2 'a chain of drafts' llama '{kind: eagle, tree: {branches: 4, verified_tokens: 8}}'
	refuses 2 'a chain of drafts' llama '{kind: eagle3, params: {tree_shape: [1, 4, 4]}}'
	llama '{kind: eagle3, params: {tree_shape: [1, 1]}}' >chain
	holds chain "$SPEC | .verify_tokens == 3"
}

@test "an MTP layer adds its experts, and a 61st to each token" {
	deepseek --emit memory >both
	deepseek --emit memory --set engine.nextn=3 >>both
	# 257 experts of 3 x 7168 x 2048 bytes over 8 GPUs, 37 MB of attention, and a
	# projection of 2 x 7168 x 7168 values in 16 bits.
	holds both '.[1].draft_bytes | near(257 * 3 * 7168 * 256 + 37e6 + 4 * 7168 * 7168; 0.02)'
	holds both '.[1].weights_bytes - .[0].weights_bytes == .[1].draft_bytes'
	holds both 'map(.kv_bytes_per_token) == [61 * 1152, 62 * 1152]'
	holds both '.[1].kv_tokens < .[0].kv_tokens and .[1].max_running_requests == 48'
}

@test "a drafter's sizes come from its checkpoint, or else from the model with a warning" {
	mkdir head
	echo '{"draft_vocab_size": 1024, "transformer_layer_config": {"hidden_size": 4096,
		"intermediate_size": 1024, "num_attention_heads": 32, "num_key_value_heads": 4}}' \
		>head/config.json
	llama '{kind: eagle3, draft_model_path: head}' --emit memory >found
	llama '{kind: eagle3, draft_model_path: absent}' --emit memory >derived
	# In rows of 4096: attention, the MLP, the two projections, and the head.
	holds found '.[0].draft_bytes | near(8192 * (9216 + 3 * 1024 + 5 * 4096 + 1024); 0.03)'
	holds found '.[0].kv_bytes_per_token == 32 * 4096 + 2048'
	llama '{kind: eagle, draft_config: {num_key_value_heads: 2}}' --emit memory >narrow
	holds narrow '.[0].kv_bytes_per_token == 32 * 4096 + 1024'
	holds derived '.[0].draft_bytes | near(8192 * (10240 + 3 * 14336 + 5 * 4096 + 32000); 0.03)'
	llama '{kind: eagle3, draft_model_path: absent}' >spec
	grep -q 'config.json was not read' spec
	echo '{"hidden_size": -1}' >head/config.json
	refuses 2 'head/config.json:1: hidden_size' llama '{kind: eagle3, draft_model_path: head}'
}

@test "a draft model is loaded whole, and a block is as long as its checkpoint's" {
	llama '{kind: draft_model, draft_model_path: meta-llama/Llama-3.2-1B}' --emit memory >small
	holds small '.[0] | (.draft_bytes | near(2 * 1.236e9; 0.03))
		and .kv_bytes_per_token == 32 * 4096 + 16 * 2048'
	llama '{kind: draft_model, draft_model_path: Qwen/Qwen3-30B-A3B}' \
		--set "$WORKER.parallelism.tensor=4" --emit memory >experts
	holds experts '.[0].draft_bytes | near(2 * 30.5e9 / 4; 0.03)'
	llama '{kind: dflash, draft_config: {block_size: 8}}' >block
	holds block "$SPEC | .drafting == \"block\" and .drafts == 7 and .spare_slots == 8"
}

@test "linear attention keeps a state for each draft" {
	local qwen=(--model Qwen/Qwen3.5-9B --set engine.nextn=3)

	compile "${qwen[@]}" --backend vllm >spec
	holds spec '.[0].engine.aggregated.kv.request_states == 4'
	# 10 requests and a spare each have their own state, and four more.
	compile "${qwen[@]}" --set "$WORKER.scheduler.max_sequences=10" \
		--set "$WORKER.kv_cache.prefix_caching=false" --emit memory >sglang
	holds sglang '.[0] | .pools.state.bytes == (10 + 11 * 4) * .state_bytes_per_request'
}

@test "trees and schedules set the widths of a verify pass" {
	llama '{kind: eagle, num_speculative_tokens: 5, tree: {branches: 4, verified_tokens: 8}}' \
		--backend sglang >tree
	holds tree "$SPEC | .verify_tokens == 8 and .branches == 4 and .spare_slots == 40"
	llama '{kind: eagle, schedule: [{up_to: 4, num_speculative_tokens: 5},
		{up_to: 16, num_speculative_tokens: 1}]}' >bands
	holds bands '.[0].engine.aggregated.cost.wide_attention | map(.width) == [2, 6]'
	# Three drafts give 2.44, which is too few to try five.
	deepseek --set "$DRAFTS={kind: mtp, adaptive: true}" >adaptive
	holds adaptive "$SPEC.schedule | map(.drafts) == [3, 3, 1]"
}

@test "a lone request's step reads the model once, and the drafter for each draft" {
	local lone=(--set engine.database_mode=SOL --set traffic.source.input_tokens=16
		--set traffic.source.output_tokens=401 --set traffic.stop.requests=1
		--set 'traffic.load={type: concurrency, concurrency: 1}')
	local plain drafted small

	plain=$(llama null "${lone[@]}" | tpot)
	small=$(llama null --model meta-llama/Llama-3.2-1B "${lone[@]}" | tpot)
	drafted=$(llama '{kind: draft_model, draft_model_path: meta-llama/Llama-3.2-1B,
		num_speculative_tokens: 3, acceptance_length: 2}' "${lone[@]}" | tpot)
	echo "$drafted" >tpot
	holds tpot ".[0] | near(($plain + 3 * $small) / 2; 0.02)"
}

@test "more tokens in a row cost grouped attention nothing, and latent attention its FLOPs" {
	local growth='.[0].engine.aggregated.cost
		| .wide_attention[0].surface.ms[-1] / .decode_attention.ms[-1]'

	llama '{kind: eagle}' --set engine.database_mode=SOL >grouped
	holds grouped "$growth | near(1; 0.01)"
	# With 128 heads a key takes 278,528 FLOPs and 1152 bytes: beyond an H200's ridge.
	deepseek --set engine.nextn=3 --set engine.database_mode=SOL \
		--set "$WORKER.parallelism={tensor: 1, attention_data: 8, moe_expert: 8}" >latent
	holds latent "$growth | near(4; 0.01)"
}

@test "the host's waits apply only on the engines' slow paths" {
	local gpu

	for gpu in a100_sxm h200_sxm; do
		llama '{kind: eagle}' --hardware $gpu --set engine.kvcache_quant_mode=fp8 --set "$ALONE"
	done >plans
	holds plans 'map(.engine.aggregated | [.cost, .speculation.drafter | .overhead.pass_ms])
		== [[1.5, 1.5], [0, 0]]'
	deepseek --set engine.nextn=1 --set engine.backend_version=0.5.10 >releases
	deepseek --set engine.nextn=1 >>releases
	holds releases 'map(.engine.aggregated | [.host_loop, .speculation.verify_ms])
		== [[false, 4.5], [true, 0]]'
}
