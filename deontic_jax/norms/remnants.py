"""The last resort: a sure frame around a complement that the grammar cannot take apart."""

from deontic_jax.norms.acts import is_person, state
from deontic_jax.norms.asides import without_asides
from deontic_jax.norms.lexicon import MODALS, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate
from deontic_jax.norms.statement import Form, Statement
from deontic_jax.norms.verb_groups import read_verb_group
from deontic_jax.norms.verb_phrases import verb_position, without_negation

_LONGEST_SUBJECT = 3
_REPORTS = {"was", "were", "did", "had", "i", "me", "my", "he", "she"}


def read_remnant(clause: Phrase) -> Statement | None:
    """Reads "It's good to each your child" and "You should your chores", and mends nothing."""
    return _after_evaluation(clause) or _after_modal(clause)


def _after_evaluation(clause: Phrase) -> Statement | None:
    start = clause.match({"it is", "its"})
    predicate = read_predicate(clause, start) if start else None
    if predicate is None or predicate.force is None:
        return None
    judgment, rest = clause[: predicate.end], clause[predicate.end :]
    link, stance = verb_position(rest), predicate.stance(None)
    act = rest[:link] + rest[link + 1 :]
    if len(act) < 2 or act.has(_REPORTS) or act.key(0) in ("it", "there"):
        return None  # "It's good for you" and "It's nice when it snows" name no behavior.
    if len(act) == 2 and act.key(0) in WORDS["determiners"] | WORDS["object pronouns"] - {"you"}:
        return None  # "It's important to your mother."
    if rest.key(link) == "to":
        return _verbless(judgment, stance, act, Phrase())
    if rest.key(link) in ("for", "that", "when", "if") and not (
        rest.key(link) == "for" and len(act) < 4
    ):
        act = act[act.key(0) == "you" :]
        return state(judgment, stance, act, Form.NOUN)
    return None


def _after_modal(clause: Phrase) -> Statement | None:
    at = clause.find({"should", "must", "ought"})
    subject = clause[:at]
    if at > _LONGEST_SUBJECT or not is_person(subject) or subject.has({"no", "nobody", "only"}):
        return None
    group = read_verb_group(clause, at) if clause.key(at) in MODALS else None
    act = clause[group.end :] if group else Phrase()
    if not group or len(act) < 2 or act.key(0) not in WORDS["determiners"] | WORDS["prepositions"]:
        return None
    return _verbless(clause[: group.end], group.force.after(group.negations), act, subject)


def _verbless(judgment: Phrase, stance: Operator, act: Phrase, subject: Phrase) -> Statement | None:
    """The act keeps a verb's place, so that a rewriting is no worse than the original."""
    if not without_negation(without_asides(act))[0]:
        return None
    return state(judgment, stance, act, Form.VERB, subject, needs_verb=False)
