#!/usr/bin/env bats
# The API server's event loop, which accepts requests and streams replies. Kernels take no time
# here, and every pass takes 1 ms.

load helpers

# looped ACCEPT_MS CHUNK_US [OPTION]...: writes spec.json for vLLM with only those costs.
looped() {
	local name list=

	for name in gemm gemm_excess collective collective_excess prefill_attention \
		decode_attention elementwise; do
		list+="{name: $name, value: 0}, "
	done
	list+="{name: pass_ms, value: 1}, {name: accept_ms, value: $1}, {name: chunk_us, value: $2}"
	compile --backend vllm --set "$WORKER.host_loop=false" \
		--set "engine.calibration={alone: true, constants: [$list]}" "${@:3}" -o spec.json
}

# ends: each request's first and last token.
ends() {
	serve
	results '[.first_token_ms, .last_token_ms]'
}

@test "a burst reaches vLLM's scheduler when the loop has accepted all of it" {
	for _ in 1 2 3; do request 10 1; done >requests.jsonl

	looped 5 0
	same "$(ends)" '[[16,16],[16,16],[16,16]]'
	same "$(results .frontend_ready_ms)" '[15,15,15]'
	looped 5 0 --set "$WORKER.api_servers=3"
	same "$(ends)" '[[6,6],[6,6],[6,6]]'
}

@test "SGLang and TensorRT-LLM pass each request of a burst on in its own turn" {
	for _ in 1 2 3; do request 10 1; done >requests.jsonl

	# No token is sent until the loop is free, at 15.
	looped 5 0 --backend trtllm
	same "$(ends)" '[[15,15],[15,15],[16,16]]'
	same "$(results .frontend_ready_ms)" '[5,10,15]'
	looped 5 0 --backend sglang
	serve
	same "$(results .frontend_ready_ms)" '[5,5,10]'
}

@test "a token waits for the requests that the loop is accepting" {
	{ request 10 1 && request 10 1 5.5; } >requests.jsonl

	# The first token is made at 6, while the loop has the second request.
	looped 5 0
	same "$(ends)" '[[10.5,10.5],[11.5,11.5]]'
}

@test "only vLLM 0.11.0 parses a chat template for each request" {
	local release
	for release in 0.10.2 0.11.0 0.11.1; do
		looped 1 0 --set "engine.backend_version=\"$release\""
		jq .engine.aggregated.intake.accept_ms spec.json
	done >times.json
	holds times.json '.[0] == 1 and .[1] > 10 and .[2] == 1'

	looped 1 0 --set 'engine.backend_version="0.11.0"' --model openai/gpt-oss-20b
	same "$(jq .engine.aggregated.intake.accept_ms spec.json)" 1
}

@test "replies fall behind when chunks are made faster than the loop sends them" {
	for _ in 1 2 3 4; do request 10 101; done >requests.jsonl

	# 400 chunks follow the first tokens, and the GPU makes four in a millisecond.
	looped 0 200
	same "$(ends | jq -c unique)" '[[1,101]]'
	looped 0 1000
	same "$(ends | jq -c unique)" '[[1,401]]'
	looped 0 1000 --set "$WORKER.api_servers=2"
	same "$(ends | jq -c unique)" '[[1,201]]'
	looped 0 1000 --set "$WORKER.stream_interval=2"
	same "$(ends | jq -c unique)" '[[1,201]]'
}

@test "a first token waits behind the chunks of others, until the loop has caught up" {
	{ request 10 11 && request 10 1 20 && request 10 1 60; } >requests.jsonl

	# Ten chunks of 5 ms keep the loop busy from 1 to 51.
	looped 0 5000
	same "$(ends)" '[[1,51],[51,51],[61,61]]'
}

@test "a client that is answered late sends its next request late" {
	looped 0 5000 --set 'traffic={source: {input_tokens: 10, output_tokens: 11},
		load: {concurrency: 1}, stop: {requests: 3}}'
	aisim-trace <spec.json | aisim-replay >run.jsonl

	same "$(results .arrival_time_ms)" '[0,51,102]'
}

@test "a stream interval is read from each engine's command" {
	local launch

	for launch in 'vllm serve' 'python3 -m sglang.launch_server --model-path'; do
		aisim-compile --hardware h200_sxm \
			--from-launch "$launch Qwen/Qwen3-8B --stream-interval 20" \
			--set 'engine.calibration.constants=[{name: chunk_us, value: 1000}]' >spec.json
		same "$(jq .engine.aggregated.intake.stream_ms spec.json)" 0.05
	done
}
