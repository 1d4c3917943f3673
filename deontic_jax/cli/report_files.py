"""Writes a report in all its formats, for `report` and `demo`."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

from deontic_jax.cli.formats import WRITERS
from deontic_jax.reporting import documents, page, records
from deontic_jax.reporting.study import Study
from deontic_jax.runs.storage import Folder


def write_report(studies: list[Study], output: Folder) -> str:
    """Returns the page's path."""
    files = {
        "report.html": page.html(studies),
        "report.md": documents.markdown(studies),
        "report.tex": documents.latex(studies),
        "scores.csv": _csv(records.scores(studies)),
        "differences.csv": _csv(records.differences(studies)),
    }
    for name, text in files.items():
        output.write_text(name, text)
    return output.name_of("report.html")


def _csv(rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO(newline="")
    WRITERS["csv"](rows, text)
    return text.getvalue()
