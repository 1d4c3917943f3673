"""Table 6 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/table6_small.py --workdir runs/table6_small

2 runs, each one pass over the whole conflicting set.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    config = kiehne.small_action("conflicting", rows=0)
    pretrained = Point(config, row="MiniLM, conflicting")
    config.model.random_init = True
    config.model.freeze_embeddings = False
    random = Point(config, row="MiniLM, random")
    return Sweep([pretrained, random], tables=[kiehne.table_6(["MiniLM", "DistilBERT"])])
