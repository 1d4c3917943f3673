"""What the ELBO alone gains from unlabelled turns, so with no evidence, for two CPU cores.

    deontic sweep experiments/sweeps/normmark_unlabelled_small.py --workdir runs/unlabelled_small

The folder of normmark_tables_small.py already holds half of the runs, and may be given instead.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep


def get_sweep():
    corpus, points, tables = paper.chosen_corpus("persuasion_for_good"), [], []
    for budget in (50, 100):
        config = paper.small_config("chain", corpus, budget)
        pair, table = paper.with_and_without_unlabelled(paper.NO_EVIDENCE, config)
        points += pair
        tables.append(table)
    return Sweep(points, tables)
