#!/usr/bin/env bats
# A load whose rate varies: traffic.load.schedule.

load helpers

# arrivals LOAD [SETTING]...: the requests of that load, into requests.jsonl.
arrivals() {
	deploy "traffic={source: {input_tokens: 4, output_tokens: 1}, load: {$1}}" "${@:2}"
	aisim-trace spec.json | grep '"type":"request"' >requests.jsonl
}

times_ms() {
	jq -cs 'map(.arrival_ms | round)' requests.jsonl
}

@test "the rate runs straight between points, and the run ends at the last" {
	# At a rate of 2t, t squared requests are due by time t.
	arrivals 'type: constant_rate, schedule: [[0, 0], [3, 6]]'
	same "$(times_ms)" '[0,1000,1414,1732,2000,2236,2449,2646,2828]'
	arrivals 'type: constant_rate, schedule: [[0, 4], [2, 0]]'
	same "$(times_ms)" '[0,268,586,1000]'
}

@test "two points at one time make a step, and nothing arrives at a rate of 0" {
	arrivals 'type: constant_rate, schedule: [[2, 1], [2, 0], [5, 0], [5, 2], [6, 2]]'
	same "$(times_ms)" '[0,1000,5000,5500]'
}

@test "a schedule alone is a Poisson load with the area under its line" {
	arrivals 'schedule: [[0, 10], [100, 90], [200, 10]]'
	holds spec.json '.[0].config.traffic.load.type == "poisson"'
	holds requests.jsonl 'map(.arrival_ms) | length == 10000 and . == sort and max < 200000'
	holds requests.jsonl 'map(select(.arrival_ms < 50000)) | length | near(1500; 0.08)'
	# Near the peak the rate is about 88, and a Poisson gap is below the mean 63% of the time.
	holds requests.jsonl 'map(.arrival_ms | select(. > 95000 and . < 105000)) |
		[.[:-1], .[1:]] | transpose | map(.[1] - .[0]) |
		(map(select(. < 1000 / 88)) | length) / length | near(0.632; 0.08)'
	jq .config spec.json >again.yaml
	aisim-compile again.yaml | cmp - spec.json
}

@test "scale.rate multiplies the rates and keeps the length" {
	arrivals 'type: constant_rate, schedule: [[0, 1], [2, 1]]' traffic.scale.rate=2
	same "$(times_ms)" '[0,500,1000,1500]'
}

@test "stop ends a schedule earlier, or holds its last rate" {
	local load='type: constant_rate, schedule: [[0, 1], [2, 1], [2, 2]]'

	arrivals "$load" traffic.stop.max_virtual_time_seconds=3
	same "$(times_ms)" '[0,1000,2000,2500]'
	arrivals "$load" traffic.stop.requests=5
	same "$(times_ms)" '[0,1000,2000,2500,3000]'
	arrivals "$load" traffic.stop.requests=2
	aisim-trace spec.json | aisim-replay | aisim-score >report.json
	holds report.json '.[0].warnings | any(test("ends the run 1 s into a schedule of 2 s"))'
}

@test "a schedule's rates are of sessions if the source makes them" {
	arrivals 'schedule: [[0, 1], [10, 3]]' \
		'traffic.source={type: synthetic-session, session: {turns: 3}}'
	holds requests.jsonl 'length == 60 and (map(.session_id) | unique | length) == 20'
}

# refused MESSAGE LOAD [STOP]
refused() {
	refuses 2 "$1" compile --set "traffic={source: {}, load: {$2}, stop: {${3-}}}"
}

@test "a schedule that cannot be sent is refused, with the cure" {
	refused 'schedule[2]: its time, 5 s, is before' 'schedule: [[0, 1], [9, 1], [5, 1]]'
	refused 'a list of exactly 2' 'schedule: [[0, 1, 2]]'
	refused 'schedule[0][1]' 'schedule: [[9, -1]]'
	refused 'it ends at its last point' 'schedule: [[0, 5]]'
	refused 'does not go with a fixed rate' 'schedule: [[9, 1]], requests_per_second: 2'
	refused 'applies only when type is' 'type: concurrency, schedule: [[9, 1]]'
	refused 'falls to 0 after 10 requests' 'schedule: [[0, 2], [10, 0]]' 'requests: 11'
	refused 'no one rate' 'schedule: [[9, 1]]' 'requests_per_load_unit: 5'
	refused 'load.schedule: comes to over' 'schedule: [[2e9, 2e9]]'
}
