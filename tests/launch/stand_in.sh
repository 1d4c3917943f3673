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
  export SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=$nodes SLURM_NTASKS_PER_NODE=$tasks
  [[ $OLD_SLURM ]] || export SLURM_NTASKS=$((nodes * tasks))
  for index in $(seq 0 "${last:-0}"); do
    [[ ! $last ]] || export SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=$index
    "$STAGE/slurm_script" "${@:2}" || record failed "$?"
  done
}

as_srun() {
  while [[ $1 == --* ]]; do shift; done
  exec "$@"
}

# A check is recorded under its own name. CHECKER may name a real `deontic` to make it.
as_check() {
  [[ ! $CHECKER ]] || exec "$CHECKER" -m deontic_jax "$@"
  echo "{\"needs_pytorch\": ${PYTORCH:-false}}"
  exit "${FAIL_CHECK:-0}"
}

# A request passes through the states in GRANT, one at each look. It has a TPU once it is ACTIVE.
as_queue() { # ACTION
  local state
  case $1 in
    create) [[ ! -e $STAGE/request ]] && echo ACCEPTED >"$STAGE/request" ;;
    delete)
      rm "$STAGE/request"
      [[ ! -e $STAGE/tpu ]] || remove_tpu
      ;;
    list)
      [[ -e $STAGE/request ]] || return 0
      if [[ ! -e $STAGE/tpu ]]; then
        state=$(next grant "${GRANT:-WAITING_FOR_RESOURCES PROVISIONING ACTIVE}")
        [[ $state != ACTIVE ]] || boot
      elif [[ $(<"$STAGE/tpu") == PREEMPTED ]]; then
        state=SUSPENDED,SERVICE
      fi
      echo "pod,${state:-ACTIVE}" | tr , '\t'
      ;;
  esac
}

on_worker() { # WORKER COMMAND...
  mkdir -p "$STAGE/workers/$1" && cd "$STAGE/workers/$1"
  env -i PATH="$PATH" STAGE="$STAGE" PLAN="$PLAN" FAIL_INSTALL="$FAIL_INSTALL" HOME="$PWD/root" \
    FAIL_DESCRIBE="$FAIL_DESCRIBE" WORKER="$1" "${@:2}"
}

boot() {
  local worker
  echo READY >"$STAGE/tpu"
  [[ -e $STAGE/startup ]] || return 0
  for worker in $(seq 0 $((${WORKERS:-2} - 1))); do on_worker "$worker" bash "$STAGE/startup" >&2; done
}

remove_tpu() {
  local worker
  rm "$STAGE/tpu"
  mv "$STAGE/workers" "$STAGE/gone.$BASHPID" 2>/dev/null || return 0
  for worker in "$STAGE/gone.$BASHPID"/*; do
    flock -n "$worker/deontic/run.lock" true || kill -KILL -- "-$(<"$worker/deontic/group")" || true
    [[ ! -e $worker/root/service ]] || kill -KILL "$(<"$worker/root/service")" || true
  done 2>/dev/null
}

# One service for each worker, whose process id is in ~/service.
as_systemctl() {
  local command
  [[ $1 != enable ]] || exec cp "$2" ~/enabled
  [[ ! -e ~/service ]] || kill -KILL "$(<~/service)" 2>/dev/null || true
  read -ra command < <(sed -n 's/^ExecStart=//p' ~/enabled)
  setsid "${command[@]}" </dev/null >/dev/null 2>&1 &
  echo $! >~/service
}

# The TPU is named "pod". $STAGE/tpu holds its state, and $STAGE/workers/N is a worker's home.
# FAIL_SSH, FAIL_LIST and FAIL_CREATE list the statuses of successive calls.
as_gcloud() {
  [[ $1 != config ]] || exec echo a-project
  [[ $1 != storage ]] || exit "${FAIL_BUCKET:-0}"
  [[ "$1 $2 $3" == "compute tpus tpu-vm" || "$1 $2 $3" == "compute tpus queued-resources" ]]
  local action=$4 words=() command workers worker status=0 fail=FAIL_${4^^}
  for word in "${@:5}"; do
    case $word in
      --worker=all) workers=$(seq 0 $((${WORKERS:-2} - 1))) ;;
      --worker=*) workers=${word#*=} ;;
      --command=*) command=${word#*=} ;;
      --metadata-from-file=startup-script=*) cp "${word#*=*=}" "$STAGE/startup" ;;
      -*) ;;
      *) words+=("$word") ;;
    esac
  done
  [[ $(next "$action" "${!fail:-0}") == 0 ]]
  if [[ $3 == queued-resources ]]; then
    as_queue "$action"
    return
  fi
  case $action in
    describe) [[ ! -e $STAGE/request ]] || echo pod ;;
    list)
      printf 'pod-2\tREADY\n'
      [[ ! -e $STAGE/tpu ]] || printf 'pod\t%s\n' "$(<"$STAGE/tpu")"
      ;;
    create) [[ ! -e $STAGE/tpu ]] && boot ;;
    delete) [[ ! -e $STAGE/request ]] && remove_tpu ;;
    ssh | scp)
      [[ $(<"$STAGE/tpu") == READY ]]
      for worker in $workers; do
        mkdir -p "$STAGE/workers/$worker" && cd "$STAGE/workers/$worker"
        if [[ $action == scp ]]; then
          cp "${words[@]:0:${#words[@]}-1}" "${words[-1]#pod:}"
          continue
        fi
        for _ in $(seq "${SSH_REPEATS:-1}"); do # gcloud repeats a command if its connection drops.
          on_worker "$worker" sh -c "$command" || status=$?
        done
      done
      exit "$status"
      ;;
    *) exit 1 ;;
  esac
}

case $name in
  sleep) [[ ! -e $STAGE/over && -d $STAGE ]] && exec /bin/sleep 0.05 || exit 1 ;;
  date) exec cat "$STAGE/clock" ;;
  sudo) exec "${@:2}" ;;
  deontic) [[ $* != *' --check '* ]] || name=check ;;
esac
record "$name" "$@"
case $name in
  check | deontic | gcloud | sbatch | srun | systemctl) "as_$name" "$@" ;;
  squeue) echo "${JOB_STATE:-RUNNING}" ;;
  nvidia-smi)
    [[ $1 != *driver_version* ]] || exec echo "${CARD:-580.65.06, 8.0}"
    [[ ${GPUS:-2} != 0 ]] && seq 0 $((${GPUS:-2} - 1))
    ;;
  python3) mkdir -p uv/bin && ln -sf "$STAGE/bin/deontic" uv/bin/uv ;;
  install.sh)
    mkdir -p "${0%/*}/../.venv/bin"
    ln -sf "$STAGE/bin/deontic" "${0%/*}/../.venv/bin/deontic"
    [[ ! $WORKER ]] || exit "${FAIL_INSTALL:-0}"
    ;;
esac
