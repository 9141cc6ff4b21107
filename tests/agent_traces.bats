#!/usr/bin/env bats
# Recorded traces of agents, from the file to the times of their requests. A prefill takes
# 20 ms and a decode 5, so a request of 3 tokens that runs alone takes 30.

load helpers

# replay FILE [KEY=VALUE]...: predicts that trace from YAML, and again with --check.
replay() {
	local settings=("${@:2}")

	cat >run.yaml <<-END
		traffic:
		  source: {type: trace, paths: [$1]}
		  load: {type: trace_timestamps}
		engine:
		  model: Qwen/Qwen3-8B
		  hardware: h200_sxm
		  backend: vllm
		  context_length: 2048
		  workers:
		    aggregated:
		      scheduler: {async_scheduling: false}
		      kv_cache: {block_size: 4, capacity: {type: fixed, blocks: 1001}}
		      timing: {type: fixed, prefill_ms: 20, decode_ms: 5}
	END
	aisim-compile run.yaml "${settings[@]/#/--set=}" >spec.json
	aisim-trace spec.json >requests.jsonl
	aisim-replay requests.jsonl >run.jsonl
	aisim-replay --check requests.jsonl | cmp - run.jsonl
}

# A server that takes 1010 ms for a request, and runs each alone.
SLOW=(engine.workers.aggregated.{timing.prefill_ms=1000,parallelism.replicas=8})

arrivals() {
	same "$(results .arrival_time_ms)" "$1"
}

reused() {
	same "$(results .reused_input_tokens)" "$1"
}

# lines FILE FILTER [OPTION]...: the filter's value for each imported request.
lines() {
	aisim-trace --import "$1" "${@:3}" | jq -cs "map(select(.type == \"request\") | $2)"
}

# event ID START TOOK HASHES [SESSION [PARENT]]: a request in Dynamo's trace.
event() {
	jq -cn --arg id "$1" --arg session "${5-}" --arg parent "${6-}" "{
		schema: \"dynamo.request.trace.v1\", event_type: \"request_end\",
		event_time_unix_ms: ($2 + $3),
		request: {request_id: \$id, output_tokens: 3, request_received_ms: $2,
			total_time_ms: $3,
			replay: {trace_block_size: 4, input_length: (4 * ([$4] | length)),
				input_sequence_hashes: [$4]}},
		agent_context: ({session_id: \$session, parent_session_id: \$parent}
			| map_values(select(. != \"\")))}"
}

header() {
	echo '{"schema":"dynamo.agentic_mooncake","version":2,"block_size":4,' \
		'"hash_id_scope":"local"}'
}

# row ID PLAY NOT_BEFORE [ID:TRIGGER:DELAY]...: a request of agentic_mooncake.
row() {
	local wait id trigger delay waits=

	for wait in "${@:4}"; do
		IFS=: read -r id trigger delay <<<"$wait"
		waits+="${waits:+,}{\"request_id\":\"$id\","
		waits+="\"trigger\":\"$trigger\",\"delay_ms\":$delay}"
	done
	printf '{"request_id":"%s","play_id":"%s","session_id":"%s","input_length":4,' \
		"$1" "$2" "$1"
	printf '"output_length":3,"hash_ids":[3],"not_before_ms":%s,"dependencies":[%s]}\n' \
		"$3" "$waits"
}

# call T HASHES [API_TIME]: a request in Weka's trace.
call() {
	local commas=${2//[^,]/}

	printf '{"t":%s,"type":"n","in":%s,"out":3,"hash_ids":[%s],"api_time":%s}' \
		"$1" $((4 * ${#commas} + 4)) "$2" "${3:-0.1}"
}

# subagent T STATUS DURATION_MS ENTRY...
subagent() {
	local IFS=,

	printf '{"t":%s,"type":"subagent","status":"%s","duration_ms":%s,"requests":[%s]}' \
		"$1" "$2" "$3" "${*:4}"
}

# play ID ENTRY...
play() {
	local IFS=,

	printf '{"id":"%s","block_size":4,"hash_id_scope":"local","requests":[%s]}\n' "$1" "${*:2}"
}

# delegation STATUS CHILD_T: a play whose agent starts one subagent.
delegation() {
	play p "$(call 0 1,2)" "$(subagent 0.2 "$1" 150 "$(call "$2" 7)")" "$(call 1 1,2,3)"
}

tools() {
	echo '{"num_turns":2,"input_prompt_length":600,"assistant_response_length":[3,4],' \
		'"tool_call_output_length":[50,60],"tool_call_latency":[0.1,0.2],' \
		'"final_assistant_response_length":5}'
}

@test "applied_compute_agentic adds each reply and tool output, after the tool's latency" {
	tools >trace.jsonl
	replay trace.jsonl 'traffic.load={type: concurrency, concurrency: 1}'
	arrivals '[0,130,365]'
	same "$(results .input_length)" '[600,653,717]'
	# The second reply's first 3 tokens were computed, and fill the block that ends at 656.
	reused '[0,600,656]'
	same "$(metrics .mean_trajectory_e2e_latency_ms)" 405

	refuses 2 'give --concurrency N' aisim-trace --import trace.jsonl
	tools | sed 's/\[50,60\]/[50]/' >>trace.jsonl
	refuses 2 'trace.jsonl:2: tool_call_output_length: expected a list of 2' \
		aisim-trace --import trace.jsonl --concurrency 1
}

@test "a plain Dynamo trace keeps its times, across packed files and wrapped events" {
	event b 1250 100 1,2,3 | jq -c '{event: .}' | gzip >2.jsonl.gz
	{
		echo '{"schema":"dynamo.request.trace.v1","event_type":"tool_end",' \
			'"event_time_unix_ms":9}'
		event a 1000 100 1,2 | jq -c 'del(.request.request_received_ms)'
		event failed 1100 5 1 | jq -c 'del(.request.output_tokens)'
	} >1.jsonl
	replay '2.jsonl.gz, 1.jsonl' traffic.source.format=dynamo 2>notes
	arrivals '[0,250]'
	reused '[0,8]'
	grep -q 'dropped 1 row without token counts' notes
	same "$(lines 2.jsonl.gz .arrival_ms --concurrency 1)" '[null]'
}

@test "a Dynamo trace names its models, keeps one, and gives its latencies" {
	{
		event a 0 100 1 | jq -c '.request += {model: "x", ttft_ms: 40}'
		event b 50 70 1 | jq -c '.request.model = "y"'
	} >trace.jsonl
	aisim-trace --import trace.jsonl 2>notes >/dev/null
	grep -q "2 models are taken for one model's" notes
	same "$(lines trace.jsonl '[.request_id, .arrival_ms]' --where model=y)" '[["b",0]]'
	same "$(aisim-trace --import trace.jsonl --measured |
		jq -cs '.[1:] | map([.ttft_ms, .e2e_latency_ms])')" '[[40,100],[null,70]]'
	sed -i '1i # Tuesday' trace.jsonl
	refuses 2 'trace.jsonl:2: a trace of the format dynamo starts' \
		aisim-trace --import trace.jsonl
}

@test "a Dynamo session follows its simulated reply by the recorded gap" {
	{ event a 1000 100 1,2 s && event b 1250 100 1,2,3 s; } >trace.jsonl
	replay trace.jsonl
	arrivals '[0,180]'
	reused '[0,8]'
}

@test "a Dynamo subagent starts from its parent, which then waits for it" {
	{
		event child 1200 100 7 sub main
		event a 1000 500 1 main
		event b 2000 100 1,2 main
	} >trace.jsonl
	replay trace.jsonl "${SLOW[@]}"
	# b is 700 after the child's end at 1210, which is later than 500 after a's at 1010.
	arrivals '[200,0,1910]'
	same "$(metrics .mean_trajectory_e2e_latency_ms)" 2920
}

@test "faults in a Dynamo trace have their file and line" {
	faulty() {
		{ event a 0 1 1 s "${3-}" && echo "$2"; } >trace.jsonl
		refuses 2 "$1" aisim-trace --import trace.jsonl
	}
	faulty 'trace.jsonl:2: request_id: "a" is also the id at trace.jsonl:1' "$(event a 5 1 1 s)"
	faulty 'trace.jsonl:2: agent_context.session_id: some requests' "$(event b 5 1 1)"
	faulty 'trace.jsonl:2: agent_context.parent_session_id: leads to' "$(event b 5 1 1 t u)"
	faulty 'trace.jsonl:1: agent_context.parent_session_id: the parents form a cycle' \
		"$(event b 5 1 1 t s)" t
	faulty 'trace.jsonl:2: event_type' "$(event b 5 1 1 s | sed s/request_end/other/)"
	faulty 'is 8, but was 4' "$(event b 5 1 1 s | sed 's/size":4/size":8/')"
}

@test "agentic_mooncake sends a request at the latest of its time and its dependencies" {
	graph() {
		header
		row a p 0
		row b p 0 a:dispatch:30
		row c p "$1" a:completion:6 b:completion:9
	}
	graph 0 >trace.jsonl
	replay trace.jsonl
	arrivals '[0,30,69]'
	graph 500 >trace.jsonl
	replay trace.jsonl traffic.load.speedup=2 traffic.source.format=agentic_mooncake
	arrivals '[0,15,250]'
}

@test "a lane starts the next play when its last one ends" {
	{
		header
		row e r 5000 && row a p 100 && row c q 150
		row b p 300 a:completion:5 && row d q 400 c:completion:5
	} >trace.jsonl
	replay trace.jsonl
	arrivals '[0,200,50,300,4900]'
	replay trace.jsonl traffic.load.agentic_lanes=1
	arrivals '[0,200,230,480,510]'
	same "$(lines trace.jsonl '[.request_id, .arrival_ms]' --window 0.01:1)" \
		'[["c",0],["d",250]]'
	replay trace.jsonl traffic.source.peak=1
	same "$(results .request_id)" '["a","b","c","d"]'
	refuses 2 agentic_snapshot aisim-compile run.yaml \
		--set 'traffic.load.agentic_snapshot={seed: 1}'
}

@test "agentic_mooncake without a header waits for a list of ids" {
	printf '{"input_length":4,"output_length":3,"request_id":%s}\n' \
		'"a","timestamp":100,"wait_for":[]' '"b","timestamp":200' \
		'"alone","timestamp":900' \
		'"c","timestamp":5000,"wait_for":["a","b"],"delay":4,"tool_wait_ms":6' >trace.jsonl
	replay trace.jsonl
	arrivals '[0,100,140,800]'
	same "$(metrics .total_trajectories)" 2
}

@test "unknown ids, repeats and cycles have their file and line" {
	faulty() {
		{ header && row a p 0 "${@:3}" && echo "$2"; } >trace.jsonl
		refuses 2 "$1" aisim-trace --import trace.jsonl
	}
	faulty 'trace.jsonl:3: waits for "x", which no request' "$(row b p 0 x:dispatch:0)"
	faulty 'trace.jsonl:3: request_id: "a" is also' "$(row a q 0)"
	faulty 'trace.jsonl:3: waits for "b", which closes a cycle' "$(row b p 0 b:dispatch:0)"
	faulty 'trace.jsonl:3: waits for "a", which closes' "$(row b p 0 a:dispatch:0)" \
		b:completion:0
	faulty 'trace.jsonl:3: waits for "a", which is in another play' "$(row b q 0 a:dispatch:0)"
	row a p 0 >trace.jsonl
	refuses 2 'trace.jsonl:1: the header is missing' aisim-trace --import trace.jsonl
}

@test "a Weka parent waits for its subagent, unless that was launched to run alone" {
	delegation completed 0.25 >trace.jsonl
	replay trace.jsonl
	arrivals '[0,250,1000]'
	reused '[0,0,8]'
	replay trace.jsonl "${SLOW[@]}"
	arrivals '[0,1160,2820]'
	delegation async_launched 0.25 >trace.jsonl
	replay trace.jsonl "${SLOW[@]}"
	arrivals '[0,1160,1910]'
}

@test "a Weka request follows the one whose prompt it continues, and runs beside overlaps" {
	play p "$(call 0 1,2 0.5)" "$(call 0.2 9)" "$(call 0.4 9,10)" "$(call 1 1,2,3)" >trace.jsonl
	replay trace.jsonl "${SLOW[@]}"
	arrivals '[0,200,1310,2320]'
	play p "$(call 5 1,2)" "$(call 5.3 8)" "$(call 6 1,2,3)" >trace.jsonl
	replay trace.jsonl "${SLOW[@]}"
	arrivals '[0,1010,2020]'
}

@test "a subagent's times are relative if any in the trace is before its subagent" {
	{ delegation completed 0.25 && delegation completed 0.05 | sed 's/"p"/"q"/'; } >trace.jsonl
	same "$(lines trace.jsonl .arrival_ms)" '[0,450,1000,0,250,1000]'
	delegation completed 0.25 >one.jsonl
	replay one.jsonl traffic.source.nested_timestamp_basis=relative
	arrivals '[0,450,1000]'
	aisim-compile run.yaml --set traffic.source.nested_timestamp_basis=absolute \
		--set 'traffic.source.paths=[trace.jsonl]' >spec.json
	refuses 2 'trace.jsonl:2: request "q:1:0" starts before its subagent' aisim-trace spec.json
}

@test "a folder of Weka plays, indented or not, shares no prefix between plays" {
	mkdir plays
	play p "$(call 3 1,2)" "$(call 4 1,2,3)" | jq . >plays/a.json
	play q "$(call 3 1,2)" "$(call 4 1,2,3)" >plays/b.jsonl
	echo 'Not a trace.' >plays/README
	replay plays traffic.load.agentic_lanes=1
	arrivals '[0,1000,1030,2030]'
	reused '[0,8,0,8]'

	sed -i 's/"out": 3,/"out": 3/' plays/a.json
	refuses 2 'plays/a.json:11:' aisim-trace --import plays
	play q "$(call 0 1)" "$(subagent 1 completed 1 "$(call -1 1)")" >plays/a.json
	refuses 2 'a.json:1: requests[1].requests[0].t: expected seconds' aisim-trace --import plays
	cp plays/b.jsonl plays/a.json
	refuses 2 'b.jsonl:1: id: an earlier play' aisim-trace --import plays
}

@test "a trace that is saved as one JSON list, or indented, is told how to become lines" {
	local cure="convert it: jq -c '.[]' for a list, else jq -c ." style

	play p "$(call 3 1,2)" >weka.jsonl
	{ event a 0 100 1 && event b 50 70 1; } >dynamo.jsonl
	for format in weka dynamo; do
		for style in -s -cs; do
			jq $style . $format.jsonl >list.json
			refuses 2 "$format needs one JSON" aisim-trace --import list.json
			said "$cure"
			refuses 2 "$cure" aisim-trace --import list.json --format $format
		done
	done
	jq . dynamo.jsonl >indented.json
	refuses 2 "$cure" aisim-trace --import indented.json
}

@test "--measured says what an agent format lacks, and asks for no column" {
	event a 0 100 1 s >trace.jsonl
	refuses 2 'this is a trace of agents' aisim-trace --import trace.jsonl --measured
	event a 0 100 1 | jq -c 'del(.request.total_time_ms)' >trace.jsonl
	refuses 2 'as request.ttft_ms' aisim-trace --import trace.jsonl --measured
}

@test "hash ids may be whole reals, as pandas saves them, in a table and in an agent's trace" {
	echo '{"timestamp":0,"input_length":4,"output_length":1,"hash_ids":[1.0,20.00]}' \
		>table.jsonl
	event a 0 100 1,20 | sed 's/1,20/1.0,20.00/' >dynamo.jsonl
	for file in table.jsonl dynamo.jsonl; do
		same "$(lines $file .hash_ids --block-size 4 2>notes)" '[[1,20]]'
		sed -i 's/20.00/20.05/' $file
		refuses 2 '[1]: expected an integer' aisim-trace --import $file
	done
}

@test "each Weka prompt keeps its own ids, whether it grows, repeats, shrinks or branches" {
	local long prompts

	long=$(seq -s, 4200)
	prompts=('1,2' '1,2,3' '1,2,3' '1,2' '1,9,3' "1,9,3,$long" "1,9,3,$long,7" 5)
	play p "$(for i in "${!prompts[@]}"; do call "$i" "${prompts[i]}"; echo; done |
		grep . | paste -sd,)" | sed 's/"local"/"global"/' >trace.jsonl
	same "$(lines trace.jsonl .hash_ids)" "$(printf '[%s]' "${prompts[@]}" | jq -cs .)"
}

@test "the waits of a wide play grow with its size, and not with its square" {
	jq -cn '{id: "p", block_size: 4, requests: [range(2000)
		| {t: (. / 1000 | floor), type: "n", in: 4, out: 1,
			hash_ids: [.], api_time: 0.5}]}' \
		>trace.jsonl
	same "$(lines trace.jsonl '.after | length' | jq -c unique)" '[0,32]'
}

@test "a search ranks deployments on an agent trace" {
	delegation completed 0.25 >trace.jsonl
	replay trace.jsonl
	aisim-compile run.yaml \
		--set 'engine.workers.aggregated.timing.prefill_ms={choices: [20, 1000]}' \
		--set traffic.source.repeat=false \
		--set optimization.target=throughput 2>notes >specs.jsonl
	head -1 specs.jsonl | aisim-trace | aisim-replay >run.jsonl
	arrivals '[0,250,1000]'
}
