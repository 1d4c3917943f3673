"""The results of speed.py as one Markdown table."""

from collections.abc import Iterator
from typing import Any

from changes import EARLIER, EXACT, FAST
from races import RACES, US

_HEADINGS = "Measure", "Ours", "Against", "Theirs", "Ours ÷ theirs (range)"
_RELEASE = "The earlier checkout"

Sides = dict[str, dict[str, Any]]


def markdown(results: dict[str, Any]) -> str:
    works = {work: {row["side"]: row for row in kept["rows"]} for work, kept in results.items()}
    rows = [_HEADINGS, ["---"] * len(_HEADINGS)]
    rows += [_race(race.title, works[work]) for work, race in RACES.items() if work in works]
    rows += _changes(works)
    machines = dict.fromkeys(kept["machine"] for kept in results.values())
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *machines])


def _race(title: str, sides: Sides) -> tuple[str, ...]:
    timed = (row for row in sides.values() if "our_speedup" in row)
    peer, ours = min(timed, key=lambda row: row["our_speedup"]["median"]), sides[US]
    name = peer["side"] + (f", batches of {peer['batch_size']}" if peer["batch_size"] > 1 else "")
    ratio = ours.get("problem") or _ratio(peer["our_speedup"])
    return f"{title} a second", _rate(ours), name, _rate(peer), ratio


def _changes(works: dict[str, Sides]) -> Iterator[tuple[str, ...]]:
    if judged := works.get("all_told"):
        for dtype in (FAST, EXACT):
            title, ours = f"Judging all told in {dtype}, in pairs a second", judged[dtype]
            yield title, _rate(ours), _RELEASE, _rate(judged[EARLIER]), _ratio(ours["speedup"])
    for title, work, own, key in (
        ("A sweep of four short points, in CPU seconds", "sweep", "now", "cpu_seconds"),
        ("Peak MiB of that sweep", "sweep", "now", "peak_mib"),
        ("Three steps of DistilBERT, in CPU seconds", "training_memory", "now", "cpu_seconds"),
        ("Peak MiB of training DistilBERT", "training_memory", "now", "peak_mib"),
        (f"Peak MiB of judging in {FAST}", "all_told", FAST, "peak_mib"),
        (f"Peak MiB of judging in {EXACT}", "all_told", EXACT, "peak_mib"),
    ):
        if work in works:
            ours, theirs = works[work][own][key], works[work][EARLIER][key]
            yield title, f"{ours:,.0f}", _RELEASE, f"{theirs:,.0f}", f"{ours / theirs:.2f}"
    for what, work in (("verdicts", "all_told"), ("tags", "tags")):
        if work in works:
            count, total = (works[work][FAST][key] for key in ("differing", "compared"))
            share = f"{count} of {total:,} ({count / total:.2%})"
            yield f"Dev {what} that differ in {FAST}", share, f"Ours in {EXACT}", "", ""


def _rate(row: dict[str, Any]) -> str:
    return f"{row['per_second']['median']:g}"


def _ratio(ratio: dict[str, float]) -> str:
    return "{median:.2f} ({min:.2f}–{max:.2f})".format(**ratio)
