#!/usr/bin/env bats
# aisim-score reads the files of inference-perf and LLMPerf, and names JSON that it does not know.

load helpers
load measured

# llmperf [FILTER]: 8 of 10 requests in 4 seconds, from 2 clients.
llmperf() {
	jq -n '{version: "2023-08-31", model: "m", mean_input_tokens: 100, stddev_input_tokens: 0,
		mean_output_tokens: 10, stddev_output_tokens: 3, num_concurrent_requests: 2,
		results_inter_token_latency_s_mean: 0.014, results_ttft_s_quantiles_p50: 0.04,
		results_ttft_s_quantiles_p99: 0.09, results_ttft_s_mean: 0.05,
		results_ttft_s_stddev: 0.002, results_end_to_end_latency_s_mean: 0.14,
		results_number_input_tokens_mean: 100, results_number_output_tokens_mean: 10,
		results_number_output_tokens_max: "12", results_num_requests_started: 10,
		results_number_errors: 2, results_mean_output_throughput_token_per_s: 20,
		results_num_completed_requests: 8, results_num_completed_requests_per_min: 120} |
		'"${1:-.}"
}

# stage [FILTER]: the same figures from a stage of inference-perf, at 3 requests a second.
stage() {
	jq -n '{load_summary: {count: 10, requested_rate: 3}, failures: {count: 2},
		successes: {count: 8, throughput: {input_tokens_per_sec: 200,
			output_tokens_per_sec: 20, requests_per_sec: 2},
		latency: {request_latency: {mean: 0.14}, inter_token_latency: {p90: 0.012},
			normalized_time_per_output_token: {mean: 0.014},
			time_per_output_token: {mean: 0.01},
			time_to_first_token: {mean: 0.05, median: 0.04, p99: 0.09, "p99.9": 1}}}} |
		'"${1:-.}"
}

# lifecycles [FILTER]: inference-perf's two replies and a failure; the filter gets each "info".
lifecycles() {
	jq -n '[{start_time: 100, end_time: 101, error: null, info: {input_tokens: 30,
			output_tokens: 3, output_token_times: [100.25, 100.5, 101]}},
		{start_time: 101, end_time: 103, error: null, info: {input_tokens: 50,
			output_tokens: 5, output_token_times: [101.75, 102.25]}},
		{start_time: 102, end_time: 104, error: {error_type: "500", error_msg: "secret"},
			info: {input_tokens: 9, output_tokens: 0, output_token_times: []}}] |
		.[].info |= ('"${1:-.}"')'
}

@test "LLMPerf's summary is in seconds, and its inter-token latency is no TPOT" {
	llmperf | aisim-score >report.json

	shows 'num_requests=10 failed_requests=2 duration_ms=4000 total_input_tokens=800
		request_throughput_rps=2.0 total_throughput_tok_s=220.0 median_ttft_ms=40.0
		p99_ttft_ms=90.0 std_ttft_ms=2.0 mean_e2e_latency_ms=140.0 mean_tpot_ms=null
		mean_itl_ms=null'
	holds report.json '.[0] | .client == "llmperf" and (.warnings[0] | test("first token")) and
		.config.traffic.load == {type: "concurrency", concurrency: 2} and
		.config.traffic.source == {input_tokens: 100} and
		.config.client.output_tokens == {mean: 10, std: 3}'
}

@test "an indented summary with only a few of LLMPerf's keys is read" {
	jq -n '{version: "2023-08-31", num_concurrent_requests: 4, results_ttft_s_mean: 0.25,
		results_end_to_end_latency_s_mean: 2.5}' >few.json
	aisim-score few.json >report.json

	shows 'mean_ttft_ms=250 mean_e2e_latency_ms=2500 completed_requests=null duration_ms=null'
	aisim-score few.json --format table | grep -q '2,\?500'
}

@test "LLMPerf's responses give TPOT, and each list is a run" {
	jq -n '[[null, 0.1, 1.1, 11], [null, 0.3, 0.9, 3], [429, 0, 0, 1]] |
		map({error_code: .[0], ttft_s: .[1], end_to_end_latency_s: .[2],
			number_output_tokens: .[3], number_input_tokens: 50})' >each.json
	aisim-score each.json >report.json

	shows 'completed_requests=2 failed_requests=1 total_output_tokens=14 mean_ttft_ms=200.0
		min_tpot_ms=100.0 max_tpot_ms=300.0 mean_e2e_latency_ms=1000.0 duration_ms=null'
	same "$(cat each.json each.json | scored .metrics.num_requests)" '[3,3]'
}

@test "inference-perf's summary, at a rate or a concurrency" {
	stage | aisim-score >report.json

	shows 'num_requests=10 failed_requests=2 duration_ms=4000 total_input_tokens=800
		total_output_tokens=80 total_throughput_tok_s=220.0 median_ttft_ms=40.0
		p99_ttft_ms=90.0 mean_tpot_ms=10.0 p90_itl_ms=12.0 mean_e2e_latency_ms=140.0'
	same "$(stage | scored '.client, .config.traffic.load')" \
		'["inference-perf",{"type":"poisson","requests_per_second":3}]'
	same "$(stage '.load_summary.concurrency = 4' | scored .config.traffic.load)" \
		'[{"type":"concurrency","concurrency":4}]'
	same "$(stage '.successes |= (.count = 0 | .latency[] = null | .throughput[] = 0)' |
		scored .status 2>/dev/null)" '["failed"]'
}

@test "inference-perf's requests give the same figures in each release's layout" {
	for layout in . '{input_tokens, response_info: .}' \
		'{request_metrics: {text: {input_tokens}}, response_metrics: .}'; do
		lifecycles "$layout" | aisim-score >report.json

		shows 'completed_requests=2 failed_requests=1 duration_ms=4000
			total_input_tokens=80 total_output_tokens=8 mean_ttft_ms=500.0
			min_tpot_ms=125.0 max_tpot_ms=375.0 min_itl_ms=250.0
			mean_longest_itl_ms=500.0 mean_e2e_latency_ms=1500.0'
		holds report.json 'tostring | contains("secret") | not'
	done
	lifecycles '.output_token_times = []' | aisim-score >report.json
	shows 'mean_ttft_ms=null mean_tpot_ms=null mean_e2e_latency_ms=1500.0'
}

@test "their damaged files are refused with the cause" {
	lifecycles '.output_token_times |= reverse' >order.json
	refuses 2 "output_token_times: expected rising times" aisim-score order.json
	llmperf '.results_ttft_s_mean = "50 ms"' >text.json
	refuses 2 "results_ttft_s_mean: expected a number" aisim-score text.json
	stage | sed -n 1,9p >cut.json
	refuses 2 "the file is cut short" aisim-score cut.json
}

@test "valid JSON of an unknown client is called that" {
	echo '{"latency": {"mean": 2}}' >line.json
	jq . line.json >indented.json
	jq -s . line.json >list.json
	for file in line.json indented.json list.json; do
		refuses 2 "valid JSON, but no known client's result" aisim-score $file
		said "inference-perf or LLMPerf"
	done
	vllm | aisim-score | jq . >report.json
	refuses 2 "report.json:1: this record does not have a line to itself" aisim-score report.json
}
