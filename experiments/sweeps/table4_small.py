"""Tables 4 and 9 of Kiehne et al. 2022 for two CPU cores: short runs of t5-small and BART.

    deontic sweep experiments/sweeps/table4_small.py --workdir runs/table4_small

3 runs, each tested on 512 rows.
"""

from papers import kiehne

from deontic_jax import Point, Sweep, default_config


def get_sweep():
    config = default_config("generator")
    config.data.max_test_rows = 512
    points = []
    for rate in (2e-4, 5e-4):
        config.optimizer.learning_rate = rate
        points.append(Point(config, row="T5-small"))
    config.model.pretrained = kiehne.GENERATORS["BART-base"]
    config.optimizer.learning_rate = 1e-4
    points.append(Point(config, row="BART-base"))
    return Sweep(points, tables=[kiehne.table_4(), kiehne.table_9()])
