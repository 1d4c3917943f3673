"""The report as one HTML file, with no scripts and nothing to fetch."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deontic_jax.reporting import grids
from deontic_jax.reporting.documents import render
from deontic_jax.reporting.figures import line_plot, trend_plot
from deontic_jax.reporting.predictions import Confusion, Mistake
from deontic_jax.reporting.study import (
    FilledTable,
    Spread,
    Study,
    damage_named,
    reading_predictions,
)
from deontic_jax.runs import storage
from deontic_jax.sweeps.choosing import Row
from deontic_jax.sweeps.folder import Run

_MISTAKES = 8


class Transitions(NamedTuple):
    """Figure 1 of Moghimifar et al.: which label follows which, in the data and in the prior.

    The matrices are [previous label, label], with a last row for a dialogue's first turn.
    """

    run: Run
    labels: list[str]
    counts: list[list[int]]  # In train.
    learned: list[list[float]]


@dataclasses.dataclass(frozen=True)
class Detail:
    """A row's chosen setting. The confusions and mistakes are those of its first seed, `run`."""

    run: Run
    curves: dict[str, str]  # By title.
    confusions: list[Confusion]
    mistakes: list[Mistake]
    severity: str
    transitions: Transitions | None


def html(studies: Sequence[Study]) -> str:
    return render(
        "page.html",
        studies=studies,
        grids=grids,
        detail_of=_detail,
        trend_of=_trend,
        transitions_in=_leading_transitions,
    )


def _detail(row: Row) -> Detail:
    assert row.chosen
    runs = row.chosen.finished
    with reading_predictions(runs[0]) as predictions:
        confusions = list(predictions.confusions())
        worst = predictions.worst(_MISTAKES)
    curves, transitions = dict(_curves(runs)), _transitions(runs[0])
    return Detail(runs[0], curves, confusions, worst, predictions.severity, transitions)


def _trend(filled: FilledTable) -> str | None:
    """The table's first score over the values of a config key, on dev too if it chose by it."""
    key, (score, heading) = (
        filled.table.plot_against,
        next(iter(filled.table.columns.items()), ("", "")),
    )
    lines: dict[str, list[tuple[float, float, float]]] = {}
    for line in filled.lines:
        if key and (chosen := line.row.chosen):
            run, dev = chosen.runs[0], Spread.of(chosen.dev_scores)
            spreads = {"test": line.scores.get(score), "dev": dev if run.metric == score else None}
            for split, spread in spreads.items():
                if spread:
                    point = run.point.config[key], spread.mean, spread.sd or 0
                    lines.setdefault(split, []).append(point)
    return trend_plot(lines, key, heading) if lines else None


def _curves(runs: Sequence[Run]) -> Iterator[tuple[str, str]]:
    logs = {run: storage.read_objects(run.workdir / "metrics.jsonl") for run in runs}
    for split, name in (("train", "loss"), ("dev", runs[0].metric)):
        lines = {}
        for run, records in logs.items():
            with damage_named(run, "metrics.jsonl"):
                own = [record for record in records if record["split"] == split and name in record]
                if own:
                    lines[f"seed {run.seed}"] = [(int(r["step"]), float(r[name])) for r in own]
        # A run that was evaluated once has no dev curve, and the table has its score.
        if lines and (split == "train" or any(len(points) > 1 for points in lines.values())):
            yield f"{split.capitalize()} {name}", line_plot(lines, "step", f"{split} {name}")


def _transitions(run: Run) -> Transitions | None:
    with damage_named(run, "results.json"):
        if not (found := (run.results or {}).get("findings", {}).get("transitions")):
            return None
        labels = list(map(str, found["labels"]))
        counts, learned = (
            np.array(found[name], kind).reshape(len(labels) + 1, len(labels)).tolist()
            for name, kind in (("counted", int), ("learned", float))
        )
    return Transitions(run, labels, counts, learned)


def _leading_transitions(study: Study) -> Iterator[Transitions]:
    """For each training set, those of the first row among those that saw the most labels."""
    runs, seen = [row.chosen.finished[0] for row in study.rows.values() if row.chosen], []
    for run in sorted(runs, key=lambda run: -run.counts("train").get("labelled_turns", 0)):
        if (found := _transitions(run)) and found.counts not in seen:
            seen.append(found.counts)
            yield found
