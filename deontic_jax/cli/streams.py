"""Reading ahead in a stream of rows."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def forked(rows: Iterable[T]) -> tuple[Iterator[T], ...]:
    """Two copies of a stream: one for a model to work off, one to join its results to.

    The first rows are read now, so that most faults in a file show before a model loads.
    """
    rows = iter(rows)
    return itertools.tee(itertools.chain(list(itertools.islice(rows, 1000)), rows))
