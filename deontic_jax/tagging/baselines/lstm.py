"""LSTM: two recurrent and two linear layers, trained from scratch on single turns."""

import functools
from collections.abc import Sequence

import jax
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Turn
from deontic_jax.errors import InputError
from deontic_jax.models.baselines.lstm_encoder import LstmEncoder, StackedLstm
from deontic_jax.models.layers import Params
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tagging.baselines.bert import BertTask
from deontic_jax.tagging.baselines.classifier_tagging import ClassifierTagging
from deontic_jax.tagging.entries import tagger_entry


class LstmTagging(ClassifierTagging):
    encoder: LstmEncoder

    def _encoder(self) -> LstmEncoder:
        model = self.config.model
        return LstmEncoder(
            StackedLstm(self.vocabulary.size, model.hidden_size, model.encoding_dropout)
        )

    def read(self, turns: Sequence[Turn], what: str) -> tuple[list[Tokens], dict[str, int]]:
        tokens, unread = super().read(turns, what)
        ids = (self.vocabulary.own_ids(each.ids) for each in tokens)
        return [Tokens(own, [0] * len(own), was_cut=False) for own in ids], unread


class LstmTask(BertTask):
    tagging: LstmTagging

    def __init__(self, config: ConfigDict):
        if config.model.trainable_layers != -1 or config.model.freeze_embeddings:
            raise InputError(
                "The LSTM has no pretrained weights to freeze. Leave model.trainable_layers and "
                "model.freeze_embeddings as they are."
            )
        super().__init__(config, LstmTagging)

    def learning_rate(self, path: str) -> float:
        return 0.0 if path.startswith("scaling/") else self._config.optimizer.learning_rate

    @functools.cached_property
    def _backbone_params(self) -> Params:
        key = jax.random.fold_in(jax.random.key(self._config.seed), 1)
        return jax.jit(self.tagging.encoder.initial)(key)


TAGGING = LstmTagging
ENTRY = tagger_entry(LstmTask, check_inputs=lambda config: ModelFiles(config.model.pretrained))
