#!/usr/bin/env bats
# A key that is left out means what the real engine does. Expected values are read from the
# sources of each release.
# shellcheck disable=SC2154 # bats sets stderr

load helpers

SPLIT=(--set engine.mode=disaggregated --set 'engine.workers={prefill: {}, decode: {}}')

# spec BACKEND[@RELEASE] GPU MODEL [OPTION]...: writes spec.json.
spec() {
	local release=()

	[[ $1 != *@* ]] || release=(--set "engine.backend_version='${1#*@}'")
	aisim-compile --backend "${1%@*}" --hardware "$2" --model "$3" "${release[@]}" "${@:4}" \
		-o spec.json
}

# table FILTER: each line of input is BACKEND[@RELEASE] GPU MODEL TENSOR EXPECTED, where
# EXPECTED is the filter's value on the spec's worker.
table() {
	local backend gpu model tensor expected

	while read -r backend gpu model tensor expected; do
		spec "$backend" "$gpu" "$model" --tp "$tensor"
		same "$backend $gpu $model $(jq -c ".engine.aggregated | $1" spec.json)" \
			"$backend $gpu $model $expected"
	done
}

# bare BACKEND MODEL CONTEXT: the shortest command that starts such a server.
bare() {
	case $1 in
	sglang) echo "python3 -m sglang.launch_server --model-path $2 --context-length $3" ;;
	vllm) echo "vllm serve $2 --max-model-len $3" ;;
	trtllm) echo "trtllm-serve $2 --max_seq_len $3" ;;
	esac
}

@test "YAML with only model, GPU and context gives the spec of the bare command" {
	local backend release

	for backend in sglang sglang@0.5.19 vllm vllm@0.30.0 trtllm; do
		release=()
		[[ $backend != *@* ]] || release=(--set "engine.backend_version='${backend#*@}'")
		for case in h100_sxm:$VLM l40s:Qwen/Qwen3-8B b200_sxm:openai/gpt-oss-120b \
			h200_sxm:google/gemma-3-27b-it a100_sxm:meta-llama/Llama-3.1-8B; do
			spec $backend "${case%:*}" "${case#*:}" --set engine.context_length=8192
			aisim-compile --from-launch "$(bare "${backend%@*}" "${case#*:}" 8192)" \
				--hardware "${case%:*}" "${release[@]}" 2>notes | diff - spec.json
		done
	done
}

@test "batch limits, blocks, chunking and overlap follow the release and the GPU" {
	printf '%s\n' 'memory_mib: 24564' 'memory_gb_per_second: 1000' 'tflops: {bf16: 165}' \
		'link_gb_per_second: {in_node: 32, across_nodes: 12}' 'gpus_per_node: 8' >24.yaml

	# SGLang runs 512 requests for each context that its cache holds, from 2048 to 4096.
	table '[(.scheduler | .max_batched_tokens, .max_sequences, .chunked_prefill,
		.skip_finishing_rows), .kv.block_size, .host_loop]' <<-EOF
		sglang h100_sxm Qwen3-8B 1 [8192,4096,true,true,1,true]
		sglang@0.5.19 h100_sxm Qwen3-8B 1 [8192,4096,true,false,1,true]
		sglang b200_sxm Qwen3-8B 1 [16384,4096,true,true,64,true]
		sglang 24.yaml Qwen3-4B 1 [4096,2048,true,true,1,true]
		sglang@0.5.19 24.yaml Qwen3-4B 1 [2048,2048,true,false,1,true]
		sglang h200_sxm DeepSeek-V3.2 8 [8192,2048,true,true,64,true]
		vllm h100_sxm Qwen3-8B 1 [8192,1024,true,false,64,true]
		vllm@0.30.0 h100_sxm Qwen3-8B 1 [8192,1024,true,false,16,true]
		vllm@0.11.0 h100_sxm Qwen3-8B 1 [8192,1024,true,false,16,false]
		vllm a100_sxm Qwen3-8B 1 [2048,256,true,false,64,true]
		vllm@0.30.0 b200_sxm DeepSeek-R1 8 [16384,1024,true,false,32,true]
		trtllm h100_sxm Qwen3-8B 1 [8192,2048,false,false,32,true]
	EOF
}

@test "SGLang's ranks share one chunk, and sparse attention keeps its pages" {
	spec sglang h200_sxm Qwen3-30B-A3B --set "$WORKER.parallelism.attention_data=4"
	holds spec.json '.[0].engine.aggregated.scheduler.max_batched_tokens == 2048'

	run -0 --separate-stderr spec sglang h200_sxm DeepSeek-V3.2 --tp 8 \
		--set "$WORKER.kv_cache.block_size=1"
	said "kv_cache.block_size has no effect"
	holds spec.json '.[0].engine.aggregated.kv.block_size == 64'
}

@test "TensorRT-LLM's policy follows the model, unless one is given" {
	table .scheduler.policy <<-EOF
		trtllm h100_sxm Llama-3.1-8B 1 "max_utilization"
		trtllm h200_sxm gpt-oss-120b 1 "max_utilization"
		trtllm h100_sxm Qwen3-8B 1 "fcfs"
		trtllm@1.2.0 h100_sxm Llama-3.1-8B 1 "fcfs"
	EOF
	spec trtllm h100_sxm Llama-3.1-8B --set "$WORKER.scheduler.policy=guaranteed_no_evict"
	holds spec.json '.[0].engine.aggregated.scheduler.policy == "guaranteed_no_evict"'
}

@test "SGLang tunes Qwen3-VL on large Hopper GPUs, from 0.5.22" {
	local tuned='.config.engine.workers.aggregated |
		[.scheduler.prefill_decode_interval, .vision.cache_mib, .vision.cuda_ipc]'

	for case in "sglang h100_sxm $VLM:[22,0,true]" "sglang@0.5.19 h100_sxm $VLM:[0,100,false]" \
		"sglang b200_sxm $VLM:[0,100,false]" \
		'sglang h100_sxm Qwen2.5-VL-7B-Instruct:[0,100,false]' \
		"sglang h100_sxm $VLM --set $WORKER.vision.cache_mib=9:[22,9,false]"; do
		read -ra words <<<"${case%:*}"
		spec "${words[@]}"
		same "$(jq -c "$tuned" spec.json)" "${case#*:}"
	done
}

@test "the largest graphs follow the release, the GPU, the model and the layout" {
	table '.cost.overhead | [.graph_rows, .graph_tokens]' <<-EOF
		sglang h100_sxm Qwen3-8B 1 [256,8192]
		sglang h100_sxm Qwen3-8B 4 [512,8192]
		sglang l40s Qwen3-8B 1 [128,4096]
		sglang@0.5.19 l40s Qwen3-8B 1 [32,4096]
		sglang h100_sxm $VLM 1 [256,8192]
		sglang@0.5.19 h100_sxm $VLM 1 [256,0]
		sglang h100_sxm Qwen2.5-VL-7B-Instruct 1 [256,0]
		sglang@0.5.19 h200_sxm DeepSeek-R1 8 [512,2048]
		sglang b200_sxm DeepSeek-R1 8 [512,0]
		vllm h100_sxm Qwen3-8B 1 [512,512]
		vllm h200_sxm gpt-oss-120b 1 [1024,1024]
		vllm@0.30.0 b200_sxm Qwen3-8B 1 [1024,1024]
		vllm b200_sxm Qwen3-8B 1 [1024,8192]
		trtllm h100_sxm Qwen3-8B 1 [128,0]
	EOF
	for case in sglang:300 sglang@0.5.19:256 vllm:512; do
		spec "${case%:*}" h100_sxm Qwen3-8B --set "$WORKER.scheduler.max_sequences=300"
		holds spec.json ".[0].engine.aggregated.cost.overhead.graph_rows == ${case#*:}"
	done
	spec sglang h100_sxm Qwen3-8B --set "$WORKER.parallelism.pipeline=2"
	holds spec.json '.[0].engine.aggregated.cost.overhead.graph_tokens == 0'
}

@test "an unset context is the longest that starts, on every engine" {
	table .context_length <<-EOF
		sglang h100_sxm Qwen3-8B 1 40960
		vllm h100_sxm Qwen3-8B 1 40960
		trtllm h100_sxm Qwen3-8B 1 40960
	EOF
	spec sglang h100_sxm Qwen3-8B
	{ request 60000 1 && request 40000 1; } >requests.jsonl
	serve
	same "$(results '.reason // .terminal_status')" '["prompt_exceeds_context_length","completed"]'

	# vLLM keeps one of 100 blocks of 64 tokens for itself.
	local small=(--set "$WORKER.kv_cache.capacity={type: fixed, blocks: 100}")

	spec vllm h100_sxm Qwen3-8B "${small[@]}"
	holds spec.json '.[0] | .engine.aggregated.context_length == 6336 and .warnings == []'
	run -1 spec vllm h100_sxm Qwen3-8B "${small[@]}" --set engine.fit_context=false --emit memory
}

@test "a context beyond the model's own runs with a warning, unless that is not allowed" {
	spec sglang h100_sxm Qwen3-8B --set engine.context_length=60000
	holds spec.json '.[0] | .engine.aggregated.context_length == 60000 and
		any(.warnings[]; test("context"))'
	run -1 spec sglang h100_sxm Qwen3-8B --set engine.context_length=60000 \
		--set engine.allow_long_context=false --emit memory
}

@test "KV crosses the link that joins the workers" {
	local key=engine.kv_transfer.bandwidth_gb_per_second

	# An H100 has 450 GB/s within its node of 8, and 50 across nodes.
	for case in engine.workers.decode.parallelism.replicas=7:450 \
		engine.workers.decode.parallelism.replicas=8:50 \
		engine.workers.decode.hardware=h200_sxm:50 $key=3:3 $key=unlimited:null; do
		spec vllm h100_sxm Qwen3-8B "${SPLIT[@]}" --set "${case%:*}"
		same "$(jq .engine.transfer.gb_per_second spec.json)" "${case#*:}"
		jq .config spec.json | aisim-compile | cmp - spec.json
	done
}

@test "a prefill worker batches prompts" {
	local traffic='traffic={source: {input_tokens: 500, output_tokens: 100},
		load: {type: concurrency, concurrency: 256}, stop: {requests: 1500}}'

	spec sglang h100_sxm Qwen3-8B "${SPLIT[@]}" --set "$traffic"
	aisim-trace <spec.json | aisim-replay -o run.jsonl

	# 500 tokens of 16 GFLOP each take 8 ms at an H100's peak, and no pass is under 50% of that.
	holds spec.json '.[0].engine | .prefill.scheduler.max_sequences == 4096 and
		.transfer.first_token == "prefill"'
	metrics .request_throughput_rps >rate.json
	holds rate.json '.[0] > 60 and .[0] < 125'
}

@test "an encoder pool is simulated, so its speed bounds the capacity" {
	# Two servers that take 500 ms for each image serve at most 4 requests a second.
	deploy 'encoder={replicas: 2, timing: {type: fixed, vision_ms: 500}}' \
		'evaluation.sla={ttft_ms: 8000, attainment: 0.95}' \
		'traffic={source: {input_tokens: 150, output_tokens: 9, images: {width: 512, height: 512}},
		load: {type: capacity}, stop: {requests: 1500}}'
	holds spec.json '.[0].engine.encoder | .mode == "native" and .gb_per_second == 50'

	aisim-trace <spec.json | aisim-replay -o run.jsonl
	metrics .capacity_rps >rate.json
	holds rate.json '.[0] | near(3.8; 0.1)'
}

@test "each candidate of a search has its own defaults, and its config pins them" {
	aisim-compile --model Qwen3-8B --set optimization.constraints.max_candidate_gpus=1 \
		--set optimizer.algorithm=exhaustive --set engine.mode=aggregated \
		--set 'engine.backend={choices: [sglang, vllm, trtllm]}' \
		--set 'engine.hardware={choices: [h100_sxm, b200_sxm]}' \
		--set "$WORKER.scheduler={max_batched_tokens: 8192, max_sequences: 256}" |
		jq -c 'select(.type == "spec")' >specs.jsonl

	holds specs.jsonl 'map(.config.engine | [.backend, .backend_version, .hardware,
		.enable_chunked_prefill, .workers.aggregated.kv_cache.block_size]) | sort == [
		["sglang", "1.0.1", "b200_sxm", true, 64], ["sglang", "1.0.1", "h100_sxm", true, 1],
		["trtllm", "1.3.0", "b200_sxm", false, 32], ["trtllm", "1.3.0", "h100_sxm", false, 32],
		["vllm", "0.36.0", "b200_sxm", true, 64], ["vllm", "0.36.0", "h100_sxm", true, 64]]'
}

@test "a search skips a server that would not start" {
	# vLLM wants a token of the pass for each sequence.
	aisim-compile --model Qwen3-8B --hardware h100_sxm --backend vllm \
		--set optimization.constraints.max_candidate_gpus=1 --set engine.mode=aggregated \
		--set "$WORKER.scheduler={max_batched_tokens: 512, max_sequences: {choices: [512, 513]}}" \
		>specs.jsonl

	holds specs.jsonl 'map(select(.type == "spec").engine.aggregated.scheduler.max_sequences) ==
		[512] and any(.reason == "does_not_start" and .count == 1)'
}
