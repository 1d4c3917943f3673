"""Finds the fastest peers that keep a bound, each at its best batch size, by brief trials."""

import contextlib
import functools
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from bounds import Bound
from turns import timed

EXACT = "PyTorch, float32"
_FINALISTS = 2
_WITHIN = 1.5  # A peer that is further behind the leader gets no search for its batch size.


class Peer(NamedTuple):
    run: Callable[[list, int], Any]  # Does these items at this batch size, and gives the answer.
    answer: Any = None  # In its place, for a peer that learns as it runs.
    compiled: Callable[[], "Peer"] | None = None


class Field(NamedTuple):
    """All peers of one work."""

    peers: dict[str, Callable[[], Peer]]  # By name, a function that makes it. Narrower is later.
    batch_sizes: Sequence[int]  # The first is the likeliest.
    least: int  # The items that a trial needs.
    length: Callable[[Any], int]  # Of an item.
    device: str
    rows_in_item: int = 1


class Search:
    def __init__(self, field: Field, bound: Bound):
        self._field, self._bound = field, bound
        self._peers: dict[str, Peer] = {}
        self._trials: dict[str, dict[str, Any]] = {}

    def size(self, items: list, seconds: float) -> int:
        """Keeps as many of the items as PyTorch does in about these seconds, in float32."""
        least, self._items = self._field.least, items
        exact = self._peers[EXACT] = self._field.peers[EXACT]()
        rate = self._rate(exact, self._field.batch_sizes[0]) / self._field.rows_in_item
        self._items = items[: least * max(round(seconds * rate / least), 1)]
        self._exact = self._answer(exact)
        return len(self._items)

    def finalists(self, compile_seconds: int) -> list[str]:
        """The fastest that keep the bound. One of PyTorch's is also tried compiled."""
        for name, make in self._field.peers.items():
            self._enter(name, self._peers.get(name) or make())
        if compile_seconds:
            base = self._to_compile()
            name = f"{base}, compiled"
            try:
                with _limited(compile_seconds):
                    self._enter(name, self._peers[base].compiled())
            except _TooSlow:
                self._trials[name] = {"problem": f"not compiled within {compile_seconds} s"}
        close: list[str] = []
        for name in self._ranked():
            if close and self._best(name)[0] * _WITHIN < self._first_rate(close[0]):
                break
            if self._is_close(name):
                close.append(name)
                for size in self._field.batch_sizes[1:]:
                    if size <= len(self._items) * self._field.rows_in_item:
                        self._try(name, size)
        return sorted(close, key=self._best, reverse=True)[:_FINALISTS]

    def round(self, name: str) -> None:
        self._peers[name].run(self._items, self._best(name)[1])

    def deviation(self, answer: Any) -> float:
        return float(f"{self._bound.deviation(answer, self._exact):.3g}")

    def rows(self) -> dict[str, dict[str, Any]]:
        """What is known of each peer."""
        return {
            name: {"device": self._field.device}
            | ({"batch_size": self._best(name)[1]} if name in self._ranked() else {})
            | trial
            for name, trial in self._trials.items()
        }

    def _to_compile(self) -> str:
        """The last of the fast ones, so that no near tie makes a later run compile anew."""
        able = [name for name, peer in self._peers.items() if peer.compiled]
        leader = next(name for name in self._ranked() if name in able and self._is_close(name))
        fast = [name for name in able if self._first_rate(name) * _WITHIN >= self._best(leader)[0]]
        return next(name for name in reversed(fast) if self._is_close(name))

    def _enter(self, name: str, peer: Peer) -> None:
        self._peers[name], self._trials[name] = peer, {"trial_rates": {}}
        self._try(name, self._field.batch_sizes[0])

    def _try(self, name: str, size: int) -> None:
        rate = self._rate(self._peers[name], size)
        self._trials[name]["trial_rates"][size] = float(f"{rate:.3g}")
        print(f"Trial of {name}, batches of {size}: {rate:.3g} a second", file=sys.stderr)

    def _rate(self, peer: Peer, size: int) -> float:
        """On the middle of the sorted items, which pads as little as the whole. It runs twice."""
        count = max(self._field.least, size // self._field.rows_in_item)
        ordered = sorted(self._items, key=self._field.length)
        few = ordered[max(len(ordered) - count, 0) // 2 :][:count]
        seconds = min(timed(functools.partial(peer.run, few, size))[0] for _ in range(2))
        return len(few) * self._field.rows_in_item / seconds

    def _answer(self, peer: Peer) -> Any:
        return peer.answer or peer.run(self._items, self._field.batch_sizes[0])

    def _is_close(self, name: str) -> bool:
        trial = self._trials[name]
        if "deviation" not in trial:
            answer = self._exact if name == EXACT else self._answer(self._peers[name])
            trial["deviation"] = self.deviation(answer)
            print(f"Deviation of {name}: {trial['deviation']}", file=sys.stderr)
        return trial["deviation"] <= self._bound.limit

    def _ranked(self) -> list[str]:
        tried = (name for name, trial in self._trials.items() if "trial_rates" in trial)
        return sorted(tried, key=self._best, reverse=True)

    def _best(self, name: str) -> tuple[float, int]:
        return max((rate, size) for size, rate in self._trials[name]["trial_rates"].items())

    def _first_rate(self, name: str) -> float:
        return self._trials[name]["trial_rates"][self._field.batch_sizes[0]]


class _TooSlow(BaseException):
    """Passes the compiler's own handlers."""


@contextlib.contextmanager
def _limited(seconds: int) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise _TooSlow

    before = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
