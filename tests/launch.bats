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
		--set engine.kvcache_quant_mode=fp8
		--set "$WORKER.kv_cache.capacity.memory_fraction=0.95"
		--set 'traffic={source: {input_tokens: 4096}, load: {}, stop: {requests: 10}}')
	launch "${options[@]}"
	compile "${options[@]}" -o spec.json

	# The context is nine tenths of the cache, in steps of 256.
	holds spec.json '.[0].engine.aggregated |
		(.kv.tokens | near(22600; 0.02)) and .context_length == 20224'
	start
	same "$(calls '[flag("--max-model-len", "--gpu-memory-utilization",
		"--kv-cache-dtype")]')" '[["20224","0.95","fp8"]]'
	same "$(aisim-compile --hardware h100_sxm --from-launch "$(<launch.sh)" | jq -c .engine)" \
		"$(jq -c .engine spec.json)"

	run --separate-stderr launch "${options[@]}" --set engine.context_length=32768
	said "the context is cut to what the cache holds"
	has "--max-model-len auto"
	launch "${options[@]}" --set engine.context_length=8192
	has "--max-model-len 8192"
}

@test "fault 17: the benchmark sends the same images, lengths and load" {
	traffic='traffic={source: {input_tokens: 300, output_tokens: 70,
		images: {width: 1024, height: 768, count: 2, encoding: jpeg}},
		load: {type: poisson, requests_per_second: 2.5, max_concurrency: 9},
		stop: {requests_per_load_unit: 20}}'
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
		same "$(reading h200_sxm '.traffic | del(.stop)' "$(<launch.sh)")" \
			"$(compile --set "$traffic" | jq -c '.config.traffic | del(.stop)')"
	done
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

@test "our defaults are written out where the engines' differ" {
	launch --backend vllm
	has "--block-size 64"
	launch --backend trtllm
	has "enable_chunked_prefill: true"
	has "disable_overlap_scheduler: true"
	launch --set engine.mode=disaggregated \
		--set 'engine.workers={prefill: {}, decode: {host_loop: true}}'
	start
	same "$(calls '[flag("--disaggregation-mode", "--max-running-requests"),
		any(.words[]; . == "--disable-overlap-schedule")]')" \
		'[[false],["decode","256",false],["prefill","1",true]]'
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
	same "$(calls '[flag("--tensor-parallel-size", "--data-parallel-size",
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
		vllm|engine.enable_chunked_prefill=false|without chunking
		vllm|$WORKER.scheduler.max_batched_tokens=100|max_sequences is lowered
		trtllm|engine.gemm_quant_mode=fp8|no flag gives the weights
		trtllm|$WORKER.kv_cache.block_size=24|needs a block_size
		sglang|engine.kvcache_quant_mode=int8|no flag for this type of KV
		sglang|$WORKER.kv_cache.capacity=$huge|the fixed KV capacity is more
		sglang|traffic={source: {}, load: $steady, stop: {requests: 1}}|always Poisson
		sglang|traffic=$sessions|there is no benchmark command
	EOF
	run -1 start bench
}

# pick WORD...: sets $pick to one of them.
pick() {
	shift $((RANDOM % $#))
	pick=$1
}

# choose KEY VALUE...: adds a random setting to $options.
choose() {
	pick "${@:2}"
	options+=(--set "$1=$pick")
}

# random_role BACKEND MODEL ROLE
random_role() {
	local role=engine.workers.$3
	local layouts=('{}' '{tensor: 2}' '{tensor: 4, pipeline: 2}' '{tensor: 8, pipeline: 2}')

	[ "$2" != $MOE ] || layouts+=('{tensor: 4, moe_expert: 4}' '{attention_data: 4}'
		'{attention_data: 16, moe_expert: 16}')
	[ "$2$1" != ${MOE}sglang ] || layouts+=('{tensor: 2, attention_data: 2, moe_expert: 2}')
	choose "$role.parallelism" "${layouts[@]}"
	choose "$role.parallelism.replicas" 1 2 5
	choose "$role.context_length" null 2048 4096
	choose "$role.scheduler.max_sequences" null 7 300
	choose "$role.scheduler.max_batched_tokens" 8192 20480
	choose "$role.kv_cache.block_size" null 16 128
	choose "$role.kv_cache.prefix_caching" true false
	choose "$role.kv_cache.capacity" '{}' '{memory_fraction: 0.83}' \
		'{type: fixed, blocks: 5000}' '{type: fixed, bytes: 3000000000}'
	choose "$role.timing.kvcache_quant_mode" null fp8 bfloat16
	case $1 in
	vllm)
		choose "$role.scheduler.async_scheduling" true false
		choose "$role.scheduler.prefill_schedule_interval" 1 3
		choose "$role.vision.encoder_parallel" tp dp
		;;
	sglang)
		choose "$role.host_loop" true false
		choose "$role.scheduler.policy" fcfs lpm lof
		choose "$role.scheduler.mixed_chunk" true false
		choose "$role.scheduler.prefill_decode_interval" 0 2
		choose "$role.scheduler.receive_interval" 1 30
		choose "$role.vision" '{}' '{cuda_ipc: true}' '{cache_mib: 0}' \
			'{cache_mib: 900, encoder_parallel: dp}'
		[ "$3" != decode ] || choose "$role.kv_cache.decode_radix_cache" true false
		;;
	trtllm)
		choose "$role.host_loop" true false
		choose "$role.scheduler.policy" fcfs guaranteed_no_evict max_utilization
		choose "$role.scheduler.batch_wait_passes" 0 20
		choose "$role.scheduler.batch_wait_ratio" 0 0.9
		choose engine.enable_chunked_prefill true false
		;;
	esac
}

@test "a random configuration's script gives its engine back" {
	RANDOM=6
	for ((round = 0; round < ${LAUNCH_ROUNDS:-8}; round++)); do
		for backend in vllm sglang trtllm; do
			pick $SMALL $MOE "$VLM"
			model=$pick
			pick h100_sxm h200_sxm b200_sxm gb200
			gpu=(--hardware "$pick" --set engine.database_mode=SOL)
			options=("${gpu[@]}" --model "$model" --backend "$backend")
			choose router.policy round_robin least_loaded
			[ "$model" != "$VLM" ] || choose engine.workers.encoder null \
				'{replicas: 3, tensor: 2, batch_size: 5}'
			[ "$model$backend" != ${SMALL}vllm ] ||
				choose engine.gemm_quant_mode null fp8
			pick aggregated "prefill decode"
			if [ "$pick" != aggregated ]; then
				options+=(--set engine.mode=disaggregated)
				[ $backend != sglang ] ||
					options+=(--set engine.kv_transfer.first_token=prefill)
			fi
			for role in $pick; do random_role $backend "$model" "$role"; done

			echo "${options[*]@Q}" >options
			aisim-compile "${options[@]}" --emit launch -o launch.sh 2>notes ||
				{ cat options notes && false; }
			aisim-compile "${options[@]}" -o scored.json 2>notes
			aisim-compile "${gpu[@]}" --from-launch "$(<launch.sh)" -o read.json \
				2>notes || { cat options notes && false; }
			same "$(grep unsupported notes)" ""
			jq -es '.[0].engine == .[1].engine' scored.json read.json >/dev/null ||
				{ cat options && false; }
		done
	done
}

@test "a bare command has the engine's own defaults on that GPU" {
	filter='[w.scheduler.max_batched_tokens, w.scheduler.max_sequences, w.kv_cache.block_size,
		.engine.enable_chunked_prefill, w.host_loop]'

	same "$(reading a100_sxm "$filter" "vllm serve $SMALL")" '[2048,256,16,true,null]'
	same "$(reading h100_sxm "$filter" "vllm serve $SMALL")" '[8192,1024,16,true,null]'
	same "$(reading b200_sxm "$filter" "vllm serve $SMALL")" '[16384,1024,16,true,null]'
	same "$(reading h100_sxm "$filter" \
		"vllm serve $SMALL --no-enable-chunked-prefill --max-model-len 32K")" \
		'[32768,1024,16,false,null]'
	same "$(reading l40s "$filter" "python -m sglang.launch_server --model $SMALL")" \
		'[4096,2048,1,true,true]'
	same "$(reading h200_sxm "$filter" "sglang serve --model-path $SMALL")" \
		'[8192,2048,1,true,true]'
	same "$(reading b200_sxm "$filter" "sglang serve --model-path $SMALL")" \
		'[16384,2048,64,true,true]'
	same "$(reading h200_sxm "$filter" "trtllm-serve $SMALL")" '[8192,2048,32,false,true]'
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
	for command in "$server" "$old=false $server" \
		"$old=1 $server --mm-feature-transport cpu"; do
		same "$(reading h200_sxm w.vision.cuda_ipc "$command")" null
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
		'kv_cache_config: {dtype: fp8, host_cache_size: 1000}' >extra.yaml
	printf 'model: %s\ntensor-parallel-size: 2\nenable-prefix-caching: false\n' $SMALL \
		>vllm.yaml

	run -0 --separate-stderr reading h200_sxm '[w.scheduler |
		.max_sequences, .max_batched_tokens] + [.engine.kvcache_quant_mode, w.host_loop]' \
		"trtllm-serve $SMALL --max_batch_size 40 --extra_llm_api_options extra.yaml \
		--set disable_overlap_scheduler=true"
	same "$output" '[40,999,"fp8",false]'
	said "max_batch_size: irrelevant: the command line overrides it"
	said "kv_cache_config.host_cache_size: unsupported"
	same "$(reading h200_sxm '[w.parallelism.tensor, w.kv_cache.prefix_caching]' \
		"vllm serve --config vllm.yaml")" '[2,false]'
}

@test "each flag gets a verdict, and the unsupported ones a warning" {
	run -0 --separate-stderr reading h200_sxm 1 \
		"VLLM_NEW=1 vllm serve $SMALL -tp 1 --api-key hunter2 --dtype auto -ep \
		--enforce-eager --speculative-config '{\"method\": \"ngram\"}' \
		--kv-cache-dtype nvfp4 --brand-new 1 2"

	warning='WARNING: the real run may differ, as the prediction leaves out'
	names='VLLM_NEW, --enforce-eager, --speculative-config, --kv-cache-dtype, --brand-new'
	diff - <(cut -d' ' -f3- <<<"$stderr") <<-EOF
		vllm serve: VLLM_NEW: unsupported: aisim does not know it
		vllm serve: -tp: modelled
		vllm serve: --api-key: irrelevant
		vllm serve: --dtype: irrelevant: this value changes nothing
		vllm serve: -ep: irrelevant: it has no effect here
		vllm serve: --enforce-eager: unsupported: passes are priced with CUDA graphs
		vllm serve: --speculative-config: unsupported: speculative decoding is not modelled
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
	server="vllm serve $VLM --mm-processor-kwargs.max_pixels 500000"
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
	same "$(reading h200_sxm '.traffic.source.images | [.width, .height, .encoding,
		.max_pixels]' "$server" \
		"python3 -m sglang.bench_serving --dataset-name image")" '[1920,1080,"jpeg",500000]'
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
		same "$(reading h200_sxm .traffic "$(<launch.sh)")" \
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
	rejected "-tp: '\$N' is for a shell to expand" "$server -tp \$N"
	rejected "'\$MORE' is for a shell to expand" "$server --port 1 \$MORE"
	rejected "unexpected argument 'extra'" "$server extra"
	rejected "--from-launch: $WORKER.parallelism.tensor: 3 GPUs cannot split" "$server -tp 3"
	rejected "sizes the KV cache, and so does --gpu-memory-utilization" \
		"$server --num-gpu-blocks-override 9 --gpu-memory-utilization 0.5"
	rejected "absent.yaml" "trtllm-serve $SMALL --config absent.yaml"
	rejected "loops are not followed" "for i in 1 2; do $server & done"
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
	refuses 2 "its default depends on the GPU" aisim-compile --from-launch "$server"
}
