"""`report`, and the files that it writes."""

import csv
import io
import itertools
import json
import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

from deontic_jax.data.formulas import defused
from deontic_jax.errors import InputError
from deontic_jax.reporting import documents, page
from deontic_jax.reporting.study import Study, read_studies
from deontic_jax.runs import storage
from deontic_jax.runs.filled import FilledFolder
from deontic_jax.runs.storage import AnyPath

log = logging.getLogger(__name__)

Name = str | os.PathLike[str]

_PAGE_TITLE = " · deontic report</title>".encode()


def report(
    *folders: Name, output: Name | None = None, baseline: str | None = None
) -> dict[str, list[dict[str, Any]]]:
    """Writes the report of sweeps and runs, and returns its `scores`, `seeds` and `differences`.

    Args:
        folders: Sweeps' folders, finished or not, and workdirs.
        output: Where to write; by default report/ in the first folder.
        baseline: The row to compare with; by default each table's first.
    """
    return documents.records(read_and_write(folders, output, baseline)[0])


def read_and_write(
    names: Sequence[Name], output: Name | None, baseline: str | None
) -> tuple[list[Study], AnyPath]:
    """The studies, and the path of their page."""
    if not (folders := [storage.open_path(name) for name in names]):
        raise InputError("Name at least one sweep's folder or workdir.")
    root, inner = (storage.open_path(output), "") if output else (folders[0], "report/")
    studies = read_studies(folders, baseline)
    return studies, write_report(studies, root, inner)


def write_report(studies: list[Study], root: AnyPath, inner: str = "") -> AnyPath:
    """Writes every format, and returns the page's path. `inner` is empty or ends with a slash."""
    files = {
        "report.html": page.html(studies),
        "report.md": documents.markdown(studies),
        "report.tex": documents.latex(studies),
        **{f"{name}.csv": _csv(rows) for name, rows in documents.records(studies).items()},
    }
    files = {inner + name: text for name, text in files.items()}
    folder, path = FilledFolder(root, f"{inner}.deontic-report.json"), root / f"{inner}report.html"
    if inner and not folder.is_recorded:
        unrecorded = folder.foreign(files)
        if unrecorded and _PAGE_TITLE in (storage.read_bytes(path) or b""):
            _copy_aside(root, inner, unrecorded)
            folder.adopt(unrecorded)
    folder.fill(files)
    return path


def _copy_aside(root: AnyPath, inner: str, names: list[str]) -> None:
    """Keeps a report from before there were records, since the user may have edited it."""
    taken = storage.names(root / inner)
    aside = inner + next(x for n in itertools.count(1) if (x := f"earlier-{n}") not in taken)
    for name in names:
        if (content := storage.read_bytes(root / name)) is not None:
            storage.write_bytes(root, f"{aside}/{name.removeprefix(inner)}", content)
    log.warning("A copy of the earlier report is in %s.", root / aside)


def _csv(records: Sequence[Mapping[str, Any]]) -> str:
    def cell(value: Any) -> str:
        is_text = isinstance(value, str | None)
        return defused(value or "" if is_text else json.dumps(value, ensure_ascii=False))

    text = io.StringIO(newline="")
    rows = [*records[:1], *(record.values() for record in records)]  # The first gives its keys.
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()
