"""Tables 4 and 9 of Kiehne et al. 2022: four generators over the grid.

    deontic sweep experiments/sweeps/table4.py --workdir runs/table4

48 runs, for accelerators. table9.py runs only the settings that won in the paper.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(paper.generator(model, setting), row=model)
        for model in paper.GENERATORS
        for setting in paper.GRID
    ]
    return Sweep(points, tables=[tables.table_4(), tables.table_9()])
