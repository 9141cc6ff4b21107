#!/usr/bin/env bats
# Installation and the manual.

load helpers

@test "make install honours PREFIX and DESTDIR, and the programs find their files" {
	make -s -C "$ROOT" install BUILD="${AISIM_BUILD:-build}" DESTDIR="$PWD/stage dir" PREFIX=/opt/aisim
	mv "stage dir/opt/aisim" moved
	export PATH=$PWD/moved/bin:/usr/bin:/bin

	aisim-compile moved/share/aisim/examples/qwen3-vl.yaml | aisim-trace | aisim-replay | aisim-score >report.json
	holds report.json '.[0].metrics.completed_requests == 200'
	rm moved/share/aisim/hardware/l40s.yaml
	refuses 2 "neither a known GPU nor a file" compile --hardware l40s
}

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
