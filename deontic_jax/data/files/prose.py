"""Telling a document from a table, and reading it whole."""

import re
from collections.abc import Iterable

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.layout import detect_layout
from deontic_jax.errors import InputError

_MARKDOWN_TABLE = re.compile(r"(?=.*\|)[\s|:]*+-[\s|:-]*")  # The line below its header.
_MARKER = re.compile(r"\W*|\W*(\d[\d.]*|\w|[ivx]+)[.)]")  # Word processors put a tab after one.


def is_document(head: list[str], suffix: str, columns: Columns) -> bool:
    """Whether a text that starts with these lines is prose, though it may hold tables."""
    if suffix in (".md", ".markdown") or any(map(_MARKDOWN_TABLE.fullmatch, head)):
        return True
    layout = detect_layout(head, columns, may_be_list=True) if any(map(str.strip, head)) else None
    if layout is None:
        return True
    return not columns.fit(layout.header) and bool(_MARKER.fullmatch(layout.header[0]))


def whole_text(lines: Iterable[str], name: str) -> str:
    kept, length = [], 0
    for line in lines:
        kept.append(line)
        if (length := length + len(line)) > limits.DOCUMENT_CHARACTERS:
            raise InputError(
                f"{name}: longer than the limit of {limits.DOCUMENT_CHARACTERS:,} characters for a "
                "document. Split it, or give it as a table."
            )
    if not any(map(str.strip, kept)):
        raise InputError(f"{name}: it is empty. Give a file with text in it.")
    return "".join(kept)
