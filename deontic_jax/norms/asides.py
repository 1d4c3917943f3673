"""Takes off what follows an act and is no part of it: a reason, a courtesy, a comment."""

from deontic_jax.norms import morphology
from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import is_verb
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate
from deontic_jax.norms.statement import Statement
from deontic_jax.norms.verb_phrases import is_surely_verb, starts_with_gerund, verb_position

_REASONS = {", because", ", since", ", as it", ", so", ", otherwise", ", or else", ", it is"}
_REASONS |= {"so you should", "because you should"}
_COURTESIES = {"please", "thanks", "thank you", "too", "ever", "period", "though", "either"}
_THREATS = {"or else", "or face", "or risk", "or be fined", "or get fined", "otherwise you"} | {
    f"or {subject} {outcome}"
    for subject in ("you", "we", "i", "it", "they", "he", "she", "people", "someone", "there")
    for outcome in ("will", "shall", "would", "might", "risk", "may be", "may get", "may lose")
    + ("could", "can be", "are going to", "is going to", "are out")
}
_REPORTED = {'"', "whether", "threaten", "threatening", "ultimatum", "ultimatums"}
_CONDITIONS = {"if", "when", "while", "unless", "until"}
_OPPOSITES = (
    ({"truth", "honest", "truthful"}, {"lie", "deceive", "cheat"}),
    ({"kind", "nice", "polite", "gentle"}, {"cruel", "mean", "rude", "rough"}),
    ({"early", "punctual", "time"}, {"late"}),
    ({"walk"}, {"run"}),
)


def without_asides(act: Phrase) -> Phrase:
    """Without a reason or a courtesy at the end, neither of which is part of the behavior."""
    act = act[: next((i for i in range(len(act)) if _starts_reason(act, i)), len(act))].trimmed()
    comma = max((i for i, key in enumerate(act.keys) if key == ","), default=0)
    if comma and act.spelled(comma + 1) in _COURTESIES:
        return act[:comma]
    return act[:-1] if act.keys[-1:] == ("please",) and act.key(len(act) - 2)[:3] != "say" else act


def without_contrast(act: Phrase, *, is_blamed: bool = False) -> Phrase:
    """Turns "be kind, not cruel, to animals" into "be kind to animals"."""
    at = act.find({",", "-", "–", "—"})
    while at < len(act) and act.key(at + 1) not in ("not", "never"):
        at = act.find({",", "-", "–", "—"}, at + 1)
    if at in (0, len(act)) or act[:at].has({'"'}) or act.key(0) in ("not", "never"):
        return act
    if is_blamed and (act.key(at + 1) == "never" or _is_act(act[at + 2 :])):
        return act  # The omission is part of the fault: "It's wrong to borrow, never repay."
    end = act.find({",", "-", "–", "—"}, at + 1)
    if end < len(act):
        resumes = act.key(end + 1) in WORDS["prepositions"] | WORDS["subordinators"]
        return act[:at] + act[end + 1 :] if resumes else act  # Or else it is an item in a list.
    condition = act.find(_CONDITIONS, at + 2)
    contrasted = act.key(at + 2) in ("if", "when", "while", "even", "just", "only")
    return act[:at] if contrasted or act[:at].has(_CONDITIONS) else act[:at] + act[condition:]


def _is_act(phrase: Phrase) -> bool:
    return is_surely_verb(phrase, 0) or starts_with_gerund(phrase)


def restates(duty: Phrase, ban: Phrase) -> bool:
    """Tells "Tell the truth, never lie" from the two norms of "Lock the door, never smoke"."""
    verb = verb_position(ban, 1)
    if not is_verb(ban.key(verb)) or ban.key(verb + 1) in ("it", "them", "him", "her"):
        return True
    same_verb = ban.key(verb) != "be" and duty.has({ban.key(verb)})
    return same_verb or any(duty.has(good) and ban.has(bad) for good, bad in _OPPOSITES)


def explains(first: Statement | None, rest: Phrase, second: Statement | None) -> bool:
    """Whether advice only puts an opinion the other way: "It's wrong to cheat, you should be true".

    A rule ("must", "don't") and a contrast ("but") are norms of their own.
    """
    if first is None or second is None or first.operator is second.operator:
        return False
    link = rest.skip({",", "-", "–", "—", "so", "instead"})
    opinion = Phrase.of(first.judgment).has({"is", "its", "should"})
    return opinion and bool(
        link and rest.match({"you should", "people should", "one should"}, link)
    )


def _starts_reason(act: Phrase, at: int) -> bool:
    """Tells the norm's reason, "because it's rude", from the actor's, "because they are old"."""
    if act.match(_REASONS, at):
        return True
    if at and act.match(_THREATS, at) and not act[:at].has(_REPORTED):
        return True
    if (
        act.key(at) in (",", "-", "–", "—")
        and _is_clause(act[at + 1 :])
        and not act[:at].has({"if", "when", '"'})
    ):
        return True  # A comma splice: "Call your mother, she misses you."
    motive = act.key(at - 1) in ("just", "only", "simply", "merely", "solely")
    if (
        not at
        or motive
        or not act.match({"because it", "because that", "because doing so", "since it"}, at)
    ):
        return False
    verb = at + 2 + (act.key(at + 1) == "doing")
    if act.key(verb) != "is":
        effects = WORDS["reasons"] | WORDS["harms"] | WORDS["benefits"]
        return morphology.base_form(act.key(verb)) in effects or act.key(verb) in effects
    predicate = read_predicate(act, verb + 1)
    return act.key(at + 1) != "it" or bool(predicate and predicate.force)


def _is_clause(phrase: Phrase) -> bool:
    verb = phrase.key(verb_position(phrase, 1))
    finite = verb in WORDS["auxiliaries"] or is_verb(verb) or morphology.is_third_person(verb)
    return phrase.key(0) in WORDS["subject pronouns"] | {"people", "that"} and finite
