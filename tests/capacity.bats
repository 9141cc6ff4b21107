#!/usr/bin/env bats
# load.type: capacity, the highest rate that meets the SLA.

load helpers

# capacity [OPTION]...: one request at a time, for 100 ms each: an M/D/1 queue.
capacity() {
	predict --set "$WORKER={scheduler: {max_sequences: 1},
		timing: {type: fixed, prefill_ms: 100, decode_ms: 1}}" \
		--set 'traffic={source: {input_tokens: 8, output_tokens: 1},
		load: {type: capacity}}' "$@"
}

@test "half the requests find an M/D/1 server idle at half its rate" {
	capacity --set 'evaluation.sla={ttft_ms: 100, attainment: 0.5}'

	holds report.json \
		'.[0].metrics | (.capacity_rps | near(5; 0.02)) and .capacity_limit == "ttft_ms"'
	holds report.json '.[0] | .status == "feasible" and (.metrics | .capacity_rps as $rate |
		.request_throughput_rps | near($rate; 0.02))'
}

@test "passes that take no time have no capacity, and no longer run is tried" {
	refuses 2 "the requests take no time, so any rate passes" \
		capacity --set "$WORKER.timing.prefill_ms=0" --set evaluation.sla.ttft_ms=100
}

@test "the default attainment is 99%, and 100 requests grow until the seed does not matter" {
	# Erlang: P(wait <= D) = (1 - r) e^r, which is 0.99 at r = 0.1352.
	for seed in 1 2; do
		capacity --set evaluation.sla.ttft_ms=200 --set traffic.stop.requests=100 \
			--set traffic.load.seed=$seed
		holds report.json '.[0].metrics | (.capacity_rps | near(1.352; 0.04))
			and .goodput_completed_requests >= 0.99 * .num_requests'
	done
}

@test "the spec holds the length that was used, which gives the same run again" {
	capacity --set 'evaluation.sla={ttft_ms: 100, attainment: 0.5}' \
		--set traffic.stop.requests=100

	holds report.json '.[0] | .metrics.num_requests > 100
		and .config.traffic.stop.requests == .metrics.num_requests'
	head -n 1 run.jsonl | aisim-trace | aisim-replay | cmp - run.jsonl
}

# fleet REPLICAS [OPTION]...: the stream of 200 requests for that many servers of 10 a second.
fleet() {
	compile --set "$WORKER={scheduler: {max_sequences: 1}, parallelism: {replicas: $1},
		timing: {type: fixed, prefill_ms: 100, decode_ms: 1}}" \
		--set 'traffic={source: {input_tokens: 8, output_tokens: 1},
		load: {type: capacity}, stop: {requests: 200}}' \
		--set evaluation.sla.ttft_ms=1000 "${@:2}" | aisim-trace
}

@test "a fleet that could swallow all the requests at once gets a longer run" {
	fleet 256 | aisim-replay | tail -n 1 >end.json

	holds end.json '.[0].capacity.rps | near(2560; 0.02)'
}

@test "requests that are bare or edited are played again until they fill the fleet" {
	# Evenly spaced requests never queue below 16 x 10 a second.
	fleet 16 --set traffic.load.burstiness=1000000 >stream.jsonl
	grep -v '"workload"' stream.jsonl >bare.jsonl
	jq -c 'if .id == 150 then .input_tokens = 9 else . end' stream.jsonl >edited.jsonl

	for name in bare edited; do
		aisim-replay $name.jsonl -o run.jsonl
		holds run.jsonl '.[-1].capacity.laps * 200
			== (map(select(.type == "result")) | length)
			and (.[-1].capacity.rps | near(160; 0.02))'
	done
	holds run.jsonl 'map(select(.input_length == 9).id) | unique == [150]'
}

@test "a client that holds requests back does not hide an overload" {
	fleet 1 | sed '/"workload"/s/{/{"concurrency":2,/' | aisim-replay | tail -n 1 >end.json

	holds end.json '.[0].capacity.rps | near(10; 0.025)'
}

@test "an analytical encoder pool limits the capacity" {
	predict --set "$WORKER.timing={type: fixed, prefill_ms: 1, decode_ms: 1}" \
		--set 'engine.workers.encoder={mode: analytical}' \
		--set 'traffic={load: {type: capacity}, stop: {requests: 100}, source:
		{input_tokens: 8, output_tokens: 1, images: {width: 1024, height: 1024}}}'

	holds run.jsonl '.[-1] | .overlay.capacity_rps as $pool | .capacity |
		.limit == "encoder" and .rps <= $pool and .rps > 0.99 * $pool'
}

@test "with a loose SLA or none, the backlog is the limit" {
	capacity --set evaluation.sla.ttft_ms=100000000
	holds report.json \
		'.[0].metrics | (.capacity_rps | near(10; 0.025)) and .capacity_limit == "backlog"'
	capacity
	holds report.json '.[0].metrics.capacity_rps | near(10; 0.025)'
}

@test "when no rate passes, the bound that fails is named" {
	run -1 --separate-stderr capacity --set 'evaluation.sla={ttft_ms: 500, itl_ms: 0.5}' \
		--set traffic.source.output_tokens=3

	said "no rate passes, for itl_ms"
	refuses 2 "found under another SLA" aisim-score run.jsonl --sla itl_ms=2
	holds report.json '.[0] | .metrics.capacity_rps == null
		and (.warnings | any(test("itl_ms fails even for requests that come alone")))'
}

@test "a trace is sped up until its requests meet" {
	for i in {0..99}; do request 8 1 $((i * 400)); done >trace.jsonl
	capacity --set evaluation.sla.ttft_ms=100 \
		--set 'traffic.source={type: trace, paths: [trace.jsonl]}'

	holds report.json '.[0].metrics | (.capacity_speedup | near(4; 0.006))
		and (.capacity_rps | near(10; 0.02))'
	holds report.json '.[0].warnings | any(test("depends on the length of the run"))'
}

@test "--check finds the same capacity, and a stop that needs a rate is refused" {
	compile --set 'traffic={source: {input_tokens: 200, output_tokens: 20},
		load: {type: capacity}, stop: {requests: 600}}' \
		--set evaluation.sla.ttft_ms=25 | aisim-trace | grep -v '"workload"' >requests.jsonl

	cmp <(aisim-replay requests.jsonl) <(aisim-replay --check requests.jsonl)
	refuses 2 "yet to be found" capacity --set traffic.stop.requests_per_load_unit=5
}

@test "a trace's lull, late start or early burst does not hide its backlog" {
	trace() {
		jq -cn "range(500) | {type: \"request\", input_tokens: 8, output_tokens: 1,
			arrival_ms: ($1)}" >trace.jsonl
		capacity --set 'traffic.source={type: trace, paths: [trace.jsonl]}'
	}

	# Requests of 100 ms, 400 apart, fill the server at 4 times their pace.
	trace 'if . < 499 then . * 400 else 1000000 end'
	holds report.json '.[0].metrics | (.capacity_speedup | near(4; 0.03))
		and .capacity_limit == "backlog"'

	# Half come almost at once. The last fifth comes at 80 s, is served at 45 s, and
	# may wait as long as the first, 5 s.
	trace 'if . < 250 then . else (. - 249) * 400 end'
	holds report.json '.[0].metrics.capacity_speedup | near(80 / 40; 0.03)'

	trace '4000000 + . * 400'
	head -n 1 run.jsonl >spec.json
	aisim-replay --spec spec.json trace.jsonl -o run.jsonl
	holds run.jsonl '.[-1].capacity | (.speedup | near(4; 0.02)) and (.rps | near(10; 0.02))'
}

@test "sessions that outlast their arrivals give no capacity beyond the server's" {
	sessions() {
		capacity --set "traffic={load: {type: capacity}, stop: {sessions: 1000},
			source: {type: synthetic-session,
			new_input_tokens_per_turn: 8, output_tokens_per_turn: 1,
			session: {turns: 4, inter_turn_delay_ms: $1}}}"
	}

	# Each pauses for 90 s, while a quarter of the 1,000 arrive.
	sessions 30000
	holds report.json \
		'.[0].metrics | (.capacity_rps | near(10; 0.04)) and .capacity_limit == "backlog"'
}
