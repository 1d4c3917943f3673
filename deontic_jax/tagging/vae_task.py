"""What NormMark and WS-VAE share: labelled and unlabelled windows, under one objective."""

import dataclasses
import math
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.elbo import Terms, Turns
from deontic_jax.models.normmark.network import NormMarkConfig
from deontic_jax.models.normmark.objective import Objective
from deontic_jax.tagging.batches import Batch
from deontic_jax.tagging.encoded_tagging import EncodedTagging
from deontic_jax.tagging.encoded_task import EncodedTask, T
from deontic_jax.training.task import Average

Settings = TypeVar("Settings")


def network_config(tagging: EncodedTagging) -> NormMarkConfig:
    return _filled(
        NormMarkConfig,
        tagging.config.model,
        num_labels=len(tagging.labels),
        vocab_size=tagging.vocabulary.size,
        encoding_size=tagging.encoding_size,
    )


class VaeTask(EncodedTask[T]):
    def __init__(self, config: ConfigDict, kind: type[T], lead_in: int):
        super().__init__(config, kind, lead_in)
        labelled, unlabelled, share = self._labelled, self._unlabelled, config.data.labelled_share
        wanted = len(unlabelled) * share / (1 - share)
        self.examples = labelled * max(math.ceil(wanted / len(labelled)), 1) + unlabelled
        self._objective = _filled(Objective, config.objective)

    def _turns(self, params: Params, batch: Batch, key: jax.Array) -> Turns:
        no_tokens = jnp.zeros((*batch.label.shape, 0), int)  # They are in `batch.words`.
        encodings = self._encodings(params, batch, key)
        return Turns(encodings, no_tokens, batch.label, batch.is_labelled, batch.is_real)

    def _averages(
        self, terms: Terms, turns: Turns, batch: Batch, progress: jax.Array
    ) -> dict[str, Average]:
        objective = self._objective(terms, turns, jnp.asarray(batch.class_weights), progress)
        scored = batch.is_scored
        labelled, unlabelled = scored & batch.is_labelled, scored & ~batch.is_labelled
        return {
            "loss": Average.over(scored, -objective),
            "elbo": Average.over(scored, terms.elbo),
            "reconstruction": Average.over(scored, terms.reconstruction),
            "kl_z": Average.over(scored, terms.kl_z),
            "kl_c": Average.over(unlabelled, terms.kl_c),
            "log_p_c": Average.over(labelled, terms.log_p_c),
            "log_q_c": Average.over(labelled, terms.log_q_c),
        }


def _filled(kind: type[Settings], section: ConfigDict, **given: Any) -> Settings:
    """A dataclass with those of its fields that a section of the config has."""
    names = {field.name for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in section.items() if key in names}, **given)
