#!/usr/bin/env bash
# Trains on a Cloud TPU VM or pod: sends this checkout and your files, installs, starts the run,
# follows it, and restarts it after a pre-emption. The run outlives this script and its connection.
# The same command attaches to it again, or resumes it.
#
# Usage: launch/tpu.sh --tpu NAME --zone ZONE --config CONFIG --workdir gs://BUCKET/DIR
#                      [--config.KEY=VALUE ...] [OPTIONS] [--create -- GCLOUD FLAGS]
#        launch/tpu.sh --tpu NAME --zone ZONE --stop | --delete [--queued]
#
#   --sweep FILE  In place of --config: each worker runs its share of the sweep on its own chips.
#   --create      Create the TPU if it is missing, and again when it is pre-empted. THIS COSTS MONEY.
#                 Flags after -- go to `gcloud compute tpus tpu-vm create`:
#                 -- --accelerator-type=v5litepod-16 --version=v2-alpha-tpuv5-lite --spot
#   --queued      The TPU is a queued resource of the same name. With --create, flags after -- go to
#                 `gcloud compute tpus queued-resources create`, which takes --runtime-version.
#   --max-hours N The TPU deletes itself N hours from now, even if this script has ended.
#   --delete      Delete the TPU when the run finishes or fails. With no run given, delete it now.
#   --stop        Have the run on the TPU save and exit.
#   --send PATH   Send this file or folder too, such as a corpus. Repeatable. The config, and the
#                 data files and the model that flags name, are sent anyway.
#   --env NAME    Give the run this variable of yours, such as HF_TOKEN. Repeatable.
#   --restarts N  Give up after this many restarts (20).
#   --no-check    Start without first reading the config, the data and the weights here.
#   --dry-run     Print the commands and run nothing.
set -eo pipefail
# shellcheck source=launch/command_line.sh
source "$(dirname "${BASH_SOURCE[0]}")/command_line.sh"

tpu='' zone='' create='' delete='' stop='' queued='' hours='' deadline='' restarts=20 extras=tpu,gcs
files=() variables=()

switch() {
  case $1 in
    --create) create=1 ;;
    --delete) delete=1 ;;
    --stop) stop=1 ;;
    --queued) queued=1 ;;
    *) return 1 ;;
  esac
}

option() {
  case $1 in
    --tpu) tpu=$2 ;;
    --zone) zone=$2 ;;
    --sweep) sweep=$2 ;;
    --send) send "$2" ;;
    --restarts) require_count "$@" 0 && restarts=$2 ;;
    --max-hours) require_count "$@" 1 && hours=$2 ;;
    --env)
      [[ $2 =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]] || refuse "--env takes a variable's name, with no value."
      printenv "$2" >/dev/null || refuse "--env $2 names no exported variable."
      variables+=("$2")
      ;;
    *) return 1 ;;
  esac
}

# What the workers get

# A file keeps its relative path on the workers, so that the config needs no rewriting.
send() {
  [[ $1 != [/~]* && /$1/ != */../* ]] ||
    refuse "$1 cannot be sent. Copy or link it under the current folder, and give a relative path."
  [[ -e $1 ]] || refuse "$1 does not exist."
  files+=("./$1")
}

send_named_files() {
  local flag value
  [[ $config != *.py ]] || send "$config"
  [[ ! $sweep ]] || send "$sweep"
  for flag in "${overrides[@]}"; do
    value=${flag#*=}
    case ${flag%%=*} in
      --config.data.train | --config.data.dev | --config.data.test | --config.data.unlabelled)
        # An absolute path that is not here may be on a disk of the workers, with --no-check.
        [[ ! $value || ($value == /* && ! -e $value) ]] || send "$value"
        ;;
      --config.model.pretrained) [[ ! -e $value && $value != '~'* ]] || send "$value" ;;
    esac
  done
}

# Packed once, so that a restart runs the same code on the same data.
pack() {
  local name
  export COPYFILE_DISABLE=1 # macOS would add a ._ file for each file.
  run tar -czhf "$parcel/code.tgz" --exclude=__pycache__ -C "$root" \
    setup.py pyproject.toml README.md deontic_jax launch
  run tar -czhf "$parcel/files.tgz" -T /dev/null "${files[@]}"
  run cp "$root/launch/tpu_worker.sh" "$parcel"
  if [[ $dry_run ]]; then
    echo "# $parcel/job.sh holds${variables[*]:+ ${variables[*]} and} this command:"
    quote deontic "${arguments[@]}"
    return
  fi
  { # In a file, no shell on the way reads the arguments, and no process list shows a token.
    for name in "${variables[@]}"; do quote export "$name=$(printenv "$name")"; done
    echo "arguments=($(quote "${arguments[@]}"))"
  } >"$parcel/job.sh"
  chmod 600 "$parcel/job.sh"
}

pack_limit() {
  local project
  [[ ! $dry_run ]] || { echo "# $parcel/tpu_limit.sh deletes $tpu after $hours hours." && return; }
  project=$(gcloud config get-value project 2>/dev/null </dev/null) || true
  [[ $project ]] || refuse "gcloud has no project. Run gcloud init, or set CLOUDSDK_CORE_PROJECT."
  {
    echo '#!/usr/bin/env bash'
    quote declare "tpu=$tpu" "zone=$zone" "project=$project" "deadline=$deadline"
    cat "$root/launch/tpu_limit.sh"
  } >"$parcel/tpu_limit.sh"
}

# The check sees only the files and the variables that the workers get.
check_as_a_worker() {
  local name bucket=${workdir#gs://} listing=(gcloud storage ls)
  [[ ! $no_check ]] || return 0
  listing+=("gs://${bucket%%/*}")
  if [[ $dry_run ]]; then
    quote "${listing[@]}"
  elif ! "${listing[@]}" </dev/null >/dev/null; then
    refuse "The bucket of $workdir cannot be read. If only the TPU may read it, add --no-check."
  fi
  workdir='' install_with ''
  [[ $deontic != */* || $deontic == /* ]] || deontic=$PWD/$deontic
  run mkdir "$parcel/files"
  run tar -xzf "$parcel/files.tgz" -C "$parcel/files"
  (
    for name in "${!DEONTIC_@}" HF_TOKEN PYTHONPATH; do
      [[ " DEONTIC_CACHE ${variables[*]} " == *" $name "* ]] || unset "$name"
    done
    run cd "$parcel/files"
    check "${arguments[@]}" "--workdir=$parcel/workdir" # Yours may need the TPU's credentials.
    [[ $dry_run ]] || echo "$checked" >"$parcel/checked"
  )
  [[ $dry_run ]] || ! grep -q '"needs_pytorch": true' "$parcel/checked" || extras+=,reference
}

# Calls to gcloud

tpu_vm() { run gcloud compute tpus tpu-vm "$1" "--zone=$zone" --quiet "${@:2}" </dev/null; }

queue() { run gcloud compute tpus queued-resources "$1" "--zone=$zone" --quiet "${@:2}" </dev/null; }

# As a startup script, the limit also holds for a TPU that is granted after this script has died.
create_tpu() {
  local flags=()
  [[ ! $hours ]] || flags+=("--metadata-from-file=startup-script=$parcel/tpu_limit.sh")
  if [[ $queued ]]; then
    [[ ! $hours ]] || flags+=("--valid-until-duration=$((deadline - $(date +%s)))s")
    queue create "$tpu" "--node-id=$tpu" "${flags[@]}" "${passed_on[@]}"
  else
    tpu_vm create "$tpu" "${flags[@]}" "${passed_on[@]}"
  fi
}

delete_tpu() { if [[ $queued ]]; then queue delete "$tpu" --force; else tpu_vm delete "$tpu"; fi; }

# Without the keep-alive, ssh would wait for ever on a worker that was pre-empted.
on_workers() { tpu_vm ssh "$tpu" --ssh-flag=-oServerAliveInterval=30 "--worker=$1" "--command=$2"; }

# `describe` fails alike for a missing TPU and a lost connection. A list tells them apart.
listed() { # tpu_vm|queue FIELDS
  "$1" list "--format=value(name.basename(),$2)" |
    awk -v name="$tpu" '$1 == name { $1 = ""; state = substr($0, 2) } END { print state ? state : "MISSING" }'
}

tpu_state() {
  local request=ACTIVE state
  [[ ! $queued ]] || request=$(listed queue state.state,state.stateInitiator) || return
  case $request in
    ACTIVE*)
      state=$(listed tpu_vm state) || return
      [[ ! $queued || $state != MISSING ]] || state=ACTIVE # The request is about to change too.
      echo "$state"
      ;;
    'SUSPENDED SERVICE') echo PREEMPTED ;;
    *) echo "${request% *}" ;;
  esac
}

# For calls that repeat: what gcloud says of its connections is shown only if it fails.
ask_workers() {
  on_workers all "mkdir -p deontic; if [ -s deontic/tpu_worker.sh ]; then $worker $1; else $2; fi" \
    2>"$parcel/errors" || { cat "$parcel/errors" >&2 && return 1; }
}

# All workers are set up before any starts, since they wait only a few minutes for each other.
set_up() {
  tpu_vm scp --scp-flag=-oServerAliveInterval=30 --worker=all \
    "$parcel"/{job.sh,code.tgz,files.tgz,tpu_worker.sh} "$tpu:deontic/" &&
    on_workers all "$worker setup $extras"
}

set_limit() {
  tpu_vm scp --scp-flag=-oServerAliveInterval=30 --worker=all "$parcel/tpu_limit.sh" "$tpu:deontic/" &&
    on_workers all "sudo -H bash deontic/tpu_limit.sh set \"\$PWD/deontic\""
}

start_run() {
  local k workers
  if [[ ! $sweep ]]; then
    on_workers all "$worker start $job"
  elif [[ $dry_run ]]; then
    on_workers K "$worker start $job K/N"
  else
    workers=$(grep -c . <<<"$states")
    for ((k = 0; k < workers; k++)); do on_workers $k "$worker start $job $k/$workers" || return; done
  fi
}

# Following the run

finish() { # STATUS MESSAGE
  note "$2"
  if [[ $delete ]]; then delete_tpu && billed=''; fi
  [[ $1 != 0 || ! $delete || ! $billed ]] || exit 1
  exit "$1"
}

# The workers stop the run five minutes before the deadline, and then delete the TPU themselves.
is_late() { [[ $hours ]] && (($(date +%s) >= deadline - $1)); } # SECONDS_BEFORE_THE_DEADLINE

end_at_limit() {
  delete=$ours
  [[ $state != MISSING ]] || delete='' billed=''
  finish 143 "The limit of $hours hours is reached. The same command resumes."
}

count_restart() {
  ((restarts-- > 0)) || finish 1 "$1, and no restart is left. The same command resumes."
  note "$1. Restarting."
  following=''
}

any() { grep -qxE "$1" <<<"$states"; }

all() { ! grep -qvxE "$1" <<<"$states"; }

# One look at a TPU that is ready. It fails if the workers could not be reached or set up.
tend() {
  local status interrupted='143|lost|idle'
  states=$(ask_workers "status $job" 'echo state=idle' | sed -n 's/^state=//p') || return
  [[ $states ]] || return
  if any other; then
    refuse "$tpu is running another command. Wait for it, or end it with --stop."
  fi
  ask_workers log : || return
  if any running; then following=1 unused=''; else unused=1; fi
  if [[ $hours && ! $limited ]]; then
    set_limit || return
    limited=1 ours=1
  fi
  # Once the workers have begun to stop, they are left the time to save.
  if ! { [[ $following ]] && all 0; } && is_late 300; then
    any running || end_at_limit
    return 0
  fi

  if [[ $following ]]; then
    if all 0; then finish 0 "The run is in $workdir."; fi
    if all 'running|0'; then return; fi
    if any stopped; then note "The run was stopped. The same command resumes." && exit 143; fi
    # A sweep's other shares go on when one fails. Otherwise all workers stop, or restart, together.
    if [[ $sweep ]] && any running && ! any "$interrupted"; then return; fi
    if any running; then on_workers all "$worker halt" && ask_workers log : || return; fi
    if any 2; then finish 2 "The run ended with an error; see its message above."; fi
    if ! any "$interrupted"; then # When one worker is lost, the others crash.
      status=$(grep -m 1 -vxE 'running|0' <<<"$states")
      finish "$status" "The run failed with status $status."
    fi
    count_restart "The run was interrupted"
  fi

  note "Setting up $tpu."
  set_up || return
  following=1 unused=''
  start_run && note "The run has started. It goes on if this script ends."
}

follow() {
  # following: the workers' states are of this run. unused: the TPU is known to run nothing.
  # ours: this script created it or gave it its deadline. limited: the workers confirmed that.
  local state states following='' unused='' replacing='' ours='' limited='' failures=0
  state=$(tpu_state) || exit 1
  while true; do
    if is_late 0 || { [[ $state != READY ]] && is_late 300; }; then end_at_limit; fi
    case $state in
      READY)
        billed=1 replacing=''
        if tend; then
          failures=0
        elif ((++failures == 5)); then
          [[ ! $hours || $limited || ! $ours ]] || delete=1 # It might never delete itself.
          [[ $unused ]] || delete=''
          finish 1 "The workers of $tpu could not be reached or set up, five times in a row."
        fi
        ;;
      PREEMPTED | TERMINATED)
        billed=''
        [[ $create ]] || finish 1 "$tpu was pre-empted. To replace it and resume, add --create."
        [[ $replacing ]] || count_restart "$tpu was pre-empted"
        replacing=1
        if delete_tpu; then state=MISSING && continue; fi
        ;;
      MISSING)
        if [[ $billed ]]; then billed='' && note "$tpu was deleted by someone else." && exit 1; fi
        [[ $create ]] || refuse "There is no TPU $tpu in $zone. To create one and pay for it, add --create."
        if create_tpu; then
          billed=1 unused=1 ours=1 limited='' failures=0 state=READY
          [[ ! $queued ]] || state=ACCEPTED replacing=''
          continue
        fi
        [[ $replacing ]] || { note "Creating $tpu failed. Check that none was left behind." && exit 1; }
        note "$tpu could not be created again yet." # Capacity is often short after a pre-emption.
        ;;
      FAILED) billed='' delete=1 && finish 1 "The request for $tpu failed or expired." ;;
      STOPPED | SUSPENDED | HIDDEN | UNKNOWN) note "$tpu is $state. Start or delete it first." && exit 1 ;;
      ACCEPTED | WAITING_FOR_RESOURCES | PROVISIONING) billed=1 && note "$tpu is $state. Waiting." ;;
      *) note "$tpu is $state. Waiting." ;;
    esac
    sleep 60
    state=$(tpu_state) || state="out of reach"
  done
}

leave() {
  local command=("$0" --tpu "$tpu" --zone "$zone" --delete ${queued:+--queued})
  rm -rf "$parcel"
  [[ ! $billed ]] ||
    note "$tpu is still billed${queued:+, or will be once granted}. To delete it: $(quote "${command[@]}")"
}

parse "$@"
[[ $tpu =~ ^[a-z][a-z0-9-]*$ && $zone ]] ||
  refuse "Give --zone, and --tpu with a name of lower-case letters, digits and hyphens."
require_program gcloud "Install the Google Cloud CLI, and run gcloud init."
worker="bash deontic/tpu_worker.sh"

if [[ $stop$delete && ! $config$sweep$workdir$create$hours${overrides[*]} ]]; then
  [[ ! $stop ]] || on_workers all "[ ! -s deontic/tpu_worker.sh ] || $worker stop"
  [[ ! $delete ]] || delete_tpu
  exit
fi

require_run
[[ ! $stop ]] || refuse "--stop takes only --tpu and --zone."
[[ $workdir == gs://?* ]] || refuse "--workdir must be a gs:// path, which outlives the TPU."
version=--${queued:+runtime-}version
if [[ $create && " ${passed_on[*]}" != *" $version"* ]]; then
  refuse "--create needs gcloud's flags after --, at least --accelerator-type and $version."
fi
if [[ $hours && " ${passed_on[*]}" =~ " --metadata-from-file"|startup-script ]]; then
  refuse "--max-hours needs the startup script and --metadata-from-file for itself. Drop yours."
fi
[[ ! $hours ]] || deadline=$(($(date +%s) + hours * 3600))
send_named_files
job=$(printf '%s\0' "${arguments[@]}" | cksum | cut -d' ' -f1)

if [[ $dry_run ]]; then
  parcel=PARCEL
  pack
  check_as_a_worker
  [[ ! $hours ]] || pack_limit
  [[ ! $create ]] || create_tpu
  [[ ! $hours ]] || set_limit
  set_up
  start_run
  on_workers all "$worker status $job"
  [[ ! $delete ]] || delete_tpu
  exit
fi

parcel=$(mktemp -d) billed=''
trap leave EXIT
trap 'exit 130' INT
pack
check_as_a_worker
[[ ! $hours ]] || pack_limit
follow
