#!/usr/bin/env bats
# Lost workers, on cases worked by hand. A prefill takes 10 ms, a decode 2, and 8 tokens
# cross a free link in 3.

load helpers
load paged

TWO=parallelism.replicas=2
ENDING='[.terminal_status, .reason, .terminal_time_ms, .output_length, .retries]'

# lose SECONDS [KEYS]: the setting that loses replica 0 at that time.
lose() {
	echo "faults=[{at_seconds: $1, replica: 0${2:+, $2}}]"
}

events() {
	totals '.events | map([.change, .at_ms])'
}

failures() {
	results 'select(.terminal_status == "failed")' | jq length
}

@test "a stream fails with its worker, or migrates with its tokens, under every router" {
	request 4 5 >requests.jsonl

	for pair in sglang:round_robin sglang:cache_aware vllm:least_loaded trtllm:kv_router; do
		on "${pair%:*}" $TWO "router.policy=${pair#*:}" "$(lose 0.013)"
		serve
		same "$(results "$ENDING")" '[["failed","worker_lost",13,2,null]]'

		# The other worker prefills 6 tokens, so they come at 10, 12, 23, 25 and 27.
		on "${pair%:*}" $TWO "router.policy=${pair#*:}" "$(lose 0.013)" router.retries=1
		serve
		same "$(results "$ENDING")" '[["completed",null,27,5,1]]'
		same "$(results '[.ttft_ms, .ttst_ms, .max_itl_ms, .itl_ms, .input_length,
			.decode_worker_idx]')" '[[10,2,11,4.25,4,1]]'
		same "$(totals '[.counters.prefill_tokens, .token_gaps.max_ms]')" '[10,11]'
	done
}

@test "health checks find a lost worker, unless the fault says when" {
	request 4 1 200000 >requests.jsonl

	deploy $TWO "$(lose 1)"
	serve
	same "$(events)" '[["lost",1000],["noticed",30000]]'
	same "$(results '[.decode_worker_idx, .ttft_ms]')" '[[1,10]]'

	deploy $TWO "$(lose 1)" 'router.health_check={interval_seconds: 60, failures: 3}'
	serve
	same "$(events)" '[["lost",1000],["noticed",180000]]'

	deploy $TWO "$(lose 1 'detect_seconds: 2.5, restart_seconds: 7')"
	serve
	same "$(events)" '[["lost",1000],["noticed",3500],["returned",8000]]'

	# It is back before the third check.
	deploy $TWO "$(lose 1 'restart_seconds: 20')"
	serve
	same "$(events)" '[["lost",1000],["returned",21000]]'
}

@test "a request that a lost worker refuses fails, or goes to another after 50 ms" {
	request 4 1 2000 >requests.jsonl

	for policy in round_robin least_loaded cache_aware kv_router; do
		deploy $TWO router.policy=$policy "$(lose 1)"
		serve
		same "$(results "$ENDING")" '[["failed","worker_unreachable",2000,0,null]]'

		deploy $TWO router.policy=$policy "$(lose 1)" router.retries=4
		serve
		same "$(results '[.ttft_ms, .retries, .retried_ms]')" '[[60,1,2050]]'
	done
}

@test "with no worker, the waits grow by half until one returns or the retries run out" {
	local fault
	fault=$(lose 0.5 'detect_seconds: 0, restart_seconds: 0.7')
	request 4 1 1000 >requests.jsonl

	# The attempts are at 1000, 1050, 1125 and 1237.5, and the worker is back at 1200.
	deploy "$fault" router.retries=3
	serve
	same "$(results "$ENDING")" '[["completed",null,1247.5,1,3]]'

	deploy "$fault" router.retries=2
	serve
	same "$(results "$ENDING")" '[["failed","no_worker",1125,0,2]]'

	request 4 1 1000 '"cancel_ms":1060' >requests.jsonl
	serve
	same "$(results '[.terminal_status, .terminal_time_ms]')" '[["canceled",1060]]'
}

@test "a breaker keeps a lost worker, which looks idle, from drawing all the traffic" {
	for ms in $(seq 1000 100 20900); do request 4 1 "$ms"; done >requests.jsonl

	# Dynamo's router tries again every 5 s, and a Service sends it every other request.
	for pair in least_loaded:10 cache_aware:10 kv_router:4 round_robin:100; do
		deploy $TWO "router.policy=${pair%:*}" "$(lose 0.5)"
		serve
		same "$(failures)" "${pair#*:}"
	done

	deploy $TWO router.policy=least_loaded "$(lose 0.5 'detect_seconds: 2')"
	serve
	same "$(failures)" 15
}

@test "a worker returns cold, and only a host tier that is shared outlives it" {
	local fault
	fault=$(lose 0.1 'restart_seconds: 0.1')
	{ named 1 0 && named 1 50 && named 1 300; } >requests.jsonl

	offload vllm "$fault"
	serve
	same "$(results .reused_input_tokens)" '[0,12,0]'

	offload vllm "$fault" kv_cache.host_offload.scope=cluster_shared
	serve
	same "$(results '[.reused_input_tokens, .first_admission_host_reused_input_tokens]')" \
		'[[0,0],[12,0],[12,12]]'

	# The store runs from 10 to 13, so this loss cuts it off.
	{ named 1 0 && named 1 300; } >requests.jsonl
	offload vllm "$(lose 0.012 'restart_seconds: 0.1')" \
		kv_cache.host_offload.scope=cluster_shared
	serve
	same "$(results .reused_input_tokens)" '[0,0]'
}

@test "a split request starts over if it loses either worker, but not a prefill that is done" {
	local both=(prefill.parallelism.replicas=2 decode.parallelism.replicas=2 router.retries=1)
	request 8 3 >requests.jsonl

	# The KV crosses from 10 to 13, and the tokens are due at 15, 17 and 19.
	deploy_split "${both[@]}" "$(lose 0.0115 'role: prefill')"
	serve
	same "$(tokens)" '[[76.5,78.5,80.5]]'

	deploy_split "${both[@]}" "$(lose 0.014 'role: prefill')"
	serve
	same "$(tokens)" '[[15,17,19]]'

	# From 16, 9 tokens are prefilled, and cross in 3.375 ms.
	deploy_split "${both[@]}" "$(lose 0.016 'role: decode')"
	serve
	same "$(tokens)" '[[15,31.375,33.375]]'
}

@test "a lost encoder server fails its images, and no text" {
	local pool='encoder={mode: native, replicas: 2, timing: {type: fixed, forward_ms: 10},
		transfer: {bandwidth_gb_per_second: 0.032768}}'
	{ request 4 1 0 "$(images 1:4)" && request 4 1 6; } >requests.jsonl

	deploy "$pool" "$(lose 0.005 'role: encoder')" 2>/dev/null
	serve
	same "$(results '[.reason, .terminal_time_ms]')" '[["worker_lost",5],[null,16]]'

	# It is sent again at 55, encoded in 10 ms, and its embeddings travel for 4.
	deploy "$pool" "$(lose 0.005 'role: encoder')" router.retries=1 2>/dev/null
	serve
	same "$(results '[.encoder_ready_ms, .first_token_ms]')" '[[69,79],[null,16]]'
}

@test "the turn after a migrated one has its whole reply, and finds it cached" {
	{
		request 4 5 0 '"session_id":1'
		jq -cn '{type: "request", input_tokens: 3, output_tokens: 1, session_id: 1,
			extends: true}'
	} >requests.jsonl

	deploy $TWO "$(lose 0.013 'detect_seconds: 0')" router.retries=1
	serve
	same "$(results '[.input_length, .reused_input_tokens]')" '[[4,0],[12,8]]'
}

@test "a closed loop's client pauses for a second after a failure, so time moves" {
	jq -cn 'range(8) | {type: "request", input_tokens: 4, output_tokens: 1}' >requests.jsonl
	deploy "$(lose 0.005 'restart_seconds: 2.5')" 'traffic={load: {concurrency: 2},
		source: {input_tokens: 4, output_tokens: 1}, stop: {requests: 8}}'
	serve
	same "$(results .arrival_time_ms)" '[0,0,1005,1005,2005,2005,3005,3005]'
	same "$(failures)" 6
}

@test "faults count from the end of the warm-up, and never lengthen a run that is paid in full" {
	{
		jq -cn '{type: "request", input_tokens: 4, output_tokens: 50, warmup: true}'
		request 4 1 0 && request 4 1 90
	} >requests.jsonl

	deploy $TWO 'faults=[{at_seconds: 0.02, replica: 1, detect_seconds: 0, restart_seconds: 9},
		{at_seconds: 5, replica: 0}]'
	serve
	same "$(events)" '[["lost",20],["noticed",20]]'
	same "$(failures)" 0
	same "$(totals '[.clock_ms, .worker_ms]')" '[100,200]'
}

@test "a capacity holds through an outage, however short or late that is" {
	local fault traffic='traffic={source: {input_tokens: 4, output_tokens: 1},
		load: {type: capacity}, stop: {requests: 2000}}'

	# A worker serves 100 requests a second, one at a time, and two serve twice that.
	for fault in "$(lose 1 'detect_seconds: 0, restart_seconds: 10')" \
		"$(lose 300 'detect_seconds: 0, restart_seconds: 10')"; do
		deploy $TWO scheduler.max_sequences=1 router.retries=1 "$traffic" "$fault" \
			'evaluation.sla={ttft_ms: 300, attainment: 0.9}'
		aisim-trace spec.json | aisim-replay | tail -n 1 >end.json
		holds end.json '.[0] | .events[0].change == "lost" and
			(.capacity.rps | near(100; 0.08))'
	done
}

@test "the timeline draws a worker's loss, and not the pass that it cut off" {
	{ request 4 5 && request 4 1 100; } >requests.jsonl
	deploy "$(lose 0.013 'restart_seconds: 0.05')"
	serve

	aisim-replay --spec spec.json requests.jsonl --timeline timeline.json | cmp - run.jsonl
	same "$(jq -c '[.traceEvents[] | select(.ph == "X") | [.name, .ts, .dur]]' timeline.json)" \
		'[["prefill",0,10000],["decode",10000,2000],["lost",13000,50000],["prefill",100000,10000]]'
}

@test "a worker that is killed after its grace period fails its streams, or hands them on" {
	local shrink='autoscaler={policy: hpa, metric: running_requests, target: 10, min_replicas: 1,
		max_replicas: 2, grace_seconds: 0.5, behavior: {scale_down: {window_seconds: 0}}}'
	{ request 4 1000 && request 4 1000; } >requests.jsonl

	# The second worker drains from 0, and by 500 has made the tokens of 10, 12, ..., 498.
	deploy $TWO "$shrink"
	serve
	same "$(results "$ENDING")" \
		'[["completed",null,2008,1000,null],["failed","worker_removed",500,245,null]]'
	same "$(totals .worker_ms)" 2508

	# The first prefills it from 500 to 510, and 754 decodes follow.
	deploy $TWO "$shrink" router.retries=1
	serve
	same "$(results "$ENDING" | jq -c '.[1]')" '["completed",null,2018,1000,1]'
}
