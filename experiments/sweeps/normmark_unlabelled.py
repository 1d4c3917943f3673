"""With and without unlabelled turns at the paper's scale, on DEONTIC_CORPUS or ldc_ccu.

    deontic sweep experiments/sweeps/normmark_unlabelled.py --workdir runs/unlabelled

The folder of normmark_tables.py already holds half of the runs, and may be given instead.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep

TASKS = {paper.OUR_DEFAULT: "normmark", paper.RECIPE: "recipe", "WS-VAE-BERT": "wsvae"}


def get_sweep():
    corpus, points, tables = paper.chosen_corpus("ldc_ccu"), [], []
    for budget in (50, 100):
        for method, task in TASKS.items():
            config = paper.full_config(task, corpus, budget)
            pair, table = paper.with_and_without_unlabelled(method, config, paper.RATE_FACTORS)
            points += pair
            tables.append(table)
    return Sweep(points, tables)
