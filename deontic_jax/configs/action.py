"""A classifier that calls an action moral or immoral, given a norm (Emelin et al. 2021).

    deontic train --config action --workdir runs/action --config.data.max_train_rows=6000 \\
      --config.model.freeze_embeddings=true --config.optimizer.learning_rate=2e-4

Expect an accuracy of 72.5 on the test set of Moral Stories, and 27 once its norms are inverted.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("action", ("norm", "action", "label"))

    model = config.model
    model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    model.random_init = False  # Takes only the architecture and the tokenizer.

    data = config.data
    data.corpus = "moral_stories"
    data.inputs = "norm+action"  # What the classifier is shown.
    data.test_sets = ""  # "published" or a folder of sets; by default the corpus's own.
    data.max_train_rows = 0  # 0 for all.
    data.max_eval_rows = 0

    config.objective = ConfigDict()
    config.objective.auxiliary = False  # Also learns the operator, and if the action is a case.

    optimizer = config.optimizer
    optimizer.learning_rate = 1e-4
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32
    training.epochs = 1.0
    return config


LIMITS: Limits = {
    "data.inputs": {"norm+action", "judgment+action", "action"},
    "training.metric": {"accuracy"},
}
