# The benchmark's rows. `run` times them and `instructions` counts them, each with its own
# `row NAME METHOD [ARGUMENT]...` and its own function for each method:
#
#   against_core WORKLOAD...         The pipeline against the peer's replay alone.
#   against_predict WORKLOAD...      The pipeline against the peer's whole command.
#   against_recommend WORKLOAD...    The same for a search, and the two winners.
#   against_exhaustive WORKLOAD...   The default search against the exhaustive one.
#   two_threads WORKLOAD...          A search on two threads against one.
#   tenfold N MEMORY WRITER... -- JOB...
#       The job, on the files that WRITER prints for N and for ten times N. The file is its last
#       argument. No program's memory may grow more than MEMORY times.
#   against_release N LEAST WRITER... -- JOB...
#       On the file for N, the job is at least LEAST times as fast as with the release's programs.
#   decided_against_release LEAST FILE
#       The default search of the file decides LEAST times the release's candidates in a CPU second.
#   compare MOST WORKLOAD... -- WORKLOAD...   The second takes at most MOST times as long.
#   growth MOST WORKLOAD... -- OPTION...      Likewise a workload, without and with the options.
#
# `counted` names the programs that have an instruction budget in the rows that follow it.
# shellcheck shell=bash disable=SC2034 # counted is for instructions

worker=engine.workers.aggregated
backends=(sglang vllm trtllm)
routers=(round_robin least_loaded cache_aware kv_router)

# The most that memory grows with ten times the input, if a job streams it or must hold it.
streams=1.2
holds=12

rows() {
	peer_rows
	gain_rows
	tenfold_replay_rows
	tenfold_import_rows
	tenfold_report_rows
	size_rows
	feature_rows
}

peer_rows() {
	local backend

	counted="compile trace replay score"
	for backend in "${backends[@]}"; do
		row "replay-$backend" against_core closed-loop.yaml --set "engine.backend=$backend"
	done
	row replay-mooncake-sglang against_core mooncake.yaml
	row replay-mooncake-vllm against_core mooncake.yaml \
		--set engine.backend=vllm --set "$worker.kv_cache.block_size=16"
	row replay-disaggregated against_core disaggregated.yaml
	row replay-speculation against_core speculation.yaml
	row replay-offload against_core offload.yaml
	row replay-agents against_core agents.yaml
	row command-predict against_predict closed-loop.yaml --set traffic.stop.requests=100
	row command-search against_recommend search.yaml
}

gain_rows() {
	counted="compile trace replay score"
	row release-candidates against_release 2000 5 candidates 8 -- pipeline
	counted=compile
	row release-default-search decided_against_release 5 candidates.yaml
	counted=trace
	row release-import-csv against_release 500000 1.5 write_trace gateway csv \
		-- import --column arrival_ms=ts
	row release-import-jsonl against_release 500000 1.5 write_trace gateway jsonl \
		-- import --column arrival_ms=ts --column input_tokens=usage.prompt_tokens \
		--column output_tokens=usage.completion_tokens
	counted=compile
	row search-against-exhaustive against_exhaustive bursty-search.yaml
	row search-two-threads two_threads bursty-search.yaml \
		--set optimization.constraints.max_candidate_gpus=2 \
		--set traffic.load.requests_per_second=2
}

tenfold_replay_rows() {
	counted=replay
	row tenfold-requests tenfold 1000000 $streams requests -- pipeline
	row tenfold-workers tenfold 100 $holds fleet -- pipeline
	counted="compile score"
	row tenfold-candidates tenfold 500 2 candidates 32 -- best_five
	counted=replay
	row tenfold-agents tenfold 2000 $holds write_trace weka weka -- replay_trace agents.yaml
	row tenfold-capacity tenfold 10000 $holds write_trace gateway csv -- replay_trace capacity.yaml
	row tenfold-timeline tenfold 10000 $streams requests -- draw
	counted="compile trace replay score"
	row tenfold-schedule tenfold 300 $holds eventful_day -- page
	row tenfold-scenarios tenfold 6 $holds scenarios -- page
	counted=compile
	row tenfold-what-if tenfold 3 $holds busy_minute -- page --what-if
	row tenfold-manifest tenfold 300 $holds manifest -- rewrite_manifest
	counted=collect
	row tenfold-calibration tenfold 10 $holds benchmarks -- calibrate
}

tenfold_import_rows() {
	local format

	counted=trace
	for format in csv jsonl; do
		row "tenfold-$format" tenfold 100000 $holds write_trace gateway $format -- import
	done
	row tenfold-peak tenfold 200000 4 write_trace gateway csv -- import_piped --peak 900
	row tenfold-otlp tenfold 10000 $holds write_trace gateway otlp -- import
	row tenfold-mooncake tenfold 30000 $holds write_trace turns mooncake -- import
	for format in dynamo agentic_mooncake; do
		row "tenfold-$format" tenfold 10000 $holds write_trace turns $format -- import
	done
	row tenfold-applied_compute tenfold 50000 $holds write_trace turns applied_compute_agentic \
		-- import --concurrency 32
	row tenfold-weka tenfold 5000 $holds write_trace weka weka -- import
	row tenfold-stats tenfold 30000 $holds write_trace turns mooncake -- import --stats
}

tenfold_report_rows() {
	local format

	counted=score
	for format in table json csv markdown html; do
		row "tenfold-report-$format" tenfold 200 $holds reports -- score --format $format
	done
	row tenfold-report-save tenfold 200 $holds reports -- save
	row tenfold-measured-runs tenfold 500 $holds measured_runs -- score --format table
	row tenfold-measured-requests tenfold 2000 $holds measured_requests -- score
	row tenfold-measured-log tenfold 20000 $holds write_trace gateway csv -- score_log
}

# A size that must cost next to nothing.
size_rows() {
	local router backend most blocks=$worker.kv_cache.block_size
	# Room for 4,096 clients at once, so that neither rows nor memory limit the batch.
	local roomy=(--set "$worker.scheduler.max_sequences=4096"
		--set "$worker.kv_cache={block_size: 16, capacity: {type: fixed, blocks: 524288}}")

	counted=replay
	for router in "${routers[@]}"; do
		most=3
		[ "$router" != round_robin ] || most=2
		row "workers-1024-$router" growth $most fleet.yaml --set "router.policy=$router" \
			-- --set "$worker.parallelism.replicas=1024" \
			--set traffic.load.requests_per_second=10240
	done
	for backend in "${backends[@]}"; do
		row "clients-4096-$backend" growth 2 closed-loop.yaml --set "engine.backend=$backend" \
			"${roomy[@]}" -- --set traffic.load.concurrency=4096
	done
	row blocks-16 growth 2 closed-loop.yaml --set engine.backend=vllm --set "$blocks=512" \
		-- --set "$blocks=16"
	row prompts-100000 growth 2 closed-loop.yaml "${roomy[@]}" --set engine.context_length=131072 \
		--set "$worker.scheduler.max_batched_tokens=1000000" \
		-- --set traffic.source.input_tokens=100000
	row links-saturated growth 2.5 saturated-links.yaml -- \
		--set engine.workers.prefill.parallelism.replicas=400 \
		--set engine.workers.decode.parallelism.replicas=400 \
		--set traffic.load.requests_per_second=2400 --set traffic.stop.requests=8000
}

# No other path through the simulator may cost much more than the plain one.
feature_rows() {
	local backend policy
	local roles='{prefill: {parallelism: {replicas: 2}}, decode: {parallelism: {replicas: 4}}}'
	local images=(--set engine.model=Qwen/Qwen3-VL-8B-Instruct
		--set 'traffic.source.images={width: 512, height: 512, count: 2}')
	local pool='{mode: native, replicas: 2, transfer: {bandwidth_gb_per_second: 50}}'
	local drafts='{kind: eagle3, num_speculative_tokens: 3, acceptance_length: 2.7}'
	local deepseek=(closed-loop.yaml --set engine.model=deepseek-ai/DeepSeek-R1
		--set "$worker.parallelism.tensor=8")

	counted="compile trace replay"
	row feature-images compare 2 closed-loop.yaml -- images.yaml
	row feature-video compare 2 closed-loop.yaml -- video.yaml
	counted="compile replay"
	row feature-context-decode growth 2 "${deepseek[@]}" --set engine.backend=vllm \
		-- --set "$worker.parallelism.decode_context=8"
	row feature-speculation-sglang growth 2 closed-loop.yaml -- --set "engine.speculation=$drafts"

	counted=replay
	row feature-speculation-trtllm growth 2 closed-loop.yaml --set engine.backend=trtllm \
		-- --set "engine.speculation=$drafts"
	for backend in sglang trtllm; do
		row "feature-offload-$backend" growth 2 sessions.yaml --set "engine.backend=$backend" \
			-- --set "$worker.kv_cache.host_offload.size_gib=256"
	done
	row feature-context-prefill growth 2 "${deepseek[@]}" \
		-- --set "$worker.parallelism={prefill_context: 8, moe_expert: 8}"
	row feature-attention-dp growth 3 closed-loop.yaml -- --set "$worker.parallelism.attention_data=4"
	for backend in sglang vllm; do
		row "feature-pipeline-$backend" growth 3 closed-loop.yaml \
			-- --set "engine.backend=$backend" --set "$worker.parallelism.pipeline=4"
	done
	row feature-disaggregated growth 3 closed-loop.yaml -- --set engine.backend=vllm \
		--set engine.mode=disaggregated --set engine.kv_transfer.bandwidth_gb_per_second=50 \
		--set "engine.workers=$roles"
	row feature-kv_router growth 3 closed-loop.yaml -- --set router.policy=kv_router \
		--set "$worker.parallelism.replicas=4" --set traffic.source.cached_prefix_tokens=256
	row feature-vllm-images growth 3 closed-loop.yaml -- --set engine.backend=vllm "${images[@]}"
	row feature-encoder-pool growth 3 closed-loop.yaml \
		-- "${images[@]}" --set "engine.workers.encoder=$pool"

	# The fixed fleet has the size that the autoscaled run's report compares itself with.
	for policy in hpa planner; do
		row "feature-autoscaler-$policy" compare 2 \
			day.yaml --set "$worker.parallelism.replicas=5" \
			-- day.yaml --set "autoscaler={policy: $policy, max_replicas: 16}"
	done
}
