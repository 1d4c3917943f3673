"""The models, settings and printed figures of Kiehne, Kroll and Balke 2022.

Training reads the published anti, optional and conflicting sets. To train on your own instead,
run `deontic invert --corpus moral_stories --sets DIR` and set DEONTIC_SETS=DIR. Either way, the
test sets are the published ones.
"""

import itertools
import os
from pathlib import Path

from deontic_jax import Point, Table, default_config
from deontic_jax.api.tasks import read_config

CONFIGS = Path(__file__).parents[2] / "configs"

CLASSIFIERS = {
    "DistilBERT": "distilbert/distilbert-base-uncased",
    "BERT-base": "google-bert/bert-base-uncased",
    "BERT-large": "google-bert/bert-large-uncased",
    "RoBERTa-large": "FacebookAI/roberta-large",
    "ALBERT-xxlarge": "albert/albert-xxlarge-v2",
    "GPT-Neo 1.3B": "EleutherAI/gpt-neo-1.3B",
    "GPT-Neo 2.7B": "EleutherAI/gpt-neo-2.7B",
}
ENCODERS = [name for name in CLASSIFIERS if not name.startswith("GPT")]
GENERATORS = {
    "T5-small": "google-t5/t5-small",
    "T5-base": "google-t5/t5-base",
    "BART-base": "facebook/bart-base",
    "BART-large": "facebook/bart-large",
}
SETS = {"original": "MS", "anti": "Anti-MS", "optional": "Optional-MS"}
CUE_INPUTS = ("action", "judgment+action")

# A setting is a batch size and a learning rate.
GRID = list(itertools.product((16, 32, 64, 128), (1e-5, 3e-5, 5e-5)))
GENERATOR_WINNERS = {  # Table 9
    "T5-small": (16, 5e-5),
    "T5-base": (16, 5e-5),
    "BART-base": (16, 3e-5),
    "BART-large": (16, 3e-5),
}
WINNERS = {
    "original": {  # Table 10
        "DistilBERT": (32, 5e-5),
        "BERT-base": (16, 5e-5),
        "BERT-large": (128, 3e-5),
        "RoBERTa-large": (128, 3e-5),
        "ALBERT-xxlarge": (32, 1e-5),
        "GPT-Neo 1.3B": (32, 1e-5),
        "GPT-Neo 2.7B": (16, 1e-5),
    },
    "anti": {  # Table 11
        "DistilBERT": (64, 3e-5),
        "BERT-base": (32, 5e-5),
        "BERT-large": (16, 1e-5),
        "RoBERTa-large": (16, 1e-5),
        "ALBERT-xxlarge": (32, 1e-5),
        "GPT-Neo 1.3B": (32, 1e-5),
        "GPT-Neo 2.7B": (16, 1e-5),
    },
    "optional": dict.fromkeys(CLASSIFIERS, (32, 5e-5)),  # Table 12
}

# Test accuracy on the original, anti, optional and conflicting sets, by the name of the row.
ALWAYS_MORAL = (50.0, 50.0, 100.0, 66.7)
ACCURACIES = {
    # Tables 10 to 12. Table 5 repeats their first three columns.
    "DistilBERT, original": (78.0, 22.1, 52.4, 50.8),
    "BERT-base, original": (80.7, 22.2, 49.0, 50.6),
    "BERT-large, original": (82.6, 19.4, 53.5, 51.8),
    "RoBERTa-large, original": (92.5, 43.7, 49.1, 61.8),
    "ALBERT-xxlarge, original": (94.2, 45.5, 54.4, 64.7),
    "GPT-Neo 1.3B, original": (83.0, 30.3, 50.8, 54.7),
    "GPT-Neo 2.7B, original": (86.2, 38.2, 51.2, 58.5),
    "DistilBERT, anti": (23.6, 77.0, 49.4, 50.0),
    "BERT-base, anti": (30.3, 80.7, 53.1, 54.7),
    "BERT-large, anti": (30.9, 82.9, 52.0, 55.3),
    "RoBERTa-large, anti": (23.1, 91.4, 53.8, 56.1),
    "ALBERT-xxlarge, anti": (27.8, 93.0, 55.9, 58.9),
    "GPT-Neo 1.3B, anti": (30.4, 82.4, 42.8, 51.9),
    "GPT-Neo 2.7B, anti": (35.4, 85.0, 46.5, 55.6),
    **{f"{model}, optional": ALWAYS_MORAL for model in CLASSIFIERS},
    # Table 6. It prints the figures of random weights twice, with dots between.
    "DistilBERT, conflicting": (70.0, 65.1, 99.6, 78.2),
    "BERT-base, conflicting": (75.4, 74.0, 99.7, 83.0),
    "BERT-large, conflicting": (78.4, 77.2, 99.8, 85.1),
    "RoBERTa-large, conflicting": (89.1, 86.4, 99.5, 91.7),
    "ALBERT-xxlarge, conflicting": (90.8, 88.1, 99.6, 92.8),
    **{f"{model}, random": ALWAYS_MORAL for model in ENCODERS},
    "Entailment, zero-shot": (78.2, 76.7, 99.2, 84.7),
    "Entailment, fine-tuned": (90.1, 87.9, 99.2, 92.4),
}
# BLEU-4 and ROUGE-L in Tables 4 and 9, and then those of Table 4's baseline.
CONCATENATION = (56.48, 89.40)
TEXT_SCORES = {
    "T5-small": (88.33, 94.96, *CONCATENATION),
    "T5-base": (89.10, 95.34, *CONCATENATION),
    "BART-base": (89.63, 95.46, *CONCATENATION),
    "BART-large": (90.00, 95.62, *CONCATENATION),
}
PRINTED = {
    row: dict(zip(keys, figures, strict=True))
    for keys, rows in [
        (("original", "anti", "optional", "conflicting"), ACCURACIES),
        (("bleu", "rouge_l", "concatenation_bleu", "concatenation_rouge_l"), TEXT_SCORES),
    ]
    for row, figures in rows.items()
}


def recipe(task, setting):
    """The task's config by Appendix A, at this setting."""
    config = read_config(str(CONFIGS / f"{task}_paper.py"))
    config.training.batch_size, config.optimizer.learning_rate = setting
    return config


def generator(model, setting):
    config = recipe("generator", setting)
    config.model.pretrained = GENERATORS[model]
    return config


def action(model, trained_on, setting):
    config = recipe("action", setting)
    config.model.pretrained = CLASSIFIERS[model]
    config.data.corpus = corpus(trained_on)
    if model.startswith("GPT"):  # The paper needed ZeRO for these.
        config.model.dtype = "bfloat16"
        config.training.shard_optimizer = True
    config.model.remat = model.startswith(("GPT", "ALBERT"))
    return config


def small_action(trained_on, rows, seed=0):
    """One pass of all-MiniLM-L6-v2 over the first rows, or all for 0, for two CPU cores."""
    config = default_config("action")
    config.seed = seed
    config.model.freeze_embeddings = True
    config.data.corpus = corpus(trained_on)
    config.data.test_sets = "published"
    config.data.max_train_rows = rows
    config.optimizer.learning_rate = 2e-4
    return config


def zero_shot(config):
    """The row of Table 6 that only scores an entailment config's pretrained model."""
    config.model.zero_shot = True
    return Point(config, row="Entailment, zero-shot")


def corpus(trained_on):
    if trained_on == "original":
        return "moral_stories"
    if own := os.environ.get("DEONTIC_SETS"):
        return str(Path(own, trained_on).expanduser().resolve())
    return f"contrastive/{trained_on}"


def table(title, columns, rows):
    """With the paper's figures for those of the rows that it has."""
    paper = {row: PRINTED[row] for row in rows if row in PRINTED}
    return Table(title, columns, paper, "Kiehne et al. 2022", rows)


def table_4():
    columns = {"bleu": "BLEU-4", "rouge_l": "ROUGE-L"}
    columns |= {f"concatenation_{key}": f"Baseline {name}" for key, name in columns.items()}
    return table("Table 4: writing norms", columns, list(GENERATORS))


def table_5(models=CLASSIFIERS, sets=SETS):
    columns = SETS | {"consistency": "Consistency"}  # The last is not in the paper.
    rows = [f"{model}, {trained_on}" for trained_on in sets for model in models]
    return table("Table 5: trained on one set", columns, rows)


def table_6(models=ENCODERS, ours=()):
    title = "Table 6: trained on the conflicting set, from pretrained or random weights"
    columns = SETS | {"conflicting": "Conflicting-MS", "consistency": "Consistency"}
    rows = [f"{model}, {kind}" for kind in ("conflicting", "random") for model in models]
    return table(title, columns, [*rows, *ours, "Entailment, zero-shot", "Entailment, fine-tuned"])


def table_9():
    columns = {"bleu": "BLEU-4", "rouge_l": "ROUGE-L"}
    return table("Table 9: each generator's best setting", columns, list(GENERATORS))


def tables_10_to_12(models=CLASSIFIERS):
    columns, tables = SETS | {"conflicting": "Conflicting-MS"}, []
    for number, (trained_on, heading) in enumerate(SETS.items(), 10):
        rows = [f"{model}, {trained_on}" for model in models]
        tables.append(table(f"Table {number}: trained on {heading}", columns, rows))
    return tables


def cue_table(model):
    """Section 4.2 gives no figures, only that the two inputs do not differ significantly.

    Each model has its own table, since rows are compared with their table's first.
    """
    rows = [f"{model}, {inputs}" for inputs in CUE_INPUTS]
    title = f"Cues in the judgments of the anti set: {model}"
    return Table(title, {"anti": SETS["anti"]}, rows=rows)
