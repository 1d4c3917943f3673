"""λ for the recipe of Moghimifar et al. 2023, which states none: five powers of ten, on dev.

    deontic sweep experiments/sweeps/normmark_lambda_small.py --workdir runs/lambda_small

configs/normmark_paper.py holds the winner. Test is not read.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep


def get_sweep():
    corpus, points = paper.chosen_corpus("persuasion_for_good"), []
    on_dev = {"data.use_test": False, "training.metric": "macro_f1"}
    for name in ("100", "all"):
        config = paper.small_config("recipe", corpus, paper.BUDGETS[name])
        for weight in (10.0**power for power in range(5)):
            changes = on_dev | {"objective.labelled_weight": weight}
            points += paper.row_points(f"λ = {weight:g} ({name})", config, changes, seeds=(0,))
    return Sweep(points, keep="none")
