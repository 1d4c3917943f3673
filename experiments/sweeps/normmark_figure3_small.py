"""Figure 3 of Moghimifar et al. 2023 for two CPU cores.

    deontic sweep experiments/sweeps/normmark_figure3_small.py --workdir runs/figure3_small

Our default with all labels and one seed, for 200 steps of 160 turns. It is not extended, or the
previous turn's text would hide what the chain carries.
"""

import _normmark_sweeps as sweeps
from _normmark import SmallScale


def get_sweep():
    changes = {"model.extended": False, "training.steps": 200, "training.eval_every": 50}
    return sweeps.figure_3(SmallScale(), "normmark", changes, seeds=(0,), turns_per_batch=160)
