#!/usr/bin/env bats
# Prefill and decode workers, on cases worked by hand. A prefill takes 10 ms, a
# decode 2, and 8 tokens cross a free link in 3.
# shellcheck disable=SC2016 # jq's variables

load helpers

STAMPS='[.prefill_admit_ms, .source_held_ms, .destination_reserved_ms, .destination_activated_ms,
	.source_released_ms, .decode_admit_ms, .first_token_ms]'

@test "SGLang reserves on the decode rank before the prefill, and the others after it" {
	request 8 3 1 >requests.jsonl

	for engine in sglang:1 vllm:11 trtllm:11; do
		deploy_split "engine.backend=${engine%:*}"
		serve
		same "$(results "$STAMPS")" "[[1,11,${engine#*:},14,14,14,16]]"
	done
}

@test "the prefill's own token can come with the KV, one step sooner" {
	{ request 8 3 && request 8 1 100 && request 8 0 200; } >requests.jsonl

	for backend in sglang vllm trtllm; do
		deploy_split engine.backend=$backend engine.kv_transfer.first_token=prefill
		serve
		same "$(tokens)" '[[13,15,17],[113],[]]'
		same "$(results .terminal_time_ms)" '[17,113,213]'
	done
}

@test "a transfer keeps SGLang's prefill row" {
	{ request 8 1 && request 8 1; } >requests.jsonl

	for engine in sglang:13 vllm:10 trtllm:10; do
		deploy_split "engine.backend=${engine%:*}" prefill.scheduler.max_sequences=1
		serve
		same "$(results .prefill_admit_ms)" "[0,${engine#*:}]"

		# With the engine's own limit, both prompts are in the first pass.
		deploy_split "engine.backend=${engine%:*}" prefill.scheduler.max_sequences=null
		serve
		same "$(results .prefill_admit_ms)" '[0,0]'
	done
}

@test "a transfer keeps the prefill's KV until it ends" {
	{ request 8 1 && request 8 1; } >requests.jsonl

	deploy_split engine.backend=vllm prefill.kv_cache.block_size=4 \
		prefill.kv_cache.capacity.blocks=4
	serve
	same "$(results .prefill_admit_ms)" '[0,13]'
}

@test "transfers share a link, and one that is cancelled leaves it to the other" {
	{ request 8 1 && request 8 1; } >requests.jsonl

	deploy_split
	serve
	same "$(results .destination_activated_ms)" '[16,16]'

	# The sender's link is the limit, and then the receiver's.
	for role in decode prefill; do
		deploy_split $role.parallelism.replicas=2
		serve
		same "$(results .destination_activated_ms)" '[16,16]'
	done

	deploy_split prefill.parallelism.replicas=2 decode.parallelism.attention_data=2
	serve
	same "$(results '[.prefill_worker_idx, .decode_worker_idx, .destination_activated_ms]')" \
		'[[0,0,13],[1,0,13]]'

	{ request 8 1 && request 8 1 0 '"cancel_ms":12'; } >requests.jsonl
	deploy_split
	serve
	same "$(results '[.destination_activated_ms, .terminal_status]')" \
		'[[14,"completed"],[null,"canceled"]]'
}

@test "only what the decode worker lacks is sent, unless the whole prompt is asked for" {
	{ request 8 1 0 '"hash_ids":[1]' && request 8 1 100 '"hash_ids":[1]'; } >requests.jsonl

	second() {
		deploy_split decode.kv_cache.block_size=4 "$@"
		serve
		results '[.decode_reused_input_tokens, .destination_activated_ms]' | jq -c '.[1]'
	}
	same "$(second engine.backend=vllm)" '[4,111.5]'
	same "$(second engine.backend=trtllm)" '[4,111.5]'
	same "$(second engine.backend=vllm engine.kv_transfer.timing_mode=full_prompt)" '[4,113]'
	same "$(second)" '[0,113]'
	same "$(second decode.kv_cache.decode_radix_cache=true)" '[4,111.5]'
	same "$(second engine.kv_transfer.bandwidth_gb_per_second=unlimited)" '[0,110]'
	# 8 tokens of 147,456 bytes cross NVLink's 450 GB/s in 2,621 ns.
	same "$(second engine.kv_transfer=null)" '[0,110.002621]'
}

@test "an SGLang decode rank keeps 512 tokens for each request, and prefill waits for it" {
	{ request 8 3 && request 8 3; } >requests.jsonl

	deploy_split decode.kv_cache.capacity.blocks=1039
	serve
	same "$(results '[.destination_reserved_ms, .prefill_admit_ms]')" '[[0,0],[19,19]]'

	deploy_split decode.kv_cache.capacity.blocks=1040
	serve
	same "$(results .destination_reserved_ms)" '[0,0]'
}

@test "SGLang restores a retracted request without a prefill, and vLLM computes it again" {
	{ request 8 600 && request 8 600; } >requests.jsonl

	deploy_split decode.kv_cache.capacity.blocks=1128
	serve
	same "$(metrics '[.preemptions, .committed_prefill_tokens, .total_output_tokens]')" \
		'[1,16,1200]'
	same "$(results '.admission_history // [] | map(.pool)')" \
		'[[],["prefill","decode","decode"]]'

	# The victim has 550 tokens of KV, and an output more.
	deploy_split engine.backend=vllm 'decode.kv_cache={block_size: 2, prefix_caching: false,
		capacity: {type: fixed, blocks: 551}}'
	serve
	same "$(metrics '[.preemptions, .committed_prefill_tokens, .total_output_tokens]')" \
		'[1,567,1200]'
}

@test "either role can reject a request, and the other lets go of it" {
	{ request 50 1 && request 8 1 100; } >requests.jsonl

	for backend in sglang vllm trtllm; do
		for role in prefill decode; do
			deploy_split engine.backend=$backend $role.context_length=40
			serve
			same "$(results '.reason // .first_token_ms')" \
				'["prompt_exceeds_context_length",115]'
		done
	done
}

@test "a prefill rank has the frontend, the host loop and the tower, and the stages add up" {
	request 2 2 0 "$(images 1:6)" >requests.jsonl

	deploy_split 'prefill.frontend={stages: [{service_ms: 4}]}'
	serve
	same "$(metrics '[.mean_frontend_ms, .mean_prefill_elapsed_ms,
		.mean_handoff_to_first_token_ms, .mean_ttft_ms]')" '[4,15,5,24]'
}

@test "each role has its own GPUs, layout and memory" {
	local roles=(--set engine.mode=disaggregated --set 'engine.workers={
		prefill: {hardware: b200_sxm, parallelism: {tensor: 2}},
		decode: {parallelism: {replicas: 3}}}')

	compile "${roles[@]}" --emit memory >memory.json
	holds memory.json 'map([.role, .kv_bytes_per_token]) ==
		[["prefill", 73728], ["decode", 147456]] and .[0].total_bytes > .[1].total_bytes'

	predict "${roles[@]}"
	holds report.json '.[0].metrics |
		[.prefill_gpus_per_worker, .decode_gpus_per_worker, .total_gpus] == [2, 1, 5]'
	holds report.json '.[0].metrics | .prefill_worker_seconds as $s |
		(.decode_worker_seconds | near(3 * $s; 1e-9))
		and (.gpu_hours | near(5 * $s / 3600; 1e-9))'
	holds report.json '.[0].metrics.prediction_provenance |
		map(.kernels[0].fit | sub(".* on "; "")) == ["b200_sxm", "h200_sxm"]'
	aisim-score report.json --format table | grep '^  prefill  *2 x b200_sxm (1 x TP 2)$'
}

@test "roles and keys that the mode does not have are refused" {
	refuses 2 "workers.decode: missing" deploy_split decode=null
	refuses 2 "workers.aggregated: applies only when engine.mode is aggregated" deploy_split \
		host_loop=true
	refuses 2 "workers.prefill: applies only when engine.mode is disaggregated" deploy \
		'prefill={}'
	refuses 2 "kv_transfer: applies only when" deploy 'engine.kv_transfer={}'
	refuses 2 "decode.frontend: decode workers have none" deploy_split \
		'decode.frontend={stages: [{service_ms: 1}]}'
	refuses 2 "decode_radix_cache: is a setting of SGLang's decode" deploy_split \
		prefill.kv_cache.decode_radix_cache=true
	refuses 2 "workers.decode.hardware: " deploy_split decode.hardware=h201
}

@test "an SGLang decode rank also leaves room for a long reply to finish" {
	{ request 8 2000 && request 8 2000 20; } >requests.jsonl

	# With g outputs, the first holds 7 + g and lacks 2000 - g; so would the
	# second, with the first retracted. That fits in 3000 from g = 1007, which comes at 13 + 2g.
	deploy_split decode.kv_cache.capacity.blocks=3000
	serve
	same "$(results .destination_reserved_ms)" '[0,2027]'
}

@test "a hybrid model's state is sent with its KV, whatever sizes the cache" {
	local hybrid=(engine.model=Qwen/Qwen3.5-27B \
		'engine.kv_transfer={bandwidth_gb_per_second: 1}')

	request 1000 1 >requests.jsonl
	compile --model Qwen/Qwen3.5-27B --emit memory >memory.json
	for bytes in auto 1000; do
		deploy_split "${hybrid[@]}" prefill.kv_cache.bytes_per_token=$bytes \
			prefill.kv_cache.capacity.blocks=1000000 2>/dev/null
		serve
		results '.destination_activated_ms - .source_held_ms' | cat memory.json - >both.json
		holds both.json '.[0] as $m | .[1][0] | near((1000 * $m.kv_bytes_per_token +
			$m.state_bytes_per_request) / 1e6; 1e-6)'
	done
}

@test "a request is queued once, wherever it waits" {
	for _ in {1..10}; do request 8 1; done >requests.jsonl

	deploy_split 'prefill.frontend={stages: [{service_ms: 100}]}' \
		decode.scheduler.max_sequences=1
	serve
	same "$(totals '.series.queued_requests | max')" 9
}

@test "a role that only some runs have is no difference in their labels" {
	request 8 1 >requests.jsonl

	{ deploy && serve && cat run.jsonl && deploy_split && serve && cat run.jsonl &&
		deploy 'encoder={}' && serve && cat run.jsonl; } 2>/dev/null |
		aisim-score >reports.json
	holds reports.json 'map(.label) | sort == ["mode=aggregated encoder=native",
		"mode=aggregated encoder=none", "mode=disaggregated encoder=none"]'
}

@test "by default a transfer is as slow as its end with fewer GPUs, and SGLang's has the token" {
	request 1000 2 >requests.jsonl

	# 1,000 tokens of 147,456 bytes, at 1 GB/s for each GPU of the narrower end.
	for layout in 2:2:73.728 2:1:147.456 1:2:147.456; do
		IFS=: read -r senders receivers ms <<<"$layout"
		deploy_split 'engine.kv_transfer={bandwidth_gb_per_second: 1}' \
			"prefill.parallelism.tensor=$senders" "decode.parallelism.tensor=$receivers"
		serve
		holds run.jsonl "map(select(.type == \"result\"))[0] |
			(.destination_activated_ms | near(10 + $ms; 1e-9)) and
			.first_token_ms == .destination_activated_ms"
	done
}
