"""Figure 1 of Moghimifar et al.: which label follows which, in the data and in NormMark's prior."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deontic_jax.reporting.study import Study, damage_named
from deontic_jax.sweeps.runs import Run


class Transitions(NamedTuple):
    """The matrices are [previous label, label], with a last row for a dialogue's first turn."""

    run: Run
    labels: list[str]
    counts: list[list[int]]  # In train.
    learned: list[list[float]]


def transitions_of(run: Run) -> Transitions | None:
    with damage_named(run, "results.json"):
        if not (found := (run.results or {}).get("findings", {}).get("transitions")):
            return None
        labels = list(map(str, found["labels"]))
        counts, learned = (
            np.array(found[name], kind).reshape(len(labels) + 1, len(labels)).tolist()
            for name, kind in (("counted", int), ("learned", float))
        )
    return Transitions(run, labels, counts, learned)


def leading_transitions(study: Study) -> Iterator[Transitions]:
    """For each training set, those of the first row among those that saw the most labels."""
    runs, seen = [row.chosen.finished[0] for row in study.rows.values() if row.chosen], []
    for run in sorted(runs, key=lambda run: -run.counts("train").get("labelled_turns", 0)):
        if (found := transitions_of(run)) and found.counts not in seen:
            seen.append(found.counts)
            yield found
