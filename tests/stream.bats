#!/usr/bin/env bats
# The stream between the programs: specs, bad records, runs cut short, files.

load helpers

@test "three commands and AISIM_SPEC give a report on the requests that ran" {
	compile -o spec.json
	aisim-trace --requests 200 --rate 4 | AISIM_SPEC=spec.json aisim-replay |
		aisim-score >report.json

	holds report.json '.[0] | .metrics.completed_requests == 200 and
		.config.traffic.load.requests_per_second == 4'
	# The report's own config, id included, gives the report again.
	jq .config report.json | aisim-compile | aisim-trace | aisim-replay | aisim-score |
		cmp - report.json
}

@test "a spec's pixel budget stays in the config of a trace that replays on it" {
	compile --set 'traffic={source: {images: {width: 9, height: 9, max_pixels: 262144}},
		load: {}, stop: {requests: 1}}' -o spec.json
	request 10 1 0 '"images":[{"width":2048,"height":2048}]' >trace.jsonl
	aisim-trace --import trace.jsonl | aisim-replay --spec spec.json | aisim-score >report.json

	holds report.json '.[0].metrics.total_input_tokens == 266'
	jq .config report.json | aisim-compile | aisim-trace | aisim-replay | aisim-score |
		cmp - report.json
}

@test "--spec comes first, then the stream's spec, then AISIM_SPEC" {
	compile --tp 2 -o two.json
	compile --tp 4 -o four.json
	compile | aisim-trace >stream.jsonl
	export AISIM_SPEC=four.json

	same "$(aisim-replay --spec two.json stream.jsonl | aisim-score | jq .used_gpus)" 2
	same "$(aisim-replay stream.jsonl | aisim-score | jq .used_gpus)" 1
	same "$(tail -n +2 stream.jsonl | aisim-replay | aisim-score | jq .used_gpus)" 4
}

@test "without any spec, replay prints the command that makes one" {
	request 4 1 >requests.jsonl
	refuses 2 "aisim-compile --model" aisim-replay requests.jsonl
}

@test "each spec of a file replays the same requests" {
	compile --tp 1 >one.json
	compile --tp 2 >two.json
	aisim-trace --requests 50 --rate 9 >requests.jsonl

	for spec in one.json two.json; do
		aisim-replay --spec $spec requests.jsonl
	done >apart.jsonl
	aisim-replay --spec <(cat one.json two.json) <requests.jsonl | cmp - apart.jsonl
}

@test "readers take any key order and spacing, ignore unknown keys and pass on unknown types" {
	deploy
	aisim-trace --requests 20 --rate 50 --image 64x64 >requests.jsonl
	serve
	aisim-score run.jsonl >report.json
	scramble() {
		jq -cS '.note = {a: [1, "]"]}' "$1" |
			sed 's/"input_tokens":1024,"note/"input_tokens":1024.0,"note/
				s/,"/ ,  "/g; s/$/\r\n/'
	}

	scramble requests.jsonl | aisim-replay --spec spec.json | cmp - run.jsonl
	scramble run.jsonl | aisim-score | jq -S . | cmp - <(jq -S . report.json)
	{ echo '{"type":"memo", "text":"kept"}' && cat spec.json; } | aisim-trace | aisim-replay |
		aisim-score >out.jsonl
	grep -Fx '{"type":"memo", "text":"kept"}' out.jsonl
}

@test "a bad record gives a located error, and never a report" {
	local record message

	deploy
	# Each case is a record, and then what must be said of it.
	while read -r record && read -r message; do
		{ request 4 1 5 && echo "$record"; } >requests.jsonl
		run -2 --separate-stderr aisim-replay --spec spec.json requests.jsonl -o run.jsonl
		said "requests.jsonl:2: $message"
		[ ! -e run.jsonl ]
		refuses 2 "aisim-score: " \
			bash -c 'aisim-replay --spec spec.json requests.jsonl | aisim-score'
	done <<-'END'
	{"type":"request","input_tokens":4
		not valid JSON
	input_tokens: 4
		not a record
	{"input_tokens":4,"output_tokens":1}
		type: missing
	{"type":"Request","input_tokens":4,"output_tokens":1}
		type: 'Request' is not a type
	{"type":"request","input_tokens":4}
		output_tokens: missing
	{"type":"request","input_tokens":-4,"output_tokens":1}
		input_tokens: expected an integer
	{"type":"request","input_tokens":4.5,"output_tokens":1}
		input_tokens: expected an integer
	{"type":"request","input_tokens":0,"output_tokens":1}
		input_tokens: the prompt is empty
	{"type":"request","input_tokens":4,"input_tokens":5,"output_tokens":1}
		not valid JSON: duplicate
	{"type":"request","input_tokens":4,"output_tokens":1,"arrival_ms":4}
		arrival_ms: is earlier
	{"type":"request","input_tokens":4,"output_tokens":1,"arrival_ms":1e300}
		arrival_ms: expected milliseconds
	{"type":"request","input_tokens":4,"output_tokens":1,"hash_ids":[18446744073709551616]}
		hash_ids[0]: expected an integer
	{"type":"request","input_tokens":4,"output_tokens":1,"images":[{"width":9}]}
		images[0]: expected either
	{"type":"request","input_tokens":4,"output_tokens":1,"extends":true}
		extends: no earlier turn
	END
}

@test "a spec edited by hand is checked" {
	request 4 1 >requests.jsonl
	deploy
	edit_spec '.kv.block_size = 0'

	refuses 2 "spec.json:1: engine.aggregated.kv.block_size: expected an integer" \
		aisim-replay --spec spec.json requests.jsonl
	refuses 2 "format: expected 1, got 2" aisim-trace --spec <(jq -c '.format = 2' spec.json)
}

@test "a stream cut short is an error at every stage, unless it is allowed" {
	compile | aisim-trace >requests.jsonl
	aisim-replay requests.jsonl >run.jsonl
	head -n 30 requests.jsonl >some-requests.jsonl
	head -n 30 run.jsonl >some-results.jsonl

	refuses 2 "some-requests.jsonl:30: the run is cut short" \
		aisim-replay some-requests.jsonl -o out.jsonl
	refuses 2 "some-results.jsonl:30: the run is cut short" aisim-score some-results.jsonl
	refuses 2 "run.jsonl:1: the run is cut short" aisim-score some-results.jsonl run.jsonl
	refuses 2 "some-results.jsonl:30: the run is cut short" \
		aisim-score run.jsonl some-results.jsonl

	aisim-replay --allow-truncated some-requests.jsonl | aisim-score >report.json
	holds report.json \
		'.[0] | .metrics.num_requests == 28 and (.warnings | any(test("cut short")))'
	aisim-score --allow-truncated some-results.jsonl >report.json
	holds report.json '.[0] | .metrics.num_requests == 29 and .metrics.gpu_hours == null and
		(.warnings | any(test("cut short")))'
}

@test "a failure in a later run leaves no report of the earlier ones" {
	compile -o spec.json
	aisim-trace --requests 5 | sed '$d' >cut.jsonl

	# Some of these sizes end a run just as the output buffer fills.
	for count in $(seq 80 4 120); do
		aisim-trace --requests "$count" --rate 20 >whole.jsonl
		refuses 2 "aisim-score: " \
			bash -c 'aisim-replay --spec spec.json whole.jsonl cut.jsonl | aisim-score'
	done
}

@test "bad YAML at the head of the pipeline gives no report at its end" {
	echo 'engine: [' >run.yaml
	refuses 2 "run.yaml:2: not valid YAML" \
		bash -c 'aisim-compile run.yaml | aisim-trace | aisim-replay | aisim-score'
}

@test "a program left out of the pipeline is named" {
	compile >spec.json
	aisim-trace <spec.json >requests.jsonl

	refuses 2 "the run has no requests" aisim-replay spec.json
	refuses 2 "put aisim-replay before aisim-score" aisim-score requests.jsonl
}

@test "any output can be packed, and packed input that is cut short is an error" {
	compile -o spec.zst
	aisim-trace --spec spec.zst -o requests.zst
	aisim-replay requests.zst -o run.zst

	zstd -dc run.zst | cmp - <(compile | aisim-trace | aisim-replay)
	head -c -5 run.zst >cut.zst
	refuses 2 "the zstd data is cut short" aisim-score cut.zst
}

@test "a failed write fails the run" {
	refuses 1 "No space left on device" aisim-trace --requests 100000000 -o /dev/full
	refuses 1 "cannot write 'absent/spec.json'" compile -o absent/spec.json
}

@test "writers that share a pipe do not tear each other's reports" {
	compile | aisim-trace | aisim-replay >run.jsonl
	# Thirty reports are far more than a pipe holds, and the reader is late.
	for _ in {1..30}; do cat run.jsonl; done >runs.jsonl

	printf 'runs.jsonl\n%.0s' {1..8} | xargs -P 8 -n 1 aisim-score |
		{ sleep 0.5 && dd bs=512 status=none; } >reports.jsonl
	holds reports.jsonl 'length == 240 and all(.type == "report")'
}
