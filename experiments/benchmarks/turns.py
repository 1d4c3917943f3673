"""Contenders take turns, each in a process of its own, so that its peak memory is its own."""

import importlib
import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple

from deontic_jax.cli.allocator import reuse_freed_memory


class Contender(NamedTuple):
    setup: str  # "module.function", which takes the inputs and returns a `Runner`.
    inputs: dict[str, Any]  # With "allocator", the process first tunes it as `deontic train` does.


class Runner(NamedTuple):
    round: Callable[[], Any]  # Does all the work once, and returns when it is done.
    device: str
    device_peak: Callable[[], int | None]  # In bytes, on an accelerator.
    answer: Any = None  # What the sides must agree on, if not what a round returns.
    facts: dict[str, Any] = {}
    count: int | None = None  # Of the rows in a round, if it does not take them all.


class Timing(NamedTuple):
    seconds: list[float]
    warm_up_seconds: float  # What the first round took beyond the others: compilation, mostly.
    peak_mib: int
    device: str
    answer: Any
    facts: dict[str, Any]
    count: int | None


def take_turns(contenders: dict[str, Contender], rounds: int) -> dict[str, Timing]:
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        workers = {name: stack.enter_context(_worker(scratch)) for name in contenders}
        for name, worker in workers.items():
            worker.submit(_set_up, contenders[name]).result()
        for number in range(rounds + 1):
            print(f"Round {number} of {rounds}" if number else "Warming up", file=sys.stderr)
            for worker in workers.values():
                worker.submit(_round).result()
        return {name: worker.submit(_timing).result() for name, worker in workers.items()}


def in_a_process(function: str, **options: Any) -> Any:
    """So that this process never claims an accelerator."""
    with _worker(None) as worker:
        return worker.submit(_call, function, options).result()


def _worker(compiler_cache: str | None) -> ProcessPoolExecutor:
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    if compiler_cache:  # Both compilers start cold.
        settings |= {"JAX_ENABLE_COMPILATION_CACHE": "0", "TORCHINDUCTOR_CACHE_DIR": compiler_cache}
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_variables, (settings,))


_state: dict[str, Any] = {"seconds": []}  # Of the worker.


def _set_variables(settings: dict[str, str]) -> None:
    os.environ.update(settings)


def _call(function: str, options: dict[str, Any]) -> Any:
    module, name = function.split(".")
    return getattr(importlib.import_module(module), name)(**options)


def set_up(contender: Contender) -> Runner:
    if contender.inputs.get("allocator"):
        reuse_freed_memory()
    return _call(contender.setup, contender.inputs)


def _set_up(contender: Contender) -> None:
    _state["runner"] = set_up(contender)


def _round() -> None:
    began = time.perf_counter()
    _state["answer"] = _state["runner"].round()
    _state["seconds"].append(time.perf_counter() - began)


def _timing() -> Timing:
    runner, (first, *seconds) = _state["runner"], _state["seconds"]
    peak = runner.device_peak() or peak_bytes(resource.getrusage(resource.RUSAGE_SELF))
    answer = _state["answer"] if runner.answer is None else runner.answer
    warm_up = max(first - statistics.median(seconds), 0)
    return Timing(
        seconds, warm_up, peak // 2**20, runner.device, answer, runner.facts, runner.count
    )


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
