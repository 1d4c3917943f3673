"""Each method's tuning budget in the small forms: three rates, on dev, with 100 labelled windows.

    deontic sweep experiments/sweeps/normmark_rates_small.py --workdir runs/rates_small

`small_config` in papers/moghimifar.py holds the baselines' winners. Test is not read.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep

RATES = {  # The middle of the three; the encoder's rate moves with it.
    "lstm": {"optimizer.learning_rate": 3e-3},
    "bert": {"optimizer.learning_rate": 1e-3, "optimizer.encoder_learning_rate": 1e-4},
    "setfit": {"optimizer.learning_rate": 1e-3, "optimizer.encoder_learning_rate": 1e-4},
    "wsvae": {"optimizer.learning_rate": 1e-3, "optimizer.encoder_learning_rate": 5e-5},
    "normmark": {"optimizer.learning_rate": 1e-3, "optimizer.encoder_learning_rate": 5e-5},
}


def get_sweep():
    corpus, points = paper.chosen_corpus("persuasion_for_good"), []
    for task, rates in RATES.items():
        changes = rates | {"data.use_test": False}
        if task == "normmark":
            changes |= paper.WITHOUT_EVIDENCE | {"model.previous_weight": 0.5}
        config = paper.small_config(task, corpus, budget=100)
        points += paper.row_points(task, config, changes, seeds=(0,), rate_factors=(1 / 3, 1, 3))
    return Sweep(points, keep="none")
