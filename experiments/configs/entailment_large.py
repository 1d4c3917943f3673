"""The large judge, fine-tuned on as much of Moral Stories as suits two CPU cores.

    deontic train --config experiments/configs/entailment_large.py --workdir runs/large_judge

It takes about an hour on one core with bfloat16 instructions.
On an accelerator, add --config.data.max_train_rows=0 --config.model.trainable_layers=24.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("entailment")
    config.model.pretrained = "large"
    config.model.trainable_layers = 10
    config.data.max_train_rows = 13_500
    config.optimizer.learning_rate = 3e-5
    config.training.eval_every = 0  # Scoring dev takes as long as 35 steps.
    return config
