#!/usr/bin/env bats
# The fuzz targets, without libFuzzer: on inputs that once broke them, and on a sound one.

load helpers

# rerun TARGET FILE
rerun() {
	shopt -s nullglob # for a target without cases
	TMPDIR=$PWD AISIM_PATH=$ROOT/share timeout 60 \
		"${AISIM_BUILD:-$ROOT/build}/tests/fuzz/$1_fuzz" \
		"$(realpath "$2")" "$ROOT/tests/fuzz/cases/$1"/*
}

@test "fuzzed records" {
	rerun records "$ROOT/tests/stored/run.jsonl"
}

@test "fuzzed specs" {
	deploy
	rerun specs spec.json
}

@test "fuzzed configurations" {
	rerun config "$ROOT/share/examples/vllm.yaml"
}

@test "fuzzed launch commands" {
	echo "vllm serve $VLM" >launch.sh
	rerun launch launch.sh
}

@test "fuzzed traces" {
	request 10 2 >trace.jsonl
	rerun traces trace.jsonl
}

@test "fuzzed results of clients" {
	load measured
	vllm >vllm.json
	rerun clients vllm.json
}

@test "fuzzed data files" {
	{ echo '#0' && cat "$ROOT/share/families/qwen3_vl.yaml"; } >family.yaml
	rerun data family.yaml
}

@test "fuzzed tables" {
	rerun tables "$ROOT/tests/stored/host.json"
}

@test "make extremes has every numeric key, and names those that it lacks" {
	local python=python3

	# Debian's packages are for its own Python, which may not be first in PATH.
	! /usr/bin/python3 -c 'import yaml' 2>/dev/null || python=/usr/bin/python3
	PYTHONPATH=$ROOT/tests/extremes run -0 $python -B -c 'import keys, subjects
configs = subjects.CONFIGS
print(keys.missing(configs.values()))
del configs["search"]["optimizer"]["max_seconds"]
print(keys.missing(configs.values()))'

	same "$output" $'[]\n[\'optimizer.max_seconds\']'
}
