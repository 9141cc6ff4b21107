#!/usr/bin/env bats
# The gaps that a client sees when an engine streams several tokens as one chunk.

load helpers

# streamed BACKEND INTERVAL [OPTION]...: writes spec.json, in which every pass takes 1 ms.
streamed() {
	compile --backend "$1" --set "$WORKER.stream_interval=$2" \
		--set "$WORKER.timing={type: fixed, prefill_ms: 1, decode_ms: 1}" "${@:3}" -o spec.json
}

# gaps: the run's chunk gaps as [least, mean, most], and its mean and median ITL.
gaps() {
	aisim-score run.jsonl | jq -c '.metrics | [.min_chunk_gap_ms, .mean_chunk_gap_ms,
		.max_chunk_gap_ms, .mean_itl_ms, .median_itl_ms] | map(. * 1000 | round / 1000)'
}

@test "a chunk follows each interval of tokens, and the reply's end" {
	local backend

	request 10 26 >requests.jsonl
	for backend in vllm sglang; do
		# Tokens 1, 11, 21 and 26 end the chunks.
		streamed $backend 10
		serve
		same "$(results '[.ttft_ms, .ttst_ms, .max_itl_ms, .last_token_ms]')" '[[1,10,10,26]]'
		same "$(gaps)" '[5,8.333,10,1,0]'
	done
}

@test "TensorRT-LLM counts steps, of which the prefill is the first" {
	request 10 26 >requests.jsonl

	# Tokens 1, 10, 20 and 26 end the chunks.
	streamed trtllm 10
	serve
	same "$(results '[.ttst_ms, .max_itl_ms]')" '[[9,10]]'
	same "$(gaps)" '[6,8.333,10,1,0]'
}

@test "a stall lengthens the chunk that it falls in, and only for replies that were running" {
	{ request 10 31 && request 10 21 14.5; } >requests.jsonl

	# SGLang decodes nothing during the second prompt's pass.
	streamed sglang 10
	serve
	same "$(results .max_itl_ms | jq -c sort)" '[10,11]'
}

@test "max_itl_ms is judged by the wait for a chunk" {
	request 10 101 >requests.jsonl

	streamed vllm 20 --set evaluation.sla.max_itl_ms=19
	serve
	holds <(aisim-score run.jsonl) '.[0].metrics.goodput_completed_requests == 0'
	streamed vllm 20 --set evaluation.sla.max_itl_ms=20
	serve
	holds <(aisim-score run.jsonl) '.[0].metrics.goodput_completed_requests == 1'
}

@test "with drafts, vLLM counts their tokens and TensorRT-LLM does not" {
	local drafts='engine.speculation={kind: ngram, num_speculative_tokens: 3, acceptance_length: 4}'

	# Twelve steps give four tokens each.
	request 10 49 >requests.jsonl
	streamed vllm 6 --set "$drafts"
	serve
	same "$(gaps)" '[2,2,2,0.25,0]'
	streamed trtllm 6 --set "$drafts"
	serve
	same "$(gaps)" '[1,4,6,0.25,0]'
}

@test "chunks are the same step by step, under drafts and preemption" {
	local backend drafts

	for backend in vllm sglang trtllm; do
		for drafts in null '{kind: ngram, num_speculative_tokens: 3, acceptance_length: 2.2}'; do
			streamed $backend 7 --set "engine.speculation=$drafts" \
				--set "$WORKER.kv_cache={block_size: 16, capacity: {type: fixed, blocks: 150}}" \
				--set 'traffic={source: {input_tokens: 50, output_tokens: {uniform: [1, 300]}},
					load: {concurrency: 24}, stop: {requests: 100}}'
			aisim-trace <spec.json >trace.jsonl
			aisim-replay <trace.jsonl >run.jsonl
			aisim-replay --check <trace.jsonl | cmp - run.jsonl
			# Each token but a reply's first has one gap, and the gaps fill the replies.
			jq -es 'map(select(.type == "result")) as $all | .[-1].token_gaps.bins as $bins |
				($bins | map(.count) | add) == ($all | map(.output_length - 1) | add) and
				(($bins | map(.ms * .count) | add) -
					($all | map(.last_token_ms - .first_token_ms) | add) | fabs) < 0.01' run.jsonl
		done
	done
}
