#!/usr/bin/env bats
# What earlier releases wrote, kept in stored/, still opens and means the same.

load helpers

STORED=$ROOT/tests/stored

# keeps OLD NEW: each record of NEW has every value that OLD's has, whatever keys were added since.
keeps() {
	same "$(jq -cn --slurpfile old "$1" --slurpfile new "$2" \
		'[$old | paths(type | IN("object", "array") | not) as $path |
		select(getpath($path) != ($new | getpath($path))) | $path]')" '[]'
}

@test "the files that 0.1.0 came with are all here, unchanged" {
	cd "$STORED"
	sha256sum --quiet --check 0.1.0.sha256
}

@test "the commands of 0.1.0's cookbook still run" {
	[ -z "${ASAN_OPTIONS:-}" ] || skip "its searches take a minute under the sanitizer"
	bash -euo pipefail "$STORED/cookbook-0.1.0.sh.txt" >printed
	grep -q '"capacity_rps":[0-9]' printed
	grep -q '"mean_ttft_ms":[0-9]' printed
	grep -q 'vllm serve Qwen/Qwen3-32B' serve.sh
}

@test "a stored run's spec replays to the same results" {
	for run in "$STORED"/run{,-engine-1}.jsonl; do
		head -n 1 "$run" | aisim-trace | aisim-replay >run.jsonl
		keeps "$run" run.jsonl
	done
}

@test "a stored spec with windows or state in its one pool replays to the same results" {
	for run in "$STORED"/run-{window,state}.jsonl; do
		head -n 1 "$run" | aisim-trace | aisim-replay >run.jsonl
		keeps "$run" run.jsonl
	done
}

@test "a stored run scores to the stored report" {
	aisim-score "$STORED/run.jsonl" >report.json
	keeps "$STORED/report.jsonl" report.json
	aisim-score "$STORED/run-engine-1.jsonl" >report.json
	keeps "$STORED/report-engine-1.jsonl" report.json
}

@test "a stored report opens in every format" {
	for format in json table csv markdown html; do
		aisim-score "$STORED"/report{,-engine-1}.jsonl --format $format -o shown
		grep -q 'Qwen3-VL-8B-Instruct' shown
	done
}

@test "a stored report's config compiles, and a key that it lacks is no difference in a label" {
	jq -c "del(.config.$WORKER.parallelism.pipeline)" "$STORED/report.jsonl" >lacking.json
	jq .config lacking.json | aisim-compile --replicas 2 | aisim-trace | aisim-replay |
		aisim-score lacking.json - >reports.json
	holds reports.json 'map(.label) | sort == ["replicas=1", "replicas=2"]'
}

@test "a spec of a later engine version is refused, with the cure" {
	jq -c '.engine.version = 3' "$STORED/spec-engine-2.jsonl" >spec.json
	refuses 2 "engine.version: this release reads up to version 2" \
		aisim-replay --spec spec.json "$STORED/trace.jsonl"
	said "compile the spec again"
}

@test "a stored spec replays a stored trace to the stored results" {
	aisim-replay --spec "$STORED/spec-engine-2.jsonl" "$STORED/trace.jsonl" |
		tail -n +2 >results.jsonl
	keeps "$STORED/results.jsonl" results.jsonl

	cat "$STORED/spec-engine-2.jsonl" "$STORED/results.jsonl" | aisim-score >report.json
	holds report.json '.[0].metrics | .num_requests == 4 and .completed_requests == 3
		and .total_output_tokens == 13'
}

@test "stored shards merge, and know when one is missing" {
	aisim-score "$STORED"/shard-[01].jsonl >merged.jsonl
	holds merged.jsonl 'map(select(.type == "report") | [.used_gpus, (.score | round)]) ==
		[[3, 36], [4, 27], [4, 27]]'
	holds merged.jsonl \
		'map(select(.type == "skipped") | [.reason, .count]) == [["over_gpu_budget", 1]]'

	run -1 --separate-stderr aisim-score "$STORED/shard-0.jsonl"
	said "missing shard 1/2"
}

@test "their saved winner predicts what its report says" {
	aisim-score "$STORED"/shard-[01].jsonl | jq -c 'select(.rank == 1).metrics' >then.json
	aisim-compile "$STORED/candidate.yaml" | aisim-trace | aisim-replay | aisim-score |
		jq -c .metrics >now.json
	keeps then.json now.json
}

@test "a stored host table gives its stages, and takes another row" {
	compile --set "$WORKER.host_profile.path=$STORED/host.json" \
		--set 'traffic={source: {images: {width: 1024, height: 1024}}, load: {},
		stop: {requests: 1}}' -o spec.json
	holds spec.json '.[0].engine.aggregated.frontend |
		map([.workers, (.service_ms | round)]) == [[2, 105], [1, 4], [1, 2]]'

	cp "$STORED/host.json" .
	collect --image 64x64
	holds host.json '[.[0].rows[].measured_for.width] | sort == [64, 512, 1024]'
}

# Each row of gemm.csv is invented: 0.005 + n k (2e-9 + 2e-11 m) ms.
@test "stored fits price a pass as a fresh fit of their table does" {
	mkdir stored fresh
	cp "$STORED/fits.jsonl" stored/h200_sxm.jsonl
	aisim-collect kernels "$STORED/gemm.csv" -o fresh/h200_sxm.jsonl
	for folder in stored fresh; do
		AISIM_PATH=$folder compile --model Qwen3-8B
	done >specs.jsonl

	holds specs.jsonl \
		'.[0].provenance.aggregated.kernels[0].fit | startswith("sglang 9.9 bfloat16")'
	# shellcheck disable=SC2016 # a variable of jq's
	holds specs.jsonl 'map(.engine.aggregated.cost.tokens.ms[-1]) | .[1] as $fresh | .[0] |
		near($fresh; 0.05)'
}

@test "a stored calibration sets its constants" {
	compile --set "engine.calibration=$STORED/calibration.yaml" -o spec.json
	holds spec.json '.[0].engine.aggregated | .cost.overhead.pass_ms == 4.56
		and .intake.delay_ms == 22.7'
}

@test "a stored spec's images still stand before its shared prefix" {
	compile --set 'traffic={load: {concurrency: 1}, stop: {requests: 2}, source: {
		input_tokens: 600, cached_prefix_tokens: 512, images: {width: 64, height: 64}}}' \
		-o new.json
	jq -c 'del(.config.traffic.source.image_position)' new.json >stored.json
	for spec in stored.json new.json; do
		aisim-trace <$spec | aisim-replay | jq 'select(.id == 1).reused_input_tokens'
	done >reused
	same "$(xargs <reused)" '0 512'
}
