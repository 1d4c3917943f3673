"""What was tried to lift NormMark above its baselines: on dev, with 100 labelled windows.

    deontic sweep experiments/sweeps/normmark_remedies_small.py --workdir runs/remedies_small

Each row changes one thing in `START`, for NormMark or for the probe that sees the previous turn.
Test is not read.
"""

from _normmark import PREVIOUS, SmallScale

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
    "No reconstruction": {"objective.reconstruction_weight": 0.0},
    "No dropout on the encodings": {"model.encoding_dropout": 0.0},
    "Four times the steps": {"training.steps": 400, "training.eval_every": 100},
}
PROBE_ROWS = ("Start", "Without rebalancing", "Without the place")


def get_sweep():
    scale, points = SmallScale(), []
    for row, changes in ROWS.items():
        points += scale.points(row, "normmark", 100, START | changes, (0, 1))
    for row in PROBE_ROWS:
        points += scale.points(f"Probe: {row}", "probe", 100, START | PREVIOUS | ROWS[row], (0, 1))
    return Sweep(points, keep="none")
