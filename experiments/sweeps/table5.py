"""Tables 5 and 10 to 12 of Kiehne et al. 2022: seven classifiers on three sets, over the grid.

    deontic sweep experiments/sweeps/table5.py --workdir runs/table5

252 runs, for accelerators. tables10to12.py runs only the settings that won in the paper.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(paper.action(model, trained_on, setting), row=f"{model}, {trained_on}")
        for trained_on in paper.TRAINING_SETS
        for model in paper.CLASSIFIERS
        for setting in paper.GRID
    ]
    return Sweep(points, tables=[tables.table_5(), *tables.tables_10_to_12()])
