"""How often the parser finds the operator of a Moral Stories norm, and of its optional form.

    python experiments/parser_accuracy.py --split test --output experiments/results/parser_test.csv

The answer for an original norm is the polarity that Social Chemistry's annotators gave it. No
gold polarity is neutral, so norms whose gold judgment phrase is a permission are counted apart,
and optional is right for them.
"""

import argparse
import re
from collections import Counter

from deontic_jax import Operator, parse
from deontic_jax.cli.options import add_output_options
from deontic_jax.cli.output import write_rows
from deontic_jax.data.corpora import load_corpus

PERMISSION = re.compile(r"\b(ok|okay|fine|alright|acceptable|allowed|understandable|can|may)\b")
DENIAL = re.compile(r"\b(not|never|cannot)\b|n't")
NEGATED = re.compile(r"(not|never|avoiding|failing to|refraining from)\b")


def expected(gold, behavior):
    """ "not doing chores", judged bad, is the same norm as "doing chores", obligatory."""
    operator = Operator.from_judgment(gold["polarity"])
    theirs, ours = (
        bool(NEGATED.match(text.lower())) for text in (gold["behavior"], behavior or "")
    )
    return operator if theirs == ours else operator.of_negated_behavior()


def outcome(reading, answer):
    if reading.operator is answer:
        return "right"
    return {None: "unreadable", Operator.OPTIONAL: "optional"}.get(reading.operator, "other")


def score(split):
    gold = {row["id"]: row for row in load_corpus("contrastive/gold", split)}
    outcomes = {name: Counter() for name in ("original", "permissions", "optional")}
    for row in load_corpus("moral_stories", split):
        if row["label"] and row["id"] in gold:  # One row for each story.
            reading, judgment = parse(row["norm"]), gold[row["id"]]["judgment"].lower()
            if PERMISSION.search(judgment) and not DENIAL.search(judgment):
                outcomes["permissions"][outcome(reading, Operator.OPTIONAL)] += 1
            else:
                answer = expected(gold[row["id"]], reading.behavior)
                outcomes["original"][outcome(reading, answer)] += 1
    for row in load_corpus("contrastive/optional", split):
        if row["id"].endswith("1"):
            outcomes["optional"][outcome(parse(row["norm"]), Operator.OPTIONAL)] += 1
    for name, counts in outcomes.items():
        yield {
            "split": split,
            "norms": name,
            "right": counts["right"],
            "of": counts.total(),
            "percent": round(100 * counts["right"] / counts.total(), 2),
            **{f"missed_as_{kind}": counts[kind] for kind in ("unreadable", "optional", "other")},
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    add_output_options(parser)
    args = parser.parse_args()
    write_rows(score(args.split), args)
