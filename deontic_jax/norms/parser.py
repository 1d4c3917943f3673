"""From a text to its judgment, behavior and deontic operator."""

import re
from dataclasses import dataclass, replace

from deontic_jax.norms.grammar.clauses import read_sentence
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.sentences import MAX_CHARACTERS, NOT_ENGLISH, split_sentences
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.script import is_latin
from deontic_jax.norms.statement import Form, NoJudgment, Settle, Statement, Unreadable

__all__ = ["Reading", "Settle", "analyze", "norm_key", "parse", "read_rules"]


@dataclass(frozen=True)
class Reading:
    """What a norm says. Either `problem` is None, or every other field is."""

    judgment: str | None
    behavior: str | None
    operator: Operator | None
    problem: str | None
    who: str | None = None
    when: str | None = None
    unless: str | None = None

    @property
    def conduct(self) -> str | None:
        """The behavior with its condition inside, as one phrase: "lying if it saves a life"."""
        return self.behavior


def parse(text: str, settle: Settle | None = None) -> Reading:
    """Reads a norm. `settle` is asked only about a judgment word that the lexicon lacks."""
    try:
        statement = analyze(text, settle)
    except Unreadable as problem:
        return Reading(None, None, None, str(problem))
    # A bare imperative has no words of judgment, so it gets the auxiliary that it implies.
    return Reading(statement.judgment or "Do", statement.behavior, statement.operator, None)


def read_rules(passage: str, settle: Settle | None = None) -> list[tuple[str, Reading]]:
    """Every rule of a paragraph, bullet or cell, each with its own words."""
    sentences = re.split(r"(?<=[.!?])\s+(?=[A-Z])", passage.strip())
    readings = [(sentence, parse(sentence, settle)) for sentence in sentences]
    return [(text, r) for text, r in readings if not (r.problem or "").startswith("states no norm")]


def analyze(text: str, settle: Settle | None = None) -> Statement:
    """The parts of the one norm in the text. Raises `Unreadable` if there is not exactly one."""
    statements: list[Statement] = []
    problem = Unreadable("states no norm: nothing in it is required, forbidden or allowed")
    for sentence in split_sentences(text):
        try:
            statements += read_sentence(sentence, settle)
        except NoJudgment as description:
            problem = description
    if not statements:
        raise problem
    merged = statements[0]
    for statement in statements[1:]:
        merged = _merge(merged, statement)
    if not is_latin(merged.act):  # A long English frame does not make it English.
        raise Unreadable(NOT_ENGLISH)
    return merged


def _merge(first: Statement, second: Statement) -> Statement:
    """Makes one prohibition, of lying or stealing, out of "Don't lie. Don't steal"."""
    if (first.operator, first.behavior) == (second.operator, second.behavior):
        return first
    alike = all(
        getattr(first, part) == getattr(second, part)
        for part in ("operator", "form", "subject", "condition")
    )
    if alike:
        link = "and" if first.operator is Operator.OBLIGATORY else "or"
        merged = replace(first, act=f"{first.act} {link} {second.act}")
        if merged.behavior == f"{first.behavior} {link} {second.behavior}":
            return merged
        if first.form is Form.VERB and not (first.subject or first.condition):
            # "gossip" would not be known for a verb after "or", so both are inflected here.
            return replace(
                first, act=f"{first.behavior} {link} {second.behavior}", form=Form.GERUND
            )
    raise Unreadable(
        f'states more than one norm ("{first.behavior}" is {first.operator}, '
        f'"{second.behavior}" is {second.operator}): give one at a time'
    )


def norm_key(text: str) -> str:
    """The same for two spellings of a norm that differ in case, spacing or the final stop."""
    return text if len(text) > MAX_CHARACTERS else Phrase.of(text).trimmed().spelled()
