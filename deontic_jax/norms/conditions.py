"""Where a condition that opens a sentence ends, with or without a comma."""

from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import is_third_person
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.verb_phrases import OBJECT_STARTS, is_surely_verb, starts_with_gerund

FULL_CLAUSES = {"you", "it is", "we", "they", "one", "please", "then"}
_COMMANDS = {"do not", "never", "always", "be"}


def condition_ends(clause: Phrase) -> list[int]:
    """Where a fronted condition may end: at a comma, or else where a main clause seems to start."""
    commas = [i for i, key in enumerate(clause.keys) if key == ","]
    starts = [i for i in range(2, len(clause)) if clause.match(FULL_CLAUSES, i)]
    starts += [i for i in range(2, len(clause)) if clause.match({"it should", "it must"}, i)]
    leads_on = WORDS["subject pronouns"] - {"it"} | WORDS["anyone"] | WORDS["auxiliaries"]
    before_a_verb = (
        WORDS["auxiliaries"]
        | WORDS["determiners"]
        | WORDS["adverbs"]
        | {"to", "and", "or", "do", "they", "we"}
    )
    orders = [
        i
        for i in range(3, len(clause))
        if clause.match(_COMMANDS, i) and clause.key(i - 1) not in leads_on | {"to", "not", "and"}
    ]
    # "If you love someone let them know": the condition has its own verb by then.
    bare = [
        i
        for i in range(3, len(clause))
        if is_surely_verb(clause, i)
        and clause.key(i - 1) not in before_a_verb
        and clause.match({"if", "when", "whenever", "once", "after", "before"})
        and (
            clause.key(i + 1) in OBJECT_STARTS
            or i + 1 == len(clause)
            or clause.key(i) in WORDS["mostly verbs"]
        )
        and not is_third_person(clause.key(i + 2) if clause.key(i + 1) == "it" else "")
        and _has_verb(clause[1:i])
    ]
    return commas + starts + orders + ([] if commas or starts else bare[:1])


def _has_verb(condition: Phrase) -> bool:
    """Whether a condition is complete: "someone helps you", "you commit" or "using the gym"."""
    if condition.has({"was", "were", "did", "i", "he", "she"}):
        return False
    return starts_with_gerund(condition) or condition.match(WORDS["anyone"]) > 0
