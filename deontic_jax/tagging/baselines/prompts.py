"""The question that a language model is asked about each turn."""

import dataclasses
import logging
import re
import string
from collections.abc import Sequence

from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.errors import InputError
from deontic_jax.tagging.windows import with_previous

log = logging.getLogger(__name__)

_FIELDS = {"turn", "speaker", "previous", "labels"}
_CHARACTERS_PER_TOKEN = 4
_STATEMENT = re.compile(
    r"^(the (best )?(label|answer)( (that fits|for) this turn)?|this( turn)?|it) is (an? )?"
)


def spoken(label: str) -> str:
    return label.replace("_", " ").replace("-", " ")


def check_prompt(template: str) -> None:
    advice = "Use {turn}, and any of {speaker}, {previous} and {labels}. Double any other brace."
    try:
        parts = [part for part in string.Formatter().parse(template) if part[1] is not None]
    except ValueError as error:
        raise InputError(f"model.prompt cannot be read ({error}). {advice}") from error
    for _, field, style, conversion in parts:
        if field not in _FIELDS or style or conversion:
            raise InputError(f"model.prompt has the field {{{field}}}, or a format on it. {advice}")
    if all(field != "turn" for _, field, *_ in parts):
        raise InputError(f"model.prompt does not show the turn. {advice}")


@dataclasses.dataclass(frozen=True)
class Prompts:
    template: str
    labels: Sequence[str]
    longest: int  # In characters. Only turns are cut, so the question always stands whole.

    @classmethod
    def of(cls, config: ConfigDict, labels: Sequence[str]) -> "Prompts":
        check_prompt(config.model.prompt)
        words = [_words(label) for label in labels]
        if alike := [a for a, own in zip(labels, words, strict=True) if words.count(own) > 1]:
            raise InputError(f"The labels {', '.join(alike)} read the same in words. Rename them.")
        return cls(config.model.prompt, labels, _CHARACTERS_PER_TOKEN * config.data.max_length)

    def __call__(
        self, dialogues: Sequence[Dialogue], name: str
    ) -> tuple[list[str], dict[str, int]]:
        """One for each turn, and the count of the turns that were cut."""
        pairs, labels = with_previous(dialogues), ", ".join(map(spoken, self.labels))
        if cut := sum(len(turn.text) > self.longest for _, turn in pairs):
            log.warning(
                "%d of %d turns in %s are cut to %d characters.",
                cut,
                len(pairs),
                name,
                self.longest,
            )
        prompts = [
            self.template.format(
                turn=self._line(turn.text),
                speaker=self._line(turn.speaker or "") or "someone",
                previous=self._line(before.text) if before else "(the dialogue begins)",
                labels=labels,
            )
            for before, turn in pairs
        ]
        return prompts, {"cut": cut}

    def label_in(self, reply: str) -> int:
        """The index of the label that a reply's first sentence is or states, or else -1.

        A label that is only mentioned is no answer, as in "This is not a request".
        """
        said = re.sub(r"^\W*(label|answer)\W*:", "", reply.strip(), flags=re.IGNORECASE).strip()
        known = {_words(label): index for index, label in enumerate(self.labels)}
        first_sentence = re.split(r"[.。!！\n]", said, maxsplit=1)[0]
        stated = _STATEMENT.sub("", _words(first_sentence))
        return next(
            (known[x] for x in (_words(said), _words(first_sentence), stated) if x in known), -1
        )

    def _line(self, text: str) -> str:
        return " ".join(text[: self.longest].split())


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold())) or text.strip()
