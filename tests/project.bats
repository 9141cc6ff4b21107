#!/usr/bin/env bats
# The manual.

load helpers

@test "the reference page is what the field table says" {
	aisim-compile --list keys | diff - "$ROOT/docs/reference.md"
}

@test "the README shows what the demo prints" {
	aisim-compile "$ROOT/share/examples/qwen3-vl.yaml" | aisim-trace | aisim-replay | aisim-score --format table >demo

	sed -n '/^Qwen.* on 1 x /,/^GPU time/p' "$ROOT/README.md" | diff - demo
}

@test "every command of the cookbook runs, and prints what the page shows" {
	"$ROOT/scripts/run-examples" "$ROOT/docs/cookbook.md" >fresh.md

	diff "$ROOT/docs/cookbook.md" fresh.md
}

@test "the manual names every key of a result and every metric's family" {
	{ request 2 30 0 '"session_id":1,"request_id":1' && request 3 30 && request 999 1; } >requests.jsonl
	deploy kv_cache.capacity.blocks=58 host_loop=true
	serve
	for example in vllm disaggregated encoder-pool encoder-prefill-decode; do
		aisim-compile "$ROOT/share/examples/$example.yaml" --set router.policy=cache_aware | aisim-trace | aisim-replay
	done >>run.jsonl

	{
		jq -r 'keys[]' run.jsonl
		aisim-score run.jsonl | jq -r 'keys[], (.metrics | keys[] | sub("^(mean|min|max|median|p[0-9]+|std)_"; ""))'
	} | sort -u >keys
	while read -r key; do
		grep -qE "\`(mean_)?$key\`" "$ROOT"/docs/{stream,metrics}.md || echo "$key"
	done <keys >missing
	same "$(<missing)" ""
}
