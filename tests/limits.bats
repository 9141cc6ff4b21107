#!/usr/bin/env bats
# Each limit of docs/reference/limits.md, from both sides where that is quick.

load helpers

# ASan maps terabytes, and so cannot start under such a limit.
can_limit_memory() {
	(ulimit -v 1048576 && ASAN_OPTIONS=abort_on_error=0 aisim-trace --version) >/dev/null 2>&1
}

within_a_gib() (
	! can_limit_memory || ulimit -v 1048576
	"$@"
)

# past MESSAGE COMMAND...: it is refused as bad input, with a cure.
past() {
	refuses 2 "$1" within_a_gib "${@:2}"
	said "hint: "
}

# repeat COUNT TEXT
repeat() {
	{ yes -- "$2" || true; } | head -n "$1" | tr -d '\n'
}

@test "a line without end is refused by every program, packed or not" {
	compile -o spec.json
	head -c 65M /dev/zero | tr '\0' a | zstd -q >long.zst

	past "/dev/zero: over 64 MiB" aisim-compile /dev/zero
	past "long.zst: over 64 MiB" compile --model long.zst
	for reader in aisim-trace 'aisim-trace --import' 'aisim-replay --spec spec.json' \
		aisim-score 'aisim-collect kernels -o fits.jsonl' \
		'aisim-collect calibrate -o mine.yaml --runs'; do
		# shellcheck disable=SC2086 # several words
		past "long.zst:1: over 64 MiB" $reader long.zst
	done
}

@test "so is a row whose quote stays open" {
	{ printf 'input_tokens,output_tokens\n1,"' && repeat 1 x && head -c 65M /dev/zero |
		tr '\0' a | fold -w 9999; } >open.csv

	past "open.csv:2: a quote that opens in this row is not closed within 64 MiB" \
		aisim-trace --import open.csv
}

@test "so is indented JSON without end, whether its lines are full or blank" {
	# opened MIB: the start of a value, in lines of 10,000 bytes.
	opened() {
		printf '{\n"completed": 1, "api_time": [\n'
		head -c "$1M" /dev/zero | tr '\0' 1 | fold -w 9999
	}
	opened 65 >full.json
	{ opened 63 && head -c 2M /dev/zero | tr '\0' '\n' && echo ']}'; } >blank.json

	for reader in 'aisim-trace --import' aisim-score \
		"aisim-score $ROOT/tests/stored/bench.json --quality"; do
		# shellcheck disable=SC2086 # several words
		past "full.json:6713: over 64 MiB in one JSON value" $reader full.json
		# shellcheck disable=SC2086
		past "over 64 MiB in one JSON value" $reader blank.json
	done
}

@test "packing is limited in layers, and zstd in its window" {
	request 8 2 >trace.jsonl
	aisim-trace --import - <trace.jsonl >plain.jsonl

	iconv -t UTF-16 trace.jsonl | gzip >two.gz
	aisim-trace --import - <two.gz | cmp - plain.jsonl
	zstd -qc two.gz >three.zst
	past "the file is packed over and over" aisim-trace --import three.zst

	# From a pipe, zstd does not know the size, and so declares the whole window.
	request 8 2 | zstd -q --long=27 >27.zst
	aisim-trace --import - <27.zst | cmp - plain.jsonl
	request 8 2 | zstd -q --long=28 >28.zst
	past "28.zst:1: the zstd window is over 128 MiB" aisim-trace --import 28.zst
	said "zstd -d --long=30"
}

@test "half a surrogate pair in JSON is named as the cause" {
	local text

	result() {
		printf '{"completed":1,"duration":1,"request_rate":Infinity,"mean_ttft_ms":1,\n'
		printf '"generated_texts":["%s"]%s\n' "$1" "${2-"}"}"
	}
	for text in '\ud83d' 'a\ud83d b' '\ud83d\ude00\ud83d' '\ud83d\u0041'; do
		result "$text" >bench.json
		past 'bench.json:2: a string holds \ud83d, which is half' aisim-score bench.json
		said "delete that escape"
	done
	result '\uDE00' >bench.json
	past 'a string holds \uDE00' aisim-score bench.json

	# A whole pair, and an escaped backslash, are not blamed for another fault.
	result '\ud83d\ude00 \\ud83d' ' 1}' >bench.json
	past "bench.json:2: not valid JSON" aisim-score bench.json
}

@test "a table is limited in columns, and a folder of tables in depth" {
	{ echo input_tokens,output_tokens && echo "1,1$(repeat 99998 ,)" &&
		echo "1,1$(repeat 99999 ,)"; } >row.csv
	past "row.csv:3: over 100000 columns" aisim-trace --import row.csv
	printf 'input_tokens,output_tokens%s\n1,1\n' "$(repeat 99999 ,)" >header.csv
	past "header.csv:2: over 100000 columns" aisim-trace --import header.csv

	mkdir -p tables/1/2/3/4/5/6/7/8
	cp "$ROOT/tests/stored/gemm.csv" tables/1/2/3/4/5/6/7
	run -0 --separate-stderr aisim-collect kernels tables -o fits.jsonl
	said "7/8 is left out: it is 8 folders deep"
}

@test "YAML is limited in size, depth, values and anchors" {
	head -c 17M /dev/zero | tr '\0' '#' >large.yaml
	past "large.yaml: over 16 MiB of YAML" aisim-compile large.yaml

	{ echo && repeat 1000000 '['; } >deep.yaml
	past "deep.yaml:2: nested over 64 deep" aisim-compile deep.yaml
	past "deep.yaml:2: nested over 64 deep" compile --hardware deep.yaml
	past "deep.yaml:2: nested over 64 deep" compile --set engine.calibration=deep.yaml
	past "deep.yaml:2: nested over 64 deep" aisim-collect host --config deep.yaml
	past "--set: the key has over 64 parts" compile --set "$(repeat 50000 a.)a=1"

	{ echo 'a: [' && repeat 1000000 1,; } >long.yaml
	past "long.yaml:2: over 200000 values" aisim-compile long.yaml

	seq -f '- &a%g 1' 1001 >anchors.yaml
	past "anchors.yaml:1001: over 1000 anchors" aisim-compile anchors.yaml
}

@test "aliases cannot multiply values, or text" {
	{
		echo 'a0: &a0 1'
		for i in {1..9}; do echo "a$i: &a$i [$(repeat 10 "*a$((i - 1)),")]"; done
	} >values.yaml
	past "the limits are 64 levels, 200000 values and 64 MiB" aisim-compile values.yaml

	echo "a: [&a $(repeat 100000 x), $(repeat 20000 '*a,')]" >text.yaml
	past "text.yaml:1: too deep or too large" aisim-compile text.yaml

	printf '? %s\n: [%s]\n' "$(repeat 100000 x)" "$(repeat 20000 1,)" >paths.yaml
	past "paths.yaml:2: too deep or too large" aisim-compile paths.yaml
}

@test "JSON is limited in depth and in values" {
	compile -o spec.json
	{ request 1 1 && request 1 1 0 "\"note\":$(repeat 3000 '[')"; } >deep.jsonl
	past "deep.jsonl:2: JSON nested over 2048 deep" aisim-replay --spec spec.json deep.jsonl
	past "deep.jsonl:2: JSON nested over 2048 deep" aisim-trace --import deep.jsonl
	tail -n 1 deep.jsonl >config.json
	past "config.json:1: JSON nested over 2048 deep" aisim-score config.json
	past "config.json:1: JSON nested over 2048 deep" compile --model config.json

	{ printf '{"type":"request","images":[' && repeat 2000000 '{},' &&
		echo '{}]}'; } >wide.jsonl
	past "wide.jsonl:1: over 3000000 values" aisim-replay --spec spec.json wide.jsonl
	past "wide.jsonl:1: over 3000000 values" aisim-trace wide.jsonl

	{ printf '{"completed":1,"duration":1,\n"mean_ttft_ms":1,"itls":[' &&
		repeat 3000000 '[],' && echo '[]]}'; } >wide.json
	past "wide.json:1: over 6000000 values" aisim-score wide.json
	past "wide.json: over 6000000 values" compile --model wide.json
}

@test "a request is limited in tokens, images and hash ids" {
	deploy
	request 100000000 100000000 0 \
		"\"images\":[$(repeat 9999 '{"tokens":1000000},'){\"tokens\":1}]" >requests.jsonl
	serve
	same "$(results '[.terminal_status, .input_length]')" '[["rejected",10099000001]]'

	request 100000001 1 >requests.jsonl
	refuses 2 "requests.jsonl:1: input_tokens: expected an integer from 0 to 100000000" \
		aisim-replay --spec spec.json requests.jsonl
	refuses 2 "from 1 to 100000000" aisim-trace --requests 1 --output-tokens 100000001

	request 1 1 0 "\"images\":[$(repeat 10000 '{"tokens":1},'){\"tokens\":1}]" >requests.jsonl
	past "requests.jsonl:1: images: expected at most 10000" \
		aisim-replay --spec spec.json requests.jsonl

	{ printf '{"timestamp":0,"input_length":9,"output_length":1,"hash_ids":[' &&
		repeat 2000000 1, && echo '1]}'; } >ids.jsonl
	past "ids.jsonl:1: hash_ids: expected at most 2000000" aisim-trace --import ids.jsonl
}

@test "replicas, ranks and stages are limited together" {
	past "times attention_data and pipeline is over 65536" \
		compile --replicas 32769 --set "$WORKER.parallelism.pipeline=2"

	deploy parallelism.replicas=65536
	request 8 2 >requests.jsonl
	within_a_gib aisim-replay --spec spec.json requests.jsonl -o run.jsonl
	same "$(tokens)" '[[10,12]]'

	edit_spec '.ranks = 2'
	past "spec.json:1: engine.aggregated.ranks: come to over 65536" \
		aisim-replay --spec spec.json requests.jsonl
}

@test "what is launched or scaled past a limit has a cure" {
	local image='{width: 64, height: 64, count: 11}'

	past "a script launches up to 16384 GPUs" compile --replicas 16385 --emit launch
	past "comes to over 10000 images in a request" compile --set "traffic={load: {},
		source: {images: $image}, scale: {images: 1000}, stop: {requests: 1}}"
	past "cannot scale a mix of over 32 kinds" compile --set "traffic={load: {},
		source: {images: {mix: [$(repeat 33 "$image,")]}}, scale: {images: 1.5},
		stop: {requests: 1}}"
}

@test "slots that no request takes cost nothing" {
	compile -o spec.json
	aisim-trace --requests 3 --concurrency 2147483647 |
		within_a_gib aisim-replay --spec spec.json -o run.jsonl
	same "$(metrics .completed_requests)" 3
	refuses 2 "from 1 to 2147483647" aisim-trace --requests 3 --concurrency 2147483648
}

@test "a search too large to walk is refused if exhaustive, and else sampled" {
	cat >search.yaml <<-END
		engine: {model: Qwen3-8B, hardware: h200_sxm, mode: disaggregated}
		optimization: {constraints: {max_candidate_gpus: 65536}}
		optimizer: {algorithm: exhaustive}
	END
	past "search.yaml:3: optimizer.algorithm: exhaustive takes up to 1e+11" \
		aisim-compile search.yaml

	# The note comes before any replay.
	local hasty=(within_a_gib aisim-compile search.yaml
		--set 'optimizer={max_trials: 1, max_seconds: 0.001}')

	run -0 --separate-stderr "${hasty[@]}"
	said "too large to cover whole"

	# Limits and routers make many candidates, but few groups. A sample would have 2,000.
	run -0 --separate-stderr "${hasty[@]}" --set engine.model=deepseek-ai/DeepSeek-R1 \
		--set optimization.constraints.max_candidate_gpus=128 \
		--set 'traffic={source: {input_tokens: 8, output_tokens: 2}, stop: {requests: 8},
			load: {concurrency: {choices: [2, 4, 8]}}}'
	holds <(echo "$output") 'last | .ruled_out > 20000000'
}

@test "a search at a rate far beyond its fleet does not hold millions of requests at once" {
	cat >search.yaml <<-END
		engine: {model: Qwen3-8B, hardware: h200_sxm, backend: vllm, mode: aggregated}
		traffic:
		  source: {input_tokens: 8, output_tokens: 1}
		  load: {requests_per_second: 1e8}
		  stop: {requests: 20}
		evaluation: {sla: {ttft_ms: 500, attainment: 0.99}}
		optimization: {constraints: {max_candidate_gpus: 1}}
	END
	within_a_gib aisim-compile search.yaml --jobs 1 -o specs.jsonl \
		--set "$WORKER.scheduler={max_batched_tokens: 8192, max_sequences: 256}"
	holds specs.jsonl '.[0].config.traffic.stop.requests == 200000'
}

@test "the clock stops at 126 years" {
	deploy
	request 8 1 3999999999990 >requests.jsonl
	serve
	same "$(tokens)" '[[4000000000000]]'

	request 8 2 3999999999990 >requests.jsonl
	refuses 1 "simulated time has passed 4000000000000 ms" \
		aisim-replay --spec spec.json requests.jsonl
	request 8 1 4000000000001 >requests.jsonl
	refuses 2 "requests.jsonl:1: arrival_ms" aisim-replay --spec spec.json requests.jsonl
	past "arrivals run past 4000000000000 ms" aisim-trace --requests 10 --rate 1e-12
}

@test "running out of memory is an error, and leaves the earlier file" {
	can_limit_memory || skip "the sanitizer needs all of the address space"
	compile -o spec.json
	echo earlier >run.jsonl

	crowd() {
		aisim-trace --requests 100000000 --concurrency 100000000 |
			(ulimit -v 65536 && aisim-replay --spec spec.json -o run.jsonl)
	}
	refuses 1 "out of memory" crowd
	same "$(cat run.jsonl*)" earlier
}

@test "a launch script is limited in size, words and work" {
	launch() {
		aisim-compile --hardware h200_sxm --from-launch "@$1"
	}

	head -c 17M /dev/zero | tr '\0' '#' >large.sh
	past "up to 16 MiB" launch large.sh
	{ yes 'a b' || true; } | head -n 4000000 >long.sh
	past "long.sh:333334: over 1000000 words and operators" launch long.sh
	# shellcheck disable=SC2016 # the script's own variable
	{ echo x=a && repeat 60 'x=$x$x;'; } >doubling.sh
	past "too long once its loops, functions and variables are expanded" launch doubling.sh

	{ cat "$ROOT/tests/fuzz/cases/launch/scaled.yaml" &&
		seq -f $'---\nkind: Service%g' 200000; } >many.yaml
	past "over 200000 values" launch many.yaml

	{ echo services: &&
		seq -f '  s%g: {image: vllm/vllm-openai, command: Qwen/Qwen3-8B}' 8193; } >compose.yaml
	past "compose.yaml:8194: over 8192 programs are started" launch compose.yaml

	# Within the limits: one warning lists them all.
	echo "vllm serve Qwen/Qwen3-8B $(seq -f '--unknown-%0250g' 4000 | tr '\n' ' ')" >flags.sh
	within_a_gib launch flags.sh >spec.json 2>notes
	grep -qE 'leaves out: --unknown-0+1, --unknown-0+2, ' notes
}

@test "the files of AISIM_PATH are limited as any YAML is" {
	local file

	for file in families/qwen3_5 names/mine power/h200_sxm drafts/drafts serving/ranges; do
		mkdir -p "own/${file%/*}"
		{ repeat 65 '[' && repeat 65 ']'; } >"own/$file.yaml"
		AISIM_PATH=own past "$file.yaml:1: too deep" \
			compile --model someone/Qwen3.5-27B-FP8 --set engine.speculation.kind=mtp
		rm -r own
	done
}

@test "batches of spans, and agents' plays, are limited" {
	{ printf '{"resourceSpans":[{"scopeSpans":[{"spans":[' && repeat 2000000 '{},' &&
		echo '{}]}]}]}'; } >spans.jsonl
	past "spans.jsonl:1: over 3000000 values" aisim-trace --import spans.jsonl

	{ printf '{"id":"p","block_size":4,"hash_id_scope":"local","requests":[' &&
		repeat 65 '{"t":0,"type":"subagent","status":"completed","requests":[' &&
		repeat 66 ']}' && echo; } >play.jsonl
	past "subagents are nested over 64 deep" aisim-trace --import play.jsonl

	{ printf '{"id":"p","block_size":4,"hash_id_scope":"local","requests":[' &&
		repeat 3000000 '{},' && echo '{}]}'; } >play.jsonl
	past "play.jsonl:1: over 6000000 values" aisim-trace --import play.jsonl

	jq -c '.num_turns = 10001' "$ROOT/tests/fuzz/cases/traces/applied-compute.jsonl" >turns.jsonl
	refuses 2 "turns.jsonl:1: num_turns: expected an integer from 0 to 10000" \
		within_a_gib aisim-trace --import turns.jsonl --concurrency 1
}

@test "the lists and sizes of a configuration are limited" {
	local limit setting

	# list COUNT ITEM
	list() {
		echo "[$(repeat "$1" "$2,")]"
	}

	while read -r limit setting; do
		echo "$setting" >run.yaml
		refuses 2 "$limit" within_a_gib compile run.yaml
		said run.yaml:1:
	done <<-END
		20000 traffic: {source: {}, load: {schedule: $(list 20001 '[1, 1]')}}
		1000 faults: $(list 1001 '{at_seconds: 1}')
		10000000 faults: [{at_seconds: 10000001}]
		10000000 autoscaler: {startup_seconds: 10000001}
		65536 autoscaler: {max_replicas: 65537}
		100 router: {retries: 101}
		64 scenarios: {$(seq -f 's%g: {traffic.scale.rate: 2},' 65 | xargs)}
		120 scenarios: {$(repeat 121 x): {traffic.scale.rate: 2}}
		64 {optimization: {compare: $(list 65 a.yaml)}}
		64 engine: {speculation: {kind: eagle3, schedule: $(list 65 '{up_to: 1}')}}
		256 engine: {speculation: {kind: eagle3, tree: {branches: 2, verified_tokens: 257}}}
		64 traffic: {source: {images: {sizes: $(list 65 '{width: 64, height: 64}')}}}
		100000 traffic: {source: {video: {width: 64, height: 64, seconds: 100001}}}
		10000000 traffic: {source: {video: {width: 64, height: 64, frames: 10000001}}}
		1000 traffic: {source: {video: {width: 64, height: 64, seconds: 1, fps: 1001}}}
		size_gib engine: {workers: {aggregated: {kv_cache: {host_offload: {size_gib: 1e18}}}}}
	END
}
