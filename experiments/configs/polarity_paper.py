"""BERT-base from norm to operator, for which Kiehne et al. 2022 report about 98%.

    deontic train --config experiments/configs/polarity_paper.py --workdir runs/polarity

It wants an accelerator. The paper gives no setting for it; this is one from its grid.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("polarity")

    config.model.pretrained = "google-bert/bert-base-uncased"
    config.model.freeze_embeddings = False
    config.model.trainable_layers = -1

    config.data.max_length = 128

    config.optimizer.learning_rate = 3e-5
    config.optimizer.schedule = "linear"  # The paper names none; this is transformers' default.
    config.optimizer.warmup = 0.0
    config.optimizer.clip_norm = 0.0

    config.training.batch_size = 32
    config.training.epochs = 4.0
    config.training.steps = 0
    config.training.eval_every = 0
    return config
