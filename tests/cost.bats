#!/usr/bin/env bats
# Memory and time against figures worked by hand.
#
# Llama-3.1-8B has 32 layers of 4096 x (6144 + 4096 + 3 x 14336) values, which is
# 6,979,321,856, and an embedding and a head of 128256 x 4096 = 525,336,576 each.

load helpers

memory() {
	compile --emit memory "$@" >memory.json
}

@test "KV gets SGLang's fraction of free memory, less the weights" {
	memory --model Llama-3.1-8B --hardware h100_sxm

	# The reserve is 512 + 1.5 x 8192 + 128 MiB, with 2 x 256 for decode graphs and 8 x 58
	# for prefill graphs: 13904 MiB of 81559.
	holds memory.json '.[0] | .role == "aggregated" and .fits and .memory_fraction == 0.83'
	# The norms are in 16 bits too, and RoPE's table is in 32.
	holds memory.json '.[0] | .kv_bytes_per_token == 131072 and .weights_bytes ==
		2 * (6979321856 + 2 * 525336576 + 64 * 4096) + 4 * 131072 * 128'
	# CUDA offers 81090 MiB, of which the context takes 528 and libraries 200.
	holds memory.json '.[0] | .kv_bytes + .weights_bytes | near(0.83 * 80362 * 1048576; 1e-5)'
	holds memory.json '.[0] | .kv_tokens == 410559 and .max_concurrent_requests == 356'
	holds memory.json '.[0] | .weights_bytes + .vision_bytes + .activation_bytes +
		.reserved_bytes + .kv_bytes == .total_bytes'
	same "$(compile --model Llama-3.1-8B --hardware h100_sxm |
		jq .engine.aggregated.kv.tokens)" 410559
}

@test "a fraction, a reserve, pages, the KV type and a fixed size each take effect" {
	local base=(--model Llama-3.1-8B --hardware h100_sxm)

	memory "${base[@]}" --set engine.kvcache_quant_mode=fp8 \
		--set "$WORKER.kv_cache={block_size: 64,
			capacity: {memory_fraction: 0.5, cuda_graph_reserved_bytes: 1000000000}}"
	# (0.5 x 80362 MiB - 16,127,623,168 - 10^9) / 65536 = 381549.2
	holds memory.json '.[0] | .kv_bytes_per_token == 65536 and .kv_tokens == 381504'

	memory "${base[@]}" \
		--set "$WORKER.kv_cache={block_size: 16, bytes_per_token: 100,
			capacity: {type: fixed, bytes: 5000}}"
	holds memory.json '.[0].kv_tokens == 48'
}

@test "fault 2: KV heads are copied once TP is above their number" {
	for tensor in 8 16; do
		memory --model Llama-3.1-70B --tp $tensor
		holds memory.json '.[0].kv_bytes_per_token == 40960'
	done
}

@test "the tower and the embedding cache come out of KV" {
	local fraction=(--tp 2 --set "$WORKER.kv_cache.capacity.memory_fraction=0.8")

	for vision in 'cache_mib: 0, encoder_parallel: dp' 'cache_mib: 0' 'cache_mib: 100'; do
		compile "${fraction[@]}" --emit memory \
			--set "$WORKER.vision={cuda_ipc: false, $vision}"
	done >memory.json

	# KV is rounded to whole tokens.
	holds memory.json 'map(.kv_bytes + .vision_bytes) | max - min < 73728'
	holds memory.json '.[2].vision_bytes - .[1].vision_bytes == 100 * 1048576'
	# The patch embedding, 27 blocks and 4 mergers; all but the first are split. The
	# allocator's gaps add less than two of its segments of 20 MiB.
	holds memory.json '(1152 * 1536) as $whole |
		(27 * 1152 * (4 * 1152 + 2 * 4304) + 4 * 4608 * (4608 + 4096)) as $split |
		[.[0].vision_bytes - 2 * ($whole + $split),
		 .[1].vision_bytes - 2 * $whole - $split] |
		all(. >= 0 and . < 40 * 1048576)'
}

@test "a tower lowers SGLang's default fraction" {
	memory

	# 1 - 13904 / 143771 is 0.903, and the tower is (1152 / 1024)^2 of the baseline.
	holds memory.json '.[0].memory_fraction | near(0.903 * 0.95 * (1.1 - 0.1265625); 1e-9)'
}

@test "--emit memory still tells when the model does not fit" {
	run -1 --separate-stderr memory --model Llama-3.1-70B --hardware h100_sxm

	said "the smallest layout that fits"
	holds memory.json '.[0] | .fits == false and .kv_tokens == 0 and
		(.shortfall_bytes | near(141.2e9 - 0.83 * 80362 * 1048576; 0.005))'
}

@test "the roofline: a decode reads the weights, and a prefill does the arithmetic" {
	compile --model Llama-3.1-8B --set engine.database_mode=sol -o spec.json
	request 8000 2 >requests.jsonl
	serve
	aisim-score run.jsonl >report.json

	# Weights and 8,001 keys at 4800 GB/s, and 129 small kernels of 3 us.
	holds report.json '.[0].metrics.mean_tpot_ms |
		near((2 * (6979321856 + 525336576) + 8001 * 131072) / 4800e6 + 0.387; 0.003)'
	# GEMMs and attention at 989 TFLOPS; 86016 values a token and layer at 80% of 4800 GB/s; the
	# head.
	holds report.json '.[0].metrics.mean_ttft_ms |
		near((2 * 6979321856 * 8000 + 32 * 4 * 4096 * 8000 * 4000) / 989e9 +
		32 * 8000 * 86016 * 2 / 3840e6 + 0.387 + 0.219; 0.003)'
	holds report.json '.[0] | .metrics.prediction_provenance.aggregated.timing_source ==
		"roofline" and .warnings == []'
}

@test "the tower costs its arithmetic, once for an image that comes again" {
	local image='"images":[{"id":1,"width":2048,"height":2048}]'

	compile --set engine.database_mode=SOL --set "$WORKER.kv_cache.prefix_caching=false" \
		--set "$WORKER.vision.cache_mib=200" -o spec.json
	{ request 1 1 0 "$image" && request 1 1 1000 "$image"; } >requests.jsonl
	serve

	# 16384 patches: blocks, attention, mergers on a quarter of the rows; then the small
	# kernels.
	holds run.jsonl '.[1].ttft_ms - .[2].ttft_ms | near(
		(2 * 16384 * (1152 * 1536 + 27 * 1152 * 13216 + 4608 * 8704) +
		27 * 4 * 1152 * 16384 * 16384) / 989e9 +
		16384 * 2 * (27 * (20 * 1152 + 2 * 4304) + 4 * 4608) / 3840e6 + 116 * 0.003; 0.003)'
}

@test "a copied tower shares out whole images, so one image gains nothing" {
	local image='{"width":1024,"height":1024}'

	{ request 1 1 0 "\"images\":[$image]" && request 1 1 1000 "\"images\":[$image,$image]" &&
		request 1 1 2000 "\"images\":[$image,$image,$image]"; } >requests.jsonl
	compile --tp 2 --set "$ALONE" --set "$WORKER.vision.encoder_parallel=dp" -o spec.json
	# Leave only the tower's cost: a microsecond for each patch of the busiest GPU.
	edit_spec '.cost = {kind: "curves", tokens: {}, patches: {x: [0, 1], ms: [0, 0.001]}}'
	serve

	same "$(results .ttft_ms)" '[4.096,4.096,8.192]'
}

@test "polynomial timing follows AISimulate's formulas" {
	deploy 'timing={type: polynomial}' kv_cache.capacity.blocks=2002
	request 1000 2 >requests.jsonl
	serve

	# The decode's 1001 keys fill half of the cache.
	holds run.jsonl '.[1].ttft_ms | near(0.4209989 + 15.18344 + 16.50142; 1e-6)'
	holds run.jsonl '.[1].itl_ms | near(-25.74 / 4 + 54.01 / 2 + 5.74; 1e-6)'
}
