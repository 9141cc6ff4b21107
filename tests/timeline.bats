#!/usr/bin/env bats
# aisim-replay --timeline. A pass costs 10 ms with prompt work and 2 without.

load helpers

# draw [ARGUMENT]...: replays into run.jsonl and timeline.json. The results must not
# depend on the timeline, nor that on --check, and no thread's slices may overlap.
draw() {
	[ $# -gt 0 ] || set -- --spec spec.json requests.jsonl
	aisim-replay "$@" --timeline timeline.json -o run.jsonl
	aisim-replay "$@" | cmp - run.jsonl
	aisim-replay "$@" --check --timeline - -o /dev/null | cmp - timeline.json
	holds timeline.json '.[0].traceEvents | map(select(.ph == "X")) | group_by(.tid) | all(
		map([.ts, .dur] | map(. * 1000 | round)) | [.[:-1], .[1:]] | transpose |
		all((.[0] | add) <= .[1][0]))'
}

# slices FILTER: of each slice, which has its process and track by name, and from and to in ms.
slices() {
	jq -c "(.traceEvents | map(select(.ph == \"M\") | {key: \"\(.tid)\", value: .args.name}) |
		from_entries) as \$names |
		[.traceEvents[] | select(.ph == \"X\") | . + .args +
		 {process: \$names[\"\(.pid)\"], track: \$names[\"\(.tid)\"], from: (.ts / 1000),
		to: ((.ts + .dur) / 1000)} | $1]" timeline.json
}

@test "passes have their times and batch shapes, and KV use is a counter" {
	{ request 8 3 && request 4 2 1 "$(images 1:4)"; } >requests.jsonl
	deploy kv_cache.prefix_caching=false
	draw

	same "$(slices '[.name, .from, .to, .prefill_tokens, .decode_rows, .decode_context_tokens,
		.images]')" \
		"$(jq -cn '[["prefill",0,10,8,0,0,0], ["encode + prefill",10,25,8,0,0,1],
			["decode",25,27,0,2,18,0], ["decode",27,29,0,1,10,0]]')"
	holds timeline.json \
		'.[0].traceEvents | map(select(.ph == "C") | [.ts / 1000, .args.kv_used_tokens]) ==
		[[0, 8], [10, 16], [25, 18], [27, 10], [29, 0]]'
}

@test "frontend work that overlaps has a track each, and ends with a cancellation" {
	{ request 8 1 && request 8 1 1 '"cancel_ms":3' && request 8 1 2; } >requests.jsonl
	deploy 'frontend={stages: [{service_ms: 5, workers: 2}]}'
	draw

	same "$(slices 'select(.name == "frontend") | [.track, .request, .from, .to]')" \
		"$(jq -cn '[["frontend stage 0",1,1,3], ["frontend stage 0 (2)",0,0,5],
			["frontend stage 0",2,3,8]]')"
}

@test "transfers that share a link are drawn side by side, also when cut short" {
	{ request 8 2 && request 8 2 0 '"cancel_ms":12'; } >requests.jsonl
	deploy_split
	draw

	# Each has done 1 ms of its 3 when the second is cancelled.
	same "$(slices 'select(.name == "KV transfer") | [.process, .request, .from, .to]')" \
		'[["run 1: prefill 0",1,10,12],["run 1: prefill 0",0,10,14]]'
}

@test "an encoder server is a process with its batches" {
	request 4 1 0 "$(images 1:4 2:6)" >requests.jsonl
	deploy 'encoder={mode: native, replicas: 2, timing: {type: fixed, forward_ms: 7},
		transfer: {bandwidth_gb_per_second: 1}}' 2>/dev/null
	draw

	same "$(slices 'select(.name == "encode") | [.process, .image_tokens, .from, .to]')" \
		'[["run 1: encoder 0",4,0,7],["run 1: encoder 1",6,0,7]]'
}

@test "every topology draws the passes that its run counts, in one file, without the warm-up" {
	for example in qwen3-vl vllm deepseek-r1 trtllm-pipeline disaggregated encoder-pool \
		encoder-prefill-decode; do
		aisim-compile "$ROOT/share/examples/$example.yaml" \
			--set traffic.source.output_tokens=9 \
			--set 'traffic.stop={requests: 12}' --set traffic.load.warmup_requests=2 |
			aisim-trace
	done >stream.jsonl
	draw stream.jsonl

	same "$(slices 'select(.decode_rows) |
		[(.process | split(":")[0]), .prefill_tokens, .decode_rows]' |
		jq -c 'group_by(.[0]) | map([length, (map(.[1]) | add), (map(.[2]) | add)])')" \
		"$(jq -cs 'map(select(.type == "end").counters |
		[.prefill_passes + .decode_passes, .prefill_tokens, .decode_rows])' run.jsonl)"
}

@test "a capacity load draws only the run that it reports" {
	deploy 'traffic={source: {input_tokens: 8, output_tokens: 1}, load: {type: capacity},
		stop: {requests: 50}}' \
		scheduler.max_sequences=1 evaluation.sla.ttft_ms=30
	# Without their workload line, the requests do not grow in number.
	aisim-trace --spec spec.json | grep -v '"workload"' >stream.jsonl
	draw stream.jsonl

	same "$(slices '.to * 1000 | round')" "$(results '.first_token_ms * 1000 | round')"
}

@test "a replay that fails leaves both files as they were" {
	deploy
	echo old | tee timeline.json >run.jsonl
	{ request 8 1 5 && request 8 1 4; } >requests.jsonl
	refuses 2 "requests.jsonl:2" aisim-replay --spec spec.json requests.jsonl \
		--timeline timeline.json -o run.jsonl

	request 8 1 >requests.jsonl
	refuses 1 "cannot write '/dev/full'" aisim-replay --spec spec.json requests.jsonl \
		--timeline /dev/full -o run.jsonl
	refuses 1 "cannot write '/dev/full'" aisim-replay --spec spec.json requests.jsonl \
		--timeline timeline.json -o /dev/full
	refuses 2 "--timeline: the results go there too" aisim-replay --spec spec.json \
		requests.jsonl --timeline -
	same "$(cat timeline.json* run.jsonl*)" $'old\nold'
}
