"""The tables as Markdown and as LaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence

from deontic_jax.reporting import escaping
from deontic_jax.reporting.grids import CHOSEN, Grid, grids_of, table_grids
from deontic_jax.reporting.study import Study


def markdown(studies: Sequence[Study]) -> str:
    lines = []
    for study in studies:
        lines += [f"# {escaping.markdown(study.name)}", ""]
        for grid in grids_of(study):
            lines += _markdown_table(grid)
    return "\n".join(lines)


def latex(studies: Sequence[Study]) -> str:
    """Floats to `\\input` into a paper."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}.", ""]
    for study in studies:
        for table in study.tables:
            for grid in table_grids(table):
                for part in _narrowed(grid):
                    lines += _latex_table(part)
    if re.search("[\u3400-\u9fff]", "".join(lines)):
        lines.insert(1, r"% For the Chinese, add \usepackage{xeCJK} and compile with XeLaTeX.")
    return "\n".join(lines)


def _markdown_table(grid: Grid) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(escaping.markdown, cells))} |"

    yield from (f"## {escaping.markdown(grid.title)}", "")
    yield line(f"{name} (paper)" if kind == "paper" else name for name, kind in grid.columns)
    yield line("---" if column.kind == "text" else "--:" for column in grid.columns)
    yield from map(line, grid.rows)
    yield from ("", escaping.markdown(" ".join(grid.notes)), "")


def _narrowed(grid: Grid) -> list[Grid]:
    """A printed page has no room for the chosen values beside the scores."""
    if grid.columns[-1] != CHOSEN:
        return [grid]
    chosen = [[cells[0], cells[-1]] for cells in grid.rows if cells[-1]]
    return [
        Grid(grid.title, grid.columns[:-1], [cells[:-1] for cells in grid.rows], grid.notes),
        Grid(f"{grid.title}: settings", [grid.columns[0], CHOSEN], chosen),
    ]


def _latex_table(grid: Grid) -> Iterator[str]:
    columns = grid.columns
    yield from (r"\begin{table*}", r"\centering\small")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{{''.join('l' if c.kind == 'text' else 'r' for c in columns)}}}"
    yield r"\toprule"
    yield _latex_line(
        rf"\multicolumn{{2}}{{c}}{{{heading}}}" if column.kind == "ours" else heading
        for column in columns
        if column.kind != "paper"
        for heading in [escaping.latex(column.heading)]
    )
    if pairs := [n for n, column in enumerate(columns, 1) if column.kind == "ours"]:
        yield " ".join(rf"\cmidrule(lr){{{n}-{n + 1}}}" for n in pairs)
        yield _latex_line(
            {"ours": "ours", "paper": r"\textit{paper}"}.get(c.kind, "") for c in columns
        )
    yield r"\midrule"
    for cells in grid.rows:
        yield _latex_line(map(_latex_cell, cells, (column.kind for column in columns)))
    yield from (r"\bottomrule", r"\end{tabular}}")
    yield rf"\caption{{{escaping.latex(' '.join([grid.title.rstrip('.') + '.', *grid.notes]))}}}"
    yield from (r"\end{table*}", "")


def _latex_cell(text: str, kind: str) -> str:
    cell = escaping.latex(text if kind == "text" else re.sub(r"-(?=\d)", "−", text))
    return rf"\textit{{{cell}}}" if kind == "paper" and cell else cell


def _latex_line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
