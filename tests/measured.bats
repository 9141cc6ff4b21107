#!/usr/bin/env bats
# aisim-score reads the result files of benchmark clients.

load helpers
load measured

# bench FILE [ARGUMENT]...: scores a real client's file into report.json.
bench() {
	needs_data
	aisim-score "$AISIM_DATA/bench/$1" "${@:2}" -o report.json
}

@test "what follows from a file's figures is derived, and the rest is null" {
	vllm | aisim-score >report.json

	shows 'num_requests=10 failed_requests=2 duration_ms=4000 request_throughput_rps=2.0
		input_throughput_tok_s=200.0 total_throughput_tok_s=220.0 median_ttft_ms=40
		p90_ttft_ms=null mean_e2e_latency_ms=null total_gpus=null
		mean_output_token_throughput_per_user=null'
	holds report.json '.[0] | [.source, .client, .file, .used_gpus, .warnings] ==
		["measured", "vllm", "<stdin>", null, ["2 of 10 requests did not complete"]]'
	holds report.json '.[0].config | .engine == {model: "m", backend: "vllm"} and
		.traffic == {load: {type: "concurrency", concurrency: 2}, stop: {requests: 10}}'
	same "$(sglang | scored '.metrics | .num_requests, .failed_requests')" '[null,null]'
	same "$(vllm '.mean_tpot_ms = 0' | scored .metrics.mean_tpot_ms)" '[null]'
}

@test "a client's rate and limit become our load" {
	same "$(vllm '.max_concurrency = null' | scored .config.traffic.load)" \
		'[{"type":"concurrency","concurrency":10}]'
	same "$(vllm '.request_rate = 2.5' | scored .config.traffic.load)" \
		'[{"type":"poisson","requests_per_second":2.5,"burstiness":1,"max_concurrency":2}]'
	same "$(vllm '.request_rate = 3 | .burstiness = 1e6 | .max_concurrency = null' |
		scored .group)" '["requests_per_second=3 load=constant_rate"]'
	same "$(sglang '.max_concurrency = null' | sed 's/"inf"/Infinity/; s/:90/:NaN/' |
		scored '.group, .metrics.p99_ttft_ms')" '["concurrency=unlimited",null]'
}

@test "the speed for each user comes from gaps between single tokens" {
	local details='.completed = 1 | .errors = ["", "timeout"] |
		.itls = [[0.01, 0.04, 0], [0.001]]'

	same "$(sglang "$details | .total_output_tokens = 4" | scored \
		'.metrics | .mean_output_token_throughput_per_user, .failed_requests')" '[62.5,1]'
	same "$(sglang "$details | .total_output_tokens = 9" |
		scored .metrics.mean_output_token_throughput_per_user)" '[null]'
}

@test "SGLang's server gives the GPUs, and none of its secrets" {
	local server='.server_info = {tp_size: 4, dp_size: 2, pp_size: 1, api_key: "SECRET",
		host: "SECRET"} | .errors = [range(8) | "SECRET"]'

	same "$(sglang "$server" | scored .used_gpus)" '[8]'
	same "$(sglang "$server | .server_info.enable_dp_attention = true" |
		scored '.used_gpus, .config.engine.workers.aggregated.parallelism.tensor')" '[4,2]'
	same "$(sglang "$server | .server_info.disaggregation_mode = \"decode\"" |
		scored .used_gpus)" '[null]'
	same "$(sglang "$server" | scored '.used_gpus, .metrics.total_gpus' --gpus 3)" '[3,3]'
	same "$(sglang "$server" | aisim-score | grep -c SECRET)" 0
}

@test "JSON as people save it gives the same figures" {
	local clean

	clean=$(vllm | scored .metrics)
	same "$(vllm | jq . | sed '1s/^/\xef\xbb\xbf/; s/$/\r\n/' | scored .metrics)" "$clean"
	same "$(vllm | jq -s . | zstd | scored .metrics)" "$clean"
	same "$(vllm '.type = "nightly" | .note = "} \" {"' | scored .metrics)" "$clean"
	same "$({ echo '[12:00] Results of {today}' && vllm && echo "{'done': 1}"; } |
		scored .metrics)" "$clean"
	clean=$(sglang '.server_info = {tp_size: 4, dp_size: 1}' | scored .config)
	same "$(sglang '.server_info = {tp_size: 4, dp_size: 1} | .backend = " SGLang-OAI"' |
		sed -E 's/(:[0-9]+)/\1.0/g' | scored .config)" "$clean"
	same "$({ vllm && vllm; } | tr -d '\n' | scored .run)" '[1,2]'
}

@test "a printed block as people save it gives the same figures" {
	local clean edit

	clean=$(vllm | scored '.metrics, .group')
	for edit in '' 's/$/\r\n/' 's/.*/\U&/' 's/^/2026-01-02 10:11:12 INFO [client] /' \
		's/  */\t/g' 's/ /\xc2\xa0/g' 's/.*/\x1b[1;32m&\x1b[0m/' \
		'1s/^/Backend: x\nMean TTFT (ms): 1\n 50%|##  |\r100%|####|\r/' 1d; do
		same "$(block | sed "$edit" | scored '.metrics, .group')" "$clean"
	done
	same "$(block | tr '\n' '\r' | scored '.metrics, .group')" "$clean"
	same "$({ echo 'Traffic request rate: 4.0' && block && block; } | scored .group)" \
		'["concurrency=2","requests_per_second=4 max_concurrency=2"]'
}

@test "a damaged file is refused with its line and the cause" {
	block | sed -n 1,12p >cut.txt
	refuses 2 "cut.txt:12: the block of results is cut short" aisim-score cut.txt
	block | sed 's/50\.00/50,00/' >comma.txt
	refuses 2 "comma.txt:11: expected a number, got '50,00'" aisim-score comma.txt
	block | sed 11p >twice.txt
	refuses 2 "twice.txt:12: mean_ttft_ms: comes twice" aisim-score twice.txt
	vllm | jq . | sed '3s/$/\n\n/; 5s/,$/;/' >pretty.json
	refuses 2 "pretty.json:7: not valid JSON" aisim-score pretty.json
	{ vllm && vllm | cut -c 1-100 && vllm; } >cut.jsonl
	refuses 2 "cut.jsonl:2: not valid JSON" aisim-score cut.jsonl
	{ vllm && vllm | cut -c 20-; } >headless.jsonl
	refuses 2 "headless.jsonl:2: results in JSON that does not start its line" \
		aisim-score headless.jsonl
	{ vllm && vllm '.duration = "4 s"'; } >text.jsonl
	refuses 2 'text.jsonl:2: duration: expected a number from 0, got "4 s"' \
		aisim-score text.jsonl
	vllm '.completed = 11' >more.json
	refuses 2 "more.json:1: 11 requests completed, but only 10 were sent" aisim-score more.json
	echo 'Metric,avg' >table.csv
	refuses 2 "table.csv:1: not a record" aisim-score table.csv
	said "a measured run is the JSON of vLLM"
}

@test "GenAI-Perf, with its settings nested or flat" {
	local figures='{request_throughput: {unit: "requests/sec", avg: 4},
		request_count: {unit: "count", avg: 10},
		request_latency: {unit: "ms", avg: 500, p50: 450},
		time_to_first_token: {unit: "ns", avg: 3e7},
		inter_token_latency: {unit: "ms", avg: 5},
		output_token_throughput: {unit: "tokens/sec", avg: 382},
		output_sequence_length: {unit: "tokens", avg: 95.5},
		input_sequence_length: {unit: "tokens", avg: 200}}'

	jq -n "$figures"' |
		.input_config = {model_names: ["m"], perf_analyzer: {stimulus: {request_rate: 4}},
		input: {header: ["Authorization: SECRET"], synthetic_tokens: {mean: 200, stddev: 0},
		output_tokens: {mean: 96, stddev: 8}}}' |
		aisim-score >report.json
	shows 'completed_requests=10 num_requests=null duration_ms=2500 total_output_tokens=955
		total_throughput_tok_s=1182 mean_ttft_ms=30.0 mean_tpot_ms=5 mean_itl_ms=null
		median_e2e_latency_ms=450'
	holds report.json '.[0] | .client == "genai-perf" and
		.config == {engine: {model: "m"}, client: {output_tokens: {mean: 96, std: 8}},
		traffic: {load: {type: "constant_rate", requests_per_second: 4},
		source: {input_tokens: 200}}}'

	jq -n "$figures"' | del(.request_count) | .input_config = {model: ["m"],
		concurrency: 2, request_rate: null, streaming: false, output_tokens_mean: -1}' |
		aisim-score >report.json
	shows 'completed_requests=null duration_ms=null input_throughput_tok_s=800 mean_ttft_ms=null
		mean_e2e_latency_ms=500'
	holds report.json '.[0] | .group == "concurrency=2" and .status == "feasible"'
}

@test "AIPerf's phases, and a run in which all failed" {
	jq -n '{error_request_count: {unit: "requests", avg: 5},
		input_config: {models: {items: [{name: "m"}]}, endpoint: {api_key: "SECRET"},
		phases: [{name: "warmup", type: "concurrency", concurrency: 1},
		{name: "profiling", type: "gamma", rate: 3, smoothness: 2}]}}' >failed.json

	run -1 aisim-score failed.json -o report.json
	shows 'num_requests=5 completed_requests=0 failed_requests=5 mean_ttft_ms=null'
	holds report.json '.[0] | .status == "failed" and .config == {engine: {model: "m"},
		traffic: {load: {type: "poisson", requests_per_second: 3, burstiness: 2},
		stop: {requests: 5}}}'

	jq '.input_config.phases[1].type = "user_centric"' failed.json >users.json
	run -1 aisim-score users.json -o report.json
	holds report.json '.[0] | .group == "load=unknown" and
		.config.client.load.type == "user_centric"'
}

@test "AIPerf's records are summed up without the warm-up" {
	jq -cn 'def request($start; $ms): {
			metadata: {request_start_ns: ($start * 1e6),
				request_end_ns: (($start + $ms) * 1e6)},
			metrics: {request_latency: {value: $ms, unit: "ms"},
				output_sequence_length: {value: 3},
				inter_chunk_latency: {value: [10, 40], unit: "ms"}}};
		(request(0; 900) | .metadata.benchmark_phase = "warmup"), request(1100; 400),
		request(1000; 100), (request(1200; 900) | .error = {code: 500})' |
		aisim-score >report.json

	shows 'num_requests=3 failed_requests=1 duration_ms=500 output_throughput_tok_s=12.0
		total_input_tokens=null mean_e2e_latency_ms=250 median_e2e_latency_ms=400
		mean_itl_ms=25 mean_output_token_throughput_per_user=62.5 mean_ttft_ms=null'
}

@test "GuideLLM before 0.4" {
	jq -n '{benchmarks: [{args: {strategy: {type_: "concurrent", streams: 4}},
		worker: {backend_model: "m"}, duration: 2,
		request_loader: {data: "prompt_tokens=256,output_tokens=16"},
		request_totals: {successful: 6, errored: 1, incomplete: 3, total: 10},
		metrics: {request_latency: {successful: {mean: 0.5, std_dev: 0.25,
		percentiles: {p99: 1}}}, output_token_count: {successful: {total_sum: 96}}}}]}' |
		aisim-score >report.json

	shows 'failed_requests=1 incomplete_requests=3 output_throughput_tok_s=48.0
		std_e2e_latency_ms=250 p99_e2e_latency_ms=1000'
	holds report.json '.[0] | .group == "concurrency=4" and
		.config.traffic.source == {input_tokens: 256, output_tokens: 16}'
}

@test "--quality takes only a GSM8K score" {
	vllm >run.json
	echo '{"results": {"mmlu": {}, "gsm8k_cot": {"exact_match,strict-match": 0.5}}}' \
		>lm-eval.json
	printf '{"task": "%s", "accuracy": %s}\n' gsm8k 0.25 mmlu 0.75 >sglang.jsonl

	same "$(scored .metrics.gsm8k_accuracy run.json --quality lm-eval.json run.json run.json \
		--quality sglang.jsonl)" '[0.5,null,0.25]'
	echo '{"task": "gsm8k", "accuracy": 75}' >percent.jsonl
	refuses 2 "percent.jsonl:1: accuracy: expected a fraction from 0 to 1, got 75" \
		aisim-score run.json --quality percent.jsonl
	refuses 2 "run.json: holds no GSM8K score" aisim-score run.json --quality run.json
	refuses 2 "FILE --quality SCORE" aisim-score run.json lm-eval.json
}

@test "real files: vLLM's JSON" {
	bench vllm-2025-05.json
	shows 'completed_requests=250 total_input_tokens=2499750 request_throughput_rps=5.3058
		output_throughput_tok_s=530.582 total_throughput_tok_s=53583.496
		mean_ttft_ms=429.932 p95_tpot_ms=33.400 median_itl_ms=9.685
		mean_e2e_latency_ms=null'
	holds report.json '.[0].group == "requests_per_second=5.5 burstiness=100"'
	bench vllm-2025-09.json
	shows 'num_requests=500 duration_ms=12338.145 output_throughput_tok_s=2663.123
		p99_ttft_ms=3515.428 mean_tpot_ms=9.490'
	holds report.json '.[0] | .group == "concurrency=64" and
		.config.engine == {model: "openai/gpt-oss-120b"}'
	bench vllm-fork.json
	shows 'output_throughput_tok_s=1725.581 p90_ttft_ms=668.573 mean_e2e_latency_ms=9436.768
		p99_e2e_latency_ms=9977.637'
	bench vllm-detailed.json
	shows 'failed_requests=0 p99_ttft_ms=893.3735 mean_tpot_ms=39.2149 mean_itl_ms=39.2149
		mean_output_token_throughput_per_user=25.5'
	run -1 bench vllm-all-failed.json
	shows 'num_requests=100 failed_requests=100 mean_ttft_ms=null p99_e2e_latency_ms=null
		output_throughput_tok_s=null'
	holds report.json '.[0].status == "failed"'
}

@test "real files: printed blocks" {
	bench vllm-speculative.txt
	shows 'num_requests=200 output_throughput_tok_s=3794.71 total_throughput_tok_s=11095.36
		mean_itl_ms=31.75 mean_tpot_ms=13.54 p99_ttft_ms=1153.72'
	holds report.json '.[0] | [.client, .group] == ["vllm", "concurrency=64"]'
	bench vllm-images.txt
	shows 'completed_requests=128 num_requests=null total_input_tokens=9653
		total_throughput_tok_s=2442.40 median_ttft_ms=4751.45 p99_itl_ms=653.85'
	bench sglang-images.txt
	shows 'total_input_tokens=1839015 total_output_tokens=510855 output_throughput_tok_s=873.78
		mean_e2e_latency_ms=57502.05 max_itl_ms=33453.23'
	holds report.json '.[0] | [.client, .group, .config.engine.backend] ==
		["sglang", "concurrency=100", "sglang"]'
}

@test "real files: SGLang's JSON lines" {
	bench sglang-2024.jsonl
	holds report.json 'length == 7 and (map(.label) | unique | length == 7)'
	jq -c 'select(.run == 1)' report.json >first.json && mv first.json report.json
	shows 'completed_requests=3000 output_throughput_tok_s=4520.699 request_throughput_rps=8.779
		median_ttft_ms=91282.210 mean_ttft_ms=null mean_tpot_ms=null'
	holds report.json '.[0].config.traffic.source.input_tokens == {uniform: [1, 1024]}'
	bench sglang-detailed.jsonl
	shows 'num_requests=100 total_gpus=8 p99_ttft_ms=969.8567 mean_tpot_ms=23.761
		mean_itl_ms=11.2284 total_throughput_tok_s=36459.287'
	bench sglang-images.jsonl
	shows 'completed_requests=3 total_gpus=1 total_input_tokens=12648 mean_ttft_ms=82.539
		p90_e2e_latency_ms=233.096'
	holds report.json '.[0].config.engine |
		[.model, .backend_version] == ["Qwen/Qwen3-VL-8B-Instruct", "0.5.10rc0"]'
}

@test "real files: AIPerf" {
	bench aiperf.json
	shows 'num_requests=64 failed_requests=0 total_output_tokens=12798
		output_throughput_tok_s=100.65 mean_ttft_ms=36.46 median_e2e_latency_ms=3721.51
		mean_tpot_ms=18.65 p99_tpot_ms=20.59 p99_itl_ms=21.81 mean_ttst_ms=18.91'
	holds report.json '.[0] | .group == "concurrency=2" and
		.config.traffic.source == {input_tokens: 100, output_tokens: 200}'
	bench aiperf-records.jsonl
	shows 'completed_requests=10 total_output_tokens=2000 duration_ms=18760.203
		mean_ttft_ms=39.001 max_e2e_latency_ms=3851.071'
}

@test "real files: GuideLLM" {
	bench guidellm.json.zst
	holds report.json 'sort_by(.run) | map(.metrics.failed_requests) == [0, 1, 0, 0, 2] and
		.[2].config.traffic.load.type == "constant_rate"'
	holds report.json 'any(.[].warnings[]; test("says 90.2 output tokens.* 60.9 "))'
	# 1227 tokens in 39.713 seconds.
	shows 'completed_requests=40 request_throughput_rps=1.00723 output_throughput_tok_s=30.897
		p99_ttft_ms=347.5392 mean_tpot_ms=25.9859 mean_itl_ms=null'
}

@test "real files: GSM8K" {
	bench vllm-fork.json --quality "${AISIM_DATA:-}/bench/gsm8k-lm-eval.json"
	shows gsm8k_accuracy=0.7521
	bench vllm-fork.json --quality "$AISIM_DATA/bench/gsm8k-sglang.jsonl"
	shows gsm8k_accuracy=0.745
	holds report.json '.[0].warnings ==
		["the GSM8K score is the last of the 7 in its file, " +
		"which range from 0.725 to 0.805"]'
}

@test "SGLang's ranks share its GPUs and its running requests, in either spelling" {
	local worker='.used_gpus, (.config.engine.workers.aggregated |
		.parallelism.tensor, .parallelism.attention_data, .scheduler.max_sequences)'
	local server='.server_info = {tp_size: 8, max_running_requests: 2048} +'

	same "$(sglang "$server {dp_size: 1, attn_dp_size: 8}" | scored "$worker")" '[8,1,8,256]'
	same "$(sglang "$server {dp_size: 8, enable_dp_attention: true}" | scored "$worker")" \
		'[8,1,8,256]'
	same "$(sglang "$server {dp_size: 2, attn_dp_size: 1}" | scored "$worker")" '[16,8,1,2048]'
}

@test "a run at a trace's own times is read, with no load" {
	local load='.config.traffic.load, .config.client.load.type, .metrics.mean_ttft_ms'

	same "$(sglang '.request_rate = "trace"' | scored "$load")" '[null,"trace",50]'
	same "$(block | sed '1a Traffic request rate:    trace' | scored "$load")" '[null,"trace",50]'
}

@test "GuideLLM's lengths come from the top of a report whose runs lack them" {
	jq -n '{config: {spec: {data: [{kind: "synthetic_text", prompt_tokens: 64,
			prompt_tokens_stdev: null, output_tokens: 16, first_prompt_tokens: null}]}},
		benchmarks: [range(2) | {config: {requests: {kind: "pytorch", samples: -1}},
			metrics: {request_latency: {successful: {mean: 1}}}}]}' >benchmarks.json
	same "$(scored '.config.traffic.source | .input_tokens, .output_tokens' benchmarks.json)" \
		'[64,16,64,16]'
}
