#!/usr/bin/env bats
# The default search: it finds the best of an exhaustive one, by replaying few candidates.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; $best is jq's

load helpers
load search

# Each prompt takes a worker 100 ms, alone, and 95 arrive a second, evenly. So 9 workers fall
# behind, and 10 serve every request at once.
TEN_WORKERS=('timing={type: fixed, prefill_ms: 100, decode_ms: 1}' scheduler.max_sequences=1
	'parallelism={tensor: 1}' 'traffic.source.output_tokens=1'
	'traffic.load={type: constant_rate, requests_per_second: 95}'
	'evaluation.sla={ttft_ms: 150, attainment: 0.9}'
	'optimization={target: min_gpus, constraints: {max_candidate_gpus: 64}}' 'optimizer={}')

# Both modes, and every layout and limit, on 4 GPUs: some 2,000 candidates.
open_search() {
	aisim-compile --model Qwen/Qwen3-8B --hardware h100_sxm \
		--set 'traffic={source: {input_tokens: 2000, output_tokens: 20},
			load: {concurrency: 16}, stop: {requests: 48}}' \
		--set 'optimization={target: throughput, constraints: {max_candidate_gpus: 4}}' "$@"
}

winner() {
	jq -sr "map(select(.type == \"report\"))[0] | $1"
}

@test "the fewest workers that keep up are found among 64, in few replays" {
	search "${TEN_WORKERS[@]}" >specs.jsonl

	same "$(rank <specs.jsonl | winner '[.status, .used_gpus] | @csv')" '"feasible",10'
	# One worker needs no router, and 63 other counts have 4 each.
	holds specs.jsonl 'last | .replayed + .ruled_out == 253 and .replayed < 40'
}

# Any fleet serves this load, and each is billed as the one node. The widest worker is the fastest.
one_node() {
	aisim-compile --model Qwen/Qwen3-8B --hardware h100_sxm --set engine.backend=vllm \
		--set 'traffic={source: {input_tokens: 500, output_tokens: 8},
			load: {type: poisson, requests_per_second: 5}, stop: {requests: 100}}' \
		--set 'evaluation.sla={ttft_ms: 1000, attainment: 0.9}' --set 'optimization={
			target: min_gpus, constraints: {max_candidate_gpus: 8, whole_nodes: true}}' "$@"
}

@test "fleets that can only tie on price are not tuned, and the fastest still wins" {
	one_node --jobs 1 >specs.jsonl
	one_node --jobs 3 | cmp - specs.jsonl
	rank <specs.jsonl >ranked.jsonl

	# Tuning every one of them takes over 600.
	holds specs.jsonl 'last | .replayed < 150'
	same "$(winner .label <ranked.jsonl)" "vLLM, 1 x TP8 on H100"
	same "$({ one_node --shard 0/2 && one_node --shard 1/2; } | rank | winner .id)" \
		"$(winner .id <ranked.jsonl)"
}

@test "when nothing qualifies, the nearest misses are written" {
	search "${TEN_WORKERS[@]}" optimization.constraints.max_candidate_gpus=9 \
		optimizer.max_trials=2 >specs.jsonl
	run -1 --separate-stderr rank <specs.jsonl

	same "$(winner '[.status, .used_gpus] | @csv' <<<"$output")" '"infeasible",9'
}

@test "whole_nodes bills 10 GPUs as two nodes of 8, which a budget of 15 cannot buy" {
	nodes=("${TEN_WORKERS[@]}" optimization.constraints.whole_nodes=true)

	same "$(search "${nodes[@]}" evaluation.cost.gpu_hour=2 | rank |
		winner '[.used_gpus, .metrics.cost_per_hour] | @csv')" 16,32
	same "$(search "${nodes[@]}" optimization.constraints.max_candidate_gpus=15 |
		chosen worker.parallelism.replicas | jq max)" 8
}

@test "a router that keeps each document on one worker saves GPUs" {
	# Four documents of 4,096 tokens, in an order that no rota follows. A cache holds two.
	# All four first come at once, so that a router spreads them whatever a prefill takes.
	for ((i = -4; i < 300; i++)); do
		document=$((i < 0 ? i + 4 : i * i / 7 % 4))
		printf '{"timestamp":%d,"input_length":4096,"output_length":1,"hash_ids":[%d]}\n' \
			$((i < 0 ? 0 : 1000 + i * 150)) $document
	done >documents.jsonl
	documents=('parallelism={tensor: 1}' 'kv_cache.capacity={type: fixed, blocks: 9000}'
		'traffic={source: {type: trace, paths: [documents.jsonl], block_size: 4096},
			load: {type: trace_timestamps}}'
		'evaluation.sla={ttft_ms: 70, attainment: 0.9}'
		'optimization={target: min_gpus, constraints: {max_candidate_gpus: 6}}'
		'optimizer={max_trials: 3}')

	same "$(search "${documents[@]}" | rank | winner .used_gpus)" 2
	same "$(search "${documents[@]}" router.policy=round_robin | rank |
		winner '.used_gpus > 2 or .status != "feasible"')" true
}

@test "among waiting clients, slow decoding on more workers does not rule out fewer" {
	# Two workers each take all their clients' prompts in one pass. Three to five miss.
	options=(--model Qwen/Qwen3-8B --hardware h200_sxm --backend vllm
		--set "$WORKER={parallelism: {tensor: 1}, scheduler: {max_sequences: 256}}"
		--set 'traffic={source: {input_tokens: 3000, output_tokens: 40},
			load: {concurrency: 24}, stop: {requests: 100}}'
		--set 'evaluation.sla={ttft_ms: 1500, itl_ms: 12, attainment: 0.9}'
		--set router.policy=round_robin --set 'optimization={target: throughput_per_gpu,
			constraints: {max_candidate_gpus: 8}}' --set optimizer.max_trials=1)

	aisim-compile "${options[@]}" --set optimizer.algorithm=exhaustive | rank >all.jsonl
	same "$(aisim-compile "${options[@]}" | rank | winner .score)" "$(winner .score <all.jsonl)"
	holds all.jsonl '.[0].used_gpus as $best | map(select(.used_gpus == $best + 1)) |
		length > 0 and all(.status == "infeasible")'
}

@test "a low limit on sequences that qualifies does not hide a better budget of tokens" {
	options=(--model Qwen/Qwen3-8B --hardware h200_sxm --backend vllm
		--set "$WORKER={parallelism: {tensor: 1}, scheduler: {max_sequences: {choices: [4, 256]}}}"
		--set 'traffic={source: {input_tokens: 3000, output_tokens: 40},
			load: {concurrency: 48}, stop: {requests: 100}}'
		--set 'evaluation.sla={ttft_ms: 3000, itl_ms: 20, attainment: 0.9}'
		--set router.policy=round_robin --set 'optimization={target: throughput_per_gpu,
			constraints: {max_candidate_gpus: 6}}' --set optimizer.max_trials=1)

	same "$(aisim-compile "${options[@]}" | rank | winner .score)" \
		"$(aisim-compile "${options[@]}" --set optimizer.algorithm=exhaustive | rank |
			winner .score)"
}

# A spec's id covers its length, which an exhaustive search settles for every candidate.
@test "among waiting clients, a finalist that trails is still tested in longer runs" {
	local bound ids='select(.type == "spec").id'

	for bound in 1300 1400 1500; do
		edge=(--model Qwen/Qwen3-32B --hardware h200_sxm --set engine.backend=sglang
			--set engine.mode=aggregated --set "evaluation.sla.ttft_ms=$bound"
			--set 'traffic={source: {input_tokens: 1024, output_tokens: 128},
				load: {concurrency: 64}, stop: {requests: 100}}'
			--set 'optimization={target: throughput_per_gpu, strict_sla: true,
				constraints: {max_candidate_gpus: 4}}')
		aisim-compile "${edge[@]}" --set optimizer.algorithm=exhaustive | jq "$ids" | sort >all
		aisim-compile "${edge[@]}" >specs.jsonl

		holds specs.jsonl 'any(.config.traffic.stop.requests > 100)'
		same "$(jq "$ids" specs.jsonl | sort | comm -23 - all)" ""
	done
}

@test "settings that are walked as groups are counted as an exhaustive search counts them" {
	local counts='map(select(.type == "skipped") | [.reason, .count])'
	local large=(--set engine.model=meta-llama/Llama-3.1-70B-Instruct --set engine.backend=vllm
		--set 'optimization.constraints={min_candidate_gpus: 5, max_candidate_gpus: 8}')

	open_search "${large[@]}" --set optimizer.max_seconds=0.001 >some.jsonl
	open_search "${large[@]}" --set optimizer.algorithm=exhaustive --shard 0/997 >all.jsonl
	open_search "${large[@]}" --set optimizer.algorithm=exhaustive --emit estimate >legal.jsonl

	holds all.jsonl "$counts | length >= 3"
	same "$(jq -cs "$counts" some.jsonl)" "$(jq -cs "$counts" all.jsonl)"
	same "$(jq -s 'last | .replayed + .ruled_out' some.jsonl)" "$(grep -c '"config"' legal.jsonl)"
}

@test "every target finds the best of an exhaustive search" {
	space=(--set "$WORKER.scheduler.max_sequences={choices: [4, 256]}"
		--backend vllm --set 'evaluation={sla: {ttft_ms: 700}, cost: {gpu_hour: 2}}')
	open_search "${space[@]}" --set optimizer.algorithm=exhaustive | rank >all.jsonl

	for target in throughput throughput_per_gpu goodput goodput_per_gpu throughput_per_user \
		ttft e2e_latency cost_per_token energy_per_token; do
		best=$(aisim-score all.jsonl --target $target | winner .score)
		open_search "${space[@]}" --set optimization.target=$target \
			--set optimizer.max_trials=1 | rank >found.jsonl
		holds found.jsonl ".[0].score | near($best; 0.005)"
	done
}

@test "the bytes do not depend on the threads, nor the winner on the shards" {
	open_search --jobs 1 >one.jsonl
	open_search --jobs 5 | cmp - one.jsonl
	for shard in 0 1 2; do
		open_search --shard $shard/3 | tee $shard.specs | rank -o $shard.jsonl
	done

	same "$(aisim-score ./?.jsonl | winner .id)" "$(rank <one.jsonl | winner .id)"
	same "$(jq -s 'map(select(.type == "shard") | .replayed + .ruled_out) | add' ./?.specs)" \
		"$(jq -s 'last | .replayed + .ruled_out' one.jsonl)"
	refuses 2 "--jobs" open_search --jobs 0
}

@test "max_seconds ends a search with the best so far, and the reports say so" {
	for algorithm in screened exhaustive; do
		open_search --set "optimizer={algorithm: $algorithm, max_seconds: 1e-9}" \
			>specs.jsonl 2>notes
		holds specs.jsonl 'last | .timed_out and .candidates == 1'
		grep "max_seconds ended the search early" notes
	done
}

@test "a compared deployment faces the search's traffic, in one shard" {
	cat >today.yaml <<-'END'
		engine: {model: Qwen/Qwen3-8B, hardware: a100_sxm}
		traffic: {source: {input_tokens: 7}, load: {concurrency: 1}, stop: {requests: 1}}
	END
	compared=(--set 'optimization.compare=[today.yaml]')
	for shard in 0 1; do open_search "${compared[@]}" --shard $shard/2; done >specs.jsonl

	holds specs.jsonl 'map(select(.search.compared? == "today.yaml") | .config
		| [.engine.hardware, .traffic.source.input_tokens]) == [["a100_sxm", 2000]]'
	echo 'engine: {model: Qwen/Qwen3-8B, hardwar: a100_sxm}' >today.yaml
	refuses 2 "today.yaml:1: engine.hardwar" open_search "${compared[@]}"
	refuses 2 "absent.yaml" open_search --set 'optimization.compare=[absent.yaml]'
}

@test "a trace that can be read only once is refused" {
	mkfifo pipe
	for path in '"-"' pipe; do
		refuses 2 "can be read only once" search \
			"traffic={source: {type: trace, paths: [$path]}, load: {concurrency: 1}}"
	done
}

@test "a fleet that turns requests away does not win, however few specs are written" {
	# One prompt in ten is too long for the short context. Under the long one those prompts
	# are served, but late, so that run misses its attainment and is stopped.
	for ((i = 0; i < 200; i++)); do
		printf '{"timestamp":%d,"input_length":%d,"output_length":1}\n' \
			$((i * 100)) $((i % 10 == 9 ? 30000 : 100))
	done >long.jsonl
	long=('engine.context_length={choices: [4096, 32768]}'
		'parallelism={tensor: 1, replicas: {choices: [1, 2]}}'
		'traffic={source: {type: trace, paths: [long.jsonl]}, load: {type: trace_timestamps}}'
		'evaluation.sla={ttft_ms: 100, attainment: 0.85}' router.policy=round_robin
		'optimization={target: min_gpus, constraints: {max_candidate_gpus: 2}}')

	for trials in 1 2 36; do
		search "${long[@]}" "optimizer={max_trials: $trials}" >specs.jsonl
		run -1 --separate-stderr rank <specs.jsonl
		same "$(winner .status <<<"$output")" infeasible
	done
}

@test "a tie goes to the simplest router, and kv_router must lead by 0.3%" {
	# Two clients on two workers: under every router each request runs alone.
	routers=(parallelism.replicas=2 traffic.load.concurrency=2 optimization.target=throughput
		'router.policy={choices: [kv_router, least_loaded, round_robin]}')
	search "${routers[@]}" | rank >reports.jsonl
	lead() {
		jq -c "if .config.router.policy == \"kv_router\" then
			.metrics.output_throughput_tok_s *= $1 else . end" reports.jsonl | aisim-score
	}

	same "$(winner .config.router.policy <reports.jsonl)" round_robin
	same "$(search "${routers[@]}" 'optimizer={max_trials: 1}' | chosen .config.router.policy)" \
		'["round_robin"]'
	same "$(lead 1.002 | winner .config.router.policy)" round_robin
	same "$(lead 1.004 | winner .config.router.policy)" kv_router
}

@test "knobs with a clearly lower rough capacity are not found exactly" {
	# A pass takes 100 ms however many prompts it has, so 4,500 serve 12% more than 4,000.
	search "${TEN_WORKERS[@]}" parallelism.replicas=1 'traffic.load={type: capacity}' \
		'scheduler.max_sequences={choices: [1, 4000, 4500]}' 'evaluation.sla={ttft_ms: 1000}' \
		traffic.source.input_tokens=1 optimization.target=goodput \
		optimizer.max_trials=2 >specs.jsonl

	same "$(chosen worker.scheduler.max_sequences <specs.jsonl)" '[4500]'
}
