"""Reads the judgment after "is": "not very nice", "a bad idea", "legal but wrong"."""

from __future__ import annotations

from dataclasses import dataclass, replace

from deontic_jax.norms import lexicon
from deontic_jax.norms.lexicon import DESCRIPTIONS, PREDICATES, WORDS, Force
from deontic_jax.norms.morphology import is_adverb, is_gerund, is_noun, is_verb
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.spelling import intended_judgment
from deontic_jax.norms.statement import NoJudgment, Settle, Unreadable

_JOINERS = WORDS["conjunctions"] | {","}
_ARTICLES = {"a", "an", "the", "any", "your", "our", "their", "my", "one's", "everyone's"}
_ARTICLES |= {"every", "each"}
_ENDINGS = (
    WORDS["prepositions"]
    | WORDS["subordinators"]
    | WORDS["places and times"]
    | WORDS["auxiliaries"]
    | _JOINERS
    | {"not", "never", "(", ":", "-", "–", "—", ""}
)
_AFTER_ADJECTIVE = _ENDINGS - WORDS["auxiliaries"] - {"not", "never", "against"}
_LONGEST_UNKNOWN = 4  # "a major faux pas"
_SETTLED = {
    Operator.OBLIGATORY: lexicon.PRAISE,
    Operator.IMPERMISSIBLE: lexicon.BLAME,
    Operator.OPTIONAL: lexicon.PERMISSION,
    Operator.PERMISSIBLE: lexicon.PERMISSION,
    Operator.OMISSIBLE: lexicon.EXEMPTION,
}


@dataclass(frozen=True)
class Predicate:
    core: str  # Without negations and intensifiers.
    negations: int
    end: int  # The position after it.

    @property
    def force(self) -> Force | None:
        return None if self.core in DESCRIPTIONS else PREDICATES.get(self.core)

    @property
    def is_unknown(self) -> bool:
        return self.core not in PREDICATES and self.core not in DESCRIPTIONS

    def stance(self, settle: Settle | None) -> Operator:
        """The operator expressed. Only a core that the lexicon lacks goes to `settle`."""
        if self.force:
            return self.force.after(self.negations)
        if self.core not in DESCRIPTIONS:
            if settle is None:
                raise Unreadable(f'"{self.core}" is not a known judgment')
            if (settled := settle(self.core)) in _SETTLED:
                return _SETTLED[settled].after(self.negations)
        raise NoJudgment(f'states no norm: "{self.core}" passes no judgment')


def skip_modifiers(phrase: Phrase, at: int) -> tuple[int, int]:
    """The position after the negations and intensifiers at `at`, and the number of negations."""
    negations = 0
    while True:
        word, following = phrase.key(at), phrase.key(at + 1)
        if phrase.match(PREDICATES, at) > 1:  # "all right"
            return at, negations
        if word == "not" and following in ("only", "just") and phrase[at:].has({"but", ","}):
            at += 2
        elif length := phrase.match(WORDS["negators"], at):
            at, negations = at + length, negations + 1
        elif length := phrase.match(WORDS["intensifiers"], at):
            at += length
        elif word == "that" and negations and following in PREDICATES:  # "not that bad"
            at += 1
        elif (word, following) == ("kind", "of") and not _names_someone(phrase.key(at + 2)):
            at += 2
        elif word.endswith("ly") and following not in _AFTER_ADJECTIVE:
            if not is_adverb(word):
                return at, negations
            at += 1
        else:
            return at, negations


def _names_someone(word: str) -> bool:
    return word in WORDS["object pronouns"] or (word.endswith("s") and is_noun(word))


def read_predicate(phrase: Phrase, at: int, negations: int = 0) -> Predicate | None:
    """The predicate at `at`. Of several, the first known one counts, or the one after "but"."""
    chosen = _single(phrase, at)
    if chosen is None:
        return None
    end = chosen.end
    while (start := phrase.skip(_JOINERS, end)) > end:
        inner = start + phrase.match({"should be", "must be", "is", "can be"}, start)
        other = _single(phrase, inner)
        if other is None or (not other.force and phrase.key(start) in _ARTICLES | {"it", "you"}):
            break
        if not other.force and (other.end > inner + 2 or is_verb(phrase.key(inner))):
            break
        # "Normal and good" praises: a permission says the least.
        weaker = chosen.force is lexicon.PERMISSION and other.force in (
            lexicon.PRAISE,
            lexicon.REQUIREMENT,
        )
        weaker &= not (chosen.negations or other.negations)
        if other.force and (not chosen.force or weaker or phrase[end:start].has({"but"})):
            shared = chosen.negations if phrase[end:start].has({"or", "nor"}) else 0
            chosen = replace(other, negations=other.negations + shared)
        end = other.end
    return Predicate(chosen.core, chosen.negations + negations, end)


def _single(phrase: Phrase, at: int) -> Predicate | None:
    at, negations = skip_modifiers(phrase, at)
    head = at
    if phrase.key(at) in _ARTICLES and phrase.match(PREDICATES, at) < 2:
        head, inner = skip_modifiers(phrase, at + 1)
        negations += inner
    known = _known(phrase, head)
    if known:
        core, end = known
        if core == "right" and phrase.key(head - 1) == "no":
            core = "a right"
        return Predicate(core, negations, end)
    end = phrase.find(_ENDINGS, head)
    noun = phrase.find(WORDS["judging nouns"], head)
    if noun + 1 < end and is_gerund(phrase.key(noun + 1)):  # "a civic duty paying taxes"
        end = noun + 1
    if not 0 < end - head <= _LONGEST_UNKNOWN or not phrase.key(head)[0].isalpha():
        return None
    if phrase.key(end - 1) in WORDS["judging nouns"] and not phrase[head:end].has(_ARTICLES):
        return Predicate(phrase.key(end - 1), negations, end)
    if phrase.key(end - 1) in ("job", "role") and phrase.key(end - 2).endswith(("'s", "'")):
        return Predicate("your job", negations, end)
    if head > at and phrase.key(end) == "of" and not phrase.match(WORDS["anyone"], end + 1):
        end = phrase.find(_ENDINGS, end + 1)  # "a sign of sloth"
    article = phrase.spelled(at, at + 1) + " " if head > at else ""
    if article in ("a ", "an ") and head > at + 1:
        article = "an " if phrase.key(head)[0] in "aeiou" else "a "
    return Predicate(article + phrase.spelled(head, end), negations, end)


def _known(phrase: Phrase, at: int) -> tuple[str, int] | None:
    length = phrase.match(PREDICATES, at)
    core = phrase.spelled(at, at + length) if length else intended_judgment(phrase.key(at))
    if not core:
        return None
    end = at + max(length, 1)
    if light := phrase.match(WORDS["light nouns"], end):
        if light == 3 and phrase.key(end + light) not in _ENDINGS:
            light = 1  # "It's a good thing to do your chores."
        return ("right" if core == "the right" else core), end + light
    if phrase.key(at - 1) in ("a", "an", "the") and phrase.key(end) not in _ENDINGS:
        return None  # It describes a noun: "a nice day".
    return core, end
