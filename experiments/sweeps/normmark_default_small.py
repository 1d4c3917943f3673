"""Our default NormMark against its own evidence and the linear baselines, on DEONTIC_CORPUS.

    deontic sweep experiments/sweeps/normmark_default_small.py --workdir runs/default_small

The windows, seeds and encoders are those of normmark_tables_small.py, which has the other methods.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep, Table

METHODS = {
    paper.OUR_DEFAULT: ("normmark", {}),
    "Self-trained": ("selftrained", {}),
    **{name: paper.BASELINES[name] for name in ("Probe", "Probe + previous turn")},
}
SCORES = paper.SCORES | {"calibration_error": "Calibration error"}


def get_sweep():
    corpus, points, tables = paper.chosen_corpus("persuasion_for_good"), [], []
    for name, budget in paper.BUDGETS.items():
        rows = {f"{method} ({name})": own for method, own in METHODS.items()}
        for row, (task, changes) in rows.items():
            points += paper.row_points(row, paper.small_config(task, corpus, budget), changes)
        tables.append(Table(f"With {name} labelled windows", SCORES, rows=list(rows)))
    return Sweep(points, tables)
