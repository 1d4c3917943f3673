"""What was tried to lift NormMark above its baselines: on dev, with 100 labelled windows.

    deontic sweep experiments/sweeps/normmark_remedies_small.py --workdir runs/remedies_small

Each row changes one thing in `START`, for NormMark or for the probe that sees the previous turn.
Test is not read.
"""

from papers import moghimifar as paper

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
    corpus, points = paper.chosen_corpus("persuasion_for_good"), []
    normmark = paper.small_config("normmark", corpus, budget=100)
    for row, changes in ROWS.items():
        points += paper.row_points(row, normmark, START | changes, seeds=(0, 1))
    probe = paper.small_config("probe", corpus, budget=100)
    probe.model.previous_turn = True
    for row in PROBE_ROWS:
        points += paper.row_points(f"Probe: {row}", probe, START | ROWS[row], seeds=(0, 1))
    return Sweep(points, keep="none")
