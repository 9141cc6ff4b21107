#!/usr/bin/env bash
#SBATCH --job-name aisim-merge
# Ranks the shards of slurm.sh's array, and fails naming any that left no file.
# usage: merge.sbatch FOLDER [OPTION OF aisim-score]...
set -euo pipefail
shopt -s nullglob

reports=("$1"/shard-*.jsonl)
if [ ${#reports[@]} -eq 0 ]; then
	echo "every shard failed; see $1/shard-*.log" >&2
	exit 1
fi

# A merge that fails still ranks what it has, which must not pass for the answer.
aisim-score "${reports[@]}" -o "$1/ranking.jsonl.new" "${@:2}"
mv -- "$1/ranking.jsonl.new" "$1/ranking.jsonl"
