"""What a run learns from train besides parameters: its own words, and a turn's cues."""

import collections
import dataclasses
import functools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.json_files import read_json
from deontic_jax.errors import InputError
from deontic_jax.models.normmark.decoder import END, NUM_RESERVED, UNKNOWN
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.tagging.terms import hashed_terms

_FILE = "vocabulary.json"
_ROLE_SHARE = 0.25  # Of the dialogues. A rarer speaker is someone's name, not a role.
_NUM_TERMS = 1024

LAST_PLACE = 63  # A turn's place in its dialogue is counted from 0. Later turns count as this one.

# [place, feature]: overlapping bumps at the 1st, 2nd, 4th … 64th turn, so near places are alike.
_DISTANCES = np.log2(np.arange(1, LAST_PLACE + 2))[:, None] - np.arange(7)
PLACE_FEATURES = (np.exp(-(_DISTANCES**2)) / 2).astype(np.float32)


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    words: tuple[int, ...]  # The tokenizer's ids; our own follow the reserved ones.
    roles: tuple[str, ...]
    uses_place: bool = False
    uses_terms: bool = False

    @classmethod
    def of(
        cls,
        model: ConfigDict,
        train: Sequence[Dialogue],
        words: Sequence[int] = (),
        uses_terms: bool = False,
    ) -> "Vocabulary":
        dialogues = train if model.speakers else []
        speakers = collections.Counter(
            role for dialogue in dialogues for role in {_role(turn) for turn in dialogue.turns}
        )
        least = max(_ROLE_SHARE * len(dialogues), 2)
        return cls(
            tuple(words),
            tuple(sorted(role for role, count in speakers.items() if role and count >= least)),
            model.place,
            uses_terms,
        )

    @classmethod
    def load(cls, files: ModelFiles) -> "Vocabulary":
        stored = read_json(files.require(_FILE))
        if not all(isinstance(stored.get(name), list) for name in ("words", "roles")):
            raise InputError(f"{_FILE} in {files.name} is damaged. Copy the whole folder again.")
        uses = (bool(stored.get(name)) for name in ("uses_place", "uses_terms"))
        return cls(tuple(stored["words"]), tuple(stored["roles"]), *uses)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(dataclasses.asdict(self)))

    @property
    def size(self) -> int:
        return NUM_RESERVED + len(self.words)

    def own_ids(self, sentence: Sequence[int]) -> list[int]:
        return [self._own_ids.get(word, UNKNOWN) for word in sentence]

    @functools.cached_property
    def _own_ids(self) -> dict[int, int]:
        return {word: i for i, word in enumerate(self.words, NUM_RESERVED)}

    def to_decoder(self, sentences: Sequence[Sequence[int]], length: int) -> np.ndarray:
        """[sentence, length]. One that is cut has no `END`."""
        tokens = np.zeros((len(sentences), length), np.int32)
        for row, sentence in zip(tokens, sentences, strict=True):
            kept = [*self.own_ids(sentence), END][:length]
            row[: len(kept)] = kept
        return tokens

    def from_decoder(self, tokens: Iterable[int]) -> list[int]:
        return [self.words[token - NUM_RESERVED] for token in tokens if token >= NUM_RESERVED]

    @property
    def num_terms(self) -> int:
        return self.uses_terms * _NUM_TERMS

    @property
    def num_cues(self) -> int:
        return self.num_terms + len(self.roles) + self.uses_place * PLACE_FEATURES.shape[1]

    def cues(self, turns: Sequence[Turn], places: Sequence[int]) -> np.ndarray:
        """[turn, cue]: what a tagger reads beside a turn's pooled states: terms, role and place."""
        where = PLACE_FEATURES[np.minimum(np.array(places, int), LAST_PLACE)]
        terms = hashed_terms([turn.text for turn in turns], self.num_terms)
        return np.hstack([terms, self.role_features(turns), where])[:, : self.num_cues]

    def role_features(self, turns: Sequence[Turn]) -> np.ndarray:
        """[turn, role], one-hot, or all zero for any other speaker."""
        matches = [[_role(turn) == role for role in self.roles] for turn in turns]
        return np.array(matches, np.float32).reshape(len(turns), len(self.roles))


NO_VOCABULARY = Vocabulary((), ())


def commonest_words(sentences: Iterable[Sequence[int]], size: int) -> list[int]:
    """As many as make a vocabulary of this size, with the reserved ids."""
    counts = collections.Counter(word for sentence in sentences for word in sentence)
    return [word for word, _ in counts.most_common(size - NUM_RESERVED)]


def _role(turn: Turn) -> str:
    return (turn.speaker or "").strip().casefold()
