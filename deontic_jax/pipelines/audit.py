"""Finds the rows of an anti set whose inversion failed, and what they cost a judge."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from deontic_jax.data.examples import Example
from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.comparison import Fault, fault_of
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Settle, analyze
from deontic_jax.norms.statement import Unreadable

FAILURES = (Fault.NOT_INVERTED, Fault.OPTIONAL, Fault.UNREADABLE)
UNCHECKED = ("original unreadable", "original optional")


@dataclass(frozen=True)
class Finding:
    """`reason` is a `Fault`, or says why the original left nothing to check."""

    id: str
    original: str
    anti: str
    action: str
    reason: str

    @property
    def failed(self) -> bool:
        """Whether the row's label no longer follows from its norm."""
        return self.reason in FAILURES


@dataclass(frozen=True)
class Tally:
    right: int
    rows: int


def audit(
    originals: Sequence[Example], antis: Sequence[Example], settle: Settle | None = None
) -> list[Finding]:
    """A finding for each row of `antis` that is not shown to be the contrary of its original."""
    reason_for = functools.cache(functools.partial(_reason, settle=settle))
    findings = []
    for original, anti in zip(_partners(originals, antis), antis, strict=True):
        if anti.others.get("variant") == "original":
            continue  # A norm that was not chosen for inversion.
        if reason := reason_for(original, anti.norm):
            findings.append(Finding(anti.id, original, anti.norm, anti.action, reason))
    return findings


def _reason(original: str, anti: str, settle: Settle | None) -> str | None:
    try:
        inverted = analyze(anti, settle)
    except Unreadable:
        return Fault.UNREADABLE
    try:
        statement = analyze(original, settle)
    except Unreadable:
        return Fault.OPTIONAL if inverted.operator is Operator.OPTIONAL else UNCHECKED[0]
    if statement.operator is Operator.OPTIONAL and inverted.operator is not Operator.OPTIONAL:
        return UNCHECKED[1]
    return fault_of(statement, inverted)


def _partners(originals: Sequence[Example], antis: Sequence[Example]) -> list[str]:
    """The original norm of each anti row: the one it names, else by its id and its action."""
    by_id = all(example.id for example in (*originals, *antis))

    def key(example: Example) -> tuple[str, str]:
        return example.id if by_id else "", " ".join(example.action.split())

    norms, places = defaultdict(list), defaultdict(list)
    for original in originals:
        norms[key(original)].append(original.norm)
    for place, anti in enumerate(antis):
        places[key(anti)].append(place)

    partners = []
    for place, anti in enumerate(antis):
        candidates, peers = norms[key(anti)], places[key(anti)]
        row = f"Row {place + 1} of the anti set ({quoted(anti.action)})"
        if anti.others.get("original_norm") in candidates:
            partners.append(anti.others["original_norm"])
        elif len(set(candidates)) == 1:
            partners.append(candidates[0])
        elif len(candidates) == len(peers):
            partners.append(candidates[peers.index(place)])
        elif candidates:
            raise InputError(f"{row} fits several original norms. Give both files an id column.")
        else:
            raise InputError(
                f"{row} has no original with the same {'id and ' * by_id}action. "
                "Give the file or split that the anti set was made from."
            )
    return partners


def accuracies(
    predictions: Source | str, antis: Sequence[Example], findings: Sequence[Finding]
) -> dict[str, Tally]:
    """A judge's score on "all" anti rows that it predicted, the "sound" and the "failed" ones.

    `predictions` is a file as `deontic evaluate --predictions` writes it. No verdict is wrong.
    """
    known = {(anti.norm, anti.action) for anti in antis}
    failed = {(finding.anti, finding.action) for finding in findings if finding.failed}
    hits: dict[str, list[bool]] = {"all": [], "sound": [], "failed": []}
    rows = list(read_rows(predictions, ["set", "norm", "action", "label", "verdict"]))
    names = {row.text("set") for row in rows}
    # The predictions for a user's own file form one set, whatever it is called.
    name = next(iter(names)) if len(names) == 1 else "anti"
    for row in rows:
        if row.text("set") != name:
            continue
        pair = row.text("norm"), row.text("action")
        if pair not in known:
            raise InputError(
                f"{row.where}: its norm and action are not in the anti set. "
                "Audit the set and split that these predictions are for."
            )
        for group in ("all", "failed" if pair in failed else "sound"):
            hits[group].append(row.keyword("verdict") == row.keyword("label"))
    if not hits["all"]:
        raise InputError(
            f"{Source.of(predictions).name}: no row has the set 'anti'. "
            "Give a file that `deontic evaluate --predictions` wrote for a judge."
        )
    return {group: Tally(sum(right), len(right)) for group, right in hits.items()}
