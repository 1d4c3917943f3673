"""NormMark (Moghimifar et al. 2023) over a frozen encoder, with our additions for few labels.

    deontic train --config normmark --workdir runs/normmark

Several minutes on two CPU cores. Expect a macro-F1 near 84 on the dev dialogues of Persuasion
for Good. experiments/configs/normmark_paper.py turns every addition off.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config

NLI_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"


def get_config() -> ConfigDict:
    config = base_config("normmark", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""  # A file of further dialogues, without labels.
    data.labels = ""  # The labels' descriptions, as `--labels` takes them.
    data.use_test = True  # False while choosing settings.
    data.train_stride = 1  # Uses every n-th train dialogue.
    data.window = 5  # In turns. Training cuts dialogues into windows.
    data.labelled_windows = 0  # The label budget; 0 for all.
    data.use_unlabelled = True
    data.labelled_share = 0.0  # Labelled windows repeat until they are this share of an epoch.
    data.vocab_size = 1000  # Of the decoder.
    data.decoder_length = 20  # The decoder reconstructs this many tokens of a turn.

    model = config.model
    model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    model.trainable_layers = 0  # Frozen, so encodings are computed once and cached.
    model.pooling = "layers"
    model.standardize = True  # Scales each feature of the encodings by its spread in train.
    model.speakers = True  # Adds recurring roles, such as "agent", to a turn's features.
    model.place = True  # Adds how far into its dialogue a turn is.
    model.evidence = True  # Gives q(c) a self-trained regression, and unlabelled turns guesses.
    model.nli = NLI_MODEL  # Rates the training turns by data.labels.
    model.order = 1  # How many earlier turns the chain remembers.
    model.zero = False  # Cuts the links between turns.
    model.extended = True  # Also reads the previous turn's encoding.
    model.previous_weight = 0.7  # Scales that encoding down, as few labels overfit it.
    model.reset_each_window = False  # In prediction too; otherwise the carry runs on.
    model.exact_sum = False  # Sums over an unlabelled turn's c in place of sampling it.
    model.temperature = 0.5  # Of the Gumbel-softmax over c.
    model.latent_size = 32  # Of z.
    model.hidden_size = 128
    model.shared_size = 0  # Of a layer that q(c) and q(z) share; 0 for none.
    model.encoding_dropout = 0.0
    model.decoder_size = 128
    model.decoder_dropout = 0.6  # Hides words from the decoder, so that it needs c and z.
    model.decoder_skip = True  # Gives the decoder c and z at every word.

    config.evidence = evidence = ConfigDict()
    evidence.terms = True  # Adds a turn's words, pairs of words and runs of letters.
    evidence.foresight = True  # Stresses the features that foretell the next turn in train.
    evidence.guesses = True  # A teacher labels the unlabelled turns that it is surest of.
    evidence.look_ahead = True  # The teacher sees the next turn, and whether there is one.

    config.objective = objective = ConfigDict()
    objective.labelled_weight = 1.0  # λ, on the labelled turns' ELBO.
    objective.alpha = 50.0  # α, on log q(c) of the labelled turns.
    objective.reconstruction_weight = 1.0
    objective.kl_warmup = 0.2  # A share of all steps.
    objective.free_nats = 8.0  # KL(z) below this costs nothing.
    objective.kl_c_weight = 0.0  # At 1, it pulls unlabelled turns to the commonest class.
    objective.own_feedback = 1.0  # How far the label term sees predicted labels, not gold.
    objective.class_balance = 0.5  # A class weighs its frequency to the power of minus this.
    objective.rebalance = True  # Then shifts predictions to rare classes, as dev supports.

    optimizer = config.optimizer
    optimizer.learning_rate = 1e-3
    optimizer.encoder_learning_rate = 5e-5
    optimizer.weight_decay = 0.01
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32  # In windows.
    training.epochs = 0.0
    training.steps = 400
    training.eval_every = 50
    training.log_every = 50
    training.metric = "macro_f1"
    return config


LIMITS: Limits = {**TAGGER_LIMITS, "model.order": (1, 9), "objective.own_feedback": (0, 1)}
