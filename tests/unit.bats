#!/usr/bin/env bats
# The C tests in unit/, which "make test" has built.

load helpers

unit() {
	AISIM_PATH=$ROOT/share "${AISIM_BUILD:-$ROOT/build}/tests/unit/$1_test" "${@:2}"
}

@test "the heap gives the least node, as a scan would" {
	unit heap
}

@test "a tournament finds the keys that a scan would" {
	unit tournament
}

@test "the radix cache matches, evicts and frees as a per-page model does" {
	unit radix
}

@test "a block pool matches, evicts and frees as a free queue of blocks does" {
	unit blocks
}

@test "transfers share their links max-min fairly" {
	unit network
}

@test "the quick reader agrees with jansson on every line that it takes" {
	unit flat
}

@test "nested JSON is read as jansson reads it, and reals are written as printf writes them" {
	unit json
}

@test "percentiles are exact to a million samples, and within 0.1% beyond" {
	unit samples
}

@test "lowered curves are within 1% of pricing each kernel, 5% at p99, in 24 KB" {
	unit lower
}

@test "fault 1: one fraction gives each engine another cache" {
	unit reserve
}

@test "random runs equal --check, end each request once, leak no KV and add up" {
	unit property
}

@test "random predictions go from YAML to a report, and equal --check" {
	[[ $(unit soak 48) == "48 completed requests, "* ]]
}

@test "image geometry matches cases worked by hand" {
	same "$(unit geometry)" 10
}

@test "image geometry matches the real processors of five families" {
	needs_data
	same "$(unit geometry "$AISIM_DATA/images/geometry.csv")" 309
}
