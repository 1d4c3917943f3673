"""Tables 5 and 10 to 12 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/table5_small.py --workdir runs/table5_small

3 runs. The tables show the paper's smallest model beside it.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep

ROWS = {"original": 6000, "anti": 6000, "optional": 1000}  # Optional has one label to learn.
SEEDS = (0,)


def get_sweep():
    points = [
        Point(paper.small_action(trained_on, rows, seed), row=f"MiniLM, {trained_on}")
        for trained_on, rows in ROWS.items()
        for seed in SEEDS
    ]
    models = ["MiniLM", "DistilBERT"]
    return Sweep(points, tables=[tables.table_5(models), *tables.tables_10_to_12(models)])
