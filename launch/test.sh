#!/usr/bin/env bash
# From a fresh clone to the tests. Arguments go to pytest; -n 0 keeps to one process.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
launch/install.sh dev
exec .venv/bin/python -m pytest --numprocesses 2 --dist loadfile "$@"
