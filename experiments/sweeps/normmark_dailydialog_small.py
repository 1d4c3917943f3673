"""What the chain is worth on DailyDialog's four acts, where every turn has a label.

    deontic sweep experiments/sweeps/normmark_dailydialog_small.py --workdir runs/dailydialog

3 runs of a few minutes each, without evidence. papers/moghimifar.py says where the corpus is read.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep, Table


def get_sweep():
    config = paper.small_config("chain", "dailydialog", budget=0)
    config.training.eval_every = 50
    config.data.train_stride = 7
    config.model.place = False
    config.model.previous_weight = 1.0
    config.objective.rebalance = False

    points = []
    for variant in ("zero", "plain", "extended"):
        row = f"NormMark {variant}"
        points += paper.row_points(row, config, paper.VARIANTS[variant], seeds=(0,))
    return Sweep(points, [Table("The variants on DailyDialog", paper.SCORES)])
