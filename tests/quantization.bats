#!/usr/bin/env bats
# What the tools that quantize checkpoints write, as the bytes that a model then has.
#
# Each of Llama-3.1-8B's 32 layers has 41,943,040 values in attention and 176,160,768 in its MLP.

load helpers

ATTENTION=$((32 * 41943040))
MLP=$((32 * 176160768))
HEAD=525336576
# The embeddings, the head, RoPE's table and the norms.
REST=$((2 * (2 * HEAD + 131072 * 128 + 32 * 8192)))

# weights MODEL FILTER: prints the bytes of a built-in model that jq has changed.
weights() {
	jq "$2" "$ROOT"/share/models/*--"$1".json >config.json
	compile --emit memory --backend vllm --model config.json | jq .weights_bytes
}

# matrices QUANTIZATION_CONFIG: prints the bytes of Llama's layers.
matrices() {
	echo $(($(weights Llama-3.1-8B ".quantization_config = $1") - REST))
}

@test "Quark gives a type to all modules, and others to some" {
	all='quant_method: "quark", global_quant_config:
		{weight: {dtype: "fp4", group_size: 32}, input_tensors: {dtype: "fp4"}}'
	same "$(matrices "{$all, exclude: [\"re:.*self_attn.*\", \"lm_head\"]}")" \
		$((2 * ATTENTION + MLP * 17 / 32))
	same "$(matrices "{$all, layer_quant_config:
		{\"*self_attn*\": {weight: {dtype: \"fp8_e4m3\"}}}}")" \
		$((ATTENTION + MLP * 17 / 32))

	jq '.quantization_config.global_quant_config.weight.dtype = "fp6_e2m3"' \
		config.json >six.json
	refuses 2 "'fp6_e2m3' is not modelled" compile --model six.json
}

@test "AMD's MXFP4 checkpoints compute in fp4 only where the GPU multiplies MXFP4" {
	experts() {
		compile --backend vllm --tp 8 --model "$1/DeepSeek-R1-0528-MXFP4" --hardware "$2" |
			jq -r 'first(.. | objects | select(.kernel == "moe")).dtype'
	}

	same "$(experts amd mi355x)" w4a4_mxfp4
	same "$(experts amd mi300x)" w4a8_mxfp4_mxfp8
	same "$(experts someone mi355x)" w4a16_mxfp4
}

@test "GPTQ and AutoRound give some modules other bits" {
	same "$(matrices '{quant_method: "gptq", bits: 4, dynamic: {"-:.*attn.*": {}}}')" \
		$((2 * ATTENTION + MLP / 2))
	same "$(matrices '{quant_method: "gptq", bits: 4, dynamic: {"+:.*mlp.*": {bits: 8}}}')" \
		$((ATTENTION / 2 + MLP))
	same "$(matrices '{quant_method: "gptq", bits: 8, lm_head: true}')" \
		$((ATTENTION + MLP - HEAD))
	same "$(matrices '{quant_method: "auto-round", bits: 4, data_type: "int",
		extra_config: {"model.layers.3.mlp.down_proj": {bits: 16, data_type: "float"}}}')" \
		$(((ATTENTION + MLP + 3 * 4096 * 14336) / 2))
}

@test "AWQ leaves whole what has a listed word in its name, but not for a tower's sake" {
	same "$(matrices '{quant_method: "awq", bits: 4, modules_to_not_convert:
		["attn", "model.layers.1.", "model.audio_tower.layers.2"]}')" \
		$((2 * ATTENTION + MLP / 2 + MLP * 3 / 64))
}

@test "MXFP8 has a byte of scale for 32 weights" {
	same "$(matrices '{quant_algo: "MXFP8"}')" $(((ATTENTION + MLP) * 33 / 32))
	same "$(matrices '{quant_method: "mxfp8"}')" $(((ATTENTION + MLP) * 33 / 32))
}

@test "what Model Optimizer passes over in an fp8 checkpoint stays fp8" {
	echo '{"quantization": {"quant_algo": "MIXED_PRECISION", "quantized_layers": {}}}' \
		>hf_quant_config.json
	same "$(matrices '{quant_method: "fp8", quant_algo: "MIXED_PRECISION", ignore: ["*attn*"],
		quantized_layers: {"layers.0.mlp": {quant_algo: "NVFP4"}}}')" \
		$((ATTENTION + MLP - MLP * 7 / 16 / 32))
}

@test "expert_dtype makes only the routed experts MXFP4" {
	fp8='.quantization_config = {quant_method: "fp8"}'
	experts=$((48 * 128 * 3 * 2048 * 768))
	same "$(weights Qwen3-30B-A3B "$fp8 | .expert_dtype = \"fp4\"")" \
		$(($(weights Qwen3-30B-A3B "$fp8") - experts * 15 / 32))
}
