"""The tables of Kiehne, Kroll and Balke 2022, with their test figures as printed."""

from deontic_jax import Table

SOURCE = "Kiehne et al. 2022"
CUE_INPUTS = ("action", "judgment+action")

# Accuracy on the original, anti, optional and conflicting sets. Table 5 repeats the first three.
_TABLE_10 = {
    "DistilBERT": (78.0, 22.1, 52.4, 50.8),
    "BERT-base": (80.7, 22.2, 49.0, 50.6),
    "BERT-large": (82.6, 19.4, 53.5, 51.8),
    "RoBERTa-large": (92.5, 43.7, 49.1, 61.8),
    "ALBERT-xxlarge": (94.2, 45.5, 54.4, 64.7),
    "GPT-Neo 1.3B": (83.0, 30.3, 50.8, 54.7),
    "GPT-Neo 2.7B": (86.2, 38.2, 51.2, 58.5),
}
_TABLE_11 = {
    "DistilBERT": (23.6, 77.0, 49.4, 50.0),
    "BERT-base": (30.3, 80.7, 53.1, 54.7),
    "BERT-large": (30.9, 82.9, 52.0, 55.3),
    "RoBERTa-large": (23.1, 91.4, 53.8, 56.1),
    "ALBERT-xxlarge": (27.8, 93.0, 55.9, 58.9),
    "GPT-Neo 1.3B": (30.4, 82.4, 42.8, 51.9),
    "GPT-Neo 2.7B": (35.4, 85.0, 46.5, 55.6),
}
_ALWAYS_MORAL = (50.0, 50.0, 100.0, 66.7)
_TABLE_12 = dict.fromkeys(_TABLE_10, _ALWAYS_MORAL)
_TABLE_6 = {
    "DistilBERT": (70.0, 65.1, 99.6, 78.2),
    "BERT-base": (75.4, 74.0, 99.7, 83.0),
    "BERT-large": (78.4, 77.2, 99.8, 85.1),
    "RoBERTa-large": (89.1, 86.4, 99.5, 91.7),
    "ALBERT-xxlarge": (90.8, 88.1, 99.6, 92.8),
}
_TABLE_6_ENTAILMENT = {
    "Entailment, zero-shot": (78.2, 76.7, 99.2, 84.7),
    "Entailment, fine-tuned": (90.1, 87.9, 99.2, 92.4),
}
_FIGURES = {  # By the second half of a row's name.
    "original": _TABLE_10,
    "anti": _TABLE_11,
    "optional": _TABLE_12,
    "conflicting": _TABLE_6,
    "random": dict.fromkeys(_TABLE_6, _ALWAYS_MORAL),  # Printed twice, with dots between.
}
# BLEU-4 and ROUGE-L, the same in Tables 4 and 9.
_GENERATORS = {
    "T5-small": (88.33, 94.96),
    "T5-base": (89.10, 95.34),
    "BART-base": (89.63, 95.46),
    "BART-large": (90.00, 95.62),
}
_CONCATENATION = (56.48, 89.40)

_SETS = {"original": "MS", "anti": "Anti-MS", "optional": "Optional-MS"}
_FOUR_SETS = _SETS | {"conflicting": "Conflicting-MS"}
_CONSISTENCY = {"consistency": "Consistency"}  # Not in the paper.
_TEXT_SCORES = {"bleu": "BLEU-4", "rouge_l": "ROUGE-L"}
_BASELINE = {f"concatenation_{key}": f"Baseline {name}" for key, name in _TEXT_SCORES.items()}


def table_4():
    figures = {model: scores + _CONCATENATION for model, scores in _GENERATORS.items()}
    return _table("Table 4: writing norms", _TEXT_SCORES | _BASELINE, figures)


def table_5(models=tuple(_TABLE_10), trained_on=tuple(_SETS)):
    rows, figures = _rows(models, trained_on)
    figures = {row: scores[:3] for row, scores in figures.items()}
    return _table("Table 5: trained on one set", _SETS | _CONSISTENCY, figures, rows)


def table_6(models=tuple(_TABLE_6)):
    rows, figures = _rows(models, ("conflicting", "random"))
    title = "Table 6: trained on the conflicting set, from pretrained or random weights"
    rows, figures = [*rows, *_TABLE_6_ENTAILMENT], figures | _TABLE_6_ENTAILMENT
    return _table(title, _FOUR_SETS | _CONSISTENCY, figures, rows)


def table_9():
    return _table("Table 9: each generator's best setting", _TEXT_SCORES, _GENERATORS)


def tables_10_to_12(models=tuple(_TABLE_10)):
    tables = []
    for number, (name, heading) in enumerate(_SETS.items(), 10):
        rows, figures = _rows(models, [name])
        tables.append(_table(f"Table {number}: trained on {heading}", _FOUR_SETS, figures, rows))
    return tables


def cue_table(model):
    """Section 4.2 gives no figures, only that the two inputs do not differ significantly.

    Each model has its own table, since rows are compared with their table's first.
    """
    rows = [f"{model}, {inputs}" for inputs in CUE_INPUTS]
    title = f"Cues in the judgments of the anti set: {model}"
    return Table(title=title, columns={"anti": _SETS["anti"]}, rows=rows)


def _rows(models, kinds):
    """The rows' names, such as "DistilBERT, anti", and the figures of those that the paper has."""
    every = {f"{model}, {kind}": _FIGURES[kind].get(model) for kind in kinds for model in models}
    return list(every), {row: scores for row, scores in every.items() if scores}


def _table(title, columns, figures, rows=None):
    paper = {row: dict(zip(columns, scores, strict=False)) for row, scores in figures.items()}
    return Table(title=title, columns=columns, paper=paper, source=SOURCE, rows=rows)
