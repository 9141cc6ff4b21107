#!/usr/bin/env bats
# Kinds of fault that other serving simulators have shipped.

load helpers

@test "fault 5: a TP that does not divide the heads is refused, naming those that do" {
	cat >config.json <<-END
		{"architectures": ["Qwen2ForCausalLM"], "num_attention_heads": 28,
		 "num_key_value_heads": 4, "hidden_size": 3584, "intermediate_size": 18944,
		 "num_hidden_layers": 28, "vocab_size": 152064}
	END

	refuses 2 "8 GPUs cannot split 28 query and 4 KV heads" compile --model config.json --tp 8
	said "use 1, 2 or 4" # 28 divides the heads, but not the MLP
	refuses 2 "use 1, 2 or 4" compile --model . --tp 7
	compile --model config.json --tp 4 >spec.json
}

@test "fault 6: a model that does not fit gets no made-up cache" {
	local big=(--model meta-llama/Llama-3.1-70B --hardware h100_sxm)

	refuses 2 "does not fit on 1 x h100_sxm" compile "${big[@]}"
	# Half of the weights are 65.7 GiB, and SGLang takes 0.83 of 79.2.
	said "the smallest layout that fits is TP 4"
	refuses 2 "does not fit" compile "${big[@]}" \
		--set "$WORKER.kv_cache.capacity={type: fixed, blocks: 1000}"
	compile "${big[@]}" --tp 4 >spec.json
}

@test "fault 7: a request larger than the cache is rejected, and the next completes" {
	{ request 900 10 && request 100 10; } >requests.jsonl

	for backend in sglang vllm trtllm; do
		on $backend kv_cache.block_size=16 kv_cache.capacity.blocks=50 \
			engine.context_length=1000
		serve
		same "$(results '[.terminal_status, .reason, .output_length]')" \
			'[["rejected","prompt_exceeds_kv_cache",0],["completed",null,10]]'
	done
}

@test "fault 8: a prompt above the context length is rejected, counted and warned about" {
	local too_long='"prompt_exceeds_context_length"'

	# With a context of 100, SGLang takes prompts of up to 93 and sequences of up to 98.
	{ request 200 5 && request 94 1 && request 93 20 && request 10 5; } >requests.jsonl

	deploy context_length=100
	serve
	same "$(results '[.reason, .input_length, .output_length]')" \
		"[[$too_long,200,0],[$too_long,94,0],[null,93,5],[null,10,5]]"
	aisim-score run.jsonl >report.json
	holds report.json '.[0].metrics |
		[.num_requests, .completed_requests, .rejected_requests] == [4, 2, 2]'
	holds report.json '.[0].warnings |
		any(test("^2 requests rejected")) and any(test("^1 request shortened"))'
}

@test "fault 9: a preemption counts no token twice, and shows as one long gap" {
	{ request 100 100 && request 100 100; } >requests.jsonl

	deploy kv_cache.capacity.blocks=380
	serve
	aisim-score run.jsonl >report.json
	holds report.json '.[0].metrics | .total_output_tokens == 200 and .preemptions == 1'
	# The second starts a pass late, so each waits once for the other's prefill.
	# The cache is full after 90 decodes; the victim waits for 9 more and a prefill.
	same "$(totals '.token_gaps.bins | map([.ms, .count])')" '[[2,196],[12,1],[28,1]]'
}

@test "fault 9: nor does one on vLLM or TensorRT-LLM" {
	{ request 100 100 && request 100 100; } >requests.jsonl

	# Both have 320 tokens. The cache is full after 60 decodes; the victim waits for
	# 39 more and a prefill.
	for engine in 'vllm kv_cache.capacity.blocks=81' \
		'trtllm kv_cache.capacity.blocks=80 scheduler.policy=max_utilization'; do
		# shellcheck disable=SC2086 # several words
		on $engine
		serve
		same "$(metrics '[.total_output_tokens, .preemptions]')" '[200,1]'
		same "$(totals '.token_gaps.bins | map([.ms, .count])')" '[[2,197],[88,1]]'
	done
}

@test "fault 10: gaps are one fewer than tokens, and one token gives no TPOT" {
	deploy timing.prefill_ms=50 timing.decode_ms=10

	request 8 3 >requests.jsonl
	serve
	aisim-score run.jsonl >report.json
	holds report.json '.[0].metrics | .mean_e2e_latency_ms == 70 and .mean_tpot_ms == 10'

	request 8 1 >requests.jsonl
	serve
	aisim-score run.jsonl >report.json
	holds report.json '.[0].metrics | .mean_e2e_latency_ms == 50 and .num_tpot_samples == 0'
	holds report.json '.[0].metrics | .mean_tpot_ms == null and .mean_itl_ms == null'
}

@test "fault 12: content ids keep all 64 bits" {
	local at=0

	for id in 1 4294967297 18446744073709551615 18446744073709551614 18446744073709551615 1; do
		request 8 1 $at "\"hash_ids\":[$id]"
		at=$((at + 20))
	done >requests.jsonl

	deploy
	serve
	same "$(results .reused_input_tokens)" '[0,0,0,0,7,7]'

	# An unknown key sends every line the slow way.
	sed -i 's/{/{"note":{"id":[18446744073709551615]},/' requests.jsonl
	serve
	same "$(results .reused_input_tokens)" '[0,0,0,0,7,7]'

	echo '{"timestamp":0,"output_length":1,"hash_ids":[18446744073709551615]}' >mooncake.jsonl
	aisim-trace --import mooncake.jsonl >imported.jsonl
	grep -F '"hash_ids":[18446744073709551615]' imported.jsonl
}

@test "fault 13: a transfer is as large as the prompt's KV on one GPU" {
	request 1000 2 >requests.jsonl

	transfer_ms() {
		deploy_split engine.model=meta-llama/Llama-3.1-8B \
			'engine.kv_transfer={bandwidth_gb_per_second: 10}' "$@" 2>/dev/null
		serve
		results '(.destination_activated_ms - .source_held_ms) * 1e6 | round / 1e6'
	}
	for backend in sglang vllm trtllm; do
		same "$(transfer_ms engine.backend=$backend)" '[13.1072]'
		same "$(transfer_ms engine.backend=$backend engine.kvcache_quant_mode=fp8)" \
			'[6.5536]'
	done
	# One decode GPU takes it all over its one link, however many send.
	same "$(transfer_ms prefill.parallelism.tensor=2)" '[13.1072]'
	same "$(transfer_ms prefill.parallelism.tensor=2 decode.parallelism.tensor=2)" '[6.5536]'
}

@test "fault 14: a router sees no block before the pass that fills it has ended" {
	for at in 0 10 200; do request 16 1 $at '"hash_ids":[1]'; done >requests.jsonl

	for backend in sglang vllm trtllm; do
		# The second setting launches a second chunk before the first has ended.
		for setting in scheduler.max_batched_tokens=16 parallelism.pipeline=16; do
			on $backend router.policy=kv_router timing.prefill_ms=100 \
				scheduler.max_batched_tokens=8 "$setting"
			serve
			same "$(results .decode_route_overlap_tokens)" '[0,0,16]'
		done
	done
}

@test "fault 19: memory does not grow with the number of requests" {
	# A sanitizer would keep what is freed.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:quarantine_size_mb=0:thread_local_quarantine_size_kb=0
	compile -o spec.json
	for count in 10000 1000000; do
		command time -f %M -o "trace.$count" aisim-trace --requests $count \
			--concurrency 64 |
			command time -f %M -o "replay.$count" aisim-replay --spec spec.json |
				wc -l >lines
		same "$(<lines)" $((count + 2))
	done
	for tool in trace replay; do
		(($(<"$tool.1000000") < $(<"$tool.10000") * 5 / 4))
	done
}
