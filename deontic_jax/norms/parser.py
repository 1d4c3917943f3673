"""From a text to its judgment, behavior, deontic operator and conditions."""

from dataclasses import InitVar, dataclass, replace

from deontic_jax.norms.grammar.implied import implied
from deontic_jax.norms.grammar.parts import Parts, parts_of, statement_of
from deontic_jax.norms.grammar.passages import read_passage
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.sentences import (
    MAX_CHARACTERS,
    NOT_ENGLISH,
    sentences_as_written,
    split_sentences,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.script import is_latin
from deontic_jax.norms.statement import Form, NoJudgment, Settle, Statement, Unreadable

__all__ = [
    "Reading",
    "Settle",
    "analyze",
    "norm_key",
    "parse",
    "read_rules",
    "reading_of",
    "restated",
]


@dataclass(frozen=True)
class Reading:
    """What a norm says. If `problem` is set, every other field is None.

    "Members must wear gloves when welding, unless seated" has the behavior "wearing gloves",
    `who` "members", `when` "welding" and `unless` "seated".
    """

    judgment: str | None
    behavior: str | None
    operator: Operator | None
    problem: str | None
    who: str | None = None
    when: str | None = None
    unless: str | None = None
    # The parts have lost their conjunctions. This keeps them, and is no column of a row.
    as_written: InitVar[str | None] = None

    def __post_init__(self, as_written: str | None) -> None:
        object.__setattr__(self, "as_written", as_written)

    @property
    def conduct(self) -> str | None:
        """The behavior with its conditions inside, as one phrase: "lying if it saves a life"."""
        return self.behavior and (vars(self)["as_written"] or self.behavior)


def parse(text: str, settle: Settle | None = None) -> Reading:
    """Reads a norm. `settle` is asked only about a judgment word that the lexicon lacks."""
    try:
        return reading_of(analyze(text, settle))
    except Unreadable as problem:
        return Reading(None, None, None, str(problem))


def read_rules(passage: str, settle: Settle | None = None) -> list[tuple[str, Reading]]:
    """Every rule of a paragraph, bullet or cell, each with its own sentences as written.

    A sentence that looks like a rule and cannot be read gives a `problem`. A fact gives nothing.
    """
    written = sentences_as_written(passage)
    sentences: list[Phrase | Unreadable] = []
    sources: list[int] = []
    for source, text in enumerate(written):
        try:
            sentences += split_sentences(text)
        except NoJudgment:
            continue
        except Unreadable as problem:
            sentences.append(problem)
        sources += [source] * (len(sentences) - len(sources))
    rules = []
    for finding in read_passage(sentences, settle, is_rulebook=True):
        text = " ".join(written[sources[finding.first] : sources[finding.last] + 1])
        if finding.problem:
            rules.append((text, Reading(None, None, None, str(finding.problem))))
        for statement in finding.statements:
            unread = Reading(None, None, None, NOT_ENGLISH)
            rules.append((text, reading_of(statement) if is_latin(statement.act) else unread))
    return list(dict.fromkeys(rules))


def reading_of(statement: Statement) -> Reading:
    """The statement with its conditions taken out of its behavior."""
    behavior, who, when, unless = parts_of(statement)
    # A bare imperative has no words of judgment, so it gets the auxiliary that it implies.
    judgment = statement.judgment or "Do"
    return Reading(
        judgment, behavior, statement.operator, None, who, when, unless, statement.behavior
    )


def restated(reading: Reading) -> Statement:
    """A statement with the reading's operator and parts. Raises `Unreadable` if it has none."""
    if reading.behavior is None or reading.operator is None:
        raise Unreadable(reading.problem)
    parts = Parts(reading.behavior, reading.who, reading.when, reading.unless)
    statement = statement_of(parts, reading.operator)
    if parts_of(statement)[1:] != parts[1:]:
        raise Unreadable("its conditions cannot be put into one sentence that reads the same")
    return replace(statement, judgment=reading.judgment or "")


def analyze(text: str, settle: Settle | None = None) -> Statement:
    """The pieces of the one norm in the text. Raises `Unreadable` if there is not exactly one."""
    statements: list[Statement] = []
    problem = Unreadable("states no norm: nothing in it is required, forbidden or allowed")
    sentences = split_sentences(text)
    for finding in read_passage(sentences, settle, is_rulebook=False):
        statements += finding.statements
        if isinstance(finding.problem, NoJudgment):
            problem = finding.problem
        elif finding.problem:
            raise finding.problem
    if not statements and len(sentences) == 1 and (statement := implied(sentences[0], settle)):
        statements = [statement]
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
    alike = all(getattr(first, p) == getattr(second, p) for p in ("form", "subject", "condition"))
    is_pair = first.judgment.lower().endswith("always") and second.judgment == "never"
    is_pair &= not any(parts_of(first)[2:] + parts_of(second)[2:])
    if alike and is_pair and first.operator is Operator.OBLIGATORY:  # "Always walk, never run."
        return replace(first, act=f"{first.act} and never {second.act}")
    if alike and first.operator is second.operator:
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
