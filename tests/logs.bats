#!/usr/bin/env bats
# Gateways' logs as they are: their names, their failures, and their windows.
# shellcheck disable=SC2016,SC2154 # the variables are jq's, and bats sets stderr

load helpers

# fields KEYS FILE [OPTION]...: those keys of each request.
fields() {
	aisim-trace --import "${@:2}" | jq -cs "map(select(.type == \"request\") | [$1])"
}

rows() {
	fields '.arrival_ms, .input_tokens, .output_tokens, .cached_tokens' "$@"
}

latencies() {
	aisim-trace --import "$@" --measured | jq -cs '.[1:] | map([.ttft_ms, .e2e_latency_ms])'
}

# usage SECOND MODEL STATUS [INPUT OUTPUT CACHED]: a row with OpenAI's usage object.
usage() {
	jq -cn --args '$ARGS.positional as [$at, $model, $status, $in, $out, $cached] |
		{startTime: "2026-03-02T09:00:0\($at)Z", $model, status: ($status | tonumber),
		usage: ($in | if . then {prompt_tokens: tonumber,
			completion_tokens: ($out | tonumber),
			prompt_tokens_details: {cached_tokens: ($cached | tonumber)}}
		else . end)}' "$@"
}

gateway() {
	usage 0 big 200 400 40 256
	usage 1 small 200 900 50 0
	usage 2 big 429
	usage 3 big 200 600 30 512
	usage 4 big 200 100 20 0
}

# span START_MS KEY=VALUE...: a span of 2 s in one trace. Numbers are typed as OTLP types them.
span() {
	jq -cn --args '$ARGS.positional | (.[0] | tonumber + 1770000000000) as $ms |
		{traceId: "ab", startTimeUnixNano: "\($ms)000000",
		endTimeUnixNano: "\($ms + 2000)000000", attributes: (.[1:] | map(split("=") |
			{key: .[0], value: (.[1] | if test("^[0-9]+$") then {intValue: .}
			elif test("^[0-9]") then {doubleValue: tonumber}
			else {stringValue: .} end)}))}' "$@"
}

# batch SERVICE: the spans on standard input, as one export.
batch() {
	jq -cs --arg name "$1" '{resourceSpans: [{scopeSpans: [{spans: []}, {spans: .}],
		resource: {attributes: [{key: "service.name", value: {stringValue: $name}}]}}]}'
}

@test "a log with the usage object loses its failed row, and keeps its cached tokens" {
	gateway >log.jsonl

	run -0 --separate-stderr rows log.jsonl
	same "$output" '[[0,400,40,256],[1000,900,50,0],[3000,600,30,512],[4000,100,20,0]]'
	said "dropped 1 row whose request failed"
	said "2 models are taken for one model's: 'big' has 3, 'small' has 1"

	aisim-trace --import log.jsonl --stats >stats.json
	holds stats.json '.[0] | [.requests, .failed_rows, .cached_tokens, .input_tokens,
		.models] == [4, 1, 768, 2000, {big: 3, small: 1}]'
}

@test "dropped rows and merged models reach the report" {
	gateway >log.jsonl
	deploy 'traffic={source: {type: trace, paths: [log.jsonl]}, load: {type: trace_timestamps}}'

	aisim-trace spec.json | aisim-replay | aisim-score >report.json
	aisim-trace --import log.jsonl | aisim-replay --spec spec.json | aisim-score >>report.json
	holds report.json 'length == 2 and all(.warnings | join(";") |
		contains("leave out 1 row whose request failed") and contains("2 models"))'
}

@test "--where keeps rows by any column, and lists what there is" {
	gateway >log.jsonl

	run -0 --separate-stderr fields .input_tokens log.jsonl --where model=big
	same "$output" '[[400],[600],[100]]'
	[[ $stderr != *models* ]]
	same "$(fields .arrival_ms log.jsonl --where model=small)" '[[0]]'
	same "$(fields .input_tokens log.jsonl --where model=big --where model=small \
		--where usage.prompt_tokens_details.cached_tokens=0)" '[[900],[100]]'

	refuses 2 "no row has model=Big" aisim-trace --import log.jsonl --where model=Big
	said "here are 'big', 'small'"
	refuses 2 "no column 'team'" aisim-trace --import log.jsonl --where team=a
	refuses 2 "expected COLUMN=VALUE" aisim-trace --import log.jsonl --where big
	refuses 2 "1 failed, 0 lack token counts, and 4 do not match" \
		aisim-trace --import log.jsonl --where status=429
}

@test "a day's log has failures of every kind, embeddings, and latencies" {
	cat >log.jsonl <<-'END'
		{"ts":"2026-12-31T00:00:00Z","model":"a","status":500,"usage":null,"latency_ms":12}
		{"ts":"2026-12-31T00:00:01Z","model":"e","status":200,"usage":{"prompt_tokens":7}}
		{"status":499,"usage":{"prompt_tokens":9,"completion_tokens":0}}
		{"ts":"never","status":"Timed out"}
		{"ts":"2026-12-31T00:00:03Z","error":{"message":"no"}}
	END
	jq -cn '{ts: "2026-12-31T00:00:04Z", model: "a", status: "ok", ttft_ms: 74.5,
		latency_ms: 900, usage: {prompt_tokens: 8, completion_tokens: 2}} |
		., .ttft_ms = -1' >>log.jsonl

	run -0 --separate-stderr latencies log.jsonl
	same "$output" '[[74.5,900],[null,900]]'
	said "dropped 4 rows whose request failed"
	said "dropped 1 row without token counts"
	[[ $stderr != *models* ]]
}

@test "responses of OpenAI's and Anthropic's APIs count the whole prompt" {
	cat >log.jsonl <<-'END'
		{"created":1770000000,"usage":{"prompt_tokens":90,"completion_tokens":1}}
		{"r":{"created":1770000001,"usage":{"prompt_tokens":80,"output_tokens":2}}}
	END
	jq -cn '{created_at: 1770000002, usage: {input_tokens: 70, output_tokens: 3}} |
		.usage += ({input_tokens_details: {cached_tokens: 64}},
		{cache_read_input_tokens: 500, cache_creation_input_tokens: 30})' >>log.jsonl

	same "$(rows log.jsonl)" '[[0,90,1,null],[1000,80,2,null],[2000,70,3,64],[2000,600,3,500]]'
}

@test "LiteLLM's spend log with a failure and sessions keeps its times" {
	cat >log.csv <<-'END'
		request_id,call_type,prompt_tokens,completion_tokens,startTime,session_id,status
		a,acompletion,900,80,2026-03-01 10:00:00.120,x,success
		b,acompletion,0,0,2026-03-01 10:00:03.000,y,failure
		c,acompletion,1100,60,2026-03-01 10:00:09.500,x,success
	END

	run -0 --separate-stderr rows log.csv
	same "$output" '[[0,900,80,null],[9380,1100,60,null]]'
	said "dropped 1 row"
}

@test "LiteLLM's spend log is the same in CSV and in every layout of JSON" {
	local layout

	jq -cn 'def at($s): "2026-03-01T10:00:0\($s)+00:00";
		{call_type: "acompletion", prompt_tokens: 900, completion_tokens: 80,
		startTime: at(1), completionStartTime: at(1.25), endTime: at(3), created_at: at(9),
		cache_hit: "None", metadata: {a: ["]}"],
		usage_object: {prompt_tokens_details: {cached_tokens: 512}}}} |
		., .cache_hit = "True", .completion_tokens = 0,
		. + {startTime: at(2), completionStartTime: at(3), metadata: {}}' >rows.jsonl

	for layout in '-c .[]' '.[]' '-c .' . '{data:.,total:4}' '-c {data:.,total:4}' \
		'-c .[]|.metadata|=tojson' '-r (.[0]|keys_unsorted),(.[]|map(tostring))|@csv'; do
		read -ra layout <<<"$layout"
		jq -s "${layout[@]}" rows.jsonl >log
		same "$(rows log)" '[[0,900,80,512],[1000,900,80,null]]'
		same "$(head -c -1 log | rows -)" "$(rows log)"
	done
	run -0 --separate-stderr latencies log
	same "$output" '[[250,2000],[null,1000]]'
	said "dropped 1 row that the gateway answered from its cache"
}

@test "Envoy AI Gateway's access log is read under its new and its old names" {
	local names

	for names in 'gen_ai.usage.input_tokens gen_ai.usage.output_tokens gen_ai.request.model' \
		'genai_tokens_input genai_tokens_output genai_model_name'; do
		jq -cn --arg names "$names" '($names | split(" ")) as [$in, $out, $model] |
			{start_time: "2026-03-01T10:00:00.500Z", response_code: 200, duration: 108,
			($in): "44", ($out): 12, ($model): "a"} |
			.[$in] = "-", ., .response_code = 503, .[$model] = "b"' >log.jsonl
		same "$(rows log.jsonl --where model=a)" '[[0,44,12,null]]'
		same "$(latencies log.jsonl)" '[[null,108],[null,108]]'
	done
}

@test "OpenTelemetry's spans of calls to a model are requests" {
	local in=gen_ai.usage.prompt_tokens out=gen_ai.usage.completion_tokens

	{
		span 0 $in=700 $out=40 gen_ai.latency.time_to_first_token=0.125 \
			gen_ai.latency.e2e=1.5
		span 1500 $in=300 $out=20
	} | batch vllm >spans.jsonl
	same "$(rows spans.jsonl)" '[[0,700,40,null],[1500,300,20,null]]'
	same "$(jq . spans.jsonl | latencies -)" '[[125,1500],[null,2000]]'

	in=gen_ai.usage.input_tokens out=gen_ai.usage.output_tokens
	{
		span 1400 $in=300 $out=20
		span 1 $in=1000 $out=60 gen_ai.operation.name=invoke_agent
		span 2 http.route=/health
		span 3 gen_ai.operation.name=chat | jq -c '.status.code = 2'
		span 3000 $in=50 $out=5 gen_ai.usage.cache_read.input_tokens=32
	} | batch gateway >>spans.jsonl
	run -0 --separate-stderr rows spans.jsonl
	same "$output" '[[0,700,40,null],[1500,300,20,null],[3000,50,5,32]]'
	said "dropped 1 row whose request failed"
	said "dropped 1 row for a call that another span describes"
	same "$(rows spans.jsonl --where service.name=gateway)" '[[0,300,20,null],[1600,50,5,32]]'
}

@test "a span inside another with its counts is the same call, and one beside it is not" {
	call() {
		span "$1" gen_ai.usage.input_tokens=200 gen_ai.usage.output_tokens=20 |
			jq -c --arg id "$2" --arg parent "$3" \
				'. + {traceId: "t", spanId: $id, parentSpanId: $parent}'
	}

	{ call 0 a root && call 1 b a && call 2 c b; } | batch app >down.jsonl
	same "$(rows down.jsonl)" '[[0,200,20,null]]'
	{ call 1 b a && call 0 a root && call 501 d c && call 500 c root; } | batch app >up.jsonl
	same "$(rows up.jsonl)" '[[0,200,20,null],[500,200,20,null]]'
	{ call 0 a root && call 7 b root; } | batch app >beside.jsonl
	same "$(rows beside.jsonl)" '[[0,200,20,null],[7,200,20,null]]'
}

@test "a log pairs with its prediction whatever the order of their conditions" {
	printf '%s\n' arrival_ms,input_tokens,output_tokens,latency_ms,model,team \
		0,100,10,90,m,x 500,100,10,90,m,x 900,100,10,90,n,y >log.csv
	aisim-trace --import log.csv --where team=x --where model=m --measured >logged.jsonl
	aisim-compile --model Qwen/Qwen3-8B --hardware h100_sxm --set 'traffic={
		source: {type: trace, paths: [log.csv], where: [model=m, team=x]},
		load: {type: trace_timestamps}}' |
		aisim-trace | aisim-replay | aisim-score - logged.jsonl >reports.jsonl
	holds reports.jsonl 'length == 2 and .[0].group == .[1].group and any(.baseline)'
}

@test "a load at a scaled rate is not grouped with the plain one" {
	for rate in 1 2; do
		aisim-compile --model Qwen/Qwen3-8B --hardware h100_sxm --set "traffic={
			source: {input_tokens: 100, output_tokens: 5}, stop: {requests: 8},
			load: {type: concurrency, concurrency: 2}, scale: {rate: $rate}}" |
			aisim-trace | aisim-replay >"$rate.jsonl"
	done
	aisim-score 1.jsonl --label plain 2.jsonl --label twice --baseline plain >reports.jsonl
	holds reports.jsonl 'map(.group) == ["concurrency=2", "concurrency=2 rate=2"]'
}

@test "a column whose JSON gives the cached tokens is not said to have no effect" {
	local usage='{""usage_object"":{""prompt_tokens_details"":{""cached_tokens"":64}}}'

	printf '%s\n' call_type,prompt_tokens,completion_tokens,startTime,metadata \
		"acompletion,200,20,2026-03-01 10:00,\"$usage\"" >spend.csv
	run -0 --separate-stderr rows spend.csv
	same "$output" '[[0,200,20,64]]'
	said "column 'call_type' has no effect"
}

@test "an export of some of LiteLLM's columns is still its log" {
	printf '%s\n' startTime,prompt_tokens,completion_tokens,cache_hit \
		'2026-03-01 10:00,200,20,False' '2026-03-01 10:01,200,20,True' \
		'2026-03-01 10:02,200,0,False' >some.csv
	same "$(rows some.csv)" '[[0,200,20,null]]'
}

@test "a session_id does not change a log's load, unless its turns have delays" {
	awk 'BEGIN { print "arrival_ms,prompt_tokens,completion_tokens,session_id"
		for (i = 0; i < 600; i++) print 100 * i ",500,600,u" i % 50 }' >log.csv
	same "$(fields . log.csv)" "$(cut -d, -f-3 log.csv | fields . -)"
	aisim-trace --import log.csv --stats >stats.json
	holds stats.json '.[0] | .duration_ms == 59900 and (.requests_per_second | near(10; 0.01))'

	jq -cn '[{arrival_ms: 0, session_id: "a"}, {arrival_ms: 5, session_id: "b"},
		{delay_ms: 7, session_id: "a"}, {arrival_ms: 9, session_id: "b"}] |
		map(. + {input_tokens: 8, output_tokens: 2})' >log.json
	same "$(fields '.arrival_ms, .delay_ms' log.json)" '[[0,null],[null,7],[5,null],[9,null]]'
}

@test "hash ids do not make a user's own log Mooncake's, nor lose an agent's waits" {
	echo '{"arrival_ms":5,"input_tokens":600,"output_tokens":2,"hash_ids":[1,2]}' >log.jsonl
	same "$(fields '.arrival_ms, .hash_ids' log.jsonl)" '[[0,[1,2]]]'

	jq -cn '{timestamp: "2026-03-02 09:00:0\(1, 2)", session_id: 1, input_length: 9,
		output_length: 2, hash_ids: [1]}' >log.jsonl
	same "$(fields '.arrival_ms, .extends' log.jsonl)" '[[0,null],[1000,null]]'

	jq -cn '{timestamp: 0, output_length: 2, hash_ids: [1]} | ., .wait_for = ["a"]' >log.jsonl
	refuses 2 "log.jsonl:2: wait_for: this row waits for others" \
		aisim-trace --import log.jsonl --format mooncake
}

@test "a peak is the window with the most tokens, and counts only its own failures" {
	printf '%s\n' time,input_tokens,output_tokens,status 31,1,59,200 0,10,1,200 1,10,1,200 \
		2,10,1,200 3,900,1,500 30,50,1,200 40,50,1,200 35,,,429 >log.csv

	run -0 --separate-stderr rows log.csv --time-unit s --peak 10
	same "$output" '[[0,50,1,null],[1000,1,59,null]]'
	said "the busiest 10 s start 30.000 s after the first request"
	said "dropped 1 row whose request failed"
	same "$(fields .arrival_ms log.csv --time-unit s --peak 10 --window :30)" \
		'[[0],[1000],[2000]]'
	same "$(aisim-trace --import log.csv --time-unit s | rows - --peak 10)" \
		'[[0,50,1,null],[1000,1,59,null]]'
	same "$(fields .id log.csv --time-unit s --peak 1e9 | jq length)" 6
	refuses 2 --peak aisim-trace --import log.csv --peak 0
}

@test "a peak of a large unsorted log in a pipe is exact, and so is the whole of it" {
	# Every millisecond has one row, in a scrambled order, and one second has longer prompts.
	awk 'BEGIN { print "arrival_ms,input_tokens,output_tokens"
		for (i = 0; i < 1100000; i++) {
			ms = i * 7919 % 1100000
			print ms "," (ms >= 654321 && ms < 655321 ? 9 : 8) ",1"
		} }' >log.csv

	run -0 --separate-stderr fields .input_tokens - --peak 1 < <(cat log.csv)
	same "$(jq -c '[length, unique]' <<<"$output")" '[1000,[[9]]]'
	said "start 654.321 s after"

	aisim-trace --import log.csv 2>notes | awk -F '[:,]' '/^{"type":"request"/ {
		if ($4 != n || $6 != n) exit; n++ } END { exit n != 1100000 }'
	grep -q "as 7918 came before the row above" notes
	refuses 1 "set TMPDIR" env TMPDIR=absent aisim-trace --import <(head -n 99999 log.csv)
}

@test "--measured takes its log from options or from a spec, at the log's own pace" {
	printf '%s\n' arrival_ms,input_tokens,output_tokens,ttft_ms 0,8,2,30 5000,8,2,40 >log.csv
	deploy 'traffic={source: {type: trace, paths: [log.csv], window: [1]},
		load: {type: trace_timestamps}}'

	aisim-trace --measured <spec.json |
		cmp - <(aisim-trace --import log.csv --window 1: --measured)
	same "$(latencies log.csv --window 1:)" '[[40,null]]'
	refuses 2 "as it was recorded" aisim-trace --import log.csv --measured --speedup 2
	refuses 2 "needs a log" aisim-trace --requests 3 --measured
	refuses 2 "does not go with" aisim-trace --import log.csv --measured --stats
}
