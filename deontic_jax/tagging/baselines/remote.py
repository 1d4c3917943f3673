"""A prompted language model on a server, which replies with a label's name."""

import contextlib
import functools
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.batching import padded
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.data.json_files import write_json
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.baselines.endpoint import Endpoint, check_address, replies_folder
from deontic_jax.tagging.baselines.prompts import Prompts, check_prompt
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Encoded, on_devices
from deontic_jax.tagging.task import EncoderFactory, Method
from deontic_jax.tagging.vocabulary import NO_VOCABULARY
from deontic_jax.tagging.windows import TaggingData
from deontic_jax.training import hosts
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

ADDRESS_VARIABLE = "DEONTIC_ENDPOINT"

_TURNS_AT_A_TIME = 64  # A run can stop after each such round.
_TOLERATED_SILENCES = 2, 0.05  # So many prompts, or this share of them, may go without a reply.


def check_config(config: ConfigDict) -> None:
    check_address(config.model.endpoint, "model.endpoint")
    check_prompt(config.model.prompt)
    if not config.model.name or config.model.pretrained:
        raise InputError("Name the server's model as model.name, and leave model.pretrained empty.")


class Questions(NamedTuple):
    prompts: list[str]
    counts: dict[str, int]
    name: str


class RemoteEncoder:
    """It gives the labels' probabilities. Train gives their names, and is not sent."""

    vocabulary = NO_VOCABULARY

    def __init__(self, config: ConfigDict, labels: Sequence[str], url: str, in_run: bool = False):
        self._prompts = prompts = Prompts.of(config, labels)
        self._endpoint = Endpoint(url, config.model, lambda text: prompts.label_in(text) >= 0)
        self._url, self._in_run = url, in_run
        self.train_counts: dict[str, int] = {}

    @classmethod
    def build(cls, config: ConfigDict, data: TaggingData, dry_run: bool) -> Self:
        return cls(config, data.labels, config.model.endpoint, in_run=True)

    @classmethod
    def load(cls, stored: StoredModel) -> Self:
        """Someone else's workdir must not decide where this user's dialogues and key are sent."""
        if url := os.environ.get(ADDRESS_VARIABLE):
            check_address(url, ADDRESS_VARIABLE)
            if url != stored.config.model.endpoint:
                log.warning(
                    "%s names %s, which is asked in place of the run's server.",
                    ADDRESS_VARIABLE,
                    url,
                )
        elif not replies_folder(url := stored.config.model.endpoint).is_dir():
            raise InputError(
                f"{stored.name} would send your dialogues and your key to {url!r}, which you have "
                f"not used here. Set {ADDRESS_VARIABLE} to that address if you trust it, or to "
                "another server."
            )
        return cls(stored.config, stored.labels, url)

    def save(self, folder: Path) -> None:
        write_json(folder / "config.json", {"model_type": "remote"})
        with contextlib.suppress(OSError):  # Shows `load` that the user named this server.
            replies_folder(self._url).mkdir(parents=True, exist_ok=True)

    def init(self) -> Params:
        return {}

    def shapes(self) -> Params:
        return {}

    def read(self, dialogues: Sequence[Dialogue], name: str) -> Questions:
        return Questions(*self._prompts(dialogues, name), name)

    def encode(self, predict: Predict, questions: Questions) -> Encoded:
        prompts, counts, name = questions
        probs, strays = [np.zeros((0, len(self._prompts.labels)), np.float32)], []
        unanswered: set[str] = set()
        for first in range(0, len(prompts), _TURNS_AT_A_TIME):
            asked = prompts[first : first + _TURNS_AT_A_TIME]
            replies = self._ask(asked)
            unanswered |= {x for x, reply in zip(asked, replies, strict=True) if not reply}
            self._check_answered(len(unanswered), len(set(prompts)))
            chosen = np.array([self._prompts.label_in(reply) for reply in replies])
            strays += [reply for reply, index in zip(replies, chosen, strict=True) if index < 0]
            probs += on_devices(predict, self._one_hot, [padded(chosen, [_TURNS_AT_A_TIME])])
            if len(prompts) > 8 * _TURNS_AT_A_TIME and len(probs) % 8 == 0:
                log.info(
                    "%d of %d turns in %s are asked.", first + len(replies), len(prompts), name
                )
        if strays:
            log.warning(
                "%d of %d replies in %s are no label, such as %r. Those turns get no prediction.",
                *(len(strays), len(prompts), name, strays[0][:80]),
            )
        return Encoded(np.concatenate(probs)[: len(prompts)], counts | {"no_label": len(strays)})

    def _ask(self, prompts: list[str]) -> list[str]:
        """In a run on several hosts, the first asks for all."""
        ask = functools.partial(self._endpoint, prompts)
        return hosts.on_first(ask) if self._in_run else ask()

    def _check_answered(self, unanswered: int, total: int) -> None:
        """A server's fault must not pass for a model's score."""
        count, share = _TOLERATED_SILENCES
        if unanswered > max(count, share * total) or (self._in_run and unanswered == total):
            raise InputError(
                f"{self._url}: {unanswered} of {total} prompts got an empty or withheld reply. "
                "Check the server, model.name and model.api. The same command asks them again."
            )

    def _one_hot(self, params: Params, chosen: jax.Array) -> jax.Array:
        """A reply's label has probability 1. A reply that is no label gives zeros."""
        return jax.nn.one_hot(chosen, len(self._prompts.labels))


METHOD = Method(
    encoder=EncoderFactory(RemoteEncoder.build, RemoteEncoder.load),
    rebalancings=None,
    check_config=check_config,
)
ENTRY = tagger_entry(METHOD)
