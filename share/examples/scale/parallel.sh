#!/usr/bin/env bash
# Runs a search on other hosts with GNU parallel, and prints its ranking.
#
#     parallel.sh search.yaml node1,node2,4/me@node3 64 --top 5
#
# HOSTS is parallel's --sshlogin. Each needs bash, perl and the same aisim on its
# PATH, but no shared file system. A trace or table that the search names is not sent.
set -euo pipefail

search=${1:-} hosts=${2:-} shards=${3:-32}
if [ $# -lt 2 ] || [[ ! $shards =~ ^[1-9][0-9]*$ ]]; then
	echo "usage: parallel.sh SEARCH HOSTS [SHARDS [OPTION OF aisim-score]...]" >&2
	exit 2
fi

# The search travels in a variable, so it leaves no file on the hosts.
SEARCH_TEXT=$(cat -- "$search")
export SEARCH_TEXT

# parallel starts a shard for each core, so each has one thread. It prints each job's
# output whole, and gives a failed one a second try, on another host if there is one.
seq 0 $((shards - 1)) |
	parallel --sshlogin "$hosts" --env SEARCH_TEXT --retries 2 --quote bash -o pipefail -c \
		'aisim-compile - --jobs 1 --shard "$1" <<<"$SEARCH_TEXT" |
			aisim-trace | aisim-replay | aisim-score' \
		shard "{}/$shards" |
	aisim-score "${@:4}"
