#!/usr/bin/env bats
# Agents' plays: requests that wait for each other, lanes, and the time of a whole task.
# Alone on a worker, every call here takes 30 ms: a prefill of 10, and ten steps of 2.

load helpers

# call PLAY NAME [MEMBERS [INPUT]]: a request of a play.
call() {
	printf '{"type":"request","play_id":"%s","request_id":"%s",' "$1" "$2"
	printf '"input_tokens":%s,"output_tokens":11%s}\n' "${4:-8}" "${3:+,$3}"
}

# after NAME[:TRIGGER[:DELAY_MS]]...: a request's member.
after() {
	jq -rn '$ARGS.positional | map(split(":") | {id: .[0], on: .[1], delay_ms: .[2]} |
		.delay_ms |= (values |= tonumber) | map_values(values)) |
		"\"after\":" + tojson' --args "$@"
}

# The third call joins the other two: it is sent at max(30 + 6, 60 + 9).
fork_and_join() {
	call "$1" a
	call "$1" b "$(after a:dispatch:30)"
	call "$1" c "$(after a:completion:6 b:completion:9)${2:+,$2}"
}

@test "a request is sent at the latest of its own time and each trigger plus its delay" {
	deploy
	fork_and_join p >requests.jsonl
	serve
	same "$(results .arrival_time_ms)" '[0,30,69]'
	same "$(results '[.play_id, .play_status, .trajectory_e2e_latency_ms]')" \
		'[["p",null,null],["p",null,null],["p","completed",99]]'

	fork_and_join p '"arrival_ms":500' >requests.jsonl
	serve
	same "$(results .arrival_time_ms)" '[0,30,500]'
}

@test "a line may wait for a later one, and may name it by its id" {
	deploy
	{
		call p last '"after":[{"id":2,"delay_ms":1}]'
		call p other '"arrival_ms":200'
		call p first '"arrival_ms":100'
	} >requests.jsonl
	serve
	same "$(results .arrival_time_ms)" '[131,200,100]'
	same "$(metrics .mean_trajectory_e2e_latency_ms)" 130
}

@test "a lane starts the next play when its last has ended, and the play's times move with it" {
	{
		echo '{"type":"workload","agentic_lanes":2}'
		fork_and_join p
		call q a '"arrival_ms":7000'
		call r a '"arrival_ms":1000'
		call r b '"arrival_ms":1200'
		echo '{"type":"end"}'
	} >requests.jsonl
	deploy parallelism.replicas=8
	serve
	same "$(results .arrival_time_ms)" '[0,30,69,0,30,230]'
	same "$(metrics '[.total_trajectories, .completed_trajectories, .incomplete_trajectories,
		.min_trajectory_e2e_latency_ms, .p50_trajectory_e2e_latency_ms,
		.max_trajectory_e2e_latency_ms]')" '[3,3,0,30,99,230]'
}

@test "a rejection fails its play: what was sent runs on and holds the lane, and no more is sent" {
	deploy engine.context_length=100
	{
		echo '{"type":"workload","agentic_lanes":1}'
		call p running
		call p long "$(after running:dispatch:5)" 500
		call p child "$(after running:completion:1000)"
		call p unrelated '"arrival_ms":500'
		call q a
		echo '{"type":"end"}'
	} >requests.jsonl
	serve
	same "$(results .terminal_status)" \
		'["completed","rejected","canceled","canceled","completed"]'
	same "$(results .arrival_time_ms)" '[0,5,null,null,30]'
	same "$(results .reason | jq -c '.[2:4] | unique')" '["play_failed"]'
	aisim-score run.jsonl -o report.json
	holds report.json '.[0] | (.metrics | .incomplete_trajectories == 1 and
		.canceled_requests == 2 and .mean_trajectory_e2e_latency_ms == 30) and
		any(.warnings[]; startswith("1 task did not complete"))'
}

@test "a time limit leaves a play incomplete, and one that never started is not counted" {
	deploy 'traffic={source: {}, load: {concurrency: 1},
		stop: {requests: 1, max_virtual_time_seconds: 0.14}}'
	for play in p q r; do fork_and_join $play; done >requests.jsonl
	serve
	same "$(results '.reason // "done"' | jq -r 'join(" ")')" \
		"done done done done cut_off not_arrived not_arrived not_arrived not_arrived"
	same "$(metrics '[.total_trajectories, .completed_trajectories]')" '[2,1]'
}

@test "a play can warm up the cache, and its turns can extend each other" {
	deploy kv_cache.block_size=4
	{
		call w a '"warmup":true'
		call w b "\"warmup\":true,\"hash_ids\":[1,2],\"block_size\":4,$(after a)"
		call p a '"hash_ids":[1,3],"block_size":4'
		call p b '"extends":true,"delay_ms":100'
	} >requests.jsonl
	serve
	same "$(results '[.arrival_time_ms, .input_length, .reused_input_tokens]')" \
		'[[0,8,4],[130,27,16]]'
	same "$(metrics '[.total_trajectories, .mean_trajectory_e2e_latency_ms]')" '[1,160]'
}

@test "unknown ids, repeated ids and cycles are errors at the line that has them" {
	local replay=(aisim-replay --spec spec.json bad.jsonl)

	deploy
	{ call p a; call q b "$(after a)"; call q c; } >bad.jsonl
	refuses 2 'bad.jsonl:2: after[0].id: no request of this play has the id "a"' "${replay[@]}"
	{ call p a; call p a; call p b "$(after a)"; } >bad.jsonl
	refuses 2 'bad.jsonl:3: after[0].id: several requests' "${replay[@]}"
	call p a "$(after a:dispatch)" >bad.jsonl
	refuses 2 'bad.jsonl:1: after: a cycle: the request waits for itself' "${replay[@]}"
	{
		call p behind "$(after b)"
		call p a "$(after b)"
		call p b "$(after a)"
		call p also_behind "$(after behind)"
	} >bad.jsonl
	refuses 2 'bad.jsonl:2: after: a cycle: the request waits for that of line 3' "${replay[@]}"
	request 8 1 0 "$(after a)" >bad.jsonl
	refuses 2 'bad.jsonl:1: after: the request has no play_id' "${replay[@]}"
	{ call p a '"arrival_ms":9'; call q a '"arrival_ms":8'; call r a; } >bad.jsonl
	refuses 2 'bad.jsonl:2: arrival_ms: is earlier than the previous' "${replay[@]}"
}

@test "a capacity load refuses plays, and says what to vary" {
	deploy 'traffic={source: {}, load: {type: capacity}, stop: {requests: 9}}'
	call p a '"arrival_ms":0' >requests.jsonl
	refuses 2 'requests.jsonl:1: play_id: a capacity load' \
		aisim-replay --spec spec.json requests.jsonl
	said agentic_lanes
}

@test "every format shows the time of whole tasks, but only for a run that has them" {
	deploy
	request 8 11 | aisim-replay --spec spec.json -o plain.jsonl
	fork_and_join p >requests.jsonl
	serve
	for format in table markdown html csv json; do
		aisim-score run.jsonl --format $format >page
		grep -Eq 'Whole task.*99|mean_trajectory_e2e_latency_ms' page
		aisim-score plain.jsonl --format $format >page
		same "$(grep -Ec 'Whole task[ <]|trajectory_e2e' page)" 0
	done
}
