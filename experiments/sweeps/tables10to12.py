"""Tables 10 to 12 of Kiehne et al. 2022: each classifier at its winning setting for each set.

    deontic sweep experiments/sweeps/tables10to12.py --workdir runs/tables10to12

21 runs, for accelerators.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    points = [
        Point(kiehne.action(model, trained_on, setting), row=f"{model}, {trained_on}")
        for trained_on, winners in kiehne.WINNERS.items()
        for model, setting in winners.items()
    ]
    return Sweep(points, tables=[*kiehne.tables_10_to_12(), kiehne.table_5()])
