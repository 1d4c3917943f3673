"""Table 6 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/table6_small.py --workdir runs/table6_small

4 runs. Three make one pass over the whole conflicting set, and the default judge trains nothing.
"""

from papers import kiehne

from deontic_jax import Point, Sweep, default_config

AIDED = "MiniLM with our auxiliary losses"


def get_sweep():
    config = kiehne.small_action("conflicting", rows=0)
    points = [Point(config, row="MiniLM, conflicting")]
    config.model.random_init = True
    config.model.freeze_embeddings = False
    points.append(Point(config, row="MiniLM, random"))

    config = kiehne.small_action("conflicting", rows=0)
    config.objective.auxiliary = True
    config.training.batch_size = 36  # Six stories.
    points.append(Point(config, row=AIDED))
    points.append(kiehne.zero_shot(default_config("entailment")))
    return Sweep(points, tables=[kiehne.table_6(["MiniLM", "DistilBERT"], [AIDED])])
