"""BART-large by the recipe of Kiehne et al. 2022, who report a BLEU-4 of 90.00.

    deontic train --config experiments/configs/generator_paper.py --workdir runs/generator

It wants an accelerator and the whole of Social Chemistry.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("generator")

    config.model.pretrained = "facebook/bart-large"
    config.model.freeze_embeddings = False
    config.model.trainable_layers = -1
    config.model.dropout = True

    config.data.max_length = 128
    config.data.max_dev_rows = 0

    config.optimizer.learning_rate = 3e-5
    config.optimizer.schedule = "linear"  # The paper names none; this is transformers' default.
    config.optimizer.warmup = 0.0
    config.optimizer.clip_norm = 0.0

    config.training.batch_size = 16
    config.training.epochs = 4.0
    config.training.steps = 0
    config.training.eval_every = 0
    return config
