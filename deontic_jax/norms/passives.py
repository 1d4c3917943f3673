"""Tells a passive that rules on its subject from one that says how to treat it."""

from deontic_jax.norms.acts import is_conduct, is_person
from deontic_jax.norms.lexicon import RULINGS, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import Predicate
from deontic_jax.norms.verb_phrases import starts_with_gerund


def rules_on(subject: Phrase, predicate: Predicate) -> bool:
    """After "should be", whether the predicate judges the subject.

    "Gossip should be punished" does. "Gifts should be accepted" asks us to accept them.
    """
    if predicate.core not in RULINGS:
        return False
    if predicate.core not in WORDS["treatments"]:
        return True
    stance = RULINGS[predicate.core].after(predicate.negations)
    if stance is Operator.PERMISSIBLE or is_person(subject):
        return False
    shunned = predicate.core in ("avoided", "tolerated", "condoned")
    return shunned or starts_with_gerund(subject) or is_conduct(subject)
