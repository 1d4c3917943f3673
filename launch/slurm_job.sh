#!/usr/bin/env bash
# The batch script that slurm.sh submits. Slurm runs a copy, so it can source no file beside it.
# Usage: slurm_job.sh RESTARTS COMMAND...
set -eo pipefail
restarts=$1 job=$SLURM_JOB_ID
shift

if [[ $2 == sweep ]]; then
  set -- "$@" "--index=$SLURM_ARRAY_TASK_ID"
  # One job of an array has the array's own id, which would requeue them all.
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi

# Some releases of Slurm set this only for --ntasks. Each task would then train alone.
export SLURM_NTASKS=${SLURM_NTASKS:-$((${SLURM_JOB_NUM_NODES:-1} * ${SLURM_NTASKS_PER_NODE:-1}))}
unset DEONTIC_CLUSTER
((SLURM_NTASKS == 1)) || export DEONTIC_CLUSTER=slurm
[[ ! $SLURM_GPUS_PER_NODE ]] || export JAX_PLATFORMS=${JAX_PLATFORMS:-cuda,cpu}
# Some releases of srun do not inherit this from sbatch.
[[ ! $SLURM_CPUS_PER_TASK ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# Slurm signals the tasks itself. This script has to outlive them, or their save is cut short.
trap : TERM
status=0
# The first task to exit must not kill one that is still saving, nor leave one to hang for ever.
srun --export=ALL --kill-on-bad-exit=0 --wait=300 "$@" || status=$?

# A job that is no longer running was cancelled, or has been requeued by Slurm.
if ((status == 143)) && [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
  if ((${SLURM_RESTART_COUNT:-0} < restarts)); then
    echo "The run was interrupted. Requeueing job $job." >&2
    scontrol requeue "$job"
  else
    echo "Job $job has used its $restarts restarts. Submit the same command to resume." >&2
  fi
fi
exit "$status"
