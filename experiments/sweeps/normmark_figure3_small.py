"""Figure 3 of Moghimifar et al. 2023 for two CPU cores.

    deontic sweep experiments/sweeps/normmark_figure3_small.py --workdir runs/figure3_small

Our default with all labels and one seed, for 200 steps of 160 turns. It has no evidence and is not
extended, or these would hide what the chain carries.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep

TURNS_IN_A_BATCH = 160  # So that in the same number of steps, every row sees as many turns.


def get_sweep():
    config = paper.small_config("chain", paper.chosen_corpus("persuasion_for_good"), budget=0)
    config.model.extended = False
    config.training.steps, config.training.eval_every = 200, 50
    rows, tables = paper.figure_3()
    points = []
    for row, changes in rows.items():
        config.training.batch_size = round(TURNS_IN_A_BATCH / changes["data.window"])
        points += paper.row_points(row, config, changes, seeds=(0,))
    return Sweep(points, tables)
