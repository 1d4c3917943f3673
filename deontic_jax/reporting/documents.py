"""The tables as Markdown, as LaTeX, and as plain records."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jinja2

from deontic_jax.reporting import escaping
from deontic_jax.reporting.grids import CHOSEN, Grid, grids_of, is_provisional, table_grids
from deontic_jax.reporting.study import FilledTable, Line, Spread, Study

_LATEX_SYNTAX = {  # Jinja's own braces would clash with TeX's.
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
}


def render(template: str, **values: Any) -> str:
    """Fills a template. Every value that it prints is escaped for the template's format."""
    formats: dict[str, tuple[Callable[[Any], str], dict[str, Any]]] = {
        "md": (escaping.markdown, {}),
        "tex": (escaping.latex, _LATEX_SYNTAX),
        "html": (_one_line, {"autoescape": True}),
    }
    escape, options = formats[template.rpartition(".")[2]]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("deontic_jax.reporting", "templates"),
        finalize=escape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
    return environment.get_template(template).render(values).rstrip("\n") + "\n"


def markdown(studies: Sequence[Study]) -> str:
    return render("report.md", studies=studies, grids_of=grids_of)


def latex(studies: Sequence[Study]) -> str:
    """Floats to `\\input` into a paper."""
    grids = [grid for study in studies for table in study.tables for grid in table_grids(table)]
    return render(
        "report.tex",
        grids=[part for grid in grids for part in _narrowed(grid)],
        has_chinese=re.search("[\u3400-\u9fff]", str(grids)),
        signed=lambda figures: re.sub(r"-(?=\d)", "−", figures),
    )


def records(studies: Sequence[Study]) -> dict[str, list[dict[str, Any]]]:
    return {
        "scores": list(_scores(studies)),
        "seeds": list(_seeds(studies)),
        "differences": list(_differences(studies)),
    }


def _scores(studies: Sequence[Study]) -> Iterator[dict[str, Any]]:
    for place, filled, line in _lines(studies):
        row, table, chosen = line.row, filled.table, line.row.chosen
        for score in table.columns or [""]:  # Without a test set, a row still has its dev score.
            spread, paper = line.scores.get(score), table.paper.get(row.name, {}).get(score)
            yield place | {
                "score": score,
                "mean": _rounded(spread.mean) if spread else None,
                "sd": _rounded(spread.sd) if spread else None,
                "seeds": len(chosen.finished) if chosen else 0,
                "provisional": is_provisional(row),
                "dev": _rounded(Spread.of(chosen.dev_scores).mean) if chosen else None,
                "chosen": row.values(chosen) if chosen else None,
                "paper": paper,
                "paper_source": None if paper is None else table.source,
            }


def _seeds(studies: Sequence[Study]) -> Iterator[dict[str, Any]]:
    """What each mean of `_scores` was taken over."""
    for place, filled, line in _lines(studies):
        runs = chosen.finished if (chosen := line.row.chosen) else []
        for score, run in itertools.product(filled.table.columns or [""], runs):
            yield place | {
                "score": score,
                "seed": run.seed,
                "test": _rounded(run.scores("test").get(score)),
                "dev": _rounded(run.dev_score),
                "run": run.point.name,
            }


def _differences(studies: Sequence[Study]) -> Iterator[dict[str, Any]]:
    for place, filled, line in _lines(studies):
        for score, difference in line.differences.items():
            low, high = difference.interval or (None, None)
            yield place | {
                "baseline": filled.baseline,
                "score": score,
                "difference": _rounded(difference.value),
                "low": _rounded(low),
                "high": _rounded(high),
                "clusters": difference.clusters,
                "problem": difference.problem,
            }


def _lines(studies: Sequence[Study]) -> Iterator[tuple[dict[str, Any], FilledTable, Line]]:
    for study in studies:
        for filled in study.tables:
            for line in filled.lines:
                place = {"sweep": study.name, "table": filled.table.title, "row": line.row.name}
                yield place, filled, line


def _rounded(value: float | None) -> float | None:
    return None if value is None or not math.isfinite(value) else round(value, 4)


def _one_line(value: Any) -> str:
    return value if hasattr(value, "__html__") else escaping.plain(value)  # Macros give HTML.


def _narrowed(grid: Grid) -> list[Grid]:
    """A printed page has no room for the chosen values beside the scores."""
    if grid.columns[-1] != CHOSEN:
        return [grid]
    chosen = [[cells[0], cells[-1]] for cells in grid.rows if cells[-1]]
    return [
        Grid(grid.title, grid.columns[:-1], [cells[:-1] for cells in grid.rows], grid.notes),
        Grid(f"{grid.title}: settings", [grid.columns[0], CHOSEN], chosen),
    ]
