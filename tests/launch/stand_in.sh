#!/usr/bin/env bash
# Acts as the program whose name it is linked under, and records each call in $STAGE/calls.
set -eo pipefail
name=${0##*/}

record() { # NAME ARGUMENT...
  local calls=("$STAGE"/calls/*)
  [[ -e ${calls[0]} ]] || calls=()
  { printf '%s\0' "$@" '<environment>' && env -0; } >"$STAGE/call.$BASHPID"
  mv "$STAGE/call.$BASHPID" "$STAGE/calls/$((10000 + ${#calls[@]})).$BASHPID"
}

# Prints the next word of a list, and its last word from then on.
next() { # COUNTER LIST
  local words count
  read -ra words <<<"$2"
  echo >>"$STAGE/count.$1"
  count=$(wc -l <"$STAGE/count.$1")
  echo "${words[count > ${#words[@]} ? ${#words[@]} - 1 : count - 1]}"
}

# PLAN has a word for each attempt, such as "wait,1 0". Commas part what each process does:
# exit with a status, `wait` for SIGTERM, or lose its machine to a `reboot` or a `preempt`.
as_deontic() {
  local process=${WORKER:-${SLURM_PROCID:-0}} actions action
  if [[ $* == *' --list '* ]]; then seq -f '{"index": %g}' "${POINTS:-3}" && exit "${FAIL_LIST:-0}"; fi
  process=${SLURM_ARRAY_TASK_ID:-$process}
  IFS=, read -ra actions <<<"$(next "$SLURM_JOB_ID.$process" "${PLAN:-0}")"
  action=${actions[process]:-${actions[0]}}
  echo "Process $process does $action."
  case $action in
    wait)
      trap 'trap "" TERM; /bin/sleep "${SAVE_SECONDS:-0}"; record saved; exit 143' TERM
      record waiting
      while [[ ! -e $STAGE/over && -d $STAGE ]]; do /bin/sleep 0.1 || true; done
      ;;
    preempt) echo PREEMPTED >"$STAGE/tpu" && kill -KILL 0 ;;
    reboot) kill -KILL 0 ;;
    *) exit "$action" ;;
  esac
}

as_sbatch() {
  local nodes tasks last
  while [[ $1 == --* ]]; do
    case $1 in
      --array=0-*) last=${1##*-} ;;
      --nodes=*) nodes=${1#*=} ;;
      --ntasks-per-node=*) tasks=${1#*=} ;;
      --gpus-per-node=*) export SLURM_GPUS_PER_NODE=${1#*=} ;;
      --cpus-per-task=*) export SLURM_CPUS_PER_TASK=${1#*=} ;;
    esac
    shift
  done
  cp "$1" "$STAGE/slurm_script" # As Slurm does.
  export SLURM_JOB_ID=7 SLURM_NTASKS=$((nodes * tasks))
  for index in $(seq 0 "${last:-0}"); do
    [[ ! $last ]] || export SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=$index
    "$STAGE/slurm_script" "${@:2}" || record failed "$?"
  done
}

as_srun() {
  while [[ $1 == --* ]]; do shift; done
  exec "$@"
}

# The TPU is named "pod". $STAGE/tpu holds its state, and $STAGE/workers/N is a worker's home.
# FAIL_SSH, FAIL_LIST and FAIL_CREATE list the statuses of successive calls.
as_gcloud() {
  [[ "$1 $2 $3" == "compute tpus tpu-vm" ]]
  local action=$4 words=() command workers worker status=0 fail=FAIL_${4^^}
  for word in "${@:5}"; do
    case $word in
      --worker=all) workers=$(seq 0 $((${WORKERS:-2} - 1))) ;;
      --worker=*) workers=${word#*=} ;;
      --command=*) command=${word#*=} ;;
      -*) ;;
      *) words+=("$word") ;;
    esac
  done
  [[ $(next "$action" "${!fail:-0}") == 0 ]]
  case $action in
    list)
      printf 'pod-2\tREADY\n'
      [[ ! -e $STAGE/tpu ]] || printf 'pod\t%s\n' "$(<"$STAGE/tpu")"
      ;;
    create) [[ ! -e $STAGE/tpu ]] && echo READY >"$STAGE/tpu" ;;
    delete)
      rm "$STAGE/tpu"
      for worker in "$STAGE"/workers/*/deontic; do
        flock -n "$worker/run.lock" true || kill -KILL -- "-$(<"$worker/group")"
      done 2>/dev/null || true
      rm -rf "$STAGE/workers"
      ;;
    ssh | scp)
      [[ $(<"$STAGE/tpu") == READY ]]
      for worker in $workers; do
        mkdir -p "$STAGE/workers/$worker" && cd "$STAGE/workers/$worker"
        if [[ $action == scp ]]; then
          cp "${words[@]:0:${#words[@]}-1}" "${words[-1]#pod:}"
          continue
        fi
        for _ in $(seq "${SSH_REPEATS:-1}"); do # gcloud repeats a command if its connection drops.
          env -i PATH="$PATH" STAGE="$STAGE" PLAN="$PLAN" FAIL_INSTALL="$FAIL_INSTALL" \
            WORKER="$worker" sh -c "$command" || status=$?
        done
      done
      exit "$status"
      ;;
    *) exit 1 ;;
  esac
}

[[ $name != sleep ]] || exec /bin/sleep 0.05
record "$name" "$@"
case $name in
  deontic | sbatch | srun | gcloud) "as_$name" "$@" ;;
  squeue) echo "${JOB_STATE:-RUNNING}" ;;
  nvidia-smi) [[ ${GPUS:-2} != 0 ]] && seq 0 $((${GPUS:-2} - 1)) ;;
  python3) mkdir -p uv/bin && ln -sf "$STAGE/bin/deontic" uv/bin/uv ;;
  install.sh)
    mkdir -p "${0%/*}/../.venv/bin"
    ln -sf "$STAGE/bin/deontic" "${0%/*}/../.venv/bin/deontic"
    exit "${FAIL_INSTALL:-0}"
    ;;
esac
