# Shared by the tests of share/examples/scale, here and in cluster/.
# shellcheck disable=SC2034 # the tests use the constants

SCALE=$ROOT/share/examples/scale
SEARCH="my chat.yaml"

# search [TRIALS]: writes $SEARCH, and its ranking by one process as expected.jsonl.
search() {
	cp "$ROOT/share/examples/search/chat.yaml" "$SEARCH"
	echo "optimizer: {max_trials: ${1:-40}}" >>"$SEARCH"
	aisim-compile "$SEARCH" | aisim-trace | aisim-replay | aisim-score -o expected.jsonl
	holds expected.jsonl 'map(select(.type == "report")) | length > 8'
}

# ranks_as_one FILE: but for its shard lines, it is what one process prints, byte for byte.
ranks_as_one() {
	grep -v '^{"type":"shard"' "$1" | cmp - expected.jsonl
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
