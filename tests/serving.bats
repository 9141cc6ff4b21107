#!/usr/bin/env bats
# Calibrated constants: which of them apply, and what each does. No test here
# reads the shipped ones.

load helpers

FACTORS=(gemm gemm_excess experts experts_excess wide_excess shared_excess collective
	collective_excess prefill_attention decode_attention elementwise routing tower)

# 32 x 32 patches of 16 pixels, which become 256 tokens.
IMAGE='"images":[{"width":512,"height":512}]'

POOL='engine.workers.encoder={mode: native, transfer: {bandwidth_gb_per_second: 1e9}}'

# constants NAME=VALUE...: a setting under which kernels take no time, and only these count.
constants() {
	local each list=

	for each in "${FACTORS[@]/%/=0}" "$@"; do
		list+="{name: ${each%=*}, value: ${each#*=}}, "
	done
	echo "engine.calibration={alone: true, constants: [$list]}"
}

# hosted CONSTANTS [OPTION]...: writes spec.json with those, which spaces separate.
hosted() {
	local list

	read -ra list <<<"$1"
	compile --set "$(constants "${list[@]}")" --set "$WORKER.vision.cuda_ipc=false" \
		"${@:2}" -o spec.json
}

# built_in CONSTANT...: from now on, these take the place of the shipped ones.
built_in() {
	mkdir -p own/serving
	{ echo constants: && printf '  - %s\n' "$@"; } >own/serving/calibration.yaml
	export AISIM_PATH=$PWD/own
}

# pass_ms [OPTION]...: the constant of that name that a deployment gets.
pass_ms() {
	compile "$@" | jq .engine.aggregated.cost.overhead.pass_ms
}

# together COUNT INPUT OUTPUT: so many requests at time 0.
together() {
	for _ in $(seq "$1"); do request "$2" "$3"; done
}

@test "a constant holds for its backend and generation, and the last that applies counts" {
	built_in '{name: pass_ms, generation: ada, value: 9}' '{name: pass_ms, value: 1}' \
		'{name: pass_ms, backend: vllm, value: 2}' \
		'{name: pass_ms, generation: blackwell, value: 3}' \
		'{name: pass_ms, backend: vllm, generation: ampere, value: 4}' \
		'{name: row_us, value: 5}'

	while read -r backend hardware expected; do
		same "$backend $hardware $(pass_ms --backend "$backend" --hardware "$hardware")" \
			"$backend $hardware $expected"
	done <<-'EOF'
		sglang h200_sxm 1
		sglang l40s 1
		sglang a100_sxm 1
		vllm h200_sxm 2
		vllm b200_sxm 3
		trtllm b200_sxm 3
		vllm a100_sxm 4
	EOF
}

@test "sm100 is Blackwell without its RTX cards" {
	built_in '{name: pass_ms, generation: blackwell, value: 3}' \
		'{name: pass_ms, generation: sm100, value: 4}'

	same "$(pass_ms --hardware rtx_pro_6000_server) $(pass_ms --hardware b300_sxm)" "3 4"
}

@test "before compares versions by their numbers, and one without any is the newest" {
	built_in '{name: pass_ms, value: 1}' \
		"{name: pass_ms, backend: vllm, before: '0.14', value: 2}"

	while read -r version expected; do
		same "$version $(pass_ms --backend vllm \
			--set "engine.backend_version='$version'")" "$version $expected"
	done <<-'EOF'
		0.9.2 2
		v0.13.9 2
		0.13.0rc1 2
		0 2
		0.14 1
		0.14.0 1
		0.100 1
		1.0 1
		nightly 1
	EOF
	same "$(pass_ms --backend vllm)" 1
	same "$(pass_ms --set engine.backend_version=0.5.1)" 1
}

@test "each role takes the constants of its own GPU" {
	built_in '{name: pass_ms, value: 1}' '{name: pass_ms, generation: blackwell, value: 3}'
	compile --set engine.mode=disaggregated \
		--set 'engine.workers={prefill: {hardware: b200_sxm}, decode: {}}' -o spec.json

	holds spec.json '.[0].engine | [.prefill, .decode] | map(.cost.overhead.pass_ms) == [3, 1]'
}

@test "a user's constants go over the built-in ones, or stand alone" {
	local own='constants: [{name: pass_ms, value: 7},
		{name: row_us, backend: vllm, value: 8000}]'

	built_in '{name: pass_ms, backend: sglang, value: 1}' '{name: row_us, value: 2000}'
	{ compile && compile --set "engine.calibration={$own}" &&
		compile --set "engine.calibration={alone: true, $own}"; } >specs.json

	holds specs.json 'map(.engine.aggregated.cost.overhead | [.pass_ms, .row_ms]) ==
		[[1, 2], [7, 2], [7, 0]]'
}

@test "no constant touches fixed, polynomial or roofline timing" {
	timings() {
		for setting in "$WORKER=$SIMPLE" "$WORKER.timing.type=polynomial" \
			engine.database_mode=SOL; do
			compile --set "$setting"
		done
	}

	built_in '{name: gemm, value: 1}'
	timings >plain.json
	built_in '{name: gemm, value: 2}' '{name: pass_ms, value: 1}' \
		'{name: request_ms, value: 1}' '{name: preprocess_us, value: 1}'
	timings | cmp - plain.json
}

@test "a file's constants are written into the config, which then needs no file" {
	echo '{alone: true, constants: [{name: pass_ms, backend: sglang, value: 7}]}' >mine.yaml
	compile --set engine.calibration=mine.yaml -o spec.json
	compile --set engine.calibration.path=mine.yaml --emit config -o saved.yaml
	rm mine.yaml

	holds spec.json '.[0].config.engine.calibration ==
		{alone: true, constants: [{name: "pass_ms", backend: "sglang", value: 7}]}'
	aisim-compile saved.yaml | cmp - spec.json
}

@test "so are they in a search's candidates" {
	echo 'constants: [{name: pass_ms, value: 7}]' >mine.yaml
	compile --set engine.calibration=mine.yaml \
		--set 'optimization={constraints: {max_candidate_gpus: 1}}' \
		--set optimizer.max_trials=2 \
		--set 'traffic={source: {}, load: {concurrency: 2}, stop: {requests: 4}}' \
		-o specs.json

	holds specs.json 'map(select(.type == "spec") |
		[.config.engine.calibration.path, .engine.aggregated.cost.overhead.pass_ms]) |
		unique == [[null, 7]]'
}

@test "an error in a file of constants has its file and line" {
	mine() {
		printf '%s\n' constants: '  - {name: gemm, value: 1}' "$1" >mine.yaml
		compile --set engine.calibration=mine.yaml
	}

	refuses 2 "mine.yaml:3: constants[1].name" mine '  - {name: pas_ms, value: 1}'
	said "did you mean 'pass_ms'"
	refuses 2 "mine.yaml:3: constants[1].value" mine '  - {name: gemm, value: -1}'
	refuses 2 "mine.yaml:3: constants[1].value" mine '  - {name: gemm}'
	refuses 2 "mine.yaml:3: constants[1].before: expected a version of a named backend" \
		mine "  - {name: gemm, before: '1', value: 1}"
	refuses 2 "mine.yaml:3: path: unknown key" mine 'path: other.yaml'
	refuses 2 "absent.yaml" compile --set engine.calibration=absent.yaml
	refuses 2 "path: does not go with alone or constants" \
		compile --set 'engine.calibration={path: mine.yaml, alone: true}'

	built_in '{name: gemm, value: 1}' '{name: gemm, generation: volta, value: 1}'
	refuses 2 "serving/calibration.yaml:3: constants[1].generation" compile
}

@test "a factor multiplies its own kernels, and between them the factors cover a pass" {
	latency() {
		compile --model Qwen3.5-35B-A3B --tp 2 --set "$1" -o spec.json
		request 512 8 0 "$IMAGE" | aisim-replay --spec spec.json |
			jq 'select(.type == "result").e2e_latency_ms'
	}

	{
		latency "$ALONE"
		latency "$(constants "${FACTORS[@]/%/=2}")"
		for factor in "${FACTORS[@]}"; do
			# Only wide EP has that one's kernels.
			[[ $factor == wide_excess ]] || latency "$(constants "$factor=1")"
		done
	} >times.json

	# Each is lowered to curves of its own, which are good to a percent or two.
	holds times.json '.[0] as $whole | (.[1] | near(2 * $whole; 0.001)) and
		(.[2:] | all(. > 0) and (add | near($whole; 0.02)))'
}

@test "a pass takes pass_ms, and row_us for each row that it samples" {
	hosted 'pass_ms=3 row_us=500' --set "$WORKER.scheduler.max_batched_tokens=100"

	# Three rows: 3 + 3 x 0.5 ms for every pass.
	together 3 10 3 >requests.jsonl
	serve
	same "$(tokens)" '[[4.5,9,13.5],[4.5,9,13.5],[4.5,9,13.5]]'

	# Of a prompt's three chunks, only the last samples.
	request 250 2 >requests.jsonl
	serve
	same "$(tokens)" '[[9.5,13]]'
}

@test "the scheduler's time is a floor under a pass that it overlaps, and is added to any other" {
	# Three rows take the scheduler 2 + 3 x 1 ms, whatever the GPU takes.
	together 3 10 3 >requests.jsonl
	for loop in sglang:host_loop vllm:scheduler.async_scheduling; do
		for case in true:3:5 true:7:7 false:3:8; do
			IFS=: read -r overlaps gpu gap <<<"$case"
			hosted "pass_ms=$gpu schedule_ms=2 schedule_row_us=1000" \
				--backend "${loop%:*}" --set "$WORKER.${loop#*:}=$overlaps"
			serve --check
			same "$loop $case $(results .itl_ms | jq -c unique)" "$loop $case [$gap]"
		done
	done

	# One thread schedules and launches: 2 + 28.9 ms.
	hosted 'schedule_ms=2 launch_us=100' --model Llama-3.1-8B --set "$WORKER.cuda_graphs=false"
	request 10 2 >requests.jsonl
	serve
	same "$(tokens)" '[[30.9,61.8]]'
}

@test "under overlap, a prompt's launches start during the decode before it" {
	# A prefill is 28.9 ms of launches. Then decodes end at 38.9 and 48.9 ms.
	{ request 10 9 0 && request 10 1 35; } >requests.jsonl
	hosted 'launch_us=100 pass_ms=10' --model Llama-3.1-8B --set "$WORKER.host_loop=true" \
		--set "$WORKER.scheduler.prefill_graph_tokens=0"
	serve
	holds run.jsonl 'map(select(.id == 1))[0].first_token_ms | near(38.9 + 28.9; 1e-6)'

	# Behind another prefill, the host has no time to spare.
	{ request 10 1 0 && request 10 1 0; } >requests.jsonl
	edit_spec '.scheduler.max_batched_tokens = 10'
	serve
	same "$(results .first_token_ms | jq -c .)" '[28.9,57.8]'
}

@test "SGLang pads a prompt to its next graph, and none that is beyond the largest" {
	hosted '' --model Llama-3.1-8B --set "$WORKER.scheduler.prefill_graph_tokens=2048"
	edit_spec '.cost.tokens = {x: [0, 1], ms: [0, 1]}'
	for case in 5:8 33:48 1024:1024 1025:1280 2049:2049; do
		request "${case%:*}" 1 >requests.jsonl
		serve
		same "$(results .ttft_ms)" "[${case#*:}]"
	done
}

@test "which prompts SGLang captures depends on its release and the model" {
	local version model tokens options

	while read -r version model tokens options; do
		read -ra options <<<"$options"
		hosted '' --model "$model" --tp 8 --set "engine.backend_version=\"$version\"" \
			"${options[@]}"
		same "$version $model $(jq .engine.aggregated.cost.overhead.graph_tokens spec.json)" \
			"$version $model $tokens"
	done <<-END
		0.5.9 Qwen3-32B 0
		0.5.10 Qwen3-32B 8192
		0.5.10 Qwen3-Next-80B-A3B-Instruct 0
		0.5.19 Qwen3-Next-80B-A3B-Instruct 8192
		0.5.10 DeepSeek-V3.2 0
		0.5.19 DeepSeek-V3.2 2048
		0.5.19 Kimi-Linear-48B-A3B-Instruct 2048
		1.0.1 Kimi-Linear-48B-A3B-Instruct 0
	END
}

@test "experts in Triton take twelve more launches a layer than a fused kernel" {
	request 10 1 >requests.jsonl
	for gpu in h200_sxm b200_sxm; do
		hosted 'launch_us=1000' --model Qwen/Qwen3-30B-A3B --hardware $gpu \
			--set "$WORKER.cuda_graphs=false"
		serve
		tokens
	done >times.json
	holds times.json '.[0][0][0] - .[1][0][0] | near(48 * 12; 0.001)'
}

@test "launch_us is a floor under a pass, for each kernel that no CUDA graph holds" {
	local eager=(--set "$WORKER.scheduler.prefill_graph_tokens=0")

	request 10 2 >requests.jsonl

	# The embedding, and 32 layers of 4 GEMMs, 4 small kernels and attention: 289 launches.
	hosted 'launch_us=100 pass_ms=2' --model Llama-3.1-8B "${eager[@]}"
	serve
	same "$(tokens)" '[[28.9,30.9]]'

	# In a graph, a prompt leaves three launches to each layer.
	for case in 10:9.6,11.6 9:28.9,30.9; do
		hosted 'launch_us=100 pass_ms=2' --model Llama-3.1-8B \
			--set "$WORKER.scheduler.prefill_graph_tokens=${case%:*}"
		serve
		same "$(tokens)" "[[${case#*:}]]"
	done

	hosted 'launch_us=100 pass_ms=2' --model Llama-3.1-8B --set "$WORKER.cuda_graphs=false"
	serve
	same "$(tokens)" '[[28.9,57.8]]'

	# TensorRT-LLM has graphs for 32 and 64 rows, and pads 48 to neither unless it is told to.
	for case in 32:false:2 48:false:28.9 48:true:2 64:false:2 129:true:28.9; do
		IFS=: read -r rows pads gap <<<"$case"
		hosted 'launch_us=100 pass_ms=2' --model Llama-3.1-8B --backend trtllm \
			--set "$WORKER.scheduler.cuda_graph_padding=$pads"
		together "$rows" 1 40 >requests.jsonl
		serve
		same "$(results .itl_ms | jq -c unique)" "[$gap]"
	done
	request 10 2 >requests.jsonl

	hosted 'launch_us=100 pass_ms=30' --model Llama-3.1-8B "${eager[@]}"
	serve
	same "$(tokens)" '[[30,60]]'

	# 48 layers of 3 GEMMs, 5 small kernels, attention and 20 for the experts. In fp8, 2 GEMMs
	# count twice.
	for model in Qwen3-30B-A3B:139.3 Qwen3-30B-A3B-FP8:148.9; do
		hosted launch_us=100 --model "${model%:*}" "${eager[@]}"
		serve
		same "$(results .ttft_ms)" "[${model#*:}]"
	done
}

@test "a decode is padded to the engine's next graph, up to the largest" {
	local backend cases

	# A token takes 1 ms. No prompt has a graph.
	while read -r backend cases; do
		hosted '' --backend "$backend" --set "$WORKER.scheduler.cuda_graph_max_rows=20" \
			--set "$WORKER.scheduler.prefill_graph_tokens=0"
		edit_spec '.cost.tokens = {x: [0, 1], ms: [0, 1]}'
		for case in $cases; do
			together "${case%:*}" 1 4 >requests.jsonl
			serve
			same "$(results '[.ttft_ms, .itl_ms]' | jq -c unique)" "[[${case/:/,}]]"
		done
	done <<-EOF
		sglang 1:1 2:2 3:4 5:8 9:12 13:16 17:20 21:21
		vllm 3:4 9:16
		trtllm 3:3 9:9
	EOF
}

@test "request_ms delays every request, and none waits for another" {
	hosted 'request_ms=7 pass_ms=1'
	{ together 3 10 1 && request 10 1 2; } >requests.jsonl
	serve

	same "$(results '[.frontend_ready_ms, .first_token_ms]')" '[[7,8],[7,8],[7,8],[9,10]]'
}

@test "requests queue for token_us: for one worker, or for two on SGLang" {
	{ request 100 1 && request 40 1 && request 20 1; } >requests.jsonl

	# They take 10, 4 and 2 ms there, and then 1 more.
	for backend in vllm trtllm; do
		hosted 'token_us=100 request_ms=1' --backend $backend
		serve
		same "$(results .frontend_ready_ms)" '[11,15,17]'
	done
	hosted 'token_us=100 request_ms=1'
	serve
	same "$(results .frontend_ready_ms)" '[11,5,7]'
}

@test "a request that is cancelled in the intake makes way" {
	hosted 'token_us=100 request_ms=5' --backend vllm
	{ request 100 1 0 '"cancel_ms":3' && request 10 1 0 '"cancel_ms":6' &&
		request 10 1; } >requests.jsonl
	serve

	same "$(results '.frontend_ready_ms // .terminal_status')" '["canceled","canceled",10]'
}

@test "the user's own stages or tokenizers take the place of the intake" {
	local intake='request_ms=7 token_us=100 preprocess_us=10 feature_us=5'

	request 44 1 0 "$IMAGE" >requests.jsonl
	hosted "$intake" --set "$WORKER.frontend.stages=[{workers: 1, service_ms: 2}]"
	serve
	same "$(results '[.frontend_ready_ms, .first_token_ms]')" '[[2,2]]'

	# Tokenizers say nothing of images: 1024 patches still take 10.24 ms, and then 5.12.
	hosted "$intake" --set 'engine.tokenization={workers: 1, base_ms: 2}'
	serve
	same "$(results '[.frontend_ready_ms, .first_token_ms]')" '[[12.24,17.36]]'
}

@test "handoff_ms follows the prefill, but on SGLang it runs beside the intake, before it" {
	local split=(--set engine.mode=disaggregated
		--set 'engine.workers={prefill: {}, decode: {}}'
		--set 'engine.kv_transfer={bandwidth_gb_per_second: 1, bytes_per_token: 375000,
			first_token: decode}')

	request 8 1 >requests.jsonl

	# 7 ms in the intake, 2 for the prefill, 20 for the hand-off and 3 for the transfer.
	hosted 'request_ms=7 pass_ms=2 handoff_ms=20' "${split[@]}" --backend trtllm
	serve
	same "$(results '[.source_held_ms, .destination_reserved_ms, .destination_activated_ms]')" \
		'[[9,29,32]]'

	hosted 'request_ms=7 pass_ms=2 handoff_ms=20' "${split[@]}"
	serve
	same "$(results '[.source_held_ms, .destination_reserved_ms, .destination_activated_ms]')" \
		'[[22,20,25]]'
	holds run.jsonl '.[-1].series.queued_requests | min == 0 and max == 1'

	hosted 'pass_ms=2 handoff_ms=20'
	serve
	same "$(tokens)" '[[2]]'
}

@test "each patch takes preprocess_us in the intake, and feature_us in the pass" {
	local images='preprocess_us=10 feature_us=5 ipc_feature_us=1'

	{ request 44 1 0 "$IMAGE" && request 44 1 100; } >requests.jsonl
	hosted "$images"
	serve
	same "$(results '[.frontend_ready_ms, .first_token_ms]')" '[[10.24,15.36],[100,100]]'

	hosted "$images" --set "$WORKER.vision.cuda_ipc=true"
	serve
	same "$(results .ttft_ms)" '[11.264,0]'

	# Its 256 placeholders are tokens of the prompt.
	hosted token_us=10
	serve
	same "$(results .ttft_ms)" '[3,0.44]'
}

@test "each image takes image_ms, and its patches broadcast_us where a worker has several GPUs" {
	request 44 1 0 "$IMAGE" >requests.jsonl
	while read -r tensor ipc expected; do
		hosted 'image_ms=2 broadcast_us=5' --tp "$tensor" \
			--set "$WORKER.vision.cuda_ipc=$ipc"
		serve
		same "$(results .ttft_ms)" "[$expected]"
	done <<-'EOF'
		1 false 2
		2 false 7.12
		2 true 2
	EOF
}

@test "arithmetic slows a prefill, and not a decode that waits for memory" {
	request 8192 2 >requests.jsonl
	for factor in 1 2; do
		hosted "gemm=1 arithmetic=$factor" --model meta-llama/Llama-3.1-8B \
			--hardware h200_sxm
		serve
		results '[.ttft_ms, .last_token_ms - .first_token_ms]'
	done >times.json

	# The layers' 6.98e9 weights: 2 FLOPs each a token at 989 TFLOPS, or with the head's, 2
	# bytes at 4.8 TB/s.
	holds times.json '.[0][0] | (.[0] | near(115.8; 0.02)) and (.[1] | near(3.13; 0.02))'
	holds times.json '.[1][0] | (.[0] | near(231.4; 0.02)) and (.[1] | near(3.13; 0.02))'
}

@test "shared_excess holds for a shared expert, and for nothing else" {
	request 1 2 >requests.jsonl
	hosted shared_excess=1 --model Qwen/Qwen3-30B-A3B
	serve
	same "$(tokens)" '[[0]]'

	# Each of 40 layers has an activation of 3 us, and two small products of 2 to 10.
	hosted shared_excess=1 --model Qwen/Qwen3.5-35B-A3B
	serve
	holds run.jsonl '.[1].ttft_ms | . > 0.28 and . < 0.92'
}

@test "of two kernels for the same experts, the faster counts" {
	together 2 1 2 >requests.jsonl
	hosted 'experts=1 experts_excess=1' --model nvidia/DeepSeek-V3.1-NVFP4 --hardware b200_sxm \
		--backend trtllm --tp 8
	serve

	# For two tokens, NVIDIA measured 22 us with one and 66 us with the other. There are 58
	# layers.
	holds run.jsonl '.[1].ttft_ms | near(1.28; 0.25)'
}

@test "in an NVLink rack, the engine's own all-reduce reaches across nodes" {
	uses_nccl() {
		compile --model meta-llama/Llama-3.1-70B "$@" |
			jq '[.. | strings | select(test("nccl"))] | any'
	}

	same "$(uses_nccl --hardware gb200 --tp 8)" false
	same "$(uses_nccl --hardware b200_sxm --tp 16)" true
}

@test "a norm over all of MiniMax's heads costs a sum and an all-reduce in each layer" {
	jq '.qk_norm_spans_heads = false' "$ROOT/share/models/MiniMaxAI--MiniMax-M2.5.json" \
		>config.json
	for model in config.json MiniMaxAI/MiniMax-M2.5; do
		hosted launch_us=1000 --model "$model" --tp 4
		jq .engine.aggregated.cost.overhead.launch_ms spec.json
	done >kernels.json

	holds kernels.json '.[1] - .[0] == 2 * 62'
}

@test "an encoder server preprocesses in its batch, and the worker then does not" {
	request 44 1 0 "$IMAGE" >requests.jsonl
	hosted 'preprocess_us=10 feature_us=5 pass_ms=1' --set "$POOL"
	serve

	holds run.jsonl '.[1] | (.encoder_ready_ms | near(10.24; 1e-4)) and
		(.first_token_ms | near(11.24; 1e-4))'
}

@test "a report on images says what priced their preprocessing" {
	warnings() {
		hosted "$@"
		serve
		aisim-score run.jsonl | jq -r '.warnings[] | select(test("preprocessing"))'
	}

	request 44 1 0 "$IMAGE" >requests.jsonl
	local cure="aisim-collect host measures your own host"
	same "$(warnings preprocess_us=10)" \
		"image preprocessing is priced by calibrated constants: $cure"
	same "$(metrics .prediction_provenance.aggregated.host_source)" '"calibrated"'
	[[ $(warnings preprocess_us=10 --set "$POOL") == *"priced by calibrated constants"* ]]
	[[ $(warnings pass_ms=1) == "image preprocessing is not priced"* ]]

	request 44 1 >requests.jsonl
	same "$(warnings preprocess_us=10)" ""
}
