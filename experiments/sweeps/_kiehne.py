"""The models and settings of Kiehne, Kroll and Balke 2022, for the sweeps and configs.

Training reads the published anti, optional and conflicting sets. To train on your own instead,
run `deontic invert --corpus moral_stories --sets DIR` and set DEONTIC_SETS=DIR. Either way, the
test sets are the published ones.
"""

import itertools
import os
from pathlib import Path

from deontic_jax import default_config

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
NLI = "ynie/roberta-large-snli_mnli_fever_anli_R1_R2_R3-nli"
TRAINING_SETS = ("original", "anti", "optional")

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


def recipe(task, pretrained, setting):
    """Appendix A. The paper does not name its schedule; linear decay is transformers' default."""
    config = default_config(task)
    config.model.pretrained = pretrained
    config.model.freeze_embeddings = False
    config.model.trainable_layers = -1
    config.data.max_length = 128
    config.training.batch_size, config.optimizer.learning_rate = setting
    config.training.epochs, config.training.steps = 4.0, 0
    config.training.eval_every = 0
    config.optimizer.warmup = config.optimizer.weight_decay = config.optimizer.clip_norm = 0.0
    if "gpt-neo" in pretrained:  # The paper needed ZeRO for these.
        config.model.dtype = "bfloat16"
        config.training.shard_optimizer = True
    config.model.remat = "gpt-neo" in pretrained or "xxlarge" in pretrained
    return config


def action(model, trained_on, setting):
    return _on_set(recipe("action", CLASSIFIERS[model], setting), trained_on)


def generator(model, setting):
    config = recipe("generator", GENERATORS[model], setting)
    config.model.dropout = True
    config.data.max_dev_rows = 0
    return config


def entailment(setting):
    config = recipe("entailment", NLI, setting)
    config.data.mismatched = 0.0  # The paper has no rulebooks.
    return config


def small_action(trained_on, rows, seed):
    """One pass of all-MiniLM-L6-v2 over the first rows, or all for 0, for two CPU cores."""
    config = default_config("action")
    config.seed = seed
    config.model.freeze_embeddings = True
    config.data.max_train_rows = rows
    config.optimizer.learning_rate = 2e-4
    return _on_set(config, trained_on)


def _on_set(config, name):
    own = os.environ.get("DEONTIC_SETS")
    if name != "original":
        config.data.corpus = (
            str(Path(own, name).expanduser().resolve()) if own else f"contrastive/{name}"
        )
    config.data.test_sets = "published"
    return config
