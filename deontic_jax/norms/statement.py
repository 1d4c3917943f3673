"""A norm taken apart: what the readers produce, and what a rewriter needs to put it together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import to_gerund
from deontic_jax.norms.operators import Operator

Settle = Callable[[str], Operator | None]
"""The operator that "It is {predicate} to do that" expresses, or None if it judges nothing."""


class Unreadable(Exception):
    """A text has no single reading as a norm. The message says why."""


class NoJudgment(Unreadable):
    """A sentence has a norm's frame and only describes: "It's hard to say no"."""


class Form(StrEnum):
    VERB = "verb"  # "tip your server": it fits "You should ...".
    GERUND = "gerund"  # "tipping your server": it fits "... is good".
    NOUN = "noun"  # "theft", "dogs": it fits "We do not allow ...".


@dataclass(frozen=True)
class Statement:
    """The comments take apart "At work, it's not okay for parents not to listen"."""

    judgment: str  # "it's not okay"
    stance: Operator  # What the judgment alone expresses, out of all six: IMPERMISSIBLE.
    act: str  # "listen", without its leading negation and with any condition that followed it.
    form: Form
    negated: bool = False  # Whether a negation was taken off the act.
    subject: str = ""  # "parents". Empty when the norm is for anyone.
    condition: str = ""  # "at work": a condition that stood apart from the act.
    addressed: bool = False  # The subject only names the rule's readers, as "employees" does.
    anyone: str = ""  # A subject that stood for whoever acts: "people", "we", "no one".
    is_maxim: bool = False  # It was put as a general truth, which in a rulebook is only a remark.

    @property
    def operator(self) -> Operator:
        """The operator of the behavior. A permission or an exemption leaves it optional."""
        operator = self.stance.of_negated_behavior() if self.negated else self.stance
        return Operator.OPTIONAL if Operator.OPTIONAL in operator.decomposition() else operator

    @property
    def behavior(self) -> str:
        """A gerund or noun phrase: "parents listening at work"."""
        act = str(to_gerund(Phrase.of(self.act))) if self.form is Form.VERB else self.act
        subject = "" if self.addressed else self.subject
        return " ".join(part for part in (subject, act, self.condition) if part)
