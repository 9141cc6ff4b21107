#!/usr/bin/env bats
# Runs under scenarios in aisim-score, and the decision that a page opens with.

load helpers

# A worker serves one request at a time, in ten passes of 10 ms: 10 requests a second. So
# 24 a second take 3 workers, or 4 if one is lost, and 48 take 5. With decode passes of
# 4 ms a request takes 46 ms, and 2 workers do.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >today.yaml <<'END'
engine:
  model: Qwen3-8B
  hardware: h100_sxm
  backend: vllm
  mode: aggregated
  workers:
    aggregated:
      parallelism: {tensor: 1, replicas: 5}
      timing: {type: fixed, prefill_ms: 10, decode_ms: 10}
      scheduler: {max_batched_tokens: 8192, max_sequences: 1, async_scheduling: false}
router: {policy: least_loaded, retries: 2}
END
	cat today.yaml - >run.yaml <<'END'
traffic:
  source: {input_tokens: 64, output_tokens: 10}
  load: {type: constant_rate, requests_per_second: 24}
  stop: {requests: 600}
evaluation:
  sla: {ttft_ms: 500, attainment: 0.95}
  cost: {gpu_hour: 2}
scenarios:
  worker lost: {faults: [{at_seconds: 2, replica: 0, detect_seconds: 0}]}
  rush: {traffic.scale.rate: 2}
  quicker: {engine.workers.aggregated.timing.decode_ms: 4}
END
	sed 's/replicas: 5/replicas: {choices: [2, 3, 4, 5, 6]}/' run.yaml - >search.yaml <<'END'
optimization:
  target: cost
  compare: [today.yaml]
  constraints: {min_goodput_rps: 20, max_candidate_gpus: 6, survive: [worker lost]}
optimizer: {algorithm: exhaustive}
END
	aisim-compile search.yaml | aisim-trace | aisim-replay >search.results
	aisim-score search.results >search.json
}

setup() {
	set -o pipefail
	unset AISIM_SPEC AISIM_PATH
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/* .
}

run_of() {
	aisim-compile "$@" | aisim-trace | aisim-replay
}

# page [ARGUMENT]...: writes page.md, also if nothing qualifies.
page() {
	aisim-score --format markdown "$@" >page.md || [ $? = 1 ]
}

# says TEXT...: page.md has each, apart from Markdown's escapes.
says() {
	local text
	for text; do
		grep -qF -- "$text" <<<"$(tr -d "\\\\" <page.md)" || {
			printf 'lacks: %s\n' "$text" >&2
			cat page.md >&2
			return 1
		}
	done
}

# pasted N: the Nth block of commands under "What to measure first".
pasted() {
	awk -v n="$1" '/^## / { on = /What to measure first/ }
		on && /^```/ { inside = !inside; count += inside; next }
		inside && count == n' page.md
}

@test "a scenario's run is no candidate, and a candidate must qualify under survive" {
	holds search.json 'map(select(.rank and .search.compared == null)
		| [.used_gpus, .status, .best_without_survive]) == [[4, "feasible", null],
		[5, "feasible", null], [6, "feasible", null], [3, "infeasible", true],
		[2, "infeasible", null]]'
	holds search.json 'all(.[] | select(.scenario); .rank == null) and
		(.[1:4] | map([.scenario, .used_gpus, .status])) == [["worker lost", 4, "feasible"],
		["rush", 4, "infeasible"], ["quicker", 4, "feasible"]]'
	holds search.json '.[] | select(.best_without_survive) | .misses |
		map([.metric, .scenario]) == [["survive", "worker lost"]]'
}

@test "a scenario is not survived if its run is missing, or ends before the fault" {
	local run='.scenario == "worker lost" and .used_gpus == 4'
	jq -c "select($run | not)" search.json | aisim-score >out
	holds out '.[0].used_gpus == 5 and any(.[].misses[]?; .reason // "" | test("has no run"))'
	jq -c "if $run then del(.metrics.time_to_recover_seconds) else . end" search.json |
		aisim-score >out
	holds out '.[0].used_gpus == 5 and any(.[].misses[]?; .reason // "" | test("ends before"))'
}

@test "the page says what to buy, why, and what could go wrong" {
	page search.json
	says "Serve Qwen3-8B with vLLM, 4 x TP1 on H100 (4 GPUs, costing 8.00 an hour)" \
		"cheapest fleet that meets the SLA even under 'worker lost'" \
		"costs 20% less than today.yaml" "4 servers on 1 GPU each" \
		"a worker is lost at 2 s, for good" \
		"If nothing went wrong, vLLM, 3 x TP1 on H100 (3 GPUs, costing 6.00 an hour) would do" \
		"Under 'rush' it falls short" \
		"vLLM, 3 x TP1 on H100 (3 GPUs, costing 6.00 an hour) would do |" \
		"It takes up to 65% more load"
}

@test "the fleet that a risk needs still survives, and a factor counts from the file's" {
	# 48 a second take 5 workers, and a sixth to lose. 36 take 4, and a fifth.
	run_of search.yaml --set traffic.load.requests_per_second=12 --set traffic.scale.rate=2 \
		--set 'scenarios.rush={traffic.scale.rate: 4}' \
		--set 'scenarios.busy={traffic.scale.rate: 3}' | page
	says "| rush | load x 2 |" "Then it needs vLLM, 6 x TP1" \
		"to survive 'worker lost' as well, it needs vLLM, 5 x TP1" "counting 'worker lost'"
}

@test "today's fleet is told when it may only lack retries" {
	sed -i 's/, retries: 2//' today.yaml
	run_of search.yaml --set 'scenarios.worker lost={faults: [{detect_seconds: 99}]}' | page
	says "Unlike the proposal it retries no request"
}

@test "a prediction with a fault or an autoscaler opens with its verdict" {
	sed -i '/^scenarios:/,$d' run.yaml
	run_of run.yaml --set 'faults=[{at_seconds: 2, detect_seconds: 0}]' | page
	says "meets the SLA although a worker is lost at 2 s, for good."
	run_of run.yaml --set 'faults=[{at_seconds: 2, node: 0}]' --set router.retries=0 | page
	says "falls short: " ", when a node is lost at 2 s" "With router.retries"
	run_of run.yaml --set 'autoscaler={target: 1, max_replicas: 5}' | page
	says "It starts with 5 servers" "It counts on getting up to 5 GPUs"
}

@test "under an autoscaler, a scenario's lost worker is said to come back" {
	run_of run.yaml --set 'autoscaler={max_replicas: 5, startup_seconds: 7}' | page
	says "| a worker is lost at 2 s, for 7 s |" "| rush | load x 2 |"
}

@test "today's fleet is kept if no other is cheaper" {
	jq -c 'select(.used_gpus != 4)' search.json | page
	says "Keep the fleet of today.yaml, vLLM, 5 x TP1"
}

@test "when nothing survives, the nearest is a fleet that fails only the scenario" {
	jq -c 'select(.used_gpus <= 3)' search.json >few.json
	run -1 aisim-score few.json
	page few.json
	says "Nothing qualifies" "the nearest is vLLM, 3 x TP1" "falls short: under 'worker lost'"
}

@test "stored reports in any order, and merged shards, give the page of one run" {
	page search.results
	mv page.md whole.md
	tac search.json | page
	cmp whole.md page.md
	for shard in 0 1; do
		run_of search.yaml --shard $shard/2 | aisim-score >$shard.json
	done
	page 1.json 0.json
	cmp whole.md page.md
}

@test "--top keeps a kept fleet's scenarios and the best without survive, however many come" {
	# 600 dearer copies of one candidate, each with its run, are enough to be pruned.
	# shellcheck disable=SC2016 # the variable is jq's
	jq -c 'select(.used_gpus == 6 and (.what_if.resized | not) and
		(.scenario // "worker lost") == "worker lost") | del(.series, .over_time)' search.json |
		jq -cs 'range(600) as $i | .[] | .what_if.base += "\($i)" |
			.what_if.scenarios = ["worker lost"] | .metrics.cost_per_hour += 1 + $i' >more.json
	aisim-score --top 1 more.json search.json >out
	holds out 'map(select(.rank) | .used_gpus) == [4, 5, 3] and
		map(select(.scenario == "worker lost") | .used_gpus) == [4, 5, 3]'
	page more.json search.json --top 1
	says "604 of 606 qualify"
}

@test "a prediction is judged under each scenario, and only itself is saved" {
	run_of run.yaml --replicas 3 >results
	page results --save out
	says "meets the SLA, but falls short under 'worker lost' and 'rush'."
	same "$(wc -l <out/requests.jsonl)" 600
	holds out/prediction.json '.[0].scenarios | map([.scenario, .status]) ==
		[["worker lost", "infeasible"], ["rush", "infeasible"], ["quicker", "feasible"]]'

	aisim-score results >all.json
	jq -c 'select(.scenario != "rush")' all.json | page
	says "Under 'rush' it is untested"
	jq -c 'select(.scenario == "rush")' all.json | aisim-score >alone.json
	holds alone.json 'map([.scenario, .rank]) == [["rush", null]]'
}

@test "without an attainment, a prediction falls short if its means do" {
	run_of run.yaml --replicas 3 --set 'evaluation.sla={ttft_ms: 500}' | page
	says "falls short under 'worker lost' and 'rush'."
}

@test "a lever's saving counts from the fleet that the load needs, not from spare GPUs" {
	run_of run.yaml --what-if | aisim-score |
		jq -c 'if .scenario == "quicker" then .what_if.kind = "lever" else . end' | page
	says "It is larger than this load needs: vLLM, 3 x TP1" "saves most is 'quicker': 1 GPU fewer"
}

@test "the commands to paste start one replica, and set its benchmark beside its prediction" {
	# A real server that is 25% slower gives one client 80 tokens a second, not 100.
	mkdir bin
	cat >bin/vllm <<'END'
#!/bin/sh
echo "$*" >>calls
[ "$1" = serve ] || cat <<BLOCK
============ Serving Benchmark Result ============
Successful requests:                     50
Maximum request concurrency:             1
Benchmark duration (s):                  6.25
Total input tokens:                      3200
Total generated tokens:                  500
Output token throughput (tok/s):         80.00
==================================================
BLOCK
END
	chmod +x bin/vllm
	PATH=$PWD/bin:$PATH

	# Recorded traffic, which no client can send, has the same means.
	for edit in . '.config.traffic.source = {type: "trace", paths: ["day.jsonl"]}'; do
		rm -f calls
		jq -c "$edit" search.json | page
		says "more than 25% above the measured, it misses the SLA"
		pasted 1 | sh -e
		pasted 2 | sh -e >shown
		grep -q 'against the baseline.*+25.0%' shown
		same "$(grep -c '^serve Qwen/Qwen3-8B' calls)" 1
		grep -q '^bench .*--max-concurrency 1 .*input-len 64 .*output-len 10 ' calls
	done

	jq -c '.metrics.prediction_provenance.aggregated.speculation =
		{acceptance_length: 2.5, acceptance_source: "typical"}' search.json | page
	says "acceptance length below 2.00"
	pasted 3 | sh -e
	pasted 4 | sh -e
	grep -q '^bench .*--dataset-name sharegpt --dataset-path prompts.json' calls
}

@test "a report that lacks its count of GPUs gives no NaN" {
	aisim-compile "$BATS_FILE_TMPDIR/run.yaml" --set autoscaler.max_replicas=6 | aisim-trace |
		aisim-replay | aisim-score | jq -c 'del(.metrics.total_gpus)' >report.json
	aisim-score report.json --format markdown >page.md

	grep -F "getting up to an unknown number of GPUs" page.md
}
