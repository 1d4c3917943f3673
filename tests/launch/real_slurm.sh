#!/usr/bin/env bash
# Runs launch/slurm.sh under a private single-node Slurm with two make-believe GPUs. It lives in a
# temporary folder and in namespaces of its own, whose only network is loopback.
# Needs root, and Debian's slurm-wlm, munge and iproute2.
#
# Usage: tests/launch/real_slurm.sh
#          Checks the launcher with a stand-in for deontic.
#        tests/launch/real_slurm.sh --config CONFIG [--config.KEY=VALUE ...]
#          Trains in two processes on CPUs: signal before the time limit, requeue, finish. Models
#          must be on disk, and the run must go on for a minute after its first logged step.
#
# DEONTIC names the real command. PATIENCE is the seconds to wait for each event (900).
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
launcher=$here/../../launch/slurm.sh

if [[ ${1:-} == --help ]]; then sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0" && exit; fi

if [[ $$ != 1 ]]; then
  for program in slurmctld slurmd munged ip; do
    command -v $program >/dev/null || { echo "$program is missing. See --help." >&2 && exit 2; }
  done
  STAGE=$(mktemp -d)
  export STAGE
  trap 'rm -rf "$STAGE"' EXIT
  # Every daemon and job ends with the first process of the namespace.
  unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
  exit
fi

fail() {
  tail -n 30 "$STAGE"/{slurmctld,slurmd}.log "$STAGE"/*.out >&2 || true
  echo "FAILED: $*" >&2
  exit 1
}
trap 'exit 130' INT TERM

await() { # COMMAND...
  local deadline=$((SECONDS + ${PATIENCE:-900}))
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited in vain for: $*"
    sleep 1
  done
}

start_cluster() {
  hostname localhost
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, glibc resolves no name for Slurm.
  chmod 755 "$STAGE"
  mkdir "$STAGE"/{state,spool,calls}
  mknod "$STAGE/gpu0" c 1 3
  mknod "$STAGE/gpu1" c 1 5
  echo "Name=gpu File=$STAGE/gpu[0-1]" >"$STAGE/gres.conf"
  export SLURM_CONF=$STAGE/slurm.conf
  cat >"$SLURM_CONF" <<CONF
ClusterName=private
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$STAGE/munge.socket,cred_expire=10
StateSaveLocation=$STAGE/state
SlurmdSpoolDir=$STAGE/spool
SlurmctldPidFile=$STAGE/slurmctld.pid
SlurmdPidFile=$STAGE/slurmd.pid
SlurmctldLogFile=$STAGE/slurmctld.log
SlurmdLogFile=$STAGE/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MinJobAge=3600
GresTypes=gpu
NodeName=localhost CPUs=2 Gres=gpu:2
PartitionName=low Nodes=localhost Default=YES PriorityTier=1
PartitionName=high Nodes=localhost PriorityTier=2
CONF
  mungekey --create --keyfile="$STAGE/munge.key"
  munged --key-file="$STAGE/munge.key" --socket="$STAGE/munge.socket" \
    --pid-file="$STAGE/munge.pid" --log-file="$STAGE/munge.log" --seed-file="$STAGE/munge.seed"
  slurmctld
  slurmd
  await node_is_idle
  echo "$(sinfo --version) is up."
}

node_is_idle() { [[ $(sinfo --noheader --partition=low --format=%T) == idle ]]; }

shows() { [[ $(scontrol --oneliner show job "$1") =~ $2 ]]; } # JOB PATTERN

expect() { shows "$@" || fail "job $1 lacks $2: $(scontrol show job "$1")"; }

has_ended() { shows "$1" 'JobState=(COMPLETED|FAILED|CANCELLED|TIMEOUT|NODE_FAIL)'; }

has_left_run() { shows "$1" "JobState=PENDING.*Restarts=$2" || has_ended "$1"; } # JOB RESTARTS

submit() {
  "$launcher" --no-check --workdir "$STAGE/run" "$@" -- --parsable --time=60 "--output=$STAGE/%j.out"
}

# Brings the time limit near, so that Slurm sends the warning that the launcher asked for.
run_out_of_time() { # JOB RESTARTS
  scontrol update "JobId=$1" "TimeLimit=$(((SECONDS - began) / 60 + 5))"
  await has_left_run "$@"
  expect "$1" "JobState=PENDING.*Restarts=$2"
  scontrol update "JobId=$1" TimeLimit=60
}

check_training() {
  local job
  export DEONTIC=${DEONTIC:-$here/../../.venv/bin/deontic} JAX_PLATFORMS=cpu HF_HUB_OFFLINE=1
  job=$(submit --gpus-per-node 2 "$@") began=$SECONDS
  await has_logged "$job"
  expect "$job" JobState=RUNNING
  run_out_of_time "$job" 1
  await has_ended "$job"
  expect "$job" 'JobState=COMPLETED.*Restarts=1'
  cat "$STAGE/$job.out" "$STAGE/run/results.json"
  echo "ok: two processes saved before the time limit, were requeued, and finished"
}

has_logged() { [[ -s $STAGE/run/metrics.jsonl ]] || has_ended "$1"; }

calls() { # NAME: the files in which the stand-in recorded it
  local file
  for file in "$STAGE"/calls/*; do
    if [[ -e $file && $(head -zn 1 "$file" | tr -d '\0') == "$1" ]]; then echo "$file"; fi
  done
}

counts() { [[ $(calls "$1" | wc -l) == "$2" ]]; } # NAME COUNT

passed() {
  echo "ok: $*"
  rm -f "$STAGE"/calls/*
}

check_time_limit() {
  local job file awkward
  # shellcheck disable=SC2016
  awkward=('--config.a=two  "words", it'\''s $(id) `id` %j * \n' $'--config.b=one\ntwo\n')
  job=$(PLAN='wait wait 0' submit --config c --gpus-per-node 2 "${awkward[@]}" --config.c :)
  for restarts in 1 2; do
    await counts waiting $((2 * restarts))
    began=$SECONDS
    run_out_of_time "$job" $restarts
    counts saved $((2 * restarts)) || fail "a task did not finish its save"
  done
  await has_ended "$job"
  expect "$job" 'JobState=COMPLETED.*Restarts=2'
  counts deontic 6 || fail "two tasks did not run three times each"
  printf '%s\0' deontic train --config=c "--workdir=$STAGE/run" "${awkward[@]}" --config.c=: \
    '<environment>' >"$STAGE/expected"
  for file in $(calls deontic); do
    cmp -n "$(wc -c <"$STAGE/expected")" "$STAGE/expected" "$file" || fail "arguments changed"
    for setting in DEONTIC_CLUSTER=slurm CUDA_VISIBLE_DEVICES=0,1 JAX_PLATFORMS=cuda,cpu; do
      grep -qzx $setting "$file" || fail "a task lacks $setting"
    done
  done
  [[ $(grep -c 'does wait' "$STAGE/$job.out") == 4 ]] || fail "a restart overwrote the log"
  passed "saved before the time limit and requeued, twice, then finished; arguments unchanged"
}

check_mistake() {
  local job
  job=$(PLAN=2 submit --config c --gpus-per-node 2)
  await has_ended "$job"
  expect "$job" 'JobState=FAILED.*Restarts=0.*ExitCode=2:0'
  passed "a mistake is not requeued"
}

check_cancelling() {
  local job
  job=$(PLAN='wait' submit --config c --gpus-per-node 2)
  await counts waiting 2
  scancel "$job"
  await has_left_run "$job" 1
  expect "$job" 'JobState=CANCELLED.*Restarts=0'
  counts saved 2 || fail "a task did not finish its save"
  passed "a cancelled job saves, and stays cancelled"
}

check_preemption() { # GRACE_SECONDS
  local job
  scontrol update PartitionName=low "GraceTime=$1"
  job=$(PLAN='wait 0' submit --config c --gpus-per-node 2)
  await counts waiting 2
  sbatch --quiet --partition=high --ntasks=2 --output=/dev/null --wrap=true
  await has_ended "$job"
  expect "$job" 'JobState=COMPLETED.*Restarts=1'
  counts saved 2 || fail "a task did not finish its save"
  passed "a job pre-empted with $1 s of grace saves, is requeued, and finishes"
}

check_sweep() {
  local job index
  job=$(PLAN='0,0,143 0' submit --sweep sweep.py) # The last point has the array's own id.
  await counts deontic 4
  for index in 0 1 2; do
    await has_ended "${job}_$index"
    expect "${job}_$index" "JobState=COMPLETED.*Restarts=$((index / 2))"
    calls deontic | xargs grep -qzx -- "--index=$index" || fail "point $index did not run"
  done
  passed "a sweep is an array, whose interrupted job alone is requeued"
}

start_cluster
if (($#)); then
  check_training "$@"
else
  ln -s "$here/stand_in.sh" "$STAGE/deontic"
  export DEONTIC=$STAGE/deontic SAVE_SECONDS=3
  unset JAX_PLATFORMS
  check_mistake
  check_sweep
  check_cancelling
  check_preemption 0
  check_preemption 60
  check_time_limit
fi
