"""NormMark's evidence alone: its features, guesses and descriptions, with no chain or decoder."""

import dataclasses
from collections.abc import Sequence

from ml_collections import ConfigDict

from deontic_jax.models.baselines.turn_classifier import TurnClassifier
from deontic_jax.tagging.baselines import probe
from deontic_jax.tagging.baselines.bert import classifier_head
from deontic_jax.tagging.encoder import TokenEncoder, token_encoder, transformer
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.evidence import Evidence, check_evidence
from deontic_jax.tagging.model import Head
from deontic_jax.tagging.task import Method, TaggingTask
from deontic_jax.training.task import Evaluation, Predict


def linear_head(config: ConfigDict, labels: Sequence[str], encoder: TokenEncoder) -> Head:
    return classifier_head(TurnClassifier(len(labels), previous_weight=1.0), encoder.size)


def solve(task: TaggingTask[TokenEncoder], predict: Predict) -> Evaluation:
    assert task.evidence
    best = task.evidence.best(task, predict)
    return dataclasses.replace(best, fitted={"head": {"output": best.fitted}})


def check_config(config: ConfigDict) -> None:
    probe.check_config(config)
    check_evidence(config)


METHOD = Method(
    encoder=token_encoder(transformer, uses_terms=lambda config: config.evidence.terms),
    head=linear_head,
    evidence=Evidence,
    validate=solve,
    uses_unlabelled=True,
    check_config=check_config,
)
ENTRY = tagger_entry(METHOD)
