# For the tests of aisim-score's formats. Load it after helpers.
# shellcheck disable=SC2016,SC2034 # the text is meant literally; the tests use it

AWKWARD='=1+1 </script><b>a|b</b> `id` $(id) "q" *x*'$'\n''END'

# row LABEL SOURCE CLIENTS TTFT TPOT TOKENS [FILTER]: a report of a comparison, on 2 GPUs.
row() {
	jq -cn --arg name "$1" --arg source "$2" --argjson figures "[$3, $4, $5, $6]" '
		$figures as [$clients, $ttft, $tpot, $tokens] |
		{type: "report", format: 1, "label": $name, source: $source, status: "feasible",
		 used_gpus: 2, group: "concurrency=\($clients)", warnings: [],
		 config: {engine: {model: $name},
			traffic: {load: {type: "concurrency", concurrency: $clients}}},
		 metrics: {num_requests: 10, completed_requests: 10,
			output_throughput_tok_s: $tokens, mean_ttft_ms: $ttft,
			median_ttft_ms: ($ttft - 10), p99_ttft_ms: (2 * $ttft),
			mean_tpot_ms: $tpot}} |
		if $source == "measured" then . + {client: "vllm", file: "run.json"} else . end |
		'"${7:-.}"
}

# comparison: two groups, with a failed run whose client wrote zeros.
comparison() {
	row real measured 8 100 10 800 '.rank = 1 | .baseline = true |
		.metrics.gsm8k_accuracy = 0.875 | .metrics.completed_requests = 9'
	row model simulated 8 90 12.5 600 '.rank = 2 |
		.versus = {mean_ttft_ms: -0.1, mean_tpot_ms: 0.25, output_throughput_tok_s: -0.25} |
		.ranges = {mean_ttft_ms: [80, 120]}'
	row real measured 32 200 20 1600 '.rank = 3 | .baseline = true | .used_gpus = null'
	row broken measured 32 0 0 0 '.rank = 4 | .status = "failed" |
		.metrics.completed_requests = 0'
}

# outage: the report of four minutes, in the second of which one of two workers is down.
outage() {
	row alone simulated 8 100 10 800 'del(.group) | .rank = 1 |
		.config.evaluation.sla = {ttft_ms: 500} |
		.metrics += {failed_requests: 3, minutes_outside_sla: 1, time_to_recover_seconds: 60} |
		.over_time = {interval_seconds: 60, offered_rps: [7, 14, 0, 2],
			p99_ttft_ms: [100, 700, null, 300], p99_tpot_ms: [null, null, null, null],
			failed_requests: [0, 3, 0, 0], outside_sla: [[60, 120]],
			replicas: {aggregated: {at_seconds: [0, 60, 120], serving: [2, 1, 2],
				paid: [2, 2, 2]}},
			events: [{at_seconds: 60, change: "lost"}, {at_seconds: 120, change: "returned"}]} |
		'"${1:-.}"
}

# show FORMAT: the report lines on standard input as they stand, neither ranked nor labelled.
show() {
	AISIM_PATH=$ROOT/share "${AISIM_BUILD:-$ROOT/build}/tests/tools/show" "$1"
}

# sweep: reports of two deployments at two loads.
sweep() {
	for tensor in 1 2; do
		for clients in 2 8; do
			compile --tp $tensor --set "traffic={source: {},
				load: {concurrency: $clients}, stop: {requests: 16}}"
		done
	done | aisim-trace | aisim-replay | aisim-score "$@"
}
