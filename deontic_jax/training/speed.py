"""How many examples and tokens a run gets through in a second, on all devices together."""

import time

import numpy as np
from ml_collections import ConfigDict

from deontic_jax.training.feed import step_indices
from deontic_jax.training.task import Task


class Speedometer:
    """Only the time of steps counts, and not that of evaluating and saving between them."""

    def __init__(self, task: Task, config: ConfigDict, first_step: int):
        self._sizes = np.array([task.size(example) for example in task.examples])
        self._has_tokens = self._sizes.max() > 1  # A task that reads no text gives each a 0 or 1.
        self._steps = step_indices(
            task, self._sizes, config.training.batch_size, config.seed, first_step
        )
        self._counted, self._last = 0, time.perf_counter()
        self._sums = np.zeros(3)  # Examples, tokens and seconds.
        self._includes_first = True

    def start(self) -> None:
        self._last = time.perf_counter()

    def count_step(self) -> None:
        """The first step compiles, so it counts only until there is another."""
        if self._includes_first and self._counted:
            self._sums[:], self._includes_first = 0, False
        indices, now = next(self._steps), time.perf_counter()
        self._sums += len(indices), self._sizes[indices].sum(), now - self._last
        self._counted, self._last = self._counted + 1, now

    def read(self) -> dict[str, float]:
        """Over the steps since the last reading."""
        examples, tokens, seconds = self._sums.tolist()
        self._sums[:] = 0
        rates = {"examples_per_second": examples / seconds}
        return rates | ({"tokens_per_second": tokens / seconds} if self._has_tokens else {})
