"""The report as one HTML file, with no scripts and nothing to fetch."""

import dataclasses
from collections.abc import Iterator, Sequence

import jinja2

from deontic_jax.reporting import grids
from deontic_jax.reporting.escaping import plain
from deontic_jax.reporting.figures import line_plot
from deontic_jax.reporting.predictions import Confusion, Mistake
from deontic_jax.reporting.study import Study, damage_named, reading_predictions
from deontic_jax.sweeps.choosing import Row
from deontic_jax.sweeps.files import read_lines
from deontic_jax.sweeps.runs import Run

_MISTAKES = 8


@dataclasses.dataclass(frozen=True)
class Detail:
    """A row's chosen setting. The confusions and mistakes are those of its first seed, `run`."""

    run: Run
    curves: dict[str, str]  # By title.
    confusions: list[Confusion]
    mistakes: list[Mistake]
    severity: str


def html(studies: Sequence[Study]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("deontic_jax.reporting", "templates"),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else plain(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html")
    return template.render(studies=studies, grids=grids, detail_of=_detail)


def _detail(row: Row) -> Detail:
    assert row.chosen
    runs = row.chosen.finished
    with reading_predictions(runs[0]) as predictions:
        confusions = list(predictions.confusions())
        worst = predictions.worst(_MISTAKES)
    return Detail(runs[0], dict(_curves(runs)), confusions, worst, predictions.severity)


def _curves(runs: Sequence[Run]) -> Iterator[tuple[str, str]]:
    logs = {run: read_lines(run.workdir, "metrics.jsonl") for run in runs}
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
