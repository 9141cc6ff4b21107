#!/usr/bin/env bats
# A run's course: minutes outside the SLA, outages, recovery, and the cost of a changing fleet.
# Most results and end lines are written by hand, under an SLA of 100 ms for 99% of requests.

load helpers

SLA='evaluation.sla={ttft_ms: 100, attainment: 0.99}'

# course SECONDS SLOW [END [SETTING]...]: writes run.jsonl, with two workers and a request in
# the middle of each second. One takes 500 ms if its second meets the jq condition SLOW, and
# otherwise 50. END has members for the end line, in which at(S; CHANGE; REPLICA) is an event.
course() {
	deploy "$SLA" parallelism.replicas=2 "${@:4}"
	cp spec.json run.jsonl
	jq -nc "def at(s; change; replica): {at_ms: (s * 1000), change: change,
			role: \"aggregated\", replica: replica, serving: 1, paid: 2};
		(range($1) | (. * 1000 + 500) as \$at | (\$at + if $2 then 500 else 50 end) as \$token |
			{type: \"result\", terminal_status: \"completed\", arrival_time_ms: \$at,
			first_token_ms: \$token, last_token_ms: \$token, terminal_time_ms: \$token,
			input_length: 4, output_length: 1}),
		{type: \"end\", clock_ms: ($1 * 1000), workers: 2, gpus_per_worker: 1,
			client: {timed_arrivals: $1}, ${3-}}" >>run.jsonl
}

# report FILTER [OPTION]...: a value from the run's report, whether it qualifies or not.
report() {
	{ aisim-score run.jsonl "${@:2}" 2>/dev/null || true; } | jq -c "$1"
}

OUTAGE='events: [at(70; "lost"; 0), at(100; "noticed"; 0), at(200; "returned"; 0)]'
FOR_GOOD='events: [at(70; "lost"; 0), at(100; "noticed"; 0)]'
RECOVERY='.metrics | [.minutes_outside_sla, .time_to_recover_seconds]'

@test "a minute is outside the SLA with two misses of 60, and not with one" {
	course 300 'IN(10, 70, 71, 130, 190, 239, 240, 299)'
	same "$(report '[.metrics.minutes_outside_sla, .over_time.outside_sla]')" \
		'[3,[[60,120],[180,300]]]'
	# An attainment of 0.9 allows six misses of 60, and forgives a seventh.
	course 120 '. < 7 or . >= 112' '' evaluation.sla.attainment=0.9
	same "$(report .over_time.outside_sla)" '[[60,120]]'
}

@test "recovery ends with the backlog, whatever the run's length and later trouble" {
	local slow='(. >= 70 and . < 250) or IN(500, 501)'

	course 400 "$slow" "$OUTAGE"
	same "$(report "$RECOVERY")" '[4,180]'
	same "$(report '.metrics.outage | [.from_seconds, .to_seconds, .requests, .mean_ttft_ms]')" \
		'[100,250,150,500]'
	course 900 "$slow" "$OUTAGE"
	same "$(report "$RECOVERY")" '[5,180]'
	course 240 "$slow" "$OUTAGE"
	same "$(report "$RECOVERY")" '[3,null]'
}

@test "a fleet can recover without its worker, if the calm lasts" {
	course 200 '. >= 70 and . < 100' "$FOR_GOOD"
	same "$(report "$RECOVERY")" '[1,30]'
	course 900 '(. >= 70 and . < 100) or IN(800, 801)' "$FOR_GOOD"
	same "$(report "$RECOVERY")" '[2,30]'
	course 900 '. >= 70 and . % 180 < 5' "$FOR_GOOD"
	same "$(report "$RECOVERY")" '[4,null]'
	course 200 'IN(75)' "$FOR_GOOD"
	same "$(report "$RECOVERY")" '[0,0]'
}

@test "a long run does not dilute an outage, but does dilute the time to notice it" {
	course 2000 '. >= 100 and . < 110' "$OUTAGE"
	same "$(report '[.status, .misses]')" \
		'["infeasible",[{"metric":"outage_sla_attainment","value":0.9,"at_least":0.99}]]'
	course 2000 '(. >= 90 and . < 100) or . == 150' "$OUTAGE"
	same "$(report .status)" '"feasible"'
	# The whole run's mean is 61.25 ms, and the outage's 275.
	course 2000 '. >= 100 and . < 150' "$OUTAGE" evaluation.sla.attainment=null
	same "$(report '.misses | map([.metric, .value])' --target min_gpus)" \
		'[["outage_mean_ttft_ms",275]]'
}

@test "overlapping losses are one outage, less the time in which one is unnoticed" {
	course 400 '. >= 120 and . < 150' 'events: [at(70; "lost"; 0), at(100; "noticed"; 0),
		at(120; "lost"; 1), at(150; "noticed"; 1), at(160; "returned"; 0),
		at(200; "returned"; 1)]'
	same "$(report '.metrics.outage | [.from_seconds, .to_seconds, .requests, .sla_attainment]')" \
		'[100,200,70,1]'
}

@test "of separate outages, the worst is judged and the longest recovery is given" {
	course 600 '(. >= 10 and . < 40) or (. >= 310 and . < 315)' 'events: [at(10; "lost"; 0),
		at(40; "noticed"; 0), at(50; "returned"; 0), at(300; "lost"; 1),
		at(300; "noticed"; 1), at(350; "returned"; 1)]'
	same "$(report '.metrics | [.time_to_recover_seconds, .outage.sla_attainment]')" '[30,0.9]'
}

@test "an autoscaled run pays for its workers' time, beside a fixed fleet" {
	# Two workers for 360 s, and a third from 90 to 270 s, at 4 an hour.
	course 360 false 'worker_ms: 900000, fixed_fleet: {workers: 3, clock_ms: 360000},
		events: [at(90; "started"; 2) + {serving: 2, paid: 3},
			at(120; "ready"; 2) + {serving: 3, paid: 3},
			at(270; "stopped"; 2) + {serving: 2}]' evaluation.cost.gpu_hour=4
	same "$(metrics '[.total_gpus, .mean_gpus, .gpu_hours, .cost_per_hour, .total_cost]')" \
		'[3,2.5,0.25,10,1]'
	same "$(metrics '.fixed_fleet | [.replicas, .gpu_hours, .total_cost]')" \
		'[{"aggregated":3},0.3,1.2]'
	same "$(report .over_time.replicas.aggregated)" \
		'{"at_seconds":[0,90,120,270],"serving":[2,2,3,2],"paid":[2,3,3,2]}'
}

@test "the series has each interval's rate, tail and attainment, in any order of results" {
	course 3000 '. >= 60 and . < 90'
	report .over_time >forward.json
	holds forward.json '.[0] | .interval_seconds == 60 and .offered_rps == [range(50) | 1] and
		.sla_attainment[:3] == [1, 0.5, 1] and .p99_tpot_ms[0] == null and
		(.p99_ttft_ms | (.[0] | near(50; 0.02)) and (.[1] | near(500; 0.02)))'
	jq -cs '.[0], (.[1:-1] | reverse[]), .[-1]' run.jsonl >backward.jsonl
	aisim-score backward.jsonl | jq -c .over_time | cmp - forward.json
}

@test "a run of weeks still counts whole minutes" {
	course 120 'IN(70, 71)'
	jq -c 'if .arrival_time_ms == 119500 then (.arrival_time_ms, .first_token_ms,
		.last_token_ms, .terminal_time_ms) += 2e9 else . end' run.jsonl >long.jsonl
	mv long.jsonl run.jsonl
	same "$(report .over_time.outside_sla)" '[[60,120]]'
}

# lose FAULT [SETTING]...: replays 10 requests a second for 100 s, on two workers in turn.
lose() {
	deploy "$SLA" parallelism.replicas=2 router.policy=round_robin "${@:2}" \
		'traffic={source: {input_tokens: 4, output_tokens: 1}, stop: {requests: 1000},
			load: {type: constant_rate, requests_per_second: 10}}'
	jq .config spec.json | aisim-compile - --set "faults=[$1]" | aisim-trace |
		aisim-replay -o run.jsonl
}

@test "a replayed loss is reported with its requests, and a warning" {
	lose '{at_seconds: 10.05, detect_seconds: 1}'
	same "$(report '.metrics | [.failed_requests, .retried_requests]')" '[5,0]'
	same "$(report '.warnings | any(test("^5 requests failed: "))')" true
	same "$(report '.over_time | [(.failed_requests | add), (.events | map(.change))]')" \
		'[5,["lost","noticed"]]'
	lose '{at_seconds: 10.05, detect_seconds: 1}' router.retries=1
	same "$(report '.metrics | [.failed_requests, .retried_requests > 0]')" '[0,true]'
}

@test "a fault after the last request is a warning, and a steady run has no course" {
	lose '{at_seconds: 500}'
	same "$(report '.warnings | any(test("the fault at 500 s comes after"))')" true
	same "$(report '[.over_time, (.metrics | has("minutes_outside_sla"))]')" '[null,false]'
}

@test "a fault on a worker that is already lost is a warning" {
	lose '{at_seconds: 20}, {at_seconds: 10}'
	same "$(report '.warnings | map(select(test("the fault")))')" \
		'["the fault at 20 s did nothing, as its worker was not serving then"]'
}

@test "a search's run is lengthened to cover its faults, under an open or a closed load" {
	local load

	for load in 'type: constant_rate, requests_per_second: 1' 'concurrency: 1'; do
		compile --set "$WORKER=$SIMPLE" --set engine.mode=aggregated \
			--set "$WORKER.timing.prefill_ms=1000" --set router.policy=round_robin \
			--set "$WORKER.parallelism={tensor: 1, replicas: {choices: [1, 2]}}" \
			--set "traffic={source: {input_tokens: 4, output_tokens: 1}, load: {$load},
				stop: {requests: 10}}" --set optimization.target=throughput_per_gpu \
			--set 'faults=[{at_seconds: 1500, detect_seconds: 0, restart_seconds: 9}]' |
			aisim-trace | aisim-replay | aisim-score >reports.json
		holds reports.json '.[0] | .metrics.outage.from_seconds == 1500 and .used_gpus == 2'
	done
}
