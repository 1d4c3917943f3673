"""What the chain is worth on DailyDialog's four acts, where every turn has a label.

    deontic sweep experiments/sweeps/normmark_dailydialog_small.py --workdir runs/dailydialog

3 runs of a few minutes each. DailyDialog is no packaged corpus: it is read as a user's own would
be, from dailydialog/{train,dev,test}.jsonl under DEONTIC_DATA.
"""

import os
from pathlib import Path

from papers import moghimifar as paper

from deontic_jax import Sweep, Table, default_config


def get_sweep():
    config = default_config("normmark")
    for split in ("train", "dev", "test"):
        file = Path(os.environ.get("DEONTIC_DATA", ""), "dailydialog", f"{split}.jsonl")
        config.data[split] = str(file)
    config.data.train_stride = 7
    config.model.place = False
    config.model.previous_weight = 1.0
    config.objective.rebalance = False

    points = []
    for variant in ("zero", "plain", "extended"):
        row = f"NormMark {variant}"
        points += paper.row_points(row, config, paper.VARIANTS[variant], seeds=(0,))
    return Sweep(points, [Table("The variants on DailyDialog", paper.SCORES)])
