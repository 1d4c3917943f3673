"""The check on cues in section 4.2 of Kiehne et al. 2022 for two CPU cores, on all-MiniLM-L6-v2.

    deontic sweep experiments/sweeps/cues_small.py --workdir runs/cues_small

4 runs.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep

ROWS = 6000
SEEDS = (0, 1)


def get_sweep():
    points = []
    for inputs in tables.CUE_INPUTS:
        for seed in SEEDS:
            config = paper.small_action("anti", ROWS, seed)
            config.data.inputs = inputs
            points.append(Point(config, row=f"MiniLM, {inputs}"))
    return Sweep(points, tables=[tables.cue_table("MiniLM")], keep="none")
