#!/usr/bin/env bash
# Has a TPU delete itself at a deadline, whatever becomes of tpu.sh. It runs as root on each worker,
# and leaves a systemd service that outlasts a reboot. tpu.sh defines `tpu`, `zone`, `project` and
# `deadline` (in seconds since 1970) above this line.
# Usage: tpu_limit.sh             As the startup script. It keeps a deadline that is already set.
#        tpu_limit.sh set FOLDER  Sets this deadline. The run in FOLDER saves before it.
# shellcheck disable=SC2154
set -eo pipefail
home=~/deontic-limit
PATH+=:/snap/bin # Where Ubuntu keeps gcloud.
saving_seconds=300

tpus() { gcloud compute tpus "$@" "--zone=$zone" "--project=$project" --quiet </dev/null; }

queued_resource() { tpus tpu-vm describe "$tpu" '--format=value(queuedResource.basename())'; }

arm() {
  mkdir -p "$home"
  cp "$0" "$home/limit.sh.new" && mv "$home/limit.sh.new" "$home/limit.sh"
  cat >"$home/deontic-limit.service" <<EOF
[Service]
User=root
ExecStart=/bin/bash $home/limit.sh watch

[Install]
WantedBy=multi-user.target
EOF
  systemctl enable "$home/deontic-limit.service"
  systemctl restart deontic-limit.service
}

wait_until() { while (($(date +%s) < $1)); do sleep 10; done; }

delete() {
  local request
  request=$(queued_resource) || return
  if [[ $request ]]; then
    tpus queued-resources delete "$request" --force
  else
    tpus tpu-vm delete "$tpu"
  fi
}

case $1 in
  '') [[ -e $home/limit.sh ]] || arm ;;
  set)
    if ! queued_resource >/dev/null; then
      echo "$HOSTNAME cannot delete its TPU. Its service account needs roles/tpu.admin." >&2
      exit 1
    fi
    mkdir -p "$home" && echo "$2" >"$home/folder"
    arm
    ;;
  watch)
    wait_until $((deadline - saving_seconds))
    [[ ! -s $home/folder ]] || bash "$(<"$home/folder")/tpu_worker.sh" stop &
    wait_until "$deadline"
    until delete; do sleep 60; done
    ;;
esac
