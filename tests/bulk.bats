#!/usr/bin/env bats
# The bulky members of a line are kept as text when they are spelled as aisim writes them. That
# must not show: any other spelling gives the same report, and the same errors.

load helpers

# spaced: JSON lines with a space after each key, as Python writes them.
spaced() {
	sed 's/":/": /g'
}

@test "an engine, bins and series read alike with spaces" {
	predict
	same "$(spaced <run.jsonl | aisim-score)" "$(aisim-score run.jsonl)"
	same "$(spaced <report.json | aisim-score --format html)" \
		"$(aisim-score report.json --format html)"
}

@test "a series in another spelling is written in the usual one" {
	predict
	same "$(sed 's/"kv_used_tokens":\[0,/"kv_used_tokens":[0.0,/' report.json | aisim-score)" \
		"$(<report.json)"
}

@test "a fault among the bins has its place" {
	faulty() {
		sed "\$s/\"bins\":\[[^]]*\]/\"bins\":[$2]/" run.jsonl >bad.jsonl
		refuses 2 "$1" aisim-score bad.jsonl
	}
	predict
	faulty 'token_gaps.bins: must be in rising order' '{"ms":2,"count":1},{"ms":1,"count":1}'
	faulty 'token_gaps.bins[1].count: expected' '{"ms":1,"count":1},{"ms":2,"count":0}'
	faulty 'token_gaps.bins[0].ms: expected' '{"ms":-1,"count":1}'
	faulty 'token_gaps.bins: not valid JSON' '{"ms":1,"count":1},'
}

@test "a member after the engine is not taken for a part of it" {
	compile | sed 's/}$/,"mine":{"a":"}"}}/' | aisim-trace | aisim-replay >run.jsonl
	holds run.jsonl '.[0] | .mine.a == "}" and .engine.version > 0'
}
