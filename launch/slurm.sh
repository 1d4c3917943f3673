#!/usr/bin/env bash
# Submits a run to Slurm, with one task for each GPU. Five minutes before its time limit the job
# saves and requeues itself. The same command resumes.
#
# Usage: launch/slurm.sh --config CONFIG --workdir DIR [--config.KEY=VALUE ...] [OPTIONS]
#                        [-- SBATCH FLAGS]
#
#   --sweep FILE       In place of --config: a job array, with one job for each point of the sweep.
#   --nodes N          The number of nodes (1).
#   --gpus-per-node N  The GPUs on each node (1). With 0, each node runs one task on its CPUs.
#   --restarts N       The job stops requeueing itself after this many restarts (20).
#   --cuda 12|13       The CUDA that JAX is installed for (13). Drivers before 580 and V100s need 12.
#   --no-check         Submit without first reading the config, the data and the weights here.
#   --dry-run          Print the commands and run nothing.
#
# Flags after -- go to sbatch and override this script's: -- --partition=gpu --time=4:00:00
# DEONTIC names the command to run. By default it is installed into .venv.
set -eo pipefail
# shellcheck source=launch/command_line.sh
source "$(dirname "${BASH_SOURCE[0]}")/command_line.sh"

nodes=1 gpus=1 restarts=20

option() {
  case $1 in
    --sweep) sweep=$2 ;;
    --nodes) require_count "$@" 1 && nodes=$2 ;;
    --gpus-per-node) require_count "$@" 0 && gpus=$2 ;;
    --cuda) choose_cuda "$@" ;;
    --restarts) require_count "$@" 0 && restarts=$2 ;;
    *) return 1 ;;
  esac
}

parse "$@"
require_run
require_program sbatch "Run this on a login node of the cluster."

request=(--job-name=deontic --requeue --signal=TERM@300 --open-mode=append "--nodes=$nodes")
if ((gpus)); then
  # JAX takes the GPU whose number is the task's own on its node, so each task must see them all.
  request+=("--ntasks-per-node=$gpus" "--gpus-per-node=$gpus")
  warn_of_cpu
  install_with "$(cuda_extra 13)"
else
  request+=(--ntasks-per-node=1)
  install_with ''
fi

check "${arguments[@]}" "--devices=$((nodes * (gpus ? gpus : 1)))"

if [[ $sweep ]]; then
  listing=("$deontic" "${arguments[@]}" --list --format=jsonl)
  if [[ $dry_run ]]; then
    quote "${listing[@]}"
    request+=(--array=0-LAST)
  else
    points=$(JAX_PLATFORMS=cpu "${listing[@]}" | wc -l)
    ((points)) || refuse "$sweep has no points."
    request+=("--array=0-$((points - 1))")
  fi
fi

run exec sbatch "${request[@]}" "${passed_on[@]}" \
  "$root/launch/slurm_job.sh" "$restarts" "$deontic" "${arguments[@]}"
