"""Turn sweeps and runs into tables and a page.

Each row's setting is chosen on dev. The tables are printed, and written as Markdown, LaTeX, CSV and
one HTML page with learning curves, confusion matrices and the worst errors.
"""

import argparse
import contextlib
import io
import itertools
import sys
import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.formats import WRITERS
from deontic_jax.cli.output import print_table
from deontic_jax.cli.terminal import note
from deontic_jax.runs import storage
from deontic_jax.runs.filled import FilledFolder
from deontic_jax.runs.storage import AnyPath

if TYPE_CHECKING:
    from deontic_jax.reporting.grids import Grid
    from deontic_jax.reporting.study import Study

_PAGE_TITLE = " · deontic report</title>".encode()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="a sweep's folder or a workdir")
    parser.add_argument(
        "--output", metavar="FOLDER", help="where to write (default: report/ in the first DIR)"
    )
    parser.add_argument(
        "--baseline", metavar="ROW", help="the row to compare with (default: a table's first)"
    )


def run(args: argparse.Namespace) -> None:
    from deontic_jax.reporting.grids import grids_of
    from deontic_jax.reporting.study import read_studies

    folders = [storage.open_path(name) for name in args.folders]
    root, inner = (storage.open_path(args.output), "") if args.output else (folders[0], "report/")
    studies = read_studies(folders, args.baseline)
    page = write_report(studies, root, inner)
    for study in studies:
        for grid in grids_of(study):
            _show(grid)
    note(f"The page is {page}. Markdown, LaTeX and CSV are beside it.")


def write_report(studies: list["Study"], root: AnyPath, inner: str = "") -> AnyPath:
    """Writes every format, and returns the page's path. `inner` is empty or ends with a slash."""
    from deontic_jax.reporting import documents, page

    files = {
        "report.html": page.html(studies),
        "report.md": documents.markdown(studies),
        "report.tex": documents.latex(studies),
        "scores.csv": _csv(documents.scores(studies)),
        "differences.csv": _csv(documents.differences(studies)),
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
    note(f"A copy of the earlier report is in {root / aside}.")


def _csv(rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO(newline="")
    WRITERS["csv"](rows, text)
    return text.getvalue()


def _show(grid: "Grid") -> None:
    names: list[str] = []  # Headings may repeat, and keys may not.
    for column in grid.columns:
        name = "(paper)" if column.kind == "paper" else column.heading
        while name in names:
            name += " "
        names.append(name)
    _say(f"== {grid.title}", "")
    rows = (dict(zip(names, cells, strict=True)) for cells in grid.rows)
    print_table(rows)
    _say("", *grid.notes, "")


def _say(*lines: str) -> None:
    from deontic_jax.reporting.escaping import plain

    text = "\n".join(textwrap.fill(plain(line), 100) for line in lines)
    encoding = sys.stdout.encoding or "utf-8"
    with contextlib.suppress(BrokenPipeError):  # `print_table` quietens it.
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
