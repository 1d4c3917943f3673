"""Tables 4 and 9 of Kiehne et al. 2022: four generators over the grid.

    deontic sweep experiments/sweeps/table4.py --workdir runs/table4

48 runs, for accelerators. table9.py runs only the settings that won in the paper.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(kiehne.generator(model, setting), row=model)
        for model in kiehne.GENERATORS
        for setting in kiehne.GRID
    ]
    return Sweep(points, tables=[kiehne.table_4(), kiehne.table_9()])
