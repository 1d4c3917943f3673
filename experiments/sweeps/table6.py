"""Table 6 of Kiehne et al. 2022: five encoders on the conflicting set, and entailment.

    deontic sweep experiments/sweeps/table6.py --workdir runs/table6

133 runs, for accelerators.
"""

from papers import kiehne

from deontic_jax import Point, Sweep


def get_sweep():
    points = []
    for setting in kiehne.GRID:
        for model in kiehne.ENCODERS:
            config = kiehne.action(model, "conflicting", setting)
            points.append(Point(config, row=f"{model}, conflicting"))
            config.model.random_init = True
            points.append(Point(config, row=f"{model}, random"))
        points.append(Point(kiehne.recipe("entailment", setting), row="Entailment, fine-tuned"))
    points.append(kiehne.zero_shot(kiehne.recipe("entailment", kiehne.GRID[0])))
    return Sweep(points, tables=[kiehne.table_6()])
