#!/usr/bin/env bats
# The mistakes and questions of a first session, and what the programs answer.

load helpers

BIG=Qwen/Qwen3-235B-A22B-Instruct-2507

# saved TIME...: writes log.csv with a request at each time.
saved() {
	echo time,input_tokens,output_tokens >log.csv
	printf '%s,8,1\n' "$@" >>log.csv
}

@test "dates from which a spreadsheet dropped the seconds are not replayed as bursts" {
	saved '1/31/2024 9:0'{0,0,0,1,1,1}
	refuses 2 "log.csv: the dates have no seconds" aisim-trace --import log.csv
	said "yyyy-mm-dd hh:mm:ss.000"
	aisim-trace --import log.csv --concurrency 2 >/dev/null
	aisim-trace --import log.csv --stats >/dev/null

	saved '1/31/2024 9:0'{0,0,0,1,1,1}:00
	aisim-trace --import log.csv >/dev/null
	saved '1/31/2024 9:0'{0,1,1,2}
	aisim-trace --import log.csv >/dev/null

	saved 40:46.9
	refuses 2 "yyyy-mm-dd hh:mm:ss.000" aisim-trace --import log.csv
}

# Ten Poisson arrivals a second have gaps with a mean and a standard deviation of 100 ms.
@test "requests that a log stamps in whole seconds are spread within them, in order" {
	local gaps='[range(1; length) as $i | .[$i].arrival_ms - .[$i - 1].arrival_ms]'

	seq 0 1999 | awk 'BEGIN { print "timestamp,input_tokens,output_tokens" }
		{ print int($1 / 10) "," $1 + 1 ",1" }' >log.csv
	aisim-trace --import log.csv --time-unit s 2>notes | grep '"type":"request"' >spread.jsonl

	grep -q "whole seconds" notes
	holds spread.jsonl 'map(.input_tokens) == [range(1; 2001)] and .[0].arrival_ms == 0'
	holds spread.jsonl 'all((.arrival_ms / 1000 | floor) == ((.input_tokens - 1) / 10 | floor))'
	holds spread.jsonl "$gaps"' | min >= 0 and (map(pow(. - 100; 2)) | add / length | sqrt |
		. > 85 and . < 110)'

	awk -F , -v OFS=, 'NR > 1 { $1 *= 1000 } 1' log.csv >ms.csv
	aisim-trace --import ms.csv --time-unit ms | grep '"type":"request"' >kept.jsonl
	holds kept.jsonl 'all(.arrival_ms % 1000 == 0)'
}

@test "a model that does not fit is offered fp8 weights only if it would then start" {
	local big=(aisim-compile --model "$BIG" --hardware a100_sxm_40gb --backend vllm)

	# Its 235e9 weights take 219 GiB in fp8: 27 on each of eight GPUs, and 55 on four.
	refuses 2 "use fp8 weights" "${big[@]}" --tp 8
	"${big[@]}" --tp 8 --set engine.gemm_quant_mode=fp8 --set engine.moe_quant_mode=fp8 >/dev/null
	refuses 2 "hint: the smallest layout" "${big[@]}" --tp 4
}

@test "the account of memory counts the requests that fill the context" {
	# A token has 94 layers x 2 x 128 x 2 bytes on a GPU, so 65,536 take 2.9 GiB.
	script -qec "aisim-compile --model $BIG --hardware a100_sxm --backend vllm --tp 8 \
		--set engine.context_length=65536 --emit memory \
		--set '$WORKER.kv_cache.capacity={bytes: 10000000000, type: fixed}'" /dev/null >shown </dev/null

	grep -Eq ' 3 +requests of 65,536 tokens, the context' shown
}

@test "a scenario that adds a GPU is not told to keep the same fleet" {
	cat >run.yaml <<-'END'
		engine:
		  model: Qwen/Qwen3-8B
		  hardware: h100_sxm
		  backend: vllm
		  workers:
		    aggregated:
		      scheduler: {max_sequences: 1}
		      timing: {type: fixed, prefill_ms: 100, decode_ms: 1}
		traffic:
		  source: {input_tokens: 8, output_tokens: 1}
		  load: {type: constant_rate, requests_per_second: 15}
		  stop: {requests: 100}
		evaluation: {sla: {ttft_ms: 200, attainment: 0.99}}
		scenarios:
		  second GPU: {engine.workers.aggregated.parallelism.replicas: 2}
	END
	aisim-compile run.yaml | aisim-trace | aisim-replay >run.jsonl

	# A worker serves 10 requests a second, so one falls behind and two keep up.
	run -1 --separate-stderr aisim-score run.jsonl --format table
	said "the run does not qualify"
	[[ $output == *"second GPU: meets the SLA; throughput +"* ]]
}
