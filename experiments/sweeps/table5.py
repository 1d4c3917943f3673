"""Tables 5 and 10 to 12 of Kiehne et al. 2022: seven classifiers on three sets, over the grid.

    deontic sweep experiments/sweeps/table5.py --workdir runs/table5

252 runs, for accelerators. tables10to12.py runs only the settings that won in the paper.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(kiehne.action(model, trained_on, setting), row=f"{model}, {trained_on}")
        for trained_on in kiehne.SETS
        for model in kiehne.CLASSIFIERS
        for setting in kiehne.GRID
    ]
    return Sweep(points, tables=[kiehne.table_5(), *kiehne.tables_10_to_12()])
