# Kernels that a GPU, engine or type has no timings of, and takes from another.
# shellcheck disable=SC2016 # the variables in single quotes are jq's

load helpers

# hopper NAME GB/S TFLOPS: writes NAME.yaml, a GPU that no table measures.
hopper() {
	cat >"$1.yaml" <<-END
		memory_mib: 97871
		memory_gb_per_second: $2
		tflops: {bf16: $3, fp8: $((2 * $3))}
		link_gb_per_second: {in_node: 450, across_nodes: 50}
		gpus_per_node: 8
		architecture: 90
	END
}

# alone TOKENS [OPTION]...: predicts one client, with prompts of that length.
alone() {
	predict --set "traffic={source: {input_tokens: $1, output_tokens: 16},
		load: {concurrency: 1}, stop: {requests: 2}}" "${@:2}"
}

# lenders KERNELS OPTION...: prints the GPUs whose fits time the kernels that match.
lenders() {
	compile "${@:2}" | jq -r --arg kernels "$1" '[.provenance.aggregated.kernels[] |
		select(.kernel | test($kernels)).fit | sub(".* on "; "")] | unique | join(" ")'
}

@test "a Hopper GPU with slow arithmetic borrows Hopper's kernels, on every engine" {
	hopper slow 4000 148
	options=(--model deepseek-ai/DeepSeek-R1 --tp 8 --hardware slow.yaml)

	[[ $(lenders . "${options[@]}" --backend trtllm) == h[12]00_sxm ]]
	for backend in trtllm vllm; do
		alone 4000 "${options[@]}" --backend $backend
		jq .metrics.mean_tpot_ms report.json
	done >times.json
	holds times.json '.[0] < 20 and (.[1] as $vllm | .[0] | near($vllm; 0.25))'
}

@test "a borrowed decode is no faster than reading the weights and the KV" {
	hopper slow 1000 989
	for backend in sglang vllm; do
		predict --model Qwen/Qwen3-8B --hardware slow.yaml --backend $backend --set \
			'traffic={source: {input_tokens: 4000, output_tokens: 300},
			load: {concurrency: 64}, stop: {requests: 64}}'
		# 15.1 GB of weights, and 64 x 4,000 tokens of 147,456 bytes, at 1 GB a ms.
		holds report.json '.[0].metrics.median_itl_ms | . > 52.8 and . < 1.5 * 52.8'
	done
}

@test "borrowed experts are no faster than reading those of one token" {
	hopper slow 1000 989
	alone 100 --model mistralai/Mixtral-8x7B-v0.1 --tp 2 --hardware slow.yaml --backend vllm
	# 12.75 billion active parameters of 2 bytes, over two GPUs.
	holds report.json '.[0].metrics.mean_tpot_ms | . > 12.75 and . < 1.5 * 12.75'
}

@test "no calibration takes a borrowed kernel past its GPU's bandwidth or arithmetic" {
	hopper slow 1000 100
	alone 2000 --model Qwen/Qwen3-8B --hardware slow.yaml --set 'engine.calibration={alone: true,
		constants: [{name: gemm, value: 0.1}, {name: gemm_excess, value: 0.1}]}'
	# A prompt's token takes 2 FLOPs for each of the layers' 6.95 billion parameters.
	holds report.json '.[0].metrics | .mean_tpot_ms > 15.1 and .mean_ttft_ms > 278'
}

@test "a GPU borrows from the nearest architecture, whatever its rates" {
	options=('gemm|attention' --model Qwen/Qwen3-4B --backend vllm --hardware)

	same "$(lenders "${options[@]}" l4)" l40s
	same "$(lenders "${options[@]}" a40)" l40s
	same "$(lenders "${options[@]}" a30)" a100_sxm
	same "$(lenders "${options[@]}" rtx_5090)" rtx_pro_6000_server
	same "$(lenders "${options[@]}" h100_pcie)" h100_sxm
}

@test "without peer copies, a pair of PCIe cards reduces at the pace of four" {
	command='vllm serve Qwen/Qwen3-8B --tensor-parallel-size 2'
	for disabled in 0 1; do
		aisim-compile --hardware l40s --from-launch "NCCL_P2P_DISABLE=$disabled $command" \
			--set 'traffic={source: {input_tokens: 2000, output_tokens: 2},
			load: {concurrency: 1}, stop: {requests: 1}}' \
			--set 'engine.calibration={alone: true}' | aisim-trace | aisim-replay |
			aisim-score --format json | jq .metrics.mean_ttft_ms
	done >times.json
	# 72 all-reduces of 16.4 MB. The tables have a pair at 21 GB/s, and each of four at 3.8.
	holds times.json '.[1] - .[0] | near(1180 / 3.8 - 1180 / 21; 0.2)'

	run -0 aisim-compile --hardware l40s --from-launch "NCCL_P2P_DISABLE=1 $command" --emit launch
	[[ $output == *"NCCL_P2P_DISABLE=1 "*"vllm serve"* ]]
	run -0 aisim-compile --hardware h200_sxm --from-launch "NCCL_P2P_DISABLE=1 $command"
	[[ $output == *"peer_copies has no effect"* ]]
}

@test "spreading whole experts over four A100s costs about what slicing them does" {
	for spread in 1 4; do
		alone 8000 --model Qwen/Qwen3-30B-A3B --hardware a100_sxm --backend sglang --tp 4 \
			--set "engine.workers.aggregated.parallelism.moe_expert=$spread"
		jq .metrics.mean_ttft_ms report.json
	done >times.json
	holds times.json '.[1] < 1.3 * .[0]'
}

@test "faster memory does not shorten Triton's latent decode" {
	alone 16000 --model zai-org/GLM-4.7-Flash --hardware b200_sxm --backend sglang \
		--set engine.attention_kernel=triton
	mv report.json long.json
	alone 500 --model zai-org/GLM-4.7-Flash --hardware b200_sxm --backend sglang \
		--set engine.attention_kernel=triton
	# In the RTX PRO 6000's table, each of the 47 layers takes about 60 us longer.
	cat report.json long.json >both.json
	holds both.json 'map(.metrics.mean_tpot_ms) | .[1] - .[0] | near(2.8; 0.3)'
}

@test "faster memory keeps an AMD GPU's lenders, and so never slows it" {
	options=(--model openai/gpt-oss-120b --backend vllm --hardware)
	sed '/^memory_gb_per_second/s/5300/10600/' "$ROOT/share/hardware/mi300x.yaml" >fast.yaml

	same "$(lenders . "${options[@]}" fast.yaml)" "$(lenders . "${options[@]}" mi300x)"
	for gpu in mi300x fast.yaml; do
		alone 8000 "${options[@]}" $gpu
		jq .metrics report.json
	done >metrics.json
	holds metrics.json '.[1].mean_ttft_ms < .[0].mean_ttft_ms and
		.[1].mean_tpot_ms < .[0].mean_tpot_ms'
}

@test "a collective is borrowed from a like link" {
	options=('all_?reduce' --model Qwen/Qwen3-8B --backend vllm --hardware)
	over_pcie='^(l40s|rtx_pro_6000_server)$'

	[[ $(lenders "${options[@]}" h100_pcie --tp 2) =~ $over_pcie ]]
	[[ $(lenders "${options[@]}" a100_pcie_nvlink --tp 4) =~ $over_pcie ]]
	same "$(lenders "${options[@]}" a100_pcie_nvlink --tp 2)" a100_sxm
	same "$(lenders "${options[@]}" a40_nvlink --tp 2)" a100_sxm
	[[ $(lenders "${options[@]}" mi300x --tp 8) =~ ^(h[12]00|b[23]00)_sxm$ ]]
}

@test "a prefill follows the share of the peak that the GPU reaches" {
	for share in 0.8 0.4; do
		hopper mine 4000 300
		echo "gemm_share: $share" >>mine.yaml
		alone 4000 --model Qwen/Qwen3-8B --hardware mine.yaml --set "$ALONE"
		jq .metrics.mean_ttft_ms report.json
	done >times.json
	holds times.json '.[1] / .[0] | . > 1.8 and . < 2'
}

@test "ranges and the margin widen with the loan, and with its share of the time" {
	ranges() {
		compile --backend vllm "$@" | jq .ranges.text
	}
	{
		ranges --model Qwen/Qwen3-8B
		ranges --model Qwen/Qwen3-8B --hardware gh200
		ranges --model Qwen/Qwen3-8B --hardware a40
		ranges --model Qwen/Qwen3-8B --hardware mi300x
	} >ranges.json
	holds ranges.json 'def rises: . == unique;
		(map(.margin) | rises) and (map(.tpot[1]) | rises) and (map(-.ttft[0]) | rises)'
	# Another generation's error is 21%, and a dense pass is mostly fitted kernels.
	holds ranges.json '.[2].margin - .[0].margin | . > 0.15 and . < 0.21'

	# Only the GEMMs are another engine's, at 14%, and long contexts outweigh them.
	for tokens in 200 30000; do
		ranges --model Qwen/Qwen3-32B-FP8 --set "traffic={source: {input_tokens: $tokens},
			load: {concurrency: 1}, stop: {requests: 1}}"
	done >>ranges.json
	holds ranges.json 'map(.tpot[1]) | .[0] < .[5] and .[5] < .[4] and .[4] < 1.14 * .[0]'
}

# rank MODEL GPUS PARALLELISM: writes reports.json, for a search among those GPUs.
rank() {
	aisim-compile --model "$1" --backend sglang --set "engine.hardware={choices: [$2]}" \
		--set optimization.target=throughput \
		--set "$WORKER.parallelism={replicas: 1, attention_data: 1, moe_expert: 1, $3}" \
		--set "$WORKER.scheduler={max_batched_tokens: 8192, max_sequences: 256}" \
		--set 'traffic={source: {input_tokens: 200, output_tokens: 1000},
			load: {concurrency: 64}, stop: {requests: 256}}' |
		aisim-trace | aisim-replay | aisim-score --format json >reports.json
}

@test "the A100, with no timings of MXFP4 experts, does not beat Hopper on gpt-oss" {
	rank openai/gpt-oss-120b 'a100_sxm, h100_sxm, h200_sxm' 'tensor: 4, moe_tensor: 4'
	holds reports.json '.[0].config.engine.hardware == "h200_sxm"'
}

@test "a gap that would decide between measured GPUs is a tie with a borrowed one" {
	sed '/^device/d; /^architecture/d; s/4800/3600/' \
		"$ROOT/share/hardware/h200_sxm.yaml" >unknown.yaml
	rank Qwen/Qwen3-8B 'h200_sxm, unknown.yaml' 'tensor: 1, moe_tensor: 1'
	holds reports.json 'length == 2 and all(.too_close_to_call) and
		1 - .[1].score / .[0].score > .[0].margin'
}
@test "fp8 experts with scales by row do not take vLLM's kernel for scales by matrix" {
	for model in GLM-4.6 GLM-4.6-FP8; do
		alone 1000 --model $model --hardware h200_sxm --backend vllm --tp 8
		jq .metrics.mean_tpot_ms report.json
	done >times.json
	# Half of the bytes are read, which pays for most of the launches that quantize.
	holds times.json '.[1] < 1.1 * .[0]'
	compile --model nvidia/GLM-4.6-FP8 --hardware h200_sxm --backend vllm --tp 8 >spec.json
	holds spec.json '.[0].provenance.aggregated.kernels |
		any(.kernel == "moe" and (.fit | contains("fp8 on h200")))'
}


@test "a long latent prefill costs the arithmetic of expanded keys" {
	for backend in sglang vllm; do
		alone 100000 --model deepseek-ai/DeepSeek-R1 --tp 8 --hardware h200_sxm \
			--backend $backend --set engine.calibration.alone=true \
			--set engine.enable_chunked_prefill=true
		# 61 layers of 16 heads on 5e9 pairs, at 989 TFLOPS: 3.2 s at 640 FLOPs a pair,
		# and 10.7 s at the 2,176 of attention on the latents.
		holds report.json '.[0].metrics.mean_ttft_ms | . > 3200 and . < 10700'
	done
}

@test "Triton's latent decode is borrowed from a GPU that ran it" {
	options=(--model deepseek-ai/DeepSeek-R1 --tp 8 --hardware b200_sxm --backend sglang)

	[[ $(lenders generation_mla "${options[@]}") == b200_sxm ]]
	[[ $(lenders generation_mla "${options[@]}" --set engine.attention_kernel=triton) == \
		rtx_pro_6000_server ]]
}

# scaled NAME TOKENS OPTION...: prints a prefill's time with a factor of 2 over that with 1.
scaled() {
	for value in 1 2; do
		alone "$2" "${@:3}" --set \
			"engine.calibration={alone: true, constants: [{name: $1, value: $value}]}"
		jq .metrics.mean_ttft_ms report.json
	done | jq -s '.[1] / .[0]'
}

@test "TensorRT-LLM's DeepGEMM prices fp8 experts only behind an all-to-all" {
	options=(--model deepseek-ai/DeepSeek-R1 --hardware b200_sxm --backend trtllm)
	experts='.provenance.aggregated.kernels[] | select(.kernel | test("moe")).fit'

	[[ $(compile "${options[@]}" --tp 8 | jq -r "$experts") == sglang* ]]
	[[ $(compile "${options[@]}" --set engine.moe_backend=deepep_moe --set \
		'engine.workers.aggregated.parallelism={attention_data: 8, moe_expert: 8}' |
		jq -r "$experts") == trtllm* ]]
}

@test "vLLM 0.12 computes empty rows for fp8 experts on Hopper" {
	for release in 0.12.0 0.11.0 0.13.0; do
		alone 16 --model Qwen/Qwen3-30B-A3B-FP8 --hardware h200_sxm --backend vllm \
			--set engine.backend_version=$release --set engine.database_mode=SOL
		jq .metrics.mean_tpot_ms report.json
	done >times.json
	# In 48 layers, 120 more experts of 3 x 2,048 x 768 bytes are read, and 128 x 127
	# rows move 2 x (2 x 2,048 + 3 x 768) bytes each: 37.2 GB at 4.8 TB/s.
	holds times.json '(.[0] - .[1] | near(7.74; 0.03)) and .[1] == .[2]'
}

@test "a factor for one type or size of kernel leaves the others alone" {
	block=(--model Qwen/Qwen3-30B-A3B-FP8 --hardware h200_sxm)
	plain=(--model Qwen/Qwen3-30B-A3B --hardware h200_sxm)
	{
		scaled block_experts 64 "${block[@]}"
		scaled one_token 2 "${plain[@]}"
		scaled fp8_excess 64 "${plain[@]}" --set engine.gemm_quant_mode=fp8
		scaled routing 4096 "${plain[@]}"
	} >changed.json
	{
		scaled block_experts 64 "${plain[@]}"
		scaled one_token 1024 "${plain[@]}"
		scaled fp8_excess 64 "${block[@]}"
		scaled routing 2 "${plain[@]}"
	} >same.json
	holds changed.json 'length == 4 and all(. > 1.03 and . < 2)'
	holds same.json 'length == 4 and all(near(1; 0.02))'
}

@test "a GPU that was timed with one of two expert kernels borrows the pair" {
	options=(--model nvidia/DeepSeek-V3.1-NVFP4 --tp 4 --backend trtllm)

	[[ $(lenders '^moe' "${options[@]}" --hardware gb200) == gb200 ]]
	[[ $(lenders '^moe' "${options[@]}" --hardware gb300) != gb300 ]]
}

@test "DeepSeek-V4 on RTX Blackwell is not timed with SGLang's stopgap for attention" {
	# A third of the H200's bandwidth, and PCIe between the cards, cost under four times.
	for backend in sglang vllm; do
		for gpu in h200_sxm rtx_pro_6000_server; do
			alone 1000 --model deepseek-ai/DeepSeek-V4-Flash --tp 4 \
				--hardware $gpu --backend $backend
			jq .metrics.mean_tpot_ms report.json
		done >times.json
		holds times.json '.[1] > .[0] and .[1] < 4 * .[0]'
	done
}
