#!/usr/bin/env bash
# A conformance run as a Slurm job array, with one shard for each task. In a shared folder:
#
#   sbatch --wait --array=1-8 slurm_array.sh --suite full
#   ulpscope report shard-*.json --json all.json --html all.html
#
# Arguments go to `ulpscope run`. Ask for devices as your site does, such as with --gres=gpu:1.
# A task that is requeued, or submitted again, goes on where it stopped. To submit only some tasks
# again, give the number of shards: SHARDS=8 sbatch --array=3,5 slurm_array.sh --suite full
#SBATCH --job-name=ulpscope
#SBATCH --output=shard-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
set -euo pipefail

exec ulpscope run --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_MAX}" \
  --json "shard-$SLURM_ARRAY_TASK_ID.json" --resume "$@"
