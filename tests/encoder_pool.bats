#!/usr/bin/env bats
# Encoder pools. Here a batch takes 10 ms, and an embedding travels 1 ms for each
# of its tokens, of 32,768 bytes.

load helpers

POOL='encoder={mode: native,
	timing: {type: fixed, forward_ms: 10}, transfer: {bandwidth_gb_per_second: 0.032768}}'
MEASURED='{model: Qwen/Qwen3-VL-8B-Instruct, frontend: python, feature_transport: shm, width: 64,
	height: 64, count: 2}'

# traffic IMAGES
traffic() {
	echo "traffic={source: {input_tokens: 4, output_tokens: 1, images: $1},
		load: {concurrency: 1}, stop: {requests: 10}}"
}

@test "the wait counts in TTFT and the servers as GPUs, and the worker encodes nothing" {
	{ request 4 1 0 "$(images 1:4)" && request 4 1 26; } >requests.jsonl

	for backend in sglang vllm trtllm; do
		on $backend "$POOL" encoder.replicas=2 encoder.tensor=2 2>/dev/null
		serve
		same "$(results '[.encoder_ready_ms, .input_length, .first_token_ms]')" \
			'[[14,8,24],[null,4,36]]'
		same "$(metrics '[.encoder_latency_ms, .mean_prefill_elapsed_ms, .mean_ttft_ms,
			.encoder_gpus, .total_gpus, .gpu_hours * 3.6e6] | map(round)')" \
			'[7,10,17,4,5,180]'
	done
}

@test "sizes mix, and each GPU of the first worker gets a copy of an embedding" {
	{ request 4 1 0 "$(images 1:4)" && request 4 1 0 "$(images 2:1)"; } >requests.jsonl

	deploy "$POOL" parallelism.tensor=2 host_loop=true 2>/dev/null
	serve
	same "$(results .encoder_ready_ms)" '[18,12]'

	deploy_split "$POOL" decode.parallelism.tensor=2 2>/dev/null
	serve
	same "$(results '[.encoder_ready_ms, .prefill_admit_ms]')" '[[14,21],[11,11]]'
}

# hosted BACKEND SETTING...: a pool whose tower and link take no time, and whose hosts take 1 ms
# to copy a token's embedding, and 100 ms to take it in. Nothing else has a CPU time.
hosted() {
	local backend=$1

	shift
	cat >hosted.yaml <<-END
		engine:
		  model: Qwen/Qwen3-VL-8B-Instruct
		  hardware: h200_sxm
		  backend: $backend
		  calibration:
		    alone: true
		    constants:
		      - {name: tower, value: 1e-9}
		      - {name: embedding_copy_ms, value: 30.517578125}
		      - {name: embedding_receive_ms, value: 3051.7578125}
		  workers:
		    aggregated: {parallelism: {tensor: 2}}
		    encoder: {batch_size: 1, transfer: {bandwidth_gb_per_second: 1e9}}
		traffic:
		  source: {input_tokens: 4, output_tokens: 1, images: {width: 320, height: 320}}
		  load: {concurrency: 8}
		  stop: {requests: 40}
	END
	aisim-compile hosted.yaml "${@/#/--set=engine.workers.}" >spec.json
}

@test "the hosts' copies hold the server, its sending thread and the worker's scheduler" {
	{ request 4 1 0 "$(images 1:4)" && request 4 1 0 "$(images 2:4)"; } >requests.jsonl

	# Off the GPU by 4 and 8 ms. Two copies of each are sent from 4 to 12, and on to 20.
	# The scheduler takes 400 ms for each, and a prefill takes under 10.
	hosted sglang
	serve
	same "$(results '.encoder_ready_ms | round')" '[12,20]'
	same "$(results '.first_token_ms / 10 | floor')" '[41,81]'

	# A link that takes 1 ms for a token is shared in the same way.
	hosted sglang encoder.transfer.direct=true encoder.transfer.bandwidth_gb_per_second=0.032768
	serve
	same "$(results '.encoder_ready_ms | round')" '[8,16]'

	# vLLM's server writes each to a file before it starts the next.
	hosted vllm
	serve
	same "$(results '.encoder_ready_ms | round')" '[8,16]'

	hosted sglang encoder.transfer.direct=true
	serve
	same "$(results '[(.encoder_ready_ms | round), .first_token_ms < 20]')" \
		'[[0,true],[0,true]]'
}

@test "a server decodes images on its threads, within its cores" {
	# An image of 100 tokens has 102,400 pixels. It takes 100 ms to decode, and nothing else.
	local steps='engine.calibration.constants=[{name: tower, value: 1e-9},
		{name: png_ns, value: 976.5625}]'
	local eight

	eight=$(printf '{"width":320,"height":320},%.0s' {1..8})
	{ request 4 1 0 "\"images\":[${eight%,}]" && request 4 1 0 \
		'"images":[{"width":320,"height":320}]'; } >requests.jsonl

	# ready BACKEND CORES
	ready() {
		hosted "$1"
		aisim-compile hosted.yaml --set "$steps" \
			--set "engine.workers.encoder.cpu_cores=$2" >spec.json
		serve
		results '.encoder_ready_ms | round'
	}
	same "$(ready sglang 64)" '[200,300]' # two rounds of four threads, then one image
	same "$(ready sglang 2)" '[400,500]'
	same "$(ready vllm 5)" '[200,225]' # four threads share the nine images
	same "$(ready vllm 1)" '[800,900]'
}

@test "an analytical pool's batch includes its preprocessing" {
	# Eight images of 100 ms each are decoded on four threads.
	hosted sglang
	aisim-compile hosted.yaml --set 'engine.workers.encoder={mode: analytical, batch_size: 8}' \
		--set 'engine.calibration.constants=[{name: tower, value: 1e-9},
		{name: png_ns, value: 976.5625}]' | aisim-trace | aisim-replay -o run.jsonl
	same "$(metrics '.encoder_latency_ms | round')" 200
}

@test "an idle server starts on the first part of a burst that it has read" {
	# Reading an image of 102,400 pixels, at 3 bytes each, takes 3 ms. Decoding takes 100.
	for _ in 1 2 3; do
		request 4 1 0 '"images":[{"width":320,"height":320}]'
	done >requests.jsonl
	hosted sglang
	aisim-compile hosted.yaml --set engine.workers.encoder.batch_size=8 \
		--set 'engine.calibration.constants=[{name: tower, value: 1e-9},
		{name: body_ns, value: 9.765625}, {name: png_ns, value: 976.5625}]' >spec.json
	serve
	same "$(results '.encoder_ready_ms | round')" '[103,203,203]'
}

@test "a running request waits while its worker takes in another's embeddings" {
	{ request 4 100 0 && request 4 1 50 "$(images 1:40)"; } >requests.jsonl

	# The stop is 4 s. All 100 passes take under 1 s.
	hosted sglang
	serve
	same "$(results '.last_token_ms / 1000 | floor')" '[4,4]'
}

@test "more encoders do not lift the scheduler's limit, in the replay or the estimate" {
	# An image has 100 tokens, so a worker takes one in every 10 s.
	for replicas in 1 4; do
		hosted sglang encoder.replicas=$replicas
		aisim-trace --spec spec.json | aisim-replay -o run.jsonl
		same "$(metrics '.request_throughput_rps * 100 | round')" 10
	done

	# A server's thread sends the image's two copies in 200 ms.
	aisim-compile hosted.yaml --emit estimate >estimate.json
	holds estimate.json '.[0] | (.max_rps | near(0.1; 0.01)) and (.encoder_rps | near(5; 0.01))'
}

@test "a request that is cancelled or cut off in the pool never reaches a worker" {
	{
		request 4 1 0 "$(images 1:1),\"cancel_ms\":5"
		request 4 1 1 "$(images 2:1),\"cancel_ms\":5"
		request 4 1 2 "$(images 3:1)"
		request 4 1 2 "$(images 4:1)"
	} >requests.jsonl

	deploy "$POOL" encoder.batch_size=1 \
		'traffic={source: {type: trace, paths: [requests.jsonl]},
		load: {type: trace_timestamps}, stop: {max_virtual_time_seconds: 0.025}}' \
		2>/dev/null
	serve
	same "$(results '[.terminal_status, .encoder_ready_ms, .decode_worker_idx]')" \
		"$(jq -cn '[["canceled",null,null], ["canceled",null,null],
			["incomplete",21,0], ["incomplete",null,null]]')"
	same "$(metrics '[.num_requests, .incomplete_requests]' || true)" '[4,2]'
}

@test "preprocessing is the measured time over the measured count, for that shape only" {
	local frontend="encoder.frontend={stages: [{service_ms: 6}], measured_for: $MEASURED}"

	request 4 1 0 "$(images 1:1 2:1 3:1)" >requests.jsonl
	deploy "$POOL" "$frontend" "$(traffic '{width: 64, height: 64, count: 2}')" 2>/dev/null
	serve
	same "$(results .encoder_ready_ms)" '[22]'

	refuses 2 "measured_for.width: is not" deploy "$POOL" "$frontend" \
		"$(traffic '{width: 65, height: 64, count: 2}')"
	refuses 2 "measured_for.model: is not" deploy "$POOL" "$frontend" \
		encoder.frontend.measured_for.model=other
	refuses 2 "feature_transport: is not" deploy "$POOL" "$frontend" \
		encoder.frontend.measured_for.feature_transport=inline
	refuses 2 "which the encoder pool takes" deploy "$POOL" "${frontend#encoder.}"

	deploy "$POOL" "$frontend" "$(traffic '{mix: [{width: 64, height: 64, count: 2},
		{width: 640, height: 640}]}')" 2>/dev/null
	serve
	same "$(totals .unmeasured_requests)" 1
}

@test "a server takes as long as a worker's tower would on the same GPU" {
	local images pool="engine.workers.${POOL/timing: \{type: fixed, forward_ms: 10\}, /}"

	images=$(traffic '{width: 1024, height: 1024}')
	predict --set "$ALONE" --set "$images"
	mv report.json reports.json
	for hardware in h200_sxm l40s; do
		predict --set "$ALONE" --set "$images" --set "$pool" \
			--set "engine.workers.encoder.hardware=$hardware" \
			--set engine.workers.encoder.transfer.bandwidth_gb_per_second=1e9
		cat report.json >>reports.json
	done
	holds reports.json 'map(.metrics) | (.[1].mean_ttft_ms / .[0].mean_ttft_ms |
		near(1; 0.001)) and .[2].encoder_latency_ms > 1.5 * .[1].encoder_latency_ms'

	compile --set "$pool" --emit memory >memory.json
	holds memory.json 'map([.role, .vision_bytes > 0, .weights_bytes > 0]) ==
		[["aggregated", false, true], ["encoder", true, false]]'
}

@test "an analytical pool adds a batch to the means, caps the rates, and says so" {
	# Alone, a request takes 10 ms. Two make a batch of (40 + 2 x 5) x 2 ms, 90% usable.
	deploy 'encoder={batch_size: 2, latency_correction: 2,
		timing: {type: fixed, forward_ms: 40, vision_ms: 5}}' \
		"$(traffic '{width: 64, height: 64}')" evaluation.sla.ttft_ms=50 2>/dev/null
	aisim-trace --spec spec.json | aisim-replay -o run.jsonl
	same "$(metrics '[.encoder_latency_ms, .mean_ttft_ms, .mean_e2e_latency_ms,
		.request_throughput_rps, .total_gpus, .gpu_hours * 3.6e6] | map(round)')" \
		'[100,110,110,18,2,1111]'
	same "$(metrics '[.metric_semantics, .p99_ttft_ms, .goodput_completed_requests]')" \
		'["analytical_epd_overlay",null,null]'
	aisim-score run.jsonl --format table | grep "encoder pool is analytical"
	aisim-score run.jsonl --format table | grep "saturates the encoder pool, which serves 18 "
}

@test "a pool needs a tower, and its mode's own keys" {
	refuses 2 "has no vision tower to run there" deploy "$POOL" engine.model=Qwen/Qwen3-8B
	deploy 'encoder={}' # an H200 has a 400 Gb/s link to other nodes
	holds spec.json '.[0].engine.encoder | .mode == "native" and .gb_per_second == 50'
	refuses 2 "latency_correction: applies only when mode is analytical" deploy "$POOL" \
		encoder.latency_correction=2
	refuses 2 "transfer: applies only when mode is native" deploy "$POOL" \
		encoder.mode=analytical

	request 4 1 >requests.jsonl
	deploy 'encoder={}'
	serve
	aisim-score run.jsonl --format table | grep "encoder pool is idle"
}

@test "an attainment that an analytical pool cannot show is missed with its cure" {
	hosted sglang
	aisim-compile hosted.yaml --set 'engine.workers.encoder={mode: analytical}' \
		--set 'evaluation.sla={ttft_ms: 100000, attainment: 0.5}' |
		aisim-trace | aisim-replay -o run.jsonl
	run -1 aisim-score run.jsonl --format table

	[[ ${output//$'\n'/ } == *'sla_attainment is unknown with an analytical'*native* ]]
}
