#!/usr/bin/env bats
# aisim-score: metrics, reports, tables and saved files.

load helpers

# result ARRIVAL FIRST LAST OUTPUTS [MEMBERS]
result() {
	printf '{"type":"result","terminal_status":"completed","input_length":100,'
	printf '"arrival_time_ms":%s,' "$1"
	printf '"first_token_ms":%s,"last_token_ms":%s,"output_length":%s%s}\n' \
		"$2" "$3" "$4" "${5:+,$5}"
}

# four_results [OPTION]...: TTFTs of 10, 20, 30 and 100; TPOTs of 5, 10 and 20.
four_results() {
	compile "$@"
	result 0 10 10 1 '"reused_input_tokens":80,"first_admission_reused_input_tokens":20'
	result 0 20 70 11
	result 100 130 230 11
	result 100 200 500 16
	jq -c . <<<'{"type":"result","terminal_status":"rejected","arrival_time_ms":600,
		"input_length":9999}'
	jq -c . <<<'{"type":"end","clock_ms":900,"workers":2,"gpus_per_worker":4,
		"token_gaps":{"bins":[{"ms":0,"count":1},{"ms":5,"count":2},{"ms":20,"count":1}]}}'
}

@test "the summary of results written by hand" {
	four_results | aisim-score | jq .metrics >metrics.json

	holds metrics.json '.[0] | [.num_requests, .completed_requests, .total_input_tokens,
		.total_output_tokens, .duration_ms] == [5, 4, 400, 39, 500]'
	holds metrics.json '.[0] | [.request_throughput_rps, .input_throughput_tok_s,
		.output_throughput_tok_s, .total_throughput_tok_s] == [8, 800, 78, 878]'
	# The median of four is at index 1.5, which rounds up.
	holds metrics.json '.[0] | [.mean_ttft_ms, .min_ttft_ms, .median_ttft_ms, .p75_ttft_ms,
		.p90_ttft_ms, .max_ttft_ms] == [40, 10, 30, 30, 100, 100]'
	holds metrics.json '.[0] | (.std_ttft_ms | near(1250 | sqrt; 1e-12))
		and [.num_tpot_samples, .median_tpot_ms, .mean_e2e_latency_ms] == [3, 10, 152.5]'
	holds metrics.json '.[0] | [.mean_itl_ms, .mean_output_token_throughput_per_user]
		== [7.5, 150]'
	holds metrics.json '.[0] | [.prefix_cache_reused_ratio,
		.first_admission_prefix_cache_reused_ratio] == [0.2, 0.05]'
	holds metrics.json '.[0] | [.decode_worker_seconds, .decode_gpus_per_worker, .gpu_hours]
		== [1.8, 4, 0.002]'
	holds metrics.json '.[0] | has("power_w") and .power_w == null
		and (has("goodput_completed_requests") | not)'
}

@test "goodput counts requests within every bound, the bound itself included" {
	four_results --set 'evaluation.sla={ttft_ms: 30, itl_ms: 5}' | aisim-score >report.json
	holds report.json '.[0].metrics | [.goodput_completed_requests,
		.goodput_request_throughput_rps, .goodput_output_throughput_tok_s] == [2, 4, 24]'

	four_results --set 'evaluation.sla={e2e_ms: 130}' | aisim-score >report.json
	holds report.json '.[0].metrics.goodput_completed_requests == 3'
}

@test "the six stages of TTFT" {
	{
		compile
		result 1 32 32 1 '"frontend_ready_ms":2,"scheduler_received_ms":4,"selected_ms":8,
			"prefill_complete_ms":16' | jq -c .
		echo '{"type":"end"}'
	} | aisim-score >report.json

	holds report.json '.[0].metrics
		| [.mean_frontend_ms, .mean_scheduler_inbox_wait_ms, .mean_receive_to_admit_ms,
		.mean_prefill_elapsed_ms, .mean_result_observation_delay_ms,
		.mean_handoff_to_first_token_ms] == [1, 2, 4, 8, 16, 0]'
	# 4 of 31 ms are 3.9 of a bar's 30 blocks.
	aisim-score report.json --format table | grep -E '^  queue +4.00 +12.9%  ████$'
}

@test "a result that cannot be right is refused" {
	{ compile && result 5 4 9 2 && echo '{"type":"end"}'; } >run.jsonl
	refuses 2 "run.jsonl:2: first_token_ms: comes before arrival_time_ms" aisim-score run.jsonl
}

@test "when nothing completes, the report says so and the status is 1" {
	run -1 --separate-stderr predict --set engine.context_length=100

	said "no request completed"
	holds report.json '.[0] | .status == "failed" and .score == null
		and (.warnings | any(test("100 requests rejected")))'
	holds report.json '.[0].metrics | .prediction_status == "invalid" and .mean_ttft_ms == null
		and .output_throughput_tok_s == null'
}

@test "the table shows the figures, the source of the timing and the warnings" {
	four_results >run.jsonl
	aisim-score --format table run.jsonl >table.txt

	grep -F 'fitted timing: 4 of 5 requests completed' table.txt
	grep -E '^  TTFT, first token +40.0 +30.0 +100 +100 +100$' table.txt
	grep -F '8.00 requests/s, 78.0 output tokens/s' table.txt
	grep -Fx 'warning: 1 request rejected' table.txt
	# Stored reports show the same, and a terminal gets the table unasked.
	aisim-score run.jsonl | aisim-score --format table | cmp - table.txt
	script -qec 'aisim-score run.jsonl' /dev/null </dev/null | tr -d '\r' | cmp - table.txt
}

@test "several runs are ranked, and labelled by the settings that differ" {
	for tensor in 1 4 2; do compile --tp $tensor --set "$ALONE"; done | aisim-trace |
		aisim-replay | aisim-score >reports.jsonl

	holds reports.jsonl 'map([.rank, .label])
		== [[1, "tensor=4"], [2, "tensor=2"], [3, "tensor=1"]]'
	holds reports.jsonl 'all(.score == .metrics.output_throughput_tok_s)'
	tac reports.jsonl | aisim-score | cmp - reports.jsonl
	aisim-score --format table reports.jsonl | grep -E '^1 +tensor=4 +4 +100 +100% '
}

@test "--save writes prediction.json and requests.jsonl, both or neither" {
	predict
	aisim-score run.jsonl --save out/first | cmp - report.json

	grep '^{"type":"result"' run.jsonl | cmp - out/first/requests.jsonl
	jq -S '.metrics + {warnings, ranges}' report.json | cmp - <(jq . out/first/prediction.json)

	cp -r out earlier
	head -n 50 run.jsonl >cut.jsonl
	refuses 2 "cut short" aisim-score cut.jsonl --save out/first
	diff -r out earlier
}
