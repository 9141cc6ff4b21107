#!/usr/bin/env bats
# evaluation.sla.max_itl_ms bounds a request's longest gap between tokens.

load helpers
load measured

# stalled [KEY=VALUE]...: passes take 2 ms, or 10 with a prompt. The first reply's tokens
# come every 2 ms from 10 to 50. SGLang then prefills the second prompt in three chunks,
# so the next comes at 82. The second reply meets no stall, and the third has one token.
stalled() {
	{ request 4 101 && request 24 5 49 && request 4 1 500; } >requests.jsonl
	on sglang scheduler.max_batched_tokens=8 "$@"
	serve
}

@test "one stall breaks max_itl_ms, though the mean gap hides it" {
	stalled evaluation.sla.itl_ms=3
	same "$(results '[.itl_ms, .max_itl_ms]')" '[[2.3,32],[2,2],[null,null]]'
	same "$(metrics '[.goodput_completed_requests, .mean_longest_itl_ms, .max_longest_itl_ms]')" \
		'[3,17,32]'

	stalled evaluation.sla.itl_ms=3 evaluation.sla.max_itl_ms=31.9
	same "$(metrics .goodput_completed_requests)" 2
	same "$(scored .metrics.goodput_completed_requests run.jsonl --sla max_itl_ms=32)" '[3]'
	same "$(scored .metrics.goodput_completed_requests run.jsonl --sla e2e_ms=999)" '[2]'
}

@test "a run qualifies by the mean of its longest gaps, or by attainment" {
	stalled
	aisim-score run.jsonl --sla max_itl_ms=17 -o report.json
	run -1 aisim-score run.jsonl --sla max_itl_ms=16 -o report.json
	holds report.json '.[0].misses == [{metric: "mean_longest_itl_ms", value: 17, at_most: 16}]'
	aisim-score run.jsonl --sla max_itl_ms=16 --sla attainment=0.6 -o report.json
	run -1 aisim-score run.jsonl --sla max_itl_ms=16 --sla attainment=0.7 -o report.json
	holds report.json '.[0].misses | map(.metric) == ["sla_attainment"]'
}

@test "every format shows the longest gaps" {
	stalled
	for format in table markdown html; do
		aisim-score run.jsonl --format $format -o page
		grep -q 'Longest ITL of a reply' page
	done
	aisim-score run.jsonl --format csv -o page
	grep -q ',p99_longest_itl_ms,' page
}

# Traces a spec without the workload line, so that a capacity run keeps its length.
bare_requests() {
	aisim-trace "$@" | grep -v '"workload"'
}

@test "a capacity run slows down until prompts no longer stall replies" {
	local load=('traffic.source={input_tokens: 24, output_tokens: 20}' traffic.load.type=capacity
		traffic.stop.requests=200 scheduler.max_batched_tokens=8 evaluation.sla.attainment=0.9)

	on sglang "${load[@]}" evaluation.sla.max_itl_ms=10
	bare_requests spec.json | aisim-replay -o run.jsonl
	same "$(metrics .capacity_limit)" '"max_itl_ms"'
	# A reply decodes for 38 ms, and 1 - exp(-38 ms x rate) of them meet an arrival: a tenth
	# at 2.8 a second. Those that arrive during its own prefill stall it too: 1.5 a second.
	same "$(metrics '.capacity_rps | . > 1 and . < 3')" true
	same "$(results 'select(.max_itl_ms > 10)' | jq 'length <= 20')" true
}

@test "results and reports without the figure do not pass" {
	refuses 2 'max_itl_ms: the SLA bounds the longest gap between tokens, which this result lacks' \
		aisim-score "$ROOT/tests/stored/run.jsonl" --sla max_itl_ms=1e6
	run -1 aisim-score "$ROOT/tests/stored/report.jsonl" --sla max_itl_ms=1e6 --format csv
	[[ $output == *"max_itl_ms cannot be judged"* ]]
}

@test "a measured run is judged where its client kept each reply's gaps" {
	vllm '.errors = ["", "", "", "timeout"] | .itls = [[0.01, 0.5], [0.1, 0.02], [], [9]]' >kept.json
	same "$(scored '.metrics | .mean_longest_itl_ms, .max_longest_itl_ms' kept.json)" '[300,500]'
	aisim-score kept.json --sla max_itl_ms=300 -o report.json
	run -1 aisim-score kept.json --sla max_itl_ms=299
	vllm >summary.json
	run -1 aisim-score summary.json --sla max_itl_ms=300 --format csv
	[[ $output == *"max_itl_ms cannot be judged"* ]]
}

@test "scanned pages stall replies for seconds, which only max_itl_ms counts" {
	cat >ocr.yaml <<-'END'
		engine: {model: Qwen/Qwen3-VL-8B-Instruct, hardware: h100_sxm, backend: sglang}
		traffic:
		  source:
		    input_tokens: 150
		    output_tokens: {lognormal: {mean: 600, std: 300}}
		    images:
		      encoding: jpeg
		      mix:
		      - {width: 1240, height: 1754, count: 1, weight: 5}
		      - {width: 1240, height: 1754, count: 4, weight: 2}
		      - {width: 2480, height: 3508, count: 2, weight: 1}
		      - {width: 800, height: 600, count: 8, weight: 2}
		  load: {type: capacity}
		  stop: {requests: 1500}
		evaluation:
		  sla: {ttft_ms: 8000, itl_ms: 50, attainment: 0.95}
	END
	local stalls='select(.max_itl_ms > 1000)' rate

	aisim-compile ocr.yaml | bare_requests | aisim-replay -o run.jsonl
	rate=$(metrics .capacity_rps)
	same "$(results "$stalls" | jq 'length > 75')" true

	aisim-compile ocr.yaml --set evaluation.sla.max_itl_ms=1000 | bare_requests |
		aisim-replay -o run.jsonl
	same "$(results "$stalls" | jq 'length <= 75')" true
	same "$(metrics "[.capacity_limit, .capacity_rps < $rate]")" '["max_itl_ms",true]'
}

@test "the longest gap is what a client sees who watches every step, on random deployments" {
	"${AISIM_BUILD:-$ROOT/build}/tests/unit/longest_gap_test"
}
