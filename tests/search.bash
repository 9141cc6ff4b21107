# For the tests of searches. Load it after helpers.
# shellcheck disable=SC2154 # helpers sets the constants

# One candidate: a file that leaves nothing for the search to choose.
PINNED='{parallelism: {replicas: 1, tensor: 1},
  scheduler: {max_batched_tokens: 8192, max_sequences: 256}}'

# search [KEY=VALUE]... [OPTION]...: compiles a search whose worker is $PINNED.
# A key is the worker's or the whole path.
search() {
	local options=()

	while [[ ${1:-} == [a-z]*=* ]]; do
		case $1 in
		engine[.=]* | router[.=]* | traffic[.=]* | evaluation[.=]* | optimiz*)
			options+=(--set "$1")
			;;
		*) options+=(--set "$WORKER.$1") ;;
		esac
		shift
	done
	compile --set "$WORKER=$PINNED" --set 'optimization={}' \
		--set optimizer.algorithm=exhaustive \
		--set 'traffic={source: {input_tokens: 64, output_tokens: 8},
			load: {concurrency: 4}, stop: {requests: 8}}' \
		"${options[@]}" "$@"
}

# chosen FILTER: its sorted values for the specs on standard input. `worker` is the aggregated one.
chosen() {
	jq -cs "def worker: .config.engine.workers.aggregated;
		map(select(.type == \"spec\") | $1) | sort"
}

# rank [OPTION]...: the rest of the pipeline.
rank() {
	aisim-trace | aisim-replay | aisim-score "$@"
}
