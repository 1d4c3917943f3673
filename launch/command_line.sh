# shellcheck shell=bash disable=SC2034  # The launchers that source this file read its variables.
# The flags that all launchers take. They leave `set -u` off, since it rejects empty arrays in the
# older Bash of macOS and of many clusters.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deontic=${DEONTIC:-$root/.venv/bin/deontic}
config='' sweep='' workdir='' dry_run='' no_check='' checked='' cuda=''
overrides=() # For `deontic`, each as one word: --KEY=VALUE.
passed_on=() # All that follows `--`.

note() {
  local text=$* # It may quote a file's name, which must not steer the terminal.
  printf '%s: %s\n' "${0##*/}" "${text//[[:cntrl:]]/?}" >&2
}

refuse() {
  note "$@"
  exit 2
}

# A launcher defines `option FLAG VALUE` and may redefine `switch FLAG`. Both fail on other flags.
switch() { return 1; }

parse() {
  local flag value
  while (($#)); do
    flag=${1%%=*} value=${1#*=}
    case $1 in
      -h | --help) sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0" && exit ;;
      --dry-run) dry_run=1 && shift && continue ;;
      --no-check) no_check=1 && shift && continue ;;
      --) passed_on=("${@:2}") && return ;;
      --*=*) shift ;;
      *)
        switch "$1" && shift && continue
        [[ $1 == --* && $# -gt 1 && $2 != --* ]] || refuse "$1 is unknown or lacks a value. See --help."
        value=$2 && shift 2
        ;;
    esac
    case $flag in
      --config) config=$value ;;
      --workdir) workdir=$value ;;
      --config.?* | --column | --encoding) overrides+=("$flag=$value") ;;
      *) option "$flag" "$value" || refuse "$flag is unknown or takes no value. See --help." ;;
    esac
  done
}

# Sets `arguments` to those of `deontic`.
require_run() {
  [[ $config$sweep && $workdir ]] || refuse "Give --config and --workdir. See --help."
  [[ ! $config || ! $sweep ]] || refuse "Give --config or --sweep, not both."
  arguments=(train "--config=$config")
  [[ ! $sweep ]] || arguments=(sweep "${sweep/#-/./-}")
  arguments+=("--workdir=$workdir" "${overrides[@]}")
}

require_count() { # FLAG VALUE LEAST
  [[ $2 =~ ^(0|[1-9][0-9]{0,8})$ && $2 -ge $3 ]] || refuse "$1 takes a whole number from $3, not '$2'."
}

require_program() { # NAME ADVICE
  [[ $dry_run ]] || command -v "$1" >/dev/null || refuse "$1 was not found. $2"
}

# Prints words so that Bash reads them back unchanged.
quote() {
  local words
  printf -v words '%q ' "$@"
  printf '%s\n' "${words% }"
}

run() { if [[ $dry_run ]]; then quote "$@"; else "$@"; fi; }

# Does on this machine's CPU what the run does before its first step. Arguments go to `deontic`,
# and what that prints is left in `checked`.
check() {
  local command=(env -u DEONTIC_CLUSTER -u DEONTIC_COORDINATOR -u DEONTIC_PROCESSES)
  command+=(-u DEONTIC_PROCESS_ID JAX_PLATFORMS=cpu "$deontic" "$@" --check --format=jsonl)
  [[ ! $no_check ]] || return 0
  if [[ $dry_run ]]; then quote "${command[@]}" && return; fi
  note "Checking the config, the data and the weights."
  checked=$("${command[@]}") ||
    refuse "Nothing was started. If only this machine lacks the files or the memory, add --no-check."
}

warn_of_cpu() { # A login node's profile may set it.
  [[ $JAX_PLATFORMS != cpu* ]] || note "JAX_PLATFORMS is $JAX_PLATFORMS, so the GPUs will be idle. Unset it."
}

choose_cuda() { # FLAG VALUE
  [[ $2 == 1[23] ]] || refuse "$1 takes 12 or 13, not '$2'."
  cuda=$2
}

# The extra for NVIDIA GPUs. Unless a version was chosen, .venv keeps the one that it has.
cuda_extra() { # DEFAULT_VERSION
  local version=$1 plugin
  for plugin in "$root"/.venv/lib/*/site-packages/jax_cuda12_plugin; do
    [[ ! -e $plugin ]] || version=12
  done
  if [[ ${cuda:-$version} == 12 ]]; then echo cuda12; else echo cuda; fi
}

# Installs into .venv with these extras, unless DEONTIC names another installation.
install_with() {
  local extras=$1
  [[ $workdir != gs://* ]] || extras+=${extras:+,}gcs
  [[ $DEONTIC ]] || run "$root/launch/install.sh" "$extras"
  require_program "$deontic" "Set DEONTIC to the path of the deontic command, or unset it."
}
