# Shared by the .bats files. Each test runs in an empty folder of its own.
# shellcheck disable=SC2034,SC2154 # bats sets output and stderr; tests use the constants

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VLM=Qwen/Qwen3-VL-8B-Instruct
WORKER=engine.workers.aggregated
# For --set: kernels are all that costs, whatever the built-in constants are.
ALONE=engine.calibration.alone=true

setup() {
	set -o pipefail
	unset AISIM_SPEC AISIM_PATH
	cd "$BATS_TEST_TMPDIR" || return
}

needs_data() {
	[ -d "${AISIM_DATA:-}" ] || skip "AISIM_DATA does not name the folder of outside data"
}

# same ACTUAL EXPECTED
same() {
	[ "$1" = "$2" ] || {
		printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
		return 1
	}
}

# holds FILE CONDITION: asserts a jq condition on the array of a file's records.
# The condition may use near(EXPECTED; SHARE), which allows that relative error.
# shellcheck disable=SC2016 # the variables are jq's
holds() {
	local near='def near($expected; $share):
		(. - $expected | fabs) <= $share * ($expected | fabs);'

	jq -es "$near $2" "$1" >/dev/null || {
		printf 'does not hold: %s\n' "$2" >&2
		head -c 6000 "$1" >&2
		return 1
	}
}

# refuses STATUS MESSAGE COMMAND...: it prints nothing but an error with MESSAGE in it.
refuses() {
	run --separate-stderr "${@:3}"
	same "$status" "$1"
	same "$output" ""
	said "$2"
}

# said TEXT: the last command that was run had TEXT in its standard error.
said() {
	[[ $stderr == *"$1"* ]] || {
		printf 'got:      %s\nexpected: %s\n' "$stderr" "$1" >&2
		return 1
	}
}

# compile [OPTION]...: a small model on one GPU, unless the options say otherwise.
compile() {
	aisim-compile --model $VLM --hardware h200_sxm --backend sglang "$@"
}

# A pass costs 10 ms with prompt work and 2 without, and each image adds 5. The settings
# that cases are worked by hand with are spelt out, so that no release's default moves them.
SIMPLE='{timing: {type: fixed, prefill_ms: 10, decode_ms: 2, vision_ms: 5},
  kv_cache: {capacity: {type: fixed, blocks: 100000}},
  scheduler: {max_batched_tokens: 8192, max_sequences: 256, policy: fcfs,
    skip_finishing_rows: false, prefill_decode_interval: 0},
  vision: {cache_mib: 100, cuda_ipc: false}, host_loop: false}'

# deploy [KEY=VALUE]...: writes spec.json for such a worker, with chunked prefill and
# ranks taken in turn. A key is that worker's, or starts with another role's name, or is
# the whole path. A worker that is given a frontend has the overlap loop.
deploy() {
	local setting options=() overlap=()

	for setting; do
		case $setting in
		engine.* | router[.=]* | traffic[.=]* | evaluation.* | autoscaler[.=]* | faults=*) ;;
		prefill[.=]* | decode[.=]* | encoder[.=]*) setting=engine.workers.$setting ;;
		*) setting=$WORKER.$setting ;;
		esac
		case $setting in
		engine.backend=vllm) overlap=(--set "$WORKER.host_loop=null") ;;
		"$WORKER".frontend[.=]* | "$WORKER".host_profile[.=]*)
			overlap=(--set "$WORKER.host_loop=null")
			;;
		esac
		options+=(--set "$setting")
	done
	compile --set "$WORKER=$SIMPLE" --set engine.enable_chunked_prefill=true \
		--set router.rank_policy=round_robin "${overlap[@]}" "${options[@]}" -o spec.json
}

# on BACKEND [KEY=VALUE]...: runs deploy for that backend, with blocks of 4 and no overlap.
on() {
	local serial=()

	[ "$1" != vllm ] || serial=(scheduler.async_scheduling=false)
	deploy "engine.backend=$1" kv_cache.block_size=4 "${serial[@]}" "${@:2}"
}

# deploy_split [KEY=VALUE]...: one prefill and one decode worker. 8 tokens cross in 3 ms.
deploy_split() {
	deploy engine.mode=disaggregated "engine.workers={prefill: $SIMPLE, decode: $SIMPLE}" \
		'engine.kv_transfer={bandwidth_gb_per_second: 1, bytes_per_token: 375000}' \
		engine.kv_transfer.first_token=decode prefill.scheduler.max_sequences=8 "$@"
}

# images ID:TOKENS...: a request's member.
images() {
	jq -rn '$ARGS.positional | map(split(":") | map(tonumber) | {id: .[0], tokens: .[1]}) |
		"\"images\":" + tojson' --args "$@"
}

# edit_spec FILTER: changes the worker in spec.json with jq.
edit_spec() {
	jq -c ".engine.aggregated |= ($1)" spec.json >edited.json
	mv edited.json spec.json
}

# request INPUT OUTPUT [ARRIVAL_MS [MEMBERS]]
request() {
	printf '{"type":"request","input_tokens":%s,"output_tokens":%s,"arrival_ms":%s%s}\n' \
		"$1" "$2" "${3:-0}" "${4:+,$4}"
}

# serve: replays requests.jsonl on spec.json into run.jsonl, and again with --check.
serve() {
	aisim-replay --spec spec.json requests.jsonl -o run.jsonl
	aisim-replay --spec spec.json requests.jsonl --check | cmp - run.jsonl
}

# results FILTER: the filter's value for each result, by id.
results() {
	jq -cs "map(select(.type == \"result\")) | sort_by(.id) | map($1)" run.jsonl
}

# tokens: the times of each request's first, second and last token, without repeats.
tokens() {
	results '[.first_token_ms, (.ttst_ms // empty) + .first_token_ms, .last_token_ms] |
		map(values) | unique'
}

# totals FILTER: a value from the end line.
totals() {
	tail -n 1 run.jsonl | jq -c "$1"
}

# metrics FILTER: a value from the run's report.
metrics() {
	aisim-score run.jsonl | jq -c ".metrics | $1"
}

# predict [OPTION]...: the whole pipeline, into run.jsonl and report.json.
predict() {
	compile "$@" | aisim-trace | aisim-replay -o run.jsonl
	aisim-score run.jsonl -o report.json
}

# collect [OPTION]...: measures into host.json, with a fake SGLang.
collect() {
	aisim-collect host --sglang-python "$ROOT/tests/fake-python" \
		--table host.json --model $VLM "$@"
}
