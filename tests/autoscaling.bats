#!/usr/bin/env bats
# Autoscalers in replay, and the fixed fleet that they are set beside. Passes take fixed
# times, so that each case is worked by hand. unit/autoscaler_test.c has the policies alone.

load helpers

# scaled AUTOSCALER [KEY=VALUE]...: two workers at the start, whose decode takes a second.
scaled() {
	deploy parallelism.replicas=2 timing.decode_ms=1000 "autoscaler=$1" "${@:2}"
}

# many COUNT INPUT OUTPUT FROM_MS STEP_MS [MEMBERS]: requests that arrive evenly.
many() {
	awk -v count="$1" -v from="$4" -v step="$5" -v line="$(request "$2" "$3" %d "${6:-}")" \
		'BEGIN { for (i = 0; i < count; i++) printf line "\n", from + i * step }'
}

# changes KIND: the number of such events at each second that has any.
changes() {
	totals "[.events[]? | select(.change == \"$1\") | .at_ms / 1000] |
		group_by(.) | map([.[0], length])"
}

@test "an HPA grows at its pace, and new workers serve after their start-up" {
	many 90 8 200 0 0 >requests.jsonl

	scaled '{target: 10, startup_seconds: 100, behavior: {}}'
	serve
	same "$(changes started)" '[[0,4],[15,3]]'
	same "$(changes ready)" '[[100,4],[115,3]]'

	scaled '{target: 10, startup_seconds: 100}'
	many 5 8 100 60000 0 >>requests.jsonl
	serve
	same "$(changes started)" '[[0,2],[15,4],[30,1]]'
}

@test "an HPA shrinks 300 s after its last high answer, and GPUs are paid from their start" {
	{
		many 20 8 501 0 0
		many 70 8 501 0 0 '"cancel_ms":100000'
	} >requests.jsonl
	scaled '{target: 10, startup_seconds: 10, behavior: {}}'
	serve
	same "$(changes draining)" '[[390,7]]'
	# 2 workers for 500.01 s, 4 for 390 and 3 for 375.
	aisim-score run.jsonl >report.json
	holds report.json '.[0].metrics.gpu_hours | near((1000.02 + 1560 + 1125) / 3600; 1e-4)'
}

@test "each of an HPA's metrics is read from the workers" {
	local metric

	# Each worker runs 4 of its 6, which fill 4 x 100 of its 1,000 tokens.
	many 12 96 4 0 0 >requests.jsonl
	for metric in 'waiting, target: 1.5' 'running, target: 3' 'concurrency, target: 5' \
		'kv_cache_usage, target: 0.3' 'request_rate, target: 2.5' 'gpu, target: 0.4'; do
		scaled "{metric: $metric, interval_seconds: 2, max_replicas: 9, startup_seconds: 50}" \
			scheduler.max_sequences=4 kv_cache.block_size=1 kv_cache.capacity.blocks=1000
		serve
		same "$metric $(totals '[.events[] | select(.at_ms <= 2000)] | last.paid')" "$metric 3"
	done
}

@test "the planner sizes each role for the last interval's traffic" {
	many 1900 3000 150 50 100 >requests.jsonl
	deploy_split engine.kv_transfer.bytes_per_token=1 'autoscaler={policy: planner,
		predictor: constant, prefill_tokens_per_second: 12000, decode_tokens_per_second: 600}'
	serve
	same "$(totals '[.events[] | [.at_ms, .role, .paid]]')" \
		'[[180000,"prefill",2],[180000,"prefill",3],[180000,"decode",2],[180000,"decode",3]]'
}

# Workers that serve one request at a time, in 100 ms, so 10 a second.
one_at_a_time() {
	deploy scheduler.max_sequences=1 timing.prefill_ms=100 "$@"
}

# 5 requests a second, but 25 in the third minute.
surge() {
	many 600 8 1 0 200
	many 1500 8 1 120000 40
	many 600 8 1 180000 200
}

@test "the fixed fleet is the least that the peak needs, however far the autoscaler overshoots" {
	surge >requests.jsonl
	one_at_a_time evaluation.sla.ttft_ms=200 'autoscaler={target: 1, startup_seconds: 40}'
	serve
	same "$(totals '[.events[].paid] | max >= 8')" true
	same "$(totals '.fixed_fleet | [.workers, .attainment, .minutes_outside_sla]')" '[3,1,0]'
	same "$(metrics '.minutes_outside_sla > 0')" true

	# The same comes through a pipe, and for an autoscaler that never grows.
	aisim-replay --spec spec.json < <(surge) | cmp - run.jsonl
	one_at_a_time evaluation.sla.ttft_ms=200 'autoscaler={target: 10000}'
	serve
	same "$(totals '[.fixed_fleet.workers, .events // []]')" '[3,[]]'
}

@test "a burst that is sharper than the peak sizes the fixed fleet" {
	# The peak of 15 requests a second needs 2 workers. The burst of 50 a second, a third of
	# the requests, needs 5: on 4, each request waits 5 ms longer than the one before it.
	{
		many 900 8 1 0 67
		many 500 8 1 200000 20
	} >requests.jsonl
	one_at_a_time evaluation.sla.ttft_ms=200 'autoscaler={target: 1, max_replicas: 20}'
	serve
	same "$(totals '.fixed_fleet | [.workers, .attainment]')" '[5,1]'
}

@test "an overload too slight to show at the peak sizes the fixed fleet" {
	# One worker falls 10 ms behind in each second, and so misses after 190 s of the 594.
	many 6000 8 1 0 99 >requests.jsonl
	one_at_a_time evaluation.sla.ttft_ms=2000 'autoscaler={target: 1, max_replicas: 20}'
	serve
	same "$(totals '.fixed_fleet | [.workers, .attainment]')" '[2,1]'

	# 32% meet the SLA on one worker, but it is outside it for the last 7 minutes.
	one_at_a_time evaluation.sla.ttft_ms=2000 evaluation.sla.attainment=0.3 \
		'autoscaler={target: 1}'
	serve
	same "$(totals .fixed_fleet.workers)" 2
}

@test "a peak after the run's time limit does not size the fixed fleet" {
	surge >requests.jsonl
	one_at_a_time evaluation.sla.ttft_ms=200 'autoscaler={target: 1}' \
		'traffic={source: {type: synthetic}, load: {concurrency: 1},
			stop: {requests: 1, max_virtual_time_seconds: 119}}'
	serve
	same "$(totals .fixed_fleet.workers)" 1
}

@test "misses that no fleet avoids do not make the fixed one larger" {
	surge | jq -c 'if .arrival_ms % 1000 == 0 then .input_tokens = 9000000 else . end' \
		>requests.jsonl
	one_at_a_time evaluation.sla.ttft_ms=200 'autoscaler={target: 1, max_replicas: 20}'
	serve
	same "$(totals .fixed_fleet.workers)" 3
}

@test "without an SLA, or with one that none can meet, the fixed fleet meets the HPA's target" {
	local autoscaler='autoscaler={metric: request_rate, target: 4, max_replicas: 20}'

	surge >requests.jsonl
	one_at_a_time "$autoscaler"
	serve
	same "$(totals '.fixed_fleet | [.workers, .attainment]')" '[7,null]'
	one_at_a_time "$autoscaler" evaluation.sla.ttft_ms=50
	serve
	same "$(totals '.fixed_fleet | [.workers, .attainment]')" '[7,0]'
}

@test "each role of the fixed fleet is sized for its own peak" {
	# Prefill needs 25 x 0.1 workers in the first minute, and decode 2 x 1.9 in the last.
	{
		many 1500 8 2 0 40
		many 120 8 950 300000 500
	} >requests.jsonl
	deploy_split engine.kv_transfer.bytes_per_token=1 prefill.timing.prefill_ms=100 \
		prefill.scheduler.max_sequences=1 decode.scheduler.max_sequences=1 \
		evaluation.sla.ttft_ms=300 'autoscaler={target: 1, max_replicas: 9}'
	serve
	same "$(totals '.fixed_fleet | [.prefill_workers, .workers, .attainment]')" '[3,4,1]'
}

@test "the fixed fleet's figures are those of a plain run of its size" {
	local common=(evaluation.sla.ttft_ms=19 router.policy=kv_router) fixed

	# Plays whose two requests have names, images, shared prefixes and a dependency.
	jq -nc 'range(300) as $i | {type: "request", play_id: "p\($i)", input_tokens: 9000,
		output_tokens: 5, hash_ids: [$i % 7, 100 + $i % 7]} |
		. + {request_id: "a", arrival_ms: (11 * $i), images: [{id: ($i % 3), tokens: 64}]},
		. + {request_id: "b", after: [{id: "a", delay_ms: ($i % 13)}]}' >requests.jsonl
	deploy "${common[@]}" 'autoscaler={target: 1, max_replicas: 8}'
	serve
	fixed=$(totals .fixed_fleet)
	deploy "${common[@]}" "parallelism.replicas=$(jq .workers <<<"$fixed")"
	serve
	same "$(jq -c '[.clock_ms, (.attainment * 600 | round)]' <<<"$fixed")" \
		"[$(totals .clock_ms),$(results '.ttft_ms | select(. <= 19)' | jq length)]"
}

@test "the fixed fleet loses a worker when the autoscaled one does" {
	surge >requests.jsonl
	one_at_a_time parallelism.replicas=5 evaluation.sla.ttft_ms=200 'autoscaler={target: 1}' \
		'faults=[{at_seconds: 100, replica: 4, detect_seconds: 0}]'
	serve
	same "$(totals '.fixed_fleet | [.workers, .minutes_outside_sla > 0]')" '[3,true]'
}

@test "compare: false leaves the fixed fleet out, and needs no temporary file" {
	many 3000 8 1 0 100 "\"request_id\":\"$(printf %02000d 0)\"" >requests.jsonl
	deploy 'autoscaler={target: 10}'
	TMPDIR=$PWD/missing run -1 --separate-stderr \
		aisim-replay --spec spec.json requests.jsonl -o run.jsonl
	said "set TMPDIR"
	[ ! -e run.jsonl ]

	deploy 'autoscaler={target: 10, compare: false}'
	TMPDIR=$PWD/missing aisim-replay --spec spec.json requests.jsonl -o run.jsonl
	same "$(totals .fixed_fleet)" null
}

@test "a run that needs over a million decisions is refused" {
	request 8 1 1700000000000 >requests.jsonl
	deploy 'autoscaler={target: 10, max_replicas: 2}'
	refuses 2 "more than 1,000,000 decisions" \
		aisim-replay --spec spec.json requests.jsonl -o run.jsonl
}

@test "a target that is worked out for prompts that take no time stays within its range" {
	compile --set "$WORKER.timing={type: fixed, prefill_ms: 0, decode_ms: 0}" \
		--set 'autoscaler={metric: request_rate}' -o spec.json

	holds spec.json '.[0].engine.autoscaler.aggregated.metrics[0].target == 1e9'
}
