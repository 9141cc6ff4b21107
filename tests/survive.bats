#!/usr/bin/env bats
# Searches under scenarios: fleets that survive, fleets sized anew, and autoscalers.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; $name is jq's

load helpers
load search

# Each prompt takes a worker 100 ms, alone, and 95 arrive a second, evenly. So 10 workers keep up
# and 9 do not. A node holds 8, so it takes 18 to leave 10.
write_search() {
	cat >search.yaml <<-'END'
		engine:
		  model: Qwen/Qwen3-8B
		  hardware: h100_sxm
		  backend: vllm
		  workers:
		    aggregated:
		      parallelism: {tensor: 1}
		      scheduler: {max_batched_tokens: 8192, max_sequences: 1}
		      timing: {type: fixed, prefill_ms: 100, decode_ms: 1}
		router: {policy: least_loaded, retries: 5}
		traffic:
		  source: {input_tokens: 64, output_tokens: 1}
		  load: {type: constant_rate, requests_per_second: 95}
		  stop: {requests: 100}
		evaluation:
		  sla: {ttft_ms: 500, attainment: 0.9}
		scenarios:
		  node lost: {faults: [{at_seconds: 5, node: 0, detect_seconds: 0, restart_seconds: 30}]}
		optimization:
		  target: min_gpus
		  constraints: {survive: [node lost], max_candidate_gpus: 24}
		optimizer: {max_trials: 3}
	END
}

# reports FILTER: its value for the list of the reports on standard input.
reports() {
	jq -cs "map(select(.type == \"report\")) | $1"
}

# The GPUs of the winner.
winner() {
	rank | reports 'map(select(.scenario | not))[0] | [.status, .used_gpus]'
}

@test "the winner meets the SLA with any one node lost, and the plain winner is shown failing" {
	write_search
	aisim-compile search.yaml | rank --save out >ranked.jsonl

	same "$(reports 'first | [.status, .used_gpus]' <ranked.jsonl)" '["feasible",18]'
	same "$(reports 'map(select(.used_gpus == 10) | [.scenario, .status, .misses[0].metric])' \
		<ranked.jsonl)" '[[null,"infeasible","survive"],["node lost","infeasible","mean_ttft_ms"]]'
	for node in 0 1 2; do
		aisim-compile out/recommendations/0001.yaml --set "scenarios={lost: {faults: [
			{at_seconds: 5, node: $node, detect_seconds: 0, restart_seconds: 30}]}}" |
			rank >lost.jsonl
		same "$(reports 'map(select(.scenario) | [.status, .metrics.outage.sla_attainment > 0.9])' \
			<lost.jsonl)" '[["feasible",true]]'
	done
}

@test "a fault stands for any node or replica, whether or not a candidate has that one" {
	write_search
	sed 's/node: 0/node: 2/' search.yaml >last.yaml
	sed 's/node: 0/role: decode, replica: 40/; s/, restart_seconds: 30//' search.yaml >worker.yaml

	# Node 2 of 17 workers holds only one.
	same "$(aisim-compile last.yaml | winner)" '["feasible",18]'
	same "$(aisim-compile worker.yaml | winner)" '["feasible",11]'
}

@test "threads, shards and the algorithm do not change who survives" {
	write_search
	sed -i 's/tensor: 1/&, replicas: {choices: [8, 10, 17, 18, 20]}/' search.yaml
	aisim-compile search.yaml --jobs 1 >specs.jsonl
	aisim-compile search.yaml --jobs 3 | cmp - specs.jsonl
	for shard in 0/2 1/2; do
		aisim-compile search.yaml --set optimizer.algorithm=exhaustive --shard "$shard"
	done >shards.jsonl

	same "$(winner <specs.jsonl)" '["feasible",18]'
	same "$(winner <shards.jsonl)" '["feasible",18]'
}

@test "when nothing survives, the cure is named" {
	write_search

	# Each of the 8 lost workers takes a request or more with it, of the outage's 2,850.
	sed 's/, retries: 5//; s/attainment: 0.9/&99/; s/detect_seconds: 0/detect_seconds: 9/' \
		search.yaml >unretried.yaml
	run -0 --separate-stderr aisim-compile unretried.yaml
	[[ $stderr == *"no candidate survives 'node lost'"*"set router.retries"* ]]
	run -1 rank <<<"$output"

	sed 's/gpus: 24/gpus: 8/; s/second: 95/second: 20/' search.yaml >small.yaml
	run -0 --separate-stderr aisim-compile small.yaml
	[[ $stderr == *"loses all the workers of a role"*max_candidate_gpus* ]]
}

@test "a search that runs out of time still writes a candidate, with its scenario" {
	write_search
	aisim-compile search.yaml --set optimizer.max_seconds=0.001 >specs.jsonl

	holds specs.jsonl 'last.timed_out and any(.scenario == "node lost")'
}

@test "a fault after the end of a trace is refused" {
	write_search
	printf '{"timestamp":%d,"input_length":64,"output_length":1}\n' 0 1000 2000 >short.jsonl

	run -2 --separate-stderr aisim-compile search.yaml \
		--set 'traffic={source: {type: trace, paths: [short.jsonl], repeat: false},
			load: {type: trace_timestamps}}'
	[[ $stderr == *"node lost"*"nothing to survive"*at_seconds* ]]
}

resized() {
	jq -cs 'map(select(.what_if.resized)
		| [.scenario, .config.engine.workers.aggregated.parallelism.replicas])'
}

@test "a fleet is sized anew for each scenario, past the budget too, and still survives" {
	write_search
	sed -i '/^scenarios:/a\  busy: {traffic.scale.rate: 1.95}\n  quiet: {traffic.scale.rate: 0.5}' \
		search.yaml
	aisim-compile search.yaml --set traffic.load.requests_per_second=97 >specs.jsonl

	# 189 and 49 requests a second take 19 and 5 workers, and a node more.
	same "$(resized <specs.jsonl)" '[["busy",27],["quiet",13]]'
	# 18 workers serve up to 180 requests a second, which is 86% more.
	same "$(jq -cs 'first.search.headroom' specs.jsonl)" '{"percent":85,"or_more":false}'
}

@test "--what-if sizes a prediction as it is, and under each risk" {
	write_search
	sed '/^scenarios:/,$d; s/tensor: 1/&, replicas: 14/; s/second: 95/second: 92/' \
		search.yaml >run.yaml
	aisim-compile run.yaml --what-if | resized >sizes.json

	holds sizes.json 'first | contains([[null, 10], ["twice the rate", 19], ["lost worker", 11]])'
}

@test "an autoscaler is searched by what it costs, and is held to the budget" {
	write_search
	sed -i '/^scenarios:/,$d; /stop:/d
		s/constant_rate.*/poisson, schedule: [[0, 10], [60, 60], [120, 10], [300, 10]]}/' \
		search.yaml
	cat >>search.yaml <<-'END'
		autoscaler:
		  metric: request_rate
		  target: {choices: [2, 5, 20]}
		  startup_seconds: 5
		optimization: {target: cost, constraints: {max_candidate_gpus: 16}}
	END
	options=(--set 'evaluation.cost.gpu_hour.h100_sxm=2')
	aisim-compile search.yaml "${options[@]}" --set optimizer.max_trials=2 | rank >ranked.jsonl
	aisim-compile search.yaml "${options[@]}" --set optimizer.algorithm=exhaustive | rank >all.jsonl

	same "$(reports 'first.metrics.cost_per_hour' <ranked.jsonl)" \
		"$(reports 'first.metrics.cost_per_hour' <all.jsonl)"
	same "$(reports 'map(.used_gpus) | max' <all.jsonl)" 16
}

@test "a fleet is not enlarged only to lessen the share that is lost before a router notices" {
	write_search
	sed '/^scenarios:/,$d; /^router:/d; s/tensor: 1/&, replicas: 2/; s/second: 95/second: 19/
		s/attainment: 0.9/attainment: 0.99/' search.yaml >run.yaml

	# Two workers serve the load, so three survive a loss. A third of 30 s of requests is lost,
	# which is over 1% of a run of 10,000.
	aisim-compile run.yaml --what-if --set 'scenarios.lost.faults=[{at_seconds: 1}]' |
		resized >sizes.json
	holds sizes.json 'first | contains([["lost", 3]])'
}

@test "a search holds an autoscaler's default target when a scenario changes the traffic" {
	write_search
	sed -i '/^scenarios:/,$d; /stop:/d; s/tensor: 1/&, replicas: 4/
		s/constant_rate.*/constant_rate, schedule: [[0, 20], [120, 20]]}/' search.yaml
	cat >>search.yaml <<-'END'
		autoscaler: {metric: request_rate, startup_seconds: {choices: [0, 1]}}
		scenarios:
		  wordy: {traffic.scale.output_tokens: 200}
		optimization: {target: min_gpus, constraints: {survive: [wordy]}}
	END

	# A request now takes 300 ms in place of 100, and a target for the rate is blind to that.
	aisim-compile search.yaml >specs.jsonl 2>notes.txt
	grep -q "no candidate survives 'wordy'" notes.txt
	holds specs.jsonl 'map(.config.autoscaler.target | values) | length == 4 and min == max'
}

@test "a lone worker does not survive its loss, even if it is back before the router notices" {
	write_search
	sed -i 's/second: 95/second: 5/; s/retries: 5/retries: 0/; s/least_loaded/round_robin/
		s/node: 0, detect_seconds: 0, restart_seconds: 30/restart_seconds: 10/' search.yaml
	aisim-compile search.yaml | rank >ranked.jsonl

	same "$(reports 'first | [.status, .used_gpus]' <ranked.jsonl)" '["feasible",2]'
}

@test "a search for throughput alone still needs a fleet that survives" {
	write_search
	sed -i 's/second: 95/second: 5/; s/, attainment: 0.9//; s/min_gpus/throughput/
		s/node: 0, //; s/gpus: 24/gpus: 2/' search.yaml
	aisim-compile search.yaml | rank >ranked.jsonl

	# One worker serves the load as well as two do, but nothing while it is down.
	same "$(reports 'first | [.status, .used_gpus]' <ranked.jsonl)" '["feasible",2]'
}

@test "a fault that no fleet can be tried under is refused with its cure" {
	write_search
	sed -i 's/Qwen3-8B/Qwen3-VL-8B-Instruct/; s/second: 95/second: 5/; s/gpus: 24/gpus: 4/
		s/tokens: 1}/tokens: 1, images: {width: 64, height: 64}}/; s/node: 0, //
		s/, attainment: 0.9//; s/min_gpus/throughput/' search.yaml
	run -2 --separate-stderr aisim-compile search.yaml \
		--set 'engine.workers.encoder={mode: analytical}'

	[[ $stderr == *'scenarios.node lost.faults[0]: loses an encoder'*'mode to native'* ]]
}

@test "a budget below one whole node is refused with its cure" {
	write_search
	sed -i 's/gpus: 24/gpus: 4, whole_nodes: true/' search.yaml
	run -1 --separate-stderr aisim-compile search.yaml

	[[ $stderr == *'whole_nodes rounds it up beyond max_candidate_gpus; raise that'* ]]
}
