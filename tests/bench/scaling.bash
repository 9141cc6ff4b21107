# The rows that set one of our runs against another.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

scaling_rows() {
	local router backend blocks images pool policy

	"$1" requests-10-million ten_million
	for router in "${routers[@]}"; do
		"$1" "workers-1024-$router" growth "$([ "$router" = round_robin ] && echo 2 || echo 3)" \
			fleet.yaml --set "router.policy=$router" -- "${fleet_of_1024[@]}"
	done

	for backend in sglang vllm trtllm; do
		"$1" "clients-4096-$backend" growth 2 closed-loop.yaml --set engine.backend=$backend "${roomy[@]}" \
			-- --set traffic.load.concurrency=4096
	done
	blocks=$worker.kv_cache.block_size
	for backend in sglang vllm trtllm; do
		"$1" "blocks-16-$backend" growth 2 closed-loop.yaml --set engine.backend=$backend --set "$blocks=512" \
			-- --set "$blocks=16"
	done
	"$1" links-saturated growth 2.5 saturated-links.yaml -- \
		--set engine.workers.prefill.parallelism.replicas=400 --set engine.workers.decode.parallelism.replicas=400 \
		--set traffic.load.requests_per_second=2400 --set traffic.stop.requests=8000
	"$1" images compare 2 closed-loop.yaml -- images.yaml
	"$1" video compare 2 closed-loop.yaml -- video.yaml
	"$1" prompts-100000 growth 2 closed-loop.yaml "${roomy[@]}" --set engine.context_length=131072 \
		--set "$worker.scheduler.max_batched_tokens=1000000" -- --set traffic.source.input_tokens=100000

	# No other path through the simulator may cost much more than the plain one.
	images=(--set engine.model=Qwen/Qwen3-VL-8B-Instruct --set 'traffic.source.images={width: 512, height: 512, count: 2}')
	pool='{mode: native, replicas: 2, transfer: {bandwidth_gb_per_second: 50}}'
	"$1" path-attention-dp-4 growth 3 closed-loop.yaml -- --set "$worker.parallelism.attention_data=4"
	for backend in sglang vllm trtllm; do
		"$1" "path-pipeline-4-$backend" growth 3 closed-loop.yaml \
			-- --set engine.backend=$backend --set "$worker.parallelism.pipeline=4"
		"$1" "path-disaggregated-$backend" compare 3 closed-loop.yaml -- disaggregated.yaml \
			--set engine.backend=$backend --set 'traffic.load={concurrency: 64}' --set traffic.stop.requests=100000
	done
	for router in "${routers[@]}"; do
		"$1" "path-$router" growth 3 closed-loop.yaml -- --set "router.policy=$router" \
			--set "$worker.parallelism.replicas=4" --set traffic.source.cached_prefix_tokens=256
	done
	"$1" path-vllm-images growth 3 closed-loop.yaml -- --set engine.backend=vllm "${images[@]}"
	"$1" path-tokenization growth 3 closed-loop.yaml -- --set engine.tokenization.per_input_token_us=1
	"$1" path-encoder-pool growth 3 closed-loop.yaml -- "${images[@]}" --set "engine.workers.encoder=$pool"

	for backend in sglang vllm trtllm; do
		"$1" "feature-speculation-$backend" growth 2 closed-loop.yaml --set engine.backend=$backend \
			-- "${drafts[@]}"
		"$1" "feature-offload-$backend" growth 2 sessions.yaml --set engine.backend=$backend \
			-- "${host_cache[@]}"
	done
	"$1" feature-context-decode growth 2 closed-loop.yaml "${deepseek[@]}" -- "${decode_context[@]}"
	"$1" feature-context-prefill growth 2 closed-loop.yaml "${deepseek[@]}" --set engine.backend=sglang \
		-- --set "$worker.parallelism={prefill_context: 8, moe_expert: 8}"

	# The fixed fleet has the size that the autoscaled run's report compares itself with.
	for policy in hpa planner; do
		"$1" "day-autoscaled-$policy" compare 2 day.yaml --set "$worker.parallelism.replicas=5" \
			-- day.yaml --set "autoscaler={policy: $policy, max_replicas: 16}"
	done
}

# scaling_line TITLE BEFORE AFTER RATIO LIMIT
scaling_line() {
	judge "$4 <= $5"
	scaling_cells "$1" "$(rounded "$2")" "$(rounded "$3")" "$(rounded "$4")" "$5" "$verdict"
}

scaling_cells() {
	line '%-33s %8s %7s %9s %7s  %s' 'Growth, in CPU ms|before|after|ratio|at most|' "$@"
}

column() {
	cut -d ' ' -f "$1" | median
}

# pairs_line LIMIT: of the file pairs, which has a time before and after on each line.
pairs_line() {
	scaling_line "$row" "$(column 1 <pairs)" "$(column 2 <pairs)" \
		"$(awk '{ print $2 / $1 }' pairs | median)" "$1"
}

# split ARGUMENT... sets before and after to the arguments on each side of "--".
split() {
	before=()
	while [ "$1" != -- ]; do
		before+=("$1")
		shift
	done
	after=("${@:2}")
}

# compare LIMIT WORKLOAD... -- WORKLOAD...
# The two take turns, so that a change in the machine's load falls on both.
compare() {
	local before after

	split "${@:2}"
	for _ in 1 2 3; do
		pipeline_ms "${before[@]}"
		pipeline_ms "${after[@]}"
	done | paste -d ' ' - - >pairs
	pairs_line "$1"
}

# growth LIMIT WORKLOAD... -- OPTION...: a workload, without and with the options.
growth() {
	local before after

	split "${@:2}"
	compare "$1" "${before[@]}" -- "${before[@]}" "${after[@]}"
}

# weighed REQUESTS leaves each program's peak memory in a file.
weighed() {
	weigh() {
		command time -f %M -o "$requests.$1.kib" "$@"
	}

	local requests=$1

	weigh aisim-compile closed-loop.yaml --set "traffic.stop.requests=$requests" |
		weigh aisim-trace | weigh aisim-replay | weigh aisim-score >reports.jsonl
}

mib() {
	awk '{ kib += $1 } END { print kib / 1024 }' "$@"
}

ten_million() {
	local few=1000000 many=10000000 requests before after

	for requests in $few $many $few $many $few $many; do
		cpu_ms weighed "$requests"
		check_all_served
	done | paste -d ' ' - - >pairs
	pairs_line 11

	before=$(mib $few.aisim-replay.kib)
	after=$(mib $many.aisim-replay.kib)
	scaling_line "  replay's memory, MiB" "$before" "$after" "$after / $before" 1.1
	before=$(mib $few.*.kib)
	after=$(mib $many.*.kib)
	judge "$after < 256"
	scaling_cells "  the pipeline's memory, MiB" "$(rounded "$before")" "$(rounded "$after")" '' '256 MiB' "$verdict"
}
