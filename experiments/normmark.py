"""A bare NormMark on three corpora, with few labels, and with its parts taken away.

    python experiments/normmark.py runs/normmark            # all runs; the same command resumes
    python experiments/normmark.py runs/normmark --only 50  # those with this in their name

Writes the scores of every finished run to results/normmark.csv. DailyDialog is no packaged corpus:
it is read as a user's own would be, from $DEONTIC_DATA/dailydialog/{train,dev,test}.jsonl.
"""

import argparse
import logging
import os
from pathlib import Path

from deontic_jax import default_config, train
from deontic_jax.cli.output import write_rows
from deontic_jax.configs.overrides import overridden
from deontic_jax.runs.workdir import Workdir

RESULTS = Path(__file__).with_name("results") / "normmark.csv"

DAILYDIALOG = Path(os.environ.get("DEONTIC_DATA", "")) / "dailydialog"
CORPORA = {
    "persuasion": {},
    "dailydialog": {
        **{f"data.{split}": DAILYDIALOG / f"{split}.jsonl" for split in ("train", "dev", "test")},
        "data.train_stride": 7,
    },
    "socialdial": {
        "data.corpus": "socialdial",
        "model.pretrained": "google-bert/bert-base-chinese",
    },
    "persuasion_50": {"data.labelled_windows": 50, "training.steps": 200},
}
BARE = {"model.place": False, "objective.rebalance": False, "model.previous_weight": 1.0}
VARIANTS = {
    "default": {},
    "no_speakers": {"model.speakers": False},
    "no_unlabelled": {"data.use_unlabelled": False},
    "full_kl_c": {"objective.kl_c_weight": 1.0},
    "not_extended": {"model.extended": False},
    "zero": {"model.zero": True, "model.extended": False},
}
RUNS = [
    *((corpus, "default", 0) for corpus in CORPORA),
    *(("persuasion_50", "default", seed) for seed in (1, 2)),
    *(("persuasion_50", "no_unlabelled", seed) for seed in (0, 1, 2)),
    ("persuasion_50", "full_kl_c", 0),
    ("persuasion", "no_speakers", 0),
    ("socialdial", "not_extended", 0),
    *(("dailydialog", variant, 0) for variant in ("not_extended", "zero")),
]


def scores(workdirs):
    for (corpus, variant, seed), workdir in workdirs.items():
        if results := Workdir(workdir).results:
            yield {
                "corpus": corpus,
                "variant": variant,
                "seed": seed,
                "dev_macro_f1": results["dev"]["macro_f1"],
                **{f"test_{name}": value for name, value in results["test"].items()},
                "best_step": results["best_step"],
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="holds a workdir for each run")
    parser.add_argument("--only", default="", metavar="TEXT", help="a part of the runs' names")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("deontic_jax").setLevel(logging.INFO)

    workdirs = {run: args.folder / "-".join(map(str, run)) for run in RUNS}
    for (corpus, variant, seed), workdir in workdirs.items():
        if args.only in workdir.name:
            changes = BARE | CORPORA[corpus] | VARIANTS[variant] | {"seed": seed}
            train(overridden(default_config("normmark"), changes), workdir)
            write_rows(scores(workdirs), argparse.Namespace(output=str(RESULTS), format=None))


if __name__ == "__main__":
    main()
