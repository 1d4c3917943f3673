"""Profiles one round of each race, for us and for tuned PyTorch: where does the time go?

    python experiments/benchmarks/breakdown.py [WORK ...]

It keeps to one CPU core, so that the times of operations add up, and needs Linux and what
speed.py needs. It renews results/breakdown.json.
"""

import functools
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from records import run_named
from speed import WORKS
from turns import Contender, in_a_process, set_up

_XLA_PRODUCT = re.compile(r"dot|ynn")  # A library call, with what is fused into it.
_TORCH_PRODUCT = re.compile(r"aten::(add|badd)?b?mm|scaled_dot_product|mkldnn_rnn")


def breakdown(name: str) -> list[dict[str, Any]]:
    work = WORKS[name]
    inputs = in_a_process(f"inputs.{work.inputs}", **work.options) | {"allocator": work.trains}
    return [
        {"side": side}
        | in_a_process(
            f"breakdown.{profiler}", contender=Contender(f"{module}.{work.function}", inputs)
        )
        for side, module, profiler in (("deontic_jax", "ours", "xla"), ("tuned", "peers", "aten"))
    ]


def xla(contender: Contender) -> dict[str, float]:
    import jax

    run, options = _warm(contender), jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, profiler_options=options):
            total = _seconds(run)
        trace = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    events = (event for plane in trace.planes for line in plane.lines for event in line.events)
    operations = [(e.name, e.duration_ns / 1e9) for e in events if "hlo_op" in dict(e.stats)]
    return _summary(total, operations, _XLA_PRODUCT)


def aten(contender: Contender) -> dict[str, float]:
    import torch

    torch.set_num_threads(1)
    run = _warm(contender)
    with torch.profiler.profile() as profile:
        total = _seconds(run)
    events = profile.key_averages()
    return _summary(total, [(e.key, e.self_cpu_time_total / 1e6) for e in events], _TORCH_PRODUCT)


def _warm(contender: Contender) -> Callable[[], Any]:
    run = set_up(contender).round
    run()
    return run


def _seconds(run: Callable[[], Any]) -> float:
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def _summary(
    total: float, operations: list[tuple[str, float]], product: re.Pattern
) -> dict[str, float]:
    products = sum(seconds for name, seconds in operations if product.search(name))
    parts = {"round": total, "matrix_products": products, "the_rest": total - products}
    return {f"{name}_seconds": round(seconds, 2) for name, seconds in parts.items()}


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ |= {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
    parts = {name: functools.partial(breakdown, name) for name in WORKS}
    run_named("breakdown", sys.argv[1:], parts)
