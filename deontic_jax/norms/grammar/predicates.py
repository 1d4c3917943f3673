"""Reads the words that judge: a predicate ("not very nice") or a verb group ("are free to")."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from deontic_jax.norms.grammar.lexicon import (
    BLAME,
    DESCRIPTIONS,
    EXEMPTION,
    FINITE_BE,
    INNER_MODALS,
    MODALS,
    OBJECT_STARTS,
    PERMISSION,
    PRAISE,
    PREDICATES,
    REQUIREMENT,
    STANDINGS,
    WORDS,
    Force,
    is_adjective,
    is_adverb,
    is_noun,
    is_verb,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.repairs import intended_judgment
from deontic_jax.norms.grammar.verb_phrases import (
    is_surely_verb,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import NoJudgment, Settle, Unreadable

_JOINERS = WORDS["conjunctions"] | {","}
_CLAUSE_OPENERS = WORDS["exceptions"] | WORDS["provisos"] | WORDS["concessions"]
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
    Operator.OBLIGATORY: PRAISE,
    Operator.IMPERMISSIBLE: BLAME,
    Operator.OPTIONAL: PERMISSION,
    Operator.PERMISSIBLE: PERMISSION,
    Operator.OMISSIBLE: EXEMPTION,
}


@dataclass(frozen=True)
class Predicate:
    """The judgment after "is": "not very nice", "a bad idea", "legal but wrong"."""

    core: str  # Without negations and intensifiers.
    negations: int
    end: int  # The position after it.

    @property
    def force(self) -> Force | None:
        return None if self.core in DESCRIPTIONS else PREDICATES.get(self.core)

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


class VerbGroup(NamedTuple):
    """The words between a subject and its act: "should never", "are not allowed to"."""

    force: Force
    negations: int
    end: int  # Where the act starts.

    @property
    def stance(self) -> Operator:
        return self.force.after(self.negations)

    def under(self, negations: int) -> "VerbGroup":
        return self._replace(negations=self.negations + negations)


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


def finite_verb(clause: Phrase, at: int) -> tuple[int, int]:
    """Where the verb of "do not ever lie" or "would never lie" is, and the negations before it."""
    at, negations = skip_modifiers(clause, at)
    after, more = skip_modifiers(clause, at + 1)
    supports = clause.key(at) in ("will", "would") or clause.key(at) in ("do", "does") and more
    return (after, negations + more) if supports else (at, negations)


def read_predicate(phrase: Phrase, at: int, negations: int = 0) -> Predicate | None:
    """The predicate at `at`. Of several, the first known one counts, or the one after "but"."""
    chosen = _one_predicate(phrase, at)
    if chosen is None:
        return None
    end = chosen.end
    while (start := phrase.skip(_JOINERS, end)) > end:
        if phrase.match(_CLAUSE_OPENERS, start):
            break  # "apart from guide dogs" is no second judgment.
        inner = start + phrase.match({"should be", "must be", "is", "can be"}, start)
        other = _one_predicate(phrase, inner)
        if other is None or (not other.force and phrase.key(start) in _ARTICLES | {"it", "you"}):
            break
        if not other.force and (other.end > inner + 2 or is_verb(phrase.key(inner))):
            break
        # "Normal and good" praises: a permission says the least.
        weaker = chosen.force is PERMISSION and other.force in (PRAISE, REQUIREMENT)
        weaker &= not (chosen.negations or other.negations)
        if other.force and (not chosen.force or weaker or phrase[end:start].has({"but"})):
            shared = chosen.negations if phrase[end:start].has({"or", "nor"}) else 0
            chosen = replace(other, negations=other.negations + shared)
        end = other.end
    return Predicate(chosen.core, chosen.negations + negations, end)


def _one_predicate(phrase: Phrase, at: int) -> Predicate | None:
    at, negations = skip_modifiers(phrase, at)
    head = at
    if phrase.key(at) in _ARTICLES and phrase.match(PREDICATES, at) < 2:
        head, inner = skip_modifiers(phrase, at + 1)
        negations += inner
    if known := _known_predicate(phrase, head):
        core, end = known
        if core == "right" and phrase.key(head - 1) == "no":
            core = "a right"
        return Predicate(core, negations, end)
    end = phrase.find(_ENDINGS, head)
    if not 0 < end - head <= _LONGEST_UNKNOWN or not phrase.key(head)[0].isalpha():
        return None
    if phrase.key(end - 1) in WORDS["judging nouns"] and not phrase[head:end].has(_ARTICLES):
        return Predicate(phrase.key(end - 1), negations, end)
    if phrase.key(end - 1) in ("job", "role") and phrase.key(end - 2).endswith(("'s", "'")):
        return Predicate("your job", negations, end)  # "not a child's job" exempts the child.
    if head > at and phrase.key(end) == "of" and not phrase.match(WORDS["anyone"], end + 1):
        end = phrase.find(_ENDINGS, end + 1)  # "a sign of sloth"
    article = phrase.spelled(at, at + 1) + " " if head > at else ""
    if article in ("a ", "an ") and head > at + 1:
        article = "an " if phrase.key(head)[0] in "aeiou" else "a "
    return Predicate(article + phrase.spelled(head, end), negations, end)


def _known_predicate(phrase: Phrase, at: int) -> tuple[str, int] | None:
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


def read_verb_group(clause: Phrase, at: int) -> VerbGroup | None:
    at, negations = skip_modifiers(clause, at) if at else (0, 0)
    if clause.key(at) in ("do", "does", "will") and not clause.match(MODALS, at):
        at, more = skip_modifiers(clause, at + 1)
        negations += more
    group = _standing(clause, at) or _modal(clause, at)
    return group.under(negations) if group else None


def _modal(clause: Phrase, at: int) -> VerbGroup | None:
    """Reads "should never", "have to" and "should not be allowed to"."""
    end = at + clause.match(MODALS, at)
    modal = clause.spelled(at, end)
    if not modal or at and clause.words[at].text == "May":  # The month.
        return None
    force = MODALS[modal]
    if modal.endswith(" to"):  # A later "not" is the act's own: "have to not stare".
        return VerbGroup(force, 0, end)
    after, negations = skip_modifiers(clause, end)
    if modal == "need" and not negations:
        return None
    if modal == "better" and clause.key(at - 1) not in ("", "you"):
        return None
    # In "should not be allowed to" the inner words give the force, and the outer ones deny it.
    if length := clause.match(INNER_MODALS, after):
        inner = clause.spelled(after, after + length)
        verb = clause.key(verb_position(clause, after + length))
        skill = inner == "be able to" and (modal == "must" or verb in WORDS["skills"])
        if not (skill and not negations or (inner, verb) == ("get to", "know")):
            return VerbGroup(INNER_MODALS[inner], negations, after + length)
    if standing := _standing(clause, after):
        return standing.under(negations)
    denial = next((i for i in range(end, after) if clause.match(WORDS["negators"], i)), None)
    if negations and denial is not None and clause.key(denial) != "no":
        end = denial + clause.match(WORDS["negators"], denial)
        end = clause.skip(WORDS["emphases"] | {","}, end)
        end -= clause.key(end - 1) == "," and clause.match(WORDS["condition openers"], end) > 0
        return VerbGroup(force, 1, end + (clause.key(end) == "to"))
    end = clause.skip(WORDS["modal hedges"], end)
    return VerbGroup(force, 0, end + (clause.key(end) == "to"))


def _standing(clause: Phrase, at: int) -> VerbGroup | None:
    """Reads "are required to", "have no right to" and "are not to"."""
    verb = clause.key(at)
    if verb not in (*FINITE_BE, "be", "have", "has"):
        return None
    after, negations = skip_modifiers(clause, at + 1)
    if at and verb in FINITE_BE and clause.key(after) == "to":
        return VerbGroup(PRAISE, negations, after + 1)
    predicate = read_predicate(clause, at + 1)
    if predicate is None or predicate.core not in STANDINGS:
        return None
    end = clause.skip({"by law", "at all times", "under any circumstances", ","}, predicate.end)
    if clause.key(end) == "by" and (to := clause.find({"to"}, end)) <= end + 3:
        end = to  # "expected by your family to"
    link = clause.key(end)
    links = ("for",) if predicate.core == "responsible" else ("from", "in")
    if link == "to" or (link in links and starts_with_gerund(clause[end + 1 :])):
        end += 1
        claims = STANDINGS[predicate.core] is PERMISSION
        if verb == "be" and clause.key(end) in OBJECT_STARTS:
            return None  # "Questions should be directed to the office."
        if claims and _is_thing(clause.key(verb_position(clause, end))):
            return None  # "You have a right to privacy."
    elif link in ("not", "never"):  # "are required not to"
        if not starts_with_verb(clause[end:].without("to")):
            return None
    else:  # People drop the "to": "You are expected help."
        act = clause[end:].without("to")
        participle = predicate.core.endswith("ed") and predicate.core != "called"
        if not (participle and is_surely_verb(act, verb_position(act))):
            return None
    # To be "not responsible for" is to be exempt, though "not responsible to" condemns.
    force = REQUIREMENT if link == "for" else STANDINGS[predicate.core]
    return VerbGroup(force, predicate.negations, end)


def _is_thing(word: str) -> bool:
    if word in OBJECT_STARTS:
        return True
    return not is_verb(word) and not word.endswith("ing") and (is_noun(word) or is_adjective(word))
