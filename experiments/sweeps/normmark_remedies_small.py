"""What each of our additions to NormMark is worth: on dev, with 50 labelled windows.

    deontic sweep experiments/sweeps/normmark_remedies_small.py --workdir runs/remedies_small

Each row takes something from the evidence alone, or from NormMark with every remedy on. Test is
not read.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep

PAPERS_OBJECTIVE = {
    "objective.labelled_weight": 10_000.0,
    "objective.alpha": 1.0,
    "objective.kl_warmup": 0.0,
    "objective.free_nats": 0.0,
    "objective.kl_c_weight": 1.0,
    "objective.own_feedback": 0.0,
}
ROWS = {
    "selftrained": {
        "Evidence": {},
        "Evidence without terms": {"evidence.terms": False},
        "Evidence without foresight": {"evidence.foresight": False},
        "Evidence without guesses": {"evidence.guesses": False},
        "Evidence without looking ahead": {"evidence.look_ahead": False},
    },
    "normmark": {
        "NormMark": {},
        "NormMark with the paper's objective": PAPERS_OBJECTIVE,
        "NormMark without the shared layer": {"model.shared_size": 0},
        "NormMark without dropout": {"model.encoding_dropout": 0.0},
        "NormMark without repeated windows": {"data.labelled_share": 0.0},
        "NormMark without all three": dict.fromkeys(paper.REMEDIES, 0),
    },
}


def get_sweep():
    corpus, points = paper.chosen_corpus("persuasion_for_good"), []
    on_dev = {"data.use_test": False}
    for task, rows in ROWS.items():
        config, start = (
            paper.small_config(task, corpus, 50),
            paper.REMEDIES if task == "normmark" else {},
        )
        for row, changes in rows.items():
            points += paper.row_points(row, config, on_dev | start | changes, seeds=(0, 1))
    return Sweep(points, keep="none")
