"""Each turn's label probabilities, for dialogues of any number and length."""

import dataclasses
import logging
from collections.abc import Sequence

import jax
import numpy as np

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.tasks.normmark.model import DialogueModel, Stream
from deontic_jax.tasks.normmark.vocabulary import Vocabulary
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

_STREAM_LENGTH = 128


def turns_of(dialogues: Sequence[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


@dataclasses.dataclass(frozen=True)
class Tagging:
    """A model with what it needs to read text. Nothing here looks at a turn's label."""

    model: DialogueModel
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    max_length: int

    def tokens(self, turns: Sequence[Turn]) -> list[Tokens]:
        max_length = min(self.max_length, self.model.encoder.encoder.config.max_length)
        return self.tokenizer.encode([turn.text for turn in turns], max_length=max_length)

    def unread(self, tokens: Sequence[Tokens], what: str) -> dict[str, int]:
        """Counts and reports the turns that the encoder does not get whole."""
        if cut := sum(sequence.was_cut for sequence in tokens):
            limit = max(len(sequence.ids) for sequence in tokens)
            log.warning("%d of %d turns in %s are cut to %d tokens.", cut, len(tokens), what, limit)
        unknown = self.tokenizer.unknown_id
        if foreign := sum(3 * t.ids.count(unknown) > max(len(t.ids) - 2, 3) for t in tokens):
            log.warning(
                "In %d of %d turns in %s, over a third of the tokens are unknown to the encoder. "
                "If it is for another language, train with another model.pretrained, such as "
                "google-bert/bert-base-chinese.",
                *(foreign, len(tokens), what),
            )
        return {"cut": cut, "unknown_words": foreign}

    def pooled(self, predict: Predict, tokens: Sequence[Tokens]) -> np.ndarray:
        return np.reshape(predict_each(predict, tokens), (len(tokens), self.model.encoder.size))

    def probabilities(
        self, predict: Predict, dialogues: Sequence[Dialogue], pooled: np.ndarray
    ) -> list[np.ndarray]:
        """[turn, label] for each dialogue, from the pooled states of all their turns."""
        roles = self.vocabulary.role_features(turns_of(dialogues))
        is_first = np.array([i == 0 for d in dialogues for i in range(len(d.turns))], bool)
        # The stream begins with a first turn, so only the shapes of this carry matter.
        carry = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self.model.carry_shapes)
        probs = [np.zeros((0, self.model.normmark.config.num_labels), np.float32)]
        for first in range(0, len(pooled), _STREAM_LENGTH):
            stretch = (
                _padded(x[first : first + _STREAM_LENGTH]) for x in (pooled, roles, is_first)
            )
            carry, stretch_probs = next(predict([Stream(carry, *stretch)]))
            probs.append(stretch_probs)
        return np.split(np.concatenate(probs), np.cumsum([len(d.turns) for d in dialogues]))[:-1]


def _padded(x: np.ndarray) -> np.ndarray:
    return np.pad(x, [(0, _STREAM_LENGTH - len(x))] + [(0, 0)] * (x.ndim - 1))
