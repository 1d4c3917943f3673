"""How much of real rulebooks is read, and how seldom a story is taken for a rule.

    python experiments/rule_coverage.py --output experiments/results/rule_coverage.csv
    python experiments/rule_coverage.py --misses regulations
    python experiments/rule_coverage.py --sample --output sheet.csv

The folder that DEONTIC_DATA names must hold community_rules/rules.jsonl and
regulations/statements.jsonl, both from the NLP4GOV project, and Moral Stories. Each text is read
as a document, by grammar alone. A rule is found in it if one is read without a problem.

The regulations were coded by people, and the choice of rows and their answers use only that
coding and the text, never the parser:

- A row is a whole sentence if it starts with a capital letter, has no ellipsis and no bracket (in
  which the coder supplied words), does not end in a colon, and has a coded `deontic` and `aim`.
  That leaves out the food policies, which have neither case nor punctuation.
- Its answer is optional if the deontic is denied and the aim is to be required or to need,
  impermissible if it is otherwise denied, optional if it is "may" or "authorized", and else
  obligatory. A deontic is denied if it has the word "not", which the coder also supplied for "No
  person shall".
- The reading is right if the first rule that is found has that operator.

The food policies are scored apart, by the same answers, on their rows with a deontic and an aim.

`--sample` lists a seeded sample of 100 readings of the community rules. The verdicts on them are
model-labelled, in results/community_verdicts.csv: "right" if the sentence states a rule and the
operator, behavior, who, when and unless say what it says, and else the first thing that is wrong.
A reading that has changed since it was labelled counts as wrong, and is named on standard error.
"""

import argparse
import csv
import functools
import hashlib
import json
import os
import re
import sys
from pathlib import Path

from deontic_jax import Operator
from deontic_jax.cli.options import add_output_options
from deontic_jax.cli.output import write_rows
from deontic_jax.data.corpora import load_corpus
from deontic_jax.norms.documents import rules_of

VERDICTS = Path(__file__).with_name("results") / "community_verdicts.csv"
SAMPLE_SIZE = 100


def records(name):
    lines = Path(os.environ["DEONTIC_DATA"], name).read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


@functools.cache
def readable_rules(text):
    return [rule for rule in rules_of(text) if rule.reading.operator]


def operators(text):
    return [rule.reading.operator for rule in readable_rules(text)]


def digest(*values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:8]


def is_whole_sentence(text):
    return text[0].isupper() and not re.search(r"\.\.\.|[…\[\]]|:\s*$", text)


def coded_operator(row):
    if re.search(r"\bnot\b", row["deontic"]):
        is_exemption = re.search(r"requir|need", row["aim"])
        return Operator.OPTIONAL if is_exemption else Operator.IMPERMISSIBLE
    is_permission = re.search(r"\bmay\b|authorized", row["deontic"])
    return Operator.OPTIONAL if is_permission else Operator.OBLIGATORY


def coded(source):
    rows = [row for row in records("regulations/statements.jsonl") if row["source"] == source]
    return [row for row in rows if row["deontic"] not in (None, "N/A") and row["aim"]]


def right_operators(rows):
    return [(row["text"], operators(row["text"])[:1] == [coded_operator(row)]) for row in rows]


def community_rules():
    texts = [row["norm"] for row in records("community_rules/rules.jsonl")]
    return [(text, bool(operators(text))) for text in texts]


def sample():
    """Drawn by a hash of each reading's place, so that a change to one text moves no other."""
    readings = []
    for row, record in enumerate(records("community_rules/rules.jsonl"), 1):
        for number, rule in enumerate(readable_rules(record["norm"]), 1):
            names = ("operator", "behavior", "who", "when", "unless")
            parts = {name: getattr(rule.reading, name) for name in names}
            key = {"row": row, "rule": number, "digest": digest(parts)}
            readings.append({**key, "text": rule.whole, **parts})
    drawn = sorted(readings, key=lambda each: digest(1, each["row"], each["rule"]))[:SAMPLE_SIZE]
    return sorted(drawn, key=lambda each: (each["row"], each["rule"]))


def community_sample():
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        verdicts = {
            (int(row["row"]), row["digest"]): row["verdict"] for row in csv.DictReader(file)
        }
    for each in sample():
        verdict = verdicts.get((each["row"], each["digest"]))
        if verdict is None:
            print(f"Row {each['row']}, rule {each['rule']} has no verdict.", file=sys.stderr)
        yield each["text"], verdict == "right"


def actions():
    texts = [row["action"] for row in load_corpus("moral_stories", "dev")]
    return [(text, not operators(text)) for text in texts]


def regulations():
    return right_operators(row for row in coded("aquaculture") if is_whole_sentence(row["text"]))


def food_policies():
    return right_operators(coded("food_policy"))


MEASURES = {
    "community_rules": (community_rules, "a rule is found"),
    "community_sample": (community_sample, "the reading is right (model-labelled)"),
    "actions": (actions, "no rule is found"),
    "regulations": (regulations, "the operator is right"),
    "food_policies": (food_policies, "the operator is right"),
}


def scores():
    for name, (measure, meaning) in MEASURES.items():
        outcomes = [is_right for _, is_right in measure()]
        right, total = sum(outcomes), len(outcomes)
        percent = round(100 * right / total, 1)
        yield {"texts": name, "measure": meaning, "count": right, "of": total, "percent": percent}


def misses(name):
    for text, is_right in MEASURES[name][0]():
        if not is_right:
            read = [rule.reading.operator or rule.reading.problem for rule in rules_of(text)]
            yield {"text": text, "read": read}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--misses", choices=MEASURES, help="list the texts that go wrong")
    parser.add_argument("--sample", action="store_true", help="list the readings to be labelled")
    add_output_options(parser)
    args = parser.parse_args()
    write_rows(sample() if args.sample else misses(args.misses) if args.misses else scores(), args)
