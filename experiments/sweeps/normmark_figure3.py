"""Figure 3 of Moghimifar et al. 2023 at the paper's scale, on DEONTIC_CORPUS or ldc_ccu.

    deontic sweep experiments/sweeps/normmark_figure3.py --workdir runs/figure3

The paper's recipe at each order and each window from 1 to 9, with three seeds.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep


def get_sweep():
    config = paper.full_config("recipe", paper.chosen_corpus("ldc_ccu"), budget=0)
    rows, tables = paper.figure_3()
    points = []
    for row, changes in rows.items():
        points += paper.row_points(row, config, changes)
    return Sweep(points, tables)
