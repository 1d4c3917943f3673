"""What was tried to lift NormMark above its baselines: on dev, with 100 labelled windows.

    deontic sweep experiments/sweeps/normmark_remedies_small.py --workdir runs/remedies_small

Each row changes one thing in `START`. Test is not read.
"""

from _normmark import SmallScale

from deontic_jax import Sweep

START = {"model.previous_weight": 0.5, "data.use_test": False}
ROWS = {
    "Start": {},
    "Without rebalancing": {"objective.rebalance": False},
    "Without the place": {"model.place": False},
    "The previous turn at full weight": {"model.previous_weight": 1.0},
    "The previous turn at 0.7": {"model.previous_weight": 0.7},
    "Order 3": {"model.order": 3},
    "No shared layer": {"model.shared_size": 0},
    "The top three layers tuned": {"model.trainable_layers": 3, "training.batch_size": 16},
}


def get_sweep():
    scale, points = SmallScale(), []
    for row, changes in ROWS.items():
        points += scale.points(row, "normmark", 100, START | changes, (0, 1))
    return Sweep(points, keep="none")
