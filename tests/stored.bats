#!/usr/bin/env bats
# What earlier releases wrote, kept in stored/, still opens and means the same.

load helpers

@test "a spec of engine version 1 replays to the same results" {
	head -n 1 "$ROOT/tests/stored/run-engine-1.jsonl" | aisim-trace | aisim-replay | cmp - "$ROOT/tests/stored/run-engine-1.jsonl"
}

@test "its run scores to the same report, but for the keys added since" {
	aisim-score "$ROOT/tests/stored/run-engine-1.jsonl" | sed -E 's/,"(bottleneck|kv_capacity_tokens)":[^,}]*//g' |
		cmp - "$ROOT/tests/stored/report-engine-1.jsonl"
}

@test "its config compiles, and a key that it lacks is no difference in a label" {
	jq .config "$ROOT/tests/stored/report-engine-1.jsonl" | aisim-compile --replicas 2 | aisim-trace | aisim-replay |
		aisim-score "$ROOT/tests/stored/report-engine-1.jsonl" - >reports.json
	holds reports.json 'map(.label) | sort == ["replicas=1", "replicas=2"]'
}
