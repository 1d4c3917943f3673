"""Table 6 of Kiehne et al. 2022: five encoders on the conflicting set, and entailment.

    deontic sweep experiments/sweeps/table6.py --workdir runs/table6

132 runs, for accelerators. The zero-shot row trains nothing: see docs/classifiers.md.
"""

import _kiehne as paper
import _kiehne_tables as tables

from deontic_jax import Point, Sweep


def get_sweep():
    points = []
    for setting in paper.GRID:
        for model in paper.ENCODERS:
            config = paper.action(model, "conflicting", setting)
            points.append(Point(config, row=f"{model}, conflicting"))
            config.model.random_init = True
            points.append(Point(config, row=f"{model}, random"))
        points.append(Point(paper.entailment(setting), row="Entailment, fine-tuned"))
    return Sweep(points, tables=[tables.table_6()])
