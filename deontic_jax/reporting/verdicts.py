"""Verdicts as one HTML page for a moderator, with no scripts and nothing to fetch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from deontic_jax.data.files.rows import is_blank, plain_text
from deontic_jax.norms.documents import Rule
from deontic_jax.reporting.documents import render

if TYPE_CHECKING:
    from deontic_jax.judging.judge import Verdict


class Entry(NamedTuple):
    """An action, with the user's own columns and its verdicts."""

    number: int
    cells: dict[str, Any]
    passages: list[tuple[str, bool]]  # The action in pieces, and whether each is evidence.
    breaches: list["Verdict"]
    kept: list["Verdict"]
    problems: list["Verdict"]


def verdicts_page(
    judged: Iterable[tuple[Mapping[str, Any], Sequence["Verdict"]]],
    title: str,
    rules: Sequence[Rule] = (),
) -> str:
    """`judged` has each action's columns and verdicts. Pairs have no `rules`."""
    unread = [rule for rule in rules if rule.reading.problem]
    listed = {(rule.norm, rule.place) for rule in unread}
    entries = [
        _entry(number, cells, [v for v in found if v.verdict or (v.norm, v.place) not in listed])
        for number, (cells, found) in enumerate(judged, 1)
    ]
    return render(
        "verdicts.html",
        title=title,
        breaking=[entry for entry in entries if entry.breaches],
        unjudged=[entry for entry in entries if entry.problems and not entry.breaches],
        innocent=[entry for entry in entries if not (entry.problems or entry.breaches)],
        rules=[rule for rule in rules if not rule.reading.problem],
        unread=unread,
        whole={(rule.norm, rule.place): rule.whole for rule in rules},
    )


def _entry(number: int, cells: Mapping[str, Any], verdicts: list["Verdict"]) -> Entry:
    action = plain_text(verdicts[0].action)
    breaches = [v for v in verdicts if v.verdict == "violates"]
    shown = (action, *(plain_text(v.norm or "") for v in verdicts))
    return Entry(
        number,
        {k: v for k, v in cells.items() if not is_blank(v) and plain_text(str(v)) not in shown},
        _marked(action, [v.evidence for v in breaches if v.evidence]),
        sorted(breaches, key=lambda v: v.p_comply or 0),
        [v for v in verdicts if v.verdict == "complies"],
        [v for v in verdicts if v.verdict is None],
    )


def _marked(action: str, evidence: list[str]) -> list[tuple[str, bool]]:
    """Passages that overlap are marked as one."""
    action = " ".join(action.split())
    quotes = [" ".join(plain_text(quote).split()) for quote in evidence]
    spans = sorted((at, at + len(quote)) for quote in quotes if (at := action.find(quote)) >= 0)
    passages, done = [], 0
    for start, end in spans:
        passages += [(action[done:start], False), (action[max(start, done) : end], True)]
        done = max(done, end)
    passages.append((action[done:], False))
    return [(text, is_evidence) for text, is_evidence in passages if text.strip()]
