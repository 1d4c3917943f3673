"""LSTM: two recurrent and two linear layers, trained from scratch on single turns."""

import jax
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.baselines.lstm_encoder import LstmEncoder, StackedLstm
from deontic_jax.models.layers import Params
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.tagging.baselines.bert import mlp_head, previous_turns
from deontic_jax.tagging.batches import WindowTraining
from deontic_jax.tagging.encoder import Backbone, token_encoder
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.task import Method
from deontic_jax.tagging.vocabulary import Vocabulary


def lstm(config: ConfigDict, files: ModelFiles, vocabulary: Vocabulary) -> Backbone:
    model = config.model
    network = LstmEncoder(StackedLstm(vocabulary.size, model.hidden_size, model.encoding_dropout))

    def init() -> Params:
        return jax.jit(network.initial)(jax.random.fold_in(jax.random.key(config.seed), 1))

    return Backbone(network, init, lambda _: config.optimizer.learning_rate, reads_own_words=True)


def check_config(config: ConfigDict) -> None:
    if config.model.trainable_layers != -1 or config.model.freeze_embeddings:
        raise InputError(
            "The LSTM has no pretrained weights to freeze. Leave model.trainable_layers and "
            "model.freeze_embeddings as they are."
        )


METHOD = Method(
    encoder=token_encoder(lstm, word_limit=lambda config: config.data.max_length),
    head=mlp_head,
    training=WindowTraining,
    lead_in=previous_turns,
    check_config=check_config,
)
ENTRY = tagger_entry(METHOD)
