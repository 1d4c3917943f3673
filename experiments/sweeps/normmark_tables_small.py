"""Tables 1 to 3 of Moghimifar et al. 2023 for two CPU cores, on one corpus.

    deontic sweep experiments/sweeps/normmark_tables_small.py --workdir runs/tables_small

Set DEONTIC_CORPUS=socialdial, and give another folder, for Mandarin. Three seeds for each row. The
four variants are those of our default without its evidence; normmark_default_small.py adds that.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep

METHODS = {
    paper.NO_EVIDENCE: ("chain", {}),
    paper.RECIPE: ("recipe", {}),
    "NormMark zero": ("chain", paper.VARIANTS["zero"]),
    "NormMark zero-extended": ("chain", paper.VARIANTS["zero-extended"]),
    "NormMark plain": ("chain", paper.VARIANTS["plain"]),
    **paper.BASELINES,
}
COMPARED = [paper.NO_EVIDENCE, paper.RECIPE, "NormMark zero", *paper.BASELINES]
VARIANTS = ["NormMark zero", "NormMark zero-extended", "NormMark plain", paper.NO_EVIDENCE]
NOTE = (
    "BERT and SetFit fine-tune the encoder's top three layers, and the LSTM has no encoder. "
    "All other rows read cached encodings, also the one by the paper's recipe, which alone "
    "has no class weights, rebalancing, speakers or places."
)
NOTE_ON_VARIANTS = "These are variants of NormMark without evidence, which is the extended one."


def get_sweep():
    corpus, points, tables = paper.chosen_corpus("persuasion_for_good"), [], []
    for name, budget in paper.BUDGETS.items():
        for method, (task, changes) in METHODS.items():
            config = paper.small_config(task, corpus, budget)
            points += paper.row_points(f"{method} ({name})", config, changes)
        tables.append(paper.table_of_methods(corpus, name, COMPARED, paper.PRINTED, NOTE))
        tables.append(paper.table_of_variants(name, VARIANTS, NOTE_ON_VARIANTS))
    return Sweep(points + paper.prompted_points(corpus), tables)
