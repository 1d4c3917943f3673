"""A few steps of the fast NLI model on Moral Stories, to see that a machine is set up.

    deontic train --config experiments/configs/entailment_smoke.py --workdir runs/smoke

About two minutes on two CPU cores. Its scores are on 100 rows of each set, and are not results.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("entailment")
    config.model.pretrained = "cross-encoder/nli-MiniLM2-L6-H768"
    config.model.trainable_layers = 3
    config.data.max_train_rows = 500
    config.data.max_eval_rows = 100
    config.training.log_every = 5
    return config
