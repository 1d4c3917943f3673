"""When a norm holds: a condition before the main clause or after the judgment, and "only"."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from deontic_jax.norms.grammar.lexicon import (
    MODIFIER_STARTS,
    OBJECT_STARTS,
    RULINGS,
    WORDS,
    base_form,
    is_gerund,
    is_noun,
    is_past,
    is_third_person,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import is_surely_verb, starts_with_gerund
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Statement

MAIN_CLAUSE_STARTS = {"you", "it is", "we", "they", "one", "please", "then"}
_COMMAND_STARTS = {"do not", "never", "always", "be"}
_BEFORE_NO_COMMAND = WORDS["subject pronouns"] - {"it"} | WORDS["anyone"] | WORDS["auxiliaries"]
_BEFORE_NO_COMMAND |= {"to", "not", "and"}
_BEFORE_NO_BARE_COMMAND = WORDS["auxiliaries"] | WORDS["determiners"] | WORDS["adverbs"]
_BEFORE_NO_BARE_COMMAND |= {"to", "and", "or", "do", "they", "we"}
_CIRCUMSTANCES = MODIFIER_STARTS | WORDS["places and times"]
_LIMITS = WORDS["prepositions"] | WORDS["places and times"] | {"if", "when", "while", "where"}
_LIMITS |= {"once", "provided"}
_PLACES = {"into", "onto"} | {f"{word} the" for word in ("in", "on", "at", "to", "inside", "down")}
_BUT_FOR = {"other than", "except", "except for", "apart from"}
_GOES_ON = MODIFIER_STARTS | WORDS["conjunctions"] | {"then", "even", "including", "otherwise"}
_SUBJECT_STARTS = WORDS["subject pronouns"] | {"the", "your", "a", "an", "there", "no", "all"}


class Kind(StrEnum):
    """What a clause does to a norm. Each value is the list of words that open such a clause."""

    OCCASION = "occasions"  # "when welding"
    PROVISO = "provisos"  # "as long as you ask"
    EXCEPTION = "exceptions"  # "unless seated"
    CONCESSION = "concessions"  # "even if it rains", which narrows nothing.


class Clause(NamedTuple):
    kind: Kind
    opener: Phrase
    body: Phrase

    def __str__(self) -> str:
        return str(self.opener + self.body)


_KINDS = {opener: kind for kind in Kind for opener in WORDS[kind]}


def split_clauses(phrase: Phrase, *, is_condition: bool = False) -> tuple[Phrase, list[Clause]]:
    """Takes "wear gloves when welding, unless seated" apart into "wear gloves" and two clauses.

    Only a phrase that `is_condition` may begin with a clause.
    """
    core, clauses = Phrase(), list[Clause]()
    opener, start, at = Phrase(), 0, int(not is_condition)
    while at <= len(phrase):
        length = _opener_length(phrase, at, _KINDS.get(opener.spelled()))
        resumes = opener and _resumes(phrase, start - len(opener), start, at)
        if length or resumes or at == len(phrase):
            piece = phrase[start : at - (phrase.key(at - 1) in ("but", "and"))].trimmed()
            if opener and piece:
                is_remark = _only_describes(phrase, start - len(opener), clauses)
                kind = Kind.CONCESSION if is_remark else _KINDS[opener.spelled()]
                clauses.append(Clause(kind, opener, piece))
            else:
                core += opener + piece
            opener, start = phrase[at : at + length], at + length
        at += max(length, 1)
    return core, clauses


def _resumes(phrase: Phrase, opener: int, body: int, at: int) -> bool:
    """Whether the act goes on after a clause: "pets, except fish, in the rooms".

    Without commas, it goes on after a thing that is excepted from its object: "any drink other
    than water into the hall".
    """
    if phrase.key(opener - 1) == ",":
        goes_on = phrase.key(at + 1) in WORDS["prepositions"] and phrase.key(at + 2) != "which"
        return phrase.key(at) == "," and (goes_on or phrase.key(opener) == "however" and at > body)
    if not phrase.match(_PLACES, at) or phrase.spelled(opener, body) not in _BUT_FOR:
        return False
    whole, part = phrase[:opener], phrase[body:at]
    is_object = bool(whole) and not whole.has(_CIRCUMSTANCES) and not is_gerund(whole.keys[-1])
    is_thing = (
        bool(part) and not part.has(_CIRCUMSTANCES | {"those"}) and not is_past(part.keys[-1])
    )
    return is_object and is_thing and is_noun(whole.keys[-1])


def _only_describes(phrase: Phrase, opener: int, before: list[Clause]) -> bool:
    """As ", where it is dry" does after "except in the barn"."""
    if phrase.key(opener - 1) != "," or phrase.key(opener) not in ("when", "where"):
        return False
    follows_exception = bool(before) and before[-1].kind is Kind.EXCEPTION
    is_told = phrase.key(opener) == "where" or phrase.key(opener + 1) == "we"
    return follows_exception and is_told


def _opener_length(phrase: Phrase, at: int, inside: Kind | None) -> int:
    """The length of the words at `at` that open a clause, or 0 where they have another use."""
    length = phrase.match(_KINDS, at)
    if not length or phrase[:at].keys.count('"') % 2:
        return 0
    opener, before, after = phrase.spelled(at, at + length), phrase.key(at - 1), at + length
    kind, set_off = _KINDS[opener], before in ("", ",")
    if opener in ("save", "barring", "where", "however", "excluding") and not set_off:
        return 0
    if opener == "save" and phrase.key(after) not in WORDS["prepositions"] | {"as"}:
        return 0
    if opener == "once" and phrase.key(after) in ("a", "an") and not phrase[after + 2 :]:
        return 0  # "once a week"
    if opener in ("once", "provided", "providing"):
        has_subject = phrase.key(after) in _SUBJECT_STARTS - ({"a", "an"} if not set_off else set())
        verb = phrase.key(after + 2)
        has_subject |= verb in WORDS["auxiliaries"] or is_third_person(verb) and opener != "once"
        if not has_subject or before in ("as", "be", "at", "than"):
            return 0
    if kind is Kind.EXCEPTION:  # "anything other than water" names one thing.
        return 0 if opener == "other than" and before.startswith(("any", "some")) else length
    if before == "or" and kind is Kind.OCCASION and phrase.key(at - 2) != ",":
        return 0  # One of two cases: "in the arena or when both agree".
    if inside and not set_off and (inside is not Kind.OCCASION or kind is inside):
        return 0
    asks = base_form(before) in WORDS["questioning verbs"] or phrase.key(after) == "to"
    asks &= not (before == "know" and phrase[:at].has({"let", "letting"}))
    asks |= opener == "if" and base_form(phrase.key(0)) == "ask" and phrase.key(after) != "you"
    idle = phrase.match(WORDS["reservations"] | WORDS["wishes"], after)
    is_idle = idle and phrase.key(after + idle) in ("", ",")
    if kind is Kind.CONCESSION:
        return 0 if asks and opener == "whether or not" else length
    return 0 if asks or is_idle else length


def with_condition(statement: Statement | None, condition: Phrase) -> Statement | None:
    """The statement with a condition that stood apart from its act."""
    if statement is None or not condition:
        return statement
    limits = condition.key(0) == "only" or split_clauses(condition, is_condition=True)[0].has(
        {"only"}
    )
    stance = restricted(statement.stance) if limits else statement.stance
    conditions = [statement.condition, str(condition)]
    if Phrase.of(statement.condition).match(_KINDS) and not condition.match(_KINDS):
        conditions.reverse()  # After a clause, "on Sundays" would be taken for a part of it.
    return replace(statement, stance=stance, condition=" ".join(conditions).strip())


def condition_ends(clause: Phrase) -> list[int]:
    """Where a condition that opens the clause may end, with the likeliest places first."""
    commas = [i for i, key in enumerate(clause.keys) if key == "," or clause.is_dash(i)]
    ends_list = [i for i in commas[1:-1] if clause.key(i + 1) in ("or", "and")]
    if ends_list and ends_list[0] == commas[-2] and clause.key(commas[-1] + 1) not in _GOES_ON:
        commas.insert(0, commas[-1])  # "If you cough, sneeze, or feel hot, go home."
    starts = [i for i in range(2, len(clause)) if clause.match(MAIN_CLAUSE_STARTS, i)]
    starts += [i for i in range(2, len(clause)) if clause.match({"it should", "it must"}, i)]
    commands = [
        i
        for i in range(3, len(clause))
        if clause.match(_COMMAND_STARTS, i) and clause.key(i - 1) not in _BEFORE_NO_COMMAND
    ]
    if is_gerund(clause.key(1)) and clause.key(2) in WORDS["determiners"]:
        commands.append(2)  # "When painting the floor must be covered."
    if clause.key(0) in ("during", "after", "before") and clause.key(2) in WORDS["determiners"]:
        commands.append(2)  # "During storms the pool must be cleared."
    if commas or starts or not clause.match({"if", "when", "whenever", "once", "after", "before"}):
        return commas + starts + commands
    return commands + [i for i in range(3, len(clause)) if _starts_bare_command(clause, i)][:1]


def _starts_bare_command(clause: Phrase, at: int) -> bool:
    """Finds "let" in "If you love someone let them know", once the condition is complete."""
    if not is_surely_verb(clause, at) or clause.key(at - 1) in _BEFORE_NO_BARE_COMMAND:
        return False
    condition, following = clause[1:at], clause.key(at + 1)
    if following == "it" and is_third_person(clause.key(at + 2)):
        return False  # "If you heat ice it melts."
    if condition.has({"was", "were", "did", "i", "he", "she"}):
        return False
    complete = starts_with_gerund(condition) or condition.match(WORDS["anyone"]) > 0
    return complete and (
        not following or following in OBJECT_STARTS or clause.key(at) in WORDS["mostly verbs"]
    )


def condition_after(judgment: str, tail: Phrase) -> Phrase:
    """What follows a judgment word, if it narrows the behavior and does not explain the word."""
    tail = tail[tail.key(0) == "but" :]
    if tail.spelled() in ("though", "however"):
        return Phrase()
    if tail.match(_KINDS) or tail.match({"up to"}):
        return tail
    explanations = {"because", "since", "so", "of", "than", "that", "by law", "as it", "towards"}
    if judgment not in RULINGS:
        explanations |= {"to", "for", "toward"}
    if judgment in WORDS["treatments"] | {"expected", "frowned upon", "admired", "valued"}:
        explanations |= {"by"}  # It names the judge.
    if tail.match(explanations):
        return tail[tail.find({"when", "if", "unless", "while", "except"}) :]
    return tail if tail.key(0) in _CIRCUMSTANCES else clauses_of(tail)


def clauses_of(phrase: Phrase) -> Phrase:
    """Only the clauses of a phrase whose other words are no part of the norm."""
    _, clauses = split_clauses(phrase, is_condition=True)
    return Phrase.of(", ".join(map(str, clauses)))


def is_restricted(act: Phrase) -> bool:
    """Whether "only" limits where or when the act is done."""
    return act.key(act.find({"only"}) + 1) in _LIMITS


def restricted(stance: Operator) -> Operator:
    """A permission with "only" grants nothing: it obliges one to keep to the restriction."""
    return Operator.OBLIGATORY if stance is Operator.PERMISSIBLE else stance
