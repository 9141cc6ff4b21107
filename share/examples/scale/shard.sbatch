#!/usr/bin/env bash
#SBATCH --job-name aisim-shard
#SBATCH --cpus-per-task 1
# One task of slurm.sh's array.
# usage: shard.sbatch SEARCH FOLDER SHARDS
set -euo pipefail

reports=$2/shard-$SLURM_ARRAY_TASK_ID.jsonl

# The merge sees the file only if every stage succeeded.
aisim-compile "$1" --jobs "${SLURM_CPUS_PER_TASK:-1}" --shard "$SLURM_ARRAY_TASK_ID/$3" |
	aisim-trace | aisim-replay | aisim-score -o "$reports.new"
mv -- "$reports.new" "$reports"
