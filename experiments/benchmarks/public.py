"""Sides that use only public names, so that they run in an earlier checkout too."""

from typing import Any

import deontic_jax


class Judging:
    def __init__(self, model: str | None, options: dict[str, Any]):
        self._judge = deontic_jax.Judge(model, **options)

    def verdicts(self, pairs: list[tuple[str, str]]) -> list[str | None]:
        return [verdict.verdict for verdict in self._judge.pairs(pairs)]


def tags(run: str, dialogues: list, dtype: str) -> list[str | None]:
    tagged = deontic_jax.Tagger(run, dtype=dtype).dialogues(dialogues)
    return [tag.predicted for tags in tagged for tag in tags]
