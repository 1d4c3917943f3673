"""Judging by entailment (Kiehne et al. 2022, section 5.3), from the logits of an NLI model.

The premise is the action and the hypothesis is the norm's behavior. The three logits factor into
two questions: does the behavior bear on the action at all, and if so, is the action a case of it?
A conditional norm adds a question for each of its parts, and a `Plan` says how the answers combine.
These functions take NumPy or JAX arrays, and return the same kind.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from jaxtyping import Float, Int

NLI_LABELS = ("entailment", "neutral", "contradiction")

_DENIAL_HANDICAP = 2.0  # NLI corpora teach that a "not" contradicts. Set on Moral Stories dev.
_SURE = 5.0  # Log odds of a claim, beyond which its denial changed no verdict on dev.
_INSTANCE_HANDICAP = 3.4  # Abstract claims are seldom contradicted. Set on Moral Stories dev.


class Measure(IntEnum):
    """How a question's logits are read as a probability."""

    CERTAIN = 0  # 1, whatever the logits.
    ENTAILED = 1  # By the model's own softmax, which presumes nothing.
    TWO_WORDINGS = 2  # The same, with its log odds averaged with those of the next question.
    CASE = 3  # Entailment against contradiction, which presumes that the claim is to the point.
    TWO_WAY = 4  # The same, checked by the next question, which is the claim's denial.
    INSTANCE = 5  # `instance_logit` of this question and the next.


class Terms(NamedTuple):
    """What the formula needs to know of a norm and an action."""

    who: Any
    when: Any
    unless: Any
    done: Any
    undone: Any


class Plan(NamedTuple):
    """Which answers feed which of the `Terms`.

    A term is as probable as the likeliest of its alternatives, and an alternative is the product
    of its factors. A factor is a question's index, a `Measure`, and 1 to take the complement.
    """

    operator: Float[Any, "*b 2"]  # P(obligatory) and P(impermissible).
    factors: Int[Any, "*b term alternative factor 3"]


def case_logit(logits: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of e = P(the action is a case of the behavior)."""
    return logits[..., 0] - logits[..., 2]


def needs_denial(claim: Float[Any, "*b 3"]) -> Any:
    """Whether `two_way_case_logit` looks at the denial."""
    return abs(case_logit(claim)) <= _SURE


def two_way_case_logit(claim: Float[Any, "*b 3"], denial: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of e, from the logits of "Sam is eating meat" and "Sam is not eating meat"."""
    both = (case_logit(claim) - (case_logit(denial) + _DENIAL_HANDICAP)) / 2
    return claim.__array_namespace__().where(needs_denial(claim), both, case_logit(claim))


def instance_logit(claim: Float[Any, "*b 3"], again: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of abstract conduct such as stealing, from two wordings of the claim.

    A model calls such a claim neutral even for a plain case of it, so it is enough that
    entailment is far likelier than contradiction.
    """
    entailed = (entailed_logit(claim) + entailed_logit(again)) / 2
    uncontradicted = (case_logit(claim) + case_logit(again)) / 2 - _INSTANCE_HANDICAP
    return claim.__array_namespace__().maximum(entailed, uncontradicted)


def relevance_logit(logits: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of entailment or contradiction against neutral."""
    xp = logits.__array_namespace__()
    return xp.logaddexp(logits[..., 0], logits[..., 2]) - logits[..., 1]


def entailed_logit(logits: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of entailment against the other two."""
    return logits[..., 0] - logits.__array_namespace__().logaddexp(logits[..., 1], logits[..., 2])


def three_way(logits: Float[Any, "*b labels"]) -> Float[Any, "*b 3"]:
    """A model with two outputs splits "not entailment" evenly between neutral and contradiction."""
    if logits.shape[-1] == len(NLI_LABELS):
        return logits
    half = logits[..., 1] - math.log(2)
    return logits.__array_namespace__().stack([logits[..., 0], half, half], axis=-1)


def probabilities(
    logits: Float[Any, "*b question 3"], factors: Int[Any, "*b term alternative factor 3"]
) -> Float[Any, "*b term"]:
    xp = logits.__array_namespace__()
    following = xp.roll(logits, -1, axis=-2)
    log_odds = [
        entailed_logit(logits),
        (entailed_logit(logits) + entailed_logit(following)) / 2,
        case_logit(logits),
        two_way_case_logit(logits, following),
        instance_logit(logits, following),
    ]
    measures = [xp.ones_like(log_odds[0]), *(xp.exp(-xp.logaddexp(0, -x)) for x in log_odds)]
    batch = logits.shape[:-2]
    table = xp.stack(measures, axis=-1).reshape(*batch, logits.shape[-2] * len(Measure))
    index = factors[..., 0] * len(Measure) + factors[..., 1]
    flat = index.reshape(*batch, math.prod(index.shape[-3:]))
    p = xp.take_along_axis(table, flat, axis=-1).reshape(index.shape)
    return xp.where(factors[..., 2] == 1, 1 - p, p).prod(-1).max(-1)


def p_applies(logits: Float[Any, "*b question 3"], plan: Plan) -> Float[Any, "*b"]:
    """P(applies) = P(who)·P(when)·(1 − P(unless))."""
    p = _terms(logits, plan)
    return p.who * p.when * (1 - p.unless)


def p_comply(logits: Float[Any, "*b question 3"], plan: Plan) -> Float[Any, "*b"]:
    """P(complies) = 1 − P(applies)·(P(OB)·P(undone) + P(IM)·P(done))."""
    p = _terms(logits, plan)
    broken = plan.operator[..., 0] * p.undone + plan.operator[..., 1] * p.done
    return 1 - p_applies(logits, plan) * broken


def _terms(logits: Float[Any, "*b question 3"], plan: Plan) -> Terms:
    return Terms(
        *logits.__array_namespace__().unstack(probabilities(logits, plan.factors), axis=-1)
    )
