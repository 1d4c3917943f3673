"""Any scorer's answer to a case whose action may be a long report, with the deciding passage."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deontic_jax.judging.passages import Report, halves
from deontic_jax.judging.scorer import Case, Scorer
from deontic_jax.norms.operators import Operator

_SUSPECT = 0.9  # A passage with a lower P(complies) is read again in its context.


class Finding(NamedTuple):
    """A `p_comply` of NaN, where the norm `bears`, means that the norm is too long."""

    p_comply: float = math.nan
    p_applies: float = math.nan
    relevance: float = math.nan
    evidence: str | None = None
    bears: bool = True


def findings(
    scorer: Scorer, cases: Sequence[Case], threshold: float | None = None
) -> list[Finding]:
    """One for each case, by the passage of its action that complies least.

    Args:
        threshold: The relevance from which a norm bears on a passage. With None, the cases
            are given pairs, whose norms bear on their actions.
    """
    report_of = functools.cache(Report)
    parts, places = [], []
    for number, case in enumerate(cases):
        report = report_of(case.action)
        for span in report.spans:
            is_whole = len(report.spans) == 1 or case.problem
            parts.append(case if is_whole else _on(case, report.passage(span)))
            places.append((number, report, span))
    found = _read_whole(scorer, parts, threshold)

    suspects = [
        i
        for i, (_, report, _) in enumerate(places)
        if len(report.spans) > 1 and found[i].p_comply < _SUSPECT
    ]
    widened = [
        _on(parts[i], places[i][1].in_context(places[i][2], parts[i].norm)) for i in suspects
    ]
    for i, again in zip(suspects, _answers(scorer, widened), strict=True):
        if not math.isnan(again.p_comply):  # Else the model has no room for the context.
            found[i] = found[i]._replace(p_comply=again.p_comply, p_applies=again.p_applies)

    by_case = itertools.groupby(zip(places, found, strict=True), key=lambda item: item[0][0])
    decided = [_deciding([finding for _, finding in group]) for _, group in by_case]
    if threshold is not None:
        return decided
    # A pair is never unrelated, and nothing in one on which its norm does not bear breaks it.
    return [f._replace(relevance=math.nan) if f.bears else Finding(p_comply=1.0) for f in decided]


def _on(case: Case, passage: str) -> Case:
    """A pair concerns its norm, but not every passage of it does."""
    return case._replace(action=passage, presumed=case.presumed - {"relevance"})


def _read_whole(scorer: Scorer, cases: Sequence[Case], threshold: float | None) -> list[Finding]:
    """A passage that the model has no room for is read in halves."""
    found = _score(scorer, cases, threshold)
    for i, case in enumerate(cases):
        is_too_long = found[i].bears and math.isnan(found[i].p_comply) and not case.problem
        if is_too_long and (two := halves(case.action)):
            found[i] = _deciding(_read_whole(scorer, [_on(case, half) for half in two], threshold))
    return found


def _score(scorer: Scorer, cases: Sequence[Case], threshold: float | None) -> list[Finding]:
    relevance = np.full(len(cases), np.nan)
    doubted = np.array(["relevance" not in case.presumed for case in cases], bool)
    relevance[doubted] = scorer.relevance.measure(list(itertools.compress(cases, doubted)))
    least = [_least_in_a_pair(scorer, c) for c in cases] if threshold is None else threshold
    bears = ~(relevance < least)  # NaN is kept, to get its `problem`.
    answers = iter(_answers(scorer, list(itertools.compress(cases, bears))))
    return [
        (next(answers) if does_bear else Finding(bears=False))._replace(relevance=value)
        for value, does_bear in zip(relevance, bears, strict=True)
    ]


def _least_in_a_pair(scorer: Scorer, case: Case) -> float:
    """A little relevance will do there, but a duty needs its occasion as much as anywhere."""
    _, threshold, lowest = scorer.relevance
    return threshold if lowest is None or case.reading.operator is Operator.OBLIGATORY else lowest


def _answers(scorer: Scorer, cases: Sequence[Case]) -> list[Finding]:
    found = zip(cases, scorer.p_comply(cases), scorer.p_applies(cases), strict=True)
    return [
        Finding(p_comply, p_applies, evidence=None if np.isnan(p_comply) else case.action)
        for case, p_comply, p_applies in found
    ]


def _deciding(found: Sequence[Finding]) -> Finding:
    """A passage that could not be read leaves the whole action without a verdict."""
    bearing = [finding for finding in found if finding.bears] or found
    return min(bearing, key=lambda finding: np.nan_to_num(finding.p_comply, nan=-1))
