#!/usr/bin/env bats
# Wide expert parallelism: when tokens travel all-to-all, and what the experts then cost.

load helpers

WIDE=engine.moe_backend=deepep_moe
SGLANG='python -m sglang.launch_server --model-path deepseek-ai/DeepSeek-R1 --tp-size 8'
SGLANG+=' --attn-dp-size 8 --ep-size 8 --context-length 4096 --disaggregation-mode'

# shared BACKEND RANKS [SETTING]...: the curve of the work on all the ranks' tokens.
shared() {
	local more=("${@:3}")

	compile --backend "$1" --model DeepSeek-R1 --hardware gb200 \
		--set "$WORKER.parallelism={attention_data: $2, moe_expert: $2}" \
		"${more[@]/#/--set=}" | jq -c '[.. | .shared? | objects][0]'
}

# pair PREFILL DECODE [OPTION]...: compiles two servers, each with flags of its own.
pair() {
	aisim-compile --hardware gb200 --from-launch "$SGLANG prefill $1" \
		--from-launch "$SGLANG decode $2" "${@:3}"
}

@test "TensorRT-LLM's ranks exchange tokens all-to-all unasked, and SGLang's do not" {
	same "$(shared trtllm 8)" "$(shared trtllm 8 $WIDE)"
	[ "$(shared sglang 8)" != "$(shared sglang 8 $WIDE)" ]
}

@test "wide_excess holds only behind an all-to-all" {
	local slow='engine.calibration={constants: [{name: wide_excess, value: 3}]}'

	same "$(shared sglang 8)" "$(shared sglang 8 "$slow")"
	[ "$(shared sglang 8 $WIDE)" != "$(shared sglang 8 $WIDE "$slow")" ]
}

@test "behind an all-to-all, fp8 experts take as long on every engine" {
	local plain='engine.calibration={alone: true, constants: []}'

	same "$(shared sglang 32 $WIDE "$plain" | jq '[.x[-1], .ms[-1]]')" \
		"$(shared trtllm 32 "$plain" | jq '[.x[-1], .ms[-1]]')"
}

@test "behind an all-to-all, more GPUs with as many tokens each take no longer" {
	# shellcheck disable=SC2016 # The variables are jq's.
	local at='. as $c | (.x | map(. >= $n) | index(true)) as $i | $c.ms[$i - 1] +
		($c.ms[$i] - $c.ms[$i - 1]) * ($n - $c.x[$i - 1]) / ($c.x[$i] - $c.x[$i - 1])'
	local few many

	# Each GPU multiplies as many rows, and of 32 it reads a quarter of the weights.
	few=$(shared trtllm 8 | jq --argjson n $((8 * 256)) "$at")
	many=$(shared trtllm 32 | jq --argjson n $((32 * 256)) "$at")
	jq -en "$many < $few and $many > $few / 4"
}

@test "decode servers alone may have wide EP, and their script keeps it" {
	pair '' '--moe-a2a-backend deepep' >spec.json
	same "$(jq -c '.config.engine.workers | [.prefill, .decode | .timing.moe_backend]' \
		spec.json)" '[null,"deepep_moe"]'

	pair '' '--moe-a2a-backend deepep' --emit launch -o launch.sh
	# Each role spans two hosts, and so has two commands.
	same "$(grep -c -- --disaggregation-mode launch.sh)" 4
	same "$(grep -c -- --moe-a2a-backend launch.sh)" 2
}

@test "a prefill server draws its ranks, unless its command says to take turns" {
	same "$(pair '' '' | jq .config.router.rank_policy)" '"random_prefill"'
	same "$(pair '--load-balance-method round_robin' '' | jq .config.router.rank_policy)" \
		'"round_robin"'
}

@test "48 GPUs share 256 experts only with redundant ones, which take memory" {
	local wide=(--backend sglang --model DeepSeek-R1 --hardware gb200 --set "$WIDE"
		--set engine.backend_version=0.5.8 --set "$WORKER.parallelism.attention_data=48"
		--set "$WORKER.scheduler.max_batched_tokens=256" --tp 1)

	refuses 2 "48 GPUs cannot share 256 experts" compile "${wide[@]}"
	compile "${wide[@]}" --set engine.redundant_experts=32 --emit launch -o launch.sh
	grep -q -- '--ep-num-redundant-experts 32' launch.sh
	grep -q -- --enable-dp-lm-head launch.sh

	# 4,800 more are 100 on each GPU: in 58 layers of 44 MB each, 255 GB.
	refuses 2 "does not fit" compile "${wide[@]}" --set engine.redundant_experts=4832
}
