"""One row of Table 6 of Kiehne et al. 2022 at the paper's scale: DistilBERT on conflicting norms.

    deontic sweep experiments/sweeps/table6_distilbert.py --workdir runs/table6_distilbert

1 run of four epochs, which takes two and a half hours on one CPU core with bfloat16 instructions.
The paper does not say which setting of its grid won here, so this is the one that won on the
original set.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    config = kiehne.action("DistilBERT", "conflicting", kiehne.WINNERS["original"]["DistilBERT"])
    table = kiehne.table_6(["DistilBERT"])
    return Sweep([Point(config, row="DistilBERT, conflicting")], tables=[table])
