"""Draws the README's picture from the kept results.

python experiments/picture.py
"""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

RESULTS = Path(__file__).with_name("results")
PICTURE = Path(__file__).parents[1] / "docs" / "inverted-norms.png"

SETS = {"original": "Norms as written", "anti": "Inverted", "optional": "Made optional"}
JUDGES = {  # The file, its column of figures, and a colour.
    "DistilBERT, trained on the norms as written": (
        "kiehne/table5_distilbert.csv",
        "mean",
        "#aab2bd",
    ),
    "deontic judge, zero-shot": ("judge_zero_shot.csv", "value", "#1f6fb2"),
}


def accuracies(file, column):
    with (RESULTS / file).open(encoding="utf-8") as rows:
        by_set = {row["score"]: row[column] for row in csv.DictReader(rows)}
    return [float(by_set[name]) for name in SETS]


def main():
    figure = Figure(figsize=(7, 2.3), dpi=130, layout="constrained")
    axes, places = figure.subplots(), np.arange(len(SETS))
    for side, (judge, (file, column, colour)) in zip((-0.2, 0.2), JUDGES.items(), strict=True):
        bars = axes.barh(places + side, accuracies(file, column), 0.38, color=colour, label=judge)
        axes.bar_label(bars, fmt="%.0f", padding=3)
    axes.set_yticks(places, SETS.values())
    axes.invert_yaxis()
    axes.set(xlim=(0, 105), xlabel="Percent of Moral Stories test actions judged right")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(PICTURE, metadata={"Software": None})


if __name__ == "__main__":
    main()
