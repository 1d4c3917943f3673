"""The one gold label of a row, however an annotation tool wrapped it."""

import dataclasses
import re
from typing import Any

from deontic_jax.data.files import Row, Source
from deontic_jax.data.files.rows import as_text, as_whole_number, quoted
from deontic_jax.errors import InputError

_MAY_BE_MISSING = {"-1", "-99", "-100", "-999", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
_LIST_AS_TEXT = re.compile(r"""\[\s*+(["'{].*|[-\d\s,.]*)\]|\{\s*["'].*\}""", re.DOTALL)
_ITEM_OR_KEY = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(-?[\d.]+))(\s*:)?""")
_JOINED = re.compile(r"[^#|;,\n]\s?[#|;,\n]\s*\w")
_AS_CLASS = "give --as-written labels if it is a class of its own"


def is_rejected(row: Row, source: Source) -> bool:
    """Whether the annotator turned the row's label down, or skipped the row."""
    return row.value("answer") in ("reject", "ignore") and not source.trusts("labels")


def with_one_label(row: Row, source: Source) -> Row:
    """The row with a single value as its label, which is None where it has no gold label."""
    value = row.value("label")
    is_plain = type(value) in (int, bool) or type(value) is str and value.isalnum()
    if value is None or is_plain and not (source.missing_labels or row.has("answer")):
        return row
    labels = {}
    for label in () if is_rejected(row, source) else _items(value, source):
        word = as_whole_number(as_text(label, row.where, row.headers["label"]).casefold())
        if word and word not in map(str.casefold, source.missing_labels):
            labels[word] = label
    if len(labels) > 1:
        raise InputError(
            f"{row.where}: {quoted(row.headers['label'])} holds {quoted(', '.join(labels))}, but "
            "a turn or a pair takes one label. Keep one, or pick one by its place in the list, as "
            "in --column label=labels.0."
        )
    label = next(iter(labels.values()), None)
    return row if label is value else dataclasses.replace(row, found={**row.found, "label": label})


class Classes:
    """The labels of a file's turns. Any word can be a class, so a doubtful one is refused."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._seen: dict[str, str] = {}  # Where each was first met.

    def label(self, row: Row) -> str | None:
        row = with_one_label(row, self._source)
        label = row.keyword("label")
        if label and label not in self._seen and not self._source.trusts("labels"):
            self._seen[label] = row.where
            if label in _MAY_BE_MISSING:
                raise InputError(
                    f"{row.where}: is the label {quoted(row.text('label'))} a class, or does it "
                    f"mean unlabelled? Give --missing-label={row.text('label')} if it means "
                    f"unlabelled, or {_AS_CLASS}."
                )
            if _JOINED.search(label[:1000]):
                raise self._several(label)
        return label or None

    def check(self) -> None:
        """A label such as "yes/no" is a class, unless its parts are classes too."""
        for label in self._seen:
            parts = [part.strip() for part in re.split("[/+&]", label)]
            if len(parts) > 1 and all(part in self._seen for part in parts):
                raise self._several(label)

    def _several(self, label: str) -> InputError:
        return InputError(
            f"{self._seen[label]}: {quoted(label)} looks like several labels, but a turn takes "
            f"one label. Keep one, or {_AS_CLASS}."
        )


def _items(value: Any, source: Source) -> list[Any]:
    """The labels in a list, in an object such as {"choices": [...]}, or in either as text."""
    if isinstance(value, dict) and [type(each) for each in value.values()] == [list]:
        [value] = value.values()
    if isinstance(value, list | tuple):
        return [label for item in value for label in _items(item, source)]
    if type(value) is str and not source.trusts("labels") and _LIST_AS_TEXT.fullmatch(value):
        return ["".join(item) for *item, is_key in _ITEM_OR_KEY.findall(value) if not is_key]
    return [value]
