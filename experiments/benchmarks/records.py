"""Prints a benchmark's rows, and keeps them in results/ with the machine that gave them."""

import argparse
import importlib.metadata
import json
import os
import platform
import re
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parents[1] / "results"


def run_named(benchmark: str, names: list[str], parts: dict[str, Callable], *given: Any) -> None:
    if unknown := set(names) - set(parts):
        raise SystemExit(f"There is no part {unknown.pop()!r}. Choose from: {', '.join(parts)}.")
    for name in names or parts:
        rows = parts[name](*given)
        show(name, rows)
        keep(benchmark, name, rows)


def spread(values: list[float]) -> dict[str, float]:
    found = {"median": statistics.median(values), "min": min(values), "max": max(values)}
    return {name: float(f"{value:.3g}") for name, value in found.items()}


def show(name: str, rows: list[dict[str, Any]]) -> None:
    from deontic_jax.cli.output import write_rows  # Late, as a side may be another checkout.

    def cell(value: Any) -> str:
        is_spread = isinstance(value, dict) and "median" in value
        return "{median:g} ({min:g} to {max:g})".format(**value) if is_spread else str(value)

    print(f"\n{name}")
    shown = ({key: cell(value) for key, value in row.items()} for row in rows)
    write_rows(shown, argparse.Namespace(output=None, format="table"))


def keep(
    benchmark: str, name: str, rows: list[dict[str, Any]], flags: str = "", path: Path | None = None
) -> None:
    path = path or RESULTS / f"{benchmark}.json"
    kept = json.loads(path.read_text()) if path.exists() else {}
    command = f"python experiments/benchmarks/{benchmark}.py {name}{flags}"
    kept[name] = {"command": command, "machine": _machine(), "rows": rows}
    path.write_text(json.dumps(kept, indent=1) + "\n")


def _machine() -> str:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    model = re.search(r"model name\s*: (.*)", info)
    processor = (model[1] if model else platform.processor()) + ", AVX-512" * ("avx512f" in info)
    narrow = " and ".join(sorted(set(re.findall(r"\b(?:avx512_|amx_)?bf16\b", info))))
    processor += f", with bfloat16 instructions ({narrow})" if narrow else ", without bfloat16 ones"
    installed = importlib.metadata.packages_distributions()
    packages = (p for p in ("jax", "torch", "transformers", "onnxruntime") if p in installed)
    versions = ", ".join(f"{p} {importlib.metadata.version(p)}" for p in packages)
    return f"{os.cpu_count()} cores of {processor}; {versions}"
