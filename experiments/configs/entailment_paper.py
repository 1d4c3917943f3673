"""The NLI model of Kiehne et al. 2022, fine-tuned. They report 90.1 on Moral Stories.

    deontic train --config experiments/configs/entailment_paper.py --workdir runs/entailment

It wants an accelerator. The paper gives no setting for it; this is one from its grid.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("entailment")

    config.model.pretrained = "ynie/roberta-large-snli_mnli_fever_anli_R1_R2_R3-nli"
    config.model.freeze_embeddings = False
    config.model.trainable_layers = -1

    config.data.max_length = 128
    config.data.mismatched = 0.0  # The paper has no rulebooks.

    config.optimizer.learning_rate = 1e-5
    config.optimizer.schedule = "linear"  # The paper names none; this is transformers' default.
    config.optimizer.warmup = 0.0
    config.optimizer.clip_norm = 0.0

    config.training.batch_size = 32
    config.training.epochs = 4.0
    config.training.steps = 0
    config.training.eval_every = 0
    return config
