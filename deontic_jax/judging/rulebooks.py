"""A user's rulebook file: Markdown, plain text or a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deontic_jax.data.files import Source, with_results
from deontic_jax.data.files.formats import read_text_or_rows
from deontic_jax.data.files.rows import plain_text
from deontic_jax.errors import InputError
from deontic_jax.judging.parsing import Model, lazy_settle
from deontic_jax.norms.documents import Rule, rules_of
from deontic_jax.norms.parser import Settle


def read_rulebook(source: Source | str | Path, model: Model = None) -> list[Rule]:
    """Every rule of a file, in order, with those that cannot be read and so have a `problem`.

    A table needs the column `norm`, and each of its cells is read as a small document. `model` is
    as in `parse`.
    """
    return RulebookFile(source).rules(lazy_settle(model))


class RulebookFile:
    """A file that is read once, so that it may be a pipe, and before any model is loaded.

    Attributes:
        texts: What is written at each place, whether or not a rule is found there.
    """

    def __init__(self, source: Source | str | Path):
        self.source = Source.of(source)
        content = read_text_or_rows(self.source, "norm")
        if isinstance(content, str):
            # Blank lines and indents at the start are kept, since places and lists depend on them.
            self._document = content[: -len(content.lstrip())] + plain_text(content)
            lines = enumerate(self._document.split("\n"), 1)
            self.texts = {f"line {number}": line for number, line in lines}
        else:
            self._document = ""
            self._rows = [
                (row.where.removeprefix(self.source.name).lstrip(", "), row) for row in content
            ]
            self.texts = {place: row.text("norm") for place, row in self._rows}

    def rules(self, settle: Settle | None) -> list[Rule]:
        if self._document:
            rules = rules_of(self._document, settle, column=self.source.columns.get("norm", "norm"))
        else:
            rules = [
                replace(rule, place=place, cells=row.cells)
                for place, row in self._rows
                for rule in rules_of(row.text("norm"), settle)
            ]
        if not rules:
            raise InputError(
                f"{self.source.name} states no norm: nothing in it is required, forbidden or "
                "allowed. Write each rule as a sentence, such as 'Guests must not smoke.'"
            )
        return rules


def rule_columns(rules: Sequence[Rule]) -> list[dict[str, Any]]:
    """For each rule, the columns of its table and its own `norm`, with the same keys for all.

    Where a cell holds more than its rule's own words, the cells are kept too, as `input_norm`.
    """
    names = dict.fromkeys(name for rule in rules for name in rule.cells)
    rows = [names | dict(rule.cells) for rule in rules]
    given = [row.get("norm") for row in rows]
    if all(
        isinstance(cell, str) and plain_text(cell) == rule.norm
        for cell, rule in zip(given, rules, strict=True)
    ):
        return rows
    return [with_results(row, {"norm": rule.norm}) for row, rule in zip(rows, rules, strict=True)]
