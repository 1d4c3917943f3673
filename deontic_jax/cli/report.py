"""Turn sweeps and runs into tables and a page.

Each row's setting is chosen on dev. The tables are printed, and written as Markdown, LaTeX, CSV and
one HTML page with learning curves, confusion matrices and the worst errors.
"""

import argparse
import contextlib
import sys
import textwrap
from typing import TYPE_CHECKING

from deontic_jax.cli.output import print_table
from deontic_jax.cli.terminal import note

if TYPE_CHECKING:
    from deontic_jax.reporting.grids import Grid


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="a sweep's folder or a workdir")
    parser.add_argument(
        "--output", metavar="FOLDER", help="where to write (default: report/ in the first DIR)"
    )
    parser.add_argument(
        "--baseline", metavar="ROW", help="the row to compare with (default: a table's first)"
    )


def run(args: argparse.Namespace) -> None:
    from deontic_jax.reporting.files import read_and_write
    from deontic_jax.reporting.grids import grids_of

    studies, page = read_and_write(args.folders, args.output, args.baseline)
    for study in studies:
        for grid in grids_of(study):
            _show(grid)
    note(f"The page is {page}. Markdown, LaTeX and CSV are beside it.")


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
