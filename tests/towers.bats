#!/usr/bin/env bats
# Vision towers: the tokens of an image, and the weights of a tower.
#
# The expected tokens are what the processors of transformers and vLLM return. Weights are
# counted by hand from the models' definitions there.

load helpers

SIGLIP='{"num_hidden_layers": 27, "hidden_size": 1152, "intermediate_size": 4304,
	"num_attention_heads": 16}'

# vision TYPE [FILTER]: writes config.json, a tower of that family on Qwen3-8B, which is 4096 wide.
vision() {
	jq --arg type "$1" "{model_type: \$type, text_config: ., vision_config: {}} | ${2:-.}" \
		"$ROOT/share/models/Qwen--Qwen3-8B.json" >config.json
}

# image_tokens WIDTHxHEIGHT...: prints the tokens that each image adds to a prompt.
image_tokens() {
	local size

	compile --model config.json --backend sglang -o spec.json
	for size; do
		request 1 1 0 "\"images\": [{\"width\": ${size%x*}, \"height\": ${size#*x}}]"
	done >requests.jsonl
	serve
	results '.input_length - 1' | jq -r 'join(" ")'
}

# tower_values [OPTION]...: prints the 16-bit values of the tower on one GPU, without the cache
# of one pass's embeddings.
tower_values() {
	compile --emit memory --backend vllm --model config.json "$@" |
		jq '.vision_bytes / 2 - 8192 * 4096'
}

@test "an image takes the tokens that its model's processor gives it" {
	while read -r type expected; do
		vision "$type" ".vision_config = $SIGLIP"
		same "$type $(image_tokens 1024x768 1920x1080 224x224 3000x100)" "$type $expected"
	done <<-END
		gemma4 268 266 258 275
		mistral3 1064 1736 72 112
		llava_onevision 4725 7269 1485 1544
		step3p7_vl 504 836 171 2661
		kimi_vl 1036 1032 64 432
		minicpmv 331 595 66 264
		minimax_m3_vl 542 578 66 430
		glm4v_moe 1001 2693 66 430
	END
}

@test "LLaVA's canvases are those that its config lists" {
	# shellcheck disable=SC2016 # jq's variables
	vision llava_next ".vision_config = $SIGLIP"' | .vision_config.image_size = 384 |
		.image_grid_pinpoints = [range(1; 11) as $rows | range(1; 11) as $columns |
			select($rows * $columns <= 10) | [384 * $rows, 384 * $columns]]'
	same "$(image_tokens 1024x768 1920x1080 224x224 3000x100)" "4725 5967 1485 2248"
}

@test "a processor's own file sets the limits" {
	# GLM counts an image as two frames, so this allows 10 x 10 cells.
	vision glm4v_moe
	echo '{"size": {"shortest_edge": 12544, "longest_edge": 156800}}' >preprocessor_config.json
	same "$(image_tokens 1120x1120)" 102

	vision minicpmv
	echo '{"max_slice_nums": 1}' >preprocessor_config.json
	same "$(image_tokens 1920x1080)" 66
}

@test "a tower weighs its layers, its projector and its tables" {
	vision mistral3
	layers=$((3 * 14 * 14 * 1024 + 24 * (4 * 1024 * 1024 + 3 * 1024 * 4096)))
	same "$(tower_values)" $((layers + 4096 * 1024 + 1024 * 4096 + 4096 * 4096))

	vision step3p7_vl '.vision_config = {layers: 2, width: 1536, mlp_ratio: (8960 / 1536)}'
	layers=$((3 * 14 * 14 * 1536 + 2 * (4 * 1536 * 1536 + 2 * 1536 * 8960)))
	same "$(tower_values)" $((layers + 9 * 1536 * 3072 + 9 * 3072 * 6144 + 6144 * 4096))
}

@test "Gemma 4's encoder of sound counts as weights, and vLLM splits neither tower" {
	vision gemma4
	layers=$((3 * 16 * 16 * 768 + 16 * (4 * 768 * 768 + 3 * 768 * 3072)))
	tower=$((layers + 2 * 10240 * 768 + 768 * 4096))
	same "$(tower_values)" $tower

	vision gemma4 '.audio_config = {num_hidden_layers: 12, hidden_size: 1024}'
	sound=$((12 * (4 * 1024 * 4096 + 5 * 1024 * 1024 + 3 * 1024 * 1024)))
	same "$(tower_values --tp 2)" $((tower + sound))
}

@test "a bad size is refused under the key that the config has" {
	vision gemma4 '.vision_config.pooling_kernel_size = 0'
	refuses 2 "vision_config.pooling_kernel_size" compile --model config.json
	vision mistral3 '.vision_config.image_size = "large"'
	refuses 2 "vision_config.image_size: expected a number" compile --model config.json
	vision internvl ".vision_config = $SIGLIP | .max_dynamic_patch = 0"
	refuses 2 ": max_dynamic_patch: expected a number" compile --model config.json
}

@test "a user's own family file adds a tower, and its faults are located" {
	mkdir -p mine/families
	cat >mine/families/own.yaml <<-END
		language: qwen3
		defaults:
		  {depth: 1, hidden_size: 64, intermediate_size: 128, num_heads: 1, side: 56}
		tower:
		  projector: [{inputs: merged_size, outputs: language_size}]
		  geometry: {resize: square, tile_pixels: 2 * side}
	END
	export AISIM_PATH=$PWD/mine
	vision own
	same "$(image_tokens 500x300)" 16
	same "$(tower_values)" $((588 * 64 + 4 * 64 * 64 + 2 * 64 * 128 + 256 * 4096))

	echo '  gate: true' >>mine/families/own.yaml
	refuses 2 "own.yaml:7: tower.gate: unknown key" compile --model config.json
	sed -i '$d; s/2 \* side/2 + side/' mine/families/own.yaml
	refuses 2 "'2 + side', which is no formula" compile --model config.json
	sed -i '/^tower:/,$d' mine/families/own.yaml
	refuses 2 "tower: missing" compile --model config.json
}
