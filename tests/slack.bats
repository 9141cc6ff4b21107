#!/usr/bin/env bats
# How much slower a search's winner may be, and the candidate that holds across the range.

load helpers

# The slow end is 1 / 0.625, or 60% slower.
setup_file() {
	mkdir "$BATS_FILE_TMPDIR/serving"
	for class in aggregated disaggregated images; do
		echo "$class: {ttft: [0.5, 2], tpot: [0.9, 1.2], throughput: [0.625, 1.5], margin: 0}"
	done >"$BATS_FILE_TMPDIR/serving/ranges.yaml"
}

# search [OPTION]...: the specs of the fewest replicas that stream to 96 clients fast enough.
search() {
	AISIM_PATH=$BATS_FILE_TMPDIR compile --model Qwen3-8B --set engine.mode=aggregated \
		--set "$WORKER={parallelism: {tensor: 1, replicas: {range: {min: 1, max: 12, step: 1}}},
			scheduler: {max_batched_tokens: 8192, max_sequences: 256}}" \
		--set router.policy=round_robin --set optimization.target=min_gpus \
		--set 'evaluation.sla={itl_ms: 14}' \
		--set 'traffic={source: {input_tokens: 2000, output_tokens: 100},
			load: {concurrency: 96}, stop: {requests: 192}}' "$@"
}

ranked() {
	aisim-trace | aisim-replay | aisim-score "$@"
}

# slowed FILE PERCENT: the status of a saved candidate, with every time in its spec stretched.
slowed() {
	# shellcheck disable=SC2016 # the variables are jq's
	aisim-compile "$1" | jq -c --argjson percent "$2" '(1 + $percent / 100) as $factor |
		.engine |= walk(objects |= with_entries(
			if .key == "ms" then .value |= map(. * $factor)
			elif (.key | test("_(ms|us)$")) and (.value | type) == "number"
			then .value *= $factor
			elif (.key | test("gb_per_second$")) and .value then .value /= $factor
			else . end))' | { ranked --target min_gpus 2>/dev/null || true; } | jq -r .status
}

# is_exact: the winner in out/ passes at its stated slack, and misses one per cent further.
is_exact() {
	local slack
	slack=$(jq -e '.candidates[0].slack.percent' out/recommendation.json)
	same "$(slowed out/recommendations/0001.yaml "$slack")" feasible
	same "$(slowed out/recommendations/0001.yaml $((slack + 1)))" infeasible
}

@test "passes of 2 ms may be 23% slower under a bound of 2.47, and have no range" {
	fixed() {
		search --set "$WORKER=$SIMPLE" --set "$WORKER.parallelism={tensor: 1, replicas: 1}" \
			--set traffic.load.concurrency=1 --set traffic.stop.requests=4 \
			--set evaluation.sla.itl_ms="$1" | ranked --format table
	}

	fixed 2.47 >page
	grep -F 'The real server may be 23% slower before it misses the SLA' page
	run -1 grep Robust page
	fixed 2.01 | grep -F 'It misses the SLA if the real server is 1% slower'
	fixed 100 | grep -F 'even if the real server is 400% slower'
}

@test "the winner passes just inside its slack, and misses just outside" {
	search | ranked --save out >/dev/null
	is_exact

	search --set 'traffic.load={type: poisson, requests_per_second: 30}' \
		--set 'evaluation.sla={ttft_ms: 400, itl_ms: 20, attainment: 0.9}' \
		--set optimization.constraints.min_goodput_rps=20 | ranked --save out >/dev/null
	is_exact
}

@test "so it does with images and their CPU work" {
	search --model "$VLM" --set 'traffic.source.images={width: 1024, height: 1024}' \
		--set traffic.load.concurrency=8 --set traffic.stop.requests=32 \
		--set 'evaluation.sla={ttft_ms: 300}' | ranked --save out >/dev/null
	is_exact
}

@test "and with drafts on prefill and decode workers" {
	local role='{parallelism: {tensor: 1, replicas: 1},
		scheduler: {max_batched_tokens: 8192, max_sequences: 64}}'

	search --set engine.mode=disaggregated --set "engine.workers={prefill: $role, decode: $role}" \
		--set 'engine.speculation={kind: eagle3}' --set traffic.load.concurrency=4 \
		--set traffic.stop.requests=32 --set 'evaluation.sla={e2e_ms: 900}' |
		ranked --save out >/dev/null
	is_exact
}

@test "the robust fleet is the cheapest that holds slowed, and is saved even past --top" {
	for trials in 36 1; do
		search --set optimizer.max_trials=$trials | ranked --top 1 --save out >/dev/null

		holds out/recommendation.json '.[0].candidates | length == 2 and
			map(.slow_end) == [{percent: 60, holds: false}, {percent: 60, holds: true}] and
			.[1].config_path == "robust.yaml"'
		same "$(slowed out/robust.yaml 60)" feasible

		gpus=$(jq '.candidates[1].used_gpus' out/recommendation.json)
		aisim-compile out/robust.yaml --set "$WORKER.parallelism.replicas=$((gpus - 1))" \
			--emit config >smaller.yaml
		same "$(slowed smaller.yaml 60)" infeasible
	done
}

@test "the robust candidate's row says what it is, and no other row does" {
	search | ranked --top 1 --format table >page

	same "$(grep -F '(robust)' page | cut -c 1)" 2
}

@test "every page says both, until the SLA or the target is another" {
	search | ranked >reports.jsonl

	for format in table markdown html; do
		aisim-score reports.jsonl --format $format | tr -s ' \n' ' ' >page
		grep -qE 'may be [0-9]+% slower before it misses the SLA' page
		grep -qE 'cheapest that holds across the range, to 60% slower, is number [0-9]+' page
	done
	aisim-score reports.jsonl --sla itl_ms=30 --format table >page
	aisim-score reports.jsonl --target ttft --format table >>page
	run -1 grep slower page
}

@test "if nothing holds, the page says so and no stale file is left" {
	search | ranked --save out >/dev/null
	search --set optimization.constraints.max_candidate_gpus="$(
		jq '.candidates[0].used_gpus' out/recommendation.json
	)" | ranked --save out --format table | grep -F 'No candidate was found that holds'

	[ ! -e out/robust.yaml ]
}

@test "threads and shards change nothing" {
	search --set optimizer.max_trials=3 --jobs 1 >one.jsonl
	search --set optimizer.max_trials=3 --jobs 3 | cmp - one.jsonl

	search | ranked >whole.jsonl
	for shard in 0 1 2; do
		search --shard $shard/3 | ranked || true
	done >shards.jsonl
	aisim-score shards.jsonl | grep -v '^{"type":"shard"' | cmp - whole.jsonl
}
