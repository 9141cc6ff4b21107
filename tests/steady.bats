#!/usr/bin/env bats
# Whether a verdict would hold in a longer run. With deploy, a prefill takes 10 ms and a
# decode step 2.

load helpers

ONE_AT_A_TIME=scheduler.max_sequences=1

unit() {
	AISIM_PATH=$ROOT/share "${AISIM_BUILD:-$ROOT/build}/tests/unit/$1_test" "${@:2}"
}

# offer LOAD RATE STOP [OUTPUT_TOKENS]: a setting for deploy.
offer() {
	echo "traffic={source: {input_tokens: 4, output_tokens: ${4:-1}},
		load: {type: $1, requests_per_second: $2}, stop: {$3}}"
}

# play KEY=VALUE...: deploys, and replays the spec's own traffic into run.jsonl.
play() {
	deploy "$@"
	aisim-trace spec.json | aisim-replay -o run.jsonl
}

# judged FILTER [OPTION]...: a value from the run's report, whether it qualifies or not.
judged() {
	{ aisim-score run.jsonl "${@:2}" 2>/dev/null || true; } | jq -c "$1"
}

# with_goal JSON: makes run.jsonl a search's candidate with that goal.
with_goal() {
	jq -c "if .type == \"spec\" then .search = $1 else . end" run.jsonl >goal.jsonl
	mv goal.jsonl run.jsonl
}

# search SETTING...: the winner of a search over one to four such workers, into best.json.
search() {
	local setting options=()

	for setting; do
		options+=(--set "$setting")
	done
	compile --set "$WORKER=$SIMPLE" --set engine.mode=aggregated \
		--set "$WORKER.parallelism={tensor: 1, replicas: {choices: [1, 2, 3, 4]}}" \
		--set router.policy=round_robin "${options[@]}" |
		aisim-trace | aisim-replay | aisim-score | jq -cs '.[0]' >best.json
}

@test "ranges and backlogs agree with the M/M/1 queue over many seeds" {
	unit steadiness
}

@test "a run grows until its verdict is that of the M/D/1 queue" {
	compile --emit config --set "$WORKER=$SIMPLE" --set "$WORKER.$ONE_AT_A_TIME" -o run.yaml \
		--set 'evaluation.sla={ttft_ms: 60, attainment: 0.95}' \
		--set "$(offer poisson 1 'requests: 100')"
	unit judge run.yaml
}

@test "a light load is steady, and one at the SLA's edge says that it is not" {
	local sla='evaluation.sla={ttft_ms: 60, attainment: 0.95}'

	play "$ONE_AT_A_TIME" "$sla" "$(offer poisson 30 'requests: 1000')"
	same "$(judged '[.steady, .status, .warnings]')" '[true,"feasible",[]]'

	# By Erlang's formula, 95% meet the bound at this rate.
	play "$ONE_AT_A_TIME" "$sla" "$(offer poisson 74.6 'requests: 4000')"
	same "$(judged '[.steady, (.metrics.outlook.sla_attainment | .[0] < 0.95, .[1] > 0.95)]')" \
		'[false,true,true]'
	judged .warnings | grep 'not steady: sla_attainment may be from .* ten times as long'
}

@test "a run that ends before its replies do is not steady, though it misses nothing" {
	play "$(offer poisson 100 'requests: 100' 1000)" 'evaluation.sla={ttft_ms: 100}'
	same "$(judged '[.steady, .status, .metrics.goodput_completed_requests]')" \
		'[false,"feasible",100]'

	with_goal '{target: "min_gpus", grown: true}'
	same "$(judged '[.status, .misses[].metric]')" '["infeasible","steady"]'
}

@test "a growing backlog misses under every target but plain throughput" {
	# 125 requests a second bring 1.25 s of work.
	play "$ONE_AT_A_TIME" "$(offer constant_rate 125 'requests: 1000')" \
		'evaluation.sla={ttft_ms: 60000}'
	same "$(judged '[.steady, .status, (.metrics.outlook.backlog_growth * 20 | round)]')" \
		'[false,"feasible",5]'

	for target in throughput_per_gpu goodput ttft min_gpus pareto; do
		same "$(judged '[.status, .misses[].reason]' --target $target)" \
			'["infeasible","the backlog grows"]'
	done
}

@test "a trace is exact, and a burst at its end is no growing backlog" {
	for ((i = 0; i < 200; i++)); do
		request 4 1 $((i < 100 ? 20 * i : 2000))
	done >requests.jsonl
	deploy "$ONE_AT_A_TIME" 'evaluation.sla={ttft_ms: 500, attainment: 0.75}'
	serve
	same "$(judged '[.steady, .status, .metrics.goodput_completed_requests]' --target goodput)" \
		'[true,"feasible",150]'
}

@test "a request that is cut off has missed only if it is already past a bound" {
	# At 45 ms the first is done, the second is decoding, and two are queued.
	{ request 4 1 0 && request 4 100 0 && request 4 1 5 && request 4 1 40; } >requests.jsonl
	deploy "$ONE_AT_A_TIME" 'traffic={source: {}, load: {},
		stop: {requests: 9, max_virtual_time_seconds: 0.045}}'
	serve
	cut_off() {
		judged '[.metrics.pending_requests, (.misses[]?.value * 100 | round)]' \
			--sla "$1" --sla attainment=1
	}

	same "$(cut_off ttft_ms=40)" '[3]'
	same "$(cut_off ttft_ms=39)" '[2,50]'
	same "$(cut_off ttft_ms=19)" '[1,33]'
	same "$(cut_off e2e_ms=44)" '[2,50]'
	# The second has spent 25 ms on its 99 gaps, and each so far took 2.
	same "$(cut_off itl_ms=0.26)" '[3]'
	same "$(cut_off itl_ms=0.25)" '[2,50]'
	same "$(cut_off max_itl_ms=1.9)" '[2,50]'
}

@test "serving all that is offered meets a least goodput of that rate" {
	# The last reply ends 0.8 s after the last arrival.
	play "$(offer constant_rate 20 'requests: 1000' 400)" 'evaluation.sla={ttft_ms: 100}'
	same "$(metrics '.goodput_request_throughput_rps < 19.8')" true

	with_goal '{target: "min_gpus", constraints: {min_goodput_rps: 20}}'
	same "$(judged .status)" '"feasible"'
	with_goal '{target: "min_gpus", constraints: {min_goodput_rps: 20.1}}'
	same "$(judged '[.misses[].value]')" '[20]'
}

@test "an analytical encoder pool that cannot keep up does not qualify" {
	pooled() {
		play 'encoder={mode: analytical, batch_size: 1, timing: {type: fixed, forward_ms: 50}}' \
			"$(offer constant_rate "$1" 'requests: 200')" \
			'traffic.source.images={width: 64, height: 64, count: 1}'
		judged '[.steady, .status, .misses[]?.reason]' --target throughput_per_gpu
	}

	# It serves 90% of 20 requests a second.
	same "$(pooled 17)" '[true,"feasible"]'
	same "$(pooled 19)" '[false,"infeasible","the encoder pool cannot keep up"]'
}

@test "a search does not trust a run that is too short to fall behind" {
	# Two workers serve 200 a second, and over 20 requests even one meets the bound.
	search "$WORKER.$ONE_AT_A_TIME" "$(offer poisson 210 'requests: 20')" \
		'evaluation.sla={ttft_ms: 500, attainment: 0.95}' optimization.target=min_gpus
	holds best.json '.[0] | .used_gpus == 3 and .steady and
		.config.traffic.stop.requests == .metrics.num_requests'
}

@test "a search under a time limit is not failed by the requests that it cuts off" {
	# A fiftieth of the requests are still running at the limit.
	search "$(offer poisson 40 'requests: 3000, max_virtual_time_seconds: 50' 300)" \
		'evaluation.sla={ttft_ms: 100, attainment: 0.99}' optimization.target=min_gpus
	holds best.json '.[0] | .used_gpus == 1 and .status == "feasible" and
		.metrics.incomplete_requests > 0.01 * .metrics.num_requests'
}

@test "a time limit that leaves few requests does not fail a fleet that misses none" {
	search "$(offer constant_rate 5 'requests: 3000, max_virtual_time_seconds: 40')" \
		'evaluation.sla={ttft_ms: 100, attainment: 0.99}' optimization.target=min_gpus
	holds best.json '.[0] | .used_gpus == 1 and .status == "feasible" and (.steady | not)'
}
