#!/usr/bin/env bats
# What a search writes beside its winner, and that one that fails writes nothing.

load helpers

# A worker serves 10 requests a second, and 25 come, so three workers are the least.
write_search() {
	cat >today.yaml <<-'END'
		engine: {model: Qwen/Qwen3-8B, hardware: h100_sxm, backend: vllm}
	END
	cat >search.yaml <<-'END'
		engine:
		  model: Qwen/Qwen3-8B
		  hardware: h100_sxm
		  backend: vllm
		  workers:
		    aggregated:
		      scheduler: {max_sequences: 1, max_batched_tokens: 8192}
		      timing: {type: fixed, prefill_ms: 100, decode_ms: 1}
		router: {policy: round_robin}
		traffic:
		  source: {input_tokens: 8, output_tokens: 1}
		  load: {type: constant_rate, requests_per_second: 25}
		  stop: {requests: 100}
		evaluation: {sla: {ttft_ms: 200, attainment: 0.99}}
		optimization: {target: min_gpus}
	END
}

@test "the runners-up have one more worker, or other layouts, within twice the winner's GPUs" {
	write_search
	aisim-compile search.yaml --set optimization.constraints.max_candidate_gpus=256 |
		jq -c 'select(.type == "spec").config.engine.workers.aggregated.parallelism |
			[.replicas, .tensor]' >fleets.jsonl

	holds fleets.jsonl '.[0] == [3, 1] and any(. == [4, 1]) and all(.[0] * .[1] <= 6)'
}

@test "a search that fails after its compared deployment has compiled writes nothing" {
	write_search
	printf '{"timestamp":%d,"input_length":8,"output_length":1}\n' 0 1000 >log.jsonl

	for algorithm in screened exhaustive; do
		refuses 2 "nothing to survive" aisim-compile search.yaml \
			--set 'traffic={source: {type: trace, paths: [log.jsonl]}}' \
			--set 'scenarios={lost: {faults: [{at_seconds: 60, replica: 0}]}}' \
			--set 'optimization={target: min_gpus, compare: [today.yaml],
				constraints: {survive: [lost]}}' \
			--set optimizer.algorithm=$algorithm
	done
}

@test "a search with no legal candidate does not write its compared deployment" {
	write_search
	run -1 --separate-stderr aisim-compile search.yaml --tp 2 --set 'optimization={
		target: min_gpus, compare: [today.yaml], constraints: {max_candidate_gpus: 1}}'

	said "no candidate is legal"
	same "$(jq -c 'select(.type != "skipped") | [.type, .candidates]' <<<"$output")" \
		'["shard",0]'
}

@test "an exhaustive search that fails midway is not ranked or saved" {
	mkdir broken
	echo '{"model_type": "llama"}' >broken/config.json
	# The broken model comes after more candidates than are checked or held in advance.
	cat >late.yaml <<-'END'
		engine:
		  context_length: {range: {min: 1000, max: 1260, step: 1}}
		  model: {choices: [Qwen/Qwen3-8B, ./broken]}
		  hardware: h100_sxm
		  backend: vllm
		  workers: {aggregated: {scheduler: {max_sequences: 1, max_batched_tokens: 8192}}}
		traffic:
		  source: {input_tokens: 8, output_tokens: 1}
		  load: {type: concurrency, concurrency: 1}
		  stop: {requests: 1}
		optimization: {target: throughput, constraints: {max_candidate_gpus: 1}}
		optimizer: {algorithm: exhaustive}
	END
	run -2 --separate-stderr aisim-compile late.yaml
	aisim-trace <<<"$output" | aisim-replay >runs.jsonl

	refuses 2 "failed in the middle of this search" aisim-score runs.jsonl --save out
	[ ! -e out ]
}

@test "the cheapest fleet on each other type of GPU is written and shown, whatever it costs" {
	write_search
	aisim-compile search.yaml --set 'engine.hardware={choices: [h100_sxm, h200_sxm]}' \
		--set 'evaluation.cost.gpu_hour={h100_sxm: 1, h200_sxm: 10}' \
		--set optimization.target=cost | aisim-trace | aisim-replay | aisim-score >reports.jsonl

	holds reports.jsonl 'map(select(.status == "feasible" and
		.config.engine.hardware == "h200_sxm").metrics.cost_per_hour) == [30]'
	aisim-score reports.jsonl --format table | grep -q '3 x TP1 on H200'
}
