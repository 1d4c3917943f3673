"""One row of Table 5 of Kiehne et al. 2022 at the paper's scale: DistilBERT on Moral Stories.

    deontic sweep experiments/sweeps/table5_distilbert.py --workdir runs/table5_distilbert

1 run, at the paper's winning setting but for two epochs of its four, which suits two CPU cores.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    config = kiehne.action("DistilBERT", "original", kiehne.WINNERS["original"]["DistilBERT"])
    config.training.epochs = 2.0
    table = kiehne.table_5(["DistilBERT"], ["original"])
    return Sweep([Point(config, row="DistilBERT, original")], tables=[table])
