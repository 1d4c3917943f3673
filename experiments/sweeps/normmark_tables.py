"""Tables 1 to 3 of Moghimifar et al. 2023 at the paper's scale, on DEONTIC_CORPUS or ldc_ccu.

    deontic sweep experiments/sweeps/normmark_tables.py --workdir runs/tables

Three rates and three seeds for each row. The four variants are those of the paper's recipe.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep

# The paper's four trained baselines also run without the aids that its recipe lacks.
AS_PUBLISHED = {
    "LSTM as published": ("lstm", paper.NO_AIDS),
    "BERT as published": ("bert", paper.NO_AIDS | paper.PLAIN_POOLING),
    "WS-VAE-BERT as published": ("wsvae", paper.NO_AIDS | paper.PLAIN_POOLING),
    "SetFit as published": ("setfit", paper.NO_AIDS | paper.PLAIN_POOLING),
}
METHODS = {
    paper.OUR_DEFAULT: ("normmark", {}),
    paper.RECIPE: ("recipe", {}),
    "NormMark zero": ("recipe", paper.VARIANTS["zero"]),
    "NormMark zero-extended": ("recipe", paper.VARIANTS["zero-extended"]),
    "NormMark extended": ("recipe", paper.VARIANTS["extended"]),
    **paper.BASELINES,
    **AS_PUBLISHED,
}
COMPARED = [paper.OUR_DEFAULT, paper.RECIPE, "NormMark zero", *paper.BASELINES, *AS_PUBLISHED]
VARIANTS = ["NormMark zero", "NormMark zero-extended", paper.RECIPE, "NormMark extended"]
PRINTED = {
    f"{method} as published" if method in paper.BASELINES else method: figures
    for method, figures in paper.PRINTED.items()
}
NOTE = (
    "The encoder is fine-tuned in every row that has one, except for the probes. Compare the "
    "paper's recipe with the baselines as published, and our default with the others, which "
    "share its class weights, rebalancing, pooling, speakers and places."
)


def get_sweep():
    corpus, points, tables = paper.chosen_corpus("ldc_ccu"), [], []
    for name, budget in paper.BUDGETS.items():
        for method, (task, changes) in METHODS.items():
            row, config = f"{method} ({name})", paper.full_config(task, corpus, budget)
            points += paper.row_points(row, config, changes, rate_factors=paper.RATE_FACTORS)
        tables.append(paper.table_of_methods(corpus, name, COMPARED, PRINTED, NOTE))
        tables.append(paper.table_of_variants(name, VARIANTS))
    return Sweep(points + paper.prompted_points(corpus), tables)
