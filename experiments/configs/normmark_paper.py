"""NormMark by the recipe of Moghimifar et al. 2023, with our evidence and every remedy off.

    deontic train --config experiments/configs/normmark_paper.py --workdir runs/paper

It fine-tunes the whole encoder for up to 50 epochs, so it wants an accelerator; add
--config.model.trainable_layers=0 on a CPU. For the paper's own corpus, add
--config.data.corpus=ldc_ccu --config.model.pretrained=google-bert/bert-base-chinese.
The paper gives no λ, batch size, latent size or temperature. Our λ won
sweeps/normmark_lambda_small.py; at 1, the unlabelled turns drown out the labels.
"""

from deontic_jax import default_config


def get_config():
    config = default_config("normmark")

    model = config.model
    model.trainable_layers = -1
    model.evidence = False
    model.pooling = "mean"
    model.standardize = False
    model.speakers = False
    model.place = False
    model.previous_weight = 1.0
    model.extended = False
    model.reset_each_window = True
    model.temperature = 1.0
    model.decoder_skip = False

    objective = config.objective
    objective.labelled_weight = 10_000.0
    objective.alpha = 1.0
    objective.kl_warmup = 0.0
    objective.free_nats = 0.0
    objective.kl_c_weight = 1.0
    objective.own_feedback = 0.0
    objective.class_balance = 0.0
    objective.rebalance = False

    config.data.vocab_size = 8000
    config.data.decoder_length = 64

    optimizer = config.optimizer
    optimizer.learning_rate = 1e-3
    optimizer.encoder_learning_rate = 1e-5
    optimizer.schedule = "constant"
    optimizer.warmup = 0.0
    optimizer.clip_norm = 0.0

    training = config.training
    training.steps = 0
    training.epochs = 50.0
    training.eval_every = 0
    training.patience = 20
    training.metric = "accuracy"
    return config
