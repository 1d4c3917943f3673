"""Trains the probe on 50 suggested windows and on 50 random ones, and scores both on test.

    python experiments/suggestions.py --output experiments/results/suggestions.csv

Both begin with the same 10 random windows. The suggested ones follow in two rounds of 20, and get
the corpus's labels. DailyDialog is read from DEONTIC_DATA, and lends every 14th train dialogue.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from sweeps.papers import moghimifar as paper

from deontic_jax import default_config, train
from deontic_jax.cli.options import add_output_options
from deontic_jax.cli.output import write_rows
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.corpora import load_dialogues
from deontic_jax.data.dialogues import read_dialogues
from deontic_jax.tagging.suggestions import best_windows
from deontic_jax.tagging.windows import places_of, turns_of

CORPORA = ("persuasion_for_good", "socialdial", "dailydialog")
FIRST, ROUNDS = 10, (20, 20)


def split(corpus, name):
    if corpus != "dailydialog":
        return load_dialogues(corpus, name)
    dialogues = list(read_dialogues(Path(os.environ["DEONTIC_DATA"], corpus, f"{name}.jsonl")))
    return dialogues[::14] if name == "train" else dialogues


def probe(corpus, train_dialogues, is_labelled, dev, test):
    """The test macro-F1 and predictions of a run that sees these labels of train."""
    config = default_config("probe")
    config.model.pretrained = (
        paper.MULTILINGUAL_MINILM if corpus in paper.MANDARIN else paper.MINILM
    )
    changes = {"data.keep_copies": True}  # The pool is tagged as the test set of a run.
    with tempfile.TemporaryDirectory() as scratch:
        for name, dialogues in (("train", train_dialogues), ("dev", dev), ("test", test)):
            changes[f"data.{name}"] = path = f"{scratch}/{name}.jsonl"
            rows = [[{"text": t.text, "speaker": t.speaker} for t in d.turns] for d in dialogues]
            for number, (row, turn) in enumerate(
                zip(sum(rows, []), turns_of(dialogues), strict=True)
            ):
                row["label"] = turn.label if name != "train" or is_labelled[number] else None
            Path(path).write_text("".join(json.dumps({"turns": turns}) + "\n" for turns in rows))
        results = train(overridden(config, changes), f"{scratch}/run")
        lines = Path(scratch, "run/predictions.jsonl").read_text().splitlines()
    return results["test"]["macro_f1"], [json.loads(line) for line in lines]


def compare(corpus, seeds):
    pool, dev, test = (split(corpus, name) for name in ("train", "dev", "test"))
    turns = turns_of(pool)
    window_of = np.cumsum(np.array(places_of(pool)) % default_config("probe").data.window == 0) - 1
    for seed in range(seeds):
        drawn = np.random.default_rng(seed).permutation(window_of[-1] + 1)[: FIRST + sum(ROUNDS)]
        chosen = list(drawn[:FIRST])
        for count in ROUNDS:
            is_labelled = np.isin(window_of, chosen)
            _, tags = probe(corpus, pool, is_labelled, dev, pool)
            given = Counter(turns[n].label for n in np.flatnonzero(is_labelled))
            probs = np.array([list(tag["probs"].values()) for tag in tags]) * ~is_labelled[:, None]
            sizes = np.array([given[label] for label in tags[0]["probs"]], float)
            chosen += best_windows(probs, [turn.text for turn in turns], window_of, sizes, count)
        yield {"corpus": corpus, "seed": seed} | {
            name: probe(corpus, pool, np.isin(window_of, windows), dev, test)[0]
            for name, windows in (("random", drawn), ("suggested", chosen))
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int, default=3)
    add_output_options(parser)
    args = parser.parse_args()
    write_rows((row for corpus in CORPORA for row in compare(corpus, args.seeds)), args)
