"""A user's rulebook file: Markdown, plain text or a table."""

from dataclasses import replace
from pathlib import Path

from deontic_jax.data.files import Row, Source
from deontic_jax.data.files.formats import read_text_or_rows
from deontic_jax.data.files.rows import plain_text
from deontic_jax.judging.parsing import Model, lazy_settle
from deontic_jax.norms.documents import Rule, rules_of
from deontic_jax.norms.parser import Settle


def read_rulebook(source: Source | str | Path, model: Model = None) -> list[Rule]:
    """Every rule of a file, in order, with those that cannot be read and so have a `problem`.

    A table needs the column `norm`, and each of its cells is read as a small document. `model` is
    as in `parse`.
    """
    source, settle = Source.of(source), lazy_settle(model)
    content = read_text_or_rows(source, "norm")
    if isinstance(content, str):
        text = "\n" * (len(content) - len(content.lstrip("\n"))) + plain_text(content)
        return rules_of(text, settle, column=source.columns.get("norm", "norm"))
    return [rule for row in content for rule in _rules_of_row(row, source, settle)]


def _rules_of_row(row: Row, source: Source, settle: Settle) -> list[Rule]:
    place = row.where.removeprefix(source.name).lstrip(", ")
    rules = rules_of(row.text("norm"), settle)
    return [replace(rule, place=place, cells=row.cells) for rule in rules]
