# Shared by the .bats files. Each test runs in an empty folder of its own.
# shellcheck disable=SC2034,SC2154 # bats sets output and stderr; tests use the constants

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
WORKER=engine.workers.aggregated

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

# holds FILE CONDITION: a jq condition on the array of a file's records.
holds() {
	jq -es "def near(\$expected; \$share): (. - \$expected | fabs) <= \$share * (\$expected | fabs); $2" "$1" >/dev/null || {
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
	aisim-compile --model Qwen/Qwen3-VL-8B-Instruct --hardware h200_sxm --backend sglang "$@"
}

# deploy [KEY=VALUE]...: writes spec.json for a worker whose passes cost 10 ms with
# prompt work, 2 without and 5 for each image. Keys are the worker's.
deploy() {
	local setting options=()

	for setting; do
		options+=(--set "$WORKER.$setting")
	done
	compile --set "$WORKER.timing={type: fixed, prefill_ms: 10, decode_ms: 2, vision_ms: 5}" \
		--set "$WORKER.kv_cache.capacity={type: fixed, blocks: 100000}" "${options[@]}" -o spec.json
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
	results '[.first_token_ms, (.ttst_ms // empty) + .first_token_ms, .last_token_ms] | map(values) | unique'
}

# totals FILTER: a value from the end line.
totals() {
	tail -n 1 run.jsonl | jq -c "$1"
}

# predict [OPTION]...: the whole pipeline, into run.jsonl and report.json.
predict() {
	compile "$@" | aisim-trace | aisim-replay -o run.jsonl
	aisim-score run.jsonl -o report.json
}
