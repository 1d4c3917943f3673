"""Which norm is at play in each turn of a dialogue?"""

import dataclasses
import functools
import importlib
import itertools
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np

from deontic_jax.configs.normmark import NLI_MODEL
from deontic_jax.data.chunks import chunks
from deontic_jax.data.descriptions import Labels, read_descriptions
from deontic_jax.data.dialogues import Dialogue, Turn, as_turns
from deontic_jax.errors import InputError
from deontic_jax.models.inference import cast_weights
from deontic_jax.models.layers import Params
from deontic_jax.models.meshes import on_any_mesh
from deontic_jax.models.normmark.chain import sample_turn, transition_matrix
from deontic_jax.models.normmark.elbo import Turns
from deontic_jax.models.normmark.network import NormMark
from deontic_jax.runs.stored import open_model
from deontic_jax.tagging import TAGGERS
from deontic_jax.tagging.calibration import calibrated
from deontic_jax.tagging.described import Described
from deontic_jax.tagging.encoder import TokenEncoder, word_ids
from deontic_jax.tagging.model import Encoded, Head, Tagged
from deontic_jax.tagging.scores import likeliest, score_turns, warn_of_unseen
from deontic_jax.tagging.task import Method
from deontic_jax.tagging.windows import turns_of
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.task import Calibration, Evaluation

log = logging.getLogger(__name__)

TurnLike = str | Mapping[str, Any] | Turn  # A mapping has text and speaker, or content and role.

_DIALOGUES_AT_A_TIME = 32
_WINDOW = 5  # That of the default configs.


@dataclasses.dataclass(frozen=True)
class Tag:
    predicted: str | None  # None only if a remote model's reply is no label.
    probs: dict[str, float]


class Tagger:
    """Tags dialogues with a trained run, or by descriptions. No tag depends on a later turn.

    Every tagger offers the call itself and `dialogues`; the rest is NormMark's.

    Args:
        model: The workdir or the export of a `normmark` run, or of a baseline. With `labels`, it
            is an NLI model, and may be left out.
        labels: To tag with no run: a mapping from each label to its description, a table's path,
            a list of names, or "normmark" for the paper's eight.
        dtype: Of the encoder's products: "float32", "bfloat16", or "auto" for the faster.

    Attributes:
        labels: The classes, in the order of every array of probabilities.
        window: How many turns training takes as one window.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        labels: Labels | None = None,
        dtype: str = "auto",
    ):
        if model is None and labels is None:
            raise InputError("Give a tagger's run with --model, or the labels with --labels.")
        descriptions = None if labels is None else read_descriptions(labels)
        self._stored = stored = open_model(NLI_MODEL if model is None else model).in_dtype(dtype)
        self.labels: tuple[str, ...] = tuple(descriptions or stored.labels)
        self.window: int = stored.config.data.window if stored.task in TAGGERS else _WINDOW
        self._calibration: Calibration = {}
        self._described = Described(stored, descriptions) if descriptions else None
        if self._described:
            return

        if stored.task not in TAGGERS:
            stored.require_task("normmark", "tag dialogues without --labels")
        self._model = method_of(stored.task or "").load(stored)
        self._misses_roles = bool(self._model.encoder.vocabulary.roles)

        params, record = stored.restore(self._model.shapes())
        self._calibration = record["calibration"]
        self._predict = Predictor(
            self._model.predict, replicate(cast_weights(params, stored.dtype))
        )
        head = self._model.head
        self._params = jax.tree.map(jnp.asarray, params[head.name]) if head else {}

    @property
    def model(self) -> NormMark:
        """NormMark itself, as `dialogue_elbo` takes it."""
        return cast(NormMark, self._require_normmark().network)

    @property
    def params(self) -> Params:
        """Those of `model`."""
        self._require_normmark()
        return self._params

    def __call__(self, turns: Sequence[TurnLike]) -> list[Tag]:
        """A tag for each turn of one dialogue."""
        return next(self.dialogues([turns]))

    def dialogues(self, dialogues: Iterable[Sequence[TurnLike] | Dialogue]) -> Iterator[list[Tag]]:
        """The tags of each dialogue, in order. Many at once are faster than one by one."""
        for chunk in chunks(dialogues, _DIALOGUES_AT_A_TIME):
            read = [Dialogue("", _turns(turns)) for turns in chunk]
            tags = map(self._tag, calibrated(self._tagged(read).probs, self._calibration))
            yield from (list(itertools.islice(tags, len(dialogue.turns))) for dialogue in read)

    def start(self) -> Any:
        """The carry before a dialogue's first turn: a small tree of arrays."""
        return self._require_normmark().start(self.params)

    def step(self, carry: Any, turn: TurnLike) -> tuple[Any, Tag]:
        """Tags the next turn of a live dialogue. The old carry stays valid."""
        carry, probs = self.advance(carry, self.encode([turn])[0])
        return carry, self._tag(np.asarray(probs))

    def encode(self, turns: Sequence[TurnLike]) -> jax.Array:
        """[turn, feature]: one dialogue's encodings, for `advance` and `dialogue_elbo`."""
        self._require_normmark()
        return jnp.asarray(self._encoded([Dialogue("", _turns(turns))]).vectors)

    def turns(self, dialogue: Sequence[TurnLike] | Dialogue) -> Turns:
        """One dialogue as `dialogue_elbo` takes it for this run. A turn may have a `label`."""
        turns = _turns(dialogue)
        encoding, length = self.encode(turns), self._stored.config.data.decoder_length
        encoder = cast(TokenEncoder, self._model.encoder)
        tokens = encoder.vocabulary.to_decoder(word_ids(encoder.tokenizer, turns, length), length)
        return Turns(
            encoding,
            jnp.asarray(tokens),
            label=jnp.array([self._number(t.label) if t.label else 0 for t in turns], int),
            is_labelled=jnp.array([bool(turn.label) for turn in turns], bool),
            is_real=jnp.ones(len(turns), bool),
        )

    def advance(self, carry: Any, encoding: jax.Array) -> tuple[Any, jax.Array]:
        """`step` on arrays alone: pure, so it works under `jit`, `vmap` and `lax.scan`."""
        return self._advance(self.params, carry, encoding)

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
        if not temperature > 0:
            raise InputError(f"The temperature is {temperature}. Give a number above 0.")
        sample = functools.partial(
            sample_turn,
            *(self.model, self.params, jnp.array(self._number(label))),
            length=2 * self._stored.config.data.decoder_length,
            temperature=temperature,
        )
        drawn = jax.jit(jax.vmap(sample))(jax.random.split(jax.random.key(seed % 2**31), count))
        encoder = cast(TokenEncoder, self._model.encoder)
        words = map(encoder.vocabulary.from_decoder, np.asarray(drawn))
        return [encoder.tokenizer.decode(ids) for ids in words]

    def _number(self, label: str) -> int:
        if (label := label.strip().casefold()) not in self.labels:
            raise InputError(
                f"The run has no label {label!r}. Choose from: {', '.join(self.labels)}."
            )
        return self.labels.index(label)

    def _require_normmark(self) -> Head:
        head = None if self._described else self._model.head
        if not (head and isinstance(head.network, NormMark)):
            run = f"{self._stored.name} comes from the {self._stored.task} task, which"
            raise InputError(
                f"{'A tagger without a run' if self._described else run} only tags whole "
                "dialogues. Streaming, transitions, samples and `load` are NormMark's."
            )
        return head

    @functools.cached_property
    def _advance(self) -> Any:
        def advance(params: Params, carry: Any, encoding: jax.Array) -> Any:
            carry, probs = self._require_normmark().step(params, carry, encoding)
            return carry, calibrated(probs, self._calibration)

        return jax.jit(on_any_mesh(advance))

    def _encoded(self, dialogues: Sequence[Dialogue]) -> Encoded:
        self._check_roles(turns_of(dialogues))
        encoder = self._model.encoder
        return encoder.encode(self._predict, encoder.read(dialogues, "the input"))

    def _tagged(self, dialogues: Sequence[Dialogue]) -> Tagged:
        if self._described:
            return self._described(dialogues)
        return self._model.tag(self._predict, dialogues, self._encoded(dialogues))

    def _check_roles(self, turns: Sequence[Turn]) -> None:
        vocabulary = self._model.encoder.vocabulary
        if self._misses_roles and turns and not vocabulary.role_features(turns).any():
            roles, self._misses_roles = ", ".join(vocabulary.roles), False  # Once is enough.
            log.warning("The run learned from the speakers %s; tags are better with them.", roles)

    def _tag(self, probs: np.ndarray) -> Tag:
        return Tag(
            likeliest(probs, self.labels), dict(zip(self.labels, probs.tolist(), strict=True))
        )


def evaluate_tagger(tagger: Tagger, dialogues: Sequence[Dialogue], name: str) -> Evaluation:
    warn_of_unseen(dialogues, tagger.labels, name)
    return score_turns(dialogues, tagger._tagged(dialogues), tagger.labels, tagger._calibration)


def _turns(turns: Sequence[TurnLike] | Dialogue) -> tuple[Turn, ...]:
    if isinstance(turns, Dialogue):
        return turns.turns
    if isinstance(turns, str | Mapping):
        raise TypeError("A dialogue is a list of turns: texts, or mappings with text and speaker.")
    return as_turns(turns, "The dialogue")


def method_of(task: str) -> Method:
    return importlib.import_module(f"deontic_jax.tagging.{TAGGERS[task]}").METHOD
