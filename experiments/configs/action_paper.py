"""DistilBERT on Moral Stories by the recipe of Kiehne et al. 2022, who report 78.0.

    deontic train --config experiments/configs/action_paper.py --workdir runs/action

It wants an accelerator. For a row of Table 6, add --config.data.corpus=contrastive/conflicting.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("action")

    config.model.pretrained = "distilbert/distilbert-base-uncased"
    config.model.freeze_embeddings = False
    config.model.trainable_layers = -1

    config.data.max_length = 128
    config.data.test_sets = "published"

    config.optimizer.learning_rate = 5e-5
    config.optimizer.schedule = "linear"  # The paper names none; this is transformers' default.
    config.optimizer.warmup = 0.0
    config.optimizer.clip_norm = 0.0

    config.training.batch_size = 32
    config.training.epochs = 4.0
    config.training.steps = 0
    config.training.eval_every = 0
    return config
