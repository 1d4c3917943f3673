"""Tables 5 and 10 to 12 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/table5_small.py --workdir runs/table5_small

3 runs. The tables show the paper's smallest model beside it.
"""

from papers import kiehne

from deontic_jax import Point, Sweep

ROWS = {"original": 6000, "anti": 6000, "optional": 1000}  # Optional has one label to learn.


def get_sweep():
    points = [
        Point(kiehne.small_action(trained_on, rows), row=f"MiniLM, {trained_on}")
        for trained_on, rows in ROWS.items()
    ]
    models = ["MiniLM", "DistilBERT"]
    return Sweep(points, tables=[kiehne.table_5(models), *kiehne.tables_10_to_12(models)])
