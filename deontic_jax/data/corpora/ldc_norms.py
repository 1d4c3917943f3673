"""The names of an LDC release's norms. Releases number them differently, so none is assumed.

The format of `docs/norm_definitions` is not public. Any line or file that begins with an id and a
short name is read, and the result is trusted only if it gives each id one name of its own.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from deontic_jax.data.files import read_rows
from deontic_jax.errors import InputError

ID_MAP, DEFINITIONS = "norm_ids.csv", "docs/norm_definitions"

# NormMark's labels, and the other names that mean them.
_LABELS = {
    "apology": "apolog(y|ies|i[sz]ing)",
    "criticism": "critici(sm|[sz]ing)",
    "greeting": "greetings?",
    "request": "request(s|ing)?",
    "persuasion": "persua(sion|ding)",
    "thanks": "thank(s|ing)",
    "taking_leave": "taking leave|leave taking",
}
_ID = r"""[\s#*|"'-]*(?:norm)?[\s_]*(?:id|category)?[\s_:=#"']*(\d{3})(?!\d)"""
_NAME = r"([a-z][a-z /_'’-]*?)[\s\"'*]*(?:$|\t|[|:;,.(]| [-–—] |  )"
_ID_AND_NAME = re.compile(
    rf"""{_ID}[\s*|:.,;=_"'()\-–—]+(?:(?:norm[ _]?)?(?:name|title)["']?\s*[:=][\s"']*)?{_NAME}""",
    re.IGNORECASE | re.MULTILINE,
)
_NAME_AND_ID = re.compile(rf"[\s#*]*([a-z][a-z /'’-]*?) *\({_ID}\)", re.IGNORECASE)
_NO_NAMES = {"known", "hidden", "norm", "definition", "definitions", "description", "name", "none"}
_LONGEST_NAME = 5  # In words. More is a definition or a remark.


def definition_files(annotations: Path) -> list[Path]:
    """The file of that name, with any extension, or the files in such a folder."""
    found = (path for top in annotations.glob(f"{DEFINITIONS}*") for path in (top, *top.rglob("*")))
    return sorted(path for path in found if path.is_file() and not path.name.startswith("."))


def defined_labels(annotations: Path, ids: Collection[str]) -> dict[str, str]:
    """The label of each of `ids`, from the release's own definitions."""
    labels: dict[str, set[str]] = defaultdict(set)
    for path in definition_files(annotations):
        for norm, name in _definitions(path):
            if label := _label(name):
                labels[norm].add(label)
    told = {norm: min(labels[norm]) for norm in ids if len(labels[norm]) == 1}
    taken = [label for own in labels.values() for label in own]
    if unknown := sorted(norm for norm in ids if taken.count(told.get(norm, "")) != 1):
        raise InputError(
            f"{annotations / DEFINITIONS} does not give one clear name to the norm ids "
            f"{', '.join(map(repr, unknown))}, and releases number their norms differently. Look "
            f"them up in the release's documentation, and list every id in ldc_ccu/{ID_MAP} "
            "(columns id and label; the label may be none), or pass norm_ids."
        )
    return told


def listed_labels(path: Path) -> dict[str, str]:
    """From the user's own table."""
    labels: dict[str, str] = {}
    for row in read_rows(path, ("id", "label")):
        label = row.text("label").casefold()
        if not label or labels.setdefault(row.text("id"), label) != label:
            raise InputError(f"{row.where}: give the id {row.text('id')!r} exactly one label.")
    return labels


def _definitions(path: Path) -> Iterator[tuple[str, str]]:
    """Each id with a name that the file gives it."""
    if named := _ID_AND_NAME.match(path.stem):
        yield named[1], named[2]
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):  # Such as a PDF.
        return
    if re.fullmatch(_ID, path.stem, re.IGNORECASE):
        text = f"{path.stem}: {text}"
    lines = [line[:500].rstrip() for line in text.splitlines() if line.strip()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_bare = re.fullmatch(rf"{_ID}\W*", line, re.IGNORECASE)  # Its name is on the next line.
        if found := _ID_AND_NAME.match(f"{line} {following}" if is_bare else line):
            yield found[1], found[2]
        elif found := _NAME_AND_ID.match(line):
            yield found[2], found[1]


def _label(name: str) -> str | None:
    words = re.findall("[a-z]+", name.lower())
    plain = re.sub(r"^doing (an? )?", "", " ".join(words))
    if len(words) > _LONGEST_NAME or plain in _NO_NAMES:
        return None
    known = (label for label, names in _LABELS.items() if re.fullmatch(names, plain))
    return next(known, plain.replace(" ", "_"))
