"""The methods of Moghimifar et al. 2023 and our additions, at the paper's scale and for two cores.

DEONTIC_CORPUS names the corpus: by default ldc_ccu at the paper's scale, and persuasion_for_good in
the small forms. DEONTIC_ENDPOINT and DEONTIC_REMOTE_MODEL add a row for a model on a server.
"""

import os
import runpy
import sys
from pathlib import Path

from flax.traverse_util import flatten_dict

from deontic_jax import InputError, Point, default_config
from deontic_jax.configs.overrides import overridden

SEEDS = (0, 1, 2)
BUDGETS = {"50": 50, "100": 100, "all": 0}
MANDARIN = {"ldc_ccu", "socialdial"}

PREVIOUS = {"model.previous_turn": True}
VARIANTS = {
    "zero": {"model.zero": True, "model.extended": False},
    "zero-extended": {"model.zero": True, "model.extended": True},
    "plain": {"model.zero": False, "model.extended": False},
    "extended": {"model.zero": False, "model.extended": True},
}
BASELINES = {
    "TF-IDF": ("tfidf", {}),
    "Probe": ("probe", {}),
    "Probe + previous turn": ("probe", PREVIOUS),
    "LSTM": ("lstm", {}),
    "BERT": ("bert", {}),
    "BERT + previous turn": ("bert", PREVIOUS),
    "WS-VAE-BERT": ("wsvae", {}),
    "SetFit": ("setfit", {}),
}
AS_PUBLISHED = {  # Takes from a baseline what the paper's recipe lacks too.
    "model.speakers": False,
    "model.place": False,
    "model.pooling": "mean",
    "model.standardize": False,
    "objective.class_balance": 0.0,
    "objective.rebalance": False,
    "training.metric": "accuracy",
}
SOLVED = {"tfidf", "probe"}  # They take no steps, and choose their penalty on dev by themselves.
PAPER = "paper"  # In place of a task: NormMark by the paper's recipe.

_RECIPE = Path(__file__).parents[1] / "configs" / "normmark_paper.py"


class Scale:
    """Makes the configs of one corpus. Methods differ only in what `_settings` gives them."""

    default_corpus: str
    encoders: dict[bool, str]  # For Mandarin, and for English.
    rate_factors: tuple[float, ...]  # Each method's rates are tried at these multiples.
    note: str

    def __init__(self):
        if any(flag.startswith("--config.data.corpus") for flag in sys.argv):
            raise InputError("Name the corpus in DEONTIC_CORPUS, which also picks the encoders.")
        self.corpus = os.environ.get("DEONTIC_CORPUS") or self.default_corpus
        self.is_mandarin = self.corpus in MANDARIN

    def config(self, task, budget, changes=(), rate_factor=1):
        config = runpy.run_path(_RECIPE)["get_config"]() if task == PAPER else default_config(task)
        given = {"data.corpus": self.corpus, "data.labelled_windows": budget}
        if task != "tfidf":
            given["model.pretrained"] = self.encoders[self.is_mandarin]
        config = overridden(config, given | self._settings(task, budget))
        known = flatten_dict(config.to_dict(), sep=".")  # The LSTM has no pooling, for one.
        config = overridden(
            config, {k: v for k, v in dict(changes).items() if k in known or k not in AS_PUBLISHED}
        )
        for key in {"learning_rate", "encoder_learning_rate"} & set(config.optimizer):
            config.optimizer[key] = float(f"{config.optimizer[key] * rate_factor:.3g}")
        return config

    def points(self, row, task, budget, changes=(), seeds=SEEDS, rate_factors=None):
        if task in SOLVED:  # With all labels, a seed has nothing left to draw.
            rate_factors, seeds = (1,), seeds if budget else seeds[:1]
        return [
            Point(self.config(task, budget, {**dict(changes), "seed": seed}, factor), row)
            for factor in rate_factors or self.rate_factors
            for seed in seeds
        ]

    def prompted_points(self):
        """They learn nothing from labels, so one run serves every budget."""
        data = {"data.corpus": self.corpus}
        if not self.is_mandarin:
            yield Point(overridden(default_config("prompted"), data), "flan-t5-base")
        if name := os.environ.get("DEONTIC_REMOTE_MODEL"):
            server = {"model.name": name, "model.endpoint": os.environ.get("DEONTIC_ENDPOINT", "")}
            yield Point(overridden(default_config("remote"), data | server), f"Remote {name}")

    def _settings(self, task, budget):
        raise NotImplementedError


class PaperScale(Scale):
    """Appendix A. It wants an accelerator."""

    default_corpus = "ldc_ccu"
    encoders = {True: "google-bert/bert-base-chinese", False: "google-bert/bert-base-uncased"}
    rate_factors = (1, 1 / 3, 3)
    note = (
        "The encoder is fine-tuned in every row that has one, except for the probes. Compare the "
        "paper's recipe with the baselines as published, and our default with the others, which "
        "share its class weights, rebalancing, pooling, speakers and places."
    )

    def _settings(self, task, budget):
        tuned = {"model.trainable_layers": -1, "model.freeze_embeddings": False}
        epochs = {"training.eval_every": 0, "training.patience": 20}
        vae = tuned | epochs | {"training.epochs": 50, "optimizer.encoder_learning_rate": 1e-5}
        sbert = "uer/sbert-base-chinese-nli" if self.is_mandarin else SmallScale.encoders[False]
        return {
            "lstm": epochs | {"training.epochs": 100, "optimizer.learning_rate": 1e-3},
            "bert": tuned | epochs | {"training.epochs": 100},
            "setfit": tuned
            | {"model.pretrained": sbert, "training.epochs": 1, "training.eval_every": 0},
            "wsvae": vae,
            "normmark": vae,
        }.get(task, {})


class SmallScale(Scale):
    """Baselines have the rates that won `normmark_rates_small.py`. NormMark keeps its default."""

    default_corpus = "persuasion_for_good"
    encoders = {
        True: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        False: "sentence-transformers/all-MiniLM-L6-v2",
    }
    rate_factors = (1,)
    note = (
        "BERT and SetFit fine-tune the encoder's top three layers, and the LSTM has no encoder. "
        "All other rows read cached encodings, also the one by the paper's recipe, which alone "
        "has no class weights, rebalancing, speakers or places."
    )

    _STEPS = {  # Under a budget, and with all labels.
        "lstm": (120, 400),
        "bert": (80, 500),
        "setfit": (60, 160),
        "wsvae": (100, 400),
        "normmark": (100, 400),
        PAPER: (400, 400),  # Few of its batches hold a label.
    }

    _RATES = {
        "lstm": {"learning_rate": 9e-3},
        "bert": {"learning_rate": 3e-3, "encoder_learning_rate": 3e-4},
        "setfit": {"encoder_learning_rate": 3e-4},
        "wsvae": {"learning_rate": 3.33e-4, "encoder_learning_rate": 1.67e-5},
    }

    def _settings(self, task, budget):
        if task in SOLVED:
            return {}
        steps = self._STEPS[task][budget == 0]
        settings = {"training.steps": steps, "training.eval_every": steps // 4}
        settings |= {f"optimizer.{key}": rate for key, rate in self._RATES.get(task, {}).items()}
        if task in ("bert", "setfit"):
            settings["model.trainable_layers"] = 3
        if task == "setfit" and not budget:  # Each look encodes all of train and solves it again.
            settings["training.eval_every"] = steps
        if task == PAPER:
            decoder = default_config("normmark").data
            settings |= {f"data.{key}": decoder[key] for key in ("vocab_size", "decoder_length")}
            settings["model.trainable_layers"] = 0
        return settings
