#!/usr/bin/env bash
# Submits a search to Slurm as a job array and a merge, and prints the merge's job id.
#
#     SBATCH_PARTITION=cpu slurm.sh search.yaml results 64 --save results/best
#
# The nodes need aisim, the search and FOLDER at the same paths as here. The merge
# writes FOLDER/ranking.jsonl, or says in FOLDER/merge.log which shards are missing.
set -euo pipefail

search=${1:-} folder=${2:-} shards=${3:-32}
if [ $# -lt 2 ] || [[ ! $shards =~ ^[1-9][0-9]*$ ]]; then
	echo "usage: slurm.sh SEARCH FOLDER [SHARDS [OPTION OF aisim-score]...]" >&2
	exit 2
fi
here=$(dirname -- "$(realpath -- "$0")")
logs=${folder//%/%%} # sbatch expands % in the name of a log

# The folder must be new, or an earlier run's shard could stand in for a failed one.
mkdir -- "$folder"

array=$(sbatch --parsable --array "0-$((shards - 1))" --output "$logs/shard-%a.log" \
	"$here/shard.sbatch" "$search" "$folder" "$shards")

# After a failed shard, afterok would leave the merge waiting and say nothing.
sbatch --parsable --dependency "afterany:${array%;*}" --output "$logs/merge.log" \
	"$here/merge.sbatch" "$folder" "${@:4}"
