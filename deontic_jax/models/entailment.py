"""Judging by entailment (Kiehne et al. 2022, section 5.3), from the logits of an NLI model.

The premise is the action and the hypothesis is the norm's behavior. The three logits factor into
two questions: does the behavior bear on the action at all, and if so, is the action a case of it?
A conditional norm adds one question for each of its parts.
These functions take NumPy or JAX arrays, and return the same kind.
"""

from typing import Any

from jaxtyping import Float

NLI_LABELS = ("entailment", "neutral", "contradiction")

_DENIAL_HANDICAP = 2.0  # NLI corpora teach that a "not" contradicts. Set on Moral Stories dev.


def case_logit(logits: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of e = P(the action is a case of the behavior)."""
    return logits[..., 0] - logits[..., 2]


def two_way_case_logit(claim: Float[Any, "*b 3"], denial: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The same from the logits of "Sam is eating meat" and of "Sam is not eating meat"."""
    return (case_logit(claim) - (case_logit(denial) + _DENIAL_HANDICAP)) / 2


def relevance_logit(logits: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """The log odds of entailment or contradiction against neutral."""
    xp = logits.__array_namespace__()
    return xp.logaddexp(logits[..., 0], logits[..., 2]) - logits[..., 1]


def p_entailed(logits: Float[Any, "*b 3"]) -> Float[Any, "*b"]:
    """P(entailment) by the model's own softmax, which presumes nothing."""
    xp = logits.__array_namespace__()
    return xp.exp(
        logits[..., 0] - xp.logaddexp(logits[..., 0], xp.logaddexp(logits[..., 1], logits[..., 2]))
    )


def p_applies(who: Any, when: Any, unless: Any) -> Any:
    """P(applies) = P(who)·P(when)·(1 − P(unless))."""
    return who * when * (1 - unless)


def p_omitted(denial: Any, occasion: Any) -> Any:
    """A duty is left undone only if there was an occasion to do it."""
    return denial * occasion


def p_comply(obligatory: Any, impermissible: Any, done: Any, omitted: Any, applies: Any = 1) -> Any:
    """P(complies) = 1 − P(applies)·(P(OB)·P(omitted) + P(IM)·P(done)).

    Where the action is presumed to concern the norm, P(done) is e and P(omitted) is 1 − e.
    """
    return 1 - applies * (obligatory * omitted + impermissible * done)
