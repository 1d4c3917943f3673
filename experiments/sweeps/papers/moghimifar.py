"""The methods and printed figures of Moghimifar et al. 2023, at its scale and for two CPU cores.

DEONTIC_CORPUS names the corpus: by default ldc_ccu at the paper's scale, and persuasion_for_good in
the small forms. DEONTIC_ENDPOINT and DEONTIC_REMOTE_MODEL add a row for a model on a server.
The corpus dailydialog is read from dailydialog/{train,dev,test}.jsonl under DEONTIC_DATA.
"""

import os
import sys
from pathlib import Path

from deontic_jax import InputError, Point, Table, default_config
from deontic_jax.api.tasks import read_config
from deontic_jax.configs.overrides import overridden

CONFIGS = Path(__file__).parents[2] / "configs"
WITH_COPIES = {"socialdial"}  # One of its 327 dev dialogues is also in test. Train has none.
MANDARIN = {"ldc_ccu", "socialdial"}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

BUDGETS = {"50": 50, "100": 100, "all": 0}  # In labelled windows.
RATE_FACTORS = (1, 1 / 3, 3)  # At the paper's scale, each method's rates are tried at these.
SCORES = {"macro_precision": "P", "macro_recall": "R", "macro_f1": "F1"}

# A method is a task and changes to its config. The task "recipe" is NormMark as in Appendix A,
# and "chain" is our default without its evidence, where the paper's parts do all the work.
OUR_DEFAULT, RECIPE = "NormMark, our default", "NormMark, paper's recipe"
NO_EVIDENCE = "NormMark without evidence"
REMEDIES = {"model.shared_size": 256, "model.encoding_dropout": 0.4, "data.labelled_share": 0.5}
WITHOUT_EVIDENCE = REMEDIES | {"model.evidence": False}  # With what a network alone can use.
BASELINES = {
    "TF-IDF": ("tfidf", {}),
    "Probe": ("probe", {}),
    "Probe + previous turn": ("probe", {"model.previous_turn": True}),
    "LSTM": ("lstm", {}),
    "BERT": ("bert", {}),
    "BERT + previous turn": ("bert", {"model.previous_turn": True}),
    "WS-VAE-BERT": ("wsvae", {}),
    "SetFit": ("setfit", {}),
}
NO_AIDS = {  # Takes from a baseline what the paper's recipe lacks.
    "model.speakers": False,
    "model.place": False,
    "objective.class_balance": 0.0,
    "objective.rebalance": False,
    "training.metric": "accuracy",
}
PLAIN_POOLING = {"model.pooling": "mean", "model.standardize": False}
VARIANTS = {
    "zero": {"model.zero": True, "model.extended": False},
    "zero-extended": {"model.zero": True, "model.extended": True},
    "plain": {"model.zero": False, "model.extended": False},
    "extended": {"model.zero": False, "model.extended": True},
}

SOURCE = "Moghimifar et al. 2023, on LDC2022E20"
PRINTED = {  # Tables 3 and 1: P, R and F1 with 50, 100 and all labelled windows.
    "LSTM": [(7.92, 12.5, 9.69), (11.06, 12.58, 9.90), (9.13, 12.57, 10.08)],
    "BERT": [(10.85, 15.74, 12.58), (10.46, 15.50, 11.82), (38.42, 32.33, 33.34)],
    "WS-VAE-BERT": [(20.43, 17.21, 16.60), (36.38, 22.48, 23.37), (42.03, 40.74, 39.01)],
    "SetFit": [(30.42, 26.25, 27.86), (32.12, 30.54, 31.32), (41.42, 40.23, 40.54)],
    "NormMark zero": [(25.94, 19.71, 20.04), (35.41, 27.73, 28.33), (44.14, 36.97, 39.49)],
    RECIPE: [(32.46, 30.02, 30.72), (36.41, 33.48, 34.43), (47.92, 38.67, 44.20)],
}
PRINTED_PROMPTED = {"ChatGLM": (17.64, 20.55, 17.19), "GPT-3": (39.86, 35.05, 33.61)}
PRINTED_VARIANTS = {  # F1 from Table 2, and from Table 3 where that has it.
    "zero": (20.04, 28.33, 39.49),
    "zero-extended": (13.41, 14.33, 20.33),
    "plain": (30.72, 34.43, 44.20),
    "extended": (13.48, 14.76, 20.25),
}


def chosen_corpus(default):
    if any(flag.startswith("--config.data.corpus") for flag in sys.argv):
        raise InputError("Name the corpus in DEONTIC_CORPUS, which also picks the encoders.")
    return os.environ.get("DEONTIC_CORPUS") or default


def full_config(task, corpus, budget):
    """By Appendix A, for an accelerator."""
    is_mandarin = corpus in MANDARIN
    bert = "google-bert/bert-base-chinese" if is_mandarin else "google-bert/bert-base-uncased"
    sentence_model = "uer/sbert-base-chinese-nli" if is_mandarin else MINILM
    config = _start(task, corpus, budget, sentence_model if task == "setfit" else bert)

    tuned = {"model.trainable_layers": -1, "model.freeze_embeddings": False}
    patient = {"training.eval_every": 0, "training.patience": 20}
    vae = tuned | patient | {"training.epochs": 50, "optimizer.encoder_learning_rate": 1e-5}
    settings = {
        "lstm": patient | {"training.epochs": 100, "optimizer.learning_rate": 1e-3},
        "bert": tuned | patient | {"training.epochs": 100},
        "setfit": tuned | {"training.epochs": 1, "training.eval_every": 0},
        "wsvae": vae,
        "normmark": vae,
    }
    return overridden(config, settings.get(task, {}))


def small_config(task, corpus, budget):
    """Baselines have the rates that won normmark_rates_small.py. NormMark keeps its default."""
    config = _start(task, corpus, budget, MULTILINGUAL_MINILM if corpus in MANDARIN else MINILM)

    def steps(with_few_labels, with_all):
        count = with_few_labels if budget else with_all
        return {"training.steps": count, "training.eval_every": count // 4}

    def rates(rest, encoder):
        return {"optimizer.learning_rate": rest, "optimizer.encoder_learning_rate": encoder}

    top_three = {"model.trainable_layers": 3}
    cheap = {"model.trainable_layers": 0, "data.vocab_size": 1000, "data.decoder_length": 20}
    settings = {
        "lstm": steps(120, 400) | {"optimizer.learning_rate": 9e-3},
        "bert": steps(80, 500) | top_three | rates(3e-3, encoder=3e-4),
        "setfit": steps(60, 160) | top_three | {"optimizer.encoder_learning_rate": 3e-4},
        "wsvae": steps(100, 400) | rates(3.33e-4, encoder=1.67e-5),
        "normmark": steps(100, 400),
        "chain": steps(100, 400) | WITHOUT_EVIDENCE,
        "recipe": steps(400, 400) | cheap,  # Few of its batches hold a label.
    }
    if not budget:  # Each of SetFit's looks at dev encodes all of train and solves it again.
        settings["setfit"]["training.eval_every"] = 160
    return overridden(config, settings.get(task, {}))


def _start(task, corpus, budget, encoder):
    names = {"recipe": str(CONFIGS / "normmark_paper.py"), "chain": "normmark"}
    config = read_config(names.get(task, task))
    config.data.labelled_windows = budget
    if corpus == "dailydialog":  # No packaged corpus, so it is read as a user's own would be.
        for split in ("train", "dev", "test"):
            file = Path(os.environ.get("DEONTIC_DATA", ""), corpus, f"{split}.jsonl")
            config.data[split] = str(file)
        config.data.train_stride = 14
    else:
        config.data.corpus = corpus
    config.data.keep_copies = corpus in WITH_COPIES
    if task != "tfidf":
        config.model.pretrained = encoder
    return config


def row_points(row, config, changes, seeds=(0, 1, 2), rate_factors=(1,)):
    """The changed config at each multiple of its rates, with each seed."""
    if config.task in ("tfidf", "probe", "selftrained"):  # No steps, and their own penalty.
        rate_factors = (1,)
        if not config.data.labelled_windows:  # A seed has nothing left to draw.
            seeds = seeds[:1]
    points = []
    for factor in rate_factors:
        for seed in seeds:
            own = overridden(config, changes | {"seed": seed})
            for key in {"learning_rate", "encoder_learning_rate"} & set(own.optimizer):
                own.optimizer[key] = float(f"{own.optimizer[key] * factor:.3g}")
            points.append(Point(own, row))
    return points


def prompted_points(corpus):
    """They learn nothing from labels, so one run serves every budget."""
    data, points = {"data.corpus": corpus, "data.keep_copies": corpus in WITH_COPIES}, []
    if corpus not in MANDARIN:
        points.append(Point(overridden(default_config("prompted"), data), "flan-t5-base"))
    if name := os.environ.get("DEONTIC_REMOTE_MODEL"):
        server = {"model.name": name, "model.endpoint": os.environ.get("DEONTIC_ENDPOINT", "")}
        config = overridden(default_config("remote"), data | server)
        points.append(Point(config, f"Remote {name}"))
    return points


def table_of_methods(corpus, budget_name, methods, printed, note):
    """Table 1 with all labels, and Table 3 with few. `printed` is as `PRINTED`, by our names."""
    column = list(BUDGETS).index(budget_name)
    figures = {f"{method} ({budget_name})": each[column] for method, each in printed.items()}
    figures |= PRINTED_PROMPTED
    absent = {"flan-t5-base": "it reads English only."} if corpus in MANDARIN else {}
    rows = [f"{method} ({budget_name})" for method in methods]
    rows += [*absent, *(point.row for point in prompted_points(corpus)), *PRINTED_PROMPTED]
    if BUDGETS[budget_name]:
        note += " The budget is train's: every trained row also chooses by all of dev's labels."
    title = f"Table {3 if BUDGETS[budget_name] else 1}: {budget_name} labelled windows"
    paper = {row: dict(zip(SCORES, each, strict=True)) for row, each in figures.items()}
    return Table(title, SCORES, paper, SOURCE, rows, note, not_applicable=absent)


def table_of_variants(budget_name, methods, note=""):
    """Table 2. `methods` are our names for the four `VARIANTS`, in their order."""
    column, paper = list(BUDGETS).index(budget_name), {}
    for method, figures in zip(methods, PRINTED_VARIANTS.values(), strict=True):
        paper[f"{method} ({budget_name})"] = {"macro_f1": figures[column]}
    if budget_name == "50":
        note += " The paper's 30.72 is from its Table 3; its Table 2 has the precision."
    title = f"Table 2: the variants with {budget_name} labelled windows"
    return Table(title, {"macro_f1": "F1"}, paper, SOURCE, list(paper), note.strip())


def figure_3():
    """Each row's changes, and two tables: the text varies the order, and the figure the window."""
    orders = {f"Order {n}": {"model.order": n, "data.window": 10} for n in range(1, 10)}
    windows = {
        f"Window {n}": {"data.window": n, "model.reset_each_window": True} for n in range(1, 10)
    }
    f1 = {"macro_f1": "F1"}
    return orders | windows, [
        Table("Figure 3: by order", f1, rows=list(orders), plot_against="model.order"),
        Table("Figure 3: by window", f1, rows=list(windows), plot_against="data.window"),
    ]


def with_and_without_unlabelled(method, config, rate_factors=(1,)):
    """The points and their table. The rest of train joins the corpus's unlabelled turns."""
    budget = config.data.labelled_windows
    rows = {f"{method} ({budget}), labels alone": False, f"{method} ({budget})": True}
    points = []
    for row, is_used in rows.items():
        changes = {"data.use_unlabelled": is_used}
        points += row_points(row, config, changes, rate_factors=rate_factors)
    title = f"Unlabelled turns: {method}, {budget} labelled windows"
    return points, Table(title, SCORES, rows=list(rows))
