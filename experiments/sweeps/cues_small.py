"""The check on cues in section 4.2 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/cues_small.py --workdir runs/cues_small

4 runs.
"""

from papers import kiehne

from deontic_jax import Point, Sweep

ROWS = 6000
SEEDS = (0, 1)


def get_sweep():
    points = []
    for inputs in kiehne.CUE_INPUTS:
        for seed in SEEDS:
            config = kiehne.small_action("anti", ROWS, seed)
            config.data.inputs = inputs
            points.append(Point(config, row=f"MiniLM, {inputs}"))
    return Sweep(points, tables=[kiehne.cue_table("MiniLM")], keep="none")
