# Shared by the tests of share/examples/scale, here and in cluster/.
# shellcheck disable=SC2034 # the tests use the constants

SCALE=$ROOT/share/examples/scale
SEARCH="my chat.yaml"

# search: writes $SEARCH, and its ranking by one process as expected.jsonl.
search() {
	cat >"$SEARCH" <<END
engine:
  model: Qwen/Qwen3-32B
  hardware: h200_sxm
  workers: {aggregated: {scheduler: {max_batched_tokens: 8192}}}
traffic:
  source: {input_tokens: {uniform: [1000, 3000]}, output_tokens: 20}
  load: {type: concurrency, concurrency: {choices: [8, 16]}}
  stop: {requests: 32}
optimization: {target: throughput_per_gpu, constraints: {max_candidate_gpus: 4}}
END
	aisim-compile "$SEARCH" | aisim-trace | aisim-replay | aisim-score -o expected.jsonl
	holds expected.jsonl 'map(select(.type == "report")) | length > 4'
}

winner() {
	jq -c 'select(.rank == 1) | {id, status, score, config, metrics}' "$1"
}

# ranks_as_one FILE: its winner is that of one process, with the same metrics.
ranks_as_one() {
	holds "$1" 'any(.rank == 1)'
	same "$(winner "$1")" "$(winner expected.jsonl)"
}

# after_shard I/N COMMAND: from now on, aisim-compile ends with that shell command
# once it has printed that shard. "before_shard" runs it first.
after_shard() {
	wrap_compile "\"\$real\" \"\$@\" || exit; case \" \$* \" in *' $1 '*) $2 ;; esac"
}

before_shard() {
	wrap_compile "case \" \$* \" in *' $1 '*) $2 ;; esac; exec \"\$real\" \"\$@\""
}

wrap_compile() {
	mkdir wrapped
	printf '#!/usr/bin/env bash\nreal=%q\n%s\n' "$(command -v aisim-compile)" "$1" \
		>wrapped/aisim-compile
	chmod +x wrapped/aisim-compile
	PATH=$PWD/wrapped:$PATH
}

# lacks_shard I/N TEXT: the text names that shard as missing.
lacks_shard() {
	[[ $2 == *"missing shard $1 of"* ]] || {
		printf 'does not name shard %s: %s\n' "$1" "$2" >&2
		return 1
	}
}
