#!/usr/bin/env bash
# From a fresh clone to the demo. Arguments go to `deontic demo`.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/launch/install.sh"
exec "$root/.venv/bin/deontic" demo "$@"
