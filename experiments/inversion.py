"""How many Moral Stories norms get an inversion by grammar, and how many of those are right.

    python experiments/inversion.py --split test --sheet sheet.csv
    python experiments/inversion.py --split test

The first writes a seeded sample to be read. Its verdicts go into
results/inversion_SPLIT_verdicts.csv: for `anti` and for `optional`, "correct" or the criterion that
it fails (behavior, judgment, grammar), or "inherited" for a slip of grammar or spelling that the
original has too. The second writes results/inversion_SPLIT.json.
"""

import argparse
import csv
import hashlib
import json
import random
from collections import Counter
from pathlib import Path
from typing import Any

from deontic_jax import Inversion, Inverter, Operator
from deontic_jax.data.examples import examples_of_corpus

RESULTS = Path(__file__).with_name("results")
SAMPLE_SIZE = 200


def coverage(inversions: dict[str, Inversion]) -> dict[str, Any]:
    """A norm that cannot be read counts as one that should have been inverted."""
    due = [each for each in inversions.values() if each.operator is not Operator.OPTIONAL]
    inverted = sum(each.problem is None for each in due)
    return {
        "stories": len(inversions),
        "already_optional": len(inversions) - len(due),
        "to_invert": len(due),
        "inverted": inverted,
        "unreadable": sum(each.operator is None for each in due),
        "percent_inverted": round(100 * inverted / len(due), 2),
    }


def draw(inversions: dict[str, Inversion]) -> list[dict[str, str]]:
    """The digest ties a verdict to the sentences that it was given for."""
    stories = sorted(story for story, each in inversions.items() if each.problem is None)
    sample = []
    for story in random.Random(0).sample(stories, SAMPLE_SIZE):
        each = inversions[story]
        texts = {"norm": each.norm, "anti": str(each.anti), "optional": str(each.optional)}
        digest = hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:8]
        sample.append({"story": story, "digest": digest, **texts})
    return sample


def quality(sample: list[dict[str, str]], path: Path) -> dict[str, Any]:
    with path.open(encoding="utf-8", newline="") as file:
        verdicts = list(csv.DictReader(file))
    if [row["digest"] for row in verdicts] != [row["digest"] for row in sample]:
        raise SystemExit(f"{path} is for other sentences. Draw a new --sheet and read it.")
    counts = {name: Counter(row[name] for row in verdicts) for name in ("anti", "optional")}
    return {"labels": "model-labelled", "norms": len(verdicts)} | {
        name: {"percent_correct": round(100 * count["correct"] / len(verdicts), 2), **count}
        for name, count in counts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("train", "dev", "test"), default="dev")
    parser.add_argument("--sheet", type=Path, help="write the sample to be read to this CSV file")
    args = parser.parse_args()

    # A row's id is its story's, and then 1 or 0.
    norms = {row.id[:-1]: row.norm for row in examples_of_corpus("moral_stories", args.split)}
    inverter = Inverter(seed=0)
    inversions = dict(zip(norms, inverter.norms(norms.values()), strict=True))
    sample = draw(inversions)
    if args.sheet:
        with args.sheet.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, sample[0])
            writer.writeheader()
            writer.writerows(sample)
        return

    pools = Counter(wording.operator for wording in inverter.pools.weights)
    results: dict[str, Any] = {
        "command": f"python experiments/inversion.py --split {args.split}",
        "pools": {"origin": inverter.pools.origin, "phrases": pools},
        "coverage": coverage(inversions),
    }
    if (verdicts := RESULTS / f"inversion_{args.split}_verdicts.csv").exists():
        results["quality"] = quality(sample, verdicts)
    text = json.dumps(results, indent=2)
    (RESULTS / f"inversion_{args.split}.json").write_text(f"{text}\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
