#!/usr/bin/env bash
# Runs a search on this machine's cores, and prints its ranking.
#
#     xargs.sh search.yaml 8 --top 5
set -euo pipefail

search=${1:-} shards=${2:-$(nproc)}
if [ $# -lt 1 ] || [[ ! $shards =~ ^[1-9][0-9]*$ ]]; then
	echo "usage: xargs.sh SEARCH [SHARDS [OPTION OF aisim-score]...]" >&2
	exit 2
fi

# The shards run at once, so each takes its share of the cores.
threads=$((($(nproc) + shards - 1) / shards))

# The shards share one pipe: each prints its lines whole, under a lock.
seq 0 $((shards - 1)) |
	xargs -P "$shards" -n 1 bash -o pipefail -c \
		'aisim-compile "$1" --jobs "$3" --shard "$4/$2" | aisim-trace | aisim-replay | aisim-score' \
		shard "$search" "$shards" "$threads" |
	aisim-score "${@:3}"
