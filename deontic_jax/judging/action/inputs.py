"""What an action classifier is shown of a norm and an action."""

import dataclasses
from collections.abc import Sequence

from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse
from deontic_jax.norms.script import is_latin
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens

WHOLE = "norm+action"


@dataclasses.dataclass(frozen=True)
class Inputs:
    tokenizer: Tokenizer
    max_length: int
    parts: str = WHOLE

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Tokens | None]:
        """None for a (norm, action) that is blank, in another script, or would lose some norm."""
        return [
            sequence if all(text.strip() and is_latin(text) for text in pair) else None
            for sequence, pair in zip(self._encode(pairs), pairs, strict=True)
        ]

    def _encode(self, pairs: Sequence[tuple[str, str]]) -> Sequence[Tokens | None]:
        if self.parts == "action":
            actions = [action for _, action in pairs]
            return self.tokenizer.encode(actions, max_length=self.max_length)
        if self.parts != WHOLE:
            judgments = {norm: _judgment(norm) for norm in {norm for norm, _ in pairs}}
            pairs = [(judgments[norm], action) for norm, action in pairs]
        return self.tokenizer.encode_keeping(pairs, whole=0, max_length=self.max_length)


def _judgment(norm: str) -> str:
    """Such as "It's rude"; "" if there is none. Only the words count, so any meaning will do."""
    return parse(norm, lambda predicate: Operator.OBLIGATORY).judgment or ""
