"""Times judging by a rulebook, and how that grows with actions, rules and a report's length.

    python experiments/benchmarks/rulebooks.py [whole_command] [growth] [questions]

It needs the default model and an idle machine, and renews results/rulebooks.json. The rules and
actions are those of experiments/rulebooks/.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import inputs
from commands import measure
from records import run_named

from deontic_jax import Rule, read_rulebook
from deontic_jax.data.files import read_rows
from deontic_jax.judging.scorer import Case

BOOKS = sorted((Path(__file__).parents[1] / "rulebooks").glob("f*/*/rules.md"))


def rules(count: int) -> list[Rule]:
    """Obligations and prohibitions, each from a sentence of its own. A permission costs less."""
    found = (rule for path in BOOKS for rule in read_rulebook(path))
    binding = {r.whole: r for r in found if r.reading.operator in ("obligatory", "impermissible")}
    return list(binding.values())[:count]


def actions(count: int) -> list[str]:
    rows = (row for path in BOOKS for row in read_rows(path.with_name("actions.csv"), ["action"]))
    return [row.text("action") for row in rows][:count]


def whole_command(folder: Path) -> list[dict[str, Any]]:
    """A hundred actions against fifteen rules, from the start of the process to its end."""
    book, file = folder / "rules.md", folder / "actions.txt"
    book.write_text("".join(f"- {rule.whole}\n" for rule in rules(15)), encoding="utf-8")
    file.write_text("".join(f"{action}\n" for action in actions(100)), encoding="utf-8")
    found = len(read_rulebook(book))
    return [
        {"run": run, "actions": 100, "rules": found}
        | measure("judge", file, "--norms", book, "--format", "jsonl")._asdict()
        for run in ("first", "again")  # The first may have to compile.
    ]


def growth(_: Path) -> list[dict[str, Any]]:
    """Each size doubles twice. No sentence is repeated, since answers are remembered."""
    sizes = [
        *(("actions", count, 8, 1) for count in (16, 32, 64)),
        *(("rules", 16, count, 1) for count in (8, 16, 32)),
        *(("length", 1, 8, count) for count in (16, 32, 64)),
    ]
    _seconds(1, 8, 16)  # Compiles.
    return [
        {"grows": grows, "actions": count, "rules": rule_count, "actions_in_a_report": length}
        | {"seconds": _seconds(count, rule_count, length)}
        for grows, count, rule_count, length in sizes
    ]


def questions(_: Path) -> list[dict[str, Any]]:
    """How many questions the judge puts to the model, and how many it would if it spared none."""
    from deontic_jax import Judge
    from deontic_jax.judging.plans import planned, terms_of

    judge, book, texts = Judge(), rules(15), actions(100)
    nli = judge.scorer.nli
    pairs = [(row["norm"], row["action"]) for row in inputs.labelled_pairs("dev")[:512]]
    in_book = [
        Case(rule.whole, text, rule.reading, presumed=frozenset())
        for rule in book
        for text in texts
    ]
    works = {
        "100 actions, 15 rules": (in_book, judge.rulebook(book, texts)),
        "512 dev pairs": (judge.scorer.read(pairs), judge.pairs(pairs)),
    }
    rows = []
    for work, (cases, verdicts) in works.items():
        cases = [case for case in cases if not case.problem]
        hypotheses, _plan = planned(cases, [terms_of(case, False) for case in cases])
        every = {(c.action, h) for c, own in zip(cases, hypotheses, strict=True) for h in own}
        before = nli.computed
        list(verdicts)
        asked = nli.computed - before
        rows.append({"work": work, "all": len(every), "asked": asked, "saved": len(every) - asked})
    return rows


def _seconds(count: int, rule_count: int, length: int) -> float:
    """Without the loading of the model."""
    from deontic_jax import Judge

    texts, book, judge = actions(count * length), rules(rule_count), Judge()
    reports = [" ".join(texts[at : at + length]) for at in range(0, len(texts), length)]
    list(judge.rulebook(book, ["Nobody does anything at all."]))
    began = time.perf_counter()
    list(judge.rulebook(book, reports))
    return round(time.perf_counter() - began, 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {part.__name__: part for part in (whole_command, growth, questions)}
        run_named("rulebooks", sys.argv[1:], parts, Path(scratch))
