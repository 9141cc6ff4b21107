#!/usr/bin/env bats
# Fault 15: no key is accepted and then ignored.
# shellcheck disable=SC2154 # bats sets stderr

load helpers

# The deployments in which keys are tried. W stands for the aggregated worker.
declare -gA SETUPS=(
	[plain]=''
	[vllm]='engine.backend=vllm;W.parallelism.attention_data=2'
	[waiting]='engine.backend=trtllm;W.scheduler={batch_wait_passes: 9, batch_wait_ratio: 0.5}'
	[calibrated]='engine.calibration.constants=[{name: pass_ms, value: 9}]'
	[versioned]='engine.backend_version="0.5";engine.calibration.constants=[{name: pass_ms, value: 9, backend: sglang}]'
	[paired]='W.parallelism.tensor=2'
	[moe]='engine.model=Qwen/Qwen3-30B-A3B;W.parallelism.tensor=2'
	[wide]='engine.model=Qwen/Qwen3-30B-A3B;W.parallelism={attention_data: 2, moe_expert: 2}'
	[fp8]='engine.kvcache_quant_mode=fp8;engine.fmha_quant_mode=fp8'
	[fixed]='W.timing={type: fixed, prefill_ms: 1, decode_ms: 1};W.kv_cache.capacity={type: fixed, blocks: 9000}'
	[bytes]='W.kv_cache={bytes_per_token: 1000, capacity: {type: fixed, bytes: 9000000}}'
	[split]='engine.mode=disaggregated;engine.workers={prefill: {}, decode: {}};engine.kv_transfer.bandwidth_gb_per_second=1'
	[stages]='W.frontend.stages=[{service_ms: 1}]'
	[images]='traffic.source.images={width: 512, height: 512}'
	[moved]='traffic.source.images={width: 512, height: 512};engine.calibration.constants=[{name: feature_us, value: 99}]'
	[hosted]='traffic.source.images={width: 512, height: 512};W.host_profile={path: builtin}'
	[overlay]='traffic.source.images={width: 512, height: 512};engine.workers.encoder={}'
	[pool]='traffic.source.images={width: 512, height: 512};engine.workers.encoder={mode: native, transfer: {bandwidth_gb_per_second: 1}}'
	[timed]='traffic.source.images={width: 512, height: 512};engine.workers.encoder={mode: native, transfer: {bandwidth_gb_per_second: 1}, timing: {type: fixed, forward_ms: 1}}'
	[tokenizer]='engine.tokenization.base_ms=1'
	[random]='traffic.source.input_tokens={lognormal: {mean: 99, std: 20}};traffic.load={type: poisson, requests_per_second: 9}'
	[session]='traffic={source: {type: synthetic-session, session: {shared_prefix_ratio: 0.5, prefix_groups: 1}}, load: {type: poisson, sessions_per_second: 1}, stop: {sessions: 3}}'
	[trace]='traffic={source: {type: trace, paths: [a.jsonl], block_size: 4}, load: {type: trace_timestamps}}'
	[counted]='traffic={source: {type: trace, paths: [a.jsonl], images: {width: 64, height: 64}}, load: {}}'
	[filled]='traffic.load={type: kv_capacity_fraction, fraction: 0.5}'
	[priced]='evaluation={sla: {ttft_ms: 9}, cost: {gpu_hour: 1}}'
	[routed]='router.policy=kv_router'
	[search]='optimization.constraints.max_candidate_gpus=2;optimizer={algorithm: random, max_trials: 2};engine.mode=disaggregated;evaluation.sla.ttft_ms=9000'
)

# SETUP|KEY|VALUE. Where a key is inside the value, a fourth column names it.
CASES='plain|engine.model|Qwen/Qwen3-8B
plain|engine.hardware|h100_sxm
plain|engine|{model: Qwen/Qwen3-VL-8B-Instruct, hardware: h200_sxm, backend: sglang, mode: disaggregated, workers: {prefill: {}, decode: {}}}|engine.mode
plain|engine.backend|vllm
plain|engine.backend_version|"0.1"
plain|engine.context_length|999
plain|engine.enable_chunked_prefill|false
plain|engine.gemm_quant_mode|fp8
moe|engine.moe_quant_mode|fp8
fp8|engine.fmha_quant_mode|bfloat16
plain|engine.kvcache_quant_mode|fp8
plain|engine.database_mode|SOL
wide|engine.moe_backend|deepep_moe
plain|engine.calibration.path|calibration.yaml
calibrated|engine.calibration.alone|true
calibrated|engine.calibration.constants|[{name: request_ms, value: 9}]|engine.calibration.constants[].name
calibrated|engine.calibration.constants|[{name: pass_ms, value: 8}]|engine.calibration.constants[].value
calibrated|engine.calibration.constants|[{name: pass_ms, value: 9, backend: vllm}]|engine.calibration.constants[].backend
calibrated|engine.calibration.constants|[{name: pass_ms, value: 9, generation: ada}]|engine.calibration.constants[].generation
versioned|engine.calibration.constants|[{name: pass_ms, value: 9, backend: sglang, before: "0.4"}]|engine.calibration.constants[].before
split|engine.workers.prefill.hardware|h100_sxm|W.hardware
split|engine.workers.prefill.context_length|999|W.context_length
plain|W.host_loop|true
plain|W.parallelism.replicas|2
plain|W.parallelism.tensor|2
plain|W.parallelism.pipeline|2
plain|W.parallelism.attention_data|2
moe|W.parallelism.moe_tensor|1
moe|W.parallelism.moe_expert|2
plain|W.scheduler.max_batched_tokens|999
plain|W.scheduler.max_sequences|9
plain|W.scheduler.policy|lpm
plain|W.scheduler.mixed_chunk|true
stages|W.scheduler.skip_finishing_rows|true
plain|W.scheduler.prefill_decode_interval|2
plain|W.scheduler.receive_interval|9
waiting|W.scheduler.batch_wait_passes|2
waiting|W.scheduler.batch_wait_ratio|0.9
vllm|W.scheduler.prefill_schedule_interval|2
vllm|W.scheduler.async_scheduling|false
plain|W.kv_cache.block_size|8
plain|W.kv_cache.prefix_caching|false
split|engine.workers.decode.kv_cache.decode_radix_cache|true|W.kv_cache.decode_radix_cache
bytes|W.kv_cache.bytes_per_token|999
plain|W.kv_cache.capacity|{type: fixed, blocks: 9000}|W.kv_cache.capacity.type
plain|W.kv_cache.capacity.memory_fraction|0.5
plain|W.kv_cache.capacity.cuda_graph_reserved_bytes|9000000000
fixed|W.kv_cache.capacity.blocks|9999
bytes|W.kv_cache.capacity.bytes|9999999
plain|W.timing.type|polynomial
fixed|W.timing.prefill_ms|2
fixed|W.timing.decode_ms|2
fixed|W.timing.vision_ms|2
plain|W.timing.gemm_quant_mode|fp8
moe|W.timing.moe_quant_mode|fp8
fp8|W.timing.fmha_quant_mode|bfloat16
plain|W.timing.kvcache_quant_mode|fp8
plain|W.timing.database_mode|SOL
stages|W.frontend.stages|[{service_ms: 2}]|W.frontend.stages[].service_ms
stages|W.frontend.stages|[{service_ms: 1, workers: 2}]|W.frontend.stages[].workers
stages|W.frontend.stages|[{service_ms: 1, concurrency_scale: [2]}]|W.frontend.stages[].concurrency_scale
images|W.host_profile.path|builtin
hosted|W.host_profile.frontend|rust
plain|W.vision.cache_mib|9
moved|W.vision.cuda_ipc|true
paired|W.vision.encoder_parallel|dp
overlay|engine.workers.encoder|{mode: native, transfer: {bandwidth_gb_per_second: 1}}|engine.workers.encoder.mode
pool|engine.workers.encoder.hardware|h100_sxm
pool|engine.workers.encoder.backend_version|"0.1"
pool|engine.workers.encoder.tensor|2
pool|engine.workers.encoder.replicas|2
pool|engine.workers.encoder.batch_size|2
overlay|engine.workers.encoder.latency_correction|2
overlay|engine.workers.encoder.rate_degradation|0.5
pool|engine.workers.encoder.transfer.bandwidth_gb_per_second|2
pool|engine.workers.encoder.timing.type|fixed
timed|engine.workers.encoder.timing.forward_ms|2
timed|engine.workers.encoder.timing.vision_ms|2
split|engine.kv_transfer.bandwidth_gb_per_second|2
split|engine.kv_transfer.bytes_per_token|9
split|engine.kv_transfer.timing_mode|full_prompt
split|engine.kv_transfer.first_token|prefill
tokenizer|engine.tokenization.workers|2
tokenizer|engine.tokenization.base_ms|2
tokenizer|engine.tokenization.per_input_token_us|2
plain|traffic|{source: {type: synthetic-session}, load: {}, stop: {sessions: 1}}|traffic.source.type
plain|traffic.source.input_tokens|9
plain|traffic.source.output_tokens|9
plain|traffic.source.input_tokens|{uniform: [1, 9]}|traffic.source.input_tokens.uniform
random|traffic.source.input_tokens.lognormal.mean|50
random|traffic.source.input_tokens.lognormal.std|50
plain|traffic.source.cached_prefix_tokens|512
random|traffic.source.seed|9
session|traffic.source.new_input_tokens_per_turn|9
session|traffic.source.output_tokens_per_turn|9
session|traffic.source.session.turns|2
session|traffic.source.session.inter_turn_delay_ms|9
session|traffic.source.session.shared_prefix_ratio|0.25
session|traffic.source.session.prefix_groups|9
trace|traffic.source.format|mooncake-delta
trace|traffic.source.paths|[b.jsonl]
trace|traffic.source.block_size|8
trace|traffic.source.time_unit|s
trace|traffic.source.window|[0, 1]
trace|traffic.source.columns.arrival_ms|wait_ms
trace|traffic.source.columns.delay_ms|wait_ms
trace|traffic.source.columns.input_tokens|n
trace|traffic.source.columns.output_tokens|n
counted|traffic.source.columns.images|n
trace|traffic.source.columns.hash_ids|ids
trace|traffic.source.columns.session_id|n
trace|traffic.source.columns.request_id|n
images|traffic.source.images.width|99
images|traffic.source.images.height|99
images|traffic.source.images.count|2
hosted|traffic.source.images.encoding|jpeg
images|traffic.source.images.identity.pool|1
images|traffic.source.images.min_pixels|999999
images|traffic.source.images.max_pixels|99999
plain|traffic.load|{type: capacity}|traffic.load.type
plain|traffic.load.concurrency|2
random|traffic.load.requests_per_second|2
session|traffic.load.sessions_per_second|2
random|traffic.load.burstiness|2
random|traffic.load.seed|2
trace|traffic.load.speedup|2
random|traffic.load.max_concurrency|1
plain|traffic.load.warmup_requests|1
filled|traffic.load.fraction|0.001
plain|traffic.stop.requests|2
plain|traffic.stop|{requests_per_load_unit: 1}|traffic.stop.requests_per_load_unit
session|traffic.stop.sessions|2
session|traffic.stop|{sessions_per_load_unit: 1}|traffic.stop.sessions_per_load_unit
trace|traffic.stop.max_virtual_time_seconds|0.5
priced|evaluation.sla.ttft_ms|9999
plain|evaluation.sla.itl_ms|9
plain|evaluation.sla.e2e_ms|9
priced|evaluation.sla.attainment|0.5
priced|evaluation.cost.gpu_hour|2
plain|router.policy|least_loaded
routed|router.overlap_score_credit|2
routed|router.prefill_load_scale|2
routed|router.temperature|2
search|optimization.target|ttft
search|optimization.strict_sla|true
search|optimization.constraints.max_candidate_gpus|9
search|optimization.constraints.min_candidate_gpus|2
search|optimization.constraints.min_goodput_rps|2
search|optimizer.algorithm|screened
search|optimizer.max_trials|3
search|optimizer.seed|9'

# Tried where they mean something: in host_profile.bats, trace.bats and estimate.bats.
ELSEWHERE='\.frontend\.(digest|interpolate|builtin|measured_for|rows|environment)|\.host_profile\.interpolate'
ELSEWHERE+='|encoder\.(frontend|host_profile)|images\.mix|optimizer\.ttft_bound|optimization\.hardware'

# keys accepted|other: from the reference page, without the sections.
keys() {
	aisim-compile --list keys | awk -F '`' -v want="$1" '
		/^## / { section = $2 "." }
		want == "accepted" && /^\| `/ && $3 !~ /^ \| [^|]*a mapping \|/ { print section $2 }
		want == "other" && /^- `/ { print section $2 }' | sed "s/^$WORKER\./W./"
}

# in_setup SETUP [KEY=VALUE]: compiles it.
in_setup() {
	local setting settings options=()

	IFS=';' read -ra settings <<<"${SETUPS[$1]}"
	for setting in 'traffic={source: {}, load: {}, stop: {requests: 4}}' "${settings[@]}" "${@:2}"; do
		options+=(--set "${setting/#W./$WORKER.}")
	done
	compile "${options[@]}"
}

# effect SETUP [KEY=VALUE]: all that it comes to, but for the configuration itself.
effect() {
	in_setup "$@" >spec.json
	aisim-trace <spec.json | tee requests.jsonl | aisim-replay >run.jsonl
	aisim-score run.jsonl >report.json 2>&1 || [ $? = 1 ]
	cat requests.jsonl run.jsonl <(grep '^{' report.json) | jq -c 'select(.type != "shard") | del(.config, .id, .search.id, .traffic, .label)' >effect
}

@test "every accepted key has a case below" {
	keys accepted | grep -vE "$ELSEWHERE" | sort >listed
	awk -F '|' '{ print (NF > 3 ? $4 : $2) }' <<<"$CASES" | sort >tried

	[ "$(wc -l <listed)" -gt 100 ]
	same "$(comm -23 listed tried)" ""
}

@test "an accepted key changes the engine, the requests or the report" {
	printf '{"session_id":%s,"timestamp":%s,"hash_ids":[%s],"output_length":2,"n":%s,"wait_ms":%s,"ids":[7]}\n' \
		1 0 1 1 0 1 1000 2 3 5 2 2000 3 4 0 >a.jsonl
	head -n 1 a.jsonl >b.jsonl
	echo 'constants: [{name: pass_ms, value: 9}]' >calibration.yaml
	touch ignored

	while IFS='|' read -r setup key value _; do
		echo "$key in $setup"
		[ -e "$setup.effect" ] || { effect "$setup" && mv effect "$setup.effect"; }
		effect "$setup" "$key=$value"
		! cmp -s effect "$setup.effect" || echo "$key" >>ignored
	done <<<"$CASES"
	same "$(<ignored)" ""
}

@test "any other key that is known is refused or noted, by its name" {
	keys other >listed
	[ "$(wc -l <listed)" -gt 50 ]

	while read -r key; do
		setup=plain
		[[ $key != optimiz* ]] || setup=search
		run --separate-stderr in_setup $setup "$key=17"
		[[ $stderr == *"${key##*.}: "* ]] || said "${key##*.} has no effect"
	done <listed
}
