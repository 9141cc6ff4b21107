#!/usr/bin/env bats
# The simulator against queueing theory.

load helpers

@test "one request at a time under Poisson load 0.5 waits as in M/D/1" {
	# Service takes 10 + 5 x 2 = 20 ms, so the mean wait is 0.5 x 20 / (2 x 0.5) = 10.
	deploy scheduler.max_sequences=1
	aisim-trace --requests 1000000 --input-tokens 16 --output-tokens 6 --rate 25 |
		aisim-replay --spec spec.json | aisim-score >report.json

	holds report.json '.[0].metrics.completed_requests == 1000000'
	holds report.json '.[0].metrics | .mean_e2e_latency_ms - 20 | near(10; 0.03)'
	holds report.json '.[0].metrics | .mean_scheduler_inbox_wait_ms +
		.mean_receive_to_admit_ms | near(10; 0.03)'
	holds report.json '.[0].metrics.gpu_busy_ratio | near(0.5; 0.01)'
}

@test "closed loops obey Little's law" {
	local lengths='input_tokens: {uniform: [100, 2000]},
		output_tokens: {lognormal: {mean: 100, std: 50}}'

	for clients in 1 16 100; do
		for layout in '{}' '{host_loop: true, parallelism: {replicas: 3}}' \
			'{frontend: {stages: [{service_ms: 9}]},
			kv_cache: {capacity: {type: fixed, blocks: 9000}}}'; do
			predict --set "$WORKER=$layout" \
				--set "traffic={source: {$lengths}, load: {concurrency: $clients},
				stop: {requests: 20000}}"
			# Only the end of the run, when the clients drain, is off.
			holds report.json ".[0].metrics |
				.request_throughput_rps * .mean_e2e_latency_ms / 1000 |
				near($clients; 0.01)"
		done
	done
}

@test "a frontend stage under Poisson load 0.8 waits as in M/D/1" {
	# 0.8 x 8 / (2 x 0.2) = 16 ms, before a service of 8.
	deploy 'frontend={stages: [{service_ms: 8}]}'
	aisim-trace --requests 300000 --input-tokens 16 --output-tokens 1 --rate 100 |
		aisim-replay --spec spec.json | aisim-score >report.json

	holds report.json '.[0].metrics.mean_frontend_ms - 8 | near(16; 0.05)'
}
