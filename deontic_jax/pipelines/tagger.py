"""Which norm is at play in each turn of a dialogue?"""

import dataclasses
import functools
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from deontic_jax.data.dialogues import Dialogue, Turn, as_turns
from deontic_jax.errors import InputError
from deontic_jax.models.normmark.generation import sample_turn, transition_matrix
from deontic_jax.models.normmark.network import NormMark
from deontic_jax.pipelines.chunks import chunks
from deontic_jax.pretrained.loader import build_model
from deontic_jax.tasks.dialogues.scores import score_turns, warn_of_unseen
from deontic_jax.tasks.normmark.model import DialogueModel, TaggerCarry
from deontic_jax.tasks.normmark.tagging import Tagging, turns_of
from deontic_jax.tasks.normmark.vocabulary import Vocabulary
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.stored import StoredModel, open_model
from deontic_jax.training.task import Evaluation

log = logging.getLogger(__name__)

TurnLike = str | Mapping[str, Any] | Turn  # A mapping has text and speaker, or content and role.

_DIALOGUES_AT_A_TIME = 32


@dataclasses.dataclass(frozen=True)
class Tag:
    predicted: str
    probs: dict[str, float]


class Tagger:
    """Tags dialogues with a trained NormMark. A tag depends on that turn and earlier ones only.

    Args:
        model: The workdir or the export of a `normmark` run.

    Attributes:
        labels: The classes, in the order of every array of probabilities.
        model, params: NormMark itself, as `dialogue_elbo` takes it.
    """

    def __init__(self, model: str | os.PathLike[str]):
        stored = open_model(model)
        stored.require_task("normmark", "tag dialogues")
        config = stored.config
        self.labels: tuple[str, ...] = stored.labels
        self._whole, vocabulary = dialogue_model(stored)
        self._tagging = Tagging(self._whole, stored.tokenizer(), vocabulary, config.data.max_length)
        self._misses_roles = bool(vocabulary.roles)
        self._sample_length: int = 2 * config.data.decoder_length

        params, _ = stored.restore(self._whole.shapes())
        self._predict = Predictor(self._whole.predict, replicate(params))
        self._params = jax.tree.map(jnp.asarray, {k: params[k] for k in ("scaling", "normmark")})
        self._advance = jax.jit(self._whole.advance)
        self.model: NormMark = self._whole.normmark
        self.params = self._params["normmark"]

    def __call__(self, turns: Sequence[TurnLike]) -> list[Tag]:
        """A tag for each turn of one dialogue."""
        return next(self.dialogues([turns]))

    def dialogues(self, dialogues: Iterable[Sequence[TurnLike] | Dialogue]) -> Iterator[list[Tag]]:
        """The tags of each dialogue, in order. Many at once are faster than one by one."""
        for chunk in chunks(dialogues, _DIALOGUES_AT_A_TIME):
            probs, _ = self._probabilities([Dialogue("", _turns(turns)) for turns in chunk])
            yield from ([self._tag(p) for p in dialogue] for dialogue in probs)

    def start(self) -> TaggerCarry:
        """The carry before a dialogue's first turn: a small tree of arrays."""
        return self._whole.start(self._params)

    def step(self, carry: TaggerCarry, turn: TurnLike) -> tuple[TaggerCarry, Tag]:
        """Tags the next turn of a live dialogue. The old carry stays valid."""
        carry, probs = self.advance(carry, self.encode([turn])[0])
        return carry, self._tag(np.asarray(probs))

    def encode(self, turns: Sequence[TurnLike]) -> jax.Array:
        """[turn, feature]: the encodings that `advance` and `dialogue_elbo` take."""
        read = _turns(turns)
        pooled, _ = self._pooled(read)
        return self._whole.encodings(
            self._params, pooled, self._tagging.vocabulary.role_features(read)
        )

    def advance(self, carry: TaggerCarry, encoding: jax.Array) -> tuple[TaggerCarry, jax.Array]:
        """`step` on arrays alone: pure, so it works under `jit`, `vmap` and `lax.scan`."""
        return self._advance(self._params, carry, encoding)

    def transitions(self) -> dict[str | None, dict[str, float]]:
        """The learned p(label | previous label). The key None is a dialogue's first turn."""
        matrix = np.asarray(transition_matrix(self.model, self.params))
        return {
            before: self._tag(row).probs
            for before, row in zip((*self.labels, None), matrix, strict=True)
        }

    def sample(
        self, label: str, count: int = 1, *, seed: int = 0, temperature: float = 0.7
    ) -> list[str]:
        """Turns drawn from the decoder for a label. A lower temperature gives more typical ones."""
        label = label.strip().casefold()
        if label not in self.labels:
            raise InputError(
                f"The run has no label {label!r}. Choose from: {', '.join(self.labels)}."
            )
        if not temperature > 0:
            raise InputError(f"The temperature is {temperature}. Give a number above 0.")
        sample = functools.partial(
            sample_turn,
            *(self.model, self.params, jnp.array(self.labels.index(label))),
            length=self._sample_length,
            temperature=temperature,
        )
        drawn = jax.jit(jax.vmap(sample))(jax.random.split(jax.random.key(seed % 2**31), count))
        tokenizer, vocabulary = self._tagging.tokenizer, self._tagging.vocabulary
        return [tokenizer.decode(vocabulary.from_decoder(tokens)) for tokens in np.asarray(drawn)]

    def _probabilities(self, dialogues: Sequence[Dialogue]) -> tuple[list[np.ndarray], dict]:
        """Also counts the turns that were not read whole."""
        pooled, unread = self._pooled(turns_of(dialogues))
        return self._tagging.probabilities(self._predict, dialogues, pooled), unread

    def _pooled(self, turns: Sequence[Turn]) -> tuple[Any, dict[str, int]]:
        vocabulary = self._tagging.vocabulary
        if self._misses_roles and turns and not vocabulary.role_features(turns).any():
            roles, self._misses_roles = ", ".join(vocabulary.roles), False  # Once is enough.
            log.warning("The run learned from the speakers %s; tags are better with them.", roles)
        tokens = self._tagging.tokens(turns)
        return self._tagging.pooled(self._predict, tokens), self._tagging.unread(
            tokens, "the input"
        )

    def _tag(self, probs: np.ndarray) -> Tag:
        return Tag(self.labels[probs.argmax()], dict(zip(self.labels, probs.tolist(), strict=True)))


def dialogue_model(stored: StoredModel) -> tuple[DialogueModel, Vocabulary]:
    """The model of a `normmark` run, without its parameters."""
    vocabulary = Vocabulary.load(stored.files.require("vocabulary.json").parent)
    backbone = build_model(stored.files, head=False)
    return DialogueModel.of(stored.config, backbone, vocabulary, len(stored.labels)), vocabulary


def evaluate_tagger(tagger: Tagger, dialogues: Sequence[Dialogue], name: str) -> Evaluation:
    warn_of_unseen(dialogues, tagger.labels, name)
    probs, unread = tagger._probabilities(dialogues)
    return score_turns(dialogues, probs, tagger.labels, unread)


def _turns(turns: Sequence[TurnLike] | Dialogue) -> tuple[Turn, ...]:
    if isinstance(turns, Dialogue):
        return turns.turns
    if isinstance(turns, str | Mapping):
        raise TypeError("A dialogue is a list of turns: texts, or mappings with text and speaker.")
    return as_turns(turns, "The dialogue")
