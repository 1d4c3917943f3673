"""Times whole commands: how soon they answer.

    python experiments/benchmarks/commands.py

It needs the default model and an idle machine, and renews results/commands.json.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from records import run_named, spread
from turns import CHECKOUT, peak_bytes


class Usage(NamedTuple):
    seconds: float
    first_row_seconds: float
    cpu_seconds: float  # These two count the processes that it starts too.
    peak_mib: int


def measure(*arguments: Any, checkout: Path = CHECKOUT, variables: Mapping[str, str] = {}) -> Usage:
    """Of `deontic` with these arguments."""
    if not (checkout / "deontic_jax").is_dir():
        raise SystemExit(f"{checkout} is no checkout of deontic_jax.")
    command = [sys.executable, "-P", "-m", "deontic_jax", *map(str, arguments)]
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(checkout), **variables}
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=usual) as process:
        process.stdout.readline()
        first = time.perf_counter() - began
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    seconds = time.perf_counter() - began, first, usage.ru_utime + usage.ru_stime
    return Usage(*(round(each, 2) for each in seconds), peak_bytes(usage) // 2**20)


def startup(folder: Path) -> list[dict[str, Any]]:
    (folder / "norms.txt").write_text("It's wrong to eat meat.\nYou should tip your server.\n")
    commands = {
        "--help": ["--help"],
        "parse": ["parse", folder / "norms.txt"],
        "judge": ["judge", "--norm", "It's wrong to eat meat.", "--action", "Sam orders a steak."],
    }
    rows = []
    for name, arguments in commands.items():
        _, *later = (measure(*arguments).seconds for _ in range(6))  # The first fills the caches.
        rows.append({"command": name, "seconds": spread(later)})
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_named("commands", sys.argv[1:], {"startup": startup}, Path(scratch))
