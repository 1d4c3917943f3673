"""Table 9 of Kiehne et al. 2022: each generator at its winning setting.

    deontic sweep experiments/sweeps/table9.py --workdir runs/table9

4 runs, for accelerators.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(paper.generator(model, setting), row=model)
        for model, setting in paper.GENERATOR_WINNERS.items()
    ]
    return Sweep(points, tables=[tables.table_9(), tables.table_4()])
