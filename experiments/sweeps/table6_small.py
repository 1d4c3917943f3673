"""Table 6 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/table6_small.py --workdir runs/table6_small

2 runs, each one pass over the whole conflicting set.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep

SEEDS = (0,)


def get_sweep():
    points = []
    for seed in SEEDS:
        config = paper.small_action("conflicting", 0, seed)
        points.append(Point(config, row="MiniLM, conflicting"))
        config.model.random_init = True
        config.model.freeze_embeddings = False
        points.append(Point(config, row="MiniLM, random"))
    return Sweep(points, tables=[tables.table_6(["MiniLM", "DistilBERT"])])
