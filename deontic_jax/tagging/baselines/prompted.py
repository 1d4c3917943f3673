"""A prompted T5, such as flan-t5, which picks the label that it finds the likeliest reply."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.packing import Packer
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params, parameter_shapes
from deontic_jax.models.t5 import T5
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.baselines.prompts import Prompts, spoken
from deontic_jax.tagging.calibration import by_mean_probability
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Encoded, on_devices
from deontic_jax.tagging.splits import require_readable
from deontic_jax.tagging.task import EncoderFactory, Method
from deontic_jax.tagging.vocabulary import NO_VOCABULARY
from deontic_jax.tagging.windows import TaggingData, turns_of
from deontic_jax.training.backbone import as_configured
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

_ROWS, _NARROWEST = 16, 16
_UNCUT = 2**30


def language_model(config: ConfigDict, files: ModelFiles) -> T5:
    if not isinstance(model := build_model(files), T5):
        raise InputError(
            f"{files.name} is not a T5 model. The prompted task needs one that follows "
            "instructions, such as google/flan-t5-base; the remote task serves any other."
        )
    return as_configured(model, config)


class PromptedEncoder:
    """It gives the labels' probabilities. Train gives their names, and nothing else."""

    vocabulary = NO_VOCABULARY

    def __init__(self, config: ConfigDict, labels: Sequence[str], files: ModelFiles):
        self.train_counts: dict[str, int] = {}
        self._files, self._model = files, language_model(config, files)
        self._tokenizer, self._prompts = Tokenizer.load(files.name), Prompts.of(config, labels)
        replies = self._tokenizer.encode([spoken(label) for label in labels])
        for label, reply in zip(labels, replies, strict=True):
            if self._tokenizer.unknown_id in reply.ids:
                raise InputError(
                    f"{files.name} cannot spell the label {label!r}. Name the labels in English, "
                    "or use the remote task."
                )
        width = sum(len(reply.ids) for reply in replies)
        self._replies = Packer(len(replies), 1, width).place([dict(enumerate(replies))])

    @classmethod
    def build(cls, config: ConfigDict, data: TaggingData, dry_run: bool) -> Self:
        return cls(config, data.labels, ModelFiles(config.model.pretrained))

    @classmethod
    def load(cls, stored: StoredModel) -> Self:
        return cls(stored.config, stored.labels, stored.files)

    def save(self, folder: Path) -> None:
        self._files.save_config(folder)
        self._tokenizer.save(folder)

    def init(self) -> Params:
        return load_pretrained(self._files.name)[1]

    def shapes(self) -> Params:
        return parameter_shapes(self._model)

    def read(self, dialogues: Sequence[Dialogue], name: str) -> tuple[list[str], dict[str, int]]:
        prompts, counts = self._prompts(dialogues, name)
        if foreign := self._count_foreign(turns_of(dialogues)):
            advice = "flan-t5 is for English. Use the remote task, with a model for this language."
            require_readable(foreign, len(prompts), name, "the model", advice)
            log.warning(
                "%d of %d turns in %s are in a script that the model cannot read.",
                *(foreign, len(prompts), name),
            )
        return prompts, counts | {"unknown_words": foreign}

    def encode(self, predict: Predict, inputs: tuple[list[str], dict[str, int]]) -> Encoded:
        prompts, counts = inputs
        distinct = list(dict.fromkeys(prompts))
        encoded = self._tokenizer.encode(distinct, max_length=_UNCUT)
        ids = {prompt: tokens.ids for prompt, tokens in zip(distinct, encoded, strict=True)}
        groups = list(_groups(ids))
        batches = (_padded([ids[p] for p in group], width) for group, width in groups)
        outputs = on_devices(predict, self._probabilities, batches)
        probs = {
            prompt: row
            for (group, _), output in zip(groups, outputs, strict=True)
            for prompt, row in zip(group, output, strict=False)
        }
        rows = np.reshape([probs[p] for p in prompts], (len(prompts), len(self._prompts.labels)))
        return Encoded(rows, counts)

    def _probabilities(self, params: Params, batch: tuple[jax.Array, jax.Array]) -> jax.Array:
        replies = jax.tree.map(jnp.asarray, self._replies)
        return jax.nn.softmax(self._model.bind({"params": params}).likelihoods(*batch, replies))

    def _count_foreign(self, turns: Sequence[Turn]) -> int:
        """The turns in which the tokenizer loses over a third of the letters."""
        texts = [turn.text[: self._prompts.longest] for turn in turns]
        count = 0
        for text, tokens in zip(
            texts, self._tokenizer.encode(texts, max_length=_UNCUT), strict=True
        ):
            if self._tokenizer.unknown_id in tokens.ids:
                lost = self._tokenizer.lost_characters(text, tokens.ids)
                letters = [character for character in text if character.isalpha()]
                count += 3 * sum(letter in lost for letter in letters) > len(letters)
        return count


def _groups(ids: dict[str, list[int]]) -> Iterator[tuple[list[str], int]]:
    """Prompts of like length, and the width of their batch: 16, 24, 32, 48, 64, 96 and so on."""

    def width(prompt: str) -> int:
        power = _NARROWEST << ((len(ids[prompt]) - 1) // _NARROWEST).bit_length()
        between = max(power * 3 // 4, _NARROWEST)
        return between if len(ids[prompt]) <= between else power

    for size, members in itertools.groupby(sorted(ids, key=width), key=width):
        while group := list(itertools.islice(members, _ROWS)):
            yield group, size


def _padded(sequences: list[list[int]], width: int) -> tuple[np.ndarray, np.ndarray]:
    ids, mask = np.zeros((2, _ROWS, width), np.int32)
    for row, sequence in enumerate(sequences):
        ids[row, : len(sequence)], mask[row, : len(sequence)] = sequence, 1
    return ids, mask


METHOD = Method(
    encoder=EncoderFactory(
        PromptedEncoder.build,
        PromptedEncoder.load,
        check=lambda config: language_model(config, ModelFiles(config.model.pretrained)),
    ),
    rebalancings=by_mean_probability,
)
ENTRY = tagger_entry(METHOD)
