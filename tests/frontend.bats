#!/usr/bin/env bats
# The built-in model of image preprocessing. An image of 1600x640 has 1.024 million pixels,
# and 4,000 patches with 6.144 million values. With the constants of round_constants, it
# takes these milliseconds:
#   receive 3.072 as PNG; decode 10.24; resize 4.096; normalise 6.144; 5 for the call;
#   and 6.144 to copy each byte of a value.

load helpers

OLD_VLLM=(engine.backend=vllm 'engine.backend_version="0.30.0"')
PAGE='"width":1600,"height":640'

round_constants() {
	mkdir -p own/serving
	{
		echo constants:
		printf '  - {name: %s, value: %s}\n' processor_ms 5 body_ns 1 png_ns 10 jpeg_ns 4 \
			video_ns 1 resize_ns 2 normalize_ns 1 copy_ns 1 small_images "${SMALL:-1}"
	} >own/serving/calibration.yaml
	export AISIM_PATH=$PWD/own
}

# pages ARRIVAL_MS ID...: a request with one image of 1600x640 for each id.
pages() {
	local list

	list=$(printf "{$PAGE,\"id\":%s}," "${@:2}")
	request 1 1 "$1" "\"images\":[${list%,}]"
}

# takes [KEY=VALUE]...: each request's time in such a frontend, for PNG unless a key says.
takes() {
	round_constants
	deploy host_profile=builtin \
		"traffic={source: {images: {$PAGE}}, load: {concurrency: 1}, stop: {requests: 1}}" "$@" || return
	serve
	results '.frontend_ready_ms - .arrival_time_ms | . * 1000 | round / 1000'
}

# lone IMAGES [OPTION]...: the mean frontend time of one client, with the shipped constants.
lone() {
	predict --set "traffic={source: {output_tokens: 1, images: $1}, load: {concurrency: 1},
		stop: {requests: 2}}" "${@:2}"
	jq .metrics.mean_frontend_ms report.json
}

@test "each engine takes its own steps for an image" {
	pages 0 1 >requests.jsonl

	same "$(takes "${OLD_VLLM[@]}")" '[40.84]'
	# The tower normalises: a quarter of that step, and one byte for a value.
	same "$(takes engine.backend=vllm)" '[30.088]'
	# On the GPU: 3.072 to upload the pixels, and four bytes for a value on the way back.
	same "$(takes)" '[45.96]'
	same "$(takes vision.cuda_ipc=true)" '[21.384]'
	same "$(takes vision.processor_device=cpu)" '[53.128]'
	# A JPEG has a quarter of the bytes, and is decoded in 4.096.
	same "$(takes 'traffic={source: {images: {width: 64, height: 64, encoding: jpeg}},
		load: {concurrency: 1}, stop: {requests: 1}}')" '[37.512]'
}

@test "a processor on the CPU is quicker while a request's pixels fit in 32 MiB" {
	# As floats, two pages take 24.6 MB and three take 36.9. Each page is received
	# in 3.072 and processed in 22.528, and they are decoded side by side in 10.24.
	{ pages 0 1 2 && pages 1000 3 4 5; } >requests.jsonl
	same "$(SMALL=0.5 takes "${OLD_VLLM[@]}")" '[43.912,92.04]'
	# As bytes, both fit, and a page is processed in 11.776.
	same "$(SMALL=0.5 takes engine.backend=vllm)" '[33.16,42.12]'
	same "$(SMALL=0.5 takes)" "$(takes)"
}

@test "a trace's images are JPEG, unless their encoding is stated" {
	local trace='traffic={source: {type: trace, paths: [requests.jsonl]},
		load: {type: trace_timestamps}}'

	pages 0 1 >requests.jsonl

	# Receiving takes 0.768 in place of 3.072, and decoding 4.096 in place of 10.24.
	same "$(takes "${OLD_VLLM[@]}" "$trace")" '[32.392]'
	same "$(takes "${OLD_VLLM[@]}" "$trace" traffic.source.images.max_pixels=2000000)" '[32.392]'
	same "$(takes "${OLD_VLLM[@]}" "$trace" traffic.source.images.encoding=png)" '[40.84]'
}

@test "requests queue for vLLM's one processor thread, in each API server, within the cores" {
	{ pages 0 1 && pages 0 2; } >requests.jsonl

	same "$(takes "${OLD_VLLM[@]}")" '[40.84,68.368]'
	# The second waits only for the event loop to receive the first.
	same "$(takes "${OLD_VLLM[@]}" vision.processor_threads=2)" '[40.84,43.912]'
	same "$(takes "${OLD_VLLM[@]}" api_servers=2)" '[40.84,40.84]'
	same "$(takes "${OLD_VLLM[@]}" api_servers=2 cpu_cores=1)" '[81.68,81.68]'
}

@test "a request's images are decoded side by side, if there are cores" {
	pages 0 1 2 3 4 >requests.jsonl

	# 4 x 3.072, 10.24, and 5 + 4 x 22.528.
	same "$(takes "${OLD_VLLM[@]}")" '[117.64]'
	same "$(takes "${OLD_VLLM[@]}" vision.decode_threads=2)" '[127.88]'
	same "$(takes "${OLD_VLLM[@]}" cpu_cores=2)" '[127.88]'
}

@test "a cached image is received and decoded, but not processed" {
	{ pages 0 1 && pages 1000 2 && pages 2000 2 && pages 3000 1; } >requests.jsonl

	same "$(takes "${OLD_VLLM[@]}")" '[40.84,40.84,18.312,18.312]'
	# 0.02 GiB hold one image of 12.288 MB.
	same "$(takes "${OLD_VLLM[@]}" vision.processor_cache_gib=0.02)" '[40.84,40.84,18.312,40.84]'
	same "$(takes "${OLD_VLLM[@]}" vision.processor_cache_gib=0)" '[40.84,40.84,40.84,40.84]'
}

@test "a clip is decoded whole, and only its sampled frames are processed" {
	request 1 1 0 '"images":[{"width":320,"height":320,"seconds":2,"fps":30}]' >requests.jsonl

	# 60 frames of 102,400 pixels take 6.144. Four are uploaded in 1.2288, and the call is 5.
	same "$(takes vision.cuda_ipc=true)" '[12.373]'
}

@test "the estimate's frontend has the same rate" {
	local load='traffic={source: {output_tokens: 1, images: {width: 1600, height: 640}},
		load: {concurrency: 64}, stop: {requests: 640}}'

	round_constants
	rate() {
		deploy host_profile=builtin "${OLD_VLLM[@]}" "$load" "$@"
		jq .config spec.json | aisim-compile --emit estimate |
			jq '1000 / .frontend_rps * 100 | round / 100'
	}
	same "$(rate)" 27.53
	same "$(rate api_servers=2)" 13.76
	same "$(rate api_servers=2 cpu_cores=1)" 40.84
}

@test "a scan that is scaled down costs by its own pixels, and builtin is the default" {
	local scan='{width: 8000, height: 6000, encoding: jpeg, max_pixels: 1048576}'
	local page='{width: 1184, height: 864, encoding: jpeg, max_pixels: 1048576}'
	local backend

	# Pillow alone took 680 and 20 ms for the two.
	for backend in sglang vllm; do
		lone "$scan" --backend $backend >times.json
		lone "$page" --backend $backend >>times.json
		lone "$scan" --backend $backend --set "$WORKER.host_profile=builtin" >>times.json
		holds times.json '. as [$scan, $page, $builtin] | $scan > 680 / 2 and
			$scan < 680 * 3 and $scan > 8 * $page and $builtin == $scan'
	done
}

@test "a calibration's preprocess_us stands for all the steps" {
	local own='engine.calibration.constants=[{name: preprocess_us, value: 10},
		{name: request_ms, value: 0}, {name: accept_ms, value: 0}, {name: token_us, value: 0}]'

	same "$(lone '{width: 1600, height: 640}' --set "$own")" 40
}

@test "text does not wait behind images" {
	{ pages 0 1 2 3 4 && request 1000 1 1; } >requests.jsonl
	compile --backend vllm -o spec.json --set 'engine.calibration.constants=[
		{name: request_ms, value: 0}, {name: accept_ms, value: 0}, {name: token_us, value: 1}]'
	serve
	same "$(results .frontend_ready_ms | jq '.[1]')" 2
}

@test "a report warns when scans hold the tokens back, and TPOT is low for that" {
	local scans='{output_tokens: 20, images: {width: 8000, height: 6000, max_pixels: 1048576}}'

	for clients in 1 16; do
		predict --set "traffic={source: $scans, load: {concurrency: $clients},
			stop: {requests: 32}}"
		jq '.warnings | any(test("tokens arrive in bunches"))' report.json
	done >warned
	same "$(xargs <warned)" 'false true'
}
