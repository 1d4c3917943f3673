"""Times whole commands: how soon they answer, and how they scale with their input.

    python experiments/benchmarks/commands.py [startup] [judge_scaling] [tag_scaling] [repeats]

It needs Moral Stories, Persuasion for Good and an idle machine, and renews results/commands.json.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from records import run_named, spread
from turns import in_a_process, peak_bytes

DEONTIC = Path(sys.executable).with_name("deontic")
FAST_JUDGE = "--model", "cross-encoder/nli-MiniLM2-L6-H768"
PARTS_OF_JUDGE = {
    "judge: imports": "from deontic_jax import Judge",
    "judge: imports and weights": "from deontic_jax import Judge; Judge()",
}


class Usage(NamedTuple):
    seconds: float
    first_row_seconds: float
    peak_mib: int


def measure(*arguments: Any, program: Path | str = DEONTIC) -> Usage:
    began, command = time.perf_counter(), [program, *map(str, arguments)]
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=usual) as process:
        process.stdout.readline()
        first = time.perf_counter() - began
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return Usage(round(time.perf_counter() - began, 2), round(first, 2), peak_bytes(usage) // 2**20)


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
    for name, code in PARTS_OF_JUDGE.items():
        seconds = [measure("-c", code, program=sys.executable).seconds for _ in range(3)]
        rows.append({"command": name, "seconds": spread(seconds)})
    return rows


def judge_scaling(folder: Path) -> list[dict[str, Any]]:
    files = in_a_process("inputs.growing_files", folder=folder)
    return _scaling("judge", FAST_JUDGE, *files["judge"])


def tag_scaling(folder: Path) -> list[dict[str, Any]]:
    small, large = in_a_process("inputs.growing_files", folder=folder)["tag"]
    brief = f"--config.data.train={small}", "--config.training.steps=5"
    measure("train", "--config", "normmark", "--workdir", folder / "tagger", *brief)
    return _scaling("tag", ("--model", folder / "tagger"), small, large)


def _scaling(command: str, model: tuple, small: Path, large: Path) -> list[dict[str, Any]]:
    _, *usages = (measure(command, f, *model, "--format", "jsonl") for f in (small, small, large))
    return [
        {"command": command, "rows": _count(file), **usage._asdict()}
        for file, usage in zip((small, large), usages, strict=True)
    ]


def repeats(folder: Path) -> list[dict[str, Any]]:
    """A norm's contrary poses the model the same question, and its optional form none."""
    files = in_a_process("inputs.inverted_files", folder=folder)
    _, *usages = (measure("judge", f, *FAST_JUDGE, "--format", "jsonl") for f in (files[0], *files))
    return [
        {"file": file.stem, "rows": _count(file), "seconds": usage.seconds}
        for file, usage in zip(files, usages, strict=True)
    ]


def _count(file: Path) -> int:
    return len(file.read_text().splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {part.__name__: part for part in (startup, judge_scaling, tag_scaling, repeats)}
        run_named("commands", sys.argv[1:], parts, Path(scratch))
