#!/usr/bin/env bash
# Installs the last commit as users do, with the newest versions that pip finds, and runs the demo
# from another folder: first a wheel built from the sdist, then the Git address.
# Usage: tests/packaging/install_and_demo.sh PYTHON, such as python3.12. It needs the network.
set -euo pipefail
python=${1:?Name a Python, such as python3.12.}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m venv "$scratch/venv"
cd "$scratch"
unset PYTHONPATH
export DEONTIC_CACHE=$scratch/cache
pip() { venv/bin/python -m pip --quiet "$@"; }

git clone --quiet "$root" source
pip install build
venv/bin/python -m build --outdir dist source >/dev/null
rm -rf source

for package in dist/*.whl "git+file://$root"; do
  pip install --no-compile "$package"
  venv/bin/deontic demo | tee demo.txt
  grep -q '^Open file://.*report.html$' demo.txt
  venv/bin/python -c 'import jax, sys; print("Passed:", sys.argv[1], sys.version.split()[0], jax.__version__)' "$package"
  pip uninstall --yes deontic-jax
done
