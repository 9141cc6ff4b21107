# Each of these prints an input, whose size is its last argument.
# shellcheck shell=bash disable=SC2154 # bench is set by the caller

# write_trace PROGRAM FORMAT ROWS prints a trace of that many requests, by inputs/PROGRAM.awk.
write_trace() {
	awk -v format="$2" -v rows="$3" -f "$bench/inputs/$1.awk"
}

# requests N
requests() {
	aisim-compile closed-loop.yaml --set "traffic.stop.requests=$1" --emit config
}

# fleet N: that many workers, each with the same load and number of requests.
fleet() {
	aisim-compile fleet.yaml --set "engine.workers.aggregated.parallelism.replicas=$1" \
		--set "traffic.load.requests_per_second=$((10 * $1))" \
		--set "traffic.stop.requests=$((300 * $1))" --emit config
}

# candidates GPUS N
candidates() {
	sed "s/max_trials: [0-9]*/max_trials: $2/; s/gpus: 8/gpus: $1/" candidates.yaml
}

# reports N: those of N candidates. Several rows read them, so they are kept.
reports() {
	[ -f "$1.reports" ] ||
		candidates 32 "$1" | aisim-compile - --set traffic.stop.requests=16 |
		aisim-trace | aisim-replay | aisim-score -o "$1.reports"
	cat "$1.reports"
}

# scenarios N
scenarios() {
	requests 500
	echo scenarios:
	seq "$1" | sed 's/.*/  s&: {traffic.source.input_tokens: 1&0}/'
}

# busy_minute N: N workers under an SLA, for a minute of traffic.
busy_minute() {
	aisim-compile day.yaml --replicas "$1" \
		--set "traffic.load={type: poisson, requests_per_second: $((2 * $1))}" \
		--set 'traffic.stop={requests: 100, max_virtual_time_seconds: 60}' --emit config
}

# eventful_day N: a schedule of N points, 10 s apart, and a worker lost at every tenth.
eventful_day() {
	local points faults

	points=$(jq -cn "[range($1 + 1) | [10 * ., 2 + . % 9]]")
	faults=$(jq -cn "[range(0; $1; 10) |
		{at_seconds: (10 * . + 5), replica: (. % 7), restart_seconds: 30}]")
	aisim-compile day.yaml --replicas 8 --set "traffic.load.schedule=$points" \
		--set "faults=$faults" --emit config
}

# What vLLM's client saves of a run, for jq. Its input is the number of clients.
client_result='{backend: "vllm", model_id: "Qwen/Qwen3-8B", request_rate: "inf", max_concurrency: .,
	completed: 100, duration: 50, total_input_tokens: 102400, total_output_tokens: 12800,
	mean_ttft_ms: (50 + .), mean_tpot_ms: (8 + . / 10)}'

# measured_runs N: a sweep over 50 loads, again and again.
measured_runs() {
	jq -cn "range($1) % 50 + 1 | $client_result"
}

# measured_requests N: one run, with each token's gap.
measured_requests() {
	jq -cn "64 | $client_result + ([range($1)] | {completed: length,
		input_lens: map(1024), output_lens: map(32), ttfts: map(1 / (7 + . % 11)),
		itls: map([range(31) | 1 / (83 + .)]), errors: map(\"\")})"
}

# benchmarks N: the names of N predictions and results, of a server that is a little slower.
benchmarks() {
	local i

	for ((i = 1; i <= $1; i++)); do
		aisim-compile closed-loop.yaml --set "traffic.load.concurrency=$((1 + i % 3 * 8))" \
			--set "traffic.source.input_tokens=$((1000 + i % 4 * 500 + i))" \
			--set traffic.stop.requests=64 --emit config -o "run$i.yaml"
		aisim-compile "run$i.yaml" | aisim-trace | aisim-replay | aisim-score |
			jq -c '(.config.traffic.load.concurrency | '"$client_result"') +
			(.metrics | {completed: 64, duration: (.duration_ms / 900), total_input_tokens,
			total_output_tokens, mean_ttft_ms: (.mean_ttft_ms * 1.2),
			mean_tpot_ms: (.mean_tpot_ms * 1.1)})' >"run$i.json"
		printf '%s\n' "run$i.yaml" "run$i.json"
	done
}

# manifest N: a server among N other deployments.
manifest() {
	jq -cn 'def deployment(name; container): {apiVersion: "apps/v1", kind: "Deployment",
		metadata: {name: name}, spec: {template: {spec: {containers: [container]}}}};
		deployment("llm"; {image: "vllm/vllm-openai:v0.30.0",
			args: ["--model", "Qwen/Qwen3-8B"]}),
		(range('"$1"') | deployment("web-\(.)"; {image: "nginx", command: ["nginx"]}))' |
		sed 's/^/--- /'
}
