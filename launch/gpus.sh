#!/usr/bin/env bash
# Trains on the NVIDIA GPUs of this machine, in one process. The same command resumes.
#
# Usage: launch/gpus.sh --config CONFIG --workdir DIR [--config.KEY=VALUE ...] [OPTIONS]
#
#   --devices LIST  The GPUs to use, such as 0,1. By default, all that are visible.
#   --cuda 12|13    The CUDA that JAX is installed for. By default 13, if driver and cards allow.
#   --dry-run       Print the commands and run nothing.
#
# DEONTIC names the command to run. By default it is installed into .venv.
set -eo pipefail
# shellcheck source=launch/command_line.sh
source "$(dirname "${BASH_SOURCE[0]}")/command_line.sh"

# With CUDA named, the run fails where JAX would fall back to the CPU.
settings=("JAX_PLATFORMS=${JAX_PLATFORMS:-cuda,cpu}")

option() {
  [[ $1 != --cuda ]] || { choose_cuda "$@" && return; }
  [[ $1 == --devices ]] || return 1
  [[ $2 =~ ^[0-9]+(,[0-9]+)*$ ]] || refuse "--devices takes GPU numbers such as 0,1, not '$2'."
  settings+=(CUDA_DEVICE_ORDER=PCI_BUS_ID "CUDA_VISIBLE_DEVICES=$2") # As nvidia-smi numbers them.
  devices=$2
}

devices='' newest=13
parse "$@"
require_run
((${#passed_on[@]} == 0)) || refuse "Nothing may follow --. See --help."

if [[ ! $dry_run ]]; then
  present=$(nvidia-smi --query-gpu=index --format=csv,noheader 2>/dev/null) ||
    refuse "nvidia-smi finds no GPU. To train on the CPU, run deontic train."
  for device in ${devices//,/ }; do # CUDA would silently drop it, and all that follow it.
    grep -qx "$device" <<<"$present" || refuse "There is no GPU $device. See nvidia-smi -L."
  done
  # CUDA 13 needs driver 580 and a card of capability 7.5. Older drivers do not know the question.
  nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null |
    LC_ALL=C awk -F, '$1 + 0 < 580 || $2 + 0 < 7.5 { exit 1 }' || newest=12
fi

warn_of_cpu
install_with "$(cuda_extra $newest)"
run export "${settings[@]}"
run exec "$deontic" "${arguments[@]}"
