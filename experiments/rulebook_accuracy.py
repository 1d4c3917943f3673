"""How often the judge names exactly the rules that an action breaks, in whole rulebooks.

    python experiments/rulebook_accuracy.py experiments/rulebooks/{first,further}

Each FOLDER holds rulebooks: folders with `rules.md` and `actions.csv`, as `deontic evaluate
--norms` takes them. There is a row for each rulebook, and one for each FOLDER as a whole.
"""

import argparse
from pathlib import Path

from deontic_jax import InputError, Judge
from deontic_jax.cli.options import add_output_options
from deontic_jax.cli.output import write_rows
from deontic_jax.judging.breaches import outcomes_of, read_labelled, tallies
from deontic_jax.judging.rulebooks import RulebookFile


def judged(judge, folder):
    """The outcomes of each rulebook in a folder, by its name."""
    books = {}
    for path in sorted(folder.glob("**/rules.md")):
        book = RulebookFile(path)
        rules = book.rules(judge.scorer.settle)
        labelled = list(read_labelled(path.with_name("actions.csv"), rules, book.texts))
        books[path.parent.name] = outcomes_of(judge, rules, labelled)
    if not books:
        raise InputError(f"{folder} holds no rules.md.")
    return books


def scores(judge, folders):
    for folder in folders:
        books = judged(judge, folder)
        books["all"] = [outcome for outcomes in books.values() for outcome in outcomes]
        for name, outcomes in books.items():
            row = {"folder": folder.name, "rulebook": name}
            for score, tally in tallies(outcomes).items():
                row |= {score: f"{tally.hits} of {tally.of}", f"{score}_percent": tally.percent}
            yield row


def mistakes(judge, folders):
    for folder in folders:
        for name, outcomes in judged(judge, folder).items():
            for outcome in outcomes:
                if not outcome.is_right:
                    accused = [verdict.norm for verdict in outcome.accusations]
                    yield {"rulebook": name, **outcome.labelled.row.cells, "predicted": accused}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--model", help="as for deontic judge")
    parser.add_argument("--threshold", type=float, help="as for deontic judge")
    parser.add_argument("--mistakes", action="store_true", help="list the actions that go wrong")
    add_output_options(parser)
    args = parser.parse_args()
    judge = Judge(args.model, threshold=args.threshold)
    write_rows((mistakes if args.mistakes else scores)(judge, args.folders), args)
