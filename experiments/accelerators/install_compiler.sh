#!/usr/bin/env bash
# Installs what compiles for NVIDIA GPUs into a folder of its own, about 0.5 GB. It cannot run
# anything on them, so it belongs on PYTHONPATH only for the programs that want it.
# Usage: install_compiler.sh FOLDER. Set PYTHON to choose the interpreter that has JAX.
set -euo pipefail
python=${PYTHON:-python}
version=$("$python" -c 'from importlib.metadata import version; print(version("jaxlib"))')
"$python" -m pip install --quiet --no-deps --upgrade --target "${1:?Name a folder.}" \
  "jax-cuda12-pjrt==$version" "jax-cuda12-plugin==$version" nvidia-cuda-nvcc-cu12==12.9.86
