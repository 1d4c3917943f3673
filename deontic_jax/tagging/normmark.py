"""NormMark as a tagger: a head over a transformer, trained on labelled and unlabelled windows.

The network and its ELBO are in models/normmark/. A new option is a field of `NormMarkConfig` or of
`Objective` there, and a key of the same name in configs/normmark.py.
"""

import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from ml_collections import ConfigDict

from deontic_jax.configs.base import base_config
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.models.normmark import chain
from deontic_jax.models.normmark.elbo import Objective, Terms, Turns, packed_elbo
from deontic_jax.models.normmark.network import Carry, NormMark, NormMarkConfig
from deontic_jax.tagging.batches import Batch, WindowTraining, as_sentences
from deontic_jax.tagging.encoder import (
    ENCODER_KEYS,
    TokenEncoder,
    token_encoder,
    transformer,
    word_ids,
)
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.evidence import Evidence, check_evidence
from deontic_jax.tagging.model import Head, from_params
from deontic_jax.tagging.task import Method, TaggingTask, tag_dev
from deontic_jax.tagging.vocabulary import LAST_PLACE, PLACE_FEATURES
from deontic_jax.tagging.windows import TaggingData, with_previous
from deontic_jax.training.task import Average, Evaluation, Predict

Options = TypeVar("Options")

_NAME = "normmark"  # Of the head's parameters.
_CHAIN_SHARES = (0.15, 0.4, 1.0)  # Of q(c)'s logits, where the evidence has the rest.


class TaggerCarry(NamedTuple):
    """All that tagging remembers of a dialogue so far."""

    chain: Carry
    turns: Int[Array, ""]


def normmark_head(config: ConfigDict, labels: Sequence[str], encoder: TokenEncoder) -> Head:
    network = NormMark(network_config(config, labels, encoder, but={"reset_each_window", "nli"}))
    objective = objective_of(config)

    def init(key: jax.Array) -> Params:
        return network.init(key)["params"]

    def loss(
        params: Params, encodings: Array, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        turns = batch_turns(encodings, batch)
        terms = packed_elbo(
            network, params, turns, batch.words, key, True, encoder.network.encoder.config.dtype
        )
        return elbo_averages(objective, terms, turns, batch, progress)

    def start(params: Params) -> TaggerCarry:
        return TaggerCarry(network.start(params), jnp.zeros((), int))

    def step(
        params: Params, carry: TaggerCarry, encoding: Float[Array, " d"]
    ) -> tuple[TaggerCarry, Float[Array, " k"]]:
        before, place = carry
        if config.model.reset_each_window:
            resets = place % config.data.window == 0
            before = jax.tree.map(
                lambda new, old: jnp.where(resets, new, old), network.start(params), before
            )
        if encoder.vocabulary.uses_place:  # Only the carry knows it, if turns come one by one.
            cues = jnp.asarray(PLACE_FEATURES)[jnp.minimum(place, LAST_PLACE)]
            encoding = jnp.append(encoding[: -len(cues)], cues * encoder.cue_scale)
        after, probs = chain.tag_turn(network, params, before, encoding)
        return TaggerCarry(after, place + 1), probs

    return Head(init, loss, start, step, network, _NAME)


def network_config(
    config: ConfigDict, labels: Sequence[str], encoder: TokenEncoder, but: Collection[str] = ()
) -> NormMarkConfig:
    """From every key of `config.model` but the encoder's, and those that the caller reads."""
    return _from_section(
        NormMarkConfig,
        config,
        "model",
        but={*base_config(config.task, ()).model, *ENCODER_KEYS, *but},
        num_labels=len(labels),
        vocab_size=encoder.vocabulary.size,
        encoding_size=encoder.size,
    )


def objective_of(config: ConfigDict, but: Collection[str] = ()) -> Objective:
    """From every key of `config.objective` but the task's, and those that the caller reads."""
    return _from_section(Objective, config, "objective", but={"class_balance", "rebalance", *but})


def _from_section(
    kind: type[Options], config: ConfigDict, section: str, but: set[str], **given: Any
) -> Options:
    """A stored run that is older than a field gets the field's default."""
    options = {key: value for key, value in config[section].items() if key not in but}
    fields = {field.name for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    if unknown := sorted(options.keys() - fields):
        raise InputError(
            f"{section}.{unknown[0]} is no field of {kind.__name__}, so it would have no effect. "
            "If the run comes from a later release, upgrade deontic_jax."
        )
    return kind(**options, **given)


def batch_turns(encodings: Float[Array, "w t d"], batch: Batch) -> Turns:
    no_tokens = jnp.zeros((*batch.label.shape, 0), int)  # They are in `batch.words`.
    return Turns(encodings, no_tokens, batch.label, batch.is_labelled, batch.is_real)


def elbo_averages(
    objective: Objective, terms: Terms, turns: Turns, batch: Batch, progress: jax.Array
) -> dict[str, Average]:
    """The loss, and each term over the turns that it applies to."""
    value = objective(terms, turns, jnp.asarray(batch.class_weights), progress)
    scored = batch.is_scored
    labelled, unlabelled = scored & batch.is_labelled, scored & ~batch.is_labelled
    return {
        "loss": Average.over(scored, -value),
        "elbo": Average.over(scored, terms.elbo),
        "reconstruction": Average.over(scored, terms.reconstruction),
        "kl_z": Average.over(scored, terms.kl_z),
        "kl_c": Average.over(unlabelled, terms.kl_c),
        "log_p_c": Average.over(labelled, terms.log_p_c),
        "log_q_c": Average.over(labelled, terms.log_q_c),
    }


def semi_supervised(
    config: ConfigDict, data: TaggingData, encoder: TokenEncoder, head: Head
) -> WindowTraining:
    """Training on all windows, with the labelled ones repeated, and with words to reconstruct."""
    share, length = config.data.labelled_share, config.data.decoder_length
    wanted = len(data.unlabelled) * share / (1 - share)
    repeats = max(math.ceil(wanted / max(len(data.labelled), 1)), 1)
    examples = data.labelled * repeats + data.unlabelled
    words = encoder.vocabulary.to_decoder(word_ids(encoder.tokenizer, data.turns, length), length)
    return WindowTraining(config, data, encoder, head, examples, as_sentences(words))


def with_transitions(task: TaggingTask, predict: Predict) -> Evaluation:
    """The scores on dev, and the learned prior beside the counts of train, for the report."""
    assert task.model.head
    learned = from_params(predict, _transitions, task.model.head.network)
    transitions = {
        "labels": task.labels,
        "counted": count_transitions(task.data.splits.train, task.labels).tolist(),
        "learned": learned.astype(float).round(4).tolist(),
    }
    is_solved = task.evidence and not task.config.model.trainable_layers
    dev = _with_evidence(task, predict) if is_solved else tag_dev(task, predict)
    return dataclasses.replace(dev, findings={**dev.findings, "transitions": transitions})


def _with_evidence(task: TaggingTask, predict: Predict) -> Evaluation:
    """The chain is trained without the evidence, and then gets the share that does best on dev.

    Trained beside a classifier that has fitted every label, it would have nothing left to learn.
    """
    assert task.evidence
    alone, metric = task.evidence.best(task, predict), task.config.training.metric

    def mixed(share: float) -> Params:
        layer = {name: x * np.float32(1 - share) for name, x in alone.fitted.items()}
        return {"evidence": layer | {"chain_weight": np.array([share], np.float32)}}

    tried = {0.0: alone}
    if not task.data.has_small_dev:  # Otherwise only the evidence is cross-validated.
        dev, encoded = task.data.splits.dev, task.encode(predict, "dev")
        for share in _CHAIN_SHARES:
            tried[share] = task.score_dev(task.model.tag(predict, dev, encoded, mixed(share)))
    best = max(tried, key=lambda share: tried[share].scores.get(metric, 0))
    return dataclasses.replace(
        tried[best],
        fitted={_NAME: from_params(predict, _own) | mixed(best)},
        slack=1e-6,  # Of equal checkpoints, the later has the better decoder.
        findings={**alone.findings, "chain_share": best},
    )


def _own(params: Params) -> Params:
    return params[_NAME]


def _evidence(config: ConfigDict, data: TaggingData, encoder: TokenEncoder) -> Evidence | None:
    is_of_use = encoder.backbone.is_frozen or data.unlabelled  # To tag, or to guess.
    return Evidence(config, data, encoder) if config.model.evidence and is_of_use else None


def _transitions(params: Params, network: NormMark) -> Float[Array, "k+1 k"]:
    return chain.transition_matrix(network, params[_NAME])


def count_transitions(dialogues: Sequence[Dialogue], labels: Sequence[str]) -> np.ndarray:
    """[previous label, label], with a last row for first turns, as in `transition_matrix`."""
    ids: dict[str | None, int] = {label: i for i, label in enumerate(labels)}
    counts = np.zeros((len(labels) + 1, len(labels)), int)
    for previous, turn in with_previous(dialogues):
        if turn.label in ids and (previous is None or previous.label in ids):
            counts[ids[previous.label] if previous else -1, ids[turn.label]] += 1
    return counts


# A transformer, and the vocabulary of the head's decoder.
VAE_ENCODER = token_encoder(
    transformer,
    word_limit=lambda config: config.data.decoder_length,
    uses_terms=lambda config: config.model.get("evidence", False) and config.evidence.terms,
)

METHOD = Method(
    encoder=VAE_ENCODER,
    head=normmark_head,
    evidence=_evidence,
    training=semi_supervised,
    validate=with_transitions,
    lead_in=lambda config: 0 if config.model.reset_each_window else config.model.order,
    uses_unlabelled=True,
    check_config=check_evidence,
)
ENTRY = tagger_entry(METHOD)
