"""Table 9 of Kiehne et al. 2022: each generator at its winning setting.

    deontic sweep experiments/sweeps/table9.py --workdir runs/table9

4 runs, for accelerators.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(kiehne.generator(model, setting), row=model)
        for model, setting in kiehne.GENERATOR_WINNERS.items()
    ]
    return Sweep(points, tables=[kiehne.table_9(), kiehne.table_4()])
