# Results as the benchmark clients write them, with figures that are easy to check.

# vllm [FILTER]: 8 of 10 requests in 4 seconds, from 2 clients.
vllm() {
	jq -cn '{backend: "vllm", model_id: "m", num_prompts: 10, request_rate: "inf",
		burstiness: 1, max_concurrency: 2, duration: 4, completed: 8,
		total_input_tokens: 800, total_output_tokens: 80, output_throughput: 20,
		mean_ttft_ms: 50, median_ttft_ms: 40, p99_ttft_ms: 90, mean_tpot_ms: 10} |'"${1:-.}"
}

# sglang [FILTER]: vllm()'s run from SGLang's client, which does not say how many it sent.
sglang() {
	vllm 'del(.model_id, .num_prompts, .burstiness) | .backend = "sglang-oai" |
		.total_output_tokens_retokenized = 70 |'"${1:-.}"
}

# block: vllm()'s run as the client prints it on a terminal.
block() {
	cat <<-'END'
		============ Serving Benchmark Result ============
		Successful requests:                     8
		Failed requests:                         2
		Maximum request concurrency:             2
		Benchmark duration (s):                  4.00
		Total input tokens:                      800
		Total generated tokens:                  80
		Output token throughput (tok/s):         20.00
		Peak output token throughput (tok/s):    33.00
		---------------Time to First Token----------------
		Mean TTFT (ms):                          50.00
		Median TTFT (ms):                        40.00
		P99 TTFT (ms):                           90.00
		Mean TPOT (ms):                          10.00
		==================================================
	END
}

# scored FILTER [ARGUMENT]...: the filter's value for each report.
scored() {
	aisim-score "${@:2}" | jq -cs "map($1)"
}

# shows 'METRIC=VALUE...': the first report has each, to the digits given.
shows() {
	jq -rs --arg pairs "$1" '.[0].metrics as $metrics | $pairs |
		scan("(\\w+)=(\\d+\\.?(\\d*)|null)") as [$key, $value, $places] |
		select(if $value == "null" then $metrics[$key] != null
			else $metrics[$key] == null or ($metrics[$key] - ($value | tonumber) | fabs)
				> 0.51 * pow(10; -($places | length)) end) |
		"\($key) is \($metrics[$key]), not \($value)"' report.json >wrong
	same "$(<wrong)" ""
}
