#!/usr/bin/env bats
# aisim-collect calibrate. The "benchmarks" are the pipeline's own figures under
# planted constants, and no test here reads the shipped ones.

load helpers
load measured

# constants FILE ENTRY...: each entry is what stands between its braces.
constants() {
	mkdir -p "$(dirname "$1")"
	{ echo constants: && printf '  - {%s}\n' "${@:2}"; } >"$1"
}

built_in() {
	constants own/serving/calibration.yaml "$@"
	export AISIM_PATH=$PWD/own
}

# plant ENTRY...: the constants of the server that is measured.
plant() {
	[ -n "${AISIM_PATH:-}" ] ||
		built_in 'name: pass_ms, value: 0.5' 'name: request_ms, value: 10'
	constants planted.yaml "$@"
}

# prediction NAME CLIENTS INPUT [ENGINE KEYS]: writes NAME.yaml.
prediction() {
	cat >"$1.yaml" <<-END
		engine: {model: Llama-3.1-8B, hardware: h200_sxm, ${4:-backend: sglang}}
		traffic:
		  source: {input_tokens: $3, output_tokens: 16}
		  load: {type: concurrency, concurrency: $2}
		  stop: {requests: $(($2 * 2))}
	END
}

# predict FILE CALIBRATION: the metrics of the whole pipeline.
predict() {
	aisim-compile "$1" --set "engine.calibration=$2" | aisim-trace | aisim-replay |
		aisim-score | jq -c .metrics
}

# bench NAME CLIENTS INPUT [ENGINE KEYS]: writes NAME.yaml, and NAME.json as vLLM's client would.
bench() {
	prediction "$@"
	predict "$1.yaml" planted.yaml |
		jq -c --argjson clients "$2" '{request_rate: "inf", max_concurrency: $clients,
		completed: .completed_requests, duration: (.duration_ms / 1000),
		total_input_tokens, total_output_tokens, mean_ttft_ms, mean_tpot_ms}' >"$1.json"
}

SWEEP=(a.yaml a.json b.yaml b.json c.yaml c.json)

sweep() {
	bench a 1 500
	bench b 4 1500
	bench c 16 1000
}

# row NAME GROUP: for a table with these columns.
HEADER=prediction,group,ttft_ms,tpot_ms,request_throughput
row() {
	jq -r --arg start "$1.yaml,$2" \
		'[$start, .mean_ttft_ms, .mean_tpot_ms, .completed / .duration] | join(",")' \
		"$1.json"
}

calibrate() {
	aisim-collect calibrate "$@"
}

# entries FILE CONDITION: on a calibration's entries, as engine.calibration reads them.
entries() {
	compile --set "engine.calibration=$1" |
		jq -c '.config.engine.calibration.constants[]' >entries.json
	holds entries.json "$2"
}

@test "planted constants are recovered, and the file gives the measured figures" {
	plant 'name: gemm, value: 1.4' 'name: request_ms, value: 30'
	sweep

	calibrate "${SWEEP[@]}" --fit gemm --fit request_ms -o mine.yaml >summary
	entries mine.yaml \
		'map([.name, .backend]) == [["gemm", "sglang"], ["request_ms", "sglang"]] and
		(.[0].value | near(1.4; 0.02)) and (.[1].value | near(30; 0.05))'
	{ predict b.yaml mine.yaml && cat b.json; } >both.json
	holds both.json '.[1] as $b | .[0] | (.mean_ttft_ms | near($b.mean_ttft_ms; 0.02)) and
		(.mean_tpot_ms | near($b.mean_tpot_ms; 0.02))'
	grep -q '^The fit helps on runs left out' summary
}

@test "a result says which endpoint its prediction is replayed with" {
	local engine='backend: vllm, backend_version: "0.11.0"' name

	plant 'name: request_ms, value: 30'
	for name in 1 4 16; do
		prediction $name $name 500 "$engine"
		echo '  endpoint: completions' >>$name.yaml
		predict $name.yaml planted.yaml | jq -c '{backend: "openai",
			completed: .completed_requests, duration: (.duration_ms / 1000),
			total_input_tokens, total_output_tokens, mean_ttft_ms, mean_tpot_ms}' >$name.json
		prediction $name $name 500 "$engine"
	done

	calibrate {1,4,16}.{yaml,json} --fit request_ms -o mine.yaml >summary
	entries mine.yaml '.[0].value | near(30; 0.03)'
}

@test "by default, it writes only the few constants that explain the runs" {
	plant 'name: request_ms, value: 60'
	sweep

	calibrate "${SWEEP[@]}" -o mine.yaml
	entries mine.yaml 'map(.name) == ["request_ms"] and (.[0].value | near(60; 0.03))'
}

@test "a constant that is 0 is fitted too, and its error before is that of 0" {
	built_in 'name: gemm, value: 1'
	plant 'name: pass_ms, value: 2'
	sweep

	calibrate "${SWEEP[@]}" --fit pass_ms -o mine.yaml --slopes slopes.csv >summary
	entries mine.yaml '.[0].value | near(2; 0.05)'
	grep -qE '^pass_ms sglang +3 +0 ' summary
	# One client's step is 2 ms short.
	awk -F, 'NR == 3 { exit !($3 == "tpot_ms" && (exp($5) * $4 + 2 - $4) ^ 2 < 0.001) }' \
		slopes.csv
}

@test "each backend and each built-in scope keeps a value of its own" {
	built_in 'name: pass_ms, value: 1' \
		"name: pass_ms, backend: vllm, before: '0.14', value: 2" \
		'name: pass_ms, generation: ampere, value: 9'
	plant 'name: pass_ms, value: 1.5' 'name: pass_ms, backend: vllm, value: 4'
	bench a 1 500
	bench b 1 500 'backend: vllm, backend_version: 0.11.0'

	calibrate a.yaml a.json b.yaml b.json --fit pass_ms -o mine.yaml
	entries mine.yaml 'map([.backend, .before]) == [["vllm", "0.14"], ["sglang", null]] and
		(.[0].value | near(4; 0.05)) and (.[1].value | near(1.5; 0.05))'
}

@test "the errors in the table are those of the pipeline under the files written" {
	plant 'name: gemm, value: 1.3' 'name: row_us, value: 100' 'name: token_us, value: 20'
	sweep
	constants none.yaml 'name: tower, value: 1'

	calibrate "${SWEEP[@]}" --fit gemm -o mine.yaml --folds folds >summary
	for stage in none.yaml mine.yaml folds/NAME.yaml; do
		for name in a b c; do
			predict $name.yaml ${stage/NAME/$name} | jq --slurpfile real $name.json \
				'.mean_ttft_ms / $real[0].mean_ttft_ms - 1 | fabs * 100'
		done | sort -g | awk '{ size[NR] = $1; sum += $1 }
			END { printf " %.1f%% %.1f%%", sum / 3, size[2] }'
	done >expected
	same "$(grep ^TTFT summary | tr -s ' ')" "TTFT 3$(<expected)"
}

@test "every topology and source is replayed as the pipeline replays it" {
	plant 'name: tower, value: 1'
	{ request 100 10 && request 900 30 50; } >trace.jsonl
	prediction trace 1 1
	sed -i -e 's/source: .*/source: {type: trace, paths: [trace.jsonl]}/' -e '/stop:/d' \
		trace.yaml
	for example in chat-sessions disaggregated encoder-pool image-mix; do
		cp "$ROOT/share/examples/$example.yaml" .
	done
	for name in trace chat-sessions disaggregated encoder-pool image-mix; do
		predict $name.yaml planted.yaml | jq -r --arg start $name.yaml,all \
			'[$start, .mean_ttft_ms, .mean_tpot_ms, .request_throughput_rps] |
			join(",")'
	done | cat <(echo $HEADER) - >runs.csv

	calibrate --runs runs.csv --from own/serving/calibration.yaml -o mine.yaml \
		--slopes slopes.csv
	same "$(cut -d, -f5 slopes.csv | uniq -c | xargs)" "1 before 15 0"
	cmp mine.yaml own/serving/calibration.yaml
}

@test "what a group measured has no say in the fit that leaves it out" {
	plant 'name: pass_ms, value: 1.5'
	sweep
	jq -c '.mean_ttft_ms *= 3 | .mean_tpot_ms *= 3' c.json >slow.json

	calibrate "${SWEEP[@]}" -o mine.yaml --folds once
	calibrate a.yaml a.json b.yaml b.json c.yaml slow.json -o mine.yaml --folds twice
	cmp once/c.yaml twice/c.yaml

	calibrate a.yaml a.json b.yaml b.json c.yaml slow.json --fit pass_ms -o mine.yaml \
		--folds named
	entries named/c.yaml '.[0].value | near(1.5; 0.05)'
}

@test "a run is left out with its second group too" {
	plant 'name: pass_ms, value: 1.5'
	sweep
	printf '%s\n' prediction,group,second_group,tpot_ms,weight \
		"a.yaml,a,honest,$(jq .mean_tpot_ms a.json),1" \
		"b.yaml,b,slow,$(jq '.mean_tpot_ms * 3' b.json),9" \
		"c.yaml,c,slow,$(jq '.mean_tpot_ms * 3' c.json),9" >runs.csv

	calibrate --runs runs.csv --fit pass_ms -o mine.yaml --folds folds
	entries folds/slow.yaml '.[0].value | near(1.5; 0.1)'
	entries folds/c.yaml '.[0].value > 3'
}

@test "it says when the fit does not help, and when no run can be left out" {
	plant 'name: pass_ms, value: 0.5'
	bench a 1 500
	bench b 1 600
	printf '%s\n' prediction,tpot_ms "a.yaml,$(jq '.mean_tpot_ms * 1.2' a.json)" \
		"b.yaml,$(jq '.mean_tpot_ms / 1.2' b.json)" >runs.csv

	calibrate --runs runs.csv --fit gemm -o mine.yaml |
		grep '^The fit does not help on runs left out'
	calibrate a.yaml a.json a.json --fit gemm -o mine.yaml |
		grep 'too few runs to leave any out'
	refuses 2 "--folds: the runs are all of one group" \
		calibrate a.yaml a.json -o mine.yaml --folds folds
	[ ! -e folds ]
}

@test "--from refits each entry in place, with nothing else applied" {
	plant 'name: pass_ms, value: 2' 'name: request_ms, value: 0'
	sweep
	cat >start.yaml <<-'END'
		# The value: 7 of a comment.
		constants:
		  - {name: pass_ms, value: 0} # hidden by the next
		  - name: pass_ms
		    value: 1.0 # value
		    generation: hopper
		  - {value: 1.2345, name: experts}
	END

	run -0 --separate-stderr calibrate "${SWEEP[@]}" --from start.yaml -o mine.yaml
	said "start.yaml is fitted without the built-in constants"
	entries mine.yaml '.[1].value | near(2; 0.05) and . * 100 == (. * 100 | round)'
	diff <(sed 5d start.yaml) <(sed 5d mine.yaml)
	grep -q '^    value: [0-9.]* # value$' mine.yaml

	echo 'constants: [{name: pass_ms, value: 1}, {name: request_ms, value: 40}]' >two.yaml
	calibrate "${SWEEP[@]}" --from two.yaml --fit pass_ms -o mine.yaml
	entries mine.yaml '.[0].value > 1.2 and .[1].value == 40'
}

@test "under --from, servers that are far off have little say" {
	plant 'name: pass_ms, value: 1.5'
	sweep
	printf '%s\n' prediction,tpot_ms,weight "a.yaml,$(jq .mean_tpot_ms a.json),5" \
		"a.yaml,$(jq '.mean_tpot_ms * 3' a.json),4" >runs.csv
	constants start.yaml 'name: pass_ms, value: 1' 'name: request_ms, value: 10'

	# Huber's loss would settle 8% of a TPOT, or 0.5 ms, too high.
	calibrate --runs runs.csv --from start.yaml --fit pass_ms -o mine.yaml
	entries mine.yaml '.[0].value | near(1.5; 0.1)'
}

@test "under --from, a factor that no run decides follows the wider scope around it" {
	plant 'name: gemm, value: 1.5'
	sweep
	constants start.yaml 'name: gemm, value: 1' 'name: gemm, backend: vllm, value: 1' \
		'name: pass_ms, value: 0.3' 'name: pass_ms, backend: vllm, value: 0.3' \
		'name: request_ms, value: 10'

	calibrate "${SWEEP[@]}" --from start.yaml -o mine.yaml
	entries mine.yaml '(.[0].value | near(1.5; 0.05)) and (.[1].value | near(1.5; 0.05))'
	entries mine.yaml '.[2].value > 0.35 and .[3].value == 0.3'
}

@test "a table gives what the files give, whatever the number of threads" {
	plant 'name: gemm, value: 1.3' 'name: request_ms, value: 20'
	sweep
	{ echo $HEADER && row a '' && row b '' && row c ''; } >runs.csv

	calibrate "${SWEEP[@]}" --jobs 1 -o files.yaml >files
	mkdir elsewhere && cd elsewhere
	calibrate --runs ../runs.csv --jobs 5 >table.yaml 2>table
	cmp table.yaml ../files.yaml
	sed 's|\.\./||' table | cmp - ../files
}

@test "a weight decides between runs that disagree" {
	plant 'name: pass_ms, value: 2'
	bench a 1 500
	printf '%s\n' 'Prediction,TPOT ms,weight' "a.yaml,$(jq .mean_tpot_ms a.json),100" \
		a.yaml,50, a.yaml,50, >runs.csv

	calibrate --runs runs.csv --fit pass_ms -o mine.yaml
	entries mine.yaml '.[0].value | near(2; 0.03)'
}

@test "groups get safe and distinct file names, and many predictions get ten folds" {
	plant 'name: pass_ms, value: 1'
	bench a 1 100
	{ echo $HEADER && row a ../up && row a Qwen/3 && row a 'qwen 3'; } >runs.csv
	calibrate --runs runs.csv --fit pass_ms -o mine.yaml --folds named
	same "$(LC_ALL=C ls -A named)" "$(printf "%s\n" Qwen_3.yaml _._up.yaml qwen_3-2.yaml)"

	for i in {1..11}; do cp a.yaml "$i.yaml" && echo "$i.yaml a.json"; done |
		xargs aisim-collect calibrate --fit pass_ms -o mine.yaml --folds many
	same "$(printf '%s\n' many/* | sort -V)" "$(printf 'many/fold-%s.yaml\n' {1..10})"
}

@test "--slopes gives each constant's share of a figure" {
	plant 'name: pass_ms, value: 0.5'
	bench a 1 500

	calibrate a.yaml a.json --fit gemm -o mine.yaml --slopes slopes.csv
	jq -Rc 'split(",") | map(fromjson? // .)' slopes.csv | jq -cs '.[0] as $keys | .[1:][] |
		[$keys, .] | transpose | map({key: .[0], value: .[1]}) | from_entries' >slopes.json
	holds slopes.json 'map(.figure) == ["ttft_ms", "tpot_ms", "request_throughput"] and
		all(.fitted | fabs < 1e-6) and
		.[1]["request_ms sglang"] == 0 and .[1]["experts sglang"] == null and
		(.[0] | .measured as $ms | .["request_ms sglang"] |
			near((1 + 0.2 * 10 / $ms | log) / (1.2 | log); 0.001))'
}

@test "measured report lines are results too, and a prediction's own calibration is set aside" {
	plant 'name: pass_ms, value: 2'
	bench a 1 500 'backend: sglang, calibration: mine.yaml'
	aisim-score a.json -o report.json

	run -0 --separate-stderr calibrate a.yaml a.json --fit pass_ms -o first.yaml
	said "engine.calibration is set aside"
	calibrate a.yaml - --fit pass_ms -o mine.yaml <report.json
	cmp first.yaml mine.yaml

	aisim-compile a.yaml | aisim-trace | aisim-replay | aisim-score -o simulated.json
	refuses 2 "simulated.json:1: this report is simulated" calibrate a.yaml simulated.json
}

@test "a result of other requests is refused, and a small difference noted" {
	plant 'name: pass_ms, value: 1'
	bench a 2 500
	other() {
		jq -c "$1" a.json >other.json
		calibrate a.yaml other.json --fit pass_ms -o mine.yaml
	}

	refuses 2 "other.json: measured at a concurrency of 3" other '.max_concurrency = 3'
	refuses 2 "other.json: measured at 5 requests a second" other '.request_rate = 5'
	refuses 2 "the mean prompt length is 1000 here, but 500 in a.yaml" \
		other '.total_input_tokens *= 2'
	refuses 2 "the mean reply length is 8 here, but 16 in a.yaml" \
		other '.total_output_tokens /= 2'
	refuses 2 "the number of GPUs is 2 here, but 1 in a.yaml" \
		other '.total_output_tokens_retokenized = 1 |
			.server_info = {tp_size: 2, dp_size: 1}'
	refuses 2 "other.json: the benchmark has no mean TTFT" other '.completed = 0'
	[ ! -e mine.yaml ]

	run -0 --separate-stderr other '.total_input_tokens *= 1.2 | .num_prompts = 5'
	said "other.json: the mean prompt length is 600 here"
	said "other.json: 1 of 5 requests did not complete"
}

@test "a prediction that cannot be calibrated is refused, or left out on request" {
	plant 'name: pass_ms, value: 1'
	bench a 1 500
	with() {
		prediction bad 1 500 "$1"
		calibrate a.yaml a.json bad.yaml a.json --fit pass_ms -o mine.yaml "${@:2}"
	}
	echo old >mine.yaml

	refuses 2 "bad.yaml:1: engine.workers.aggregated.timing: no constant changes" \
		with 'workers: {aggregated: {timing: {type: polynomial}}}'
	refuses 2 "bad.yaml:1: engine.database_mode: no constant changes" with 'database_mode: SOL'
	refuses 2 "bad.yaml:1: engine.backends: unknown key" with 'backends: vllm'
	refuses 2 "bad.yaml: a request is rejected" with 'context_length: 100'
	{ cat a.yaml && echo 'optimization: {}'; } >search.yaml
	refuses 2 "search.yaml:6: optimization: this is a search" calibrate search.yaml a.json
	sed 's/type: concurrency.*}/type: capacity}/' a.yaml >capacity.yaml
	refuses 2 "capacity.yaml:4: traffic.load.type: a benchmark measures one load" \
		calibrate capacity.yaml a.json
	same "$(cat mine.yaml*)" old

	calibrate a.yaml a.json --fit pass_ms -o alone.yaml
	for fault in 'context_length: 100' 'backends: vllm' \
		'workers: {aggregated: {kv_cache: {capacity: {memory_fraction: 0.01}}}}'; do
		run -0 --separate-stderr with "$fault" --skip-failed
		said "note: left out: bad.yaml"
		cmp mine.yaml alone.yaml
	done
	refuses 2 "there is no run to fit" calibrate bad.yaml a.json --skip-failed
}

@test "a bad table is refused at its line" {
	prediction a 1 500
	table() {
		printf '%s\n' "$@" >runs.csv
		calibrate --runs runs.csv -o mine.yaml
	}

	refuses 2 "runs.csv:1: the header has no column of predictions" table run,tpot_ms a.yaml,5
	refuses 2 "did you mean 'tpot_ms'?" table prediction,tpot_s a.yaml,5
	refuses 2 "runs.csv:1: tpot_ms: two columns have this name" \
		table prediction,tpot_ms,tpot_ms a.yaml,5,6
	refuses 2 "runs.csv:3: tpot_ms: expected a number" \
		table prediction,tpot_ms a.yaml,5 'a.yaml,5 ms'
	refuses 2 "runs.csv:2: weight: expected a number" table prediction,tpot_ms,weight a.yaml,5,0
	refuses 2 "runs.csv:2: the row has no measured figure" table prediction,tpot_ms a.yaml,
	refuses 2 "runs.csv:2: cannot read 'b.yaml'" table prediction,tpot_ms b.yaml,5
	refuses 2 "runs.csv: there is no run to fit" table prediction,tpot_ms
	sed -i 's/output_tokens: 16/output_tokens: 1/' a.yaml
	refuses 2 "runs.csv:2: TPOT was measured, but a.yaml predicts none" \
		table prediction,tpot_ms a.yaml,5
	same "$(echo mine*)" 'mine*'
}

@test "bad usage is refused" {
	prediction a 2 100
	vllm '.total_output_tokens = 128' >a.json
	from() {
		printf '%s\n' "$@" >start.yaml
		calibrate a.yaml a.json --from start.yaml
	}

	refuses 2 "no runs" calibrate -o mine.yaml
	refuses 2 "a.yaml: no result follows this prediction" calibrate a.yaml
	refuses 2 "a.json: no prediction comes before this" calibrate a.json a.yaml
	refuses 2 "not a benchmark's results" calibrate a.yaml "$ROOT/Makefile"
	refuses 2 "did you mean 'pass_ms'?" calibrate a.yaml a.json --fit pas_ms
	refuses 2 "--fit: experts changes none of these runs" calibrate a.yaml a.json --fit experts
	refuses 2 "--jobs: expected a number from 1" calibrate a.yaml a.json --jobs 0
	refuses 2 "--slopes: other output goes there too" calibrate a.yaml a.json -o x --slopes x
	refuses 2 "start.yaml:1: constants: there are none to refit" from 'constants: []'
	refuses 2 "--from: no entry changes any of these runs" \
		from 'constants: [{name: gemm, backend: vllm, value: 1}]'
	refuses 2 "start.yaml:2: constants[0]: its value cannot be rewritten" from constants: \
		'- {name: gemm, value: &same 1}' '- {name: tower, value: *same}'
}

# day: writes log.csv, with the latencies of the planted server, and a prediction for
# each part of it. The morning has 1 request a second, the noon 16 and the afternoon 11.
day() {
	local part
	local -A windows=([morning]='0, 100' [noon]='100, 130' [afternoon]='130, 200' [day]=0)

	awk 'function draw() { return (seed = (seed + 1) * 16807 % 2147483647) / 2147483647 }
	BEGIN {
		print "arrival_ms,input_tokens,output_tokens"
		for (seed = 7e8; t < 200; t -= log(draw()) / (t < 100 ? 1 : t < 130 ? 16 : 11))
			printf "%d,%d,%d\n", t * 1000, 200 * exp(2.5 * draw()), 20 + 100 * draw()
	}' >log.csv
	for part in "${!windows[@]}"; do
		cat >"$part.yaml" <<-END
			engine: {model: Llama-3.1-8B, hardware: h200_sxm, backend: vllm}
			traffic:
			  source: {type: trace, paths: [log.csv], window: [${windows[$part]}]}
			  load: {type: trace_timestamps}
			evaluation: {sla: {ttft_ms: 500, itl_ms: 30, attainment: 0.9}}
		END
	done
	aisim-compile day.yaml --set engine.calibration=planted.yaml | aisim-trace | aisim-replay |
		jq -rs '"ttft_ms,e2e_latency_ms", (map(select(.type == "result")) | sort_by(.id)[] |
			"\(.ttft_ms),\(.last_token_ms - .first_token_ms + .ttft_ms)")' >times.csv
	paste -d, log.csv times.csv >both.csv
	mv both.csv log.csv
}

measure() {
	for part; do
		aisim-compile "$part.yaml" | aisim-trace --measured >"$part.jsonl"
	done
}

# capacity FILE CALIBRATION
capacity() {
	aisim-compile "$1" --set "engine.calibration=$2" --set 'traffic.load={type: capacity}' |
		aisim-trace | aisim-replay | aisim-score | jq .metrics.capacity_rps
}

# same_capacity FILE: within 10%, under mine.yaml and under the planted constants.
same_capacity() {
	{ capacity "$1" planted.yaml && capacity "$1" mine.yaml; } >capacities.json
	holds capacities.json '.[0] as $true | .[1] | near($true; 0.1)'
}

@test "a log's morning and noon predict its afternoon, on any number of threads" {
	plant 'name: pass_ms, value: 3' 'name: request_ms, value: 60' 'name: arithmetic, value: 1.4'
	day
	measure morning noon afternoon

	calibrate morning.yaml morning.jsonl noon.yaml noon.jsonl --jobs 3 -o mine.yaml >summary
	aisim-score afternoon.jsonl | jq .metrics >both.json
	predict afternoon.yaml mine.yaml >>both.json
	holds both.json '. as [$logged, $predicted] |
		all("median_ttft_ms", "p99_ttft_ms", "median_tpot_ms", "p99_tpot_ms";
			. as $key | $predicted[$key] | near($logged[$key]; 0.1))'
	same_capacity afternoon.yaml
	grep -q '^p99 TTFT  *2 ' summary
	calibrate morning.yaml morning.jsonl noon.yaml noon.jsonl --jobs 1 2>again | cmp - mine.yaml
	cmp again summary
}

@test "a log without TTFT is fitted by its latency, and only to a replay of its own rows" {
	plant 'name: pass_ms, value: 3'
	day
	sed -i '1s/ttft_ms/unknown/' log.csv
	measure morning

	calibrate morning.yaml morning.jsonl --fit pass_ms -o mine.yaml
	entries mine.yaml '.[0].value | near(3; 0.05)'

	refuses 2 "the number of requests is" calibrate noon.yaml morning.jsonl
	sed 's/trace_timestamps/&, speedup: 2/' morning.yaml >fast.yaml
	refuses 2 "measured at the log's own times" calibrate fast.yaml morning.jsonl
	awk -F, -v OFS=, 'NR > 1 { $1 *= 2 } 1' log.csv >slow.csv
	sed 's/log.csv/slow.csv/; s/0, 100/0, 200/' morning.yaml >slow.yaml
	refuses 2 "the number of requests an hour is" calibrate slow.yaml morning.jsonl
}

@test "a table's percentiles are fitted, and the p99 of a few requests counts for little" {
	plant 'name: pass_ms, value: 2'
	prediction a 1 500
	predict a.yaml planted.yaml | jq -r '"prediction,median_tpot_ms,p99_tpot_ms",
		"a.yaml,\(.median_tpot_ms),\(.p99_tpot_ms * 2)"' >runs.csv

	calibrate --runs runs.csv --fit pass_ms -o mine.yaml
	entries mine.yaml '.[0].value | near(2; 0.05)'
}

@test "runs that are alike are said to leave the capacity open, and the run named closes it" {
	plant 'name: pass_ms, value: 2' 'name: row_us, value: 80'
	for input in 400 500 600; do
		prediction "$input" 1 "$input"
		predict "$input.yaml" planted.yaml | jq -r "\"$input.yaml,,\(.mean_tpot_ms),\""
	done | cat <(echo prediction,ttft_ms,tpot_ms,request_throughput) - >runs.csv

	calibrate --runs runs.csv -o mine.yaml >summary
	entries mine.yaml 'length == 1'
	grep -q '^These runs cannot tell .* from .*gemm' summary
	grep -q '^These runs cannot fix the capacity within 10%' summary

	read -r clients input output < <(grep '^at a concurrency' summary | tr -cs 0-9 ' ' && echo)
	prediction next "$clients" "$input"
	sed -i "s/output_tokens: 16/output_tokens: $output/" next.yaml
	predict next.yaml planted.yaml | jq -r '["next.yaml", .mean_ttft_ms, .mean_tpot_ms,
		.request_throughput_rps] | join(",")' >>runs.csv
	calibrate --runs runs.csv -o mine.yaml >summary
	grep -q '^These runs fix the throughput at full load' summary
	prediction full 96 500
	{ predict full.yaml planted.yaml && predict full.yaml mine.yaml; } >both.json
	holds both.json 'map(.request_throughput_rps) | .[0] as $true | .[1] | near($true; 0.1)'
}

@test "the full load of a run with images has them too" {
	plant 'name: tower, value: 1.5'
	cat >a.yaml <<-END
		engine: {model: $VLM, hardware: h200_sxm, backend: vllm}
		traffic:
		  source: {input_tokens: 20, output_tokens: 8, images: {width: 1024, height: 1024}}
		  load: {type: concurrency, concurrency: 1}
		  stop: {requests: 2}
	END
	predict a.yaml planted.yaml |
		jq -r '"prediction,tpot_ms\na.yaml,\(.mean_tpot_ms)"' >runs.csv

	calibrate --runs runs.csv -o mine.yaml >summary
	grep -q "^at a concurrency of 64, with that file's prompts, images and replies" summary
}

@test "the throughput of an open load does not dilute the left-out error" {
	plant 'name: pass_ms, value: 0.5'
	for name in a b; do
		prediction $name 4 500
		sed -i 's/concurrency.*}/constant_rate, requests_per_second: 1}/' $name.yaml
	done
	# The built-in TPOT is 25% above one run's, and right for the other.
	predict a.yaml planted.yaml | jq -r '"prediction,tpot_ms,request_throughput",
		"a.yaml,\(.mean_tpot_ms / 1.25),\(.request_throughput_rps)",
		"b.yaml,\(.mean_tpot_ms),\(.request_throughput_rps)"' >runs.csv

	calibrate --runs runs.csv --fit gemm -o mine.yaml >summary
	grep -q 'their mean error goes from 12.5% to' summary
	grep -q '^The worst error is 25.0%, in the TPOT of a.yaml' summary
}

@test "three means of a real trace are said not to fix the capacity" {
	needs_data
	cp -r "${AISIM_DATA:?}"/../cases/decisions/calibration/* . || skip "the runs are not there"

	calibrate --runs runs.csv -o mine.yaml >summary
	grep -q '^These runs cannot fix the capacity within 10%' summary
	grep -q '^at a concurrency of' summary
}

@test "the manual explains every constant" {
	aisim-compile --list keys | awk -F'|' '/constants.md\) says/ { print $3 }' |
		grep -oE '[a-z_]{3,}' >names

	grep -qx gemm names
	same "$(grep '^|' "$ROOT/docs/reference/constants.md" | cut -d'|' -f2 | grep -oE '[a-z_]+' |
		grep -vxFf - names)" ""
}
