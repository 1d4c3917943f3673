"""What an action classifier is shown of a norm and an action."""

import dataclasses
from collections.abc import Sequence

from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens

WHOLE = "norm+action"
INPUTS = {WHOLE, "judgment+action", "action"}

_MOST_SPECIAL_TOKENS = 4  # RoBERTa's, in a pair.


@dataclasses.dataclass(frozen=True)
class Inputs:
    tokenizer: Tokenizer
    max_length: int
    parts: str = WHOLE

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Tokens | None]:
        """None for a (norm, action) with a blank, or one that would lose some of its norm."""
        tokens = self._encode([norm for norm, _ in pairs], [action for _, action in pairs])
        return [
            sequence if sequence and norm.strip() and action.strip() else None
            for sequence, (norm, action) in zip(tokens, pairs, strict=True)
        ]

    def _encode(self, norms: list[str], actions: list[str]) -> Sequence[Tokens | None]:
        if self.parts == "action":
            return self.tokenizer.encode(actions, max_length=self.max_length)
        if self.parts != WHOLE:
            judgments = {norm: _judgment(norm) for norm in set(norms)}
            norms = [judgments[norm] for norm in norms]
        tokens = self.tokenizer.encode(norms, actions, max_length=self.max_length)
        return [
            None if sequence.was_cut and self._is_long(norm) else sequence
            for sequence, norm in zip(tokens, norms, strict=True)
        ]

    def _is_long(self, norm: str) -> bool:
        """The longer text of a pair is cut first, so a norm within half the room stays whole."""
        half = (self.max_length - _MOST_SPECIAL_TOKENS) // 2
        return self.tokenizer.encode([norm], max_length=half, special_tokens=False)[0].was_cut


def _judgment(norm: str) -> str:
    """Such as "It's rude"; "" if there is none. Only the words count, so any meaning will do."""
    return parse(norm, lambda predicate: Operator.OBLIGATORY).judgment or ""
