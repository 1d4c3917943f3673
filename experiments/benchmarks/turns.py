"""Each side of a race has a process of its own, and the sides take turns.

It imports no deontic_jax, so that a side can be another checkout.
"""

import contextlib
import functools
import importlib
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

CHECKOUT = Path(__file__).resolve().parents[2]
_SETTINGS = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
_held: dict[str, Any] = {}  # In a side's process.


class Side:
    """Holds one object in another process, and calls its methods."""

    def __init__(self, name: str, executor: Executor):
        self._name, self._executor = name, executor

    def begin(self, function: str, *arguments: Any) -> Future:
        """Starts "module.function" there."""
        return self._executor.submit(_call, function, arguments)

    def hold(self, function: str, *arguments: Any) -> None:
        self._executor.submit(_hold, self._name, function, arguments).result()

    def ask(self, method: str, *arguments: Any) -> Any:
        return self.timed(method, *arguments)[1]

    def timed(self, method: str, *arguments: Any) -> tuple[float, Any]:
        return self._executor.submit(_timed, self._name, method, arguments).result()

    def peak_mib(self) -> int:
        usage = self._executor.submit(resource.getrusage, resource.RUSAGE_SELF).result()
        return peak_bytes(usage) // 2**20


@contextlib.contextmanager
def side(name: str, checkout: Path = CHECKOUT) -> Iterator[Side]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        with (
            mock.patch.object(sys, "path", [str(checkout), *sys.path]),  # The process inherits it.
            mock.patch.dict(os.environ, _SETTINGS),
        ):
            found = executor.submit(_checkout).result()
        if found != checkout.resolve():
            raise SystemExit(f"{checkout} is no checkout of deontic_jax.")
        yield Side(name, executor)


def take_turns(
    contenders: Mapping[str, Callable[[int], tuple[float, Any]]], rounds: int
) -> tuple[dict[str, list[float]], dict[str, list[Any]]]:
    """Each one's seconds and answers. Round 0 warms up, and has an answer but no seconds."""
    seconds, answers = ({name: [] for name in contenders} for _ in range(2))
    for number in range(rounds + 1):
        for name, run in contenders.items():
            took, answer = run(number)
            print(f"Round {number} of {rounds}, {name}: {took:.1f} s", file=sys.stderr)
            seconds[name] += [took] if number else []
            answers[name].append(answer)
    return seconds, answers


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    answer = run()
    return time.perf_counter() - began, answer


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _checkout() -> Path:
    return Path(importlib.import_module("deontic_jax").__file__).resolve().parents[1]


def _call(function: str, arguments: tuple) -> Any:
    module, name = function.rsplit(".", 1)
    return getattr(importlib.import_module(module), name)(*arguments)


def _hold(name: str, function: str, arguments: tuple) -> None:
    _held[name] = _call(function, arguments)


def _timed(name: str, method: str, arguments: tuple) -> tuple[float, Any]:
    return timed(functools.partial(getattr(_held[name], method), *arguments))
