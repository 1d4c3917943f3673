#!/usr/bin/env bash
# Creates .venv and installs the package into it at the tested versions, unless that is done.
# Usage: launch/install.sh [EXTRAS], such as dev or dev,cuda. Set PYTHON to choose the interpreter.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
extras=${1:-} rival=''

find_python() {
  for name in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "Python 3.11 or newer is needed. Install it, or name it with PYTHON=/path/to/python." >&2
  return 2
}

if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
  python=$(find_python)
  "$python" -m venv --clear .venv
fi

case ,$extras, in
  *,cuda,*) rival=12 ;;
  *,cuda12,*) rival=13 ;;
esac
if [[ $rival ]] && compgen -G ".venv/lib/*/site-packages/jax_cuda${rival}_plugin" >/dev/null; then
  echo ".venv has JAX for CUDA $rival, and two versions would clash. Delete .venv first." >&2
  exit 2
fi

stamp=".venv/installed-$({ pwd; echo "$extras"; cat setup.py launch/constraints.txt; } | cksum | cut -d' ' -f1)"
if [[ ! -e $stamp ]]; then
  echo "Installing into .venv; this takes a few minutes, once." >&2
  .venv/bin/python -m pip install --quiet --constraint launch/constraints.txt \
    --editable ".${extras:+[$extras]}" >&2
  touch "$stamp"
fi
