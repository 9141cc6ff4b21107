#!/usr/bin/env bats
# Launch scripts, and commands that are read back.
# shellcheck disable=SC2030,SC2031,SC2154 # bats runs tests in subshells, and sets stderr

load helpers

SMALL=meta-llama/Llama-3.1-8B
MOE=Qwen/Qwen3-30B-A3B

# fake_engines: programs that write their GPUs, words and options file to calls/.
fake_engines() {
	mkdir -p bin calls
	cat >bin/python3 <<-'EOF'
		#!/usr/bin/env bash
		file=
		for word; do [[ $word != /*.yaml ]] || file=$(<"$word"); done
		printf '%s\x1f' "${CUDA_VISIBLE_DEVICES:-}" "$file" "${0##*/}" "$@" | jq -Rsc '
			split("\u001f")[:-1] | {gpus: .[0], file: .[1], words: .[2:]}' >"calls/$$"
		exit "${FAKE_STATUS:-0}"
	EOF
	chmod +x bin/python3
	for program in vllm vllm-router trtllm-serve mpirun; do ln -sf python3 "bin/$program"; done
}

# start [ARGUMENT]: runs launch.sh on the fakes.
start() {
	fake_engines
	rm -f calls/*
	env -u CUDA_VISIBLE_DEVICES PATH="$PWD/bin:$PATH" bash launch.sh "$@"
}

# calls FILTER: the sorted values of a filter, in which flag(NAME) is a flag's value.
calls() {
	jq -cs "def flag(\$name): .words | (index(\$name) // empty) as \$i | .[\$i + 1];
		map($1) | sort" calls/*
}

# launch [OPTION]...: writes launch.sh.
launch() {
	compile "$@" --emit launch -o launch.sh
}

has() {
	grep -qF -- "$1" launch.sh || {
		printf 'no "%s" in:\n%s\n' "$1" "$(<launch.sh)" >&2
		return 1
	}
}

lacks() {
	same "$(grep -E -- "$1" launch.sh)" ""
}

# reading HARDWARE FILTER COMMAND...: a value of the configuration, where w is the worker.
reading() {
	local commands=("${@:3}")

	aisim-compile --hardware "$1" "${commands[@]/#/--from-launch=}" |
		jq -c "def w: .engine.workers.aggregated; .config | $2"
}

# rejected MESSAGE COMMAND...
rejected() {
	local commands=("${@:2}")

	refuses 2 "$1" aisim-compile --hardware h200_sxm "${commands[@]/#/--from-launch=}"
}

@test "fault 16: vLLM gets a context that its cache holds, and the flags give the engine back" {
	options=(--model nvidia/Llama-3.1-70B-Instruct-FP8 --hardware h100_sxm --backend vllm
		--set engine.backend_version=0.30.0 --set engine.kvcache_quant_mode=fp8
		--set "$WORKER.kv_cache.capacity.memory_fraction=0.95"
		--set 'traffic={source: {input_tokens: 4096}, load: {}, stop: {requests: 10}}')
	launch "${options[@]}"
	compile "${options[@]}" -o spec.json

	# The context is nine tenths of the cache, in steps of 256.
	holds spec.json '.[0].engine.aggregated | .context_length % 256 == 0 and
		.context_length < 131072 and (.context_length / .kv.tokens | near(0.9; 0.02))'
	start
	same "$(calls '[flag("--max-model-len", "--gpu-memory-utilization",
		"--kv-cache-dtype")]')" \
		"$(jq -c '[["\(.engine.aggregated.context_length)", "0.95", "fp8"]]' spec.json)"

	run --separate-stderr launch "${options[@]}" --set engine.context_length=32768
	said "the context is cut to what the cache holds"
	has "--max-model-len auto"
	launch "${options[@]}" --set engine.context_length=8192
	has "--max-model-len 8192"
}

@test "fault 17: the benchmark sends the same images, lengths and load" {
	traffic='traffic={source: {input_tokens: 300, output_tokens: 70, add_template: true,
		images: {width: 1024, height: 768, count: 2, encoding: jpeg}},
		load: {type: poisson, requests_per_second: 2.5, max_concurrency: 9},
		stop: {requests_per_load_unit: 20}}'
	local shared='del(.endpoint, .stop, .source.image_position)'
	declare -A flags=(
		[sglang]='"--image-count", "--image-resolution", "--random-range-ratio"'
		[vllm]='"--random-mm-base-items-per-request", "--random-mm-bucket-config",
			"--random-range-ratio"'
		[trtllm]='"--random-num-images", "--random-image-width", "--random-image-height"')
	declare -A values=(
		[sglang]='"2","768x1024","1"'
		[vllm]='"2","{(768, 1024, 1): 1}","0"'
		[trtllm]='"2","1024","768"')

	for backend in sglang vllm trtllm; do
		launch --backend $backend --set "$traffic"
		start bench
		same "$(calls "[flag(${flags[$backend]})]")" "[[${values[$backend]}]]"
		same "$(calls '[flag("--random-input-len", "--random-output-len", "--request-rate",
			"--max-concurrency", "--num-prompts")]')" \
			'[["300","70","2.5","9","50"]]'
		same "$(reading h200_sxm ".traffic | $shared" "$(<launch.sh)")" \
			"$(compile --set "$traffic" | jq -c ".config.traffic | $shared")"
	done

	# Qwen3-VL's chat template adds 8 tokens to the client's text, and each image 2.
	launch --set "$traffic" --set traffic.source.add_template=false
	start bench
	same "$(calls '[flag("--random-input-len")]')" '[["288"]]'
}

@test "the KV capacity that was scored is kept, and nothing is invented" {
	declare -A fixed=([vllm]='--num-gpu-blocks-override 1000'
		[sglang]='--max-total-tokens 16000' [trtllm]='max_tokens: 16000')
	declare -A fraction=([vllm]='--gpu-memory-utilization 0.7'
		[sglang]='--mem-fraction-static 0.7' [trtllm]='free_gpu_memory_fraction: 0.7')

	for backend in vllm sglang trtllm; do
		launch --backend $backend
		lacks 'fraction|utilization|override|total-tokens|max_tokens|dtype'
		launch --backend $backend --set "$WORKER.kv_cache={block_size: 16,
			capacity: {type: fixed, blocks: 1000}}"
		has "${fixed[$backend]}"
		lacks 'fraction|utilization'
		launch --backend $backend --set "$WORKER.kv_cache.capacity.memory_fraction=0.7"
		has "${fraction[$backend]}"
	done
	refuses 2 memory_fraction launch \
		--set "$WORKER.kv_cache.capacity={type: fixed, blocks: 9, memory_fraction: 0.7}"
}

@test "a script has the hub's name and the context, and keeps the engine's own scheduler" {
	launch --model qwen3-8b
	has "--model-path Qwen/Qwen3-8B"
	has "--context-length 40960"
	lacks 'overlap|max-running-requests'
	launch --set "$WORKER.host_loop=false"
	has --disable-overlap-schedule

	launch --model qwen3-8b --backend vllm --set engine.context_length=50000
	has "VLLM_ALLOW_LONG_MAX_MODEL_LEN=1 vllm serve Qwen/Qwen3-8B"
}

@test "SGLang is told how to take images, whatever its defaults for the model" {
	launch --model gemma-3-27b-it \
		--set 'traffic={source: {images: {width: 64, height: 64}},
		load: {}, stop: {requests: 1}}'
	has --enable-multimodal
	launch --set "$WORKER={vision: {cache_mib: 100}, scheduler: {prefill_decode_interval: 0}}"
	has "SGLANG_VLM_CACHE_SIZE_MB=100 "
	has "--prefill-decode-interval 0"
	has "--mm-feature-transport cpu"
	launch
	has "SGLANG_VLM_CACHE_SIZE_MB=0 "
	has "--prefill-decode-interval 22"
	has "--mm-feature-transport cuda_ipc"
}

@test "a script has the spellings of its release" {
	ranks=(--model "$MOE"
		--set "$WORKER={parallelism: {attention_data: 4}, cuda_graphs: false}")

	launch "${ranks[@]}"
	has "--attn-dp-size 4"
	has --disable-decode-cuda-graph
	has "-m sglang.benchmark.server_traffic"
	lacks 'data-parallel-size|enable-dp-attention|disable-cuda-graph'
	launch "${ranks[@]}" --set engine.backend_version=0.5.19
	has "--data-parallel-size 4"
	has --enable-dp-attention
	has "-m sglang.benchmark.serving"
	lacks attn-dp-size
}

@test "TensorRT-LLM gets the cache manager, graphs and expert kernels that were scored" {
	launch --backend trtllm --model $SMALL \
		--set "$WORKER.scheduler={policy: guaranteed_no_evict,
		cuda_graph_max_rows: 96, cuda_graph_padding: true}"
	has "use_kv_cache_manager_v2: false"
	has "  max_batch_size: 96"
	has "  enable_padding: true"

	# Llama chooses the newer manager, which does not heed the policy.
	same "$(reading h200_sxm w.scheduler.policy "trtllm-serve $SMALL \
		--set scheduler_config.capacity_scheduler_policy=GUARANTEED_NO_EVICT")" \
		'"max_utilization"'

	wide=(--backend trtllm --hardware b200_sxm --set engine.moe_backend=deepep_moe
		--set engine.database_mode=SOL
		--set "$WORKER.parallelism={attention_data: 8, moe_expert: 8}")
	launch "${wide[@]}" --model DeepSeek-R1
	has "backend: DEEPGEMM"
	launch "${wide[@]}" --model DeepSeek-V3.1-NVFP4
	has "backend: CUTEDSL"
}

@test "SGLang gets the frontend and the pixel budget that were priced" {
	launch --set "$WORKER.frontend={stages: [{service_ms: 9}],
		measured_for: {model: $VLM, frontend: rust, feature_transport: inline,
		width: 640, height: 480, max_pixels: 200000}}" \
		--set 'traffic={source: {images: {width: 640, height: 480, max_pixels: 200000}},
		load: {}, stop: {requests: 1}}'
	has "SGLANG_RUST_SERVER=1 "
	start
	same "$(calls '[flag("--image-processor-backend"), (flag("--mm-process-config") |
		fromjson)]')" '[["pil",{"image":{"max_pixels":200000}}]]'
}

@test "SGLang's limits are for all ranks together" {
	launch --model $MOE \
		--set "$WORKER={parallelism: {tensor: 2, attention_data: 4, moe_expert: 4},
		scheduler: {max_sequences: 10, max_batched_tokens: 20000}}"
	start
	same "$(calls '[flag("--tensor-parallel-size", "--attn-dp-size",
		"--expert-parallel-size", "--max-running-requests", "--chunked-prefill-size",
		"--max-prefill-tokens")]')" '[["8","4","4","40","80000","20000"]]'
}

@test "every replica has its own GPUs and port, and the router knows them all" {
	launch --set engine.mode=disaggregated --set router.policy=cache_aware \
		--set 'engine.workers={encoder: {replicas: 2},
		prefill: {parallelism: {replicas: 3, tensor: 2}},
		decode: {parallelism: {tensor: 4}}}'

	run -1 start
	[[ $output == *HOST0* ]]
	export HOST0=alpha HOST1=beta
	start 0
	same "$(calls '[.gpus, flag("--host", "--port")]')" "$(jq -c . <<<'[
		["", "alpha", "8000"], ["0,1", "alpha", "8020"], ["2,3", "alpha", "8060"],
		["4,5", "alpha", "8100"], ["6", "alpha", "8140"], ["7", "alpha", "8160"]]')"
	router=(--policy cache_aware --pd-disaggregation --prefill http://alpha:8020 8021
		--prefill http://alpha:8060 8061 --prefill http://alpha:8100 8101
		--decode http://beta:8020)
	same "$(calls 'select(.gpus == "") | .words[7:-2] | join(" ")')" "[\"${router[*]}\"]"
	same "$(calls 'select(.gpus == "0,1") | .words | .[index("--encoder-urls") + (1, 2)]')" \
		'["http://alpha:8140","http://alpha:8160"]'
	start 1
	same "$(calls '[.gpus, flag("--host", "--port", "--disaggregation-mode")]')" \
		'[["0,1,2,3","beta","8020","decode"]]'
	run -2 start 2
	FAKE_STATUS=7 run -7 start 1
}

@test "a worker that is wider than a host spans several" {
	export HOST0=alpha HOST1=beta

	launch --tp 16
	start 1
	same "$(calls '[.gpus, flag("--nnodes", "--node-rank", "--dist-init-addr")]')" \
		'[["0,1,2,3,4,5,6,7","2","1","alpha:8002"]]'
	launch --tp 16 --backend vllm
	start 1
	same "$(calls '[flag("--master-addr"), any(.words[]; . == "--headless")]')" \
		'[["alpha",true]]'
	launch --tp 16 --backend trtllm
	start 0
	same "$(calls '.words[:7]')" \
		'[["mpirun","-n","16","-H","alpha:8,beta:8","trtllm-llmapi-launch","trtllm-serve"]]'
}

@test "TensorRT-LLM's proxy gets its servers in a file" {
	launch --backend trtllm --set engine.mode=disaggregated --set router.policy=least_loaded \
		--set 'engine.workers={prefill: {parallelism: {replicas: 2}}, decode: {}}'
	HOST0=alpha start
	jq -r 'select(.words[1] == "disaggregated") | .file' calls/* | diff - <(
		cat <<-'EOF'
			hostname: alpha
			port: 8000
			context_servers:
			  num_instances: 2
			  urls: ['alpha:8020', 'alpha:8040']
			  router:
			    type: load_balancing
			generation_servers:
			  num_instances: 1
			  urls: ['alpha:8060']
			  router:
			    type: load_balancing
		EOF
	)
}

@test "a hostile name stays text" {
	name=$'-a \'b\' "c" $(touch pwned) `touch pwned`;\\\nEOF\ntouch pwned #'
	mkdir -- "$name"
	cp "$ROOT/share/models/meta-llama--Llama-3.1-8B.json" "./$name/config.json"
	sed 's/^device:.*/device: "x\\ntouch pwned"/' "$ROOT/share/hardware/h200_sxm.yaml" >gpu.yaml

	for backend in vllm sglang trtllm; do
		launch --backend $backend --model "$name" --hardware gpu.yaml
		for what in 0 bench; do
			start $what
			jq -e --arg name "./$name" 'any(.words[]; . == $name)' calls/*
		done
		[ ! -e pwned ]
		same "$(reading h200_sxm .engine.model "$(<launch.sh)" | jq -r .)" "./$name"
		cp launch.sh $backend.sh
	done
	command -v shellcheck || skip "shellcheck is not installed"
	shellcheck --norc ./*.sh
}

@test "the examples' scripts pass shellcheck" {
	command -v shellcheck || skip "shellcheck is not installed"
	for example in disaggregated encoder-pool encoder-prefill-decode kv-router; do
		for backend in vllm sglang trtllm; do
			aisim-compile "$ROOT/share/examples/$example.yaml" --backend $backend \
				--emit launch -o $example-$backend.sh
			bash -n $example-$backend.sh
		done
	done
	shellcheck --norc ./*.sh
}

@test "what cannot be launched is named, in the script and in a note" {
	huge='{type: fixed, blocks: 9000000}'
	steady='{type: constant_rate, requests_per_second: 1}'
	sessions='{source: {type: synthetic-session}, load: {}, stop: {sessions: 1}}'

	while IFS='|' read -r backend setting words; do
		run -0 --separate-stderr launch --backend "$backend" --set "$setting"
		said "$words"
		has "$words"
	done <<-EOF
		vllm|router.policy=kv_router|Dynamo's KV router is not launched
		vllm|engine.workers.encoder={}|the proxy that sends images
		trtllm|engine.max_pixels=200000|no flag for max_pixels
		trtllm|engine.gemm_quant_mode=fp8|no flag gives the weights
		sglang|engine.kvcache_quant_mode=int8|no flag for this type of KV
		sglang|$WORKER.kv_cache.capacity=$huge|the fixed KV capacity is more
		sglang|traffic={source: {}, load: $steady, stop: {requests: 1}}|always Poisson
		sglang|traffic=$sessions|there is no benchmark command
	EOF
	run -1 start bench
}

@test "a random configuration's script gives its engine back, in every release" {
	for release in sglang-1.0.1 sglang-0.5.19 vllm-0.36.0 vllm-0.30.0 trtllm-1.3.0; do
		"$ROOT/tests/parsers/read-back" $release "${release%-*}" "${release#*-}" \
			"${LAUNCH_ROUNDS:-6}"
	done
}

@test "YAML with only a model, a GPU and a context gives the spec of the bare command" {
	for model in $SMALL $MOE "$VLM" Qwen/Qwen3.5-27B; do
		while read -r backend command; do
			options=(--hardware h200_sxm --set engine.database_mode=SOL)
			same "$(aisim-compile "${options[@]}" --from-launch "$command 4096")" \
				"$(aisim-compile "${options[@]}" --model "$model" \
					--backend "$backend" --set engine.context_length=4096)"
		done <<-EOF
			vllm vllm serve $model --max-model-len
			sglang sglang serve --model-path $model --context-length
			trtllm trtllm-serve $model --max_seq_len
		EOF
	done
}

@test "a bare command has the engine's own defaults on that GPU" {
	filter='[w.scheduler.max_batched_tokens, w.scheduler.max_sequences, w.kv_cache.block_size]'

	same "$(reading a100_sxm "$filter" "vllm serve $SMALL")" '[2048,256,64]'
	same "$(reading b200_sxm "$filter" "vllm serve $SMALL")" '[16384,1024,64]'
	same "$(reading h100_sxm "$filter" \
		"vllm serve $SMALL --no-enable-chunked-prefill --max-model-len 32K")" \
		'[32768,1024,64]'
	same "$(reading h100_sxm "$filter" "vllm serve $SMALL --performance-mode throughput")" \
		'[16384,2048,64]'
	same "$(reading h200_sxm "$filter" "vllm serve $MOE -dp 2 -ep --max-num-active-seqs 9 \
		--all2all-backend deepep_low_latency")" '[256,9,64]'
	same "$(reading l40s "$filter | del(.[1])" "sglang serve --model $SMALL")" '[4096,1]'
	same "$(reading b200_sxm "$filter | del(.[1])" "sglang serve --model $SMALL")" '[16384,64]'
	same "$(reading h200_sxm "$filter" "trtllm-serve $SMALL")" '[8192,2048,32]'
}

@test "an image's tag names the release, over the file and under the options" {
	filter='.config.engine | [.backend_version, .workers.aggregated.kv_cache.block_size]'
	tagged=(--from-launch "docker run vllm/vllm-openai:v0.17.0-cu130 $SMALL")
	echo 'engine: {hardware: h100_sxm, backend_version: 0.35.0}' >run.yaml

	same "$(aisim-compile run.yaml "${tagged[@]}" | jq -c "$filter")" '["0.17.0",16]'
	same "$(aisim-compile run.yaml "${tagged[@]}" --set engine.backend_version=0.36.0 |
		jq -c "$filter")" '["0.36.0",64]'
	same "$(aisim-compile run.yaml --from-launch "docker run vllm/vllm-openai:latest $SMALL" |
		jq -c "$filter")" '["0.35.0",64]'
	same "$(reading h100_sxm .engine.backend_version \
		"docker run lmsysorg/sglang:v0.5.19-cu129 sglang serve --model $SMALL")" '"0.5.19"'
}

@test "a flag that the release refuses is a warning in the spec" {
	while read -r refusing accepting flag command; do
		for release in "$refusing" "$accepting"; do
			aisim-compile --hardware h200_sxm --from-launch "$command" \
				--set "engine.backend_version=$release" -o "$release.json" 2>notes
		done
		holds "$refusing.json" "any(.[0].warnings[]; test(\"does not accept $flag\"))"
		holds "$accepting.json" 'all(.[0].warnings[]?; test("does not accept") | not)'
	done <<-EOF
		1.0.1 0.5.19 --enable-dp sglang serve --model $MOE --enable-dp-attention
		0.5.19 1.0.1 --attn-dp-size sglang serve --model $MOE --tp 2 --attn-dp-size 2
		1.0.1 0.5.19 --disable-cuda-graph sglang serve --model $SMALL --disable-cuda-graph
		1.0.1 0.5.19 --show-time-cost sglang serve --model $SMALL --show-time-cost
		0.30.0 0.36.0 --device-memory vllm serve $SMALL --device-memory-utilization 0.8
		0.36.0 0.11.0 --swap-space vllm serve $SMALL --swap-space 4
		1.3.0 1.2.0 moe_config trtllm-serve $MOE --set moe_config.backend=WIDEEP
	EOF
}

@test "a switch is turned off in any of vLLM's ways" {
	echo 'no-enable-prefix-caching: true' >off.yaml
	echo 'no-enable-prefix-caching: false' >on.yaml

	for words in --no-enable-prefix-caching --disable-prefix-caching '--config off.yaml' \
		--enable-prefix-caching=False '--enable-prefix-caching False'; do
		same "$(reading h200_sxm w.kv_cache.prefix_caching "vllm serve $SMALL $words")" \
			false
	done
	same "$(reading h200_sxm w.kv_cache.prefix_caching "vllm serve $SMALL --config on.yaml")" \
		true
	same "$(reading h200_sxm .engine.enable_chunked_prefill \
		"vllm serve --enable-chunked-prefill=False $SMALL --max-model-len 4096")" false
}

@test "a limit on tokens bounds what the memory fraction leaves" {
	tokens() {
		aisim-compile --hardware h100_sxm --emit memory \
			--from-launch "sglang serve --model $SMALL --mem-fraction-static 0.5 $*" |
			jq .kv_tokens
	}

	same "$(tokens --max-total-tokens 5000)" 5000
	same "$(tokens --max-total-tokens 5000000)" "$(tokens)"
}

@test "the pixel budget is the server's, with or without traffic, and is written back" {
	budget='{"max_pixels": 1048576}'

	for command in "vllm serve $VLM --mm-processor-kwargs '$budget'" \
		"sglang serve --model $VLM --mm-process-config '{\"image\": $budget}'"; do
		aisim-compile --hardware h200_sxm --from-launch "$command" -o spec.json 2>notes
		holds spec.json '.[0] | del(.config) | [.. | objects | select(has("resize")).max_pixels] == [1048576]'
		aisim-compile --hardware h200_sxm --from-launch "$command" \
			--emit launch -o launch.sh
		has '"max_pixels":1048576'
	done
}

@test "a model's overrides and type are read and written back" {
	rope='{"rope_scaling":{"rope_type":"yarn","factor":4}}'

	for words in "--hf-overrides '$rope'" \
		"--hf-overrides.rope_scaling.rope_type yarn --hf-overrides.rope_scaling.factor=4" \
		"--rope-scaling '$(jq .rope_scaling <<<"$rope")'"; do
		command="vllm serve Qwen/Qwen3-8B --dtype float $words"
		same "$(reading h200_sxm '.engine | [.dtype, (.model_overrides | fromjson)]' \
			"$command")" "[\"float32\",$rope]"
	done
	launch --model Qwen/Qwen3-8B --set engine.dtype=float32 \
		--set "engine.model_overrides='$rope'"
	start
	same "$(calls '[flag("--dtype"), (flag("--json-model-override-args") | fromjson)]')" \
		"[[\"float32\",$rope]]"
}

@test "a server that takes only text is read, and written in its engine's way" {
	for words in --language-model-only \
		'--limit-mm-per-prompt.image 0 --limit-mm-per-prompt.video 0'; do
		same "$(reading h200_sxm .engine.multimodal "vllm serve $VLM $words")" '"disabled"'
	done
	launch --set engine.multimodal=disabled --backend vllm
	has --language-model-only
	launch --set engine.multimodal=disabled
	has --disable-multimodal
}

@test "Dynamo's workers take their engines' flags, and its frontend routes" {
	filter='[.engine.backend, .router.policy, (.engine.workers[].parallelism.tensor)]'
	worker="python3 -m dynamo.vllm --model $SMALL"
	both='--kv-transfer-config.kv_connector NixlConnector --kv-transfer-config.kv_role kv_both'

	same "$(reading h200_sxm "$filter" "$worker -tp 2" "python3 -m dynamo.frontend")" \
		'["vllm","round_robin",2]'
	same "$(reading h200_sxm "$filter" "$worker $both -tp 4" \
		"$worker $both --is-prefill-worker" \
		"DYN_ROUTER_MODE=kv python3 -m dynamo.frontend")" '["vllm","kv_router",1,4]'
	worker="python3 -m dynamo.sglang --model-path $SMALL --disaggregation-mode"
	same "$(reading h200_sxm "$filter" "$worker prefill --tp 2" "$worker decode")" \
		'["sglang","round_robin",2,1]'

	# Here the file goes over the command line, and the overrides over both.
	printf '%s\n' 'max_batch_size: 3' 'max_num_tokens: 999' >extra.yaml
	same "$(reading h200_sxm 'w | [.parallelism.tensor, .scheduler.max_sequences,
		.scheduler.max_batched_tokens]' "python3 -m dynamo.trtllm --model-path $SMALL \
		--tensor-parallel-size 2 --max-batch-size 40 --extra-engine-args extra.yaml \
		--override-engine-args '{\"max_num_tokens\": 2048}'")" '[2,3,2048]'
}

@test "common harmless flags do not warn, and those that change the run do" {
	run -0 --separate-stderr reading h200_sxm 1 "HF_TOKEN=x vllm serve $SMALL \
		--enable-auto-tool-choice --tool-call-parser llama3_json \
		--structured-outputs-config.backend xgrammar \
		--override-generation-config '{\"temperature\": 0.6}' --no-enable-log-requests \
		--no-disable-custom-all-reduce --stream-interval 1 --api-server-count 1"
	[[ $stderr != *WARNING* ]]
	run -0 --separate-stderr reading h200_sxm 1 "NCCL_SHM_DISABLE=1 vllm serve $SMALL \
		--override-generation-config '{\"max_new_tokens\": 64}' \
		--no-scheduler-reserve-full-isl"
	said "out: NCCL_SHM_DISABLE, --override-generation-config.max_new_tokens, --no-scheduler"
}

@test "data parallelism gives ranks or replicas, as in each engine" {
	filter='w.parallelism | [.replicas, .tensor, .attention_data, .moe_expert]'

	same "$(reading h200_sxm "$filter" "vllm serve $MOE -tp 2 -dp 4 -ep")" '[1,2,4,8]'
	same "$(reading h200_sxm "$filter" "vllm serve $SMALL -tp 2 -dp 4")" '[4,2,1,null]'
	same "$(reading h200_sxm "$filter" "sglang serve --model $MOE --tp 4 --dp 2")" \
		'[2,4,1,null]'
	same "$(reading h200_sxm "$filter" \
		"sglang serve --model $MOE --tp 4 --dp 2 --enable-dp-attention --ep 2")" '[1,2,2,2]'
	same "$(reading h200_sxm "$filter" \
		"trtllm-serve $MOE --tp_size 4 --enable_attention_dp --ep_size 4")" '[1,1,4,4]'
	same "$(reading h200_sxm '[w.parallelism.replicas, .router.policy]' "vllm serve $SMALL" \
		"vllm-router --worker-urls a b c")" '[3,"cache_aware"]'
	same "$(reading h200_sxm w.parallelism.replicas "vllm serve $SMALL" \
		"vllm-router --worker-urls \"http://\${HOST:?is not set}:80\" b")" 2
	same "$(reading h200_sxm "$filter" "sglang serve --model $MOE --tp 8 --attn-dp-size 8")" \
		'[1,1,8,null]'

	# A server is the router of its own replicas.
	server="sglang serve --model $SMALL --dp 2"
	same "$(reading h200_sxm .router.policy "vllm serve $SMALL -dp 2")" '"least_loaded"'
	same "$(reading h200_sxm .router.policy "$server")" '"round_robin"'
	same "$(reading h200_sxm .router.policy "$server --load-balance-method total_requests")" \
		'"least_loaded"'
}

@test "the delays of SGLang and TensorRT-LLM have their engines' names" {
	launch --set "$WORKER.scheduler.receive_interval=30"
	has "--scheduler-recv-interval 30"
	same "$(reading h200_sxm w.scheduler.receive_interval "$(<launch.sh)")" 30

	launch --backend trtllm \
		--set "$WORKER.scheduler={batch_wait_passes: 20, batch_wait_ratio: 0.9}"
	has "batch_wait_timeout_iters: 20"
	has "batch_wait_max_tokens_ratio: 0.9"
	same "$(reading h200_sxm 'w.scheduler | [.batch_wait_passes, .batch_wait_ratio]' \
		"$(<launch.sh)")" '[20,0.9]'
}

@test "SGLang's flag for CUDA IPC overrides its older switches" {
	local server="sglang serve --model-path $VLM" old=SGLANG_USE_CUDA_IPC_TRANSPORT

	launch --set "$WORKER.vision.cuda_ipc=true"
	has "--mm-feature-transport cuda_ipc"
	for command in "$(<launch.sh)" "$old=1 $server" \
		"$old=0 $server --keep-mm-feature-on-device"; do
		same "$(reading h200_sxm w.vision.cuda_ipc "$command")" true
	done
	for command in "$old=false $server" "$old=1 $server --mm-feature-transport cpu"; do
		same "$(reading h200_sxm w.vision.cuda_ipc "$command")" false
	done
}

@test "a 16-bit cache is asked for where SGLang would choose fp8" {
	launch --model GLM-5-FP8 --tp 8 --hardware b200_sxm --set engine.kvcache_quant_mode=bfloat16
	has "--kv-cache-dtype bfloat16"
}

@test "vLLM's image is a server, unless its entry point is replaced" {
	local docker='docker run --gpus all --ulimit memlock=-1 -p 8000:8000 --name vllm-openai'
	local image=vllm/vllm-openai:v0.30.0

	for command in "$docker $image --model $SMALL" "$docker docker.io/vllm/vllm-openai $SMALL" \
		"docker pull $image; $docker $image $SMALL" \
		"$docker --entrypoint '' $image vllm serve $SMALL"; do
		run -0 --separate-stderr \
			reading h200_sxm '[.engine.backend, w.parallelism.tensor]' "$command -tp 2"
		same "$output" '["vllm",2]'
		[[ $stderr != *WARNING* ]]
	done
	refuses 2 "found no server" aisim-compile \
		--hardware h200_sxm --from-launch "$docker --entrypoint bash $image"
}

@test "a command is split as a shell would" {
	command=$(
		cat <<-EOF
			export SGLANG_VLM_CACHE_SIZE_MB=7 # a comment, with a ' in it
			HF_TOKEN='a b' nohup /usr/bin/python3 -m sglang.launch_server \\
			    --model-path="Qwen/"'Qwen3-VL'-8B\\-Instruct --port \$((8000 + 1)) \\
			    --mem-frac 0.75 --tp-size=2 >log 2>&1 &
		EOF
	)

	same "$(reading h200_sxm '[.engine.model, w.vision.cache_mib,
		w.kv_cache.capacity.memory_fraction, w.parallelism.tensor]' "$command")" \
		"[\"$VLM\",7,0.75,2]"
	same "$(reading h200_sxm '[.engine.model, w.scheduler.max_sequences]' \
		"vllm serve --trust-remote-code --port 1 $SMALL --max_num_seqs 5")" \
		"[\"$SMALL\",5]"
}

@test "an options file is read, under the command line" {
	printf '%s\n' 'max_batch_size: 3' 'max_num_tokens: 999' \
		'kv_cache_config: {dtype: fp8, host_cache_size: 1000000000}' >extra.yaml
	printf 'model: %s\ntensor-parallel-size: 2\nenable-prefix-caching: false\n' $SMALL \
		>vllm.yaml

	run -0 --separate-stderr reading h200_sxm '[w.scheduler |
		.max_sequences, .max_batched_tokens] + [.engine.kvcache_quant_mode, w.host_loop]' \
		"trtllm-serve $SMALL --max_batch_size 40 --extra_llm_api_options extra.yaml \
		--set disable_overlap_scheduler=true"
	same "$output" '[40,999,"fp8",false]'
	said "max_batch_size: irrelevant: the command line overrides it"
	said "kv_cache_config.host_cache_size: modelled"
	same "$(reading h200_sxm '[w.parallelism.tensor, w.kv_cache.prefix_caching]' \
		"vllm serve --config vllm.yaml")" '[2,false]'
}

@test "each flag gets a verdict, and the unsupported ones a warning" {
	run -0 --separate-stderr reading h200_sxm 1 \
		"VLLM_NEW=1 vllm serve $SMALL -tp 1 --api-key hunter2 --dtype auto -ep \
		--enforce-eager --cpu-offload-gb 4 \
		--kv-cache-dtype nvfp4 --brand-new 1 2"

	warning='WARNING: the real run may differ, as the prediction leaves out'
	names='VLLM_NEW, --cpu-offload-gb, --kv-cache-dtype, --brand-new'
	diff - <(sed -E 's/^aisim-compile: (note: )?//' <<<"$stderr") <<-EOF
		engine.api keeps what clients depend on: --api-key
		vllm serve: VLLM_NEW: unsupported: aisim does not know it
		vllm serve: -tp: modelled
		vllm serve: --api-key: irrelevant
		vllm serve: --dtype: modelled
		vllm serve: -ep: irrelevant: it has no effect here
		vllm serve: --enforce-eager: modelled
		vllm serve: --cpu-offload-gb: unsupported: this use of host memory is not modelled
		vllm serve: --kv-cache-dtype: unsupported: 'nvfp4' is not modelled
		vllm serve: --brand-new: unsupported: aisim does not know it
		$warning: $names
	EOF
}

@test "the commands go over the file, and options over the commands" {
	cat >run.yaml <<-'EOF'
		engine:
		  model: x
		  hardware: a100_sxm
		  workers: {aggregated: {context_length: 99, scheduler: {max_sequences: 3}}}
		evaluation: {sla: {ttft_ms: 5}}
	EOF

	aisim-compile run.yaml \
		--from-launch "vllm serve /data/checkpoint -tp 4 --max-model-len 5000" \
		--model $SMALL --tp 2 --hardware h100_sxm -o spec.json
	holds spec.json '.[0] | .config.evaluation.sla.ttft_ms == 5 and
		(.engine.aggregated |
		[.gpus, .context_length, .scheduler.max_sequences] == [2, 5000, 1024])'
}

@test "benchmark clients are read with their own defaults" {
	server="vllm serve $VLM"
	filter='.traffic | [.source.input_tokens, .source.output_tokens, .load.type,
		.load.concurrency, .load.warmup_requests, .stop.requests]'

	same "$(reading h200_sxm "$filter" "$server" "vllm bench serve")" \
		'[1024,128,"concurrency",1000,0,1000]'
	same "$(reading h200_sxm "$filter" "$server" \
		"python3 -m sglang.bench_serving --dataset-name random --max-concurrency 4")" \
		'[{"uniform":[1,1024]},{"uniform":[1,1024]},"concurrency",4,1,1000]'
	same "$(reading h200_sxm "$filter + [.source.cached_prefix_tokens]" "$server" \
		"vllm bench serve --random-input-len 100 --random-prefix-len 30 \
		--random-range-ratio 0.25 --request-rate 3 --burstiness inf")" \
		'[{"uniform":[105,155]},{"uniform":[96,160]},"constant_rate",null,0,1000,30]'
	# The chat template's tokens are added to the flag's length in the replay.
	same "$(reading h200_sxm '.traffic.source |
		[.input_tokens, (.images | .width, .encoding)]' \
		"$server" "python3 -m sglang.benchmark.server_traffic --dataset-name image \
		--image-count 3 --random-range-ratio 1")" '[1024,1920,"jpeg"]'
	same "$(reading h200_sxm '[(.traffic.source.images.mix[] | .width), .evaluation.sla[]]' \
		"$server" \
		"vllm bench serve --dataset-name random-mm --goodput tpot:20 ttft:300")" \
		'[256,1280,300,20]'

	rejected "the default of --dataset-name: unsupported" "$server" \
		"python3 -m sglang.bench_serving"
	said "traffic.source: missing"
}

@test "ranges of lengths survive the trip through each client" {
	while read -r backend source; do
		traffic="traffic={source: $source, load: {}, stop: {requests: 5}}"
		launch --backend "$backend" --set "$traffic"
		lacks "cannot draw"
		same "$(reading h200_sxm '.traffic | del(.endpoint)' "$(<launch.sh)")" \
			"$(compile --set "$traffic" | jq -c .config.traffic)"
	done <<-EOF
		vllm {input_tokens: {uniform: [103, 997]}, output_tokens: {uniform: [1, 9]}, \
		cached_prefix_tokens: 50}
		sglang {input_tokens: {uniform: [300, 900]}, output_tokens: {uniform: [10, 30]}}
		trtllm {input_tokens: {uniform: [800, 1200]}, output_tokens: {uniform: [80, 120]}}
	EOF
}

@test "a bad command gets a clear error" {
	server="vllm serve $SMALL"

	rejected "--from-launch: found no server, router or benchmark client" "ls -l"
	rejected "a ' quote is not closed" "$server --host 'x"
	rejected "names no model" "vllm serve -tp 2"
	rejected "did you mean '$SMALL'" "vllm serve ${SMALL}b1"
	rejected "-tp: needs a value" "$server -tp"
	rejected "-tp: expected an integer from 1 to 2147483647, got 'two'" "$server -tp two"
	rejected "-tp: the value of '\$N' cannot be known" "$server -tp \$N"
	rejected "'\$MORE' cannot be known" "$server --port 1 \$MORE"
	rejected "unexpected argument 'extra'" "$server extra"
	rejected "--from-launch: $WORKER.parallelism.tensor: 3 GPUs cannot split" "$server -tp 3"
	rejected "refuses it together with --attn-dp-size" \
		"sglang serve --model $MOE --tp 2 --dp 2 --attn-dp-size 2"
	rejected "absent.yaml" "trtllm-serve $SMALL --config absent.yaml"
	rejected "two engines, vllm and trtllm" "$server" "trtllm-serve $SMALL"
	rejected "two models" "$server" "vllm serve $MOE"
	rejected "differ in parallelism.tensor" "$server" "$server -tp 2"
	rejected "both prefill and decode servers" \
		"sglang serve --model $SMALL --disaggregation-mode prefill"
	rejected "kv_producer or kv_consumer" "$server --kv-transfer-config \
		'{\"kv_connector\":\"NixlConnector\",\"kv_role\":\"kv_both\"}'"
	rejected "no command starts one" "sglang serve --model $VLM --language-only"
	rejected "must divide the tensor size" \
		"sglang serve --model $MOE --tp 2 --dp 4 --enable-dp-attention"
	rejected "expected HEIGHTxWIDTH" "$server" \
		"python -m sglang.bench_serving --dataset-name image --image-resolution big"
	rejected "not valid UTF-8" "$server "$'\xff'
	refuses 2 "--hardware: engine.hardware: 'h9'" aisim-compile --from-launch "$server" \
		--hardware h9
	refuses 2 "its default depends on the GPU" aisim-compile \
		--from-launch "$server --performance-mode throughput"
}
