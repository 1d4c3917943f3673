#!/usr/bin/env bash
# The side of tpu.sh that runs on each worker, in ~/deontic, beside job.sh, code.tgz and files.tgz.
# gcloud repeats a command whose connection drops, so every action is safe to repeat.
# Usage: tpu_worker.sh setup EXTRAS | start JOB [K/N] | status JOB | log | halt | stop
set -eo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
home=$PWD

# A run holds this lock for as long as it lives, so a reboot leaves nothing stale.
running() { ! flock --shared --nonblock run.lock true; }

setup() {
  exec 8>setup.lock && flock 8
  if running; then echo "$HOSTNAME is in use." >&2 && exit 1; fi
  echo idle >state
  rm -rf files code/deontic_jax code/launch
  mkdir -p files code
  tar -xzf code.tgz -C code
  tar -xzf files.tgz -C files
  if [[ ! -x code/.venv/bin/pip ]]; then # TPU images come with too old a Python.
    python3 -m pip install --quiet --upgrade --target uv uv
    rm -rf code/.venv
    uv/bin/uv venv --quiet --seed --python 3.11 code/.venv
  fi
  code/launch/install.sh "$1"
}

start() {
  [[ $(<state) == idle ]] || return 0
  exec 9>run.lock && flock --wait 10 9
  echo "$1" >job
  echo lost >state # Until the run leaves its exit status here.
  setsid nohup bash tpu_worker.sh work "${@:2}" </dev/null >>log 2>&1 &
  echo $! >group
}

work() {
  local arguments status=0
  trap : TERM # Outlive the run, to record how it ended.
  export JAX_PLATFORMS=tpu,cpu
  if [[ ! $1 ]]; then
    export DEONTIC_CLUSTER=tpu
  elif [[ $1 != 0/1 ]]; then # This host's four chips alone, or it would wait for the whole pod.
    export TPU_PROCESS_BOUNDS=1,1,1 TPU_CHIPS_PER_PROCESS_BOUNDS=2,2,1 TPU_VISIBLE_CHIPS=0,1,2,3
  fi
  # shellcheck source=/dev/null
  source ./job.sh
  [[ ! $1 ]] || arguments+=("--share=$1")
  (cd files && exec "$home/code/.venv/bin/deontic" "${arguments[@]}") || status=$?
  [[ $(<state) == stopped ]] || echo "$status" >state
}

# One of: running, other (another job is running), idle, lost, stopped, or an exit status.
status() {
  local state=idle
  if [[ -e job && $(<job) == "$1" ]]; then
    if running; then state=running; else state=$(<state); fi
  elif running; then
    state=other
  fi
  echo "state=$state"
}

# The lines that have not been shown yet.
log() {
  local shown=0 lines
  [[ -e log ]] || return 0
  [[ ! -s shown ]] || shown=$(<shown)
  lines=$(wc -l <log)
  awk -v host="$HOSTNAME" "NR > $shown && NR <= $lines { print host \": \" \$0 }" log
  echo "$lines" >shown
}

halt() {
  running || return 0
  kill -TERM -- "-$(<group)" || true
  flock --shared --wait 300 run.lock true || kill -KILL -- "-$(<group)"
}

# Halts, and tells whoever follows the run not to restart it.
stop() {
  running || return 0
  echo stopped >state
  halt
}

case $1 in
  setup | start | work | status | log | halt | stop) "$@" ;;
  *) echo "This script is run by tpu.sh." >&2 && exit 2 ;;
esac
